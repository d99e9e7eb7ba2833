use std::fmt;

use rk_schemas::Schema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{MergeError, remove_nulls, strategic};

/// The language that a [`Patch`] is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PatchFormat {
    /// Strategic merge patch, which built-in kinds take: lists merge by key.
    Strategic,
    /// JSON merge patch (RFC 7386), which every kind takes: lists are replaced.
    Merge,
}

impl PatchFormat {
    /// The `Content-Type` of a request that carries such a patch.
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Strategic => "application/strategic-merge-patch+json",
            Self::Merge => "application/merge-patch+json",
        }
    }
}

/// A change to an object, ready to send or to apply locally.
///
/// ```
/// use rk_merge::{Patch, PatchFormat};
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("v1", "ConfigMap").expect("a built-in kind").schema();
/// let patch = Patch::new(PatchFormat::Strategic, json!({"metadata": {"finalizers": ["b"]}}));
/// let patched = patch.apply_to(&schema, &json!({"metadata": {"finalizers": ["a"]}}))?;
/// assert_eq!(patched, json!({"metadata": {"finalizers": ["b", "a"]}}));
/// # Ok::<(), rk_merge::MergeError>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Patch {
    format: PatchFormat,
    body: Value,
    pub(crate) met_undeclared_field: bool,
}

impl Patch {
    /// A patch with this body.
    pub fn new(format: PatchFormat, body: Value) -> Self {
        Self { format, body, met_undeclared_field: false }
    }

    /// The JSON merge patch that turns `live` into `result`. It replaces lists whole, so it carries `live`'s
    /// resource version: the server refuses it, rather than undo what someone wrote in between.
    pub fn between(live: &Value, result: &Value) -> Self {
        let mut body = match (live, result) {
            (Value::Object(live), Value::Object(result)) => difference(live, result),
            _ => return Self::new(PatchFormat::Merge, result.clone()),
        };
        if !body.is_empty()
            && let Some(version) = live.pointer("/metadata/resourceVersion")
            && let Value::Object(metadata) = body.entry("metadata").or_insert_with(|| Map::new().into())
        {
            metadata.entry("resourceVersion").or_insert_with(|| version.clone());
        }
        Self::new(PatchFormat::Merge, body.into())
    }

    /// The patch's language.
    pub fn format(&self) -> PatchFormat {
        self.format
    }

    /// The request's body.
    pub fn body(&self) -> &Value {
        &self.body
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        self.body.as_object().is_some_and(Map::is_empty)
    }

    /// Whether a list or map that the schema does not declare had to be merged by guess, as happens when the cluster
    /// is newer than the built-in table. Make the patch again with the cluster's own schema, since it may differ.
    pub fn met_undeclared_field(&self) -> bool {
        self.met_undeclared_field
    }

    /// What the server's merge makes of `live` with this patch, before defaults and validation.
    pub fn apply_to(&self, schema: &Schema, live: &Value) -> Result<Value, MergeError> {
        let mut result = live.clone();
        match (self.format, &mut result, &self.body) {
            (PatchFormat::Strategic, Value::Object(fields), Value::Object(patch)) => {
                strategic::merge_map(schema.root(), fields, patch)?;
            }
            (PatchFormat::Merge, Value::Object(_), Value::Object(_)) => {
                let mut body = self.body.clone();
                remove_nulls_in_lists(&mut body);
                json_patch::merge(&mut result, &body);
            }
            _ => return Err(MergeError::NotAnObject),
        }
        Ok(result)
    }
}

/// The body stays out of sight, since it may hold a Secret's values.
impl fmt::Debug for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patch").field("format", &self.format).finish_non_exhaustive()
    }
}

/// Unlike RFC 7386, the server drops the null fields of a list's items too.
fn remove_nulls_in_lists(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.values_mut().for_each(remove_nulls_in_lists),
        _ => remove_nulls(value),
    }
}

fn difference(from: &Map<String, Value>, to: &Map<String, Value>) -> Map<String, Value> {
    let removed = from.keys().filter(|key| !to.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = to.iter().filter_map(|(key, value)| match (from.get(key), value) {
        (Some(old), _) if old == value => None,
        (Some(Value::Object(old)), Value::Object(new)) => Some((key.clone(), difference(old, new).into())),
        _ => Some((key.clone(), value.clone())),
    });
    removed.chain(changed).collect()
}
