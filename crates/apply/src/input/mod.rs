//! Files to objects that remember where each of their fields was written.

mod check;
mod error;
mod files;
mod lists;
mod manifest;
mod manifests;
mod origin;
mod packed;
mod repeats;
mod room;
mod secrecy;
mod selector;
#[cfg(test)]
mod tests;

pub use error::InputError;
pub use files::find_files;
pub use manifest::Manifest;
pub use manifests::Manifests;
pub use selector::Selector;
