//! Output that differs each time. What is fixed is in `cases/crypto.txt`.

use rk_template::Str;
use x509_parser::prelude::{GeneralName, Pem};

use crate::host;

fn render(template: &str) -> Str {
    host::render(template).unwrap()
}

#[test]
fn random_text_has_its_shape_and_differs_each_time() {
    for (call, shape) in [
        ("randAlpha 300", "[A-Za-z]{300}"),
        ("randNumeric 40", "[0-9]{40}"),
        ("randAlphaNum 40", "[A-Za-z0-9]{40}"),
        ("randAscii 40", "[ -~]{40}"),
        ("randBytes 30", "[A-Za-z0-9+/]{40}"),
        ("randInt 1000000000000 10000000000000", "[0-9]{13}"),
        ("shuffle `abcdefghijklmnopqrstuvwxyz`", "[a-z]{26}"),
        ("uuidv4", "[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"),
        ("encryptAES `key` `text`", "[A-Za-z0-9+/]{43}="),
    ] {
        let [first, second] = [(); 2].map(|()| render(&format!("{{{{ {call} }}}}")).to_string());
        assert!(regex::Regex::new(&format!("^{shape}$")).unwrap().is_match(&first), "{call}: {first}");
        assert_ne!(first, second, "{call}");
    }
}

#[test]
fn htpasswd_verifies() {
    let line = render("{{ htpasswd `ann` `word` }}").to_string();
    assert!(line.starts_with("ann:$2a$10$"));
    assert!(bcrypt::verify("word", &line["ann:".len()..]).unwrap());
}

#[test]
fn an_authority_of_each_kind_signs_a_certificate() {
    for (authority, key_label) in [
        ("genCA `root` 365", "RSA PRIVATE KEY"),
        ("genCAWithKey `root` 365 (genPrivateKey `ecdsa`)", "EC PRIVATE KEY"),
        ("genCAWithKey `root` 365 (genPrivateKey `ed25519`)", "PRIVATE KEY"),
    ] {
        let output = render(&format!(
            "{{{{ $ca := {authority} }}}}{{{{ $ca = buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}}}{{{{ $ca.Cert }}}}\
             {{{{ (genSignedCert `web` (list `127.0.0.1`) (list `*.web.test`) 30 $ca).Cert }}}}{{{{ $ca.Key }}}}"
        ));
        assert!(output.to_string().ends_with(&format!("-----END {key_label}-----\n")));
        let blocks: Vec<_> = Pem::iter_from_buffer(&output).take(2).map(Result::unwrap).collect();
        let (root, leaf) = (blocks[0].parse_x509().unwrap(), blocks[1].parse_x509().unwrap());

        leaf.verify_signature(Some(root.public_key())).unwrap();
        assert_eq!((root.is_ca(), leaf.is_ca()), (true, false));
        assert_eq!((leaf.subject().to_string().as_str(), leaf.issuer()), ("CN=web", root.subject()));
        assert_eq!(leaf.validity().not_after.timestamp() - leaf.validity().not_before.timestamp(), 30 * 86_400);
        let extensions: Vec<_> = leaf.iter_extensions().map(|extension| extension.oid.to_string()).collect();
        assert_eq!(extensions, ["2.5.29.15", "2.5.29.37", "2.5.29.19", "2.5.29.35", "2.5.29.17"], "Go's order");
        let names = &leaf.subject_alternative_name().unwrap().unwrap().value.general_names;
        assert_eq!(names, &[GeneralName::DNSName("*.web.test"), GeneralName::IPAddress(&[127, 0, 0, 1])]);
    }
}

#[test]
fn no_key_is_given_out_twice() {
    let call = "(genCA `a` 1).Key (genSelfSignedCert `b` nil nil 1).Key";
    assert_eq!(render(&format!("{{{{ list {call} {call} | uniq | len }}}}")), "4");
}
