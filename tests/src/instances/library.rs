//! A program does through `rk-instances` all that the command does.

use rk_apply::{ConnectOptions, Manifests, Outcome};
use rk_instances::{Action, ClusterId, ErrorKind, Event, IfMissing, Input, Instances, Options, Preview};

use super::*;
use crate::support::{Proxy, User};

async fn connect(kubeconfig: &std::path::Path) -> Instances {
    let options = ConnectOptions::default().kubeconfig(kubeconfig).cache_dir("");
    Instances::new(rk_apply::Cluster::connect(&options).await.unwrap())
}

fn input(documents: &[&Value]) -> Input {
    let text = Vec::from_iter(documents.iter().map(|document| rk_yaml::to_yaml(document))).join("---\n");
    Input::new(Manifests::parse("shop.yaml", text.as_bytes()).unwrap()).unwrap()
}

/// A controller spawns its work, so these futures have to be `Send`.
fn sendable<F: Future + Send>(future: F) -> F {
    future
}

fn actions(preview: &Preview) -> Vec<(&str, Action)> {
    preview.changes().iter().map(|change| (change.name(), change.action())).collect()
}

#[tokio::test]
async fn a_program_previews_applies_lists_and_deletes() {
    let site = Site::new();
    let (instances, options) = (connect(&site.0.kubeconfig(User::Admin)).await, Options::default());
    let two = input(&[&definition(), &cluster("replicas: 2, instances: [{name: big}]")]);

    let prepared = sendable(instances.prepare_apply(&two, &options, |_| ())).await.unwrap();
    let (shop, preview) = prepared.previews().next().unwrap();
    assert_eq!(actions(preview), [("shop-db-0", Action::Create), ("shop-db-big-0", Action::Create)]);
    assert!(site.all("statefulsets").is_empty());
    let shop = [shop.clone()];
    assert!(sendable(prepared.commit(|_| ())).await.is_success());
    site.settle(true);
    let listed = sendable(instances.list(&shop)).await.unwrap();
    let listed = Vec::from_iter(listed.iter().map(|it| (it.name(), it.template(), it.is_ready())));
    assert_eq!(listed, [("shop-db-0", None, true), ("shop-db-big-0", Some("big"), true)]);

    let one = input(&[&definition(), &cluster("replicas: 1")]);
    let diff = sendable(instances.diff(&one, &options, |_| ())).await;
    assert_eq!(actions(&diff.previews()[0]), [("shop-db-0", Action::Keep), ("shop-db-big-0", Action::Delete)]);
    assert_eq!(diff.objects().entries().last().unwrap().outcome(), Outcome::Pruned);
    assert_eq!(site.uids("statefulsets").len(), 2);

    let mut left_behind = Vec::new();
    let prepared = sendable(instances.prepare_delete(&shop, IfMissing::Fail, &options, |_| ())).await.unwrap();
    let report = prepared.commit(|event| {
        if let Event::LeftBehind(pvcs) = event {
            left_behind.extend_from_slice(pvcs);
        }
    });
    assert!(report.await.is_success() && site.uids("statefulsets").is_empty());
    assert_eq!(left_behind, ["data-shop-db-0", "data-shop-db-big-0"]);
    assert_eq!(Vec::from_iter(site.uids("persistentvolumeclaims").into_keys()), left_behind);

    let other = [ClusterId::new(site.0.namespace(), "other").unwrap()];
    let missing = instances.prepare_delete(&other, IfMissing::Fail, &options, |_| ()).await.unwrap_err();
    assert_eq!(missing.kind(), ErrorKind::NotFound);
    assert_eq!(missing.problems()[0].hint().unwrap().to_string(), "`Instances::list_in` shows what is there");
}

#[tokio::test]
async fn a_later_cluster_that_the_server_rejects_stops_all_and_names_its_line() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::recording(&sandbox);
    let mut invalid = cluster("replicas: 1, env: [{name: 'A=B', value: x}]");
    invalid["metadata"]["name"] = "second".into();
    let both = input(&[&definition(), &cluster("replicas: 1"), &invalid]);

    let instances = connect(proxy.kubeconfig()).await;
    let error = instances.prepare_apply(&both, &Options::default(), |_| ()).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CheckFailed);
    let place = error.problems()[0].diagnostic().place().unwrap();
    assert_eq!((place.file(), place.excerpt().unwrap().0.trim()), ("shop.yaml", "- name: A=B"));
    assert!(!proxy.writes().is_empty() && sandbox.list("statefulset").is_empty() && sandbox.list("secret").is_empty());
}
