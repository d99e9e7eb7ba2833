//! An object's state as the server sent it.

pub(crate) use rk_client::api::Live;
use serde_json::Value;

use crate::json;

/// The group and kind that a CustomResourceDefinition defines.
pub(crate) fn defined_kind(definition: &Value) -> (&str, &str) {
    (json::text(definition, &["spec", "group"]), json::text(definition, &["spec", "names", "kind"]))
}
