//! Gets Helm charts from repositories and OCI registries, verifies, signs and publishes them, and runs Helm's plugins.
//! The list of repositories, the logins, the caches and the plugins are Helm's own files, so the two can take turns.
//!
//! ```no_run
//! use rk_repository::{Client, Locations, Repository, Wanted};
//!
//! let client = Client::new(Locations::from_environment());
//! client.add(&Repository::new("shop", "https://charts.example.com"), false)?;
//! let chart = client.fetch(&Wanted::new("shop/web").version("^1.2"))?.load()?;
//! println!("{}", chart.metadata().version());
//! # Ok::<(), rk_repository::Error>(())
//! ```
//!
//! Every call blocks, and may be made inside or outside an async runtime. Nothing is printed: a [`Client`] tells what it does in [`Event`]s.

mod access;
mod archive;
mod artifact;
mod client;
mod content_cache;
mod dependencies;
mod digest;
mod disk;
mod error;
mod fetch;
mod index;
mod installer;
mod json;
pub mod limits;
mod loader;
mod locations;
mod packing;
mod plugin;
mod provenance;
mod registry;
mod repositories;
mod repository;
mod search;
mod transfer;
mod wanted;
mod web;

pub use access::Access;
pub use archive::Archive;
pub use artifact::Artifact;
pub use client::{Client, Event};
pub use dependencies::{Dependencies, Inventory, Status};
pub use disk::pause_settings_writes;
pub use error::{Error, ErrorKind};
pub use index::Indexer;
pub use installer::{PluginInstaller, PluginProvenance, PluginSource};
pub use loader::{LoadError, LoadWarning, Loader};
pub use locations::Locations;
pub use packing::package;
pub use plugin::{Plugin, PluginKind, Plugins};
pub use provenance::{Keyring, Signer, Verification};
pub use repository::Repository;
pub use search::{Found, Search};
pub use wanted::Wanted;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
