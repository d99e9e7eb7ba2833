//! A connection under a `kube::Client`, and on top of one.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use futures::{AsyncBufReadExt, FutureExt, StreamExt};
use http::Request;

use crate::ConnectOptions;
use crate::transport::mock::{Answer, Server, get, post};
use crate::transport::{Connection, DEFAULT_CONCURRENCY, TransportError};

fn request(method: &str, uri: &str) -> Request<Vec<u8>> {
    let body = if method == "GET" { Vec::new() } else { b"{}".to_vec() };
    Request::builder()
        .method(method)
        .uri(uri)
        .header("content-type", "application/merge-patch+json")
        .body(body)
        .unwrap()
}

fn transport_error(error: kube::Error) -> TransportError {
    let kube::Error::Service(cause) = error else { panic!("not the service's own: {error}") };
    *cause.downcast().unwrap()
}

#[tokio::test]
async fn a_request_keeps_its_url_and_headers_and_its_answer_is_decompressed() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"done").unwrap();
    let body = encoder.finish().unwrap();
    let answer = move || Answer::ok().header("content-encoding", "gzip").header("warning", "299 - \"old\"");
    let server = Server::https(move |_| answer().chunk(body.clone())).await;
    let options = ConnectOptions::default().server(format!("{}/prefix", server.url)).namespace("shop");
    let client = server.connect_with(options.request_timeout(Duration::from_secs(9))).client();
    assert_eq!(client.default_namespace(), "shop");

    let response = client.send(request("PATCH", "/a%20b?x=%2C").map(Into::into)).await.unwrap();
    assert!(response.headers().contains_key("warning") && !response.headers().contains_key("content-encoding"));
    assert_eq!(response.into_body().collect_bytes().await.unwrap(), "done");
    let seen = server.last();
    assert_eq!(seen.uri.path_and_query().unwrap(), "/prefix/a%20b?x=%2C&timeout=9s");
    assert_eq!(seen.header("content-type"), "application/merge-patch+json");
    assert_eq!(seen.header("authorization"), "Bearer t0ken");
}

#[tokio::test]
async fn watches_and_followed_logs_stream_and_take_no_slot() {
    let server = Server::https(|_| Answer::ok().chunk("first\n").stay_open()).await;
    let client = server.connect().with_concurrency(1).client();
    let mut open = Vec::new();
    for uri in ["/pods?&watch=true&resourceVersion=1", "/pods/web/log?follow=true"] {
        let mut lines = Box::pin(client.request_stream(request("GET", uri)).await.unwrap().lines());
        assert_eq!(lines.next().await.unwrap().unwrap(), "first");
        open.push(lines);
    }
}

#[tokio::test]
async fn a_write_passes_the_fence_and_is_not_resent_after_a_lost_answer() {
    let server = Server::https(|_| Answer::hang_up()).await;
    let closed = || async { Err(TransportError::unreachable("the lock is lost")) }.boxed();
    let fenced = server.connect().fenced(Some(Arc::new(closed))).client();
    let error = transport_error(fenced.request_text(request("POST", "/pods")).await.unwrap_err());
    assert_eq!((error.to_string(), server.seen().len()), ("the lock is lost".into(), 0));

    let client = server.connect().client();
    assert!(transport_error(client.request_text(request("POST", "/pods")).await.unwrap_err()).may_have_arrived());
    assert!(post(&Connection::from_client(client)).await.unwrap_err().may_have_arrived());
    assert_eq!(server.seen().len(), 2);
    assert!(post(&Connection::from_client(fenced)).await.unwrap_err().is_unreachable());
}

#[tokio::test]
async fn an_upgrade_is_refused_unsent() {
    let server = Server::https(|_| Answer::ok()).await;
    let upgrade = Request::get("/pods/web/exec").header("upgrade", "websocket").body(Vec::new()).unwrap();
    let error = transport_error(server.connect().client().request_text(upgrade).await.unwrap_err());
    assert!(error.to_string().contains("cannot upgrade") && server.seen().is_empty());
}

#[tokio::test]
async fn all_handles_and_clients_share_one_limit_which_a_higher_concurrency_raises() {
    let server = Server::https(|_| Answer::ok().after_ms(300)).await;
    let connection = server.connect();
    let most_in_flight = async |limit: usize| {
        let handles = [connection.with_concurrency(limit), connection.with_concurrency(limit)];
        let client = connection.client();
        let own = try_join_all(handles.iter().flat_map(|handle| (0..limit).map(|_| get(handle))));
        let typed = join_all((0..10).map(|_| client.request_text(request("GET", "/"))));
        let (own, typed) = tokio::join!(own, typed);
        assert!(own.is_ok() && typed.iter().all(Result::is_ok));
        server.seen().iter().map(|seen| seen.in_flight).max()
    };
    assert_eq!(most_in_flight(20).await, Some(DEFAULT_CONCURRENCY));
    assert_eq!(most_in_flight(40).await, Some(40));
}

#[tokio::test]
async fn an_urgent_request_waits_for_no_slot() {
    let server =
        Server::https(|seen| if seen.uri.path() == "/things" { Answer::ok().stay_open() } else { Answer::ok() }).await;
    let connection = server.connect();
    let urgent = connection.urgent();
    tokio::select! {
        biased;
        _ = join_all((0..=DEFAULT_CONCURRENCY).map(|_| post(&connection))) => panic!("the answers never end"),
        reply = get(&urgent) => assert_eq!(reply.unwrap().status, 200),
    }
}
