//! The error for a server-side apply that other managers stand in the way of.

use std::collections::HashMap;

use rk_merge::{ManagedFields, ManagerEntry};
use serde_json::Value;

use super::shown;
use crate::api::{Cause, Fault};
use crate::decide::Decision;
use crate::run::Run;
use crate::{Error, ErrorKind, Note};

const WAYS_OUT: [&str; 3] = [
    "to take these fields over, apply with --force-conflicts",
    "to leave them to their managers, remove them from the manifest",
    "to share them, give them their live values in the manifest",
];

pub(super) async fn conflicts(run: &Run, decision: &Decision, fault: &Fault) -> Error {
    let target = &decision.target;
    let (id, schema) = (&target.id, run.schema(target).await);
    let live = decision.found.live().and_then(|live| live.value().ok()).unwrap_or(Value::Null);
    let managed = ManagedFields::of(&live).ok();
    let mut owners: HashMap<String, Vec<_>> = HashMap::new();
    for entry in managed.iter().flat_map(ManagedFields::entries) {
        entry.fields().iter().for_each(|path| owners.entry(path.to_string()).or_default().push((path, entry)));
    }

    let describe = |cause: &Cause| {
        let is_named =
            |entry: &ManagerEntry| cause.message.starts_with(&format!("conflict with {:?}", entry.manager()));
        let found = owners.get(&cause.field).and_then(|owners| owners.iter().find(|(_, entry)| is_named(entry)));
        let Some((path, owner)) = found else {
            return Note::new(format!("{}: {}", cause.message, cause.field), target.start());
        };
        let [(_, is), (place, wanted)] = [&live, target.manifest.value()].map(|object| {
            let place = path.locate(object, &schema);
            let value = shown(id, &cause.field, place.as_ref().and_then(|place| place.find(object)));
            (place, value)
        });
        let through = owner.subresource().map(|name| format!(" with subresource {name:?}")).unwrap_or_default();
        let when = owner.time().map(|time| format!(" at {time}")).unwrap_or_default();
        let (manager, how, version) = (owner.manager(), owner.operation(), owner.api_version());
        let message = format!(
            "conflict with {manager:?}{through} using {version}: {} is {is} ({how}{when}), and the manifest wants {wanted}",
            cause.field
        );
        Note::new(message, place.and_then(|place| target.place(&place)).or_else(|| target.start()))
    };
    let details: Vec<_> = fault.field_conflicts().map(describe).collect();
    let plural = if details.len() == 1 { "" } else { "s" };
    Error::new(ErrorKind::Conflict, format!("{id}: Apply failed with {} conflict{plural}", details.len()))
        .with_details(details)
        .with_hints(WAYS_OUT)
}
