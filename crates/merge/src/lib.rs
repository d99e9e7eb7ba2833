//! How Kubernetes objects merge, as pure functions over JSON.
//!
//! [`ThreeWay`] works out the patch that client-side apply sends, and [`Patch`] applies one as the API server would.
//! [`ServerSide`] predicts a server-side apply from an object's [`ManagedFields`], and [`Handover`] and [`adopt`] edit
//! those. [`revert()`] and [`give_back`] undo one write's changes to an object's fields and to their owners.
//!
//! ```
//! use rk_merge::ThreeWay;
//! use serde_json::json;
//!
//! let schema = rk_schemas::builtin("v1", "ConfigMap").expect("a built-in kind").schema();
//! let previous = json!({"data": {"mode": "fast", "old": "1"}});
//! let desired = json!({"data": {"mode": "safe"}});
//! let live = json!({"data": {"mode": "fast", "old": "1", "theirs": "2"}});
//!
//! let patch = ThreeWay::new(&schema, &desired).previous(&previous).patch_for(&live)?;
//! assert_eq!(patch.body(), &json!({"data": {"mode": "safe", "old": null}}));
//! assert_eq!(patch.apply_to(&schema, &live)?, json!({"data": {"mode": "safe", "theirs": "2"}}));
//! # Ok::<(), rk_merge::MergeError>(())
//! ```

mod account;
mod error;
mod exclusive;
mod order;
mod ownership;
mod patch;
mod path;
mod pod_spec;
mod quantity;
mod revert;
mod stored;
mod strategic;
mod three_way;

pub use account::AccountFields;
pub use error::MergeError;
pub use exclusive::displaced_fields;
pub use ownership::{
    Conflict, FieldPath, FieldSet, Handover, Locator, ManagedFields, ManagerEntry, Operation, OwnershipError,
    ServerSide, Verdict, adopt, give_back,
};
pub use patch::{Patch, PatchFormat};
pub use pod_spec::pod_spec_keys;
pub use quantity::amount_of;
pub use revert::{Reverted, revert};
pub use rk_core::{Path, Segment};
pub use rk_schemas::Schema;
pub use stored::{as_stored, remove_nulls};
pub use three_way::ThreeWay;
