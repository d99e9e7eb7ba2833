//! The steps of a field's name, as FieldsV1 spells them.

use serde_json::Value;

/// One step of a [`FieldPath`](super::FieldPath). JSON is kept as canonical text, so that equal steps are equal strings.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Step {
    /// A field of a struct, or a key of a map.
    Field(String),
    /// The item of a keyed list whose key fields are this JSON object.
    Key(String),
    /// The item of a set that is this JSON value.
    Value(String),
    /// A position. The format has it, but no server of today writes it.
    Index(usize),
}

impl Step {
    /// Reads a key of FieldsV1.
    pub(super) fn parse(key: &str) -> Option<Self> {
        let json = |text| serde_json::from_str::<Value>(text).ok();
        match key.split_once(':')? {
            ("f", name) => Some(Self::Field(name.to_owned())),
            ("k", text) => json(text).filter(Value::is_object).map(|key| Self::Key(canonical_json(key))),
            ("v", text) => json(text).map(|value| Self::Value(canonical_json(value))),
            ("i", text) => text.parse().ok().map(Self::Index),
            _ => None,
        }
    }

    pub(super) fn to_key(&self) -> String {
        match self {
            Self::Field(name) => format!("f:{name}"),
            Self::Key(json) => format!("k:{json}"),
            Self::Value(json) => format!("v:{json}"),
            Self::Index(index) => format!("i:{index}"),
        }
    }
}

/// JSON with sorted keys, in which `1.0` is `1`.
pub(super) fn canonical_json(mut value: Value) -> String {
    canonicalize(&mut value);
    value.to_string()
}

fn canonicalize(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.sort_keys();
            fields.values_mut().for_each(canonicalize);
        }
        Value::Array(items) => items.iter_mut().for_each(canonicalize),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < i64::MAX as f64) {
                *number = (whole as i64).into();
            }
        }
        _ => {}
    }
}
