//! The life of a set of manifests beyond its apply: the other verbs, prune, wait and all-or-nothing.

mod adoptions;
mod apply_set;
mod atomic;
mod causes;
pub(crate) mod controllers;
mod endpoints;
mod every_request;
mod growth;
mod guards;
mod immutable;
mod order;
mod recreation;
mod report;
mod setbacks;
mod verbs;
mod wait;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Fault, Proxy, Request, Run, Sandbox, eventually};

const PRUNE_SET: &str = "--prune --applyset set --applyset-namespace";

/// Runs `rk COMMAND -f -` on some objects.
fn rk<'s>(sandbox: &'s Sandbox, command: &str, objects: &[Value]) -> Run<'s> {
    sandbox.rk(format!("{command} -f -")).stdin(stream(objects))
}

/// The same, pruning the ApplySet `set` of the sandbox's namespace.
fn rk_set<'s>(sandbox: &'s Sandbox, command: &str, objects: &[Value]) -> Run<'s> {
    rk(sandbox, &format!("{command} {PRUNE_SET} {}", sandbox.namespace()), objects)
}

/// Object number N, from 1, is on line 2N.
fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("--- # object\n{object}\n")).collect()
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn with(mut object: Value, path: &str, value: Value) -> Value {
    let place = path.split('.').fold(&mut object, |parent, key| match key.parse::<usize>() {
        Ok(index) => &mut parent[index],
        Err(_) => &mut parent[key],
    });
    *place = value;
    object
}

fn inside(namespace: &str, object: Value) -> Value {
    with(object, "metadata.namespace", namespace.into())
}

fn config(name: &str, data: Value) -> Value {
    with(object("v1", "ConfigMap", name), "data", data)
}

fn plain(name: &str) -> Value {
    object("v1", "ConfigMap", name)
}

fn role(name: &str) -> Value {
    object("rbac.authorization.k8s.io/v1", "Role", name)
}

fn account(name: &str) -> Value {
    object("v1", "ServiceAccount", name)
}

fn namespace(name: &str) -> Value {
    object("v1", "Namespace", name)
}

fn service(name: &str, port: u32) -> Value {
    with(object("v1", "Service", name), "spec", json!({"selector": {"app": name}, "ports": [{"port": port}]}))
}

fn pod_spec(image: &str) -> Value {
    json!({"containers": [{"name": "main", "image": image}]})
}

fn deployment(name: &str, image: &str) -> Value {
    let template = json!({"metadata": {"labels": {"app": name}}, "spec": pod_spec(image)});
    let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
    with(object("apps/v1", "Deployment", name), "spec", spec)
}

fn job(name: &str, image: &str) -> Value {
    let spec = with(pod_spec(image), "restartPolicy", "Never".into());
    with(object("batch/v1", "Job", name), "spec", json!({"backoffLimit": 0, "template": {"spec": spec}}))
}

/// The definition of the sandbox's own kind `Widget`, which takes any fields.
fn definition(sandbox: &Sandbox) -> Value {
    let group = format!("{}.example", sandbox.namespace());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": schema});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let spec = json!({"group": group, "scope": "Namespaced", "names": names, "versions": [version]});
    with(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("widgets.{group}")), "spec", spec)
}

fn widget(sandbox: &Sandbox, name: &str) -> Value {
    object(&format!("{}.example/v1", sandbox.namespace()), "Widget", name)
}

/// A widget that stays unready, so that a wait for it runs out.
fn unready(sandbox: &Sandbox, name: &str) -> Value {
    with(widget(sandbox, name), "status.conditions", json!([{"type": "Ready", "status": "False"}]))
}

/// The API path of a manifest's collection, without asking the server.
fn collection_of(sandbox: &Sandbox, object: &Value) -> String {
    let (version, kind) = (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap().to_lowercase());
    let root = if version == "v1" { "api" } else { "apis" };
    let home = object["metadata"]["namespace"].as_str().unwrap_or(sandbox.namespace());
    match kind.as_str() {
        "namespace" | "customresourcedefinition" | "clusterrole" => format!("/{root}/{version}/{kind}s"),
        "endpoints" => format!("/{root}/{version}/namespaces/{home}/{kind}"),
        _ => format!("/{root}/{version}/namespaces/{home}/{kind}s"),
    }
}

