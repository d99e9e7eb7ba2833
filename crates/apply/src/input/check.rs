//! What an object needs before it can be addressed and annotated. The rest is for the server to judge.

use std::path::Path;

use rk_core::{Place, Segment};
use serde_json::Value;

use super::InputError;
use super::origin::Origin;

const KUSTOMIZATION: &str =
    "a kustomization is not a manifest: build its folder as `kustomize build` does, and use the output";

type Locate<'a> = dyn Fn(&[Segment]) -> Option<Place> + 'a;

pub(super) fn object(value: &Value, origin: Option<&Origin>) -> Result<(), InputError> {
    located(value, origin, &|path| origin.map(|origin| origin.place(path)))
}

/// Like [`object`], with the places of errors from `locate`.
pub(super) fn located(value: &Value, origin: Option<&Origin>, locate: &Locate<'_>) -> Result<(), InputError> {
    let object = Object { value, origin, locate };
    if !value.is_object() {
        let hint =
            value.is_string().then_some("a manifest is made of `key: value` lines, with a space after the colon");
        return Err(object.error(&[], format!("expected an object, found {}", type_name(value))).with_hint(hint));
    }
    object.check_type()?;
    object.check_metadata()
}

struct Object<'a> {
    value: &'a Value,
    origin: Option<&'a Origin>,
    locate: &'a Locate<'a>,
}

impl Object<'_> {
    fn check_type(&self) -> Result<(), InputError> {
        let api_version = self.text(&["apiVersion"])?;
        let missing = match (api_version, self.text(&["kind"])?) {
            ("", "") => &["apiVersion", "kind"][..],
            ("", _) => &["apiVersion"],
            (_, "") => &["kind"],
            _ => &[],
        };
        if let Some(first) = missing.first() {
            let error = self.error(&[first], format!("{} not set", missing.join(" and ")));
            return Err(error.with_hint(self.why_missing(missing)));
        }
        if !is_api_version(api_version) {
            let error = self.error(&["apiVersion"], "apiVersion is malformed");
            return Err(error.with_hint(Some("write a version, or a group and a version, as in `v1` or `apps/v1`")));
        }
        if api_version.starts_with("kustomize.config.k8s.io/") {
            let error = self.error(&["apiVersion"], "this is an instruction for kustomize, which no cluster takes");
            return Err(error.with_hint(Some(KUSTOMIZATION)));
        }
        Ok(())
    }

    fn why_missing(&self, fields: &[&str]) -> Option<String> {
        let is_near = |key: &str, field: &str| {
            key != field && key.replace(['_', '-', ' ', '\u{200b}'], "").eq_ignore_ascii_case(field)
        };
        let keys = self.value.as_object()?.keys();
        if let Some((key, field)) =
            keys.filter_map(|key| Some((key, fields.iter().find(|it| is_near(key, it))?))).next()
        {
            return Some(format!("write `{field}` in place of {key:?}"));
        }
        let hint = match Path::new(self.origin?.source.name()).file_stem()?.to_str()? {
            "kustomization" | "Kustomization" => KUSTOMIZATION,
            "Chart" | "values" => "this looks like part of a Helm chart, which has to be rendered first",
            _ => return None,
        };
        Some(hint.to_owned())
    }

    fn check_metadata(&self) -> Result<(), InputError> {
        self.keys(&["metadata"])?;
        for field in ["name", "namespace"] {
            // These become segments of a URL's path.
            let fault = match self.text(&["metadata", field])? {
                "." | ".." => "may not be `.` or `..`",
                text if text.contains('/') => "may not contain `/`",
                text if text.contains('%') => "may not contain `%`",
                _ => continue,
            };
            return Err(self.error(&["metadata", field], format!("metadata.{field} {fault}")));
        }
        self.text(&["metadata", "generateName"])?;
        for field in ["labels", "annotations"] {
            for key in self.keys(&["metadata", field])? {
                self.text(&["metadata", field, key])?;
            }
        }
        Ok(())
    }

    /// The string at `path`, which is empty if the field is missing or null.
    fn text(&self, path: &[&str]) -> Result<&str, InputError> {
        match self.at(path) {
            Value::Null => Ok(""),
            Value::String(text) => Ok(text),
            _ => {
                let hint = match self.origin.and_then(|origin| origin.written_as(&segments(path))) {
                    Some(written) => format!("quote the value: \"{written}\""),
                    None => "quote the value".to_owned(),
                };
                Err(self.wrong_type(path, "a string").with_hint(Some(hint)))
            }
        }
    }

    /// The keys of the map at `path`, of which there are none if the field is missing or null.
    fn keys(&self, path: &[&str]) -> Result<Vec<&str>, InputError> {
        match self.at(path) {
            Value::Null => Ok(Vec::new()),
            Value::Object(map) => Ok(map.keys().map(String::as_str).collect()),
            _ => Err(self
                .wrong_type(path, "a map")
                .with_hint(Some("write `key: value` lines, with a space after the colon and no dash in front"))),
        }
    }

    fn at(&self, path: &[&str]) -> &Value {
        path.iter().fold(self.value, |value, key| &value[key])
    }

    fn wrong_type(&self, path: &[&str], expected: &str) -> InputError {
        let found = type_name(self.at(path));
        self.error(path, format!("{:#} must be {expected}, not {found}", rk_core::Path::from_iter(segments(path))))
    }

    fn error(&self, path: &[&str], cause: impl Into<String>) -> InputError {
        InputError::new(cause).at((self.locate)(&segments(path)))
    }
}

fn segments(path: &[&str]) -> Vec<Segment> {
    path.iter().copied().map(Segment::from).collect()
}

/// The core group may be written out as nothing, as in `/v1`.
fn is_api_version(text: &str) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '.' || c == '-')
    };
    let (group, version) = text.split_once('/').unwrap_or(("", text));
    (group.is_empty() || is_name(group)) && is_name(version)
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
