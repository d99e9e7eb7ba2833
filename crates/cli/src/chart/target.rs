//! What a rendering without a cluster takes the cluster and the release to be.

use anyhow::Result;
use clap::Args;
use rk_chart::Capabilities;

use super::conventions::switches;

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Target {
    /// The version in .Capabilities.KubeVersion [default: v1.36.0]
    #[arg(long, value_name = "VERSION", default_value = "", hide_default_value = true)]
    kube_version: String,

    /// Add to .Capabilities.APIVersions
    #[arg(short, long, value_name = "VERSIONS", value_delimiter = ',')]
    api_versions: Vec<String>,

    /// Set .Release.IsUpgrade in place of .Release.IsInstall
    #[arg(long)]
    pub(super) is_upgrade: bool,
}

impl Target {
    pub(super) fn has_capabilities(&self) -> bool {
        !self.kube_version.is_empty() || !self.api_versions.is_empty()
    }

    pub(super) fn capabilities(&self) -> Result<Capabilities> {
        let capabilities = Capabilities::new().add_api_versions(&self.api_versions);
        Ok(if self.kube_version.is_empty() { capabilities } else { capabilities.kube_version(&self.kube_version)? })
    }
}
