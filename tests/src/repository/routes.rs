//! Certificates and proxies. A name under `.test` is only ever seen by a proxy, which connects to loopback.

use std::io::{self, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, mpsc};
use std::thread;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use super::quirks::as_registry;
use super::{BASIC, Site, archive, publish};
use crate::site::{Seen, listen};
use crate::support::Sandbox;

type Authority = CertifiedIssuer<'static, KeyPair>;

/// Writes `server.pem` and `server.key`: a server that is its own authority, as `openssl req -x509` makes it.
pub(super) fn self_signed(sandbox: &Sandbox) -> Authority {
    let mut params = CertificateParams::new(["127.0.0.1".into(), "charts.test".into()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let server =
        CertifiedIssuer::self_signed(params, KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()).unwrap();
    sandbox.write("server.pem", server.pem());
    sandbox.write("server.key", server.key().serialize_pem());
    server
}

fn secure_site(server: &Authority, needs_client_certificate: bool) -> Site {
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add(server.der().clone()).unwrap();
    let clients = match needs_client_certificate {
        true => WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap(),
        false => WebPkiClientVerifier::no_client_auth(),
    };
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = server.key().serialize_der().try_into().unwrap();
    let site =
        Site::with(config.with_client_cert_verifier(clients).with_single_cert(vec![server.der().clone()], key).ok());
    publish(&site, "", &["1.0.0"]);
    site
}

fn splice(mut client: TcpStream, target: &str) {
    let mut server = TcpStream::connect(target).unwrap();
    let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
    thread::spawn(move || io::copy(&mut from, &mut to));
    let _ = io::copy(&mut server, &mut client);
    let _ = client.shutdown(std::net::Shutdown::Both);
}

#[test]
fn a_server_is_trusted_only_as_the_flags_say() {
    let sandbox = Sandbox::new();
    let site = secure_site(&self_signed(&sandbox), false);
    let add = |rest: &str| sandbox.rk(format!("chart repo add shop {} --force-update {rest}", site.url));
    add("").fails().stderr_has("unknown authority").stderr_has("--ca-file");
    add("--ca-file server.key").fails().stderr_has("no certificate");
    add("").env("SSL_CERT_FILE", "server.pem").succeeds();
    add("--insecure-skip-tls-verify").succeeds();
    sandbox.rk("chart pull shop/web").succeeds();
    add("--ca-file server.pem").succeeds();
    sandbox.helm("repo update").succeeds();

    let by_other_name = site.url.replace("127.0.0.1", "localhost");
    sandbox
        .rk(format!("chart pull web --repo {by_other_name} --ca-file server.pem"))
        .fails()
        .stderr_has("not valid for");
    self_signed(&sandbox);
    sandbox.rk("chart repo update").fails().stdout_has("unknown authority");
}

#[test]
fn a_client_certificate_is_shown_and_saved() {
    let sandbox = Sandbox::new();
    let (server, key) = (self_signed(&sandbox), KeyPair::generate().unwrap());
    sandbox.write("client.pem", CertificateParams::new(["me".into()]).unwrap().signed_by(&key, &server).unwrap().pem());
    sandbox.write("client.key", key.serialize_pem());
    let site = secure_site(&server, true);
    let add = |rest: &str| sandbox.rk(format!("chart repo add shop {} --ca-file server.pem {rest}", site.url));
    add("").fails();
    add("--cert-file client.pem").fails().stderr_has("needs both");
    add("--cert-file client.pem --key-file server.key")
        .fails()
        .stderr_has("server.key: the client key does not belong");
    add("--cert-file client.pem --key-file client.key").succeeds();
    sandbox.rk("chart template shop/web").succeeds().stdout_has("made: web-1.0.0");
}

#[test]
fn a_registry_is_shown_a_client_certificate() {
    let sandbox = Sandbox::new();
    let (server, key) = (self_signed(&sandbox), KeyPair::generate().unwrap());
    sandbox.write("client.pem", CertificateParams::new(["me".into()]).unwrap().signed_by(&key, &server).unwrap().pem());
    sandbox.write("client.key", key.serialize_pem());
    let site = as_registry(secure_site(&server, true), |_| None);
    let pull = format!("chart pull oci://{}/web:1.0.0 --ca-file server.pem", site.host);
    sandbox.rk(format!("{pull} --cert-file client.pem --key-file client.key")).succeeds();
}

/// The site closes its connections without TLS's `close_notify`.
#[test]
fn an_end_that_could_be_a_cut_is_taken_for_a_chart_but_not_for_manifests() {
    let sandbox = Sandbox::new();
    let site = secure_site(&self_signed(&sandbox), false);
    let map = b"{apiVersion: v1, kind: ConfigMap, metadata: {name: map}}".to_vec();
    for (path, body) in [("/web.tgz", archive("web", "1.0.0")), ("/map.yaml", map)] {
        site.on(path, move |_, stream| stream.write_all(&[b"HTTP/1.1 200 OK\r\n\r\n", &body[..]].concat()).unwrap());
    }
    let rk = |line: String| sandbox.rk(line).env("SSL_CERT_FILE", "server.pem");
    rk(format!("chart pull {}/web.tgz", site.url)).succeeds();
    let refusal = rk(format!("apply -f {}/map.yaml", site.url)).fails();
    assert_eq!(refusal.stderr.matches("was lost").count(), 1, "{}", refusal.stderr);
}

#[test]
fn plain_http_is_forwarded_by_a_proxy() {
    let (sandbox, proxy) = (Sandbox::new(), Site::start());
    proxy.put("http://charts.test/web.tgz", archive("web", "1.0.0"));
    let pull = sandbox.rk("chart pull http://charts.test/web.tgz");
    pull.env("http_proxy", format!("http://me:hunter2@{}", proxy.host)).succeeds();
    let seen = proxy.take().remove(0);
    assert_eq!((seen.header("proxy-authorization"), seen.header("authorization")), (Some(BASIC), None));
}

#[test]
fn https_is_tunnelled_through_http_and_socks_proxies() {
    let sandbox = Sandbox::new();
    let site = secure_site(&self_signed(&sandbox), false);
    let (tell, told) = mpsc::channel();
    let (target, report) = (site.host.clone(), tell.clone());
    let http = listen(move |mut client| {
        let seen = Seen::read(&mut BufReader::new(&client)).unwrap();
        report.send(format!("{} {} {:?}", seen.method, seen.target, seen.header("proxy-authorization"))).unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        splice(client, &target);
    });
    let target = site.host.clone();
    let socks = listen(move |mut client| {
        let mut heard = Vec::new();
        for answer in [&[5, 2][..], &[1, 0], &[5, 0, 0, 1, 127, 0, 0, 1, 0, 1]] {
            let mut question = [0; 64];
            let length = client.read(&mut question).unwrap();
            heard.extend(question[..length].iter().filter(|byte| byte.is_ascii_graphic()));
            client.write_all(answer).unwrap();
        }
        tell.send(String::from_utf8(heard).unwrap()).unwrap();
        splice(client, &target);
    });

    for (proxy, expected) in [
        (format!("http://me:hunter2@{http}"), format!("CONNECT charts.test:443 {:?}", Some(BASIC))),
        (format!("socks5://me:hunter2@{socks}"), "mehunter2charts.test".to_owned()),
    ] {
        let pull = sandbox.rk("chart pull https://charts.test/web-1.0.0.tgz --ca-file server.pem");
        pull.env("HTTPS_PROXY", proxy).succeeds();
        assert_eq!(told.try_recv().unwrap(), expected);
    }
    assert!(site.take().iter().all(|seen| seen.header("proxy-authorization").is_none()));
}
