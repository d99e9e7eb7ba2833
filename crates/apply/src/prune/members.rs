//! Which of the listed objects have left the set.

use std::collections::HashSet;

use rk_client::api::Live;
use serde_json::Value;

use crate::owner::PART_OF_LABEL;
use crate::strategy::{CONTROL_PLANE, server_side_counterpart};
use crate::{ObjectId, json, last_applied};

/// What the run applies.
#[derive(Default)]
pub(crate) struct Applied {
    uids: HashSet<String>,
    ids: HashSet<ObjectId>,
}

impl Applied {
    pub(crate) fn add(&mut self, id: &ObjectId, live: Option<&Live>) {
        self.ids.insert(id.without_version());
        self.uids.extend(live.map(|live| live.meta.uid.clone()).filter(|uid| !uid.is_empty()));
    }

    pub(crate) fn names(&self, id: &ObjectId) -> bool {
        self.ids.contains(&id.without_version())
    }

    /// The UID finds an object that was applied under another API group.
    pub(crate) fn has(&self, live: &Live) -> bool {
        self.uids.contains(&live.meta.uid) || self.names(&live.id())
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.ids.iter()
    }
}

/// Whether a controller made the object, and copied the set's label onto it.
pub(crate) fn is_derived(object: &Value) -> bool {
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

/// Whether the object has fields, and `manager` wrote none. An inventory that was stored before the writes also names
/// the objects of strangers on which a write then failed.
pub(crate) fn is_a_strangers(object: &Value, manager: &str) -> bool {
    let entries = json::items(object, json::MANAGED_FIELDS).iter().filter(|entry| entry["subresource"].is_null());
    let writers: Vec<_> =
        entries.map(|entry| json::text(entry, &["manager"])).filter(|it| !CONTROL_PLANE.contains(it)).collect();
    !writers.is_empty() && !writers.contains(&manager) && !writers.contains(&server_side_counterpart(manager))
}
