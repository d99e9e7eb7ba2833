//! Saves a reviewed change in a file, so that exactly that change can be applied later, or nothing.
//!
//! ```no_run
//! use rk_apply::{Cluster, Request};
//! use rk_plan::{Change, Key, PlanFile, Seal};
//!
//! # async fn both(cluster: Cluster, request: Request) -> Result<(), Box<dyn std::error::Error>> {
//! let review = cluster.review(request, |_| ()).await?;
//! let summary = review.summary().clone();
//! let change = Change::from(review.into_reviewed()?);
//! PlanFile::new(&summary, &change, Some(&Seal::passphrase("correct horse")))?.write("shop.plan")?;
//!
//! let file = PlanFile::read("shop.plan")?;
//! println!("{} objects change", file.summary()?.objects.len());
//! match file.open(&[Key::passphrase("correct horse")])? {
//!     Change::Manifests(reviewed) => {
//!         let plan = cluster.plan(reviewed.into_request()).await?;
//!         cluster.execute(plan, |_| ()).await.into_result()?;
//!     }
//!     Change::Release(reviewed) => {
//!         rk_release::Releases::new(&cluster).apply(&reviewed).await?;
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod change;
mod error;
mod file;
mod seal;

pub use change::Change;
pub use error::{Error, ErrorKind};
pub use file::PlanFile;
pub use seal::{Key, Seal};
