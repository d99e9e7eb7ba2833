//! Go's rules for certificates and proxies, which kubectl and Helm share, and so do rk's clients of clusters and of
//! chart repositories.
//!
//! This crate is internal to rk. It offers nothing to other programs, and any release may change it.

mod proxy;
mod refusal;
mod system_roots;
mod tls;

#[doc(hidden)]
pub use proxy::ProxyVariables;
#[doc(hidden)]
pub use refusal::{NO_COMMON_GROUND, lacks_issuer, why_untrusted};
#[doc(hidden)]
pub use tls::{Identity, IdentityError, Trust};
