//! Installs Helm charts as releases. All state is in the cluster, in Helm's own records, so the two can take turns.
//!
//! The library prints nothing, and needs a Tokio runtime.
//!
//! ```no_run
//! use rk_apply::{Cluster, ConnectOptions};
//! use rk_chart::{Chart, Values};
//! use rk_release::{Deployment, Releases, Rollout, Wait};
//!
//! # async fn deploy() -> Result<(), Box<dyn std::error::Error>> {
//! let releases = Releases::new(&Cluster::connect(&ConnectOptions::default()).await?);
//! let deployment = Deployment::new("shop", Chart::load("charts/shop")?, Values::new())
//!     .install(true)
//!     .rollout(Rollout::default().wait(Wait::Ready));
//! let record = releases.upgrade(&deployment).await?;
//! println!("revision {} is {}", record.revision(), record.status());
//! # Ok(())
//! # }
//! ```
//!
//! An install, an upgrade and a rollback all take the same two steps. [`Releases::prepare`] locks the release, renders
//! and checks, and gives a [`Prepared`] to look at. [`Prepared::commit`] writes, and gives a [`Report`] of every object.
//! After a failure, [`Error::report`] has it.

// The modules are in layers, the lowest first. Each imports only modules that are listed before it.

// Values.
mod report;

mod error;

mod event;
mod manifest;
mod options;
mod task;

mod credentials;
mod delete_rules;
mod id;
mod served;
mod writable;

mod marks;
mod record;

// Decisions that need no cluster.
mod state;

// Rendering, storage, and the way to the cluster.
mod render;
mod store;

mod engine;

mod locks;

// The steps that operations have in common.
mod crds;
mod inventory;

mod hooks;

mod dropping;
mod recovery;

// Operations on one release.
mod change;

mod compare;
mod deploy;
mod listing;
mod resources;
mod reviewed;
mod rollback;
mod testing;
mod uninstall;

// Operations among releases.
mod sharing;

// The public front.
mod deployment;

mod spec;
mod staged;

mod prepared;

mod review;

mod releases;

pub use compare::{Alteration, Comparison, Difference, Line, SecretValues, Version};
pub use deployment::{Deployment, compare_offline, dry_run_offline, generated_name};
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use id::Driver;
pub use listing::Listing;
pub use options::{Definitions, Method, Removal, Reuse, Rollout, Tests, Wait};
pub use prepared::{Committed, Operation, Prepared};
pub use record::{Hook, Record, Status};
pub use releases::Releases;
pub use report::Report;
pub use resources::Resources;
pub use review::Review;
pub use reviewed::Reviewed;
pub use rk_core::{Diagnostic, Place, Place as Location};
pub use sharing::{Provided, Scope, Sharing, Terms};
pub use state::Action;
pub use testing::Tested;
pub use uninstall::{Kept, Removed};
