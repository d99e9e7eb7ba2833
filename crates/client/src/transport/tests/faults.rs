use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::future::{join_all, try_join_all};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::ConnectOptions;
use crate::transport::Connection;
use crate::transport::mock::{Answer, Home, Keys, Server, get, listen, post};

#[tokio::test]
async fn retry_after_is_honoured() {
    let script = |index| if index == 0 { Answer::status(429).header("retry-after", "1") } else { Answer::ok() };
    let server = Server::https(move |seen| script(seen.index)).await;
    let started = Instant::now();
    assert_eq!(post(&server.connect()).await.unwrap().status, 200);
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn retries_are_bounded_and_server_errors_need_retry_after() {
    for (status, header, requests) in
        [(429, "retry-after", 16), (503, "retry-after", 11), (503, "x", 1), (409, "retry-after", 1)]
    {
        let server = Server::https(move |_| Answer::status(status).header(header, "0")).await;
        assert_eq!(post(&server.connect()).await.unwrap().status, status);
        assert_eq!(server.seen().len(), requests, "{status} with {header}");
    }
}

#[tokio::test]
async fn a_request_that_met_an_election_in_etcd_is_resent_unless_it_may_have_been_stored() {
    for (message, requests) in [
        ("etcdserver: leader changed", 2),
        ("rpc error: code = Unknown desc = raft proposal dropped", 2),
        ("etcdserver: request timed out, possibly due to previous leader failure", 1),
    ] {
        let failure = move || Answer::status(500).chunk(json!({"kind": "Status", "message": message}).to_string());
        let server = Server::https(move |seen| if seen.index == 0 { failure() } else { Answer::ok() }).await;
        assert_eq!(post(&server.connect()).await.unwrap().is_success(), requests == 2);
        assert_eq!(server.seen().len(), requests, "{message}");
    }
}

#[tokio::test]
async fn hundreds_of_warnings_are_read_in_either_protocol() {
    for protocol in ["h2", "http/1.1"] {
        let warn = |answer: Answer, n| answer.header("warning", &format!("299 - \"field {n}\""));
        let keys = Keys::issue("127.0.0.1");
        let server = Server::start(Some((&keys, protocol)), move |_| (0..500).fold(Answer::ok(), warn)).await;
        assert_eq!(post(&server.connect()).await.unwrap().warnings.len(), 500, "{protocol}");
    }
}

#[tokio::test]
async fn a_server_with_three_seats_takes_every_write_and_rejects_few() {
    let server = Server::https(|seen| match seen.in_flight {
        ..=3 => Answer::ok().after_ms(2),
        _ => Answer::status(429).header("retry-after", "0"),
    })
    .await;
    let connection = server.connect();
    let replies = try_join_all((0..500).map(|_| post(&connection))).await.unwrap();
    assert!(replies.iter().all(|reply| reply.status == 200));
    assert!(server.seen().len() < 700, "{} requests", server.seen().len());
}

#[tokio::test]
async fn after_a_dropped_connection_a_read_is_resent_and_a_write_is_not() {
    for protocol in ["h2", "http/1.1"] {
        let script = |index| if index == 2 { Answer::ok() } else { Answer::hang_up() };
        let server = Server::start(Some((&Keys::issue("127.0.0.1"), protocol)), move |seen| script(seen.index)).await;
        let connection = server.connect();
        assert_eq!(get(&connection).await.unwrap().status, 200);
        let error = post(&connection).await.unwrap_err();
        assert!(error.may_have_arrived() && !error.is_unreachable(), "{error}");
        assert_eq!(server.seen().len(), 4);
    }
}

#[tokio::test]
async fn a_slow_answer_times_out_and_is_not_asked_for_again() {
    let server = Server::https(|_| Answer::ok().chunk("begun").stay_open()).await;
    let connection = server.connect_with(ConnectOptions::default().request_timeout(Duration::from_secs(1)));
    let (read, write) = tokio::join!(get(&connection), post(&connection));
    let (read, write) = (read.unwrap_err(), write.unwrap_err());
    assert!(read.to_string().ends_with("timed out after 1s"), "{read}");
    assert_eq!((read.may_have_arrived(), write.may_have_arrived(), server.seen().len()), (false, true, 2));
}

#[tokio::test]
async fn a_refused_connection_fails_every_request_at_once() {
    let bound_but_deaf = tokio::net::TcpSocket::new_v4().unwrap();
    bound_but_deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = bound_but_deaf.local_addr().unwrap();
    let connection = Home::with(json!({"server": format!("https://{address}")}), json!({})).connect();
    let started = Instant::now();
    for outcome in join_all((0..500).map(|_| post(&connection))).await {
        let error = outcome.unwrap_err();
        assert_eq!(error.to_string(), format!("the connection to {address} was refused"));
        assert!(error.is_unreachable() && !error.may_have_arrived());
    }
    assert!(started.elapsed() < Duration::from_secs(3));
}

#[tokio::test]
async fn queued_requests_share_one_failed_handshake() {
    let server = Server::https(|_| Answer::ok()).await;
    let connection = Home::with(
        json!({"server": server.url, "certificate-authority-data": STANDARD.encode(Keys::issue("x").authority)}),
        json!({}),
    )
    .connect()
    .with_concurrency(2);
    assert!(join_all((0..20).map(|_| get(&connection))).await.iter().all(Result::is_err));
    assert_eq!(server.connections(), 1);
}

const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    [&[0, 0, payload.len() as u8, kind, flags], &stream.to_be_bytes()[..], payload].concat()
}

