//! Takes the cluster from the revisions in effect to a new one. Installs, upgrades and rollbacks all come here.
//!
//! They differ in their [`Draft`]. [`Change::prepare`] checks one and plans its writes. Its commit is
//! [`write_crds`](Change::write_crds), [`begin`](Change::begin) and [`finish`](Change::finish), between which a caller
//! can do work of its own.

mod commit;
mod draft;
mod namespace;
mod ownership;
mod prepare;
mod preview;
mod string_data;
mod writes;

pub(crate) use self::commit::Finished;
pub(crate) use self::draft::{Approved, Dependents, Draft};
pub(crate) use self::namespace::Namespace;
pub(crate) use self::ownership::Foreign;
pub(crate) use self::prepare::Change;
pub(crate) use self::writes::Writes;
