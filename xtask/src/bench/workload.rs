//! The objects that the benchmark applies, and the chart that it installs.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::track::Track;

/// Deployments, Services, ConfigMaps and ServiceAccounts in turn. Every one carries `version` as a label.
pub(super) fn objects(count: usize, version: &str) -> Vec<Value> {
    (0..count).map(|index| object(index, version)).collect()
}

fn object(index: usize, version: &str) -> Value {
    let name = format!("app-{}", index / 4);
    let mut object = match index % 4 {
        0 => deployment(&name, version),
        1 => {
            json!({"kind": "Service", "spec": {"clusterIP": "None", "selector": {"app": name}, "ports": [{"port": 80}]}})
        }
        2 => {
            json!({"kind": "ConfigMap", "data": (0..10).map(|key| (format!("key{key}"), "value ".repeat(10))).collect::<Value>()})
        }
        _ => json!({"kind": "ServiceAccount"}),
    };
    object["apiVersion"] = if object["kind"] == "Deployment" { "apps/v1" } else { "v1" }.into();
    object["metadata"] = json!({"name": name, "labels": {"app": name, "version": version}});
    object
}

fn deployment(name: &str, version: &str) -> Value {
    let container = json!({
        "name": "main",
        "image": format!("example/app:{version}"),
        "ports": [{"name": "http", "containerPort": 8080}],
        "env": (0..8).map(|number| json!({"name": format!("SETTING_{number}"), "value": number.to_string()})).collect::<Value>(),
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}},
    });
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}});
    json!({"kind": "Deployment", "spec": {"selector": {"matchLabels": {"app": name}}, "template": template}})
}

/// The API path of the object's kind in a namespace.
pub(super) fn collection(object: &Value, namespace: &str) -> String {
    let root = if object["apiVersion"] == "v1" { "/api/v1" } else { "/apis/apps/v1" };
    format!("{root}/namespaces/{namespace}/{}s", object["kind"].as_str().unwrap_or_default().to_lowercase())
}

/// The API paths of all the objects' kinds.
pub(super) fn collections(objects: &[Value], namespace: &str) -> BTreeSet<String> {
    objects.iter().map(|object| collection(object, namespace)).collect()
}

/// A chart that makes the same four kinds for each of so many services.
pub(super) fn write_chart(track: &Track, name: &str, services: usize) -> Result<()> {
    let service = |number| {
        let settings: Value = (0..8).map(|key| (format!("SETTING_{key}"), "{{ .Release.Name }}")).collect();
        (format!("app-{number}"), json!({"tag": "v1", "port": 8000 + number, "settings": settings}))
    };
    let values = json!({
        "defaults": {"image": "example/app", "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}}},
        "services": (0..services).map(service).collect::<Value>(),
    });
    track.write(&format!("{name}/Chart.yaml"), &format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"))?;
    track.write(&format!("{name}/values.yaml"), &rk_yaml::to_yaml(&values))?;
    track.write(&format!("{name}/templates/services.yaml"), include_str!("services.tpl"))
}
