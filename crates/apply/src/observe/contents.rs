//! Reads what the gate's rules need to know beyond the object itself.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::try_join_all;
use rk_client::api::{Address, Api, Fault, Filter, Live, persistently};
use rk_client::discovery::{Discovery, Resource};
use rk_core::split_api_version;
use serde_json::Value;

use crate::crd::{self, defined_kind};
use crate::gate::contents::{Contents, Occupant, holds_others, holds_what_stays};
use crate::gate::{Gate, Kept, Reason, References, can_be_referred_to};
use crate::{Cascade, ObjectId, Occasion, Owner, json};

/// The whole verdict on an object that has no manifest.
pub(crate) async fn verdict(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    match gate.judge_live(live) {
        None => container(api, gate, live).await,
        kept => kept,
    }
}

/// The verdict on deleting `old` in order to create it anew.
pub(crate) async fn objection_to_recreating(api: &Api, deleter: Owner, cascade: Cascade, old: &Live) -> Option<Kept> {
    let (gate, orphans) = (Gate::new(Occasion::Recreate, deleter), cascade == Cascade::Orphan);
    match verdict(api, &gate, old).await {
        Some(kept) if orphans && *kept.reason() == Reason::OwnsPvcs => None,
        None if !orphans => owner_of_pvcs(api, &gate, old).await,
        verdict => verdict,
    }
}

/// The verdict on an operator's object by the bound PVCs that it owns, directly or through others.
async fn owner_of_pvcs(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    let id = live.id();
    // Of the built-in kinds only a StatefulSet owns lasting PVCs, and its policy tells.
    if rk_schemas::builtin(&id.api_version(), id.kind()).is_some() || id.namespace().is_none() {
        return None;
    }
    let survey = Survey::new(api, gate, &id);
    let reason = match survey.owns_a_bound_pvc(&live.meta.uid).boxed().await {
        Ok(owns) => owns.then_some(Reason::OwnsPvcs),
        Err(fault) => Some(Reason::Unknown(fault.to_string())),
    };
    reason.map(|reason| gate.keep(&id, reason))
}

/// The verdict on a Namespace or CRD by what it holds now. `None` for any other object.
pub(crate) async fn container(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    let id = live.id();
    if !id.is_container() || live.meta.deletion_timestamp.is_some() {
        return None;
    }
    let survey = Survey::new(api, gate, &id);
    let reason = survey.objection(live).boxed().await.unwrap_or_else(|fault| Some(Reason::Unknown(fault.to_string())));
    reason.map(|reason| gate.keep(&id, reason))
}

struct Survey<'a> {
    api: Api,
    discovery: Discovery,
    gate: &'a Gate,
    id: &'a ObjectId,
}

impl<'a> Survey<'a> {
    /// It has a discovery of its own, since the run's may be from before someone defined a kind. Warnings about the kinds
    /// that are merely looked at are not the user's concern.
    fn new(api: &Api, gate: &'a Gate, id: &'a ObjectId) -> Self {
        Self { api: api.apart(), discovery: Discovery::new(api.connection.clone()), gate, id }
    }

    async fn objection(&self, live: &Live) -> Result<Option<Reason>, Fault> {
        let object = live.value()?;
        let is_inside = |other: &ObjectId| match self.id.is_namespace() {
            true => other.namespace() == Some(self.id.name()),
            false => other.group_kind() == defined_kind(&object),
        };
        if let Some(reason) = holds_what_stays(self.gate, is_inside) {
            return Ok(Some(reason));
        }
        let objects = match (self.id.is_namespace(), resource_of(&object)) {
            (true, _) => self.in_namespace().await?,
            // No object can be stored under a CRD that the server never took into service.
            (false, _) if !is_established(&object) => Vec::new(),
            (false, Some(resource)) => self.list(&resource, None).await?,
            (false, None) => return Ok(Some(Reason::Unknown("none of its versions is served".into()))),
        };

        let mut contents = Contents { objects, owners: Vec::new() };
        let mut known: HashSet<String> = contents.all().map(|it| it.uid().into()).collect();
        loop {
            if let Some(reason) = holds_others(self.gate, self.id, &contents) {
                return Ok(Some(reason));
            }
            // So far, every owner that was not read has counted as gone.
            let references = contents.all().flat_map(|it| it.owner_references().iter().map(move |to| (it, to)));
            let unknown = references.filter(|(_, to)| known.insert(json::text(to, &["uid"]).into()));
            let reads: Vec<_> = unknown.map(|(dependent, to)| self.owner(dependent, to)).collect();
            let owners: Vec<_> = try_join_all(reads).await?.into_iter().flatten().collect();
            if owners.is_empty() {
                return Ok(None);
            }
            contents.owners.extend(owners);
        }
    }

