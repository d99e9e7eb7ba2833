//! The rules that judge an object by itself. Each gives its reason to keep the object, if it has one.

use serde_json::Value;

use super::{Gate, Occasion, Reason, marks};
use crate::owner::{ID_LABEL, Owner, PART_OF_LABEL, RELEASE_NAME};
use crate::{ObjectId, json, last_applied};

const PVC: (&str, &str) = ("", "PersistentVolumeClaim");
const VOLUME: (&str, &str) = ("", "PersistentVolume");

/// An object that is to be deleted.
pub(super) struct Candidate<'a> {
    pub(super) id: &'a ObjectId,
    pub(super) live: &'a Value,
    /// What its owner last wrote, or no more than its name.
    pub(super) manifest: &'a Value,
}

type Rule = fn(&Gate, &Candidate<'_>) -> Option<Reason>;

const RULES: [Rule; 14] = [
    taken,
    parent_of_a_set,
    never_written,
    no_hook,
    marked,
    marked_in_manifest,
    not_created,
    became_hook,
    moved_to_crds,
    data_of_a_dependency,
    bound,
    owns_pvcs,
    in_use,
    cluster_scoped,
];

pub(super) fn first_objection(gate: &Gate, candidate: &Candidate<'_>) -> Option<Reason> {
    // An object that is being deleted cannot be kept any more.
    if candidate.live["metadata"]["deletionTimestamp"].is_string() {
        return None;
    }
    RULES.iter().find_map(|rule| rule(gate, candidate))
}

/// Helm's users may have the right to delete what they may not read, so an uninstall and the hooks go ahead.
pub(super) fn unread(gate: &Gate, candidate: &Candidate<'_>) -> Option<Reason> {
    let Candidate { id, manifest, .. } = candidate;
    let is_asked_for = matches!(gate.occasion, Occasion::Uninstall | Occasion::BeforeHook | Occasion::AfterHook);
    let may_hold_data = id.is_container() || [PVC, VOLUME].contains(&id.group_kind());
    if !is_asked_for || may_hold_data || gate.unproven.has(id) {
        return Some(Reason::Unknown("it cannot be read".into()));
    }
    let by_manifest = Candidate { live: manifest, ..*candidate };
    [marked, marked_in_manifest, not_created, data_of_a_dependency].iter().find_map(|rule| rule(gate, &by_manifest))
}

fn taken(gate: &Gate, Candidate { live, .. }: &Candidate<'_>) -> Option<Reason> {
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
fn parent_of_a_set(gate: &Gate, Candidate { live, .. }: &Candidate<'_>) -> Option<Reason> {
    let set = json::at(live, &["metadata", "labels", ID_LABEL]).as_str()?;
    (gate.owner == Owner::Nobody).then(|| Reason::Taken(Owner::ApplySet(set.into())))
}

fn never_written(gate: &Gate, Candidate { id, live, .. }: &Candidate<'_>) -> Option<Reason> {
    (gate.unproven.has(id) && !gate.owner.has_marked(&live["metadata"])).then_some(Reason::NeverWritten)
}

/// Helm puts no marks on a hook, so only the hook's own annotation tells it from a stranger's object.
fn no_hook(gate: &Gate, Candidate { live, .. }: &Candidate<'_>) -> Option<Reason> {
    let is_known = is_hook(live) || gate.owner.has_marked(&live["metadata"]);
    (matches!(gate.occasion, Occasion::BeforeHook | Occasion::AfterHook) && !is_known).then_some(Reason::NoHook)
}

fn marked(gate: &Gate, Candidate { live, .. }: &Candidate<'_>) -> Option<Reason> {
    marks::find(&live["metadata"], gate.occasion).map(Reason::Marked)
}

/// Helm's uninstall goes by the manifest, and leaves an object with any policy at all.
fn marked_in_manifest(gate: &Gate, Candidate { manifest, .. }: &Candidate<'_>) -> Option<Reason> {
    let policy = json::at(manifest, &["metadata", "annotations", marks::HELM_POLICY]).as_str()?;
    (gate.occasion == Occasion::Uninstall).then(|| Reason::Marked(format!("{}: {policy}", marks::HELM_POLICY)))
}

fn not_created(gate: &Gate, Candidate { id, .. }: &Candidate<'_>) -> Option<Reason> {
    gate.created.as_ref().is_some_and(|created| !created.has(id)).then_some(Reason::NotCreated)
}

fn became_hook(gate: &Gate, Candidate { id, live, manifest }: &Candidate<'_>) -> Option<Reason> {
    // A Job or Pod has to be new in order to run.
    let runs = matches!(id.group_kind(), ("batch", "Job") | ("", "Pod"));
    // Its marks tell, unless the chart itself puts them on the hook.
    let is_marked = |object: &Value| gate.owner.has_marked(&object["metadata"]);
    let was_an_object = is_marked(live) && !(is_hook(live) && is_marked(manifest));
    (gate.hooks.has(id) || (gate.occasion == Occasion::BeforeHook && was_an_object && !runs))
        .then_some(Reason::BecameHook)
}

fn moved_to_crds(gate: &Gate, Candidate { id, .. }: &Candidate<'_>) -> Option<Reason> {
    gate.crds.has(id).then_some(Reason::MovedToCrds)
}

fn data_of_a_dependency(gate: &Gate, Candidate { id, .. }: &Candidate<'_>) -> Option<Reason> {
    match id.group_kind() {
        PVC if gate.keeps_pvcs => Some(Reason::HoldsData),
        ("", "Secret") if gate.keeps_secrets => Some(Reason::OpensData),
        _ => None,
    }
}

fn bound(gate: &Gate, Candidate { id, live, .. }: &Candidate<'_>) -> Option<Reason> {
    let is_side_effect = matches!(gate.occasion, Occasion::Upgrade | Occasion::Recreate | Occasion::BeforeHook);
    let is_bound = [PVC, VOLUME].contains(&id.group_kind()) && live["status"]["phase"] == "Bound";
    (is_side_effect && is_bound).then_some(Reason::Bound)
}

/// The policy asks for the PVCs to go when the StatefulSet goes for good, and not when it is created anew.
fn owns_pvcs(gate: &Gate, Candidate { id, live, .. }: &Candidate<'_>) -> Option<Reason> {
    let takes_pvcs = id.group_kind() == ("apps", "StatefulSet")
        && live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
        && !json::items(live, &["spec", "volumeClaimTemplates"]).is_empty();
    (takes_pvcs && matches!(gate.occasion, Occasion::Recreate | Occasion::BeforeHook)).then_some(Reason::OwnsPvcs)
}

fn in_use(gate: &Gate, Candidate { id, .. }: &Candidate<'_>) -> Option<Reason> {
    gate.references.objection_to(id)
}

fn cluster_scoped(gate: &Gate, Candidate { id, .. }: &Candidate<'_>) -> Option<Reason> {
    (gate.is_confined && id.namespace().is_none()).then_some(Reason::ClusterScoped)
}

fn is_hook(live: &Value) -> bool {
    live["metadata"]["annotations"]["helm.sh/hook"].is_string()
}
