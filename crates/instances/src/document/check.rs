//! Validates a document against its table of fields. These documents never reach a server that would do so.

use std::collections::HashMap;

use rk_schemas::{Node, Shape};
use serde_json::Value;

use super::field::Field;
use super::fields::Rule;
use crate::json::amount;
use crate::problem::Findings;

/// Refuses unknown fields, values of the wrong type, and names that are missing or repeated.
pub(crate) fn check(field: &Field<'_>, rule: Rule, findings: &mut Findings) {
    let value = field.value;
    let is_count = value.as_u64().is_some_and(|count| i32::try_from(count).is_ok());
    let is_percentage = field.text().strip_suffix('%').is_some_and(|number| number.parse::<u16>().is_ok());
    match rule {
        Rule::Any | Rule::Unused(_) | Rule::Needed(_) => {}
        Rule::Text => expect(field, value.is_string(), TEXT, findings),
        Rule::Flag => expect(field, value.is_boolean(), "true or false", findings),
        Rule::Count => expect(field, is_count, "a whole number from 0 to 2147483647", findings),
        Rule::Share => expect(field, is_count || is_percentage, "a whole number or a percentage", findings),
        Rule::Choice(choices) => {
            expect(field, choices.contains(&field.text()), &format!("one of {}", choices.join(", ")), findings);
        }
        Rule::Struct(fields) => {
            expect(field, value.is_object(), "a map", findings);
            for (key, inner) in field.entries() {
                match rule_for(fields, key) {
                    Some(rule) => check(&inner, rule, findings),
                    None => unknown(&inner, fields.iter().map(|(name, _)| *name).collect(), findings),
                }
            }
        }
        Rule::List(item) => {
            expect(field, value.is_array(), "a list", findings);
            field.items().iter().for_each(|inner| check(inner, *item, findings));
        }
        Rule::Named(item) => {
            check(field, Rule::List(item), findings);
            check_names(field, findings);
        }
        Rule::Kubernetes(kind, path) => {
            let Some(schema) = rk_schemas::builtin("v1", kind).map(rk_schemas::Kind::schema) else { return };
            let node = path.iter().fold(schema.root(), |node, key| node.field(key).unwrap_or_else(|| node.item()));
            check_builtin(field, node, findings);
        }
    }
}

const TEXT: &str = "a string";

fn rule_for(fields: &[(&str, Rule)], key: &str) -> Option<Rule> {
    fields.iter().find(|(name, _)| *name == key).map(|(_, rule)| *rule)
}

fn check_builtin(field: &Field<'_>, node: Node<'_>, findings: &mut Findings) {
    let value = field.value;
    let (fits, wanted) = match node.shape() {
        Shape::Struct | Shape::Map => (value.is_object(), "a map"),
        Shape::List => (value.is_array(), "a list"),
        Shape::String | Shape::Bytes | Shape::Time => (value.is_string(), TEXT),
        Shape::Integer => (value.is_i64(), "a whole number"),
        Shape::Boolean => (value.is_boolean(), "true or false"),
        Shape::IntOrString => (value.is_i64() || value.is_string(), "a whole number or a string"),
        Shape::Quantity => (amount(value).is_some(), "an amount such as 2, 500m or 8Gi"),
        _ => return,
    };
    if !fits {
        return expect(field, false, wanted, findings);
    }
    field.items().iter().for_each(|item| check_builtin(item, node.item(), findings));
    for (key, inner) in field.entries() {
        match node.field(key) {
            Some(node) => check_builtin(&inner, node, findings),
            None => unknown(&inner, node.fields().map(|(name, _)| name).collect(), findings),
        }
    }
}

fn expect(field: &Field<'_>, fits: bool, wanted: &str, findings: &mut Findings) {
    if fits {
        return;
    }
    let problem = field.problem(format!("{} must be {wanted}", field.origin.path));
    let needs_quotes = wanted == TEXT && (field.value.is_number() || field.value.is_boolean());
    findings.refuse(if needs_quotes { problem.with_hint("quote the value") } else { problem });
}

fn unknown(field: &Field<'_>, known: Vec<&str>, findings: &mut Findings) {
    let key = field.key();
    let distance = |name: &&&str| strsim::damerau_levenshtein(&name.to_lowercase(), &key.to_lowercase());
    let is_scheduling = known.contains(&"schedulingPolicy")
        && matches!(super::fields::SCHEDULING, Rule::Struct(fields) if rule_for(fields, key).is_some());
    let hint = match known.iter().min_by_key(distance).filter(|name| distance(name) <= 2) {
        _ if is_scheduling => "it belongs under schedulingPolicy".into(),
        Some(name) => format!("did you mean {name}?"),
        None => format!("the fields here are {}", known.join(", ")),
    };
    findings.refuse(field.problem(format!("unknown field \"{}\"", field.origin.path)).about_key().with_hint(hint));
}

fn check_names(list: &Field<'_>, findings: &mut Findings) {
    let mut seen = HashMap::new();
    for item in list.items().iter().filter(|item| item.value.is_object()) {
        let name = item.get("name");
        if !name.exists() || name.value == "" {
            findings.refuse(name.problem(format!("{} is required", name.origin.path)));
        } else if let Some(first) = seen.insert(name.value, name.origin.clone()) {
            let problem = name.problem(format!("duplicate name {} in {}", name.value, list.origin.path));
            findings.refuse(problem.with_rival(first).with_hint("give each a name of its own"));
        }
    }
}

/// Warns of each field that asks for something which rk does not do, or refuses it if the database depends on that.
pub(crate) fn judge_unused(field: &Field<'_>, rule: Rule, findings: &mut Findings) {
    match rule {
        Rule::Unused(why) if asks_for_something(field.value) => {
            findings.warn(field.problem(format!("{} is not acted on: {why}", field.origin.path)).about_key());
        }
        Rule::Needed(what) if asks_for_something(field.value) => {
            findings
                .refuse(field.problem(format!("{} needs KubeBlocks' operator, {what}", field.origin.path)).about_key());
        }
        Rule::Struct(fields) => {
            fields.iter().for_each(|(key, rule)| judge_unused(&field.get(key), *rule, findings));
        }
        Rule::List(rule) | Rule::Named(rule) => {
            field.items().iter().for_each(|item| judge_unused(item, *rule, findings));
        }
        _ => {}
    }
}

fn asks_for_something(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    }
}
