//! Plans and executes changes to a Kubernetes cluster.
//!
//! Every change takes one path: [`Manifests`] and a [`Strategy`] make a [`Request`]; [`Cluster::plan`] reads what is
//! live and gives a [`Plan`]; [`Cluster::execute`] writes, waits and prunes, and gives a [`Report`]. The library
//! prints nothing, and needs a Tokio runtime.
//!
//! ```no_run
//! use rk_apply::{Cluster, ConnectOptions, Event, Manifests, Request};
//!
//! # async fn apply() -> Result<(), Box<dyn std::error::Error>> {
//! let cluster = Cluster::connect(&ConnectOptions::default()).await?;
//! let manifests = Manifests::read_file("shop.yaml".as_ref())?;
//! let plan = cluster.plan(Request::new(manifests)).await?;
//! let report = cluster
//!     .execute(plan, |event| {
//!         if let Event::Finished(entry) = event {
//!             println!("{} {}", entry.id(), entry.outcome());
//!         }
//!     })
//!     .await;
//! assert!(report.is_success());
//! # Ok(())
//! # }
//! ```

mod admission;
mod approval;
mod backend;
mod cluster;
mod collection;
mod crd;
mod decide;
mod dependencies;
mod diff;
mod drift;
mod error;
mod execute;
mod explain;
mod gate;
mod identity;
mod incoming;
mod input;
mod interrupt;
mod json;
mod last_applied;
mod lease;
mod lookup;
mod object_set;
mod observe;
mod owner;
mod ownership;
mod plan;
mod planner;
mod policy;
mod predict;
mod prune;
mod readiness;
pub mod redact;
mod rejection;
mod report;
mod request;
mod review;
mod snapshot;
mod strategy;
pub mod summary;
mod target;
mod tasks;
mod volumes;
mod wait;

pub use approval::Approval;
pub use cluster::Cluster;
pub use collection::Collection;
pub use diff::{Diff, changed_lines};
pub use error::{Error, ErrorKind};
pub use gate::{Candidate, Gate, Kept, Occasion, Reason};
pub use input::{InputError, Manifest, Manifests, Selector, find_files};
pub use interrupt::Interrupt;
pub use lease::{Acquired, Claim, Holder, Lease};
pub use lookup::LiveObject;
pub use object_set::ObjectSet;
pub use owner::Owner;
pub use ownership::Ownership;
pub use plan::{Intent, Plan, Step};
pub use prune::Prune;
pub use readiness::{Readiness, ReadyWhen, Until, Waiting};
pub use report::{Entry, Event, Outcome, Pending, Report};
pub use request::{DryRun, Fallback, Request};
pub use review::{Review, Reviewed};
pub use rk_client::api::{Cascade, Validation};
pub use rk_client::{ConnectError, ConnectOptions, DownloadError, Server, download};
pub use rk_core::{Diagnostic, Hint, ObjectId, Place, Remedy, Segment};
pub use rk_merge::{FieldPath, ManagerEntry, Operation};
pub use strategy::{Deletion, Strategy};
pub use wait::Watch;
