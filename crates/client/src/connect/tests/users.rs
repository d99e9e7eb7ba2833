use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use serde_json::json;

use crate::ConnectOptions;
use crate::transport::mock::{Answer, Home, Keys, Server, get};
use crate::transport::{Credentials, Stored};

#[tokio::test]
async fn a_token_file_beats_the_token_and_is_read_again_when_rejected() {
    let server = Server::https(|seen| Answer::status(if seen.index == 1 { 401 } else { 200 })).await;
    let home = Home::with(server.cluster(), json!({"token": "inline", "tokenFile": "../token"}));
    home.write("token", " first\n");
    let connection = home.connect();
    get(&connection).await.unwrap();
    home.write("token", "second\n");
    assert_eq!(get(&connection).await.unwrap().status, 200);
    let sent = Vec::from_iter(server.seen().iter().map(|seen| seen.header("authorization")));
    assert_eq!(sent, ["Bearer first", "Bearer first", "Bearer second"]);
}

#[tokio::test]
async fn a_token_given_as_an_option_beats_the_token_file_and_the_plugin() {
    let server = Server::https(|_| Answer::status(401)).await;
    let home = Home::with(server.cluster(), json!({"tokenFile": "token", "exec": {"command": "not-run"}}));
    home.write(".kube/token", "from-file");
    assert_eq!(get(&home.open(ConnectOptions::default().token("given")).unwrap()).await.unwrap().status, 401);
    assert_eq!((server.last().header("authorization"), server.seen().len()), ("Bearer given".into(), 1));
}

#[tokio::test]
async fn basic_authentication_and_impersonation_are_sent() {
    let server = Server::https(|_| Answer::ok()).await;
    let extra = json!({"acme.com/project": ["a", "b"]});
    let user = json!({"username": "me", "password": "old", "as": "zoë", "as-groups": ["x"], "as-user-extra": extra});
    let options = ConnectOptions::default().password("pass").as_group("dev").as_group("ops").as_uid("7");
    get(&Home::with(server.cluster(), user).open(options).unwrap()).await.unwrap();
    let seen = server.last();
    assert_eq!(seen.header("authorization"), "Basic bWU6cGFzcw==");
    let impersonated = ["user", "group", "uid", "extra-acme.com%2fproject"];
    assert_eq!(impersonated.map(|name| seen.header(&format!("impersonate-{name}"))), ["zoë", "dev|ops", "7", "a|b"]);
}

#[tokio::test]
async fn a_client_certificate_given_as_an_option_replaces_the_embedded_one() {
    let (server, embedded, given) = (Server::https(|_| Answer::ok()).await, Keys::issue("a"), Keys::issue("b"));
    let mut wrapped = STANDARD.encode(&embedded.certificate);
    wrapped.insert(64, '\n');
    let user = json!({"client-certificate-data": wrapped, "client-key-data": STANDARD.encode(&embedded.key)});
    let home = Home::with(server.cluster(), user);
    get(&home.connect()).await.unwrap();
    assert_eq!(server.last().certificate, Some(embedded.der()));

    let options = ConnectOptions::default().client_certificate(home.write("crt", &given.certificate));
    assert!(home.open(options.clone()).unwrap_err().to_string().contains("does not belong"));
    get(&home.open(options.client_key(home.write("key", &given.key))).unwrap()).await.unwrap();
    assert_eq!(server.last().certificate, Some(given.der()));
}

#[tokio::test]
async fn a_token_file_counts_for_a_minute() {
    let home = Home::empty();
    let stored = Stored { token_file: Some(home.write("token", "first")), ..Stored::default() };
    let earliest = Timestamp::now();
    let credential = Credentials::new(stored, None).unwrap().current(Instant::now()).await.unwrap();
    assert!((earliest..=Timestamp::now()).contains(&(credential.expires.unwrap() - Duration::from_secs(60))));
}

#[tokio::test]
async fn the_kubeconfig_may_name_a_uid_to_impersonate() {
    let server = Server::https(|_| Answer::ok()).await;
    get(&Home::with(server.cluster(), json!({"as": "ann", "as-uid": "7"})).connect()).await.unwrap();
    assert_eq!(server.last().header("impersonate-uid"), "7");
}
