//! rk's client for the Kubernetes API: kubeconfig, credentials, discovery, and the server's verbs on plain JSON.
//!
//! It never decides what to write; `rk-apply` does that. From the bottom up:
//!
//! | Module | Its part |
//! |---|---|
//! | [`transport`] | a [`Connection`]: credentials, one limit on requests, retries, and a `kube::Client` in either direction |
//! | [`connect`] | from options and kubeconfig files to a connection, by kubectl's rules |
//! | [`discovery`] | which kinds a server has, and their schemas |
//! | [`api`] | get, list, create, patch and delete on plain JSON, with the server's warnings |
//!
//! ```no_run
//! use rk_client::api::{Address, Api};
//! use rk_client::discovery::Discovery;
//! use rk_client::{ConnectOptions, Connection};
//!
//! # async fn read() -> Result<(), Box<dyn std::error::Error>> {
//! let connection = Connection::open(&ConnectOptions::default()).await?;
//! let resource = Discovery::new(connection.clone()).by_user_name("deploy").await?;
//! let web = Api::new(connection).get(Address { resource: &resource, namespace: Some("shop"), name: "web" }).await?;
//! # Ok(())
//! # }
//! ```
//!
//! The default feature `latest` chooses the newest version of k8s-openapi. A program that chooses another version turns
//! the default features off.

pub mod api;
#[cfg(test)]
mod comparisons;
pub mod connect;
pub mod discovery;
mod download;
pub mod transport;

pub use connect::{ConnectError, ConnectOptions};
pub use discovery::Server;
pub use download::{DownloadError, download};
pub use transport::Connection;
