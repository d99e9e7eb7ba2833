//! The live objects of a release, for a person to look at.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rk_apply::{Collection, Manifest};
use serde_json::Value;

use crate::served::Served;
use crate::{Record, Releases, Result, objects};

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

impl Releases {
    /// The live objects of a revision, Secrets with their values. One that cannot be read gets a warning.
    pub async fn resources(&self, record: &Record) -> Result<Resources> {
        self.look_up(record, false).await
    }

    /// The same as the `Table`s that the server makes for `kubectl get`.
    pub async fn resource_tables(&self, record: &Record) -> Result<Resources> {
        self.look_up(record, true).await
    }

    async fn look_up(&self, record: &Record, as_tables: bool) -> Result<Resources> {
        let server = self.cluster.server().await?;
        let served = Served::of(&server);
        let parsed = objects::pieces(record.manifest()).filter_map(|piece| piece.parse().ok()).flatten();
        let objects: Vec<_> = parsed.filter(|it| it.name().is_some()).filter_map(|it| served.current(it)).collect();
        let namespace_of = |object: &Manifest| object.namespace().unwrap_or(record.namespace()).to_owned();

        let kinds: BTreeSet<_> =
            objects.iter().map(|it| (it.api_version(), it.kind())).chain([("v1", "Pod")]).collect();
        let open = kinds.iter().map(|(api_version, kind)| self.cluster.collection(api_version, kind));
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
            reads.extend(collection(kind, &namespace).map(|from| read(group, from, name, as_tables)));
            if let Some(selector) = pod_selector(object).filter(|it| selectors.insert((namespace.clone(), it.clone())))
            {
                let pods = collection(("v1", "Pod"), &namespace);
                reads.extend(pods.map(|from| read(RELATED_PODS.into(), from, Wanted::Labelled(selector), as_tables)));
            }
        }
        let mut resources = Resources::default();
        for (group, found) in futures::future::join_all(reads).await {
            match found {
                Ok(found) if found.is_empty() => {}
                Ok(found) => resources.0.entry(group).or_default().extend(found),
                Err(error) if error.kind() == rk_apply::ErrorKind::NotFound => {}
                Err(error) => self.warn(format!("cannot read a {group}: {error}")),
            }
        }
        Ok(resources)
    }
}

enum Wanted {
    Named(String),
    Labelled(String),
}

type Read<T> = Result<T, rk_apply::Error>;

async fn read(group: String, from: Read<Collection>, wanted: Wanted, as_table: bool) -> (String, Read<Vec<Value>>) {
    let has_rows = |table: Value| Vec::from_iter(table["rows"].get(0).is_some().then_some(table));
    let found = async {
        match (from?, wanted, as_table) {
            (from, Wanted::Named(name), false) => from.get(&name).await.map(Vec::from_iter),
            (from, Wanted::Named(name), true) => from.table_of(&name).await.map(has_rows),
            (from, Wanted::Labelled(selector), false) => from.list(&selector).await,
            (from, Wanted::Labelled(selector), true) => from.table(&selector).await.map(has_rows),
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
