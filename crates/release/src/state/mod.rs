//! A release's state machine: what its revisions allow, and what an operation makes of them.
//!
//! Nothing here does I/O. The callers read the revisions, ask, and write what the answer says.

mod recovery;
mod revisions;
mod start;
#[cfg(test)]
mod tests;

pub(crate) use self::recovery::{Lock, Recovery, Unleased};
pub(crate) use self::revisions::{LastThatWorked, Past, Revision, Revisions};
pub use self::start::Action;
pub(crate) use self::start::{Intent, Removable};
