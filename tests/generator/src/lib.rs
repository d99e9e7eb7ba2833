//! Random objects of any kind, made from its schema, and random edits of them.
//!
//! Names, keys and values come from very small pools, so that the edits of different writers often meet. The same seed
//! always gives the same objects. Nothing here uses `rk-merge`, which these objects test.

mod crd;
mod edits;
mod lists;
mod scalars;
mod subject;
mod unions;
mod values;

pub use lists::{identity, key_fields};
pub use scalars::QUANTITIES;
pub use subject::Subject;
pub use unions::rules_out;
pub use values::{Generator, Style};