    async fn owns_a_bound_pvc(&self, uid: &str) -> Result<bool, Fault> {
        let pvcs = self.discovery.resolve("v1", "PersistentVolumeClaim").await?;
        let listed = self.api.list(&Filter::all(&pvcs, self.id.namespace())).await?.items;
        let is_bound = |live: &&Live| live.value().is_ok_and(|pvc| pvc["status"]["phase"] == "Bound");
        let mut dependents = listed.iter().filter(is_bound).map(occupant).collect::<Result<Vec<_>, _>>()?;
        let mut seen = HashSet::new();
        while let Some(dependent) = dependents.pop() {
            for reference in dependent.owner_references() {
                if reference["uid"] == uid {
                    return Ok(true);
                }
                // The PVC of an ephemeral volume is meant to go with its Pod.
                if reference["kind"] != "Pod" && seen.insert(reference["uid"].to_string()) {
                    dependents.extend(self.owner(&dependent, reference).await?);
                }
            }
        }
        Ok(false)
    }

    async fn in_namespace(&self) -> Result<Vec<Occupant>, Fault> {
        let resources = self.discovery.stored_in_namespaces().await?;
        // Events never count, and there may be many.
        let is_event = |it: &Resource| matches!((it.group.as_str(), it.kind.as_str()), ("" | "events.k8s.io", "Event"));
        let lists = resources.iter().filter(|resource| !is_event(resource)).map(|resource| async move {
            match self.list(resource, Some(self.id.name())).await {
                // Its CRD has gone since the discovery, as one of this very run may have.
                Err(fault) if fault.is_unserved() => Ok(Vec::new()),
                listed => listed,
            }
        });
        Ok(try_join_all(lists.collect::<Vec<_>>()).await?.into_iter().flatten().collect())
    }

    async fn list(&self, resource: &Arc<Resource>, namespace: Option<&str>) -> Result<Vec<Occupant>, Fault> {
        let filter = Filter::all(resource, namespace).metadata_only();
        self.api.list(&filter).await?.items.iter().map(occupant).collect()
    }

    async fn owner(&self, dependent: &Occupant, reference: &Value) -> Result<Option<Occupant>, Fault> {
        let [api_version, kind, name, uid] =
            ["apiVersion", "kind", "name", "uid"].map(|key| json::text(reference, &[key]));
        let read = async {
            let resource = self.discovery.preferred(split_api_version(api_version).0, kind).await?;
            let at = Address { resource: &resource, namespace: dependent.id.namespace(), name };
            persistently(|| self.api.get(at)).await
        };
        match read.await {
            Ok(Some(live)) if live.meta.uid == uid => occupant(&live).map(Some),
            Err(fault) if !fault.is_unserved() => Err(fault),
            _ => Ok(None),
        }
    }
}

fn occupant(live: &Live) -> Result<Occupant, Fault> {
    Ok(Occupant { id: live.id(), metadata: live.metadata()? })
}

fn is_established(crd: &Value) -> bool {
    let conditions = json::items(crd, &["status", "conditions"]);
    conditions.iter().any(|condition| condition["type"] == "Established" && condition["status"] == "True")
}

/// In the version that objects are stored in if that is served, since it needs no conversion webhook.
fn resource_of(crd: &Value) -> Option<Arc<Resource>> {
    let served = json::items(crd, &["spec", "versions"]).iter().filter(|version| version["served"] == true);
    let version = served.min_by_key(|version| version["storage"] != true)?;
    Some(Arc::new(crd::resource(crd, version)))
}

/// Adds what the live Pods and StatefulSets that match `selector` refer to, as far as it bears on `candidates`.
/// Those that `is_replaced` picks do not count, and neither do the Pods of those that go.
pub(crate) async fn add_references(
    references: &mut References,
    api: &Api,
    selector: &str,
    candidates: &[&Live],
    is_replaced: impl Fn(&Live) -> bool,
) {
    let wanted = candidates.iter().filter(|live| can_be_referred_to(&live.id()));
    let namespaces: BTreeSet<_> = wanted.filter_map(|live| live.meta.namespace.as_deref()).collect();
    let going: HashSet<_> = candidates.iter().map(|live| live.meta.uid.as_str()).collect();
    let kinds = [("apps/v1", "StatefulSet"), ("v1", "Pod")].map(|(version, kind)| rk_schemas::builtin(version, kind));
    let mut filters = Vec::new();
    for kind in kinds.into_iter().flatten() {
        filters.extend(namespaces.iter().map(|it| Filter::all(&Arc::new(kind.into()), Some(it)).labelled(selector)));
    }
    for filter in filters {
        let users = match api.apart().list(&filter).await {
            Ok(page) => page.items,
            // Whoever may not see Pods goes by the StatefulSets.
            Err(fault) if fault.code() == Some(403) && filter.resource.kind == "Pod" => continue,
            Err(fault) => return references.failure = Some(fault.to_string()),
        };
        for user in users.iter().filter(|it| it.meta.deletion_timestamp.is_none() && !is_replaced(it)) {
            let object = user.without_managed_fields().unwrap_or_default();
            let owners = json::items(&object, &["metadata", "ownerReferences"]).iter();
            let mut uids = owners.map(|owner| json::text(owner, &["uid"])).chain([user.meta.uid.as_str()]);
            if !uids.any(|uid| going.contains(uid)) {
                references.add(&user.id(), &object);
            }
        }
    }
}
