//! Finds the provider's server, and where it has its administrator's password from.
//!
//! It goes by the variables that the official images and Bitnami's read, so it needs to know no chart.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::Cluster;
use serde_json::{Value, json};

use crate::error::{Error, ErrorKind, Result};
use crate::manifest;
use crate::sharing::declaration::Database;
use crate::sharing::provider::Provider;
use crate::sharing::workload::{Workload, items};

/// Where a variable's value is.
#[derive(Debug, PartialEq)]
pub(super) enum Source {
    Text(String),
    /// A variable's `valueFrom`.
    Reference(Value),
}

pub(super) struct Administrator<'a> {
    pub(super) workload: &'a Workload,
    pub(super) container: &'a Value,
    pub(super) user: Source,
    pub(super) password: Source,
}

/// A variable with a password, those that may name its user, and who that is otherwise.
type Convention = (&'static str, &'static [&'static str], &'static str);

fn conventions(kind: Database) -> &'static [Convention] {
    const USERS: &[&str] = &["POSTGRES_USER", "POSTGRESQL_USERNAME"];
    match kind {
        Database::Postgresql => &[
            ("POSTGRES_POSTGRES_PASSWORD", &[], "postgres"),
            ("POSTGRESQL_POSTGRES_PASSWORD", &[], "postgres"),
            ("POSTGRES_PASSWORD", USERS, "postgres"),
            ("POSTGRESQL_PASSWORD", USERS, "postgres"),
        ],
        Database::Mysql => &[
            ("MARIADB_ROOT_PASSWORD", &["MARIADB_ROOT_USER"], "root"),
            ("MYSQL_ROOT_PASSWORD", &["MYSQL_ROOT_USER"], "root"),
        ],
    }
}

pub(super) async fn find<'a>(cluster: &Cluster, provider: &'a Provider, kind: Database) -> Result<Administrator<'a>> {
    for workload in provider.servers() {
        for container in items(&workload.pod()["containers"]) {
            let imports = imports(cluster, provider, container).await?;
            let variables = Variables { pod: workload.pod(), container, imports };
            for (password, users, default) in conventions(kind) {
                let Some(password) = variables.find(password) else { continue };
                let user = users.iter().find_map(|user| variables.find(user));
                let user = user.unwrap_or_else(|| Source::Text((*default).into()));
                return Ok(Administrator { workload, container, user, password });
            }
        }
    }
    let names: Vec<_> = conventions(kind).iter().map(|(password, ..)| *password).collect();
    let message = format!("no container of the provider {} has an administrator's password", provider.release);
    Err(Error::new(ErrorKind::Refused, message)
        .hint(format!("rk looks for {}, also as a file from a Secret", names.join(", ")))
        .hint("for any other server, state the Job in the sharing file, as account.job"))
}

/// The variables that `envFrom` gives a container, the one that counts last.
async fn imports(cluster: &Cluster, provider: &Provider, container: &Value) -> Result<Vec<(String, Value)>> {
    let mut found = Vec::new();
    for import in items(&container["envFrom"]) {
        for (kind, field) in [("Secret", "secret"), ("ConfigMap", "configMap")] {
            let Some(name) = import[format!("{field}Ref")]["name"].as_str() else { continue };
            let mut own = manifest::readable_objects(provider.record.manifest());
            let object = match own.find(|it| it.kind() == kind && it.name() == Some(name)) {
                Some(own) => own.value().clone(),
                None => {
                    let live = cluster.collection("v1", kind).await?.in_namespace(Some(&provider.release.namespace));
                    live.get(name).await?.unwrap_or_default()
                }
            };
            let entries = ["data", "stringData"].into_iter().filter_map(|it| object[it].as_object()).flatten();
            for (key, _) in entries.filter(|(_, value)| *value != "") {
                let variable = format!("{}{key}", import["prefix"].as_str().unwrap_or_default());
                found.push((variable, json!({format!("{field}KeyRef"): {"name": name, "key": key}})));
            }
        }
    }
    Ok(found)
}

struct Variables<'a> {
    pod: &'a Value,
    container: &'a Value,
    imports: Vec<(String, Value)>,
}

