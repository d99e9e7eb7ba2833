//! The managed fields of an object once a write has been taken back.

use serde_json::Value;

use super::{FieldSet, ManagedFields, ManagerEntry, OwnershipError};

/// The `managedFields` of `now`, had the write that turned `before` into `after` never happened. `None` if they are
/// that already.
///
/// `undoer` is the manager that has put the old values back, and so owns them in `now`. What others have come to own
/// since `after` stays theirs. If the result is an empty list, send `[{}]`: the server takes `[]` to mean no change.
///
/// ```
/// let owned_by = |manager: &str| serde_json::json!({"metadata": {"managedFields": [{
///     "manager": manager, "operation": "Update", "apiVersion": "v1",
///     "fieldsType": "FieldsV1", "fieldsV1": {"f:data": {"f:mode": {}}},
/// }]}});
/// let entries = rk_merge::give_back(&owned_by("alice"), &owned_by("bob"), &owned_by("undo"), "undo")?;
/// assert_eq!(entries.unwrap(), owned_by("alice")["metadata"]["managedFields"]);
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
pub fn give_back(before: &Value, after: &Value, now: &Value, undoer: &str) -> Result<Option<Value>, OwnershipError> {
    let (before, after, now) = (ManagedFields::of(before)?, ManagedFields::of(after)?, ManagedFields::of(now)?);
    let gained = |writer: &ManagerEntry| fields_of(&now, writer).difference(&fields_of(&after, writer));
    let (undoers, others): (Vec<_>, Vec<_>) = now.0.iter().partition(|entry| entry.manager == undoer);
    let put_back = undoers.iter().fold(FieldSet::default(), |all, entry| all.union(&entry.fields));
    let taken_since = others.iter().fold(FieldSet::default(), |all, entry| all.union(&gained(entry)));

    let newcomers = others.iter().copied().filter(|entry| entry_of(&before, entry).is_none());
    let restore = |writer: &ManagerEntry| {
        let had = fields_of(&before, writer);
        let kept = had.intersection(&fields_of(&now, writer).union(&put_back));
        let lost_to_the_write = had.difference(&fields_of(&after, writer)).difference(&taken_since);
        let time_in = |state| entry_of(state, writer).map(ManagerEntry::time);
        let wrote_since = time_in(&now) != time_in(&after);
        let latest = if wrote_since { entry_of(&now, writer).unwrap_or(writer) } else { writer };
        ManagerEntry { fields: kept.union(&lost_to_the_write).union(&gained(writer)), ..latest.clone() }
    };
    let entries: Vec<_> = before.0.iter().chain(newcomers).map(restore).filter(|it| !it.fields.is_empty()).collect();
    let is_as_now = entries.len() == now.0.len() && entries.iter().all(|entry| now.0.contains(entry));
    Ok((!is_as_now).then(|| ManagedFields(entries).to_json()))
}

fn entry_of<'m>(managed: &'m ManagedFields, writer: &ManagerEntry) -> Option<&'m ManagerEntry> {
    managed.0.iter().find(|entry| entry.is_same_writer(writer))
}

fn fields_of(managed: &ManagedFields, writer: &ManagerEntry) -> FieldSet {
    entry_of(managed, writer).map(|entry| entry.fields.clone()).unwrap_or_default()
}
