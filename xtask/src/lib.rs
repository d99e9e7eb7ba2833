//! What the development tasks and the end-to-end tests share: a throw-away control plane, and the programs it needs.

pub mod api;
pub mod cargo;
mod control_plane;
pub mod dist;
pub mod programs;
pub mod structure;
pub mod tether;

pub use control_plane::{Audit, ControlPlane, Options, User};
