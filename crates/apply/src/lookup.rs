//! Reads live objects for a person to look at.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::api::{Address, Api, Fault, Filter};
use crate::discovery::Discovery;
use crate::input::{Manifest, Manifests, Selector};
use crate::object::Live;
use crate::owners::Ownership;
use crate::plan::{self, Found};
use crate::run::Run;
use crate::target::Target;
use crate::{Cluster, Error, ErrorKind, ObjectId, Request, explain, json, last_applied};

/// A live object.
#[derive(Clone)]
pub struct LiveObject {
    run: Run,
    target: Target,
    object: Arc<Value>,
}

impl Cluster {
    /// The live object for each of `manifests`.
    pub async fn get(&self, manifests: &Manifests) -> Vec<Result<LiveObject, Error>> {
        let run = self.reader();
        let get = async |manifest: &Manifest| {
            let target = plan::locate(&run, manifest).await?;
            match plan::read_one(&run, &target).await {
                Ok(Found::Present(live)) => LiveObject::new(&run, &live),
                Ok(_) => Err(explain::not_found(&target)),
                Err(fault) => Err(explain::plainly(&fault, &target.id, manifest)),
            }
        };
        futures::future::join_all(manifests.iter().map(get).collect::<Vec<_>>()).await
    }

    /// The object of this name in the connection's namespace. `kind` is written as for kubectl: `deploy`,
    /// `deployments.apps`, `Deployment`.
    pub async fn get_named(&self, kind: &str, name: &str) -> Result<LiveObject, Error> {
        let run = self.reader();
        let resource = run.discovery.by_user_name(kind).await.map_err(|error| explain::about(&error.into(), ""))?;
        let namespace = resource.namespaced.then(|| self.namespace());
        let id = ObjectId::new(&resource.api_version(), &resource.kind, namespace, name);
        match run.api.get(Address { resource: &resource, namespace, name }).await {
            Ok(Some(live)) => LiveObject::new(&run, &live),
            Ok(None) => Err(explain::missing(&id, &resource)),
            Err(fault) => Err(explain::fault(&fault, &id)),
        }
    }

    /// The objects of a kind in the connection's namespace that match `selector`.
    pub async fn list(&self, kind: &str, selector: &Selector) -> Result<Vec<LiveObject>, Error> {
        let (run, namespace) = (self.reader(), self.namespace());
        let fail = |fault: Fault| explain::about(&fault, "");
        let resource = run.discovery.by_user_name(kind).await.map_err(|error| fail(error.into()))?;
        let filter = Filter::all(&resource, resource.namespaced.then_some(namespace)).labelled(&selector.to_string());
        run.api.list(&filter).await.map_err(fail)?.items.iter().map(|live| LiveObject::new(&run, live)).collect()
    }

    pub(crate) fn reader(&self) -> Run {
        let Request { manifests, options } = Request::new(Manifests::default());
        let connection = self.connection.with_concurrency(options.concurrency);
        Run::new(Api::new(connection.clone()), Discovery::new(connection), options, &manifests)
    }
}

impl LiveObject {
    fn new(run: &Run, live: &Live) -> Result<Self, Error> {
        let target = Target::of(live)?;
        let object = live.value().map_err(|fault| explain::fault(&fault, &target.id))?;
        Ok(Self { run: run.clone(), target, object: Arc::new(object) })
    }

    /// Which object it is.
    pub fn id(&self) -> &ObjectId {
        &self.target.id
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
                .then_some("it was applied server-side: see `owners`");
            Error::new(ErrorKind::NotFound, message).about(self.id()).with_hints(hint)
        })
    }

    /// Who owns each of its fields.
    pub async fn ownership(&self) -> Result<Ownership, Error> {
        Ownership::of(self.id(), &self.run.schema(&self.target).await, &self.object)
    }
}

impl fmt::Debug for LiveObject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LiveObject").field("id", self.id()).finish_non_exhaustive()
    }
}
