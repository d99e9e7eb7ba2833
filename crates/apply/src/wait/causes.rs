//! Why an object is not ready, where its own status does not say: its Pods and its events do.

use rk_client::api::{Api, Filter, Live};
use rk_client::discovery::Discovery;
use serde_json::Value;

use super::readiness::{describe, pod_trouble};
use crate::json;

const MOST_CAUSES: usize = 3;
const PODS_LOOKED_AT: usize = 200;

/// Whatever can be found out. The user may well lack the rights to look.
pub(super) async fn behind(api: &Api, live: &Live) -> Vec<String> {
    let (pods, events) = futures::join!(of_pods(api, live), of_events(api, live));
    pods.into_iter().flatten().chain(events.flatten()).take(MOST_CAUSES).collect()
}

async fn of_pods(api: &Api, live: &Live) -> Option<Vec<String>> {
    let object = live.value().ok()?;
    let selector = selector(&object["spec"]["selector"]).filter(|_| object["spec"]["template"].is_object())?;
    let pods = Discovery::new(api.connection.clone()).resolve("v1", "Pod").await.ok()?;
    let filter = Filter::all(&pods, live.meta.namespace.as_deref()).labelled(&selector);
    let mut causes: Vec<(String, String)> = Vec::new();
    for pod in api.page(&filter, PODS_LOOKED_AT, None).await.ok()?.items {
        if let Some(trouble) = pod_trouble(&pod.value().ok()?).filter(|it| causes.iter().all(|(_, known)| known != it))
        {
            causes.push((pod.id().to_string(), trouble));
        }
    }
    Some(causes.into_iter().map(|(pod, trouble)| format!("{pod}: {trouble}")).collect())
}

/// The latest warning, which is where a StatefulSet, a Job or a claim learns of a quota or a missing class.
async fn of_events(api: &Api, live: &Live) -> Option<Option<String>> {
    let events = Discovery::new(api.connection.clone()).resolve("v1", "Event").await.ok()?;
    let filter =
        Filter::all(&events, Some(live.meta.namespace.as_deref()?)).with_field("involvedObject.uid", &live.meta.uid);
    let events = api.list(&filter).await.ok()?.items.into_iter().filter_map(|event| event.value().ok());
    let telling = events.filter(|event| event["type"] == "Warning" || live.resource().kind == "PersistentVolumeClaim");
    Some(telling.max_by_key(|event| json::text(event, &["lastTimestamp"]).to_owned()).map(|event| describe(&event)))
}

/// A label selector in the form that a query takes. The server has validated its keys and values.
fn selector(selector: &Value) -> Option<String> {
    let labels =
        json::entries(selector, &["matchLabels"]).filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?)));
    let expressions = json::items(selector, &["matchExpressions"]).iter().map(|expression| {
        let key = json::text(expression, &["key"]);
        let values: Vec<_> = json::items(expression, &["values"]).iter().filter_map(Value::as_str).collect();
        match json::text(expression, &["operator"]) {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
        }
    });
    Some(labels.chain(expressions).collect::<Vec<_>>().join(",")).filter(|text| !text.is_empty())
}
