//! Plans and executes changes to a Kubernetes cluster.

mod input;

pub use input::{InputError, Manifest, Manifests, Notice, Place, Selector, find_files};
