//! Where the engine departs from Go on purpose.

use num_bigint::BigUint;

use crate::host;

/// The output of an action, or the message of its error.
fn outcome(action: &str) -> String {
    host::render(&format!("{{{{ {action} }}}}")).map_or_else(|error| error.message().to_owned(), |it| it.to_string())
}

#[test]
fn keys_and_values_come_in_byte_order() {
    assert_eq!(outcome("keys (dict `b` 1 `a` 2 `B` 3) (dict `A` 4)"), "[B a b A]");
    assert_eq!(outcome("values (dict `b` 1 `a` 2 `B` 3)"), "[3 2 1]");
}

#[test]
fn now_has_no_monotonic_reading() {
    assert_eq!(outcome("now | toString | splitList ` ` | len"), "4");
}

#[test]
fn no_pattern_matches_a_byte_that_is_not_utf8() {
    assert_eq!(outcome(r#"regexReplaceAll "." "a\xffb" "x" | quote"#), r#""x\xffx""#);
    assert_eq!(outcome(r#"regexMatch "[^a]" "\xff""#), "false");
}

#[test]
fn patterns_have_other_bounds() {
    assert_eq!(outcome(r"mustRegexMatch `\p{Emoji}|(a{40}){40}` `☺`"), "true");
    assert!(outcome(r"mustRegexMatch `\pL{1000}` `a`").contains("expression too large"));
    assert!(outcome(r"mustRegexMatch `\x{d800}` `a`").contains("invalid escape sequence"));
}

#[test]
fn a_small_rsa_key_and_a_dsa_key_are_refused() {
    let pem = |label: &str, numbers: &[&BigUint]| {
        let der = yasna::construct_der(|writer| {
            writer.write_sequence(|fields| {
                fields.next().write_u8(0);
                numbers.iter().for_each(|number| fields.next().write_bigint_bytes(&number.to_bytes_be(), true));
            });
        });
        pem::encode(&pem::Pem::new(label, der))
    };
    // A sound key of 1,128 bits, from two Mersenne primes.
    let (one, e) = (BigUint::from(1u8), BigUint::from(65_537u32));
    let (p, q) = ((&one << 607u32) - &one, (&one << 521u32) - &one);
    let d = e.modinv(&((&p - &one) * (&q - &one))).unwrap();
    let rsa = [&(&p * &q), &e, &d, &p, &q, &(&d % (&p - &one)), &(&d % (&q - &one)), &q.modinv(&p).unwrap()];
    for key in [pem("RSA PRIVATE KEY", &rsa), pem("DSA PRIVATE KEY", &[&p, &q, &e, &e, &one])] {
        let refusal = outcome(&format!("genCAWithKey `root` 1 `{key}`"));
        assert!(refusal.ends_with("not an RSA key of 2048 bits or more, nor an ECDSA or Ed25519 key"), "{refusal}");
    }
}

#[test]
fn nothing_shows_an_address_or_the_inside_of_a_time() {
    assert_eq!(outcome("printf `%p` (list 1)"), "%!p([]interface {}=[1])");
    assert!(outcome("printf `%d` (toDate `2006` `2020`).UTC").starts_with("%!d(time.Time=20"));
    assert!(outcome("printf `%#v` (toDate `2006` `2020`).UTC").ends_with(" +0000 UTC\""));
}

#[test]
fn a_slice_ends_at_its_length() {
    assert!(outcome("slice (slice (list 1 2 3) 0 1) 0 3").ends_with("slice index out of bounds"));
}

#[test]
fn times_and_versions_lack_the_methods_for_programs() {
    for action in ["now.MarshalJSON", "now.AppendFormat", "now.IsDST", "(semver `1.2.3`).Scan `1`"] {
        assert!(outcome(action).starts_with("can't evaluate field"), "{action}");
    }
}
