use std::io::Write;
use std::time::Duration;

use futures::future::{join_all, try_join_all};
use http::Version;
use serde_json::json;

use crate::ConnectOptions;
use crate::transport::mock::{Answer, Home, Keys, Server, get, post};
use crate::transport::{Call, Connection, Url};

#[tokio::test]
async fn a_burst_of_first_requests_shares_one_http2_connection() {
    let server = Server::https(|_| Answer::ok().after_ms(50)).await;
    let connection = server.connect();
    assert_eq!(server.connections(), 0);
    try_join_all((0..200).map(|_| get(&connection))).await.unwrap();
    assert_eq!((server.connections(), server.last().version), (1, Version::HTTP_2));
    assert!(server.seen().iter().any(|seen| seen.in_flight > 10));
}

#[tokio::test]
async fn http1_connections_run_side_by_side_and_are_reused() {
    let server = Server::start(Some((&Keys::issue("127.0.0.1"), "http/1.1")), |_| Answer::ok().after_ms(20)).await;
    let connection = server.connect().with_concurrency(4);
    try_join_all((0..40).map(|_| post(&connection))).await.unwrap();
    assert!((2..=4).contains(&server.connections()), "{}", server.connections());
    assert_eq!(server.last().header("host"), format!("127.0.0.1:{}", server.port));
}

#[tokio::test]
async fn a_concurrency_of_one_sends_one_at_a_time_in_order_even_across_retries() {
    let script = |index| if index == 1 { Answer::status(429) } else { Answer::ok().after_ms(5) };
    let server = Server::https(move |seen| script(seen.index)).await;
    let connection = server.connect().with_concurrency(1);
    let calls = ["a", "b", "c"].map(|name| connection.send(Call::get(Url::root().segment(name))));
    try_join_all(calls).await.unwrap();
    assert_eq!(Vec::from_iter(server.seen().iter().map(|seen| seen.uri.path())), ["/a", "/b", "/b", "/c"]);
    assert!(server.seen().iter().all(|seen| seen.in_flight == 1));
}

