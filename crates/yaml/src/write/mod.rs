//! Values to text, in kubectl's layouts.

mod json;
mod key_order;
mod kyaml;
mod yaml;
mod yaml_string;

pub use json::{to_json, to_json_indented};
pub use kyaml::to_kyaml;
pub use yaml::{to_yaml, to_yaml_pretty};

/// The two generations of go-yaml.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Classic,
    Pretty,
}
