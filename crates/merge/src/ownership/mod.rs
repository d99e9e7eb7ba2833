//! Who owns which field, and what a server-side apply would do.
//!
//! An apply is four steps, each in its own module: the manifest stakes a `claim`, it is laid over the live object
//! (`overlay`), what its manager has dropped is removed (`prune`), and the `changes` are set against the other
//! managers' fields. The server takes these steps on the manifest as written, and only then decodes and stores the
//! result (`storage`). So `cpu: 0.5` conflicts with another manager's `500m`, and yet changes nothing when it is ours.

mod adopt;
mod changes;
mod claim;
mod defaults;
mod entries;
mod error;
mod field_path;
mod field_set;
mod give_back;
mod handover;
mod last_applied;
mod locator;
mod overlay;
mod parts;
mod prune;
mod scope;
mod server_side;
mod simulation;
mod step;
mod storage;
mod verdict;
mod versions;

pub use adopt::adopt;
pub use entries::{ManagedFields, ManagerEntry, Operation};
pub use error::OwnershipError;
pub use field_path::FieldPath;
pub use field_set::FieldSet;
pub use give_back::give_back;
pub use handover::Handover;
pub use locator::Locator;
pub use server_side::ServerSide;
pub use verdict::{Conflict, Verdict};
