//! Why parts of this crate are not kube's: each test gives kube's own stack and rk's the same situation.
//!
//! When kube's half of a test fails after an upgrade of kube, the part that it is about may be ready to go.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use futures::future::join_all;
use http::Version;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;

use crate::ConnectOptions;
use crate::discovery::{Discovery, DiscoveryError};
use crate::transport::mock::{Answer, Home, Keys, Server, get, post};

/// The client that kube builds from the same kubeconfig, with its defaults.
async fn kubes_own(home: &Home) -> Result<kube::Client, Box<dyn std::error::Error>> {
    let kubeconfig = Kubeconfig::read_from(home.path(".kube/config"))?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    // kube reads the process's variables, and does not exempt loopback from a proxy.
    config.proxy_url = None;
    Ok(config.try_into()?)
}

async fn send(client: &kube::Client, method: &str) -> kube::Result<u16> {
    let request = http::Request::builder().method(method).uri("/things").body(b"{}".to_vec().into()).unwrap();
    Ok(client.send(request).await?.status().as_u16())
}

#[tokio::test]
async fn kube_reads_kubeconfigs_by_other_rules_than_kubectl() {
    let server = Server::https(|_| Answer::ok()).await;
    let mut home = Home::with(server.cluster(), json!({"token": "stale", "tokenFile": "token"}));
    home.write(".kube/token", "fresh\n");
    send(&kubes_own(&home).await.unwrap(), "GET").await.unwrap();
    assert_eq!(server.last().header("authorization"), "Bearer stale");

    let paths = [home.write("first", "current-context: ''"), home.path(".kube/config")];
    let [first, second] = paths.clone().map(|path| Kubeconfig::read_from(path).unwrap());
    let merged = first.merge(second).unwrap();
    assert!(kube::Config::from_custom_kubeconfig(merged, &KubeConfigOptions::default()).await.is_err());

    home.set("KUBECONFIG", std::env::join_paths(paths).unwrap());
    get(&home.connect()).await.unwrap();
    assert_eq!(server.last().header("authorization"), "Bearer fresh");
}

#[tokio::test]
async fn kube_runs_a_plugin_several_times_and_not_after_a_401() {
    let server = Server::https(|_| Answer::status(401)).await;
    let (folder, version) = (Home::empty(), "client.authentication.k8s.io/v1");
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "t"}});
    let script = format!("echo >>'{}'; echo '{credential}'", folder.path("runs").display());
    let exec = json!({"apiVersion": version, "command": "/bin/sh", "args": ["-c", script], "interactiveMode": "Never"});
    let (home, runs) = (Home::with(server.cluster(), json!({"exec": exec})), || folder.read("runs").len());

    let client = kubes_own(&home).await.unwrap();
    assert_eq!(runs(), 3);
    assert_eq!((send(&client, "GET").await.unwrap(), runs()), (401, 3));

    folder.write("runs", "");
    let connection = home.connect();
    assert_eq!(runs(), 0);
    assert_eq!((get(&connection).await.unwrap().status, runs()), (401, 2), "one to start with, one after the 401");
}

#[tokio::test]
async fn kube_does_not_refresh_an_oidc_token_under_a_private_authority() {
    let token = |expires: u64| format!("a.{}.b", URL_SAFE_NO_PAD.encode(json!({"exp": expires}).to_string()));
    let (expired, renewed) = (token(1_000_000_000), token(9_000_000_000));
    let answer = json!({"id_token": renewed});
    let provider = Server::start(Some((&Keys::issue("127.0.0.1"), "http/1.1")), move |seen| match seen.uri.path() {
        "/token" => Answer::json(answer.clone()),
        _ => Answer::json(json!({"token_endpoint": format!("https://{}/token", seen.header("host"))})),
    })
    .await;
    let config = json!({
        "idp-issuer-url": provider.url, "idp-certificate-authority-data": STANDARD.encode(&provider.authority),
        "client-id": "rk", "client-secret": "s", "id-token": expired, "refresh-token": "r",
    });
    let server = Server::https(|_| Answer::ok()).await;
    let home = Home::with(server.cluster(), json!({"auth-provider": {"name": "oidc", "config": config}}));

    let error = send(&kubes_own(&home).await.unwrap(), "GET").await.unwrap_err();
    assert!(provider.seen().is_empty() && server.seen().is_empty(), "{error}");

    assert_eq!(get(&home.connect()).await.unwrap().status, 200);
    assert!(home.read(".kube/config").contains(&renewed));
}

#[tokio::test]
async fn kube_opens_a_connection_for_each_request_in_flight() {
    let burst = async |server: Arc<Server>, client: kube::Client| {
        assert!(join_all((0..10).map(|_| send(&client, "GET"))).await.iter().all(Result::is_ok));
        (server.connections(), server.last().version)
    };
    let start = || Server::https(|_| Answer::ok().after_ms(200));
    let (theirs, ours) = (start().await, start().await);
    let client = kubes_own(&Home::with(theirs.cluster(), json!({}))).await.unwrap();
    assert_eq!(burst(theirs, client).await, (10, Version::HTTP_11));
    assert_eq!(burst(ours.clone(), ours.connect().client()).await, (1, Version::HTTP_2));
}

#[tokio::test]
async fn kube_resends_a_write_that_may_have_arrived() {
    let server = Server::https(|seen| Answer::status(if seen.index == 1 { 201 } else { 504 })).await;
    let home = Home::with(server.cluster(), json!({}));
    let client = kubes_own(&home).await.unwrap();
    assert_eq!((send(&client, "POST").await.unwrap(), server.seen().len()), (201, 2));

    assert_eq!((send(&home.connect().client(), "POST").await.unwrap(), server.seen().len()), (504, 3));
    let on_the_same_client = crate::Connection::from_client(client);
    assert_eq!((post(&on_the_same_client).await.unwrap().status, server.seen().len()), (504, 4));
    assert_eq!((server.last().header("content-length"), server.last().body), ("2".into(), "{}".into()));
}

#[tokio::test]
async fn kube_takes_an_unavailable_api_for_one_without_kinds() {
    let server = Server::https(|seen| {
        let down =
            json!([{"metadata": {"name": "metrics.test"}, "versions": [{"version": "v1", "freshness": "Stale"}]}]);
        let items = if seen.uri.path() == "/apis" { down } else { json!([]) };
        Answer::json(json!({"kind": "APIGroupDiscoveryList", "items": items}))
    })
    .await;
    let connection = server.connect_with(ConnectOptions::default());
    let theirs = kube::Discovery::new(connection.client()).run_aggregated().await.unwrap();
    assert!(theirs.get("metrics.test").unwrap().recommended_resources().is_empty());

    let ours = Discovery::new(connection).preferred("metrics.test", "Reading").await;
    assert!(matches!(ours, Err(DiscoveryError::Unavailable { .. })));
}
