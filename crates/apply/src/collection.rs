//! Single requests about the objects of one kind.

use std::fmt;
use std::sync::Arc;

use rk_client::api::{self, Address, Api, Fault, Filter, Live, Write};
use rk_client::discovery::{Discovery, Resource};
use rk_client::transport::{Call, Url};
use rk_merge::PatchFormat;
use serde_json::{Value, json};

use crate::{Cluster, Deletion, Error, ObjectId, Validation, explain, json, redact};

const TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

/// The objects of one kind in one namespace, for a program's own records and locks, and for looking things up.
///
/// Nothing is merged or planned here: manifests belong in a [`Request`](crate::Request). A request whose answer is lost
/// is sent again, and a write then finds out whether it had taken effect. Secrets come with their values.
///
/// ```no_run
/// # async fn count(cluster: rk_apply::Cluster) -> Result<(), rk_apply::Error> {
/// let maps = cluster.collection("v1", "ConfigMap").await?;
/// if let Some(mut state) = maps.get("state").await? {
///     state["data"]["phase"] = "done".into();
///     maps.replace(&state, "deployer").await?;
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Collection {
    api: Api,
    resource: Arc<Resource>,
    namespace: Option<String>,
    is_brief: bool,
}

impl Cluster {
    /// The objects of a kind in the connection's namespace. For a built-in kind this costs no request.
    pub async fn collection(&self, api_version: &str, kind: &str) -> Result<Collection, Error> {
        let found = Discovery::new(self.connection.clone()).resolve(api_version, kind).await;
        let resource = found.map_err(|error| failure(error.into()))?;
        Ok(Collection::of(&Api::new(self.connection.clone()), &resource, Some(self.namespace())))
    }

    /// The collections that `name` stands for on kubectl's command line: one for `deploy`, `deployments.apps` or
    /// `Deployment`, and several for a category such as `all`.
    pub async fn collections_called(&self, name: &str) -> Result<Vec<Collection>, Error> {
        let found = Discovery::new(self.connection.clone()).by_user_name_or_category(name).await;
        let api = Api::new(self.connection.clone());
        let collection = |resource| Collection::of(&api, &resource, Some(self.namespace()));
        Ok(found.map_err(|error| failure(error.into()))?.into_iter().map(collection).collect())
    }

    /// What a Pod's container has printed. A Pod with only one needs no `container`.
    ///
    /// It gives bytes, unlike `kube::Api::logs`, since a log need not be UTF-8.
    pub async fn logs(&self, pod: &str, container: Option<&str>) -> Result<Vec<u8>, Error> {
        let pods = self.collection("v1", "Pod").await?;
        let mut url = pods.at(pod).url(Some("log"));
        if let Some(name) = container {
            url = url.query("container", name);
        }
        Ok(pods.api.send(&pods.resource, Call::get(url).accept("*/*")).await.map_err(failure)?.into())
    }
}

impl Collection {
    /// The same kind in another namespace, or with `None` in all.
    #[must_use]
    pub fn in_namespace(&self, namespace: Option<&str>) -> Self {
        Self { namespace: namespace.map(Into::into), ..self.clone() }
    }

    /// Lets the server answer reads from its own cache (`resourceVersion=0`). That costs it far less, but an answer may
    /// miss a recent write, so base no write on one.
    #[must_use]
    pub fn lagging(mut self, may_lag: bool) -> Self {
        self.api.may_lag = may_lag;
        self
    }

    /// Has the server answer [`create`](Self::create) and [`replace`](Self::replace) with the object's `metadata` alone,
    /// which saves sending a large object back.
    #[must_use]
    pub fn brief_answers(self) -> Self {
        Self { is_brief: true, ..self }
    }

    pub(crate) fn of(api: &Api, resource: &Arc<Resource>, namespace: Option<&str>) -> Self {
        Self { api: api.apart(), resource: Arc::clone(resource), namespace: namespace.map(Into::into), is_brief: false }
    }

    pub(crate) fn unfenced(self) -> Self {
        Self { api: Api::new(self.api.connection.fenced(None)), ..self }
    }

    pub(crate) fn urgent(self) -> Self {
        Self { api: Api::new(self.api.connection.urgent()), ..self }
    }

    /// Sends a JSON merge patch, and gives the object as it was stored.
    pub async fn merge(&self, name: &str, patch: &Value, manager: &str) -> Result<Value, Error> {
        let (format, body) = (PatchFormat::Merge.content_type(), api::body(patch));
        let answer = repeated(|| self.api.patch(self.at(name), format, body.clone(), self.write(manager))).await;
        answer.and_then(|live| live.value()).map_err(|fault| redact::error(failure(fault), patch))
    }

    /// The object of this name.
    pub async fn get(&self, name: &str) -> Result<Option<Value>, Error> {
        self.read(self.at(name)).await
    }

    async fn read(&self, at: Address<'_>) -> Result<Option<Value>, Error> {
        self.live_at(at).await.and_then(|live| live.as_ref().map(Live::value).transpose()).map_err(failure)
    }

    pub(crate) async fn live_at(&self, at: Address<'_>) -> Result<Option<Live>, Fault> {
        repeated(|| self.api.get(at)).await
    }

    pub(crate) async fn live_matching(&self, filter: &Filter) -> Result<Vec<Live>, Error> {
        Ok(repeated(|| self.api.list(filter)).await.map_err(failure)?.items)
    }

