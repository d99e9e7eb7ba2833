//! The ConfigMap by which a release is a provider.

use rk_apply::Collection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Scope;
use super::binding::{Binding, Bindings, Reference};
use crate::inventory::Inventory;
use crate::run::Run;
use crate::{Driver, Error, ErrorKind, Record, Releases, Result};

/// On each offer, and on a provider's records for the sake of users who may not read offers.
pub(super) const LABEL: &str = "release.rk/provider";
const PREFIX: &str = "rk.shared.";
const KEY: &str = "offer.json";
const FORMAT: u32 = 1;
const MANAGER: &str = "rk";

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Offer {
    version: u32,
    pub(super) driver: Driver,
    /// When the release was first deployed, which tells it from a later one of the same name.
    pub(super) since: String,
    pub(super) chart: String,
    /// rk made the release, and uninstalls it with its last consumer.
    pub(crate) is_made: bool,
    /// It takes no new consumers.
    pub(super) is_withdrawn: bool,
    pub(super) scope: Scope,
    /// In cluster scope, the other namespaces that may use it; all if there are none.
    pub(super) namespaces: Vec<String>,
    /// The keys of its Secrets that other namespaces may copy.
    pub(super) secret_keys: Vec<String>,
    pub(super) consumers: Vec<Reference>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
    /// The ConfigMap's.
    #[serde(skip)]
    metadata: Value,
}

/// The offers of one namespace.
#[derive(Default)]
pub(crate) struct Offers {
    /// One that cannot be read comes with its release's name.
    all: Vec<Result<Offer, (String, Error)>>,
    /// Why they could not be listed.
    refusal: Option<Error>,
}

/// A release that a provider lists.
pub(super) struct Consumer {
    pub(super) release: Reference,
    /// Whether it uses the provider now.
    pub(super) counts: bool,
    /// None if its records cannot be read, and it counts on trust.
    pub(super) bindings: Vec<Binding>,
}

async fn config_maps(releases: &Releases, namespace: Option<&str>) -> Result<Collection> {
    Ok(releases.cluster.collection("v1", "ConfigMap").await?.in_namespace(namespace))
}

impl Offers {
    /// A user who may not list ConfigMaps sees none.
    pub(crate) async fn here(run: &Run) -> Result<Self> {
        Ok(Self::list(run, Some(run.namespace()))
            .await?
            .unwrap_or_else(|why| Self { refusal: Some(why), ..Self::default() }))
    }

    /// The inner error is a lack of rights.
    pub(super) async fn list(releases: &Releases, namespace: Option<&str>) -> Result<Result<Self>> {
        match config_maps(releases, namespace).await?.list(LABEL).await {
            Err(error) if error.kind() == rk_apply::ErrorKind::Forbidden => Ok(Err(error.into())),
            listed => Ok(Ok(Self { all: listed?.into_iter().filter_map(Offer::read).collect(), refusal: None })),
        }
    }

    pub(super) fn readable(&self) -> impl Iterator<Item = &Offer> {
        self.all.iter().flatten()
    }

    pub(super) fn warn_of_unreadable(&self, releases: &Releases) {
        self.all.iter().filter_map(|offer| offer.as_ref().err()).for_each(|(_, error)| releases.warn_of(error));
    }

    /// The offer of a record's release.
    pub(super) fn of(&self, record: &Record) -> Result<Option<&Offer>> {
        if let Some(refusal) = self.refusal.clone().filter(|_| record.labels.contains_key(LABEL)) {
            return Err(refusal.during(format!("{:?} is shared, and its consumers cannot be seen", record.name)));
        }
        match self.all.iter().filter_map(|offer| offer.as_ref().err()).find(|(name, _)| *name == record.name) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(self.readable().find(|offer| offer.provider().name == record.name && offer.is_for(record))),
        }
    }
}

impl Offer {
    pub(super) fn new(provider: &Run, chart: &str, since: &str) -> Self {
        let metadata = json!({"name": format!("{PREFIX}{}", provider.name), "namespace": provider.namespace(), "labels": {LABEL: "true"}});
        Self {
            version: FORMAT,
            driver: provider.driver,
            since: since.into(),
            chart: chart.into(),
            metadata,
            ..Self::default()
        }
    }

    /// This offer, to be written over a stale one.
    pub(super) fn replacing(self, stale: Option<&Self>) -> Self {
        Self { metadata: stale.map_or(self.metadata.clone(), |stale| stale.metadata.clone()), ..self }
    }

