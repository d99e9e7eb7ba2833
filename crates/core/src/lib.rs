//! The values that rk's crates exchange. Nothing here does I/O.
//!
//! A [`Path`] leads to a field, a [`Place`] is a position in a [`Source`], and an [`ObjectId`] names an object. Every
//! error and warning says what it has to say as a [`Diagnostic`]. Its [`Hint`]s refer to settings by [`Remedy`], so that
//! each program can call them by its own names.
//!
//! ```
//! use rk_core::{Diagnostic, Remedy, hint};
//!
//! let said = Diagnostic::new("namespace shop does not exist").with_hint(hint!["pass ", Remedy::CreateNamespace]);
//! let spelled = said.hints()[0].spell(|remedy| (remedy == Remedy::CreateNamespace).then_some("--create-namespace"));
//! assert_eq!(spelled.as_deref(), Some("pass --create-namespace"));
//! ```

mod credentials;
mod diagnostic;
mod hint;
mod id;
mod path;
mod place;
mod remedy;
mod selector;

pub use credentials::{without_credentials, without_credentials_in};
pub use diagnostic::Diagnostic;
pub use hint::Hint;
pub use id::{ObjectId, api_version, split_api_version};
pub use path::{Path, Segment};
pub use place::{Place, Source};
pub use remedy::Remedy;
pub use selector::LabelSelector;

/// What stands in the place of a value that must not be shown.
pub const MASK: &str = "***";
