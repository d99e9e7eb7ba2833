//! The documents and the clusters that the command line names.

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Cluster, Selector};
use rk_instances::{ClusterId, Input};

use super::output::failure;
use crate::flags::Sources;
use crate::session::Session;

pub(super) async fn read(session: &mut Session<'_>, sources: &Sources) -> Result<Input> {
    Input::new(session.read(sources, &Selector::default()).await?).map_err(failure)
}

/// Clusters by name or by their documents, which need not render.
#[derive(Args)]
pub(super) struct Choice {
    /// Clusters in the current namespace, in place of -f
    #[arg(value_name = "CLUSTER", conflicts_with_all = ["filename", "kustomize"])]
    names: Vec<String>,
    #[command(flatten)]
    sources: Sources,
}

impl Choice {
    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.sources.is_empty()
    }

    /// Connects, and gives the chosen clusters.
    pub(super) async fn open(&self, session: &mut Session<'_>) -> Result<(Cluster, Vec<ClusterId>)> {
        let input = if self.sources.is_empty() { None } else { Some(read(session, &self.sources).await?) };
        let server = session.connect(&self.sources).await?;
        let named = self.names.iter().map(|name| (name.as_str(), None));
        let mut clusters = Vec::new();
        for (name, namespace) in named.chain(input.iter().flat_map(Input::clusters)) {
            let namespace = namespace.unwrap_or(server.namespace());
            clusters.push(ClusterId::new(namespace, name).map_err(failure)?);
            if let Some(chosen) = session.explicit_namespace()
                && chosen != namespace
            {
                bail!("the cluster {name:?} is in the namespace {namespace:?}, and --namespace says {chosen:?}");
            }
        }
        Ok((server, clusters))
    }
}
