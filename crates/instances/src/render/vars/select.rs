//! Which components a variable is about, and how the values of several become variables.

use super::super::catalog::matches;
use super::super::scope::{Member, Scope};
use super::sources::{Found, Lack, look_up};
use crate::document::Field;

/// The variables that one `valueFrom` gives under `name`: none if it is optional and has no value. The error is why a
/// value is lacking that must not be.
pub(super) fn resolve(
    name: &str,
    (kind, selector): (&str, &Field<'_>),
    own: &Member<'_>,
    scope: &Scope<'_, '_>,
) -> Result<Vec<(String, Found)>, String> {
    let (pattern, several) = (selector.get("compDef").text(), selector.get("multipleClusterObjectOption"));
    let fits = |member: &Member<'_>| matches(pattern, member.component.definition_name());
    let is_about_itself = pattern.is_empty() || (fits(own) && !several.exists());
    let is_meant = |it: &&Member<'_>| {
        if is_about_itself { it.component.settings.name() == own.component.settings.name() } else { fits(it) }
    };
    let mut members: Vec<_> = scope.members.iter().filter(is_meant).collect();
    members.sort_by_key(|member| member.component.settings.name());

    let may_be_absent = selector.value["optional"] == true;
    let says_optional = |(_, it): &(&str, Field<'_>)| it.value == "Optional" || it.value["option"] == "Optional";
    let may_be_blank = selector.entries().iter().any(says_optional);
    if members.is_empty() && !may_be_absent {
        return Err(format!("the cluster has no component of the definition {pattern:?}"));
    }
    let mut values = Vec::new();
    for member in members {
        let value = match look_up(kind, selector, member, scope) {
            Ok(found) => Some(found),
            Err(Lack::Object(_)) if may_be_absent => None,
            Err(Lack::Value(_)) if may_be_blank => None,
            Err(Lack::Object(why) | Lack::Value(why)) => return Err(why),
            Err(Lack::Operator(task)) => return Err(format!("only KubeBlocks' operator {task}")),
        };
        values.push((member.component.settings.name(), value));
    }
    match values.as_slice() {
        _ if values.iter().all(|(_, value)| value.is_none()) => Ok(Vec::new()),
        [(_, Some(only))] => Ok(vec![(name.into(), only.clone())]),
        _ if several.get("strategy").text() == "individual" => Ok(one_for_each(name, values)),
        _ if several.exists() => combined(name, values, &several.get("combinedOption")),
        _ => Err(format!("several components have the definition {pattern:?}")),
    }
}

fn blank() -> Found {
    Found::Text(String::new())
}

fn one_for_each(name: &str, values: Vec<(&str, Option<Found>)>) -> Vec<(String, Found)> {
    let named = |(component, value): (&str, Option<Found>)| {
        (format!("{name}_{}", component.to_uppercase().replace('-', "_")), value.unwrap_or_else(blank))
    };
    [(name.into(), blank())].into_iter().chain(values.into_iter().map(named)).collect()
}

fn combined(
    name: &str,
    values: Vec<(&str, Option<Found>)>,
    option: &Field<'_>,
) -> Result<Vec<(String, Found)>, String> {
    let format = &option.value["flattenFormat"];
    let mut pairs = Vec::new();
    for (component, value) in values {
        let (Found::Text(text) | Found::Membership(text)) = value.unwrap_or_else(blank) else {
            return Err("the values of Secrets cannot be combined".into());
        };
        pairs.push([component, format["keyValueDelimiter"].as_str().unwrap_or(":"), &text].concat());
    }
    let all = Found::Membership(pairs.join(format["delimiter"].as_str().unwrap_or(",")));
    Ok(match option.value["newVarSuffix"].as_str() {
        Some(suffix) => vec![(name.into(), blank()), (format!("{name}_{suffix}"), all)],
        None => vec![(name.into(), all)],
    })
}
