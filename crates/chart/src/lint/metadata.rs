//! The rules for `Chart.yaml`. They judge it as it is written, so that all its faults show at once.

use rk_template::Version;
use rk_yaml::Document;
use serde_json::Value as Json;

use super::Severity::{Error, Info, Warning};
use super::{LintReport, Severity, addresses};
use crate::fields::{Field, FieldError};
use crate::{ErrorKind, File, Result};

const FILE: &str = "Chart.yaml";
const KEYS: &str = "annotations apiVersion appVersion condition dependencies deprecated description home icon keywords \
    kubeVersion maintainers name sources tags type version";
const MAINTAINER_KEYS: &str = "email name url";
const DEPENDENCY_KEYS: &str = "alias condition enabled import-values name repository tags version";

pub(super) fn check(file: Result<File>, report: &mut LintReport) {
    let parse = |file: File| {
        rk_yaml::read_first_of_file(file.data())
            .map(|stream| stream.into_documents().pop())
            .map_err(|cause| crate::Error::yaml(ErrorKind::Chart, FILE, cause))
    };
    let judged = file.and_then(parse).map_err(|error| error.to_string()).and_then(|document| {
        let found =
            problems(document.as_ref().map_or(&Json::Null, Document::value)).map_err(|invalid| invalid.message)?;
        Ok((document.as_ref().and_then(sloppiness), found))
    });
    match judged {
        Err(cause) => report.add(Error, FILE, format!("unable to parse YAML\n\t{cause}")),
        Ok((sloppiness, found)) => {
            let strict = sloppiness.map(|cause| format!("failed to strictly parse chart metadata file\n\t{cause}"));
            report.add_any(Warning, FILE, strict);
            found.into_iter().for_each(|(severity, problem)| report.add_any(severity, FILE, problem));
        }
    }
}

/// A key that is repeated or unknown.
fn sloppiness(document: &Document) -> Option<String> {
    fn unknown<'j>(map: &'j Json, known: &str) -> Option<&'j String> {
        map.as_object()?.keys().find(|key| !known.split(' ').any(|known| key.eq_ignore_ascii_case(known)))
    }
    if let Some(repeated) = document.repeated_keys().first() {
        return Some(format!(
            "line {}: {} is already set",
            repeated.later().line(),
            crate::paths::values_key(repeated.path())
        ));
    }
    let root = document.value();
    let in_list = |list: &str, known| root[list].as_array()?.iter().find_map(|entry| unknown(entry, known));
    let key =
        unknown(root, KEYS).or(in_list("dependencies", DEPENDENCY_KEYS)).or(in_list("maintainers", MAINTAINER_KEYS));
    key.map(|key| format!("unknown field {key:?}"))
}

fn problems(json: &Json) -> Result<Vec<(Severity, Option<String>)>, FieldError> {
    let root = Field::root(json);
    let text = |name| root.get(name)?.text();
    let (api_version, version, icon) = (text("apiVersion")?, text("version")?, text("icon")?);
    let maintainers = root.get("maintainers")?.list(maintainer)?;
    let sources = root.get("sources")?.list(Field::text)?;
    let bad_source = sources.iter().find(|source| !addresses::is_absolute_url(source));
    let has_dependencies = !root.get("dependencies")?.list(|_| Ok(()))?.is_empty();
    let when = |broken: bool, message: String| broken.then_some(message);
    let needs_v2 = |used: bool, what: &str, they_are: &str| {
        let message = format!("{what} apiVersion '{api_version}'. {they_are} valid in apiVersion 'v2'");
        when(used && api_version != "v2", message)
    };
    Ok(vec![
        (Error, name(&text("name")?)),
        (Error, format(&api_version)),
        (Error, not_text(json, "version")),
        (Error, version_number(&version)),
        (Error, not_text(json, "appVersion")),
        (Error, maintainers.into_iter().flatten().next()),
        (Error, bad_source.map(|source| format!("invalid source URL '{source}'"))),
        (Info, when(icon.is_empty(), "icon is recommended".to_owned())),
        (Error, when(!icon.is_empty() && !addresses::is_absolute_url(&icon), format!("invalid icon URL '{icon}'"))),
        (Error, needs_v2(!text("type")?.is_empty(), "chart type is not valid in", "It is")),
        (Error, needs_v2(has_dependencies, "dependencies are not valid in the Chart file with", "They are")),
        (
            Warning,
            when(Version::parse_strict(&version).is_err(), format!("version '{version}' is not a valid SemVerV2")),
        ),
    ])
}

fn name(name: &str) -> Option<String> {
    match name {
        "" => Some("name is required".to_owned()),
        _ => name.contains('/').then(|| format!("chart name {name:?} is invalid")),
    }
}

fn format(api_version: &str) -> Option<String> {
    let problem = match api_version {
        "v1" | "v2" => return None,
        "" => "is required".to_owned(),
        other => format!("'{other}' is not valid"),
    };
    Some(format!(r#"apiVersion {problem}. The value must be either "v1" or "v2""#))
}

fn not_text(json: &Json, key: &str) -> Option<String> {
    let found = rk_template::Value::from_json(json.get(key)?, rk_template::Numbers::Float64).type_name();
    (found != "string").then(|| format!("{key} should be of type string but it's of type {found}"))
}

fn version_number(written: &str) -> Option<String> {
    const LOWEST: &str = "0.0.0-0";
    match written.parse::<Version>() {
        _ if written.is_empty() => Some("version is required".to_owned()),
        Err(_) => Some(format!("version '{written}' is not a valid SemVer")),
        Ok(version) if version <= LOWEST.parse().ok()? => {
            Some(format!(r#"version "{version}" is less than or equal to "{LOWEST}""#))
        }
        Ok(_) => None,
    }
}

fn maintainer(entry: &Field) -> Result<Option<String>, FieldError> {
    let (name, email, url) = (entry.get("name")?.text()?, entry.get("email")?.text()?, entry.get("url")?.text()?);
    Ok(if entry.value().is_null() {
        Some("a maintainer entry is empty".to_owned())
    } else if name.is_empty() {
        Some("each maintainer requires a name".to_owned())
    } else if !email.is_empty() && !addresses::is_email(&email) {
        Some(format!("invalid email '{email}' for maintainer '{name}'"))
    } else {
        (!url.is_empty() && !addresses::is_web_address(&url))
            .then(|| format!("invalid url '{url}' for maintainer '{name}'"))
    })
}
