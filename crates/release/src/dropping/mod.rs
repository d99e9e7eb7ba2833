//! Deletes the objects that a release no longer has. The engine's gate has the last word on each.

mod dropped;
mod pvcs;

pub(crate) use self::dropped::{Dropped, Restraint, delete_created};
