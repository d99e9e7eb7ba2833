//! A fast path for the usual schemas, which say little more than each value's type.
//!
//! Compiling a schema takes longer than rendering its chart. This only ever says that all is well: whatever it does not
//! know, or finds wrong in the values or in the schema itself, goes to the validator.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use regex::Regex;
use rk_template::{Str, Value, translate_regex};
use serde_json::Value as Json;

/// The drafts that agree on every keyword below, but for what stands beside a `$ref`.
const DRAFTS: [&str; 5] =
    ["schema", "draft-06/schema", "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"];
const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// All keywords of all drafts, in order, less those with a `$`. Any other word means nothing to a validator.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "additionalItems", "additionalProperties", "allOf", "anyOf", "const", "contains", "contentEncoding",
    "contentMediaType", "contentSchema", "default", "definitions", "dependencies", "dependentRequired",
    "dependentSchemas", "deprecated", "description", "else", "enum", "examples", "exclusiveMaximum", "exclusiveMinimum",
    "format", "id", "if", "items", "maxContains", "maxItems", "maxLength", "maxProperties", "maximum", "minContains",
    "minItems", "minLength", "minProperties", "minimum", "multipleOf", "not", "oneOf", "pattern", "patternProperties",
    "prefixItems", "properties", "propertyNames", "readOnly", "required", "then", "title", "type", "unevaluatedItems",
    "unevaluatedProperties", "uniqueItems", "writeOnly",
];

/// References can go round in circles, and can multiply the work at each level.
const MAX_DEPTH: usize = 100;
const MAX_STEPS: usize = 1_000_000;

/// Whether `schema` is certainly well formed, and `value` certainly meets it.
pub(super) fn accepts(schema: &Json, value: &Value) -> bool {
    Check { root: schema, referred: RefCell::default(), patterns: RefCell::default(), steps: Cell::new(0) }.holds(
        schema,
        Some(value),
        0,
    )
}

struct Check<'a> {
    root: &'a Json,
    /// The references whose target's form has been checked, or is being checked.
    referred: RefCell<HashSet<&'a str>>,
    patterns: RefCell<HashMap<&'a str, Option<Regex>>>,
    steps: Cell<usize>,
}

impl<'a> Check<'a> {
    /// Without a value, only the schema's form is checked.
    fn holds(&self, schema: &'a Json, value: Option<&Value>, depth: usize) -> bool {
        self.steps.update(|steps| steps + 1);
        match schema {
            _ if depth > MAX_DEPTH || self.steps.get() > MAX_STEPS => false,
            Json::Bool(all) => *all || value.is_none(),
            Json::Object(keywords) => keywords.iter().all(|entry| self.keyword_holds(schema, entry, value, depth)),
            _ => false,
        }
    }

    fn keyword_holds(
        &self,
        schema: &'a Json,
        (keyword, given): (&String, &'a Json),
        value: Option<&Value>,
        depth: usize,
    ) -> bool {
        let holds = |schema, value: Option<&Value>| self.holds(schema, value, depth + 1);
        let (map, list) = (value.and_then(Value::as_map), value.and_then(Value::as_list));
        let keyword = keyword.as_str();
        match (keyword, given) {
            ("title" | "description" | "$comment", Json::String(_)) | ("default", _) | ("examples", Json::Array(_)) => {
                true
            }
            ("$schema", Json::String(url)) => depth == 0 && is_known_draft(url),
            ("definitions" | "$defs", Json::Object(schemas)) => schemas.values().all(|schema| holds(schema, None)),
            ("$ref", Json::String(reference)) => self.target(reference).is_some_and(|target| {
                let is_new = self.referred.borrow_mut().insert(reference);
                (!is_new || holds(target, None)) && (value.is_none() || holds(target, value))
            }),
            ("pattern", Json::String(pattern)) => self.matches(pattern, value.and_then(Value::as_string)),
            ("required", Json::Array(keys)) => {
                let is_there = |key: &str| map.is_none_or(|map| map.get(key).is_some());
                are_distinct(keys) && keys.iter().all(|key| key.as_str().is_some_and(is_there))
            }
            ("properties", Json::Object(schemas)) => {
                schemas.iter().all(|(key, schema)| holds(schema, map.and_then(|map| map.get(key)).as_ref()))
            }
            ("additionalProperties", others) => {
                let is_listed =
                    |key: &[u8]| str::from_utf8(key).is_ok_and(|key| schema["properties"].get(key).is_some());
                let mut entries = map.iter().flat_map(|map| map.iter());
                holds(others, None) && entries.all(|(key, value)| is_listed(&key) || holds(others, Some(&value)))
            }
            ("items", each) => {
                holds(each, None) && list.iter().flat_map(|it| it.iter()).all(|it| holds(each, Some(&it)))
            }
            ("allOf", Json::Array(forms)) if !forms.is_empty() => forms.iter().all(|form| holds(form, value)),
            ("anyOf" | "oneOf", Json::Array(forms)) if !forms.is_empty() => {
                // The older drafts ignore a type beside a reference.
                let may_fit = |form: &&Json| {
                    let only_type = form.get("type").filter(|name| name.is_string() && form.get("$ref").is_none());
                    only_type.is_none_or(|name| has_type(std::slice::from_ref(name), value))
                };
                let fitting = || forms.iter().filter(may_fit);
                let fits =
                    || (keyword == "anyOf" || fitting().count() == 1) && fitting().any(|form| holds(form, value));
                forms.iter().all(|form| holds(form, None)) && (value.is_none() || fits())
            }
            _ => scalar_rule(keyword, given, value)
                .unwrap_or_else(|| !keyword.starts_with('$') && KEYWORDS.binary_search(&keyword).is_err()),
        }
    }

    fn matches(&self, pattern: &'a str, text: Option<&Str>) -> bool {
        let Some(text) = text else { return translate_regex(pattern).is_ok() };
        let mut patterns = self.patterns.borrow_mut();
        let compiled = patterns.entry(pattern).or_insert_with(|| Regex::new(&translate_regex(pattern).ok()?).ok());
        compiled.as_ref().is_some_and(|pattern| pattern.is_match(&text.to_str_lossy()))
    }

    /// A part of this document, if the way there needs no unescaping.
    fn target(&self, reference: &str) -> Option<&'a Json> {
        let is_plain = |path: &&str| path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/$._-".contains(&byte));
        self.root.pointer(reference.strip_prefix('#').filter(is_plain)?)
    }
}

