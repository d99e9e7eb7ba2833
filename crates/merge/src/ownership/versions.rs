//! Entries that are recorded in another API version. The server converts the object to judge them; here they can only
//! be shown not to matter.

use super::changes::Changes;
use super::scope::Scope;
use super::{FieldSet, ManagerEntry, OwnershipError};

/// The fields of `metadata` that mean the same in every version. Conversions keep fields in annotations.
const PORTABLE: [&str; 3] = ["finalizers", "labels", "ownerReferences"];

/// Whether the server surely knows the entry's version. It drops the entries of versions that it does not know.
pub(super) fn is_served(entry: &ManagerEntry, kind: &str) -> bool {
    rk_schemas::builtin(&entry.api_version, kind).is_some()
}

/// Succeeds if the entry can be treated as though it were in the manifest's version.
pub(super) fn check(entry: &ManagerEntry, kind: &str, scope: Scope, changes: &Changes) -> Result<(), OwnershipError> {
    let touched = changes.written.union(&changes.removed);
    let depends_on_version = |fields: &FieldSet| {
        let mut fields = scope.ownable(fields.clone());
        PORTABLE.iter().for_each(|name| fields.cut(&["metadata", name]));
        !fields.is_empty()
    };
    let might_meet = depends_on_version(&entry.fields) && depends_on_version(&touched);
    let might_be_gone = !is_served(entry, kind) && !entry.fields.intersection(&touched).is_empty();
    if might_meet || might_be_gone { Err(other_version(entry)) } else { Ok(()) }
}

pub(super) fn other_version(entry: &ManagerEntry) -> OwnershipError {
    OwnershipError::OtherVersion { manager: entry.manager.clone(), api_version: entry.api_version.clone() }
}
