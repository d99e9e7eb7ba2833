use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use futures::future::try_join_all;
use serde_json::json;

use crate::transport::mock::{Answer, Home, Server, get};

fn token(expires: u64) -> String {
    format!("head.{}.signature", URL_SAFE_NO_PAD.encode(json!({"exp": expires}).to_string()))
}

const PAST: u64 = 1_000_000_000;
const FUTURE: u64 = 9_000_000_000;

/// Takes the refresh token `good` from a client that names itself in the form.
async fn provider() -> Arc<Server> {
    Server::https(|seen| match seen.uri.path() {
        "/token" if seen.body == "grant_type=refresh_token&refresh_token=good&client_id=rk&client_secret=a%26b" => {
            Answer::json(json!({"id_token": token(FUTURE), "refresh_token": "next"}))
        }
        "/token" => Answer::status(400).chunk(r#"{"error": "invalid_grant"}"#),
        _ => Answer::json(json!({"token_endpoint": format!("https://{}/token", seen.uri.authority().unwrap())})),
    })
    .await
}

fn home(server: &Server, provider: &Server, refresh_token: &str) -> Home {
    let config = json!({
        "idp-issuer-url": provider.url,
        "idp-certificate-authority-data": STANDARD.encode(&provider.authority),
        "client-id": "rk",
        "client-secret": "a&b",
        "id-token": token(PAST),
        "refresh-token": refresh_token,
    });
    Home::with(server.cluster(), json!({"auth-provider": {"name": "oidc", "config": config}}))
}

#[tokio::test]
async fn an_expired_token_is_refreshed_once_and_saved_for_the_next_run() {
    let (server, provider) = (Server::https(|_| Answer::ok()).await, provider().await);
    let home = home(&server, &provider, "good");
    let before = format!("# A comment stays.\n{}", home.read(".kube/config"));
    home.write(".kube/config", &before);
    std::fs::set_permissions(home.path(".kube/config"), PermissionsExt::from_mode(0o644)).unwrap();
    let connection = home.connect();
    try_join_all((0..10).map(|_| get(&connection))).await.unwrap();
    get(&home.connect()).await.unwrap();

    assert!(server.seen().iter().all(|seen| seen.header("authorization") == format!("Bearer {}", token(FUTURE))));
    assert_eq!(provider.seen().len(), 3, "its metadata, the client in a header, the client in the form");
    let expected = before.replace(&token(PAST), &token(FUTURE)).replace("token: good", "token: next");
    assert_eq!(home.read(".kube/config"), expected);
    assert_eq!(home.path(".kube/config").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[tokio::test]
async fn a_first_token_is_added_to_the_text() {
    let (server, provider) = (Server::https(|_| Answer::ok()).await, provider().await);
    let home = home(&server, &provider, "good");
    let config = home.read(".kube/config");
    let lines = config.split_inclusive('\n').filter(|line| !line.contains("id-token"));
    home.write(".kube/config", format!("# A comment stays.\n{}", lines.collect::<String>()));
    get(&home.connect()).await.unwrap();
    let saved = home.read(".kube/config");
    assert!(saved.starts_with("# A comment stays.") && saved.contains(&token(FUTURE)), "{saved}");
}

#[tokio::test]
async fn a_failed_refresh_says_why_and_leaves_the_file_alone() {
    let (server, provider) = (Server::https(|_| Answer::ok()).await, provider().await);
    for (refresh_token, reason) in [("spent", "answered 400 (invalid_grant)"), ("", "there is no refresh-token")] {
        let home = home(&server, &provider, refresh_token);
        let before = home.read(".kube/config");
        let error = get(&home.connect()).await.unwrap_err();
        assert!(error.is_unreachable() && error.to_string().ends_with(reason), "{error}");
        assert_eq!(home.read(".kube/config"), before);
        assert_eq!(std::fs::read_dir(home.path(".kube")).unwrap().count(), 1);
    }
}

#[tokio::test]
async fn a_valid_token_needs_no_provider() {
    let (server, provider) = (Server::https(|_| Answer::ok()).await, provider().await);
    let home = home(&server, &provider, "good");
    home.write(".kube/config", home.read(".kube/config").replace(&token(PAST), &token(FUTURE)));
    get(&home.connect()).await.unwrap();
    assert_eq!(
        (server.last().header("authorization"), provider.connections()),
        (format!("Bearer {}", token(FUTURE)), 0)
    );
}

#[tokio::test]
async fn the_provider_is_reached_through_the_proxy() {
    let answer = || Answer::json(json!({"token_endpoint": "http://idp.test/token", "id_token": token(FUTURE)}));
    let (server, proxy) = (Server::https(|_| Answer::ok()).await, Server::start(None, move |_| answer()).await);
    let config = json!({"idp-issuer-url": "http://idp.test", "client-id": "rk", "refresh-token": "good"});
    let mut home = Home::with(server.cluster(), json!({"auth-provider": {"name": "oidc", "config": config}}));
    home.set("HTTP_PROXY", &proxy.url);
    get(&home.connect()).await.unwrap();
    assert_eq!(proxy.last().uri, "http://idp.test/token");
}
