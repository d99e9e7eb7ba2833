//! All that goes into a new revision.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rk_chart::{Capabilities, Chart, Values};

use crate::error::Result;
use crate::options::{Definitions, Reuse, Rollout};

pub(crate) type PostRenderer = dyn Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync;

/// What the record of a dry run shows of the Secrets.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ShownSecrets {
    Masked,
    Omitted,
    Plain,
}

/// What a comparison is told of the cluster.
#[derive(Clone, Default)]
pub(crate) struct Assumptions {
    pub(crate) kube_version: String,
    pub(crate) api_versions: Vec<String>,
    /// They count for more than what the cluster says.
    pub(crate) are_trusted: bool,
}

impl Assumptions {
    pub(crate) fn over(&self, capabilities: Capabilities) -> Result<Capabilities> {
        let capabilities = capabilities.add_api_versions(&self.api_versions);
        Ok(if self.kube_version.is_empty() { capabilities } else { capabilities.kube_version(&self.kube_version)? })
    }

    /// The first that the cluster does not bear out.
    pub(crate) fn contradicted(&self, version: &str, apis: &BTreeSet<String>) -> Option<&str> {
        let [own, given] = [version, &self.kube_version].map(|version| version.trim_start_matches('v'));
        if !own.starts_with(given) {
            return Some(&self.kube_version);
        }
        self.api_versions.iter().find(|api| !apis.contains(*api)).map(String::as_str)
    }
}

/// A chart, its values, and how to make a revision of them. The setters of a `Deployment` document the fields.
#[derive(Clone)]
pub(crate) struct Spec {
    pub(crate) chart: Arc<Chart>,
    pub(crate) values: Values,
    pub(crate) rollout: Rollout,
    pub(crate) description: String,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) install: bool,
    pub(crate) replace: bool,
    pub(crate) create_namespace: bool,
    pub(crate) reuse: Reuse,
    pub(crate) rollback_on_failure: bool,
    pub(crate) take_ownership: bool,
    pub(crate) allow_other_chart: bool,
    pub(crate) definitions: Definitions,
    pub(crate) subchart_notes: bool,
    pub(crate) check_schema: bool,
    pub(crate) strict_values: bool,
    pub(crate) dns: bool,
    pub(crate) secrets: ShownSecrets,
    pub(crate) regenerate_secrets: bool,
    pub(crate) post_renderer: Option<Arc<PostRenderer>>,
    pub(crate) assumptions: Assumptions,
    /// The dry run is to be carried out later, so it must assume nothing.
    pub(crate) is_for_review: bool,
}

impl Spec {
    pub(crate) fn new(chart: Chart, values: Values) -> Self {
        Self {
            chart: Arc::new(chart),
            values,
            rollout: Rollout::default(),
            description: String::new(),
            labels: BTreeMap::new(),
            install: false,
            replace: false,
            create_namespace: false,
            reuse: Reuse::Auto,
            rollback_on_failure: false,
            take_ownership: false,
            allow_other_chart: false,
            definitions: Definitions::Install,
            subchart_notes: false,
            check_schema: true,
            strict_values: false,
            dns: false,
            secrets: ShownSecrets::Masked,
            regenerate_secrets: false,
            post_renderer: None,
            assumptions: Assumptions::default(),
            is_for_review: false,
        }
    }

    pub(crate) fn effective_rollout(&self) -> Rollout {
        self.rollout.clone().with_a_wait(self.rollback_on_failure)
    }
}
