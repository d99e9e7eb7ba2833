//! The error for a server-side apply that other managers stand in the way of.

use std::collections::{BTreeSet, HashMap};

use rk_client::api::{Fault, FieldConflict};
use rk_core::{MASK, Remedy, hint};
use rk_merge::{Locator, ManagedFields};
use rk_schemas::Schema;
use serde_json::Value;

use super::shown::shown;
use crate::decide::Decision;
use crate::{Diagnostic, Error, ErrorKind};

pub(crate) fn conflicts(decision: &Decision, schema: &Schema, fault: &Fault) -> Error {
    let target = &decision.target;
    let (id, manifest) = (&target.id, target.manifest.object());
    let live = decision.found.live().and_then(|live| live.value().ok()).unwrap_or(Value::Null);
    let managed = ManagedFields::of(&live).ok();
    let mut owners: HashMap<String, Vec<_>> = HashMap::new();
    for entry in managed.iter().flat_map(ManagedFields::entries) {
        entry.fields().iter().for_each(|path| owners.entry(path.to_string()).or_default().push((path, entry)));
    }

    let mut locators = [&live, &*manifest].map(|object| (Locator::new(object, schema), object));
    let describe = |conflict: &FieldConflict| {
        let field = &conflict.field;
        let found = owners.get(field).and_then(|owners| owners.iter().find(|(_, entry)| conflict.is_with(entry)));
        let Some((path, owner)) = found else {
            return Diagnostic::new(format!("{conflict}: {field}")).at(target.start());
        };
        let [(_, is), (place, wanted)] = locators.each_mut().map(|(locator, object)| {
            let place = locator.locate(path);
            let value = shown(id, field, place.as_ref().and_then(|place| place.find(object)));
            (place, value)
        });
        // A Secret's `stringData` is stored as `data`, so the live value cannot be found by this path.
        let is = if field.starts_with(".stringData.") && id.is_secret() { MASK.into() } else { is };
        let when = owner.time().map(|time| format!(" at {time}")).unwrap_or_default();
        let message =
            format!("{conflict}: {field} is {is} ({}{when}), and the manifest wants {wanted}", owner.operation());
        Diagnostic::new(message).at(place.and_then(|place| target.place(&place)).or_else(|| target.start()))
    };
    // The server lists them in no fixed order.
    let conflicts: BTreeSet<_> = fault.field_conflicts().collect();
    let details: Vec<_> = conflicts.into_iter().map(describe).collect();
    let rivals: BTreeSet<_> = fault.field_conflicts().map(|conflict| &conflict.manager).collect();
    let rivals = rivals.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" and ");
    let message = match details.len() {
        1 => "Apply failed with 1 conflict".into(),
        count => format!("Apply failed with {count} conflicts: it conflicts with {rivals}"),
    };
    Error::new(ErrorKind::Conflict, message)
        .naming(id)
        .with_details(details)
        .with_hint(hint!["to take these fields over, apply with ", Remedy::ForceConflicts])
        .with_hint("to leave them to their managers, remove them from the manifest")
        .with_hint("to share them, give them their live values in the manifest")
}
