//! What `sharing.yaml` says.

use std::fmt;

use rk_chart::{Chart, Dependency, values_key};
use rk_core::{Remedy, Segment, hint};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::field::Field;
use super::templates::{self, Fault, Reader};
use crate::error::{Error, ErrorKind, Result};

/// Also that of a file that states none.
const FORMAT: u32 = 1;

/// How far a provider is looked for, or offered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// Within one namespace.
    #[default]
    Namespace,
    /// In all namespaces.
    Cluster,
}

/// One entry of `dependencies`. A consumer's record keeps it.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Declaration {
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) images: Vec<Image>,
    pub(super) scope: Scope,
    pub(super) secret_keys: Vec<String>,
    pub(super) values: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) account: Option<AccountRule>,
    #[serde(skip)]
    at: Option<Field>,
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Image {
    pub(super) repository: String,
    pub(super) version: Option<String>,
}

/// How a consumer gets an account of its own: by rk's Job for a `kind` of database, or by the file's `job`.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct AccountRule {
    pub(super) kind: Option<Database>,
    job: Value,
    /// Further keys under which the account's Secret has the password.
    pub(super) password_keys: Vec<String>,
    /// Further keys of the dependency's values that set up the login of a private copy.
    replaces: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Database {
    Postgresql,
    Mysql,
}

/// What a consumer needs of a provider.
#[derive(Clone, Copy)]
pub(super) struct Needs<'a> {
    pub(super) chart: &'a str,
    /// Of the chart's versions.
    pub(super) range: &'a str,
    pub(super) declaration: &'a Declaration,
}

pub(super) fn read(name: &str, content: &[u8]) -> Result<Vec<Declaration>> {
    let mut declarations = Vec::<Declaration>::new();
    for root in Field::roots(name, content)? {
        let format = root.get("formatVersion");
        if !format.value().is_null() && format.value() != FORMAT {
            return Err(format.error(&format!("must be {FORMAT}")).hint("a newer rk may read this file"));
        }
        for entry in root.with_keys(&["dependencies", "formatVersion"])?.get("dependencies").items()? {
            let declaration = Declaration::read(&entry)?;
            if declarations.iter().any(|earlier| earlier.name == declaration.name) {
                return Err(entry.get("name").error("names a dependency for the second time"));
            }
            declarations.push(declaration);
        }
    }
    Ok(declarations)
}

impl Declaration {
    fn read(entry: &Field) -> Result<Self> {
        entry.with_keys(&["name", "version", "images", "scope", "secretKeys", "values", "account"])?;
        let image = |image: &Field| {
            image.with_keys(&["repository", "version"])?;
            Ok(Image { repository: image.get("repository").required()?, version: image.get("version").range()? })
        };
        let scope = match entry.get("scope").text()?.as_deref() {
            None | Some("namespace") => Scope::Namespace,
            Some("cluster") => Scope::Cluster,
            Some(_) => return Err(entry.get("scope").error("must be namespace or cluster")),
        };
        let declaration = Self {
            name: entry.get("name").required()?,
            version: entry.get("version").range()?,
            images: entry.get("images").items()?.iter().map(image).collect::<Result<_>>()?,
            scope,
            secret_keys: entry.get("secretKeys").items()?.iter().map(Field::required).collect::<Result<_>>()?,
            values: entry.get("values").value().clone(),
            account: AccountRule::read(&entry.get("account"))?,
            at: Some(entry.clone()),
        };
        if !declaration.values.is_object() && !declaration.values.is_null() {
            return Err(entry.get("values").error("must be a map of the app's values"));
        }
        let mut reader = Reader::App;
        if let Some(account) = &declaration.account {
            if !declaration.secret_keys.is_empty() {
                let problem = "asks for the provider's Secrets, which an app with an account does not get";
                return Err(entry.get("secretKeys").error(problem).hint("account.passwordKeys names keys of its own"));
            }
            templates::check(&account.job, Reader::Job).map_err(|it| declaration.fault_in(&["account", "job"], it))?;
            reader = Reader::AppWithAccount;
        }
        templates::check(&declaration.values, reader).map_err(|fault| declaration.fault_in(&["values"], fault))?;
        Ok(declaration)
    }

