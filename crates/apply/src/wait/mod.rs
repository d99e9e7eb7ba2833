//! Waits for objects to be ready, or to be gone.

mod awaited;
mod causes;
mod cluster;
mod facts;
mod failure;
mod follow;
mod gone;
mod looks;
mod ready;
mod tracker;
mod watches;

use std::time::Duration;

pub use self::cluster::Watch;
pub(crate) use self::gone::until_gone;
pub(crate) use self::ready::until_ready;
pub(crate) use self::tracker::{Tracker, Turn};

/// How often a wait tells what it is waiting for while nothing changes.
const TICK: Duration = Duration::from_secs(1);

fn counted(objects: usize) -> String {
    format!("{objects} object{}", if objects == 1 { "" } else { "s" })
}
