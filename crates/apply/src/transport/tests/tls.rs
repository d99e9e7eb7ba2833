use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, PublicKeyData};
use serde_json::json;

use crate::ConnectOptions;
use crate::transport::mock::{Answer, Home, Keys, Server, get};

/// The error of a request to a server with these keys, if any.
async fn complaint(keys: Keys, options: ConnectOptions) -> Option<String> {
    let server = Server::start(Some((&keys, "h2")), |_| Answer::ok()).await;
    let error = get(&server.connect_with(options)).await.err()?;
    assert!(error.is_unreachable() && server.seen().is_empty());
    Some(error.to_string())
}

/// What `openssl req -x509` makes: a server certificate that is its own authority.
fn self_signed(name: &str, last_year: i32) -> Keys {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    let key = KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap().pem();
    Keys { authority: certificate.clone(), certificate, key: key.serialize_pem() }
}

#[tokio::test]
async fn another_authority_is_refused_unless_checks_are_off() {
    let keys = Keys { authority: Keys::issue("other").authority, ..Keys::issue("127.0.0.1") };
    assert!(complaint(keys.clone(), ConnectOptions::default()).await.unwrap().contains("unknown authority"));
    assert_eq!(complaint(keys, ConnectOptions::default().insecure_skip_tls_verify(true)).await, None);
}

#[tokio::test]
async fn the_name_must_match_the_host_or_the_one_given() {
    let keys = Keys::issue("api.test");
    assert!(complaint(keys.clone(), ConnectOptions::default()).await.unwrap().contains("api.test"));
    assert_eq!(complaint(keys, ConnectOptions::default().tls_server_name("api.test")).await, None);
}

#[tokio::test]
async fn a_certificate_that_is_itself_the_root_is_trusted() {
    let leaf = Keys::issue("127.0.0.1");
    assert_eq!(complaint(Keys { authority: leaf.certificate.clone(), ..leaf }, ConnectOptions::default()).await, None);
    assert_eq!(complaint(self_signed("127.0.0.1", 2999), ConnectOptions::default()).await, None);
}

#[tokio::test]
async fn such_a_certificate_still_needs_its_name_its_dates_and_to_be_the_same() {
    let lookalike = Keys { authority: self_signed("127.0.0.1", 2999).authority, ..self_signed("127.0.0.1", 2999) };
    for (keys, reason) in [
        (self_signed("api.test", 2999), "not valid for name"),
        (self_signed("127.0.0.1", 2001), "expired"),
        (lookalike, "unknown authority"),
    ] {
        let complaint = complaint(keys, ConnectOptions::default()).await.unwrap();
        assert!(complaint.contains(reason), "{complaint}");
    }
}

#[tokio::test]
async fn a_server_without_tls_is_named_as_such() {
    let server = Server::start(None, |_| Answer::ok()).await;
    let cluster = json!({"server": server.url.replace("http", "https"), "insecure-skip-tls-verify": true});
    let error = get(&Home::with(cluster, json!({})).connect()).await.unwrap_err();
    assert!(error.hint().unwrap().contains("http://"), "{error}");
}

#[tokio::test]
async fn an_x509_v1_client_certificate_is_presented() {
    fn sequence(parts: &[&[u8]]) -> Vec<u8> {
        let content = parts.concat();
        let length = if content.len() < 128 { vec![content.len() as u8] } else { vec![0x81, content.len() as u8] };
        [vec![0x30], length, content].concat()
    }
    let key = KeyPair::generate().unwrap();
    let (algorithm, name) = (sequence(&[b"\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02"]), sequence(&[]));
    let validity = sequence(&[b"\x17\x0d200101000000Z", b"\x17\x0d490101000000Z"]);
    let unversioned = sequence(&[b"\x02\x01\x01", &algorithm, &name, &validity, &name, &key.subject_public_key_info()]);
    let der = sequence(&[&unversioned, &algorithm, b"\x03\x02\x00\x00"]);

    let server = Server::https(|_| Answer::ok()).await;
    let home = Home::with(server.cluster(), json!({"client-certificate": "me.crt", "client-key": "me.key"}));
    let pem = format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", STANDARD.encode(&der));
    home.write(".kube/me.crt", pem);
    home.write(".kube/me.key", key.serialize_pem());
    get(&home.connect()).await.unwrap();
    assert_eq!(server.last().certificate, Some(der));
}
