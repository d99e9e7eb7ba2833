//! Renders a chart for a revision. All of it blocks, and asks the cluster only for `lookup` and for live passwords.

mod generated;
mod job;
mod lookup;
mod mask;
mod rendering;
mod search;

pub(crate) use self::job::{CRD_INSTALL, Job, Passwords};
pub(crate) use self::lookup::Lookups;
pub(crate) use self::rendering::Rendering;
