//! Reading KubeBlocks' documents.

mod check;
mod field;
mod fields;

use serde_json::Value;

pub(crate) use check::{check, warn_of_unused};
pub(crate) use field::Field;
pub(crate) use fields::{CLUSTER, DEFINITION};

use crate::json::text;

pub(crate) const VERSIONS: [&str; 2] = ["apps.kubeblocks.io/v1alpha1", "apps.kubeblocks.io/v1"];

/// What a document of the input is to rk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Cluster,
    Definition,
    /// One of KubeBlocks' other kinds, which no cluster without its operator serves.
    ForOperator,
    Other,
}

impl Role {
    pub(crate) fn of(document: &Value) -> Self {
        match (text(&document["apiVersion"]).split_once('/').unwrap_or_default().0, text(&document["kind"])) {
            ("apps.kubeblocks.io", "Cluster") => Self::Cluster,
            ("apps.kubeblocks.io", "ComponentDefinition") => Self::Definition,
            (group, _) if group.ends_with(".kubeblocks.io") => Self::ForOperator,
            _ => Self::Other,
        }
    }
}
