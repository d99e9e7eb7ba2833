use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, PublicKeyData};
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
    assert!(error.hint().unwrap().to_string().contains("http://"), "{error}");
}

fn sequence(parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let length = if content.len() < 128 { vec![content.len() as u8] } else { vec![0x81, content.len() as u8] };
    [vec![0x30], length, content].concat()
}

/// An unsigned X.509 v1 certificate for the name `old`.
fn version_1(key: &KeyPair) -> Vec<u8> {
    let algorithm = sequence(&[b"\x06\x08\x2a\x86\x48\xce\x3d\x04\x03\x02"]);
    let name = sequence(&[b"\x31\x0c\x30\x0a\x06\x03\x55\x04\x03\x0c\x03old"]);
    let validity = sequence(&[b"\x17\x0d200101000000Z", b"\x17\x0d490101000000Z"]);
    let unversioned = sequence(&[b"\x02\x01\x01", &algorithm, &name, &validity, &name, &key.subject_public_key_info()]);
    sequence(&[&unversioned, &algorithm, b"\x03\x02\x00\x00"])
}

fn pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", STANDARD.encode(der))
}

async fn assert_presented(certificate: &[u8], key: &str) {
    let server = Server::https(|_| Answer::ok()).await;
    let home = Home::with(server.cluster(), json!({"client-certificate": "me.crt", "client-key": "me.key"}));
    home.write(".kube/me.crt", pem("CERTIFICATE", certificate));
    home.write(".kube/me.key", key);
    get(&home.connect()).await.unwrap();
    assert_eq!(server.last().certificate.unwrap(), certificate);
}

#[tokio::test]
async fn an_x509_v1_client_certificate_is_presented() {
    let key = KeyPair::generate().unwrap();
    assert_presented(&version_1(&key), &key.serialize_pem()).await;
}

#[tokio::test]
async fn an_x509_v1_root_is_trusted() {
    let (root_key, key) = (KeyPair::generate().unwrap(), KeyPair::generate().unwrap());
    let authority = pem("CERTIFICATE", &version_1(&root_key));
    let mut root = CertificateParams::default();
    root.distinguished_name.push(DnType::CommonName, "old");
    let leaf = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let certificate = leaf.signed_by(&key, &Issuer::new(root, root_key)).unwrap().pem();
    assert_eq!(
        complaint(Keys { certificate, key: key.serialize_pem(), authority }, ConnectOptions::default()).await,
        None
    );
}

#[tokio::test]
async fn a_client_key_may_be_in_any_of_the_usual_forms() {
    const BEFORE_PKCS1_IN_PKCS8: usize = 26;
    let [p256, p521, ed25519, rsa] =
        [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ECDSA_P521_SHA512, &rcgen::PKCS_ED25519, &rcgen::PKCS_RSA_SHA256]
            .map(|algorithm| KeyPair::generate_for(algorithm).unwrap());
    let sec1 = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_ASN1_SIGNING, p256.serialized_der()).unwrap();
    let sec1 = pem("EC PRIVATE KEY", sec1.private_key().as_der().unwrap().as_ref());
    let parameters = pem("EC PARAMETERS", b"\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07");
    for (key, text) in [
        (&p256, sec1.clone()),
        (&p256, parameters + &sec1),
        (&p521, p521.serialize_pem()),
        (&ed25519, ed25519.serialize_pem()),
        (&rsa, rsa.serialize_pem()),
        (&rsa, pem("RSA PRIVATE KEY", &rsa.serialized_der()[BEFORE_PKCS1_IN_PKCS8..])),
    ] {
        assert_presented(CertificateParams::default().self_signed(key).unwrap().der(), &text).await;
    }
}

#[tokio::test]
async fn the_kubeconfig_may_name_the_certificate() {
    let server = Server::start(Some((&Keys::issue("api.test"), "h2")), |_| Answer::ok()).await;
    let mut cluster = server.cluster();
    cluster["tls-server-name"] = "api.test".into();
    assert_eq!(get(&Home::with(cluster, json!({})).connect()).await.unwrap().status, 200);
}
