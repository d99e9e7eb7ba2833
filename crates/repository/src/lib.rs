//! Gets Helm charts from repositories and OCI registries, and publishes them. The list of repositories, the logins and
//! the caches are Helm's own files, so the two can take turns.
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
//! Every call blocks. Nothing is printed: a [`Client`] tells what it does in [`Event`]s.

mod access;
mod archive;
mod client;
mod dependencies;
mod digest;
mod disk;
mod error;
mod fetch;
mod index;
mod json;
pub mod limits;
mod locations;
mod registry;
mod repositories;
mod search;
mod web;

pub use access::Access;
pub use archive::Archive;
pub use client::{Client, Event};
pub use dependencies::{Dependencies, Inventory, Status};
#[doc(hidden)]
pub use disk::no_drafts;
pub use error::{Error, ErrorKind};
pub use fetch::Wanted;
pub use index::Indexer;
pub use locations::Locations;
pub use registry::Artifact;
pub use repositories::Repository;
pub use search::{Found, Search};
#[doc(hidden)]
pub use web::address::shown as without_credentials;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
