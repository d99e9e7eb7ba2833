//! Rules that a user, or the table of kinds, states in the words of `kubectl wait`.

use std::fmt;
use std::str::FromStr;

use rk_client::discovery::Resource;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::path::Path;
use super::verdict::{Checked, Readiness, describe, require};
use crate::{Error, ErrorKind, json};

/// On an object it states that object's rule, and on a CRD the rule of its kind.
pub(crate) const ANNOTATION: &str = "apply.rk/ready-when";
const FORMS: &str = "condition=TYPE[=STATUS], jsonpath={.PATH}[=VALUE] or skip";

/// Tests that must all pass. There are none for an object that is not waited for.
#[derive(Clone, Debug)]
pub(crate) struct Rule(Vec<Test>);

#[derive(Clone, Debug)]
enum Test {
    Condition {
        name: String,
        status: String,
    },
    /// Each field at the path has one of the values. Without values, any will do.
    Field {
        written: String,
        path: Path,
        values: Vec<String>,
    },
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim() == "skip" {
            return Ok(Self(Vec::new()));
        }
        let test = |text: &str| Test::parse(text.trim()).ok_or_else(|| format!("{text:?} is no rule: write {FORMS}"));
        text.split(',').map(test).collect::<Result<_, _>>().map(Self)
    }
}

impl Rule {
    pub(super) fn skips(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn check(&self, object: &Value) -> Checked {
        self.0.iter().try_for_each(|test| test.check(object))
    }
}

impl Test {
    fn parse(text: &str) -> Option<Self> {
        if let Some(rest) = text.strip_prefix("condition=") {
            let (name, status) = rest.split_once('=').unwrap_or((rest, "True"));
            return (!name.is_empty() && !status.is_empty())
                .then(|| Self::Condition { name: name.into(), status: status.into() });
        }
        let rest = text.strip_prefix("jsonpath=")?;
        let (written, values) = rest.split_at(rest.find('}')? + 1);
        let values = match values {
            "" => Vec::new(),
            _ => values.strip_prefix('=').filter(|it| !it.is_empty())?.split('|').map(Into::into).collect(),
        };
        Some(Self::Field { path: Path::parse(written)?, written: written.trim_matches(['{', '}']).into(), values })
    }

    fn check(&self, object: &Value) -> Checked {
        match self {
            Self::Condition { name, status } => {
                let conditions = json::items(object, &["status", "conditions"]);
                match conditions.iter().rfind(|it| json::text(it, &["type"]).eq_ignore_ascii_case(name)) {
                    Some(found) => require(as_text(&found["status"]).eq_ignore_ascii_case(status), || describe(found)),
                    None => Err(Readiness::Progressing(format!("it has no condition {name} yet"))),
                }
            }
            Self::Field { written, path, values } => {
                let found = path.select(object);
                require(!found.is_empty(), || format!("it has no {written} yet"))?;
                match found.into_iter().map(as_text).find(|text| !values.is_empty() && !values.contains(text)) {
                    None => Ok(()),
                    Some(text) if path.is_in_status() => {
                        Err(Readiness::Progressing(format!("{written} is {text}, and not {}", values.join(" or "))))
                    }
                    // Outside the status, the value may be a secret.
                    Some(_) => Err(Readiness::Progressing(format!("{written} has another value"))),
                }
            }
        }
    }
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// The rule for one kind or one object, written `KIND[.GROUP][/NAME]=RULE`.
///
/// A rule is `skip`, or tests with commas between them: `condition=TYPE[=STATUS]` and `jsonpath={.PATH}[=VALUE|...]`.
///
/// ```
/// use rk_apply::ReadyWhen;
///
/// let kind: ReadyWhen = "Database.example.org=jsonpath={.status.phase}=Online".parse()?;
/// let object: ReadyWhen = "job/backfill=skip".parse()?;
/// # Ok::<(), rk_apply::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ReadyWhen {
    written: String,
    kind: String,
    group: Option<String>,
    pub(super) name: Option<String>,
    pub(super) rule: Rule,
}

impl ReadyWhen {
    pub(crate) fn covers(&self, resource: &Resource, name: &str) -> bool {
        [&resource.kind, &resource.plural].iter().any(|it| it.eq_ignore_ascii_case(&self.kind))
            && self.group.as_ref().is_none_or(|group| *group == resource.group)
            && self.name.as_ref().is_none_or(|own| own == name)
    }
}

impl FromStr for ReadyWhen {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let Some((subject, rule)) = text.split_once('=').filter(|(subject, _)| !subject.is_empty()) else {
            return Err(Error::new(ErrorKind::Input, format!("write KIND[.GROUP][/NAME]=RULE, where RULE is {FORMS}")));
        };
        let (kind, name) = subject.split_once('/').map_or((subject, None), |(kind, name)| (kind, Some(name.into())));
        let (kind, group) = kind.split_once('.').map_or((kind, None), |(kind, group)| (kind, Some(group.into())));
        let rule = rule.parse().map_err(|why: String| Error::new(ErrorKind::Input, why))?;
        Ok(Self { written: text.into(), kind: kind.into(), group, name, rule })
    }
}

impl TryFrom<String> for ReadyWhen {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<ReadyWhen> for String {
    fn from(rule: ReadyWhen) -> Self {
        rule.written
    }
}

impl fmt::Display for ReadyWhen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_rule_holds_when_all_its_tests_do() {
        let status = json!({"phase": "Up", "size": 3, "conditions": [{"type": "Busy", "status": "False"}]});
        let object = json!({"status": status, "data": {"key": "hunter2"}});
        let reason = |rule: &str| rule.parse::<Rule>().unwrap().check(&object).err();
        for rule in ["skip", "condition=busy=false", "jsonpath={.status.phase}=On|Up, jsonpath={.status.size}=3"] {
            assert_eq!(reason(rule), None, "{rule}");
        }
        for (rule, why) in [
            ("condition=Busy", "Busy is False"),
            ("jsonpath={.status.size},condition=Done", "it has no condition Done yet"),
            ("jsonpath={.status.phase}=On", ".status.phase is Up, and not On"),
            ("jsonpath={.data.key}=x", ".data.key has another value"),
        ] {
            assert_eq!(reason(rule), Some(Readiness::Progressing(why.into())));
        }
        for rule in ["", "Ready", "condition=", "jsonpath=.a", "jsonpath={.a}=", "jsonpath={.a}b", "skip,condition=A"] {
            assert!(rule.parse::<Rule>().is_err(), "{rule}");
        }
    }
}
