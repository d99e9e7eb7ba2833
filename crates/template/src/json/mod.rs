//! Values to and from JSON: as `serde_json` values, and as the text that Go's `encoding/json` reads and writes.

mod decode;
mod encode;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

pub(crate) use self::decode::Excerpt;
use crate::{Error, Result, Str, Value, limits};

/// Which Go type a JSON number becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Numbers {
    /// Always `float64`, as when Go decodes JSON.
    Float64,
    /// `int64` for a number that `serde_json` holds as an integer in that range, and `float64` for any other.
    Int64OrFloat64,
}

/// How JSON text is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JsonStyle {
    /// On one line, with `<`, `>` and `&` escaped: `json.Marshal`.
    Compact,
    /// The same, indented by two spaces.
    Pretty,
    /// On one line, with `<`, `>` and `&` as they are.
    Raw,
}

impl Value {
    /// Converts JSON to `[]interface {}`, `map[string]interface {}` and scalars.
    pub fn from_json(json: &Json, numbers: Numbers) -> Self {
        let convert = |json| Self::from_json(json, numbers);
        match json {
            Json::Null => Self::Nil,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => match number.as_i64() {
                Some(integer) if numbers == Numbers::Int64OrFloat64 => Self::Int64(integer),
                _ => number.as_f64().map_or(Self::Nil, Self::from),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => limits::with_stack(|| items.iter().map(convert).collect::<Vec<_>>().into()),
            Json::Object(members) => limits::with_stack(|| {
                Self::Map(members.iter().map(|(key, value)| (key.as_str(), convert(value))).collect())
            }),
        }
    }

    /// The value that Go would encode, in which a `float64` is still a float even if it is whole.
    ///
    /// Fails on what JSON lacks, such as NaN, and beyond the [`limits`].
    pub fn to_json(&self) -> Result<Json> {
        self.guarded(|| to_json(self))
    }

    /// The text that `json.Marshal` would write. Fails as [`to_json`](Self::to_json) does.
    ///
    /// ```
    /// use rk_template::Value;
    ///
    /// let value = Value::decode_json(br#"{"b": 1e6, "a": "<"}"#)?;
    /// assert_eq!(value.encode_json()?, r#"{"a":"\u003c","b":1000000}"#);
    /// # Ok::<(), rk_template::Error>(())
    /// ```
    pub fn encode_json(&self) -> Result<Str> {
        self.encode_json_as(JsonStyle::Compact)
    }

    pub(crate) fn encode_json_as(&self, style: JsonStyle) -> Result<Str> {
        self.guarded(|| encode::encode(self, style))
    }

    /// Reads text as `json.Unmarshal` does into an `interface {}`, with Go's words for what is wrong with it.
    pub fn decode_json(text: &[u8]) -> Result<Self> {
        Self::decode_json_with(text, Excerpt::Quoted)
    }

    pub(crate) fn decode_json_with(text: &[u8], excerpt: Excerpt) -> Result<Self> {
        limits::with_stack(|| decode::decode(text, excerpt))
    }
}

fn to_json(value: &Value) -> Result<Json> {
    Ok(match value {
        Value::Nil => Json::Null,
        Value::List(list) if list.is_nil() => Json::Null,
        Value::Map(map) if map.is_nil() => Json::Null,
        Value::Bool(value) => (*value).into(),
        Value::Int(number) | Value::Int64(number) => (*number).into(),
        Value::Uint8(number) => (*number).into(),
        Value::Uint64(number) => (*number).into(),
        Value::Float(float) if float.get().is_finite() => float.get().into(),
        Value::Float(_) | Value::Complex(..) => return Err(unsupported(value)),
        Value::String(text) => crate::text::lossy(text).into(),
        Value::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Value::List(list) => list.items().iter().map(to_json).collect::<Result<_>>()?,
        Value::Map(map) => {
            let member = |entry: &crate::value::Entry| Ok((crate::text::lossy(&entry.key), to_json(&entry.value)?));
            map.entries().iter().map(member).collect::<Result<_>>()?
        }
        Value::Object(object) => match object.native() {
            Some(native) => to_json(&native.json()?)?,
            None => object.json_fields().map(|(key, value)| Ok((key, to_json(value)?))).collect::<Result<_>>()?,
        },
    })
}

fn unsupported(value: &Value) -> Error {
    Error::new(match value {
        Value::Float(_) => format!("json: unsupported value: {}", crate::format::text_of(value)),
        _ => format!("json: unsupported type: {}", value.type_name()),
    })
}