    /// The values that it gives the app.
    pub(super) fn filled(&self, data: &Value) -> Result<Map<String, Value>> {
        match templates::fill(&self.values, data) {
            Ok(Value::Object(values)) => Ok(values),
            Ok(_) => Ok(Map::new()),
            Err(fault) => Err(self.fault_in(&["values"], fault)),
        }
    }

    /// The Job that it states for its account.
    pub(super) fn filled_job(&self, data: &Value) -> Result<Value> {
        let job = self.account.as_ref().map_or(&Value::Null, |account| &account.job);
        templates::fill(job, data).map_err(|fault| self.fault_in(&["account", "job"], fault))
    }

    fn fault_in(&self, field: &[&str], fault: Fault) -> Error {
        self.error_at(&Vec::from_iter(field.iter().map(|key| (*key).into()).chain(fault.path)), &fault.problem)
    }

    /// The chart's dependency that it is about.
    pub(super) fn dependency<'c>(&self, chart: &'c Chart) -> Result<&'c Dependency> {
        let all = chart.metadata().dependencies();
        let of_that_chart: Vec<_> = all.iter().filter(|it| it.name() == self.name).collect();
        match (all.iter().find(|it| it.key() == self.name), &of_that_chart[..]) {
            (Some(found), _) | (None, &[found]) => Ok(found),
            _ => {
                let keys: Vec<_> = all.iter().map(Dependency::key).collect();
                let known = if keys.is_empty() { "it has none".into() } else { format!("it has {}", keys.join(", ")) };
                let problem = format!("is {:?}, which is no dependency in the chart's Chart.yaml", self.name);
                Err(self.error_at(&["name".into()], &problem).hint(known))
            }
        }
    }

    /// An error about the field at `path` within the entry.
    fn error_at(&self, path: &[Segment], problem: &str) -> Error {
        match &self.at {
            Some(entry) => entry.below(path).error(problem),
            None => Error::new(
                ErrorKind::Input,
                format!("the remembered sharing of {}: {} {problem}", self.name, values_key(path)),
            )
            .hint(hint!["pass the file again with ", Remedy::Sharing]),
        }
    }
}

impl AccountRule {
    fn read(field: &Field) -> Result<Option<Self>> {
        let kind = |field: &Field| match field.value().as_str() {
            Some("postgresql") => Ok(Database::Postgresql),
            Some("mysql") => Ok(Database::Mysql),
            _ => Err(field
                .error("must be postgresql or mysql")
                .hint("mysql is for MariaDB too; for any other server, state a Job as account.job")),
        };
        match field.value() {
            Value::Null => return Ok(None),
            Value::Object(_) => field.with_keys(&["kind", "job", "passwordKeys", "replaces"])?,
            _ => return Ok(Some(Self { kind: Some(kind(field)?), ..Self::default() })),
        };
        let job = field.get("job");
        let kind = match (field.get("kind").value(), job.value()) {
            (Value::Null, Value::Null) => return Err(field.error("needs a kind or a job")),
            (Value::Null, _) => Self::check_job(&job).map(|()| None)?,
            (_, Value::Null) => Some(kind(&field.get("kind"))?),
            _ => return Err(job.error("cannot go with a kind, which has a Job of its own")),
        };
        let password_key = |field: &Field| match field.required()? {
            key if ["database", "username", "fingerprint"].contains(&key.as_str()) => Err(field.error("is taken")),
            key if key.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it)) => Ok(key),
            _ => Err(field.error("is no key of a Secret").hint("use letters, digits, -, _ and .")),
        };
        Ok(Some(Self {
            kind,
            job: job.value().clone(),
            password_keys: field.get("passwordKeys").items()?.iter().map(password_key).collect::<Result<_>>()?,
            replaces: field.get("replaces").items()?.iter().map(Field::required).collect::<Result<_>>()?,
        }))
    }

    fn check_job(job: &Field) -> Result<()> {
        job.with_keys(&["apiVersion", "kind", "metadata", "spec"])?;
        // rk gives the Job its name and its namespace.
        job.get("metadata").with_keys(&["labels", "annotations"])?;
        for (key, only) in [("apiVersion", "batch/v1"), ("kind", "Job")] {
            if job.get(key).text()?.is_some_and(|stated| stated != only) {
                return Err(job.get(key).error(&format!("must be {only}")));
            }
        }
        let containers = job.get("spec").get("template").get("spec").get("containers");
        if containers.items()?.is_empty() { Err(containers.error("is required")) } else { Ok(()) }
    }

    /// Whether the dependency's value at `path` is about the login of a private copy, for which the app has no use.
    pub(super) fn replaces(&self, path: &[String]) -> bool {
        let keys: Vec<_> = path.iter().map(String::as_str).collect();
        let is_usual = match keys[..] {
            ["auth", key] | ["global", _, "auth", key] => ["database", "username", "user", "password"].contains(&key),
            [key] => ["database", "username", "user"].contains(&key),
            _ => false,
        };
        is_usual || self.replaces.iter().any(|stated| keys.starts_with(&Vec::from_iter(stated.split('.'))))
    }
}

