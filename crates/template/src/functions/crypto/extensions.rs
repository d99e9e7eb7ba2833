//! A certificate's extensions. `rcgen` can write them, but adds one and has another order than Go, which tools show.

use std::net::IpAddr;

use rcgen::CustomExtension;
use yasna::models::ObjectIdentifier;
use yasna::{DERWriter, Tag};

pub(super) enum Role {
    Authority,
    Leaf(Vec<Name>),
}

pub(super) enum Name {
    Host(String),
    Ip(IpAddr),
}

// The last arc of each identifier under 2.5.29.
const SUBJECT_KEY_ID: u64 = 14;
const KEY_USAGE: u64 = 15;
const ALTERNATIVE_NAMES: u64 = 17;
const BASIC_CONSTRAINTS: u64 = 19;
const AUTHORITY_KEY_ID: u64 = 35;
const EXTENDED_KEY_USAGE: u64 = 37;

const SERVER_AND_CLIENT: [[u64; 9]; 2] = [[1, 3, 6, 1, 5, 5, 7, 3, 1], [1, 3, 6, 1, 5, 5, 7, 3, 2]];

const SIGN_AND_ENCIPHER: u8 = 0b1010_0000;
const SIGN_CERTIFICATES: u8 = 0b0000_0100;

pub(super) fn of(role: &Role, has_subject: bool, key_id: &[u8], signer_key_id: Option<&[u8]>) -> Vec<CustomExtension> {
    let is_authority = matches!(role, Role::Authority);
    let usage = SIGN_AND_ENCIPHER | if is_authority { SIGN_CERTIFICATES } else { 0 };
    let mut all = vec![
        extension(KEY_USAGE, true, |der| der.write_bitvec_bytes(&[usage], 8 - usage.trailing_zeros() as usize)),
        sequence(EXTENDED_KEY_USAGE, false, SERVER_AND_CLIENT, |der, purpose| {
            der.write_oid(&ObjectIdentifier::from_slice(&purpose))
        }),
        sequence(BASIC_CONSTRAINTS, true, is_authority.then_some(true), |der, flag| der.write_bool(flag)),
    ];
    if signer_key_id.is_some() {
        all.push(sequence(AUTHORITY_KEY_ID, false, signer_key_id, |der, id| write_tagged(der, 0, id)));
    }
    match role {
        Role::Authority => all.push(extension(SUBJECT_KEY_ID, false, |der| der.write_bytes(key_id))),
        Role::Leaf(names) if names.is_empty() => {}
        Role::Leaf(names) => all.push(sequence(ALTERNATIVE_NAMES, !has_subject, names, |der, name| match name {
            Name::Host(host) => write_tagged(der, 2, host.as_bytes()),
            Name::Ip(IpAddr::V4(address)) => write_tagged(der, 7, &address.octets()),
            Name::Ip(IpAddr::V6(address)) => write_tagged(der, 7, &address.octets()),
        })),
    }
    all
}

fn extension(arc: u64, critical: bool, write: impl FnOnce(DERWriter)) -> CustomExtension {
    let mut extension = CustomExtension::from_oid_content(&[2, 5, 29, arc], yasna::construct_der(write));
    extension.set_criticality(critical);
    extension
}

fn sequence<T>(
    arc: u64,
    critical: bool,
    items: impl IntoIterator<Item = T>,
    write: fn(DERWriter, T),
) -> CustomExtension {
    extension(arc, critical, |der| {
        der.write_sequence(|members| items.into_iter().for_each(|item| write(members.next(), item)))
    })
}

fn write_tagged(der: DERWriter, tag: u64, bytes: &[u8]) {
    der.write_tagged_implicit(Tag::context(tag), |der| der.write_bytes(bytes));
}
