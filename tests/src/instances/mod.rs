//! `rk instances` with the real controller manager. There is no kubelet, so the tests play it.

mod add_ons;
mod data;
mod library;
mod manual;
mod order;
mod refusals;
mod rollouts;
mod sequences;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::api::items;
use crate::support::{Run, Sandbox, eventually};

type ByName = BTreeMap<String, Value>;

struct Site(Sandbox<'static>);

impl Site {
    fn new() -> Self {
        let site = Self(Sandbox::with_controllers());
        eventually("Pods have an account", || !site.all("serviceaccounts").is_empty());
        site
    }

    fn path(&self, plural: &str) -> String {
        let root = if plural == "statefulsets" { "/apis/apps/v1" } else { "/api/v1" };
        format!("{root}/namespaces/{}/{plural}", self.0.namespace())
    }

    fn all(&self, plural: &str) -> ByName {
        let list = self.0.api().get(&self.path(plural)).unwrap();
        items(&list["items"]).iter().map(|it| (it["metadata"]["name"].as_str().unwrap().into(), it.clone())).collect()
    }

    /// The objects of a kind that are not being deleted.
    fn uids(&self, plural: &str) -> ByName {
        let lasting = self.all(plural).into_iter().filter(|(_, it)| it["metadata"]["deletionTimestamp"].is_null());
        lasting.map(|(name, object)| (name, object["metadata"]["uid"].clone())).collect()
    }

    fn rk(&self, command: &str, documents: &[&Value]) -> Run<'_> {
        let input = documents.iter().map(|document| rk_yaml::to_yaml(document)).collect::<Vec<_>>().join("---\n");
        self.0.rk(format!("instances {command} -f -")).stdin(input)
    }

    /// Runs the new Pods, unless their image is `missing`. They get no node: the controller manager would soon delete
    /// the Pods of a node that does not report.
    fn start_pods(&self) {
        let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
        for (name, pod) in self.all("pods") {
            if !is_ready(&pod) && pod["spec"]["containers"][0]["image"] != "missing" {
                let path = format!("{}/{name}/status", self.path("pods"));
                self.0.api().patch(&path, "application/merge-patch+json", &status).unwrap();
            }
        }
    }

    fn with_kubelet(&self, work: impl FnOnce() + Send) {
        std::thread::scope(|scope| {
            let work = scope.spawn(work);
            while !work.is_finished() {
                self.start_pods();
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
        });
    }

    /// Waits until the controller has nothing left to do. Unless the kubelet `starts` Pods, that is as soon as a
    /// rollout waits for one.
    fn settle(&self, starts: bool) {
        // The controller may write a deleted StatefulSet's status, with its later generation, to one of the same name.
        let is_seen =
            |set: &Value| set["status"]["observedGeneration"].as_i64() >= set["metadata"]["generation"].as_i64();
        eventually("the controller has seen the change", || self.all("statefulsets").values().all(is_seen));
        eventually("the Pods are at rest", || {
            if starts {
                self.start_pods();
            }
            let (sets, pods) = (self.all("statefulsets"), self.all("pods"));
            let is_in_place = |pod: &Value| {
                let owner =
                    sets.values().find(|it| it["metadata"]["uid"] == pod["metadata"]["ownerReferences"][0]["uid"]);
                owner.is_some() && pod["metadata"]["deletionTimestamp"].is_null() && (!starts || is_ready(pod))
            };
            pods.values().all(is_in_place) && sets.iter().all(|(name, set)| is_at_rest(name, set, &pods))
        });
    }
}

fn is_ready(pod: &Value) -> bool {
    items(&pod["status"]["conditions"]).iter().any(|it| it["type"] == "Ready" && it["status"] == "True")
}

/// Whether a StatefulSet is done, or waits for a Pod to become ready.
fn is_at_rest(name: &str, set: &Value, pods: &ByName) -> bool {
    let spec = &set["spec"];
    let start = spec["ordinals"]["start"].as_u64().unwrap_or(0);
    let ordinals = start..start + spec["replicas"].as_u64().unwrap();
    let wanted: Vec<_> = ordinals.map(|ordinal| pods.get(&format!("{name}-{ordinal}"))).collect();
    let first_unready = wanted.iter().find(|pod| !pod.is_some_and(is_ready));
    if let Some(pod) = first_unready.filter(|_| spec["podManagementPolicy"] == "OrderedReady") {
        return pod.is_some();
    }
    let owned = pods.values().filter(|pod| pod["metadata"]["ownerReferences"][0]["name"] == name);
    if wanted.contains(&None) || owned.count() != wanted.len() {
        return false;
    }
    let held = spec["updateStrategy"]["rollingUpdate"]["partition"].as_u64().map_or(usize::MAX, |it| it as usize);
    let is_updated =
        |pod: &Value| pod["metadata"]["labels"]["controller-revision-hash"] == set["status"]["updateRevision"];
    let mut rolled = wanted.into_iter().skip(held).rev().flatten();
    rolled.find(|pod| !is_updated(pod) || !is_ready(pod)).is_none_or(is_updated)
}

fn yaml(text: &str) -> Value {
    rk_yaml::read_value(text).unwrap()
}

fn definition() -> Value {
    yaml(
        "{apiVersion: apps.kubeblocks.io/v1alpha1, kind: ComponentDefinition, metadata: {name: db}, spec: {runtime:
          {containers: [{name: db, image: 'db:1', volumeMounts: [{name: data, mountPath: /data}]}]}}}",
    )
}

/// The cluster `shop`, whose one component `db` has a claim and these settings.
fn cluster(settings: &str) -> Value {
    yaml(&format!(
        "{{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {{name: shop}}, spec: {{componentSpecs: [{{
           name: db, componentDef: db, {settings},
           volumeClaimTemplates: [{{name: data, spec: {{resources: {{requests: {{storage: 1Gi}}}}}}}}]}}]}}}}"
    ))
}
