//! One revision of a release, as Helm stores it.

mod chart;
mod codec;
mod content;
pub(crate) mod description;
pub(crate) mod gzip;
mod hook;
mod json;
pub(crate) mod numbers;
mod revision;
mod stand_ins;
mod status;
mod stored_crds;
mod time;

pub(crate) use self::chart::{stored_chart, with_annotation};
pub(crate) use self::content::Content;
pub use self::hook::Hook;
pub(crate) use self::hook::Phase;
pub(crate) use self::json::raw;
pub use self::revision::Record;
pub(crate) use self::revision::{Inputs, Installed, Lineage, SYSTEM_LABELS};
pub(crate) use self::stand_ins::StandIns;
pub use self::status::Status;
pub(crate) use self::time::now;
