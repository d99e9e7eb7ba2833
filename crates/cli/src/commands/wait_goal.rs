//! What `rk wait --for` waits for.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::output::jsonpath::Template;

#[derive(Clone)]
pub(super) enum Goal {
    Created,
    Deleted,
    Condition {
        name: String,
        status: String,
    },
    /// Without a value, the field need only be there.
    Field {
        path: Template,
        value: Option<String>,
    },
}

impl Goal {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let (word, rest) = text.split_once('=').unwrap_or((text, ""));
        match (word.to_lowercase().as_str(), rest) {
            ("create", "") => Ok(Self::Created),
            ("delete", "") => Ok(Self::Deleted),
            ("condition", _) if !rest.is_empty() => {
                let (name, status) = rest.split_once('=').unwrap_or((rest, "true"));
                Ok(Self::Condition { name: name.to_lowercase(), status: status.to_lowercase() })
            }
            ("jsonpath", _) if !rest.is_empty() => Self::field(rest),
            _ => Err(format!("unrecognized condition: {text:?}")),
        }
    }

    fn field(text: &str) -> Result<Self, String> {
        // A filter's `==` does not begin the value.
        let masked = text.replace("==", "  ");
        let (path, value) = match masked.match_indices('=').map(|(at, _)| at).collect::<Vec<_>>()[..] {
            [] => (text, None),
            [at] => (&text[..at], Some(text[at + 1..].trim_matches(['\'', '"']))),
            _ => return Err("write jsonpath={.PATH}, or jsonpath={.PATH}=VALUE".into()),
        };
        if value == Some("") {
            return Err("jsonpath wait has to have a value after equal sign".into());
        }
        let bare = path.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(path);
        if bare.is_empty() || bare.contains(['{', '}']) {
            return Err("unexpected path string, expected a 'name1.name2' or '{.name1.name2}'".into());
        }
        let path = Template::parse(&format!("{{.{}}}", bare.strip_prefix('.').unwrap_or(bare)));
        Ok(Self::Field { path: path.map_err(|error| error.to_string())?, value: value.map(|it| it.trim().into()) })
    }

    /// `first` is the object as the command found it, and `now` is `None` once it is gone.
    pub(super) fn is_met(&self, first: &Value, now: Option<&Value>) -> Result<bool> {
        let Some(now) = now else { return Ok(matches!(self, Self::Deleted)) };
        let lower = |value: &Value| value.as_str().map(str::to_lowercase);
        match self {
            Self::Created => Ok(true),
            Self::Deleted => Ok(now["metadata"]["uid"] != first["metadata"]["uid"]),
            Self::Condition { name, status } => {
                let mut conditions = now["status"]["conditions"].as_array().into_iter().flatten();
                let Some(found) = conditions.find(|it| lower(&it["type"]).as_ref() == Some(name)) else {
                    return Ok(false);
                };
                let seen = found["observedGeneration"].as_i64().or(now["status"]["observedGeneration"].as_i64());
                let is_old =
                    seen.zip(now["metadata"]["generation"].as_i64()).is_some_and(|(seen, latest)| seen < latest);
                Ok(!is_old && lower(&found["status"]).as_ref() == Some(status))
            }
            Self::Field { path, value } => {
                let found: Vec<Value> = serde_json::from_str(&path.render_as_json(now, true)?)?;
                match (found.as_slice(), value) {
                    ([], _) => Ok(false),
                    ([_, _, ..], _) => bail!("given jsonpath expression matches more than one value"),
                    (_, None) => Ok(true),
                    ([Value::Array(_) | Value::Object(_)], _) => {
                        bail!("jsonpath leads to a nested object or list which is not supported")
                    }
                    (_, Some(value)) => Ok(path.render(now, true)?.trim() == value),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn goals_are_read_and_met_as_in_kubectl() {
        let conditions =
            json!([{"type": "Ready", "status": "True"}, {"type": "Old", "status": "True", "observedGeneration": 1}]);
        let object = json!({"metadata": {"generation": 2}, "status": {"size": 3, "conditions": conditions}});
        let is_met = |goal| Goal::parse(goal).unwrap().is_met(&object, Some(&object)).ok();
        for (goal, expected) in [
            ("condition=READY", Some(true)),
            ("condition=Ready=false", Some(false)),
            ("condition=Old", Some(false)),
            ("jsonpath=status.size='3'", Some(true)),
            ("jsonpath={.status.other}", Some(false)),
            (r#"jsonpath={.status.conditions[?(@.type=="Ready")].status}=True"#, Some(true)),
            ("jsonpath={.status.conditions[*].status}=True", None),
            ("jsonpath={.status}=x", None),
            ("Delete", Some(false)),
        ] {
            assert_eq!(is_met(goal), expected, "{goal}");
        }
        for goal in ["", "ready", "condition=", "jsonpath={.a}=", "jsonpath={.a}=b=c", "jsonpath={.a}{.b}"] {
            assert!(Goal::parse(goal).is_err(), "{goal}");
        }
    }
}
