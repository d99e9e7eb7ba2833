//! Values to text, in kubectl's layouts.

mod json;
mod key_order;
mod yaml;
mod yaml_string;

pub use json::{to_json, to_json_indented};
pub use yaml::to_yaml;
