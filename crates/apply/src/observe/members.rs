//! Reads a set: its parent, if it has one, and its live members.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use futures::future::join_all;
use rk_client::api::{Address, Fault, Filter, Live};
use rk_client::discovery::{DiscoveryError, Resource};
use rk_core::{Remedy, hint};

use super::Observer;
use crate::policy::ChosenNamespace;
use crate::prune::{Applied, Extent, PARENT_TYPE_LABEL, Parent, Recorded, Scope, Set, is_derived, kind_name};
use crate::target::{Found, Target};
use crate::{Error, ErrorKind, ObjectId, explain, json};

/// The live members of a set that the input does not name.
#[derive(Default)]
pub(crate) struct Members {
    pub(crate) live: Vec<Live>,
    /// Why some could not be read.
    pub(crate) failures: Vec<Error>,
}

impl Members {
    fn note_unlisted(&mut self, kind: &str, fault: &Fault) {
        // A kind that the server no longer has, has no objects.
        if !fault.is_unserved() {
            self.failures
                .push(explain::about(fault, &format!("cannot list {kind} objects, so none of them is pruned: ")));
        }
    }
}

impl Observer {
    pub(crate) async fn set(&self, scope: &Scope, chosen: &ChosenNamespace) -> Result<Set, Error> {
        match scope {
            Scope::ApplySet { parent, namespace } => {
                let parent = self.parent(parent, namespace.as_deref().or(chosen.if_explicit())).await?;
                Ok(Set::WithParent(Box::new(parent)))
            }
            Scope::Labelled { selector, kinds, has_allowlist } => {
                let mut resources = Vec::new();
                for (api_version, kind) in kinds {
                    let resource = self.resource_in_either_case(api_version, kind).await;
                    resources.push(resource.map_err(|error| explain::about(&error.into(), "cannot prune: "))?);
                }
                Ok(Set::Labelled {
                    selector: selector.clone(),
                    resources,
                    is_confined: !has_allowlist && chosen.is_explicit,
                })
            }
            Scope::Listed(inventory) => Ok(Set::Listed(inventory.clone())),
        }
    }

    /// kubectl also knows each kind of an allowlist by its name in lower case.
    async fn resource_in_either_case(&self, api_version: &str, kind: &str) -> Result<Arc<Resource>, DiscoveryError> {
        let exact = self.resource(api_version, kind).await;
        if exact.is_err() {
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            let found = self.discovery.by_user_name(&format!("{kind}.{version}.{group}")).await;
            let fits = |it: &Arc<Resource>| it.api_version() == api_version && it.kind.to_lowercase() == kind;
            return found.ok().filter(fits).map_or(exact, Ok);
        }
        exact
    }

    /// `reference` is `NAME` for a Secret, or `RESOURCE[.GROUP]/NAME`.
    async fn parent(&self, reference: &str, namespace: Option<&str>) -> Result<Parent, Error> {
        let refuse = |why: &str| Error::new(ErrorKind::Input, format!("invalid ApplySet parent {reference:?}: {why}"));
        let fail = |fault: Fault| explain::about(&fault, &format!("cannot read the ApplySet parent {reference:?}: "));
        let (resource, name) = match reference.split_once('/') {
            Some((kind, name)) => (self.discovery.by_user_name(kind).await, name),
            None => (self.discovery.resolve("v1", "Secret").await, reference),
        };
        let resource = resource.map_err(|error| fail(error.into()))?;
        if name.is_empty() {
            return Err(refuse("name cannot be blank"));
        }
        if resource.namespaced && namespace.is_none() {
            let hint = hint![
                "pass ",
                Remedy::ApplySetNamespace,
                ", or ",
                Remedy::Namespace,
                " if all objects are in that one"
            ];
            return Err(refuse("namespace is required to use namespace-scoped ApplySet").with_hint(hint));
        }
        let is_builtin = resource.group.is_empty() && matches!(resource.kind.as_str(), "Secret" | "ConfigMap");
        if !is_builtin && !self.is_parent_type(&resource).await.map_err(fail)? {
            let hint = format!("use a Secret, a ConfigMap, or a kind whose CRD has the label {PARENT_TYPE_LABEL}");
            return Err(refuse("its resource is not permitted as an ApplySet parent").with_hint(hint));
        }

        let namespace = if resource.namespaced { namespace } else { None };
        let parent = Parent::new(ObjectId::new(&resource.api_version(), &resource.kind, namespace, name), resource);
        match self.api.get(parent.address()).await.map_err(fail)? {
            Some(live) => {
                let found = self.extent_of(&parent, &live).await?;
                Ok(Parent { found: Some(found), version: Some(live.meta.resource_version.clone()), ..parent })
            }
            None if is_builtin => Ok(parent),
            None => Err(refuse("custom resource ApplySet parents cannot be created automatically")),
        }
    }

