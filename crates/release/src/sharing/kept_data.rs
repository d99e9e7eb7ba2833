//! Tells which version of a chart wrote the data that an uninstalled provider has left.

use std::collections::BTreeMap;

use rk_apply::{Cluster, Collection, Manifest};
use serde_json::{Value, json};

use super::workload::items;
use crate::error::Result;
use crate::manifest;
use crate::marks::MANAGER;
use crate::record::Record;

/// On kept PVCs and Secrets, so that it goes when they go.
const ANNOTATION: &str = "release.rk/kept";
const FORMAT: u32 = 1;
const PVC: &str = "PersistentVolumeClaim";

/// By the name of each provider that has left data in a namespace: its chart's version, and the objects that say so.
pub(super) struct KeptData(BTreeMap<String, Vec<(String, String)>>);

impl KeptData {
    pub(super) async fn of(cluster: &Cluster, namespace: &str, chart: &str) -> Result<Self> {
        let mut kept = BTreeMap::<_, Vec<_>>::new();
        for kind in [PVC, "Secret"] {
            for metadata in visible(&cluster.collection("v1", kind).await?.in_namespace(Some(namespace))).await? {
                if let Some((provider, version)) = writer(&metadata, chart) {
                    let object = format!("{}/{}", kind.to_lowercase(), metadata["name"].as_str().unwrap_or_default());
                    kept.entry(provider).or_default().push((version, object));
                }
            }
        }
        Ok(Self(kept))
    }

    /// Why a chart of this `version` must not be installed as `provider`, if so.
    pub(super) fn objection(&self, provider: &str, version: &str) -> Option<String> {
        let (its, object) = self.0.get(provider)?.iter().find(|(its, _)| !has_same_major(its, version))?;
        Some(format!(
            "its kept {object} is from the chart {its}, and this app's copy, {version}, may not open the data"
        ))
    }
}

pub(super) fn has_same_major(one: &str, other: &str) -> bool {
    one.split('.').next() == other.split('.').next()
}

/// Marks what will stay of the provider whose last revision is `record`.
pub(super) async fn mark(cluster: &Cluster, record: &Record) -> Result<()> {
    let objects: Vec<_> = manifest::readable_objects(record.manifest()).collect();
    let prefixes: Vec<_> = objects.iter().flat_map(pvc_prefixes).collect();
    if prefixes.is_empty() && objects.iter().all(|object| object.kind() != PVC) {
        return Ok(());
    }
    let mark =
        json!({"version": FORMAT, "provider": record.name(), "chartVersion": record.chart_metadata()["version"]});
    let chart = record.chart_metadata()["name"].as_str().unwrap_or_default();
    let patch = json!({"metadata": {"annotations": {ANNOTATION: mark.to_string()}}});
    for kind in [PVC, "Secret"] {
        let live = cluster.collection("v1", kind).await?.in_namespace(Some(record.namespace()));
        for metadata in visible(&live).await? {
            let name = metadata["name"].as_str().unwrap_or_default();
            let is_numbered = |prefix: &String| name.strip_prefix(prefix).is_some_and(|it| it.parse::<u32>().is_ok());
            if objects.iter().any(|it| it.kind() == kind && it.name() == Some(name))
                || (kind == PVC && prefixes.iter().any(is_numbered))
                // An earlier revision's mark is renewed too, or it would name a chart version that no longer wrote the data.
                || writer(&metadata, chart).is_some_and(|(provider, _)| provider == record.name())
            {
                live.merge(name, &patch, MANAGER).await?;
            }
        }
    }
    Ok(())
}

/// What a StatefulSet's PVCs are called, up to their numbers.
fn pvc_prefixes(set: &Manifest) -> Vec<String> {
    let prefix = |template: &Value| Some(format!("{}-{}-", template["metadata"]["name"].as_str()?, set.name()?));
    items(&set.value()["spec"]["volumeClaimTemplates"]).iter().filter_map(prefix).collect()
}

/// The metadata of all but stored revisions. A user who may not list them sees none.
async fn visible(objects: &Collection) -> Result<Vec<Value>> {
    match objects.list_metadata("owner!=helm").await {
        Err(error) if error.kind() == rk_apply::ErrorKind::Forbidden => Ok(Vec::new()),
        listed => Ok(listed?),
    }
}

/// The release and its chart's version: by rk's mark, or else by the label that most charts set.
fn writer(metadata: &Value, chart: &str) -> Option<(String, String)> {
    let annotations = &metadata["annotations"];
    let mark = annotations[ANNOTATION].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    if let Some(mark) = mark.filter(|mark| mark["version"] == FORMAT) {
        return Some((mark["provider"].as_str()?.into(), mark["chartVersion"].as_str()?.into()));
    }
    let version = metadata["labels"]["helm.sh/chart"].as_str()?.strip_prefix(chart)?.strip_prefix('-')?;
    let release = annotations["meta.helm.sh/release-name"].as_str()?;
    version.starts_with(|it: char| it.is_ascii_digit()).then(|| (release.into(), version.into()))
}
