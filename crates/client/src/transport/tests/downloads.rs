use rk_http::{Proxies, Trust};

use crate::download::{download_with, web_client};
use crate::transport::mock::{Answer, Server};

async fn download(server: &Server, path: &str) -> Result<String, String> {
    let trust = Trust::from_pem(server.authority.as_bytes()).unwrap_or(Trust::System);
    let url = format!("{}{path}", server.url.replace("://", "://me:pass@"));
    let body = download_with(&web_client(trust, Proxies::default()), &url).await;
    body.map(|body| String::from_utf8(body).unwrap()).map_err(|error| error.to_string())
}

fn redirect(location: &str) -> Answer {
    Answer::status(302).header("location", location)
}

#[tokio::test]
async fn redirects_are_followed_and_the_login_stays_with_its_server() {
    let other = Server::start(None, |_| Answer::ok().chunk("kind: List")).await;
    let elsewhere = format!("{}/file?signature=1", other.url);
    let first = Server::start(None, move |seen| match seen.uri.path() {
        "/a/b/start" => redirect("../next"),
        "/a/next" => redirect("/last"),
        _ => redirect(&elsewhere),
    })
    .await;
    assert_eq!(download(&first, "/a/b/start").await.unwrap(), "kind: List");
    assert_eq!(Vec::from_iter(first.seen().iter().map(|seen| seen.header("authorization"))), ["Basic bWU6cGFzcw=="; 3]);
    assert_eq!((other.last().header("authorization"), other.last().uri.query()), (String::new(), Some("signature=1")));
}

#[tokio::test]
async fn endless_redirects_and_a_step_down_to_http_are_refused() {
    let plain = Server::start(None, |_| redirect("/again")).await;
    assert!(download(&plain, "/").await.unwrap_err().ends_with("it redirects more than 10 times"));
    let url = plain.url.clone();
    let secure = Server::https(move |_| redirect(&url)).await;
    assert!(download(&secure, "/").await.unwrap_err().ends_with("which is not encrypted"));
}

#[tokio::test]
async fn passing_faults_are_retried_and_errors_hide_credentials() {
    let server = Server::https(|seen| match seen.index {
        0 => Answer::status(502),
        1 => Answer::hang_up(),
        2 => Answer::ok().chunk("found"),
        _ => Answer::status(404),
    })
    .await;
    assert_eq!(download(&server, "/app.yaml").await.unwrap(), "found");
    let expected = format!("cannot download {}/app.yaml: the server answered 404 Not Found", server.url);
    assert_eq!(download(&server, "/app.yaml?token=secret").await.unwrap_err(), expected);
    assert_eq!(server.seen().len(), 4);
}

#[tokio::test]
async fn a_body_past_the_limit_is_refused() {
    let megabyte = bytes::Bytes::from(vec![b' '; 1 << 20]);
    let server = Server::start(None, move |_| (0..300).fold(Answer::ok(), |it, _| it.chunk(megabyte.clone()))).await;
    assert!(download(&server, "/").await.unwrap_err().ends_with("it is larger than 128 MiB"));
}
