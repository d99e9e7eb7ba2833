use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::transport::mock::{Answer, Home, Keys, Server, Stream, get, listen};

/// Plays a dialogue, in which it reads up to each ending and then answers, and then joins the client to `server`.
/// Returns its port and all that it read.
async fn proxy(
    tls: Option<&Keys>,
    dialogue: Vec<(Vec<u8>, &'static [u8])>,
    server: &Server,
) -> (u16, Arc<Mutex<Vec<u8>>>) {
    let ((listener, port), heard) = (listen().await, Arc::new(Mutex::new(Vec::new())));
    let (acceptor, record, target) = (tls.map(|keys| keys.acceptor("http/1.1")), heard.clone(), server.port);
    tokio::spawn(async move {
        let mut client: Stream = Box::new(listener.accept().await?.0);
        if let Some(acceptor) = acceptor {
            client = Box::new(acceptor.accept(client).await?);
        }
        for (ending, answer) in dialogue {
            while !record.lock().unwrap().ends_with(&ending) {
                let byte = client.read_u8().await?;
                record.lock().unwrap().push(byte);
            }
            client.write_all(answer).await?;
        }
        tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(("127.0.0.1", target)).await?).await
    });
    (port, heard)
}

fn home(server: &Server, proxy_url: String, proxy_authority: &str) -> Home {
    let authorities = STANDARD.encode(format!("{}{proxy_authority}", server.authority));
    let url = server.url.replace("127.0.0.1", "localhost");
    Home::with(
        json!({"server": url, "certificate-authority-data": authorities, "proxy-url": proxy_url}),
        json!({"token": "t0ken"}),
    )
}

async fn server() -> Arc<Server> {
    Server::start(Some((&Keys::issue("localhost"), "h2")), |_| Answer::ok()).await
}

#[tokio::test]
async fn http_and_https_proxies_tunnel_with_their_own_login() {
    let keys = Keys::issue("127.0.0.1");
    for (scheme, tls) in [("http", None), ("https", Some(&keys))] {
        let server = server().await;
        let (port, heard) = proxy(tls, vec![(b"\r\n\r\n".into(), b"HTTP/1.1 200 OK\r\n\r\n")], &server).await;
        get(&home(&server, format!("{scheme}://me:p%40ss@127.0.0.1:{port}"), &keys.authority).connect()).await.unwrap();
        let heard = String::from_utf8(heard.lock().unwrap().clone()).unwrap();
        assert!(heard.starts_with(&format!("CONNECT localhost:{} HTTP/1.1\r\n", server.port)), "{heard}");
        assert!(heard.contains(&STANDARD.encode("me:p@ss")) && !heard.contains("t0ken"));
        assert_eq!(server.last().header("proxy-authorization"), "");
    }
}

#[tokio::test]
async fn a_socks5_proxy_gets_the_login_and_the_unresolved_name() {
    let server = server().await;
    let request = [b"\x05\x01\x00\x03\x09localhost", &server.port.to_be_bytes()[..]].concat();
    let dialogue: Vec<(_, &[u8])> = vec![
        (b"\x05\x01\x02".into(), b"\x05\x02"),
        (b"\x01\x02me\x04pass".into(), b"\x01\x00"),
        (request.clone(), b"\x05\x00\x00\x01\0\0\0\0\0\0"),
    ];
    let (port, heard) = proxy(None, dialogue, &server).await;
    get(&home(&server, format!("socks5://me:pass@127.0.0.1:{port}"), "").connect()).await.unwrap();
    assert!(heard.lock().unwrap().ends_with(&request));
}

#[tokio::test]
async fn a_socks5_proxy_that_wants_no_login_is_used_without_it() {
    let (server, (listener, port)) = (server().await, listen().await);
    let target = server.port;
    tokio::spawn(async move {
        let (mut first, _) = listener.accept().await?;
        first.read_exact(&mut [0; 3]).await?;
        first.write_all(b"\x05\xff").await?;
        let (mut second, _) = listener.accept().await?;
        second.read_exact(&mut [0; 3]).await?;
        second.write_all(b"\x05\x00").await?;
        second.read_exact(&mut [0; b"\x05\x01\x00\x03\x09localhost".len() + 2]).await?;
        second.write_all(b"\x05\x00\x00\x01\0\0\0\0\0\0").await?;
        tokio::io::copy_bidirectional(&mut second, &mut TcpStream::connect(("127.0.0.1", target)).await?).await
    });
    let reply = get(&home(&server, format!("socks5://me:pass@127.0.0.1:{port}"), "").connect()).await.unwrap();
    assert_eq!(reply.status, 200);
}

#[tokio::test]
async fn a_refusal_names_the_proxy_but_not_its_password() {
    let server = server().await;
    let (port, _) = proxy(None, vec![(b"\r\n\r\n".into(), b"HTTP/1.1 407 Log in\r\n\r\n")], &server).await;
    let error = get(&home(&server, format!("http://me:pass@127.0.0.1:{port}"), "").connect()).await.unwrap_err();
    let expected =
        format!("the proxy 127.0.0.1:{port} did not connect to localhost:{}: it answered 407 Log in", server.port);
    assert_eq!((error.to_string(), error.is_unreachable()), (expected, true));
    assert_eq!(error.status(), Some(407));
}

#[tokio::test]
async fn plain_http_is_forwarded_and_not_tunnelled() {
    let (server, proxy) = (Server::start(None, |_| Answer::ok()).await, Server::start(None, |_| Answer::ok()).await);
    let cluster = json!({"server": server.url, "proxy-url": proxy.url.replace("://", "://me:pass@")});
    get(&Home::with(cluster, json!({})).connect()).await.unwrap();
    assert_eq!(proxy.last().uri.to_string(), format!("{}/version", server.url));
    assert_eq!(proxy.last().header("proxy-authorization"), format!("Basic {}", STANDARD.encode("me:pass")));
}

#[tokio::test]
async fn https_proxy_leads_to_the_cluster_and_no_proxy_does_not_cancel_proxy_url() {
    for is_in_the_kubeconfig in [false, true] {
        let server = Server::start(Some((&Keys::issue("api.test"), "h2")), |_| Answer::ok()).await;
        let (port, heard) = proxy(None, vec![(b"\r\n\r\n".into(), b"HTTP/1.1 200 OK\r\n\r\n")], &server).await;
        let (mut cluster, url) = (server.cluster(), format!("http://127.0.0.1:{port}"));
        cluster["server"] = "https://api.test".into();
        cluster["proxy-url"] = is_in_the_kubeconfig.then_some(url.clone()).into();
        let mut home = Home::with(cluster, json!({}));
        home.set("HTTPS_PROXY", url);
        home.set("NO_PROXY", if is_in_the_kubeconfig { "*" } else { "other.test," });
        get(&home.connect()).await.unwrap();
        assert!(heard.lock().unwrap().starts_with(b"CONNECT api.test:443 "));
    }
}
