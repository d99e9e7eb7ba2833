//! The changes of ownership that make a server-side apply do what the manifest means.

use std::collections::HashSet;

use rk_core::{Remedy, hint};
use rk_merge::{AccountFields, Handover, ManagerEntry, Operation, Path};
use serde_json::Value;

use super::{Decision, ServerSideWrite};
use crate::policy::Policy;
use crate::{Diagnostic, ObjectId, json, last_applied};

/// Holds a Secret's `data` for writers of `stringData`, whom the server does not record as its owners.
const DATA_KEEPER: &str = "rk-string-data";

/// The managed fields under which the apply removes what the manifest drops or rules out, and nothing else.
pub(super) fn before_apply(
    policy: &Policy,
    write: &ServerSideWrite,
    decision: &mut Decision,
    desired: &Value,
    live: &Value,
) -> Option<Value> {
    let mut handover = Handover::new(&write.schema, live, &write.manager).ok()?;
    take_displaced(&mut handover, write, decision, desired, live);
    if decision.target.id.is_secret() {
        let kept = kept_string_data(policy, &decision.target.id);
        take_dropped_string_data(&mut handover, desired, live, &kept);
    }
    if write.is_oversize() && last_applied::text(live).is_some() {
        handover.take(&last_applied::PATH.into_iter().fold(Path::default(), Path::key));
    }
    protect(write, &mut handover, desired, live);
    handover.managed_fields()
}

impl ServerSideWrite {
    /// The managed fields once those of earlier client-side applies are this manager's; `None` if there are none.
    pub(crate) fn adopted(&self, desired: &Value, object: &Value) -> Option<Value> {
        let predecessors = self.predecessors_in(object);
        if predecessors.is_empty() {
            return None;
        }
        let names: Vec<_> = predecessors.iter().map(String::as_str).collect();
        let entries = rk_merge::adopt(object, &names, &self.manager).ok()??;
        let mut object = object.clone();
        json::set_managed_fields(&mut object, entries.clone());
        let mut handover = Handover::new(&self.schema, &object, &self.manager).ok()?;
        protect(self, &mut handover, desired, &object);
        handover.managed_fields().or(Some(entries))
    }
}

/// Defaults and hand edits give way to the manifest's choice. Another applier's field does so only by force.
fn take_displaced(
    handover: &mut Handover<'_>,
    write: &ServerSideWrite,
    decision: &mut Decision,
    desired: &Value,
    live: &Value,
) {
    let account = account_leftovers(handover, write, desired, live);
    for path in rk_merge::displaced_fields(&write.schema, desired, live).into_iter().chain(account) {
        let is_stranger = |owner: &&ManagerEntry| !write.predecessors.iter().any(|it| it == owner.manager());
        let strangers: Vec<_> = handover.other_owners(&path).filter(is_stranger).collect();
        let names = strangers.iter().map(|owner| format!("{:?}", owner.manager())).collect::<Vec<_>>().join(" and ");
        let ruled_out = format!("{}: the manifest rules out {path}, which {names}", decision.target.id);
        if !write.force && strangers.iter().any(|owner| owner.operation() == Operation::Apply) {
            decision.warn(
                Diagnostic::new(format!("{ruled_out} applied")).with_hint(hint![Remedy::ForceConflicts, " removes it"]),
            );
            continue;
        }
        if !strangers.is_empty() {
            decision.warn(format!("{ruled_out} set, so applying it removes that field"));
        }
        handover.take(&path);
    }
}

/// The server's copies of a service account that the manifest has dropped or changed.
fn account_leftovers(handover: &Handover<'_>, write: &ServerSideWrite, desired: &Value, live: &Value) -> Vec<Path> {
    let Some(fields) = AccountFields::of(&write.schema) else { return Vec::new() };
    let is_past = |owner: &ManagerEntry| write.predecessors.iter().any(|it| it == owner.manager());
    let is_only_ours = |path: &Path| {
        (handover.owns(path) || handover.other_owners(path).any(is_past)) && handover.other_owners(path).all(is_past)
    };
    let is_applied_by_another =
        |path: &Path| handover.other_owners(path).any(|owner| owner.operation() == Operation::Apply);
    let [name, alias] = fields.paths();
    // Whoever updated the name last is on record for the copy too, even after another has taken the name over.
    let was_applied = (is_only_ours(name) && !is_applied_by_another(alias))
        || (is_only_ours(alias) && handover.other_owners(name).all(is_past));
    fields.leftovers(desired, live, was_applied)
}

/// The server records `stringData` as applied but stores `data`, so by itself it never removes such a key.
fn take_dropped_string_data(handover: &mut Handover<'_>, desired: &Value, live: &Value, kept: &HashSet<String>) {
    for (key, _) in json::entries(live, &["data"]).filter(|(key, _)| !kept.contains(*key)) {
        let [stored, written] = secret_key(key);
        let is_dropped = handover.owns(&written) && written.find(desired).is_none() && stored.find(desired).is_none();
        if is_dropped && handover.other_owners(&stored).chain(handover.other_owners(&written)).next().is_none() {
            handover.take(&stored);
        }
    }
}

/// The keys of a Secret that the strategy keeps, although the manifest may have dropped them.
pub(super) fn kept_string_data(policy: &Policy, id: &ObjectId) -> HashSet<String> {
    let mut keys = HashSet::new();
    for manifest in policy.strategy.kept_string_data.of_object(id, &policy.namespace.name) {
        keys.extend(json::entries(&manifest.object(), &["stringData"]).map(|(key, _)| key.clone()));
    }
    keys
}

/// Where a Secret's key is stored, and where it may be written.
fn secret_key(key: &str) -> [Path; 2] {
    ["data", "stringData"].map(|field| Path::default().key(field).key(key))
}

/// Keeps the apply from removing what the manifest did not mean to.
fn protect(write: &ServerSideWrite, handover: &mut Handover<'_>, desired: &Value, live: &Value) {
    if write.keeps_replicas {
        handover.release(&Path::default().key("spec").key("replicas"));
    }
    // With its last owner the whole of `data` goes, and with it the keys that were applied as `stringData`.
    let data = Path::default().key("data");
    let must_stay = |key: &String| {
        let [stored, written] = secret_key(key);
        !handover.owns(&stored) && written.find(desired).is_none()
    };
    if handover.owns(&data)
        && handover.other_owners(&data).next().is_none()
        && json::entries(desired, &["data"]).next().is_none()
        && json::entries(live, &["data"]).any(|(key, _)| must_stay(key))
    {
        handover.hold(&data, DATA_KEEPER);
    }
}
