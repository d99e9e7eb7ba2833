//! Generates a cluster's passwords and its UID, unless their Secrets exist.

mod lost;
mod random;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_core::Diagnostic;
use serde_json::{Value, json};

use crate::json::text;
use crate::labels;
use crate::live::Live;
use crate::problem::{Error, ErrorKind, Findings, Problem};
use crate::render::{Cluster, Content, Generated, Object, Policy};

/// What a cluster's generated Secrets amount to, given those that exist.
#[derive(Default)]
pub(crate) struct Secrets {
    /// Those that have to be created.
    pub(crate) new: Vec<Object>,
    pub(crate) uid: Option<String>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Secrets {
    pub(crate) fn of(cluster: &Cluster, live: &Live) -> Result<Self, Error> {
        let (mut secrets, mut findings) = (Self::default(), Findings::default());
        let stored = |it: &Generated| live.other("Secret", it.secret.name()).and_then(|secret| value_of(secret, it));
        let mut passwords: Vec<_> =
            cluster.generated.iter().filter_map(|it| Some((seeded(it)?, stored(it)?))).collect();

        for generated in &cluster.generated {
            let existing = live.other("Secret", generated.secret.name());
            if let Some(secret) = existing {
                check_existing(secret, generated, cluster, &mut findings);
            }
            match &generated.content {
                Content::Uid if existing.is_some() => {
                    secrets.uid = stored(generated);
                    lost::check_uid_is_the_same(
                        &generated.secret,
                        secrets.uid.as_deref(),
                        cluster,
                        live,
                        &mut findings,
                    );
                }
                Content::Uid => secrets.add_uid(generated, cluster, live, &mut findings)?,
                Content::Account { .. } if existing.is_some() => {}
                Content::Account { name, policy } => {
                    if lost::password_comes_too_late(&generated.secret, name, cluster, live, &mut findings) {
                        continue;
                    }
                    let shared = passwords.iter().find(|(policy, _)| Some(*policy) == seeded(generated));
                    let password = shared.map_or_else(|| random::password(policy), |(_, it)| Ok(it.clone()))?;
                    secrets.new.push(filled(generated, &password));
                    passwords.extend(seeded(generated).map(|policy| (policy, password)));
                }
            }
        }
        findings.verdict(ErrorKind::Refused).map(|()| secrets)
    }

    /// Makes the Secret of the UID, with the UID that the cluster runs with if it has one.
    fn add_uid(
        &mut self,
        generated: &Generated,
        cluster: &Cluster,
        live: &Live,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let uid = if let Some((set, uid)) = lost::running_uid(cluster, live) {
            let name = generated.secret.name();
            let message =
                format!("the Secret {name} is missing, so the cluster's UID is taken from the StatefulSet {set}");
            self.warnings.push(Diagnostic::new(message));
            uid.to_owned()
        } else {
            lost::check_no_data_has_a_uid(&generated.secret, cluster, live, findings);
            random::uid()?
        };
        self.new.push(filled(generated, &uid));
        self.uid = Some(uid);
        Ok(())
    }
}

fn key_of(generated: &Generated) -> &'static str {
    if matches!(generated.content, Content::Uid) { "uid" } else { "password" }
}

fn value_of(secret: &Value, generated: &Generated) -> Option<String> {
    let bytes = STANDARD.decode(secret["data"][key_of(generated)].as_str()?).ok()?;
    String::from_utf8(bytes).ok().filter(|it| !it.is_empty() || !matches!(generated.content, Content::Uid))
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
