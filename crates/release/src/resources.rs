//! The live objects of a release, for a person to look at.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rk_apply::{Cluster, Collection, Manifest};
use serde_json::Value;

use crate::error::Result;
use crate::event::Events;
use crate::manifest;
use crate::record::Record;
use crate::served::Served;

const RELATED_PODS: &str = "v1/Pod(related)";

/// The objects of a release that exist, and the Pods of its workloads. `Debug` leaves out the objects.
#[derive(Clone, Default)]
pub struct Resources(BTreeMap<String, Vec<Value>>);

impl Resources {
    /// The objects or tables by version and kind, such as `v1/Service` and `v1/Pod(related)`.
    pub fn groups(&self) -> impl Iterator<Item = (&str, &[Value])> {
        self.0.iter().map(|(name, objects)| (name.as_str(), objects.as_slice()))
    }
}

impl fmt::Debug for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

impl Record {
    /// The record as `helm status -o json` prints it: without the chart, and with the objects that are live.
    pub fn to_status_json(&self, resources: &Resources) -> String {
        self.to_json_with_resources(resources.groups().map(|(name, objects)| (name.into(), objects.into())).collect())
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Form {
    Objects,
    /// As the server makes them for `kubectl get`.
    Tables,
}

pub(crate) async fn look_up(cluster: &Cluster, events: &Events, record: &Record, form: Form) -> Result<Resources> {
    let server = cluster.server().await?;
    let served = Served::of(&server);
    let named = manifest::readable_objects(record.manifest()).filter(|it| it.name().is_some());
    let objects: Vec<_> = named.filter_map(|it| served.current(it)).collect();
    let namespace_of = |object: &Manifest| object.namespace().unwrap_or(record.namespace()).to_owned();

    let kinds: BTreeSet<_> = objects.iter().map(|it| (it.api_version(), it.kind())).chain([("v1", "Pod")]).collect();
    let open = kinds.iter().map(|(api_version, kind)| cluster.collection(api_version, kind));
    let collections: BTreeMap<_, _> = kinds.iter().copied().zip(futures::future::join_all(open).await).collect();
    let collection = |kind: (&str, &str), namespace: &str| {
        collections
            .iter()
            .find(|(known, _)| **known == kind)
            .map(|(_, it)| Ok(it.clone()?.in_namespace(Some(namespace))))
    };

    let mut reads = Vec::new();
    let mut selectors = BTreeSet::new();
    for object in &objects {
        let (namespace, kind) = (namespace_of(object), (object.api_version(), object.kind()));
        let group = format!("{}/{}", kind.0.rsplit('/').next().unwrap_or_default(), kind.1);
        let name = Wanted::Named(object.name().unwrap_or_default().to_owned());
        reads.extend(collection(kind, &namespace).map(|from| read(group, from, name, form)));
        if let Some(selector) = pod_selector(object).filter(|it| selectors.insert((namespace.clone(), it.clone()))) {
            let pods = collection(("v1", "Pod"), &namespace);
            reads.extend(pods.map(|from| read(RELATED_PODS.into(), from, Wanted::Labelled(selector), form)));
        }
    }
    let mut resources = Resources::default();
    for (group, found) in futures::future::join_all(reads).await {
        match found {
            Ok(found) if found.is_empty() => {}
            Ok(found) => resources.0.entry(group).or_default().extend(found),
            Err(error) if error.kind() == rk_apply::ErrorKind::NotFound => {}
            Err(error) => events.warn(format!("cannot read a {group}: {error}")),
        }
    }
    Ok(resources)
}

enum Wanted {
    Named(String),
    Labelled(String),
}

type Read<T> = Result<T, rk_apply::Error>;

async fn read(group: String, from: Read<Collection>, wanted: Wanted, form: Form) -> (String, Read<Vec<Value>>) {
    let has_rows = |table: Value| Vec::from_iter(table["rows"].get(0).is_some().then_some(table));
    let found = async {
        match (from?, wanted, form) {
            (from, Wanted::Named(name), Form::Objects) => from.get(&name).await.map(Vec::from_iter),
            (from, Wanted::Named(name), Form::Tables) => from.table_of(&name).await.map(has_rows),
            (from, Wanted::Labelled(selector), Form::Objects) => from.list(&selector).await,
            (from, Wanted::Labelled(selector), Form::Tables) => from.table(&selector).await.map(has_rows),
        }
    };
    (group, found.await)
}

/// `None` also for labels that no server would take, which must not reach a selector.
fn pod_selector(object: &Manifest) -> Option<String> {
    let selector = &object.value()["spec"]["selector"];
    let labels = match object.kind() {
        "ReplicaSet" | "Deployment" | "StatefulSet" | "DaemonSet" | "Job" => &selector["matchLabels"],
        "ReplicationController" => selector,
        _ => return None,
    };
    let is_plain = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    let term = |(key, value): (&String, &Value)| {
        Some(format!("{}={}", Some(key.as_str()).filter(is_plain)?, value.as_str().filter(is_plain)?))
    };
    Some(labels.as_object()?.iter().map(term).collect::<Option<Vec<_>>>()?.join(",")).filter(|it| !it.is_empty())
}