fn success(stream: u32) -> Vec<u8> {
    let (end_of_stream_and_headers, status_200) = (5, 0x88);
    frame(HEADERS, end_of_stream_and_headers, stream, &[status_200])
}

/// An HTTP/2 server that meets the first request with `fault`, and all others with 200.
/// It closes after a GOAWAY, and follows new SETTINGS with a GOAWAY a while later.
async fn frames(fault: Vec<u8>) -> (Connection, Arc<AtomicUsize>) {
    let (keys, (listener, port), requests) = (Keys::issue("127.0.0.1"), listen().await, Arc::new(AtomicUsize::new(0)));
    let (acceptor, counter) = (keys.acceptor("h2"), requests.clone());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let mut stream = acceptor.accept(stream).await.unwrap();
            stream.read_exact(&mut [0; 24]).await.unwrap();
            stream.write_all(&frame(SETTINGS, 0, 0, &[])).await.unwrap();
            let mut head = [0; 9];
            while stream.read_exact(&mut head).await.is_ok() {
                stream.read_exact(&mut vec![0; u16::from_be_bytes([head[1], head[2]]).into()]).await.unwrap();
                if head[3] != HEADERS {
                    continue;
                }
                let success = success(head[8].into());
                let answer = if counter.fetch_add(1, SeqCst) == 0 { &fault } else { &success };
                stream.write_all(answer).await.unwrap();
                if answer[3] == SETTINGS {
                    tokio::time::sleep(Duration::from_millis(300)).await;
                    stream.write_all(&frame(GOAWAY, 0, 0, &[0, 0, 0, 1, 0, 0, 0, 0])).await.unwrap();
                }
                if matches!(answer[3], GOAWAY | SETTINGS) {
                    stream.shutdown().await.unwrap();
                    let _ = stream.read_to_end(&mut Vec::new()).await;
                }
            }
        }
    });
    let authority = STANDARD.encode(keys.authority);
    let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": authority});
    (Home::with(cluster, json!({})).connect(), requests)
}

#[tokio::test]
async fn a_write_that_the_server_turned_away_unread_is_resent() {
    let (refused_stream, none_taken) = (frame(RST_STREAM, 0, 1, &[0, 0, 0, 7]), frame(GOAWAY, 0, 0, &[0; 8]));
    for fault in [refused_stream, none_taken] {
        let (connection, requests) = frames(fault).await;
        assert_eq!(post(&connection).await.unwrap().status, 200);
        assert_eq!(requests.load(SeqCst), 2);
    }
}

#[tokio::test]
async fn a_write_that_the_server_took_before_it_gave_up_is_not_resent() {
    let internal_error = frame(RST_STREAM, 0, 1, &[0, 0, 0, 2]);
    let first_taken = frame(GOAWAY, 0, 0, &[0, 0, 0, 1, 0, 0, 0, 0]);
    let first_taken_then_error = frame(GOAWAY, 0, 0, &[0, 0, 0, 1, 0, 0, 0, 2]);
    for fault in [internal_error, first_taken, first_taken_then_error] {
        let (connection, requests) = frames(fault).await;
        assert!(post(&connection).await.unwrap_err().may_have_arrived());
        assert_eq!(requests.load(SeqCst), 1);
    }
}

#[tokio::test]
async fn a_write_that_still_waited_for_a_stream_at_a_goaway_is_resent() {
    let no_more_streams = frame(SETTINGS, 0, 0, &[0, 3, 0, 0, 0, 0]);
    let (connection, requests) = frames([no_more_streams, success(1)].concat()).await;
    get(&connection).await.unwrap();
    assert_eq!(post(&connection).await.unwrap().status, 200);
    assert_eq!(requests.load(SeqCst), 2);
}
