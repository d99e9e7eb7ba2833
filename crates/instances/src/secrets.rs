//! Generates a cluster's passwords and its UID, unless their Secrets exist.

use aws_lc_rs::rand;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::json::text;
use crate::labels;
use crate::live::Live;
use crate::problem::{Error, ErrorKind, Findings, Problem};
use crate::render::{Cluster, Content, Generated, Object, Policy};

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// What a cluster's generated Secrets amount to, given those that exist.
#[derive(Default)]
pub(crate) struct Secrets {
    /// Those that have to be created.
    pub(crate) new: Vec<Object>,
    pub(crate) uid: Option<String>,
}

impl Secrets {
    pub(crate) fn of(cluster: &Cluster, live: &Live) -> Result<Self, Error> {
        let (mut secrets, mut findings) = (Self::default(), Findings::default());
        let stored = |it: &Generated| live.other("Secret", it.secret.name()).and_then(|secret| value_of(secret, it));
        let mut passwords: Vec<_> =
            cluster.generated.iter().filter_map(|it| Some((seeded(it)?, stored(it)?))).collect();

        for generated in &cluster.generated {
            let value = if let Some(secret) = live.other("Secret", generated.secret.name()) {
                check_existing(secret, generated, cluster, &mut findings);
                stored(generated).unwrap_or_default()
            } else if comes_too_late(generated, cluster, live, &mut findings) {
                continue;
            } else {
                let shared = passwords.iter().find(|(policy, _)| Some(*policy) == seeded(generated));
                let value = match (shared, &generated.content) {
                    (Some((_, password)), _) => password.clone(),
                    (None, Content::Account { policy, .. }) => password(policy)?,
                    (None, Content::Uid) => uid()?,
                };
                passwords.extend(seeded(generated).map(|policy| (policy, value.clone())));
                secrets.new.push(filled(generated, &value));
                value
            };
            if matches!(generated.content, Content::Uid) {
                secrets.uid = Some(value);
            }
        }
        findings.verdict(ErrorKind::Refused).map(|()| secrets)
    }
}

fn key_of(generated: &Generated) -> &'static str {
    if matches!(generated.content, Content::Uid) { "uid" } else { "password" }
}

fn value_of(secret: &Value, generated: &Generated) -> Option<String> {
    let bytes = STANDARD.decode(secret["data"][key_of(generated)].as_str()?).ok()?;
    String::from_utf8(bytes).ok()
}

fn seeded(generated: &Generated) -> Option<&Policy> {
    match &generated.content {
        Content::Account { policy, .. } if !policy.seed.is_empty() => Some(policy),
        _ => None,
    }
}

/// It is immutable, so that of two simultaneous first applies the later cannot replace the password of the earlier.
fn filled(generated: &Generated, value: &str) -> Object {
    let mut secret = generated.secret.clone();
    secret.value["immutable"] = true.into();
    secret.value["data"] = json!({key_of(generated): STANDARD.encode(value)});
    if let Content::Account { name, .. } = &generated.content {
        secret.value["data"]["username"] = STANDARD.encode(name).into();
    }
    secret
}

fn check_existing(secret: &Value, generated: &Generated, cluster: &Cluster, findings: &mut Findings) {
    let name = generated.secret.name();
    let lacks_user =
        matches!(generated.content, Content::Account { .. }) && text(&secret["data"]["username"]).is_empty();
    let message = match labels::cluster_of(secret) {
        Some(owner) if owner != cluster.name() => {
            format!("names collide: the Secret {name} exists, and belongs to the cluster {owner:?}")
        }
        _ if value_of(secret, generated).is_none() => format!("the Secret {name} has no key {}", key_of(generated)),
        _ if lacks_user => format!("the Secret {name} has no key username"),
        _ => return,
    };
    findings.refuse(Problem::new(message, generated.secret.origin.clone()));
}

/// Whether the account's component has data already. A database takes its password at its first start, so a new one
/// would not open that data. This is an error if a Pod reads the Secret.
fn comes_too_late(generated: &Generated, cluster: &Cluster, live: &Live, findings: &mut Findings) -> bool {
    let Content::Account { name: account, .. } = &generated.content else { return false };
    let (name, component) = (generated.secret.name(), labels::label(generated.secret.value(), labels::COMPONENT));
    let sets = cluster.objects().iter().filter(|it| it.kind() == "StatefulSet").map(Object::value);
    let mut own = sets.clone().filter(|set| labels::label(set, labels::COMPONENT) == component);
    let Some(claim) = own.find_map(|set| live.a_claim_of(set)) else { return false };
    if sets.map(|set| set["spec"].to_string()).any(|spec| spec.contains(&format!("\"{name}\""))) {
        let message = format!("the volume claim {claim} exists, but the Secret {name} with its password does not");
        let hint = format!(
            "restore that Secret, with the keys username ({account}) and password, or name another in the secretRef of the component's systemAccounts"
        );
        findings.refuse(Problem::new(message, generated.secret.origin.clone()).with_hint(hint));
    }
    true
}

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    rand::fill(&mut bytes).map_err(|_| Error::new(ErrorKind::Refused, "the system gives no random numbers"))?;
    Ok(bytes)
}

/// A number below `bound`. With 128 bits, the remainder's bias is too small to matter.
fn below(bound: usize) -> Result<usize, Error> {
    Ok((u128::from_le_bytes(random()?) % bound.max(1) as u128) as usize)
}

fn password(policy: &Policy) -> Result<String, Error> {
    let both = [LOWER, UPPER].concat();
    let one_of_each = u64::from(policy.letters >= 2);
    let letters: &[(&str, u64)] = match policy.letter_case.as_str() {
        "LowerCases" => &[(LOWER, policy.letters)],
        "UpperCases" => &[(UPPER, policy.letters)],
        _ => &[(LOWER, one_of_each), (UPPER, one_of_each), (&both, policy.letters - 2 * one_of_each)],
    };
    let mut password = Vec::new();
    for (alphabet, count) in
        letters.iter().chain(&[("0123456789", policy.digits), (&policy.symbol_characters, policy.symbols)])
    {
        for _ in 0..*count {
            if let Some(character) = alphabet.chars().nth(below(alphabet.chars().count())?) {
                password.insert(below(password.len() + 1)?, character);
            }
        }
    }
    Ok(password.into_iter().collect())
}

/// A random UUID, as Kubernetes gives its objects. Some add-ons make a secret of it, so it is not derived from names.
fn uid() -> Result<String, Error> {
    let mut bytes = random::<16>()?;
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    Ok([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
