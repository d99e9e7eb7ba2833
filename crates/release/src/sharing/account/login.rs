//! The names of an account, and the Secret that holds its password.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::Cluster;
use serde_json::{Map, Value, json};

use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::sharing::declaration::{AccountRule, Database};
use crate::sharing::names::{digest, label};

/// On all that is written for an account. Its value is the account's name.
pub(super) const LABEL: &str = "release.rk/account";
const FORMAT_ANNOTATION: &str = "release.rk/account-version";
const FORMAT: &str = "1";
/// The provider in which the Job has last succeeded, as `NAMESPACE/NAME`.
pub(super) const PROVIDER_ANNOTATION: &str = "release.rk/account-provider";
pub(super) const PASSWORD: &str = "password";
/// Of all that the Job has last succeeded with. It is among the data, since it would let one test a guessed password.
pub(super) const FINGERPRINT: &str = "fingerprint";

/// All of it follows from the app and the dependency. No name is read from the cluster, where whoever may edit the
/// Secret could put in the administrator's.
#[derive(Clone)]
pub(in crate::sharing) struct Login {
    /// Of both the database and the user.
    pub(super) name: String,
    pub(super) secret: String,
    pub(super) namespace: String,
}

impl Login {
    pub(in crate::sharing) fn of(app: &ReleaseId, dependency: &str) -> Self {
        // MySQL allows a user 32 characters. The prefix avoids `pg_`, which is reserved, and `test_`, which is open to all.
        let readable: String = label(&app.name).replace('-', "_").chars().take(18).collect();
        let unique = digest([&app.namespace, &app.name, dependency]);
        Self {
            name: format!("rk_{readable}_{}", &unique[..10]),
            secret: format!("{}-{}-account", app.name, label(dependency)),
            namespace: app.namespace.clone(),
        }
    }

    /// What the templates of `values` see as `.Account`.
    pub(in crate::sharing) fn described(&self) -> Value {
        json!({"Database": self.name, "User": self.name, "Secret": self.secret})
    }

    /// Of the Job, and of the Secret that it reads.
    pub(super) fn job_name(&self) -> String {
        self.name.replace('_', "-")
    }

    pub(super) fn has_marked(&self, object: &Value) -> bool {
        object["metadata"]["labels"][LABEL] == self.name.as_str()
    }

    pub(super) fn metadata(&self, name: &str, namespace: &str) -> Value {
        let (labels, annotations) = (json!({LABEL: self.name}), json!({FORMAT_ANNOTATION: FORMAT}));
        json!({"name": name, "namespace": namespace, "labels": labels, "annotations": annotations})
    }

    pub(super) async fn live_secret(&self, cluster: &Cluster) -> Result<Option<Value>> {
        Ok(cluster.collection("v1", "Secret").await?.in_namespace(Some(&self.namespace)).get(&self.secret).await?)
    }

    /// The provider that has the account's data, if `app` has had the account before.
    pub(in crate::sharing) async fn provider(&self, cluster: &Cluster, app: &ReleaseId) -> Result<Option<ReleaseId>> {
        let Some(live) = self.live_secret(cluster).await?.filter(|live| self.has_marked(live)) else { return Ok(None) };
        let Some(text) = live["metadata"]["annotations"][PROVIDER_ANNOTATION].as_str() else { return Ok(None) };
        let during = format!("cannot read {PROVIDER_ANNOTATION} of secret/{}", self.secret);
        app.resolve(text).map(Some).map_err(|error| error.during(during))
    }

    /// The password of the `live` Secret, or a new one; in base64.
    pub(super) fn password(&self, live: Option<&Value>) -> Result<String> {
        let Some(live) = live else { return generated() };
        let Self { secret, namespace, .. } = self;
        if !self.has_marked(live) {
            let message = format!("secret/{secret} in {namespace} exists, and is not this app's account");
            return Err(Error::new(ErrorKind::Refused, message).hint("rename that Secret, or the release"));
        }
        if live["metadata"]["annotations"][FORMAT_ANNOTATION].as_str().is_some_and(|format| format != FORMAT) {
            let message = format!("secret/{secret} in {namespace} has a format that this rk does not know");
            return Err(Error::new(ErrorKind::Corrupt, message).hint("use a newer rk"));
        }
        live["data"][PASSWORD].as_str().filter(|it| !it.is_empty()).map_or_else(generated, |it| Ok(it.into()))
    }

    /// The keys of its Secret, with the password wherever charts look for it.
    pub(super) fn data(&self, rule: &AccountRule, password: &str) -> Map<String, Value> {
        let of_kind = (rule.kind == Some(Database::Mysql)).then_some("mariadb-password");
        let usual = [PASSWORD, "db-password"].into_iter().chain(of_kind);
        let passwords = usual.chain(rule.password_keys.iter().map(String::as_str)).map(|key| (key, password.into()));
        let names = ["database", "username"].map(|key| (key, STANDARD.encode(&self.name)));
        passwords.chain(names).map(|(key, value): (_, String)| (key.to_owned(), value.into())).collect()
    }
}

/// Only letters and digits, since apps put their passwords into URLs and files without escaping them.
fn generated() -> Result<String> {
    let mut password = Vec::new();
    while password.len() < 32 {
        let mut bytes = [0; 64];
        aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Error::new(ErrorKind::Cluster, "cannot draw a password"))?;
        password.extend(bytes.into_iter().filter(u8::is_ascii_alphanumeric));
    }
    Ok(STANDARD.encode(&password[..32]))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::id::Driver;

    fn name(namespace: &str, release: &str, dependency: &str) -> String {
        Login::of(&ReleaseId::new(release, namespace, Driver::Secret).unwrap(), dependency).name
    }

    #[test]
    fn names_that_read_alike_get_accounts_of_their_own() {
        let long = "a".repeat(52);
        let names = [
            name("a", "b-c", "db"),
            name("a", "b.c", "db"),
            name("a", "b-c", "'; DROP"),
            name("a-b", "c", "db"),
            name("a", &format!("{long}1"), "db"),
            name("a", &format!("{long}2"), "db"),
        ];
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
        for name in names {
            assert!(name.len() <= 32 && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_'), "{name}");
        }
    }

    /// Another name would part every app from its data.
    #[test]
    fn a_name_never_changes() {
        assert_eq!(name("team", "login", "postgresql"), "rk_login_857c625f88");
    }
}
