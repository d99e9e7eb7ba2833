//! The Secrets or ConfigMaps that hold a release's records.

mod encoding;
mod head;
mod history;
mod objects;
mod parts;

pub(crate) use self::head::{Head, read_metadata};
pub(crate) use self::history::History;
pub(crate) use self::objects::Store;
