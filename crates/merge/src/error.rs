use crate::Path;

/// Why a patch could not be made or applied. It names fields and never holds their values.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MergeError {
    /// Overwriting is off, and these fields were changed by someone else since the previous apply.
    #[error("conflict: changed by someone else since the last apply: {}", list(.0))]
    Drifted(Vec<Path>),
    /// A strategic merge patch holds this directive in a form that the server refuses.
    #[error("the patch's {0} directive is malformed")]
    BadDirective(&'static str),
    /// An item of a patch's merged list lacks this key.
    #[error("an item in the patch lacks its merge key {0:?}")]
    MissingMergeKey(String),
    /// An object or a patch is not a map.
    #[error("expected a map of fields")]
    NotAnObject,
}

fn list(paths: &[Path]) -> String {
    paths.iter().map(Path::to_string).collect::<Vec<_>>().join(", ")
}
