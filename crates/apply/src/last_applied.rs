//! The last-applied annotation, in which kubectl keeps the manifest of the previous client-side apply.

use serde_json::Value;

use crate::json;

pub(crate) const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub(crate) const PATH: [&str; 3] = ["metadata", "annotations", ANNOTATION];
/// The server's limit on the keys and values of one object's annotations, in bytes.
pub(crate) const ANNOTATIONS_LIMIT: usize = 262_144;

/// On an object that was applied server-side only because it is too big for the annotation. Its value is a version.
pub(crate) const OVERSIZE: &str = "apply.rk/oversize";

pub(crate) fn mark_as_oversize(object: &mut Value) {
    json::map_at(object, &["metadata", "annotations"]).insert(OVERSIZE.into(), "v1".into());
}

/// Whether a client-side apply has written the object.
pub(crate) fn was_applied(object: &Value) -> bool {
    text(object).is_some() || json::at(object, &["metadata", "annotations", OVERSIZE]).is_string()
}

/// The annotation's text, if the object has one.
pub(crate) fn text(object: &Value) -> Option<&str> {
    json::at(object, &PATH).as_str()
}

/// The manifest that the annotation holds.
pub(crate) fn manifest(object: &Value) -> Result<Option<Value>, serde_json::Error> {
    let annotation = text(object).filter(|text| !text.is_empty());
    annotation.map(|text| serde_json::from_str::<serde_json::Map<_, _>>(text).map(Value::Object)).transpose()
}

/// Brings `object` into the form that kubectl keeps, and returns the annotation's text.
pub(crate) fn prepare(object: &mut Value) -> String {
    let annotations = json::map_at(object, &["metadata", "annotations"]);
    annotations.remove(ANNOTATION);
    for value in annotations.values_mut().filter(|value| value.is_null()) {
        *value = "".into();
    }
    encode(object)
}

pub(crate) fn encode(object: &Value) -> String {
    rk_yaml::to_json(object) + "\n"
}

pub(crate) fn set(object: &mut Value, annotation: impl Into<Value>) {
    json::map_at(object, &["metadata", "annotations"]).insert(ANNOTATION.into(), annotation.into());
}

/// Whether `annotation` fits beside the other desired annotations and those that others put on the live object.
pub(crate) fn fits(annotation: &str, desired: &Value, previous: Option<&Value>, live: Option<&Value>) -> bool {
    let of = |object| json::entries(object, &["metadata", "annotations"]);
    let names = |object: &Value, key: &str| !json::at(object, &["metadata", "annotations", key]).is_null();
    let is_foreign =
        |key: &str| key != ANNOTATION && !names(desired, key) && !previous.is_some_and(|it| names(it, key));
    let others = of(desired).chain(live.into_iter().flat_map(of).filter(|(key, _)| is_foreign(key)));
    let size: usize = others.map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    size + ANNOTATION.len() + annotation.len() <= ANNOTATIONS_LIMIT
}