fn path_of(sandbox: &Sandbox, object: &Value) -> String {
    format!("{}/{}", collection_of(sandbox, object), object["metadata"]["name"].as_str().unwrap())
}

/// The live object for a manifest, or null.
fn live(sandbox: &Sandbox, object: &Value) -> Value {
    let answer = sandbox.api().read(&path_of(sandbox, object)).unwrap();
    if answer.status == 404 { Value::Null } else { answer.ok().unwrap() }
}

/// Whether the object is there, and not on its way out.
fn exists(sandbox: &Sandbox, object: &Value) -> bool {
    let live = live(sandbox, object);
    !live.is_null() && live["metadata"]["deletionTimestamp"].is_null()
}

/// The live object with its managed fields, less what any write moves on for good.
fn state(sandbox: &Sandbox, object: &Value) -> Value {
    let mut live = live(sandbox, object);
    if let Some(metadata) = live.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|key, _| key != "resourceVersion" && key != "generation");
    }
    live
}

fn create(sandbox: &Sandbox, object: &Value) {
    sandbox.api().post(&collection_of(sandbox, object), object).unwrap().ok().unwrap();
}

/// A change by hand, to be made later and from any thread. `path` may name a subresource.
fn edit_at(sandbox: &Sandbox, path: String, patch: Value) -> impl Fn() + Send + Clone + use<> {
    let api = sandbox.api().clone();
    move || {
        drop(
            api.patch(&format!("{path}?fieldManager=hand"), "application/merge-patch+json", &patch)
                .unwrap()
                .ok()
                .unwrap(),
        )
    }
}

fn edit(sandbox: &Sandbox, object: &Value, patch: Value) {
    edit_at(sandbox, path_of(sandbox, object), patch)();
}

fn parent() -> Value {
    object("v1", "Secret", "set")
}

/// The kinds that the parent records, or `None` if there is no parent.
fn recorded_kinds(sandbox: &Sandbox) -> Option<String> {
    let parent = live(sandbox, &parent());
    parent["metadata"]["annotations"]["applyset.kubernetes.io/contains-group-kinds"].as_str().map(str::to_owned)
}

fn is_real_write(request: &Request) -> bool {
    request.is_write() && !request.query.contains("dryRun") && request.json()["dryRun"].is_null()
}

fn is_watch(request: &Request) -> bool {
    request.query.contains("watch=true")
}

/// A proxy that runs `action` once, just before the first request that `is_it` picks.
fn before(
    sandbox: &Sandbox,
    is_it: impl Fn(&Request) -> bool + Send + 'static,
    action: impl FnOnce() + Send + 'static,
) -> Proxy {
    let mut action = Some(action);
    Proxy::start(sandbox, move |request| {
        action.take_if(|_| is_it(request)).into_iter().for_each(|action| action());
        Fault::Pass
    })
}

/// A proxy that answers with `code` the requests that `is_it` picks.
fn refusing(sandbox: &Sandbox, code: u16, is_it: impl Fn(&Request) -> bool + Send + 'static) -> Proxy {
    Proxy::start(sandbox, move |request| if is_it(request) { Fault::Status(code) } else { Fault::Pass })
}

/// Prepares a run of `rk COMMAND -f -` that gets `signal` just before the request that `is_it` picks.
fn signalled<'s>(
    sandbox: &'s Sandbox,
    command: &str,
    signal: &'static str,
    is_it: fn(&Request) -> bool,
) -> (Run<'s>, Proxy) {
    let (pid, messages) = (sandbox.path("pid"), sandbox.path("messages"));
    let proxy = before(sandbox, is_it, move || {
        let pid = std::fs::read_to_string(pid).unwrap();
        assert!(Command::new("sh").args(["-c", "kill -s $0 $1", signal, pid.trim()]).status().unwrap().success());
        eventually("rk has the signal", || std::fs::read_to_string(&messages).unwrap().contains("stopping"));
    });
    let script =
        format!("sh -c 'echo $$ >pid; exec rk {command} -f -' 2>messages; end=$?; cat messages >&2; exit $end");
    (sandbox.sh(&script).through(&proxy), proxy)
}

fn read_report(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&std::fs::read(sandbox.path("report.json")).unwrap()).unwrap()
}
