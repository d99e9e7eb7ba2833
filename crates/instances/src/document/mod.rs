//! Reading KubeBlocks' documents.

mod add_on;
mod check;
mod field;
mod fields;

use serde_json::Value;

pub(crate) use add_on::{DEFINITION, TOPOLOGIES, VERSIONS_TABLE};
pub(crate) use check::{check, judge_unused};
pub(crate) use field::Field;
pub(crate) use fields::CLUSTER;

use crate::json::text;

pub(crate) const VERSIONS: [&str; 2] = ["apps.kubeblocks.io/v1alpha1", "apps.kubeblocks.io/v1"];

const OF_ADD_ONS: [&str; 7] = [
    "ActionSet",
    "BackupPolicyTemplate",
    "ConfigConstraint",
    "OpsDefinition",
    "ParamConfigRenderer",
    "ParametersDefinition",
    "ShardingDefinition",
];

/// What a document of the input is to rk.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Cluster,
    Definition,
    /// A ComponentVersion.
    Versions,
    /// A ClusterDefinition.
    Topologies,
    /// What an add-on defines for backups, parameters and other operations. It does nothing until one is asked for.
    OfAddOn,
    /// One of KubeBlocks' other kinds, which no cluster without its operator serves.
    ForOperator,
    Other,
}

impl Role {
    pub(crate) fn of(document: &Value) -> Self {
        match (text(&document["apiVersion"]).split_once('/').unwrap_or_default().0, text(&document["kind"])) {
            ("apps.kubeblocks.io", "Cluster") => Self::Cluster,
            ("apps.kubeblocks.io", "ComponentDefinition") => Self::Definition,
            ("apps.kubeblocks.io", "ComponentVersion") => Self::Versions,
            ("apps.kubeblocks.io", "ClusterDefinition") => Self::Topologies,
            (group, kind) if group.ends_with(".kubeblocks.io") && OF_ADD_ONS.contains(&kind) => Self::OfAddOn,
            (group, _) if group.ends_with(".kubeblocks.io") => Self::ForOperator,
            _ => Self::Other,
        }
    }
}
