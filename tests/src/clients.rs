//! A `Cluster` under a `kube::Client` and on top of one, and what the plans of one `Cluster` share.

use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams, WatchEvent, WatchParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use rk_apply::{Cluster, ConnectOptions, ErrorKind, Manifests, Outcome, Report, Request};
use serde_json::{Value, json};

use crate::support::{Fault, Proxy, Sandbox, User, eventually};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: map}, data: {a: b}}";

async fn connect(kubeconfig: &Path) -> Cluster {
    Cluster::connect(&ConnectOptions::default().kubeconfig(kubeconfig).cache_dir("")).await.unwrap()
}

async fn kubes_own(kubeconfig: &Path) -> kube::Client {
    let kubeconfig = Kubeconfig::read_from(kubeconfig).unwrap();
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
    config.proxy_url = None;
    config.try_into().unwrap()
}

async fn apply(cluster: &Cluster, text: &str) -> Report {
    let request = Request::new(Manifests::parse("input", text.as_bytes()).unwrap());
    cluster.execute(cluster.plan(request).await.unwrap(), |_| ()).await
}

#[tokio::test]
async fn a_clusters_client_reads_writes_and_watches_typed_objects() {
    let sandbox = Sandbox::new();
    let cluster = connect(&sandbox.kubeconfig(User::Admin)).await;
    let maps = kube::Api::<ConfigMap>::default_namespaced(cluster.client());
    let version = maps.list(&Default::default()).await.unwrap().metadata.resource_version.unwrap();
    let mut changes = maps.watch(&WatchParams::default().fields("metadata.name=map"), &version).await.unwrap().boxed();

    assert!(apply(&cluster, MAP).await.is_success());
    assert!(matches!(changes.try_next().await.unwrap(), Some(WatchEvent::Added(_))));
    // The server compresses an answer of this size.
    let patch = Patch::Merge(json!({"data": {"a": "x".repeat(300_000)}}));
    let patched = maps.patch("map", &PatchParams::default(), &patch).await.unwrap();
    assert!(matches!(changes.try_next().await.unwrap(), Some(WatchEvent::Modified(seen)) if seen == patched));
    assert_eq!(maps.get("map").await.unwrap(), patched);

    assert!(maps.delete("map", &Default::default()).await.is_ok());
    assert_eq!(maps.get_opt("map").await.unwrap(), None);
}

#[tokio::test]
async fn a_cluster_works_on_a_client_of_kubes_or_of_its_own() {
    let sandbox = Sandbox::new();
    let kubeconfig = sandbox.kubeconfig(User::Admin);
    let clients = [kubes_own(&kubeconfig).await, connect(&kubeconfig).await.client()];
    for (client, outcome) in clients.into_iter().zip([Outcome::Created, Outcome::Unchanged]) {
        let cluster = Cluster::from_client(client);
        assert_eq!(cluster.namespace(), sandbox.namespace());
        assert_eq!(apply(&cluster, MAP).await.entries()[0].outcome(), outcome);
        let refused = apply(&cluster, &MAP.replace("name: map", "name: Bad_Name")).await;
        assert_eq!(refused.entries()[0].error().unwrap().kind(), ErrorKind::Invalid);
        assert!(cluster.server().await.unwrap().apis().contains("apps/v1/Deployment"));
    }
}

#[tokio::test]
async fn kubes_default_retries_repeat_no_write_of_a_plan() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::start(&sandbox, |request| if request.is_write() { Fault::Status(504) } else { Fault::Pass });
    let cluster = Cluster::from_client(kubes_own(proxy.kubeconfig()).await);
    assert!(!apply(&cluster, MAP).await.is_success());
    assert_eq!(proxy.writes().len(), 1);
}

fn crd(group: &str, plural: &str, scope: &str) -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": scope, "names": {"kind": "Widget", "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}

#[tokio::test]
async fn a_later_plan_sees_a_crd_come_go_and_return_with_another_scope() {
    let sandbox = Sandbox::new();
    let cluster = connect(&sandbox.kubeconfig(User::Admin)).await;
    let group = format!("{}.example.org", sandbox.namespace());
    let widget = format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w}}}}");
    for (plural, scope, namespace) in
        [("widgets", "Namespaced", Some(sandbox.namespace())), ("gizmos", "Cluster", None)]
    {
        let unknown = apply(&cluster, &widget).await;
        assert_eq!(unknown.entries()[0].error().unwrap().kind(), ErrorKind::UnknownKind);

        sandbox.define(&crd(&group, plural, scope));
        let report = apply(&cluster, &widget).await;
        assert_eq!(
            (report.entries()[0].outcome(), report.entries()[0].id().namespace()),
            (Outcome::Created, namespace)
        );

        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}");
        sandbox.api().delete(&path).unwrap().ok().unwrap();
        let is_listed = || sandbox.api().get("/apis").unwrap().to_string().contains(&group);
        let is_served = || sandbox.api().read(&format!("/apis/{group}/v1")).unwrap().status != 404;
        eventually("the CRD is gone", || !is_listed() && !is_served());
    }
}
