//! Reads YAML as Helm does into a Go struct: keys match in any case, and a number or boolean will do for a string.

use std::collections::BTreeMap;

use rk_core::Segment;
use rk_yaml::Document;
use serde_json::Value as Json;

use crate::paths::values_key;

/// A part of a document, which may be absent.
#[derive(Clone)]
pub(crate) struct Field<'a> {
    value: &'a Json,
    path: Vec<Segment>,
}

/// A field that is not what it has to be.
pub(crate) struct FieldError {
    pub(crate) path: Vec<Segment>,
    pub(crate) message: String,
}

impl<'a> Field<'a> {
    pub(crate) fn root(value: &'a Json) -> Self {
        Self { value, path: Vec::new() }
    }

    pub(crate) fn value(&self) -> &'a Json {
        self.value
    }

    pub(crate) fn get(&self, name: &str) -> Result<Self, FieldError> {
        let found = self.entries()?.rfind(|(key, _)| key.eq_ignore_ascii_case(name));
        Ok(found.map_or_else(|| self.child(name.into(), &Json::Null), |(key, value)| self.child(key.into(), value)))
    }

    pub(crate) fn text(&self) -> Result<String, FieldError> {
        scalar_text(self.value).ok_or_else(|| self.must_be("a string"))
    }

    pub(crate) fn flag(&self) -> Result<bool, FieldError> {
        self.value.as_bool().or(self.value.is_null().then_some(false)).ok_or_else(|| self.must_be("true or false"))
    }

    pub(crate) fn list<T>(&self, item: impl Fn(&Self) -> Result<T, FieldError>) -> Result<Vec<T>, FieldError> {
        match self.value {
            Json::Null => Ok(Vec::new()),
            Json::Array(items) => items.iter().enumerate().map(|(at, it)| item(&self.child(at.into(), it))).collect(),
            _ => Err(self.must_be("a list")),
        }
    }

    pub(crate) fn text_map(&self) -> Result<BTreeMap<String, String>, FieldError> {
        self.entries()?.map(|(key, value)| Ok((key.to_owned(), self.child(key.into(), value).text()?))).collect()
    }

    pub(crate) fn must_be(&self, wanted: &str) -> FieldError {
        let name = if self.path.is_empty() { "the document".to_owned() } else { values_key(&self.path) };
        FieldError { path: self.path.clone(), message: format!("{name} must be {wanted}") }
    }

    fn entries(&self) -> Result<impl DoubleEndedIterator<Item = (&'a str, &'a Json)> + use<'a>, FieldError> {
        if !self.value.is_object() && !self.value.is_null() {
            return Err(self.must_be("a map"));
        }
        Ok(self.value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value)))
    }

    fn child(&self, step: Segment, value: &'a Json) -> Self {
        Self { value, path: self.path.iter().cloned().chain([step]).collect() }
    }
}

/// The document's value, in which a whole float such as `3e6` is a float again, since Helm words it as one.
pub(crate) fn with_floats_as_written(document: &Document, text: &str) -> Json {
    fn restore(json: &mut Json, path: &mut Vec<Segment>, is_float: &dyn Fn(&[Segment]) -> bool) {
        let children: Vec<(Segment, _)> = match json {
            Json::Object(map) => map.iter_mut().map(|(key, it)| (key.as_str().into(), it)).collect(),
            Json::Array(items) => items.iter_mut().enumerate().map(|(at, it)| (at.into(), it)).collect(),
            Json::Number(number) if is_float(path) => return *json = number.as_f64().into(),
            _ => return,
        };
        for (step, child) in children {
            path.push(step);
            restore(child, path, is_float);
            path.pop();
        }
    }
    let written = |path: &[Segment]| text.get(document.origins().locate(path).value().bytes());
    let mut json = document.value().clone();
    restore(&mut json, &mut Vec::new(), &|path| written(path).is_some_and(rk_yaml::is_float));
    json
}

fn scalar_text(value: &Json) -> Option<String> {
    match value {
        Json::Null => Some(String::new()),
        Json::String(text) => Some(text.clone()),
        // Helm rounds a float to 32 bits on the way.
        Json::Number(number) if number.is_f64() => {
            let rounded: f64 = (number.as_f64()? as f32).to_string().parse().ok()?;
            Some(rk_template::Value::from(rounded).print().ok()?.to_string())
        }
        Json::Bool(_) | Json::Number(_) => Some(value.to_string()),
        Json::Array(_) | Json::Object(_) => None,
    }
}