/// The verdict of a keyword that holds no schema, if this is one that is known here.
fn scalar_rule(keyword: &str, given: &Json, value: Option<&Value>) -> Option<bool> {
    let text = value.and_then(Value::as_string).map(|text| text.to_str_lossy());
    let characters = || text.as_ref().map(|text| text.chars().count() as u64);
    let items = || value.and_then(Value::as_list).map(|list| list.len() as u64);
    Some(match (keyword, given) {
        ("type", Json::Array(names)) => are_distinct(names) && has_type(names, value),
        ("type", name) => has_type(std::slice::from_ref(name), value),
        ("enum", Json::Array(options)) => {
            are_distinct(options) && options.iter().any(|option| value.is_none() || option.as_str() == text.as_deref())
        }
        ("minimum", Json::Number(least)) => value.and_then(number).is_none_or(|it| Some(it) >= least.as_f64()),
        ("maximum", Json::Number(most)) => value.and_then(number).is_none_or(|it| Some(it) <= most.as_f64()),
        ("minLength", _) => characters().unwrap_or(u64::MAX) >= given.as_u64()?,
        ("maxLength", _) => characters().unwrap_or(0) <= given.as_u64()?,
        ("minItems", _) => items().unwrap_or(u64::MAX) >= given.as_u64()?,
        ("maxItems", _) => items().unwrap_or(0) <= given.as_u64()?,
        _ => return None,
    })
}

fn is_known_draft(url: &str) -> bool {
    let path = url.strip_prefix("http://json-schema.org/").or_else(|| url.strip_prefix("https://json-schema.org/"));
    path.is_some_and(|path| DRAFTS.contains(&path.strip_suffix('#').unwrap_or(path)))
}

/// Whether they are strings that all differ.
fn are_distinct(items: &[Json]) -> bool {
    let mut texts: Vec<_> = items.iter().filter_map(Json::as_str).collect();
    texts.sort_unstable();
    texts.dedup();
    texts.len() == items.len()
}

fn has_type(names: &[Json], value: Option<&Value>) -> bool {
    let fits = |name: &str| match value {
        None => true,
        Some(Value::Nil) => name == "null",
        Some(Value::Bool(_)) => name == "boolean",
        Some(Value::String(_)) => name == "string",
        Some(Value::List(_)) => name == "array",
        Some(Value::Map(_)) => name == "object",
        Some(other) => number(other).is_some_and(|it| name == "number" || name == "integer" && it.fract() == 0.0),
    };
    names.iter().all(|name| name.as_str().is_some_and(|name| TYPES.contains(&name)))
        && names.iter().filter_map(Json::as_str).any(fits)
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Float(float) => Some(float.get()),
        Value::Int64(integer) => Some(*integer as f64),
        _ => None,
    }
}
