//! The reads that a verdict may need beyond the object. The user may lack the right to any of them.

use std::sync::Arc;

use k8s_openapi::api::core::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::api::ListParams;
use kube::core::Selector;
use rk_client::api::{Address, Api, Fault, Filter, Live};
use rk_client::discovery::{Discovery, Resource};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::json;
use crate::readiness::{Promise, is_new_pod, is_suspect};

const PODS_LOOKED_AT: usize = 200;

/// A built-in object, or `None` for whatever reason.
async fn get(api: &Api, [api_version, kind]: [&str; 2], namespace: Option<&str>, name: &str) -> Option<Value> {
    let resource = Resource::builtin(api_version, kind)?.into();
    api.apart().get(Address { resource: &resource, namespace, name }).await.ok()??.without_managed_fields().ok()
}

pub(super) async fn promise(api: &Api, resource: &Resource) -> Promise {
    let name = format!("{}.{}", resource.plural, resource.group);
    match get(api, ["apiextensions.k8s.io/v1", "CustomResourceDefinition"], None, &name).await {
        Some(crd) => Promise::of_crd(&crd, &resource.version),
        None => match Discovery::new(api.connection.clone()).cluster_schema(resource).await {
            Ok(schema) => Promise::of_schema(&schema),
            Err(_) => Promise::default(),
        },
    }
}

/// Whether the PVC is bound only once a Pod uses it.
pub(super) async fn binds_late(api: &Api, pvc: &Live) -> bool {
    let object = pvc.without_managed_fields().unwrap_or_default();
    let Some(class) = object["spec"]["storageClassName"].as_str().filter(|name| !name.is_empty()) else { return false };
    match get(api, ["storage.k8s.io/v1", "StorageClass"], None, class).await {
        Some(class) => class["volumeBindingMode"] == "WaitForFirstConsumer",
        None => events(api, pvc).await.iter().any(|event| event.reason.as_deref() == Some("WaitForFirstConsumer")),
    }
}

/// The events about an object, the latest first.
pub(super) async fn events(api: &Api, live: &Live) -> Vec<Event> {
    let namespace = live.meta.namespace.as_deref().unwrap_or("default");
    let about_it = ListParams::default().fields(&format!("involvedObject.uid={}", live.meta.uid));
    let listed = kube::Api::<Event>::namespaced(api.connection.client(), namespace).list(&about_it).await;
    let mut events = listed.map(|list| list.items).unwrap_or_default();
    events
        .sort_by_key(|it| it.last_timestamp.as_ref().map(|time| time.0).or(it.event_time.as_ref().map(|time| time.0)));
    events.reverse();
    events
}

/// The objects of a built-in kind that a workload's selector matches. They are not read through `kube::Api`, which logs
/// a whole answer that it cannot decode, and a Pod's spec may have passwords in it.
async fn selected(api: &Api, workload: &Value, kind: [&str; 2], limit: Option<usize>) -> Result<Vec<Live>, Fault> {
    let selector = match &workload["spec"]["selector"] {
        labels if workload["kind"] == "ReplicationController" => json!({"matchLabels": labels}),
        selector => selector.clone(),
    };
    let selector = LabelSelector::deserialize(selector).ok().and_then(|it| Selector::try_from(it).ok());
    let selector = selector.filter(|it| !it.selects_all() && workload["spec"]["template"].is_object());
    let Some((selector, resource)) = selector.zip(Resource::builtin(kind[0], kind[1])) else { return Ok(Vec::new()) };
    let namespace = json::text(workload, &["metadata", "namespace"]);
    let (api, filter) =
        (api.apart(), Filter::all(&Arc::new(resource), Some(namespace)).labelled(&selector.to_string()));
    Ok(match limit {
        Some(limit) => api.page(&filter, limit, None).await?.items,
        None => api.list(&filter).await?.items,
    })
}

pub(super) async fn pods(api: &Api, workload: &Value) -> Result<Vec<Live>, Fault> {
    selected(api, workload, ["v1", "Pod"], Some(PODS_LOOKED_AT)).await
}

fn decoded(objects: &[Live]) -> Result<Vec<Value>, Fault> {
    objects.iter().map(Live::without_managed_fields).collect()
}

/// A Deployment's ReplicaSets, or another workload's Pods.
pub(super) async fn dependents(api: &Api, workload: &Value) -> Result<Vec<Value>, Fault> {
    let kind = if workload["kind"] == "Deployment" { ["apps/v1", "ReplicaSet"] } else { ["v1", "Pod"] };
    decoded(&selected(api, workload, kind, None).await?)
}

/// The Pods of the workload's latest template that have a container in trouble. A Pod stands for itself.
pub(super) async fn troubled_pods(api: &Api, workload: Value) -> Result<Vec<Value>, Fault> {
    if workload["kind"] == "Pod" {
        return Ok(vec![workload]);
    }
    let mut pods = decoded(&pods(api, &workload).await?)?;
    pods.retain(is_suspect);
    let needs_sets = !pods.is_empty() && workload["kind"] == "Deployment";
    let replica_sets = if needs_sets { dependents(api, &workload).await? } else { Vec::new() };
    pods.retain(|pod| is_new_pod(&workload, &replica_sets, pod));
    Ok(pods)
}