impl fmt::Debug for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Declaration").field("name", &self.name).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use rk_core::Place;

    use super::*;

    #[test]
    fn a_fault_gets_its_line_and_cause() {
        for (entry, line, says) in [
            ("- version: ^1", 2, "dependencies[0].name is required"),
            ("- name: mq\n  verison: ^1", 3, "verison is an unknown field"),
            ("- name: mq\n  version: newest", 3, "not a range of versions"),
            ("- name: mq\n  scope: world", 3, "namespace or cluster"),
            ("- name: mq\n  images: example/mq", 3, "must be a list"),
            ("- name: mq\n  images:\n  - {version: '3'}", 4, "repository is required"),
            ("- name: mq\n  values: [a]", 3, "must be a map"),
            ("- name: mq\n  values:\n    a:\n      b: '{{ .Shared.Host'", 5, "values.a.b is not a template"),
            ("- name: mq\n  values:\n    a: '{{ .Shared.Hots }}'", 4, "Hots"),
            ("- name: mq\n- name: mq", 3, "second time"),
            ("- name: mq\n  scope: cluster\n  scope: namespace", 4, "written twice"),
            ("- name: db\n  account: oracle", 3, "account must be postgresql or mysql"),
            ("- name: db\n  account: {}", 3, "needs a kind or a job"),
            ("- name: db\n  account:\n    kind: mysql\n    job: {}", 5, "cannot go with a kind"),
            ("- name: db\n  account:\n    job: {spec: {}}", 4, "containers is required"),
            ("- name: db\n  account:\n    job: {metadata: {namespace: x}}", 4, "namespace is an unknown field"),
            ("- name: db\n  account: {kind: mysql, passwordKeys: [a b]}", 3, "no key of a Secret"),
            ("- name: db\n  account: mysql\n  secretKeys: [root]", 4, "does not get"),
            ("- name: db\n  account: mysql\n  values: {a: '{{ .Shared.Secret }}'}", 4, "use .Account.Secret"),
            ("- name: db\n  account: mysql\n  values: {a: '{{ .Account.Password }}'}", 4, "only Database, User"),
            ("- name: db\n  values: {a: '{{ .Account.User }}'}", 3, "has no `account`"),
            ("- name: [", 2, "cannot read"),
        ] {
            let error = read("s.yaml", format!("dependencies:\n{entry}\n").as_bytes()).unwrap_err();
            let said = error.diagnostics().next().unwrap();
            assert!(said.message().contains(says), "{entry}: {error}");
            assert_eq!(said.place().map(Place::line), Some(line), "{entry}");
        }
    }

    #[test]
    fn a_version_is_read_as_it_is_written() {
        let read = read("s.yaml", b"dependencies: [{name: mq, images: [{repository: mq, version: 3.10}]}]").unwrap();
        assert_eq!(read[0].images[0].version.as_deref(), Some("3.10"));
    }
}
