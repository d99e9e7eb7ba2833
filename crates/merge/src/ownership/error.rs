use serde_json::Value;

use super::FieldPath;
use crate::Path;

/// Every walk here recurses, so its input is held to this depth.
const MAX_DEPTH: usize = 256;

/// Why ownership could not be read or an apply not be foreseen. It names fields and never holds their values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OwnershipError {
    /// The managed fields are not what a server writes, in the way stated.
    #[error("the managed fields are malformed: {0}")]
    Malformed(String),
    /// The manifest does not fit the schema. If the schema is current, the server refuses it.
    #[error("{}: {problem}", if path.segments().is_empty() { "the manifest".to_owned() } else { path.to_string() })]
    #[non_exhaustive]
    Unfit {
        /// The place in the manifest.
        path: Path,
        /// What is wrong there.
        problem: &'static str,
    },
    /// The kind's schema is not at hand.
    #[error("the schema of this kind is not known")]
    NoSchema,
    /// Fields that matter are recorded in another version of the kind, which only the server can convert.
    #[error("the fields of {manager:?} are recorded in another API version, {api_version:?}")]
    #[non_exhaustive]
    OtherVersion {
        /// Whose fields they are.
        manager: String,
        /// The version in which they are recorded.
        api_version: String,
    },
    /// The outcome depends on which fields the server ignores in a write to this resource or subresource.
    #[error("which fields the server ignores in this write is not known")]
    UnknownScope,
    /// The apply is not forced, and would change these fields of other managers.
    #[error("other managers own {}", .0.iter().map(FieldPath::to_string).collect::<Vec<_>>().join(", "))]
    Conflicts(Vec<FieldPath>),
    /// The live object is not a map.
    #[error("expected the live object to be a map of fields")]
    NotAnObject,
    /// An object is nested too deeply.
    #[error("the object is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

pub(super) fn limit_depth(value: &Value) -> Result<(), OwnershipError> {
    fn fits(value: &Value, room: usize) -> bool {
        match value {
            Value::Object(fields) => room > 0 && fields.values().all(|field| fits(field, room - 1)),
            Value::Array(items) => room > 0 && items.iter().all(|item| fits(item, room - 1)),
            _ => true,
        }
    }
    if fits(value, MAX_DEPTH) { Ok(()) } else { Err(OwnershipError::TooDeep) }
}
