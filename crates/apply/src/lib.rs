//! Plans and executes changes to a Kubernetes cluster.

mod connect;
mod discovery;
mod input;
mod transport;

pub use connect::{ConnectError, ConnectOptions};
pub use input::{InputError, Manifest, Manifests, Notice, Place, Selector, find_files};
pub use transport::{DownloadError, download};
