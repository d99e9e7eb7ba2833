//! The ConfigMap by which a release is a provider.

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rk_apply::{Cluster, Collection};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::binding::{Binding, Bindings};
use super::declaration::Scope;
use crate::engine::{Engine, limit};
use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::id::{Driver, ReleaseId, check_name};
use crate::inventory::{self, Unreadable};
use crate::record::Record;
use crate::store::{History, read_metadata};

/// On each offer, and on a provider's records for the sake of users who may not read offers.
pub(super) const LABEL: &str = "release.rk/provider";
const PREFIX: &str = "rk.shared.";
const KEY: &str = "offer.json";
const FORMAT: u32 = 1;
const MANAGER: &str = "rk";

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Offer {
    pub(super) version: u32,
    pub(super) driver: Driver,
    /// When the release was first deployed, which tells it from a later one of the same name.
    pub(super) since: String,
    pub(super) chart: String,
    /// rk made the release, and uninstalls it with its last consumer.
    pub(super) is_made: bool,
    /// It takes no new consumers.
    pub(super) is_withdrawn: bool,
    pub(super) scope: Scope,
    /// In cluster scope, the other namespaces that may use it; all if there are none.
    pub(super) namespaces: Vec<String>,
    /// The keys of its Secrets that other namespaces may copy.
    pub(super) secret_keys: Vec<String>,
    pub(super) consumers: Vec<ReleaseId>,
    #[serde(flatten)]
    pub(super) unknown: Map<String, Value>,
    /// The ConfigMap's.
    #[serde(skip)]
    pub(super) metadata: ObjectMeta,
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
    pub(super) release: ReleaseId,
    /// Whether it uses the provider now.
    pub(super) counts: bool,
    /// `None` if its records cannot be read, and it counts on trust.
    pub(super) bindings: Option<Vec<Binding>>,
}

/// How long to wait for a provider's Lease. Its holder may be waiting for the provider to be ready.
pub(super) fn patience(timeout: Duration) -> Duration {
    limit(timeout).max(Duration::from_secs(60))
}

async fn config_maps(cluster: &Cluster, namespace: Option<&str>) -> Result<Collection> {
    Ok(cluster.collection("v1", "ConfigMap").await?.in_namespace(namespace))
}

impl Offers {
    /// A user who may not list ConfigMaps sees none.
    pub(crate) async fn here(cluster: &Cluster) -> Result<Self> {
        Ok(Self::list(cluster, Some(cluster.namespace()))
            .await?
            .unwrap_or_else(|why| Self { refusal: Some(why), ..Self::default() }))
    }

    /// The inner error is a lack of rights.
    pub(super) async fn list(cluster: &Cluster, namespace: Option<&str>) -> Result<Result<Self>> {
        match config_maps(cluster, namespace).await?.list(LABEL).await {
            Err(error) if error.kind() == rk_apply::ErrorKind::Forbidden => Ok(Err(error.into())),
            listed => Ok(Ok(Self { all: listed?.into_iter().filter_map(Offer::read).collect(), refusal: None })),
        }
    }

    pub(super) fn readable(&self) -> impl Iterator<Item = &Offer> {
        self.all.iter().flatten()
    }

    pub(super) fn warn_of_unreadable(&self, events: &Events) {
        for (_, error) in self.all.iter().filter_map(|offer| offer.as_ref().err()) {
            events.warn_of(error);
        }
    }

    /// The offer of a record's release.
    pub(super) fn of(&self, record: &Record) -> Result<Option<&Offer>> {
        if let Some(refusal) = &self.refusal
            && record.labels.contains_key(LABEL)
        {
            return Err(refusal
                .clone()
                .during(format!("{:?} is shared, and its consumers cannot be seen", record.name)));
        }
        match self.all.iter().filter_map(|offer| offer.as_ref().err()).find(|(name, _)| *name == record.name) {
            Some((_, error)) => Err(error.clone()),
            None => Ok(self.readable().find(|offer| offer.provider().name == record.name && offer.is_for(record))),
        }
    }
}

impl Offer {
    /// One for its own namespace, with no consumers, to be written over a `stale` one.
    pub(super) fn new(provider: &ReleaseId, chart: &str, since: &str, stale: Option<&Self>) -> Self {
        let metadata = match stale {
            Some(stale) => stale.metadata.clone(),
            None => ObjectMeta {
                name: Some(format!("{PREFIX}{}", provider.name)),
                namespace: Some(provider.namespace.clone()),
                labels: Some([(LABEL.to_owned(), "true".to_owned())].into()),
                ..ObjectMeta::default()
            },
        };
        let (since, chart) = (since.into(), chart.into());
        Self { version: FORMAT, driver: provider.driver, since, chart, metadata, ..Self::default() }
    }

