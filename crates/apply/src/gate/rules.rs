//! The rules that judge an object by itself. Each gives its reason to keep the object, if it has one.

use serde_json::Value;

use super::{Candidate, Gate, Occasion, Reason, marks};
use crate::owner::{ID_LABEL, Owner, PART_OF_LABEL, RELEASE_NAME};
use crate::{ObjectId, json, last_applied};

const PVC: (&str, &str) = ("", "PersistentVolumeClaim");
const VOLUME: (&str, &str) = ("", "PersistentVolume");

/// A candidate with the state that the rules go by.
struct Judged<'a> {
    id: &'a ObjectId,
    live: &'a Value,
    candidate: &'a Candidate<'a>,
}

type Rule = fn(&Gate, &Judged<'_>) -> Option<Reason>;

const RULES: [Rule; 10] =
    [taken, parent_of_a_set, unrecognised, marked, not_created, protected, bound, owns_pvcs, in_use, cluster_scoped];
/// For an object that cannot be read. These go by its manifest.
const RULES_WITHOUT_A_READ: [Rule; 5] = [needs_a_read, unrecognised, marked, not_created, protected];

pub(super) fn first_objection(gate: &Gate, candidate: &Candidate<'_>) -> Option<Reason> {
    let (rules, live): (&[Rule], _) = match candidate.live {
        // An object that is being deleted cannot be kept any more.
        Some(live) if live["metadata"]["deletionTimestamp"].is_string() => return None,
        Some(live) => (&RULES, live),
        None => (&RULES_WITHOUT_A_READ, candidate.manifest),
    };
    rules.iter().find_map(|rule| rule(gate, &Judged { id: candidate.id, live, candidate }))
}

/// A user may have the right to delete without the right to read, so a delete that was asked for goes ahead.
fn needs_a_read(gate: &Gate, Judged { id, .. }: &Judged<'_>) -> Option<Reason> {
    let is_asked_for = matches!(gate.occasion, Occasion::Uninstall | Occasion::MakeRoom | Occasion::CleanUp);
    let may_hold_data = id.is_container() || [PVC, VOLUME].contains(&id.group_kind());
    (!is_asked_for || may_hold_data).then(Reason::unreadable)
}

fn taken(gate: &Gate, Judged { live, .. }: &Judged<'_>) -> Option<Reason> {
    let is_rival = |other: &Owner| match (other, &gate.owner) {
        (other, own) if other == own => false,
        (_, Owner::Release { .. }) => true,
        // A manifest that was exported from a release brings that release's marks along.
        (Owner::Release { .. }, _) => !was_applied_with_marks_of(other, live),
        // `--force` cannot be given with `--applyset`, so a run without a set is the way to recreate a member.
        (_, own) => !(gate.occasion == Occasion::Recreate && *own == Owner::Nobody),
    };
    Owner::named_in(&live["metadata"]).find(is_rival).map(Reason::Taken)
}

fn was_applied_with_marks_of(release: &Owner, live: &Value) -> bool {
    let applied = last_applied::manifest(live).ok().flatten().unwrap_or_default();
    // Server-side, the manager who made it a member also wrote the marks.
    let wrote_both = |entry: &Value| {
        let owns = |place, key| !json::at(entry, &["fieldsV1", "f:metadata", place, &format!("f:{key}")]).is_null();
        owns("f:labels", PART_OF_LABEL) && owns("f:annotations", RELEASE_NAME)
    };
    release.has_marked(&applied["metadata"]) || json::items(live, &["metadata", "managedFields"]).iter().any(wrote_both)
}

/// An owner may have made the parent of another set, but a label alone does not say so.
fn parent_of_a_set(gate: &Gate, Judged { live, .. }: &Judged<'_>) -> Option<Reason> {
    let set = json::at(live, &["metadata", "labels", ID_LABEL]).as_str()?;
    (gate.owner == Owner::Nobody).then(|| Reason::Taken(Owner::ApplySet(set.into())))
}

fn unrecognised(gate: &Gate, Judged { candidate, .. }: &Judged<'_>) -> Option<Reason> {
    gate.recognisers.objection_to(candidate)
}

fn marked(gate: &Gate, Judged { live, .. }: &Judged<'_>) -> Option<Reason> {
    marks::find(&live["metadata"], gate.occasion).map(Reason::Marked)
}

fn not_created(gate: &Gate, Judged { id, .. }: &Judged<'_>) -> Option<Reason> {
    gate.created.as_ref().is_some_and(|created| !created.has(id)).then_some(Reason::NotCreated)
}

fn protected(gate: &Gate, Judged { candidate, .. }: &Judged<'_>) -> Option<Reason> {
    gate.protections.objection_to(candidate)
}

fn bound(gate: &Gate, Judged { id, live, .. }: &Judged<'_>) -> Option<Reason> {
    let is_side_effect = matches!(gate.occasion, Occasion::Upgrade | Occasion::Recreate | Occasion::MakeRoom);
    let is_bound = [PVC, VOLUME].contains(&id.group_kind()) && live["status"]["phase"] == "Bound";
    (is_side_effect && is_bound).then_some(Reason::Bound)
}

/// The policy asks for the PVCs to go when the StatefulSet goes for good, and not when it is created anew.
fn owns_pvcs(gate: &Gate, Judged { id, live, .. }: &Judged<'_>) -> Option<Reason> {
    let takes_pvcs = id.group_kind() == ("apps", "StatefulSet")
        && live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        && !json::items(live, &["spec", "volumeClaimTemplates"]).is_empty();
    (takes_pvcs && matches!(gate.occasion, Occasion::Recreate | Occasion::MakeRoom)).then_some(Reason::OwnsPvcs)
}

fn in_use(gate: &Gate, Judged { id, .. }: &Judged<'_>) -> Option<Reason> {
    gate.references.objection_to(id)
}

fn cluster_scoped(gate: &Gate, Judged { id, .. }: &Judged<'_>) -> Option<Reason> {
    (gate.is_confined && id.namespace().is_none()).then_some(Reason::ClusterScoped)
}
