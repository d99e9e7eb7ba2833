//! JSON as Helm's structs read and write it.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value as Json;

/// A number or a boolean will do for a string. Anything else is empty.
pub(crate) fn text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        // Helm rounds a float to 32 bits on the way.
        Json::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        Json::Number(_) | Json::Bool(_) => value.to_string(),
        Json::Null | Json::Array(_) | Json::Object(_) => String::new(),
    }
}

/// Go matches the fields of a struct whatever their case.
pub(crate) fn field<'a>(value: &'a Json, name: &str) -> &'a Json {
    let found = value.as_object().into_iter().flatten().rfind(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&Json::Null, |(_, value)| value)
}

pub(crate) fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The present time, as an index or a lock file has it.
pub(crate) fn now() -> Json {
    jiff::Timestamp::now().to_string().into()
}

/// A struct that is read through [`AnyCase`].
pub(crate) trait Fields: Default {
    const WHAT: &str;

    /// Reads the value of `key`, which is in lower case.
    fn read_field<'de, M: MapAccess<'de>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error>;
}

/// Reads the fields of `T` whatever their case.
#[derive(Default)]
pub(crate) struct AnyCase<T>(pub(crate) T);

struct FieldVisitor<T>(PhantomData<T>);

impl<'de, T: Fields> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(FieldVisitor(PhantomData)).map(Self)
    }
}

impl<'de, T: Fields> Visitor<'de> for FieldVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(T::WHAT)
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<T, M::Error> {
        let mut fields = T::default();
        while let Some(mut key) = map.next_key::<String>()? {
            key.make_ascii_lowercase();
            fields.read_field(&key, &mut map)?;
        }
        Ok(fields)
    }
}