    /// `None` for another ConfigMap. The error comes with the release's name.
    fn read(mut object: Value) -> Option<Result<Self, (String, Error)>> {
        let metadata = read_metadata(object["metadata"].take());
        let name = metadata.name.as_deref()?.strip_prefix(PREFIX)?.to_owned();
        if let Ok(offer) = serde_json::from_str::<Self>(object["data"][KEY].as_str().unwrap_or_default())
            && offer.version == FORMAT
        {
            return Some(Ok(Self { metadata, ..offer }));
        }
        let namespace = metadata.namespace.unwrap_or_default();
        let message = format!("configmap/{PREFIX}{name} in {namespace} is damaged, or a newer rk wrote it");
        let hint = format!("use a newer rk; or delete it, which forgets who uses {name:?} until they are upgraded");
        Some(Err((name, Error::new(ErrorKind::Corrupt, message).hint(hint))))
    }

    pub(super) async fn get(cluster: &Cluster, provider: &ReleaseId) -> Result<Option<Self>> {
        check_name(&provider.name)?;
        let maps = config_maps(cluster, Some(&provider.namespace)).await?;
        let object = maps.get(&format!("{PREFIX}{}", provider.name)).await?;
        object.and_then(Self::read).transpose().map_err(|(_, error)| error)
    }

    pub(super) fn provider(&self) -> ReleaseId {
        let name = self.metadata.name.as_deref().unwrap_or_default();
        ReleaseId {
            name: name.strip_prefix(PREFIX).unwrap_or(name).into(),
            namespace: self.metadata.namespace.clone().unwrap_or_default(),
            driver: self.driver,
        }
    }

    pub(super) fn is_for(&self, record: &Record) -> bool {
        let moment = |time: &str| time.parse::<jiff::Timestamp>().ok();
        moment(&self.since) == record.first_deployed().and_then(moment)
    }

    /// Whether `history` is that of the release which made it, and not of a later one with the same name.
    pub(super) async fn is_for_latest(&self, history: &mut History) -> Result<bool> {
        Ok(history.revisions().latest().is_some() && self.is_for(&history.latest_record().await?))
    }

    /// Whether a consumer in `namespace` may use it.
    pub(super) fn admits(&self, namespace: &str) -> bool {
        let is_listed = self.namespaces.is_empty() || self.namespaces.iter().any(|allowed| allowed == namespace);
        self.provider().namespace == namespace || (self.scope == Scope::Cluster && is_listed)
    }

    pub(super) async fn save(&self, cluster: &Cluster) -> Result<()> {
        let maps = config_maps(cluster, self.metadata.namespace.as_deref()).await?;
        let data = Some([(KEY.to_owned(), json!(self).to_string())].into());
        let object = json!(ConfigMap { metadata: self.metadata.clone(), data, ..ConfigMap::default() });
        let saved = match self.metadata.uid {
            None => maps.create(&object, MANAGER).await,
            Some(_) => maps.replace(&object, MANAGER).await,
        };
        saved
            .map_err(|error| Error::from(error).during(format!("cannot record the sharing of {}", self.provider())))?;
        Ok(())
    }

    pub(super) async fn delete(&self, cluster: &Cluster) -> Result<()> {
        let which = json!({"name": self.metadata.name, "uid": self.metadata.uid});
        Ok(config_maps(cluster, self.metadata.namespace.as_deref()).await?.delete(&which).await?)
    }

    /// Those of the listed releases that do use it.
    pub(super) async fn live_consumers(&self, engine: &Engine) -> Vec<Consumer> {
        self.listed(engine).await.into_iter().filter(|consumer| consumer.counts).collect()
    }

    /// Those of the listed releases that exist.
    pub(super) async fn listed(&self, engine: &Engine) -> Vec<Consumer> {
        let checks: Vec<_> = self.consumers.iter().map(|release| self.consumer(engine, release)).collect();
        futures::future::join_all(checks).await.into_iter().flatten().collect()
    }

    async fn consumer(&self, engine: &Engine, release: &ReleaseId) -> Option<Consumer> {
        check_name(&release.name).ok()?;
        let read = async {
            let mut history = History::read(engine.cluster(), release).await?;
            let in_effect = inventory::in_effect(&mut history, Unreadable::Fail, engine.events()).await?;
            let exists = history.revisions().latest().is_some();
            Ok::<_, Error>(exists.then_some(Bindings::in_all(&in_effect)?))
        };
        let provider = self.provider();
        match read.await {
            Ok(bindings) => {
                let bindings: Vec<_> = bindings?.into_iter().filter(|it| it.provider == provider).collect();
                Some(Consumer { release: release.clone(), counts: !bindings.is_empty(), bindings: Some(bindings) })
            }
            Err(error) => {
                let warning = format!("{release} is taken to use {provider} still, since it cannot be read: {error}");
                engine.events().warn(warning);
                Some(Consumer { release: release.clone(), counts: true, bindings: None })
            }
        }
    }
}
