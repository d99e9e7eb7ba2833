//! Finds out whether deleting an object would delete a bound PVC.
//!
//! It climbs from the PVCs, since a dependent names its owners and an owner names nothing. An object goes with its
//! owners, with its Namespace and with its CRD.

use std::collections::HashSet;

use futures::future::try_join_all;
use rk_client::api::{Address, Api, Fault, Filter, Live, persistently};
use serde_json::Value;

use super::survey::{Survey, occupant};
use crate::gate::contents::Occupant;
use crate::{crd, json};

type Picker<'a> = dyn Fn(&Live) -> bool + Sync + 'a;

/// Only those PVCs matter that `counts` picks.
pub(super) async fn owns_a_bound_pvc(api: &Api, live: &Live, counts: &Picker<'_>) -> Result<bool, Fault> {
    let id = live.id();
    let climb = Climb { survey: Survey::new(api), is_builtin: !crd::is_custom(&id.api_version(), id.kind()) };
    let (mut level, mut seen) = (climb.bound_pvcs(id.namespace(), counts).await?, HashSet::new());
    while !level.is_empty() {
        let mut causes = Vec::new();
        for dependent in &level {
            // The PVC of an ephemeral volume is meant to go with its Pod.
            for reference in dependent.owner_references().iter().filter(|it| it["kind"] != "Pod") {
                let uid = json::text(reference, &["uid"]);
                if uid == live.meta.uid {
                    return Ok(true);
                }
                if seen.insert(format!("owner {uid}")) {
                    causes.push(Cause::Owner(dependent, reference));
                }
            }
            // Only a cluster-scoped object can own a Namespace or a CRD.
            if id.namespace().is_some() {
                continue;
            }
            if let Some(name) = dependent.id.namespace()
                && seen.insert(format!("namespace {name}"))
            {
                causes.push(Cause::Namespace(name));
            }
            let (api_version, kind) = (dependent.id.api_version(), dependent.id.kind());
            if crd::is_custom(&api_version, kind) && seen.insert(format!("kind {api_version} {kind}")) {
                causes.push(Cause::Crd(dependent));
            }
        }
        let reads: Vec<_> = causes.into_iter().map(|cause| climb.read(cause)).collect();
        let above = try_join_all(reads).await?;
        level = above.into_iter().flatten().collect();
    }
    Ok(false)
}

/// An object whose deletion deletes another.
enum Cause<'a> {
    /// A dependent, and one of its owner references.
    Owner(&'a Occupant, &'a Value),
    Namespace(&'a str),
    /// That of this custom resource.
    Crd(&'a Occupant),
}

struct Climb {
    survey: Survey,
    /// The object that is to be deleted is of a built-in kind.
    is_builtin: bool,
}

impl Climb {
    async fn bound_pvcs(&self, namespace: Option<&str>, counts: &Picker<'_>) -> Result<Vec<Occupant>, Fault> {
        let pvcs = self.survey.discovery.resolve("v1", "PersistentVolumeClaim").await?;
        let listed = self.survey.api.list(&Filter::all(&pvcs, namespace)).await.map(|page| page.items);
        let is_bound = |live: &&Live| counts(live) && live.value().is_ok_and(|pvc| pvc["status"]["phase"] == "Bound");
        self.unless_excused(listed)?.iter().filter(is_bound).map(occupant).collect()
    }

    async fn read(&self, cause: Cause<'_>) -> Result<Option<Occupant>, Fault> {
        self.unless_excused(match cause {
            Cause::Owner(dependent, reference) => self.survey.owner(dependent, reference).await,
            Cause::Namespace(name) => self.get("v1", "Namespace", name).await,
            Cause::Crd(object) => self.crd_of(object).await,
        })
    }

    async fn crd_of(&self, object: &Occupant) -> Result<Option<Occupant>, Fault> {
        let resource = self.survey.discovery.resolve(&object.id.api_version(), object.id.kind()).await?;
        let name = format!("{}.{}", resource.plural, resource.group);
        self.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", &name).await
    }

    async fn get(&self, api_version: &str, kind: &str, name: &str) -> Result<Option<Occupant>, Fault> {
        let resource = self.survey.discovery.resolve(api_version, kind).await?;
        let at = Address { resource: &resource, namespace: None, name };
        persistently(|| self.survey.api.get(at)).await?.as_ref().map(occupant).transpose()
    }

    /// Kubernetes itself lets only a StatefulSet own lasting PVCs, and its policy tells. So recreating a Job or a
    /// RoleBinding needs no right to look at PVCs, whereas an operator's object may well own some.
    fn unless_excused<T: Default>(&self, read: Result<T, Fault>) -> Result<T, Fault> {
        match read {
            Err(fault) if self.is_builtin && fault.code() == Some(403) => Ok(T::default()),
            read => read,
        }
    }
}
