//! What `rk-apply` offers to programs and no command uses.

mod plans;

use std::path::Path;
use std::time::Duration;

use rk_apply::{Cluster, ConnectOptions, DryRun, Intent, Manifests, Outcome, Prune, Request, Strategy};
use serde_json::json;

use crate::manual::block;
use crate::support::{Fault, Proxy, Sandbox, User};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: map}}";

fn options(kubeconfig: &Path) -> ConnectOptions {
    ConnectOptions::default().kubeconfig(kubeconfig).cache_dir("")
}

async fn connect(kubeconfig: &Path) -> Cluster {
    Cluster::connect(&options(kubeconfig)).await.unwrap()
}

fn request(text: &str) -> Request {
    Request::new(Manifests::parse("input", text.as_bytes()).unwrap())
}

#[tokio::test]
async fn the_manuals_example_runs() -> Result<(), Box<dyn std::error::Error>> {
    let sandbox = Sandbox::new();
    let (options, file) = (options(&sandbox.kubeconfig(User::Admin)), sandbox.write("shop.yaml", MAP));

    let cluster = Cluster::connect(&options).await?;
    let request = Request::new(Manifests::read_file(&file)?)
        .strategy(Strategy::server_side("deployer"))
        .prune(Prune::apply_set("shop", Some(cluster.namespace())))
        .wait_until_ready(Duration::from_secs(120));
    let plan = cluster.plan(request).await?;
    let report = cluster.execute(plan, |event| println!("{event:?}")).await;

    assert!(report.is_success() && sandbox.find("configmap", "map").is_some());
    assert!(include_str!("mod.rs").replace("\n    ", "\n").contains(&block("docs/library.md", "rust", 0)));
    Ok(())
}

#[tokio::test]
async fn a_step_that_was_to_fail_can_be_spared() {
    let sandbox = Sandbox::new();
    let cluster = connect(&sandbox.kubeconfig(User::Admin)).await;
    let both = format!("{{apiVersion: absent.test/v1, kind: Thing, metadata: {{name: a}}}}\n---\n{MAP}");
    let mut plan = cluster.plan(request(&both)).await.unwrap();
    plan.spare(|step| step.intent() == Intent::Fail);
    assert_eq!(Vec::from_iter(plan.steps().iter().map(|step| step.intent())), [Intent::Keep, Intent::Create]);
    let report = cluster.execute(plan, |_| ()).await;
    assert_eq!(Vec::from_iter(report.entries().iter().map(|it| it.outcome())), [Outcome::Unchanged, Outcome::Created]);
}

#[tokio::test]
async fn a_clients_dry_run_of_a_recreation_sends_no_write() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::recording(&sandbox);
    let cluster = connect(proxy.kubeconfig()).await;
    let request = request(MAP).strategy(Strategy::replace().recreate(true)).dry_run(DryRun::Client);
    assert!(cluster.execute(cluster.plan(request).await.unwrap(), |_| ()).await.is_success());
    assert!(proxy.writes().is_empty());
}

#[tokio::test]
async fn a_collection_goes_by_an_objects_own_namespace() {
    let [here, there] = [Sandbox::new(), Sandbox::new()];
    let maps = connect(&here.kubeconfig(User::Admin)).await.collection("v1", "ConfigMap").await.unwrap();
    let metadata = json!({"name": "map", "namespace": there.namespace()});
    for metadata in [&json!({"name": "map"}), &metadata] {
        maps.create(&json!({"metadata": metadata}), "test").await.unwrap();
    }
    maps.delete(&metadata).await.unwrap();
    assert_eq!([&here, &there].map(|sandbox| sandbox.find("configmap", "map").is_some()), [true, false]);
}

#[tokio::test]
async fn a_collection_quotes_no_secret_and_follows_no_endless_list() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::start(&sandbox, |request| match request.is_write() {
        true => Fault::Answer(400, json!({"kind": "Status", "code": 400, "message": "too weak: s3cret"})),
        false => Fault::Answer(200, json!({"metadata": {"continue": "again"}, "items": []})),
    });
    let secrets = connect(proxy.kubeconfig()).await.collection("v1", "Secret").await.unwrap();
    let secret = json!({"metadata": {"name": "login"}, "stringData": {"word": "s3cret"}});
    assert_eq!(secrets.create(&secret, "test").await.unwrap_err().to_string(), "too weak: ***");
    assert!(secrets.list("").await.unwrap_err().to_string().contains("the same page"));
}
