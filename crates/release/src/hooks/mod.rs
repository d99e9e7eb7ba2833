//! A revision's hooks: what is checked before they run, how they run, and what they leave.

mod leftovers;
mod objects;
mod provenance;
mod room;
mod run;
mod verdict;

pub(crate) use self::leftovers::warn_of_leftovers;
pub(crate) use self::objects::{deletion, due, names, objects_of};
pub(crate) use self::room::refuse_taken;
pub(crate) use self::run::{Hooks, dry_run};