    async fn is_parent_type(&self, resource: &Resource) -> Result<bool, Fault> {
        let crds = self.discovery.resolve("apiextensions.k8s.io/v1", "CustomResourceDefinition").await?;
        let name = format!("{}.{}", resource.plural, resource.group);
        let crd = self.api.get(Address { resource: &crds, namespace: None, name: &name }).await?;
        let metadata = crd.map(|live| live.metadata()).transpose()?;
        Ok(metadata.is_some_and(|it| json::at(&it, &["labels", PARENT_TYPE_LABEL]).is_string()))
    }

    /// What the `live` state of a parent records.
    pub(crate) async fn extent_of(&self, parent: &Parent, live: &Live) -> Result<Extent, Error> {
        let fail = |fault: Fault| explain::fault(&fault, &parent.id);
        let Recorded { mut extent, resources } = parent.recorded_in(&live.value().map_err(fail)?)?;
        for name in resources {
            let resource = self.discovery.by_user_name(&name).await.map_err(|error| fail(error.into()))?;
            extent.kinds.insert(kind_name(&resource.group, &resource.kind));
        }
        Ok(extent)
    }

    pub(crate) async fn members(&self, set: &Set, applied: &Applied, chosen: &ChosenNamespace) -> Members {
        // Warnings about the kinds that are merely looked at, such as Endpoints, are not the user's concern.
        let (quiet, mut members) = (self.apart(), Members::default());
        match set {
            Set::WithParent(parent) => {
                let Extent { kinds, namespaces } = parent.found.clone().unwrap_or_default();
                let resources = quiet.served(&kinds, &mut members).await;
                quiet.list(set, &resources, &namespaces, &mut members).await;
            }
            Set::Labelled { resources, .. } => {
                let namespaces = applied.ids().filter_map(ObjectId::namespace).chain(chosen.if_explicit());
                quiet.list(set, resources, &namespaces.map(Into::into).collect(), &mut members).await;
            }
            Set::Listed(inventory) => {
                let dropped: Vec<_> = inventory.iter().filter(|id| !applied.names(id)).collect();
                quiet.get_each(&dropped, &mut members).await;
            }
        }
        let membership = set.membership();
        let is_member = |live: &Live| {
            matches!(set, Set::Listed(_)) || live.value().is_ok_and(|it| membership.covers(&it) && !is_derived(&it))
        };
        // One object may be served under two API groups.
        let mut seen = HashSet::new();
        members.live.retain(|live| !applied.has(live) && is_member(live) && seen.insert(live.meta.uid.clone()));
        members
    }

    async fn served(&self, kinds: &BTreeSet<String>, members: &mut Members) -> Vec<Arc<Resource>> {
        let mut resources = Vec::new();
        for name in kinds {
            let (kind, group) = name.split_once('.').unwrap_or((name, ""));
            match self.discovery.preferred(group, kind).await {
                Ok(resource) => resources.push(resource),
                Err(error) => members.note_unlisted(name, &error.into()),
            }
        }
        resources
    }

    async fn list(&self, set: &Set, resources: &[Arc<Resource>], namespaces: &BTreeSet<String>, members: &mut Members) {
        let selector = set.membership().selector();
        let of_scope = |namespaced| resources.iter().filter(move |resource| resource.namespaced == namespaced);
        let inside = namespaces.iter().flat_map(|namespace| of_scope(true).map(|it| Filter::all(it, Some(namespace))));
        let outside = of_scope(false).map(|it| Filter::all(it, None));
        let filters: Vec<_> = inside.chain(outside).map(|filter| filter.labelled(&selector)).collect();
        let lists = join_all(filters.iter().map(|filter| self.api.list(filter)).collect::<Vec<_>>()).await;
        for (Filter { resource, .. }, list) in filters.iter().zip(lists) {
            match list {
                Ok(list) => members.live.extend(list.items),
                // A confined prune deletes no cluster-scoped object, so it can do without their list.
                Err(_) if set.is_confined() && !resource.namespaced => {}
                Err(fault) => members.note_unlisted(&kind_name(&resource.group, &resource.kind), &fault),
            }
        }
    }

    async fn get_each(&self, ids: &[&ObjectId], members: &mut Members) {
        let mut targets = Vec::new();
        for id in ids {
            // The version that the inventory names may no longer be served.
            match self.discovery.preferred(id.group(), id.kind()).await {
                // An id that does not fit the kind's scope names no object.
                Ok(resource) if resource.namespaced != id.namespace().is_some() || id.name().is_empty() => {}
                Ok(resource) => {
                    let id = ObjectId::new(&resource.api_version(), id.kind(), id.namespace(), id.name());
                    targets.push(Target::named(id, resource));
                }
                Err(error) => members.note_unlisted(&kind_name(id.group(), id.kind()), &error.into()),
            }
        }
        for (target, found) in targets.iter().zip(self.read_all(&targets).await) {
            match found {
                Ok(Found::Present(live)) => members.live.push(live),
                Err(fault) if !fault.is_unserved() => {
                    let subject = format!("cannot read {}, so it is not pruned: ", target.id);
                    members.failures.push(explain::about(&fault, &subject).about(&target.id));
                }
                _ => {}
            }
        }
    }
}
