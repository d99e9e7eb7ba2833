//! The rule for a Namespace or CRD: it goes only if everything in it is going anyway.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Gate, Reason};
use crate::{ObjectId, json};

/// A live object, of which only the metadata is known.
pub(crate) struct Occupant {
    pub(crate) id: ObjectId,
    pub(crate) metadata: Value,
}

/// What a Namespace or CRD holds.
#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) objects: Vec<Occupant>,
    /// Owners of those objects, and of each other, that live elsewhere. An owner that is in neither list is gone.
    pub(crate) owners: Vec<Occupant>,
}

impl Occupant {
    pub(crate) fn uid(&self) -> &str {
        json::text(&self.metadata, &["uid"])
    }

    pub(crate) fn owner_references(&self) -> &[Value] {
        json::items(&self.metadata, &["ownerReferences"])
    }

    fn is_being_deleted(&self) -> bool {
        self.metadata["deletionTimestamp"].is_string()
    }

    fn orphans_its_dependents(&self) -> bool {
        json::items(&self.metadata, &["finalizers"]).iter().any(|finalizer| finalizer == "orphan")
    }

    /// Kubernetes puts it into every Namespace, or derives it from another object.
    fn is_made_by_kubernetes(&self) -> bool {
        let account = &self.metadata["annotations"]["kubernetes.io/service-account.name"];
        match (self.id.group_kind(), self.id.name()) {
            (("", "ServiceAccount"), "default") | (("", "ConfigMap"), "kube-root-ca.crt") => true,
            (("", "Secret"), name) => name.starts_with("default-token-") && account == "default",
            // A Service's Endpoints have no owner reference, and the controller's mark depends on its version.
            (("", "Endpoints"), _) => {
                let has = |place: &str, key: &str| !self.metadata[place][key].is_null();
                has("labels", "endpoints.kubernetes.io/managed-by")
                    || has("annotations", "endpoints.kubernetes.io/last-change-trigger-time")
            }
            _ => false,
        }
    }
}

impl Contents {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Occupant> {
        self.objects.iter().chain(&self.owners)
    }
}

/// `is_inside` tells whether an object is in the container. It needs no look at the cluster.
pub(crate) fn holds_what_stays(gate: &Gate, is_inside: impl Fn(&ObjectId) -> bool) -> Option<Reason> {
    gate.staying.iter().filter(|id| is_inside(id)).min().cloned().map(Reason::Holds)
}

pub(crate) fn holds_others(gate: &Gate, container: &ObjectId, contents: &Contents) -> Option<Reason> {
    let by_uid: HashMap<_, _> = contents.all().map(|it| (it.uid(), it)).collect();
    let is_deleted = |it: &&Occupant| {
        // The server deletes a Service's Endpoints along with it.
        let kind = if it.id.group_kind() == ("", "Endpoints") { "Service" } else { it.id.kind() };
        let cause = ObjectId::new(&it.id.api_version(), kind, it.id.namespace(), it.id.name());
        it.is_being_deleted() || gate.going.has(&it.id) || gate.going.has(&cause) || it.id == *container
    };
    let mut going: HashSet<_> = contents.all().filter(is_deleted).map(Occupant::uid).collect();
    // The garbage collector takes an object once all of its owners are gone, and then that object's dependents.
    loop {
        let lets_go = |reference: &Value| match by_uid.get(json::text(reference, &["uid"])) {
            Some(owner) => going.contains(owner.uid()) && !owner.orphans_its_dependents(),
            None => true,
        };
        let is_collected = |it: &&Occupant| {
            let owners = it.owner_references();
            !going.contains(it.uid()) && !owners.is_empty() && owners.iter().all(lets_go)
        };
        let collected: Vec<_> = contents.all().filter(is_collected).map(Occupant::uid).collect();
        if collected.is_empty() {
            break;
        }
        going.extend(collected);
    }
    let staying = contents.objects.iter().filter(|it| !it.is_made_by_kubernetes() && !going.contains(it.uid()));
    // An object without an owner says more to the user than one of its dependents.
    let named = staying.min_by_key(|it| (!it.owner_references().is_empty(), &it.id))?;
    Some(Reason::Holds(named.id.clone()))
}
