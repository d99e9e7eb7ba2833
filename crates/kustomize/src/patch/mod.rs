//! The two kinds of patch, each applied to one tree. Both follow kustomize, which differs from the API server.

mod json;
mod lists;
mod strategic;

pub(crate) use self::json::JsonPatch;
pub(crate) use self::strategic::{Directive, Merger};
