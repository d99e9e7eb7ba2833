//! Helm's global flags, and the `HELM_*` variables behind them.

use anyhow::Result;
use clap::Args;
use rk_apply::{Cluster, ConnectOptions};

use super::cluster::ClusterFlags;
use super::conventions::variable;
use super::locations::LocationFlags;
use crate::diagnostic::Diagnostic;
use crate::flags::values::boolean;

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub(super) struct Settings {
    /// The release's namespace [default: HELM_NAMESPACE, or that of the kubeconfig's context]
    #[arg(short, long, global = true, value_name = "NAME")]
    namespace: Option<String>,

    #[command(flatten)]
    pub(super) cluster: ClusterFlags,

    /// Also print the values and the manifest of a release, and templates' output that is not valid YAML [default: HELM_DEBUG]
    #[arg(long, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = boolean, value_name = "BOOL")]
    debug: Option<bool>,

    /// Take a chart whatever digest its repository's index gives [default: RK_SKIP_DIGEST_CHECK]
    #[arg(long, global = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = boolean, value_name = "BOOL")]
    skip_digest_check: Option<bool>,

    /// When to use colour [default: HELM_COLOR, or auto]
    #[arg(long, alias = "colour", global = true, value_name = "WHEN", value_parser = ["auto", "always", "never"])]
    color: Option<String>,

    #[command(flatten)]
    pub(super) locations: LocationFlags,
}

impl Settings {
    pub(super) fn choose_colour(&self) {
        match self.color.clone().or_else(|| variable("HELM_COLOR")).as_deref() {
            Some("always") => anstream::ColorChoice::Always.write_global(),
            Some("never") => anstream::ColorChoice::Never.write_global(),
            _ => {}
        }
    }

    pub(super) fn debug(&self) -> bool {
        self.debug.or_else(|| boolean(&variable("HELM_DEBUG")?).ok()).unwrap_or(false)
    }

    pub(super) fn skip_digest_check(&self) -> bool {
        self.skip_digest_check.or_else(|| boolean(&variable("RK_SKIP_DIGEST_CHECK")?).ok()).unwrap_or(false)
    }

    /// Reads the configuration, and contacts no server yet.
    pub(super) async fn connect(&self) -> Result<Cluster> {
        Ok(Cluster::connect(&self.connect_options()).await?)
    }

    fn connect_options(&self) -> ConnectOptions {
        let given = self.namespace.clone().or_else(|| variable("HELM_NAMESPACE"));
        self.cluster.connect_options().namespace(given.unwrap_or_default())
    }

    /// As in Helm, a broken kubeconfig does not stop a command that needs no cluster.
    pub(super) fn namespace(&self) -> String {
        self.connect_options().resolve_namespace().unwrap_or_else(|error| {
            Diagnostic::warning(format!("using the namespace \"default\": {error}")).print();
            "default".to_owned()
        })
    }
}
