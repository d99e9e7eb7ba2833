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

mod change;
mod definitions;
mod deploy;
mod dropping;
mod error;
mod hooks;
mod inventory;
mod objects;
mod options;
mod ownership;
mod record;
mod recovery;
mod releases;
mod resources;
mod rollback;
mod run;
mod search;
mod served;
mod sharing;
mod store;
mod string_data;
mod testing;
mod uninstall;
mod writable;

pub use deploy::dry_run_offline;
pub use error::{Diagnostic, Error, ErrorKind, Location};
pub use options::{Definitions, Deployment, Method, Removal, Reuse, Rollout, Tests, Wait};
pub use record::{Hook, Record, Status};
pub use releases::{Event, Listing, Releases};
pub use resources::Resources;
pub use sharing::{Provided, Scope, Sharing, Terms};
pub use store::Driver;
pub use testing::Tested;
pub use uninstall::Kept;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The field manager of everything that is written, so that Helm finds it to be its own.
const MANAGER: &str = "helm";

/// Runs work that takes long, or that blocks, beside the requests that are under way.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => Err(Error::interrupted()),
    }
}
