//! Moving an object from client-side to server-side apply.

use serde_json::Value;

use super::{ManagedFields, ManagerEntry, Operation, OwnershipError};

/// The `managedFields` after the managers `from` have handed what they own by Update to `to`, as if `to` had applied
/// it. The next apply by `to` then removes those fields when it drops them. `None` if there is nothing to hand over.
///
/// As in kubectl's migration, subresources are left alone, and fields recorded in another API version than the
/// receiving entry's are given up.
///
/// ```
/// let live = serde_json::json!({"metadata": {"managedFields": [{
///     "manager": "kubectl-client-side-apply", "operation": "Update", "apiVersion": "v1",
///     "fieldsType": "FieldsV1", "fieldsV1": {"f:data": {"f:mode": {}}},
/// }]}});
/// let entries = rk_merge::adopt(&live, &["kubectl-client-side-apply"], "deployer")?.unwrap();
/// assert_eq!((&entries[0]["manager"], &entries[0]["operation"]), (&"deployer".into(), &"Apply".into()));
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
pub fn adopt(live: &Value, from: &[&str], to: &str) -> Result<Option<Value>, OwnershipError> {
    let ManagedFields(mut entries) = ManagedFields::of(live)?;
    let on_main = |entry: &ManagerEntry, operation| entry.operation == operation && entry.subresource.is_empty();
    let gives = |entry: &ManagerEntry| on_main(entry, Operation::Update) && from.contains(&entry.manager());

    let Some(first_giver) = entries.iter().position(gives) else { return Ok(None) };
    let applier = entries.iter().position(|entry| on_main(entry, Operation::Apply) && entry.manager == to);
    let position = applier.unwrap_or(first_giver);

    let mut heir = ManagerEntry { manager: to.to_owned(), operation: Operation::Apply, ..entries[position].clone() };
    for giver in entries.iter().filter(|entry| gives(entry) && entry.api_version == heir.api_version) {
        heir.fields = heir.fields.union(&giver.fields);
    }
    entries[position] = heir;
    entries.retain(|entry| !gives(entry));
    Ok(Some(ManagedFields(entries).to_json()))
}
