//! The CRDs in a chart's `crds/`. They belong to no release, and other releases may depend on them.

mod compare;
mod kinds;
mod memo;
mod standing;
mod survey;

pub(crate) use self::kinds::await_listed;
pub(crate) use self::survey::Crds;
