//! Dependencies that several releases use together.
//!
//! A provider has an offer that lists its consumers. That list is only an index: a release counts while one of its own
//! revisions in effect has a binding to the provider, so nothing that Helm, kubectl or a kill does can leave a wrong
//! count. Whoever joins or leaves holds the provider's Lease.
//!
//! This is a layer over the operations on one release, which know nothing of it. It shapes a revision through
//! `Overrides` and `Dependents`, and installs, changes and uninstalls providers as the releases that they are.

mod account;
mod arrangement;
mod binding;
pub(crate) mod commands;
mod declaration;
mod field;
mod following;
mod guards;
mod kept_data;
mod leaving;
mod making;
mod matching;
mod membership;
mod moves;
mod names;
mod offer;
mod overriding;
mod post_rendering;
mod provider;
mod public_values;
mod settings;
mod templates;
mod wishes;
mod workload;

pub(crate) use self::arrangement::Arrangement;
pub use self::commands::{Provided, Terms};
pub use self::declaration::Scope;
pub(crate) use self::leaving::{Cause, preview_uninstall, uninstall};
pub(crate) use self::membership::Membership;
pub(crate) use self::offer::Offers;
pub use self::settings::Sharing;
