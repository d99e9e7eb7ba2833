//! The kind that a test case is about.

use fastrand::Rng;
use rk_schemas::{Kind, Schema};
use serde_json::Value;

use crate::crd;

/// The kinds with the most ways of merging, which come up more often than the rest.
const FAVOURITES: [&str; 5] = ["Deployment", "Pod", "Secret", "Service", "StatefulSet"];

/// A built-in kind, or a custom one with a random schema.
#[derive(Clone, Debug)]
pub struct Subject {
    /// As in a manifest.
    pub api_version: String,
    /// As in a manifest.
    pub kind: String,
    /// How its objects merge.
    pub schema: Schema,
    /// A custom kind's `openAPIV3Schema`.
    pub crd_schema: Option<Value>,
}

impl Subject {
    /// Of three seeds in a row, one gives the next built-in kind, one a favourite, and one a new custom kind.
    pub fn for_seed(seed: u64) -> Self {
        let turn = (seed / 3) as usize;
        let kind = match seed % 3 {
            0 => rk_schemas::builtins().nth(turn % rk_schemas::builtins().count()),
            1 => rk_schemas::builtins().find(|kind| kind.kind() == FAVOURITES[turn % FAVOURITES.len()]),
            _ => return Self::custom("example.org", seed),
        };
        Self::builtin(kind.unwrap())
    }

    /// A kind of the schema table.
    pub fn builtin(kind: &Kind) -> Self {
        let api_version = kind.api_version().into();
        Self { api_version, kind: kind.kind().into(), schema: kind.schema(), crd_schema: None }
    }

    /// A custom kind in the version `v1` of `group`, with or without a status subresource.
    pub fn custom(group: &str, seed: u64) -> Self {
        let mut rng = Rng::with_seed(!seed);
        let crd_schema = crd::schema(&mut rng);
        let schema = Schema::from_custom_resource(&crd_schema).with_status_subresource(rng.bool());
        Self { api_version: format!("{group}/v1"), kind: format!("Widget{seed}"), schema, crd_schema: Some(crd_schema) }
    }
}