impl Variables<'_> {
    fn find(&self, name: &str) -> Option<Source> {
        self.direct(name).or_else(|| match self.direct(&format!("{name}_FILE"))? {
            Source::Text(path) => self.file(&path),
            Source::Reference(_) => None,
        })
    }

    fn direct(&self, name: &str) -> Option<Source> {
        let Some(variable) = items(&self.container["env"]).iter().rfind(|it| it["name"] == name) else {
            return self.imports.iter().rfind(|(it, _)| it == name).map(|(_, from)| Source::Reference(from.clone()));
        };
        if variable["valueFrom"].is_object() {
            return Some(Source::Reference(variable["valueFrom"].clone()));
        }
        // The kubelet reads `$$` as one `$`.
        variable["value"].as_str().filter(|it| !it.is_empty()).map(|text| Source::Text(text.replace("$$", "$")))
    }

    /// The key of the Secret that is mounted at `path`.
    fn file(&self, path: &str) -> Option<Source> {
        let mounts = items(&self.container["volumeMounts"]).iter().filter_map(|mount| {
            let rest = path.strip_prefix(mount["mountPath"].as_str()?.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/')).then_some((mount, rest))
        });
        let (mount, rest) = mounts.min_by_key(|(_, rest)| rest.len())?;
        let within = format!("{}{rest}", mount["subPath"].as_str().unwrap_or_default());
        let within = within.trim_start_matches('/');

        let volume = items(&self.pod["volumes"]).iter().find(|it| it["name"] == mount["name"])?;
        let projected = items(&volume["projected"]["sources"]).iter().map(|it| &it["secret"]);
        let secrets: Vec<_> = projected.chain([&volume["secret"]]).filter(|it| it.is_object()).collect();
        let listed = secrets.iter().find_map(|secret| {
            Some((secret, items(&secret["items"]).iter().find(|item| item["path"] == within)?["key"].as_str()?))
        });
        let whole = || Some((secrets.iter().find(|secret| items(&secret["items"]).is_empty())?, within));
        let (secret, key) = listed.or_else(whole)?;
        let name = secret["secretName"].as_str().or(secret["name"].as_str())?;
        Some(Source::Reference(json!({"secretKeyRef": {"name": name, "key": key}})))
    }
}

impl Source {
    /// As the Job's variable `name`. A text goes into the `data` of the Job's `secret`, so that no preview shows it.
    pub(super) fn into_variable(self, name: &str, secret: &str, data: &mut serde_json::Map<String, Value>) -> Value {
        let from = match self {
            Self::Reference(from) => from,
            Self::Text(text) => {
                data.insert(name.into(), STANDARD.encode(text).into());
                json!({"secretKeyRef": {"name": secret, "key": name}})
            }
        };
        json!({"name": name, "valueFrom": from})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_leads_to_the_key_that_is_mounted_there() {
        let renamed = json!([{"key": "root", "path": "pw"}]);
        let projected =
            json!({"sources": [{"secret": {"name": "other"}}, {"secret": {"name": "db", "items": renamed}}]});
        for (mount, volume, key) in [
            (json!({"mountPath": "/run/db/"}), json!({"secret": {"secretName": "db"}}), Some("pw")),
            (json!({"mountPath": "/run/db"}), json!({"secret": {"secretName": "db", "items": renamed}}), Some("root")),
            (json!({"mountPath": "/run/db/pw", "subPath": "x"}), json!({"secret": {"secretName": "db"}}), Some("x")),
            (json!({"mountPath": "/run/db"}), json!({"projected": projected}), Some("root")),
            (json!({"mountPath": "/run/d"}), json!({"secret": {"secretName": "db"}}), None),
            (json!({"mountPath": "/run/db"}), json!({"emptyDir": {}}), None),
        ] {
            let container = json!({"env": [{"name": "PW_FILE", "value": "/run/db/pw"}], "volumeMounts": [mount]});
            let variables =
                Variables { pod: &json!({"volumes": [volume]}), container: &container, imports: Vec::new() };
            let expected = key.map(|key| Source::Reference(json!({"secretKeyRef": {"name": "db", "key": key}})));
            assert_eq!(variables.find("PW"), expected, "{mount} {volume}");
        }
    }
}
