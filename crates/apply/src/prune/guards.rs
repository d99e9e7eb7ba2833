//! The rules that keep a listed object from being pruned.
//!
//! Two more hold for the run as a whole: nothing is pruned after a failure, and nothing on empty input.

use std::collections::HashSet;

use serde_json::Value;

use super::apply_set::{ID_LABEL, PART_OF_LABEL};
use crate::object::Live;
use crate::plan::defined_kind;
use crate::{ObjectId, json, last_applied};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Guard {
    /// This run applied it, perhaps under another API group or version.
    Applied,
    /// A controller made it, and copied the set's label onto it.
    Derived,
    /// It belongs to another ApplySet, or is the parent of one.
    OtherSet,
    /// It is the namespace or the definition of this object, which stays.
    NeededBy(ObjectId),
}

/// What stays after the run.
#[derive(Default)]
pub(super) struct Remaining {
    uids: HashSet<String>,
    ids: HashSet<ObjectId>,
}

impl Remaining {
    pub(super) fn add(&mut self, id: &ObjectId, live: Option<&Live>) {
        self.ids.insert(id.without_version());
        self.uids.extend(live.map(|live| live.meta.uid.clone()).filter(|uid| !uid.is_empty()));
    }

    fn first(&self, is_it: impl Fn(&ObjectId) -> bool) -> Option<ObjectId> {
        self.ids.iter().filter(|id| is_it(id)).min().cloned()
    }

    pub(super) fn has(&self, live: &Live) -> bool {
        self.uids.contains(&live.meta.uid) || self.ids.contains(&live.id().without_version())
    }
}

/// For each candidate, the rule that spares it. `set` is the ID of the ApplySet that is being pruned, if one is.
pub(super) fn judge(candidates: &[Live], mut remaining: Remaining, set: Option<&str>) -> Vec<Option<Guard>> {
    let mut verdicts: Vec<_> = candidates.iter().map(|live| on_its_own(live, &remaining, set)).collect();
    for (live, _) in candidates.iter().zip(&verdicts).filter(|(_, verdict)| **verdict == Some(Guard::OtherSet)) {
        remaining.add(&live.id(), None);
    }
    for (live, verdict) in candidates.iter().zip(&mut verdicts).filter(|(_, verdict)| verdict.is_none()) {
        *verdict = dependent(live, &remaining).map(Guard::NeededBy);
    }
    verdicts
}

fn on_its_own(live: &Live, remaining: &Remaining, set: Option<&str>) -> Option<Guard> {
    if remaining.has(live) {
        return Some(Guard::Applied);
    }
    let object = live.value().unwrap_or_default();
    let label = |name| json::at(&object, &["metadata", "labels", name]).as_str();
    if label(PART_OF_LABEL).is_some_and(|part_of| Some(part_of) != set) || (set.is_none() && label(ID_LABEL).is_some())
    {
        return Some(Guard::OtherSet);
    }
    is_derived(&object).then_some(Guard::Derived)
}

fn is_derived(object: &Value) -> bool {
    let metadata = |field| json::items(object, &["metadata", field]);
    let has_controller = metadata("ownerReferences").iter().any(|owner| owner["controller"] == true);
    let applied_the_label = |entry: &Value| {
        entry["operation"] == "Apply"
            && entry["fieldsV1"]["f:metadata"]["f:labels"].get(format!("f:{PART_OF_LABEL}")).is_some()
    };
    let records_itself = last_applied::manifest(object).ok().flatten().is_some_and(|it| it["kind"] == object["kind"]);
    // A Service's Endpoints get its labels, but no owner reference.
    (has_controller || object["kind"] == "Endpoints")
        && !records_itself
        && !metadata("managedFields").iter().any(applied_the_label)
}

fn dependent(live: &Live, remaining: &Remaining) -> Option<ObjectId> {
    let id = live.id();
    if id.is_namespace() {
        return remaining.first(|other| other.namespace() == Some(id.name()));
    }
    let definition = id.is_definition().then(|| live.value().ok()).flatten()?;
    remaining.first(|other| other.group_kind() == defined_kind(&definition))
}