#[tokio::test]
async fn a_request_keeps_the_path_prefix_and_says_who_sends_it() {
    let server = Server::https(|_| Answer::status(422).header("warning", r#"299 - "old \"v1\"""#).chunk("no")).await;
    let options = ConnectOptions::default().server(format!("{}/k8s/c-1/", server.url));
    let connection = server.connect_with(options.request_timeout(Duration::from_millis(9500)));
    let call = Call::patch(Url::root().segment("x").query("dryRun", "All"), "application/merge-patch+json", "{}");
    let reply = connection.send(call).await.unwrap();
    assert_eq!((reply.status, &reply.body[..]), (422, &b"no"[..]));
    assert_eq!(reply.warnings, [r#"old "v1""#]);

    let seen = server.last();
    assert_eq!(seen.uri.path_and_query().unwrap(), "/k8s/c-1/x?dryRun=All&timeout=9500ms");
    assert_eq!(seen.header("content-type"), "application/merge-patch+json");
    assert_eq!(seen.header("authorization"), "Bearer t0ken");
    assert!(seen.header("user-agent").starts_with("rk/0."));
    assert_eq!(seen.body, "{}");
}

#[tokio::test]
async fn a_name_that_would_address_something_else_is_never_sent() {
    let server = Server::https(|_| Answer::ok()).await;
    let error = server.connect().send(Call::delete(Url::root().segment("pods").segment(""), "")).await.unwrap_err();
    assert!(!error.may_have_arrived() && !error.is_unreachable());
    assert_eq!(server.connections(), 0);
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn gzip_is_decoded_whole_or_not_at_all() {
    let server = Server::https(|seen| match (seen.header("accept-encoding").as_str(), seen.index) {
        ("gzip", 0) => Answer::ok().header("content-encoding", "gzip").chunk(gzip("one ")).chunk(gzip("two")),
        ("gzip", _) => Answer::ok().header("content-encoding", "gzip").chunk(gzip("cut short")[..20].to_vec()),
        _ => Answer::ok().chunk("plain"),
    })
    .await;
    assert_eq!(get(&server.connect()).await.unwrap().body, "one two");
    assert!(get(&server.connect()).await.unwrap_err().to_string().contains("cannot read the answer"));
    let uncompressed = server.connect_with(ConnectOptions::default().disable_compression(true));
    assert_eq!(get(&uncompressed).await.unwrap().body, "plain");
}

#[tokio::test]
async fn a_watch_yields_lines_however_they_are_cut() {
    let server = Server::https(|seen| match seen.index {
        0 => Answer::ok().chunk("{\"a\"").chunk(":1}\n\n{}\r\nla").chunk("st"),
        _ => Answer::status(410).chunk("gone"),
    })
    .await;
    let connection = server.connect_with(ConnectOptions::default().request_timeout(Duration::from_secs(5)));
    let mut lines = connection.stream(Call::get(Url::root())).await.unwrap().unwrap();
    for expected in [r#"{"a":1}"#, "{}", "last"] {
        assert_eq!(lines.next().await.unwrap().unwrap(), expected);
    }
    assert!(lines.next().await.is_none());
    assert_eq!((server.last().header("accept-encoding"), server.last().uri.query()), (String::new(), None));
    assert_eq!(connection.stream(Call::get(Url::root())).await.unwrap().err().unwrap().body, "gone");
}

#[tokio::test]
async fn open_watches_leave_room_for_other_requests() {
    let server =
        Server::https(|seen| if seen.uri.path() == "/" { Answer::ok().stay_open() } else { Answer::ok() }).await;
    let connection = server.connect().with_concurrency(1);
    let work = async {
        let watches = join_all((0..150).map(|_| connection.stream(Call::get(Url::root())))).await;
        assert!(watches.iter().all(|watch| matches!(watch, Ok(Ok(_)))));
        assert_eq!(get(&connection).await.unwrap().status, 200);
    };
    tokio::time::timeout(Duration::from_secs(30), work).await.unwrap();
    assert_eq!(server.connections(), 2);
}

#[tokio::test]
async fn plain_http_never_carries_the_users_credentials() {
    let server = Server::start(None, |_| Answer::ok()).await;
    let cluster = json!({"server": format!("127.0.0.1:{}", server.port)});
    get(&Home::with(cluster, json!({"token": "t0ken", "as": "ann"})).connect()).await.unwrap();
    assert_eq!(
        (server.last().header("authorization"), server.last().header("impersonate-user")),
        ("".into(), "ann".into())
    );
}

#[tokio::test]
async fn an_embedders_client_gets_warnings_and_retries_too() {
    let server = Server::start(None, |seen| match seen.index {
        0 => Answer::status(429),
        _ => Answer::ok().header("warning", r#"299 - "careful""#).chunk("done"),
    })
    .await;
    let mut config = kube::Config::new(server.url.parse().unwrap());
    (config.default_retry, config.default_namespace) = (false, "shop".into());
    let connection = Connection::from_client(config.try_into().unwrap());
    let reply = post(&connection).await.unwrap();
    assert_eq!((reply.body, reply.warnings), ("done".into(), vec!["careful".to_owned()]));
    assert_eq!((connection.namespace(), connection.cache_dir()), ("shop", None));
}

#[tokio::test]
async fn a_cluster_is_known_by_its_url_and_its_authority() {
    let (server, other) = (Server::https(|_| Answer::ok()).await, Server::https(|_| Answer::ok()).await);
    let connection = server.connect();
    assert_eq!(connection.identity(), server.connect_with(ConnectOptions::default().token("another")).identity());
    assert_ne!(connection.identity(), server.connect_with(ConnectOptions::default().server(&other.url)).identity());
    assert_ne!(connection.identity(), other.connect_with(ConnectOptions::default().server(&server.url)).identity());

    let [one, two] = [(); 2].map(|()| Connection::from_client(connection.client()));
    assert_eq!(one.identity(), one.in_namespace("shop").identity());
    assert_ne!(one.identity(), two.identity());
}