    /// The objects whose labels match `selector`, which may be empty.
    pub async fn list(&self, selector: &str) -> Result<Vec<Value>, Error> {
        self.listed(self.filter(selector), Live::value).await
    }

    /// Like [`list`](Self::list), but the server sends only each object's `metadata`, and that is what it gives.
    pub async fn list_metadata(&self, selector: &str) -> Result<Vec<Value>, Error> {
        self.listed(self.filter(selector).metadata_only(), Live::metadata).await
    }

    /// The id of the object of this name, whether it exists or not.
    pub fn id(&self, name: &str) -> ObjectId {
        let namespace = if self.resource.namespaced { self.namespace.as_deref() } else { None };
        ObjectId::new(&self.resource.api_version(), &self.resource.kind, namespace, name)
    }

    /// The objects that match both a label selector and a field selector. Either may be empty.
    pub async fn ids(&self, labels: &str, fields: &str) -> Result<Vec<ObjectId>, Error> {
        let filter = self.filter(labels).with_fields(fields).metadata_only();
        Ok(self.live_matching(&filter).await?.iter().map(Live::id).collect())
    }

    /// The `Table` that the server would have `kubectl get` print for this object.
    pub async fn table_of(&self, name: &str) -> Result<Value, Error> {
        self.tabled(self.at(name).url(None)).await
    }

    /// The `Table` that the server would have `kubectl get` print for the objects whose labels match `selector`.
    pub async fn table(&self, selector: &str) -> Result<Value, Error> {
        self.tabled(self.filter(selector).url()).await
    }

    /// Creates `object`, and gives it as it was stored.
    pub async fn create(&self, object: &Value, manager: &str) -> Result<Value, Error> {
        let (at, body) = (self.address_of(&object["metadata"]), api::body(object));
        self.settled(object, repeated(|| self.api.create(at, body.clone(), self.write(manager))).await).await
    }

    /// Replaces the object, unless it has moved on from the resource version that `object` names.
    pub async fn replace(&self, object: &Value, manager: &str) -> Result<Value, Error> {
        let (at, body) = (self.address_of(&object["metadata"]), api::body(object));
        self.settled(object, repeated(|| self.api.replace(at, body.clone(), self.write(manager))).await).await
    }

    /// Deletes the object that this `metadata` names, if it still has the UID and resource version given there.
    /// It is no failure if the object is gone.
    pub async fn delete(&self, metadata: &Value) -> Result<(), Error> {
        let (at, how) = (self.address_of(metadata), Deletion::default());
        let preconditions = json!({"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"]});
        match repeated(|| self.api.delete(at, preconditions.clone(), &how, false)).await {
            Err(fault) if fault.code() != Some(404) => Err(failure(fault)),
            _ => Ok(()),
        }
    }

    pub(crate) fn at<'a>(&'a self, name: &'a str) -> Address<'a> {
        Address { resource: &self.resource, namespace: self.namespace.as_deref(), name }
    }

    /// An object's own namespace goes before the collection's.
    fn address_of<'a>(&'a self, metadata: &'a Value) -> Address<'a> {
        let (at, own) = (self.at(json::text(metadata, &["name"])), metadata["namespace"].as_str());
        Address { namespace: own.filter(|namespace| !namespace.is_empty()).or(at.namespace), ..at }
    }

    fn write<'a>(&self, manager: &'a str) -> Write<'a> {
        Write { manager, validation: Validation::Warn, dry_run: false, subresource: None, is_brief: self.is_brief }
    }

    pub(crate) fn filter(&self, selector: &str) -> Filter {
        Filter::all(&self.resource, self.namespace.as_deref()).labelled(selector)
    }

    async fn listed(&self, filter: Filter, decode: fn(&Live) -> Result<Value, Fault>) -> Result<Vec<Value>, Error> {
        self.live_matching(&filter).await?.iter().map(|live| decode(live).map_err(failure)).collect()
    }

    async fn tabled(&self, url: Url) -> Result<Value, Error> {
        let body = self.api.send(&self.resource, Call::get(url.query("includeObject", "None")).accept(TABLE)).await;
        let table = body.and_then(|body| serde_json::from_slice::<Value>(&body).map_err(Fault::unreadable));
        table.and_then(|it| if it["kind"].is_string() { Ok(it) } else { Err(Fault::foreign(200)) }).map_err(failure)
    }

    /// A conflict after a lost answer may be with the write's own first attempt.
    async fn settled(&self, sent: &Value, answer: Result<Live, Fault>) -> Result<Value, Error> {
        let refusal = |fault| redact::error(failure(fault), sent);
        match answer {
            Err(fault) if fault.may_be_self_inflicted() => {
                let stored = self.read(self.address_of(&sent["metadata"])).await?;
                stored.filter(|stored| covers(stored, &json::content(sent.clone()))).ok_or_else(|| refusal(fault))
            }
            answer => answer.and_then(|live| live.value()).map_err(refusal),
        }
    }
}

async fn repeated<T, F: Future<Output = Result<T, Fault>>>(request: impl Fn() -> F) -> Result<T, Fault> {
    api::repeated(request, Fault::leaves_doubt).await
}

fn covers(stored: &Value, sent: &Value) -> bool {
    match sent {
        Value::Object(fields) => fields.iter().all(|(key, value)| covers(&stored[key], value)),
        _ => stored == sent,
    }
}

fn failure(fault: Fault) -> Error {
    explain::about(&fault, "")
}

impl fmt::Debug for Collection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collection").field("kind", &self.resource.kind).field("namespace", &self.namespace).finish()
    }
}
