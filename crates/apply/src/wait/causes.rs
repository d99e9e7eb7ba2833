//! Why an object is not ready, where its own status does not say: its Pods and its events do.

use k8s_openapi::api::core::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::api::ListParams;
use kube::core::Selector;
use rk_client::api::{Api, Filter, Live};
use rk_client::discovery::Resource;
use serde::Deserialize;

use super::readiness::{explanation, pod_trouble};

const MOST_CAUSES: usize = 3;
const PODS_LOOKED_AT: usize = 200;

/// Whatever can be found out. The user may well lack the rights to look.
pub(super) async fn behind(api: &Api, live: &Live) -> Vec<String> {
    let (pods, event) = futures::join!(of_pods(api, live), of_events(api, live));
    pods.into_iter().flatten().chain(event).take(MOST_CAUSES).collect()
}

/// Only each Pod's status is decoded, and not through `kube::Api`, which logs a whole answer that it cannot decode. A
/// Pod's spec may have passwords in it.
async fn of_pods(api: &Api, live: &Live) -> Option<Vec<String>> {
    let object = live.value().ok()?;
    let selector = Selector::try_from(LabelSelector::deserialize(&object["spec"]["selector"]).ok()?).ok()?;
    if selector.selects_all() || !object["spec"]["template"].is_object() {
        return None;
    }
    let pods = Resource::builtin("v1", "Pod")?.into();
    let filter = Filter::all(&pods, live.meta.namespace.as_deref()).labelled(&selector.to_string());
    let mut causes: Vec<(String, String)> = Vec::new();
    for pod in api.page(&filter, PODS_LOOKED_AT, None).await.ok()?.items {
        if let Some(trouble) = pod_trouble(&pod.value().ok()?)
            && causes.iter().all(|(_, known)| *known != trouble)
        {
            causes.push((pod.id().to_string(), trouble));
        }
    }
    Some(causes.into_iter().map(|(pod, trouble)| format!("{pod}: {trouble}")).collect())
}

/// The latest warning, which is where a StatefulSet, a Job or a PVC learns of a quota or a missing class.
async fn of_events(api: &Api, live: &Live) -> Option<String> {
    let events = kube::Api::<Event>::namespaced(api.connection.client(), live.meta.namespace.as_deref()?);
    let about_it = ListParams::default().fields(&format!("involvedObject.uid={}", live.meta.uid));
    // A PVC that waits for its first consumer says so in a normal event.
    let is_pvc = live.resource().kind == "PersistentVolumeClaim";
    let telling =
        events.list(&about_it).await.ok()?.into_iter().filter(|it| is_pvc || it.type_.as_deref() == Some("Warning"));
    let latest = telling.max_by_key(|event| event.last_timestamp.clone())?;
    explanation(latest.reason.as_deref(), latest.message.as_deref())
}
