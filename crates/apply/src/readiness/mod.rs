//! Whether an object is ready. It is pure: what has to be read for a verdict comes in as [`Facts`].

mod builtin;
mod conditions;
mod custom;
mod fields;
mod judge;
mod kinds;
mod leftovers;
mod legacy;
mod path;
mod pods;
mod promise;
mod replica_sets;
mod rule;
mod stuck;
mod until;
mod verdict;
mod waiting;
mod words;

pub(crate) use self::custom::LONGEST_DOUBT;
pub(crate) use self::judge::Facts;
pub(crate) use self::leftovers::Leftovers;
pub(crate) use self::pods::{pod_trouble, telling_log};
pub(crate) use self::promise::Promise;
pub use self::rule::ReadyWhen;
pub(crate) use self::rule::{ANNOTATION, Rule};
pub(crate) use self::stuck::{Suspects, is_new_pod, is_suspect};
pub use self::until::Until;
pub use self::verdict::Readiness;
pub(crate) use self::verdict::explanation;
pub use self::waiting::Waiting;
