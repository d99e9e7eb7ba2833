//! The flags that several commands share, spelt and parsed as kubectl's are.

mod building;
mod global;
pub(crate) mod kuberc;
mod line;
mod refused;
mod shared;
pub(crate) mod stray;
pub(crate) mod values;

pub(crate) use building::Building;
pub(crate) use global::Global;
pub(crate) use line::{Line, with_root_settings};
pub(crate) use refused::{explain_usage, instead_of_helm, instead_of_kubectl};
pub(crate) use shared::{
    Deleting, Filtering, Growing, Printing, Pruning, Running, ServerSide, Sources, Validating, Wait, WaitRules,
};
