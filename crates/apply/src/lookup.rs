//! Live objects for a person to look at: a [`Collection`]'s reads, with kubectl's names for kinds and with field owners.

use std::fmt;
use std::sync::Arc;

use futures::future::{join_all, try_join_all};
use rk_client::api::Live;
use rk_client::discovery::Resource;
use rk_core::{Remedy, hint};
use serde_json::Value;

use crate::observe::Observer;
use crate::ownership::Ownership;
use crate::policy::ChosenNamespace;
use crate::request::Settings;
use crate::target::{Found, Target};
use crate::{
    Cluster, Collection, Error, ErrorKind, Manifest, Manifests, ObjectId, Selector, explain, json, last_applied,
};

/// A live object.
#[derive(Clone)]
pub struct LiveObject {
    observer: Observer,
    target: Target,
    pub(crate) live: Live,
    object: Arc<Value>,
}

impl Cluster {
    /// The live object for each of `manifests`.
    pub async fn get(&self, manifests: &Manifests) -> Vec<Result<LiveObject, Error>> {
        let observer = self.observer();
        self.read(manifests).await.into_iter().map(|found| LiveObject::new(&observer, &found?.1)).collect()
    }

    pub(crate) async fn read(&self, manifests: &Manifests) -> Vec<Result<(Target, Live), Error>> {
        let (observer, namespace) = (self.observer(), ChosenNamespace::of(&self.connection));
        let read = async |manifest: &Manifest| {
            let target = observer.locate(manifest, &namespace).await?;
            match observer.read_one(&target).await {
                Ok(Found::Present(live)) => Ok((target, live)),
                Ok(_) => Err(explain::not_found(&target)),
                Err(fault) => Err(explain::at_manifest(&fault, &target.id, manifest)),
            }
        };
        join_all(manifests.iter().map(read).collect::<Vec<_>>()).await
    }

    /// The object of this name in the connection's namespace. `kind` is written as for kubectl: `deploy`,
    /// `deployments.apps`, `Deployment`.
    pub async fn get_named(&self, kind: &str, name: &str) -> Result<LiveObject, Error> {
        let observer = self.observer();
        let objects = self.collection_called(&observer, kind).await?;
        let (at, id) = (objects.at(name), objects.id(name));
        match objects.live_at(at).await {
            Ok(Some(live)) => LiveObject::new(&observer, &live),
            Ok(None) => Err(explain::missing(&id, at.resource)),
            Err(fault) => Err(explain::fault(&fault, &id)),
        }
    }

    /// The objects of a kind, or of a category such as `all`, in the connection's namespace that match `selector`.
    pub async fn list(&self, kind: &str, selector: &Selector) -> Result<Vec<LiveObject>, Error> {
        self.list_in(Some(self.namespace()), kind, selector, "").await
    }

    /// The same in any namespace, or with `None` in all, and only those that match the field selector `fields`.
    pub async fn list_in(
        &self,
        namespace: Option<&str>,
        kind: &str,
        selector: &Selector,
        fields: &str,
    ) -> Result<Vec<LiveObject>, Error> {
        let observer = self.observer();
        let resources = observer.discovery.by_user_name_or_category(kind).await;
        let list = async |resource: &Arc<Resource>| {
            let objects = Collection::of(&observer.api, resource, None).in_namespace(namespace);
            objects.live_matching(&objects.filter(&selector.to_string()).with_fields(fields)).await
        };
        let resources = resources.map_err(|error| explain::about(&error.into(), ""))?;
        let found = try_join_all(resources.iter().map(list).collect::<Vec<_>>()).await?;
        found.iter().flatten().map(|live| LiveObject::new(&observer, live)).collect()
    }

    async fn collection_called(&self, observer: &Observer, kind: &str) -> Result<Collection, Error> {
        let resource =
            observer.discovery.by_user_name(kind).await.map_err(|error| explain::about(&error.into(), ""))?;
        Ok(Collection::of(&observer.api, &resource, resource.namespaced.then(|| self.namespace())))
    }

    fn observer(&self) -> Observer {
        Observer::new(&self.connection, &Settings::default(), Arc::default())
    }
}

impl LiveObject {
    fn new(observer: &Observer, live: &Live) -> Result<Self, Error> {
        let target = Target::of(live);
        let object = live.value().map_err(|fault| explain::fault(&fault, &target.id))?;
        Ok(Self { observer: observer.clone(), target, live: live.clone(), object: Arc::new(object) })
    }

    /// Which object it is.
    pub fn id(&self) -> &ObjectId {
        &self.target.id
    }

    /// The name of its kind in URLs, such as `deployments`.
    pub fn plural(&self) -> &str {
        &self.target.resource.plural
    }

    /// The object itself. A Secret comes with its values.
    pub fn value(&self) -> &Value {
        &self.object
    }

    /// The JSON text of the manifest that was last applied client-side.
    pub fn last_applied(&self) -> Result<&str, Error> {
        last_applied::text(&self.object).ok_or_else(|| {
            let message = format!("no last-applied-configuration annotation found on resource: {}", self.id());
            let entries = json::items(&self.object, &["metadata", "managedFields"]);
            let hint = entries
                .iter()
                .any(|entry| entry["operation"] == "Apply")
                .then(|| hint!["it was applied server-side: see ", Remedy::Owners]);
            Error::new(ErrorKind::NotFound, message).about(self.id()).with_hints(hint)
        })
    }

    /// Who owns each of its fields.
    pub async fn ownership(&self) -> Result<Ownership, Error> {
        Ownership::of(self.id(), &self.observer.schema(&self.target).await, &self.object)
    }
}

impl fmt::Debug for LiveObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveObject").field("id", self.id()).finish_non_exhaustive()
    }
}