    fn read(mut object: Value) -> Option<Result<Self, (String, Error)>> {
        let name = object["metadata"]["name"].as_str()?.strip_prefix(PREFIX)?.to_owned();
        let offer = serde_json::from_str::<Self>(object["data"][KEY].as_str().unwrap_or_default()).ok();
        Some(match offer.filter(|offer| offer.version == FORMAT) {
            Some(offer) => Ok(Self { metadata: object["metadata"].take(), ..offer }),
            None => {
                let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
                let message = format!("configmap/{PREFIX}{name} in {namespace} is damaged, or a newer rk wrote it");
                let hint =
                    format!("use a newer rk; or delete it, which forgets who uses {name:?} until they are upgraded");
                Err((name, Error::new(ErrorKind::Corrupt, message).hint(hint)))
            }
        })
    }

    pub(super) async fn get(provider: &Run) -> Result<Option<Self>> {
        let object =
            config_maps(provider, Some(provider.namespace())).await?.get(&format!("{PREFIX}{}", provider.name)).await?;
        object.and_then(Self::read).transpose().map_err(|(_, error)| error)
    }

    pub(super) fn provider(&self) -> Reference {
        let [name, namespace] = ["name", "namespace"].map(|key| self.metadata[key].as_str().unwrap_or_default());
        Reference {
            name: name.strip_prefix(PREFIX).unwrap_or(name).into(),
            namespace: namespace.into(),
            driver: self.driver,
        }
    }

    pub(super) fn is_for(&self, record: &Record) -> bool {
        let moment = |time: &str| time.parse::<jiff::Timestamp>().ok();
        moment(&self.since) == record.first_deployed().and_then(moment)
    }

    /// Whether a consumer in `namespace` may use it.
    pub(super) fn admits(&self, namespace: &str) -> bool {
        let is_listed = self.namespaces.is_empty() || self.namespaces.iter().any(|allowed| allowed == namespace);
        self.provider().namespace == namespace || (self.scope == Scope::Cluster && is_listed)
    }

    pub(super) async fn save(&self, run: &Run) -> Result<()> {
        let maps = config_maps(run, Some(&self.provider().namespace)).await?;
        let data = json!({KEY: json!(self).to_string()});
        let mut object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": self.metadata, "data": data});
        object["metadata"].as_object_mut().map(|fields| fields.remove("managedFields"));
        let is_new = self.metadata["uid"].is_null();
        let saved = if is_new { maps.create(&object, MANAGER).await } else { maps.replace(&object, MANAGER).await };
        saved
            .map(drop)
            .map_err(|error| Error::from(error).during(format!("cannot record the sharing of {}", self.provider())))
    }

    pub(crate) async fn delete(&self, run: &Run) -> Result<()> {
        let which = json!({"name": self.metadata["name"], "uid": self.metadata["uid"]});
        Ok(config_maps(run, Some(&self.provider().namespace)).await?.delete(&which).await?)
    }

    /// Those of the listed releases that do use it.
    pub(super) async fn live_consumers(&self, run: &Run) -> Vec<Consumer> {
        self.listed(run).await.into_iter().filter(|consumer| consumer.counts).collect()
    }

    /// Those of the listed releases that exist.
    pub(super) async fn listed(&self, run: &Run) -> Vec<Consumer> {
        let checks: Vec<_> = self.consumers.iter().map(|release| self.consumer(run, release)).collect();
        futures::future::join_all(checks).await.into_iter().flatten().collect()
    }

    async fn consumer(&self, run: &Run, release: &Reference) -> Option<Consumer> {
        let run = release.run(run).ok()?;
        let read = async {
            let mut history = run.history().await?;
            let bindings = Bindings::in_all(&Inventory::records(&run, &mut history, false).await?)?;
            Ok::<_, Error>(history.latest().map(|_| bindings))
        };
        match read.await {
            Ok(bindings) => {
                let bindings: Vec<_> = bindings?.into_iter().filter(|it| it.provider == self.provider()).collect();
                Some(Consumer { release: release.clone(), counts: !bindings.is_empty(), bindings })
            }
            Err(error) => {
                run.warn(format!(
                    "{release} is taken to use {} still, since it cannot be read: {error}",
                    self.provider()
                ));
                Some(Consumer { release: release.clone(), counts: true, bindings: Vec::new() })
            }
        }
    }
}
