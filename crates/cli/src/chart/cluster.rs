//! Helm's flags and variables that choose a cluster.

use std::path::PathBuf;

use clap::Args;
use rk_apply::ConnectOptions;

use super::conventions::variable;
use crate::flags::values::boolean;

const BURST: u32 = 100;

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub(super) struct ClusterFlags {
    /// The kubeconfig file [default: KUBECONFIG, or ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: HELM_KUBECONTEXT, or the current one]
    #[arg(long, global = true, value_name = "NAME")]
    kube_context: Option<String>,

    /// The API server's URL [default: HELM_KUBEAPISERVER]
    #[arg(long, global = true, hide_short_help = true, value_name = "URL")]
    kube_apiserver: Option<String>,

    /// A bearer token [default: HELM_KUBETOKEN]
    #[arg(long, global = true, hide_short_help = true, value_name = "TOKEN")]
    kube_token: Option<String>,

    /// The user to impersonate [default: HELM_KUBEASUSER]
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    kube_as_user: Option<String>,

    /// A group to impersonate [default: HELM_KUBEASGROUPS]
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    kube_as_group: Vec<String>,

    /// Trust only these certificates for the API server [default: HELM_KUBECAFILE]
    #[arg(long, global = true, hide_short_help = true, value_name = "FILE")]
    kube_ca_file: Option<String>,

    /// The name in the API server's certificate [default: HELM_KUBETLS_SERVER_NAME]
    #[arg(long, global = true, hide_short_help = true, value_name = "NAME")]
    kube_tls_server_name: Option<String>,

    /// Accept any certificate of the API server [default: HELM_KUBEINSECURE_SKIP_TLS_VERIFY]
    #[arg(long, global = true, hide_short_help = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = boolean, value_name = "BOOL")]
    kube_insecure_skip_tls_verify: Option<bool>,

    /// The most requests in a second [default: HELM_QPS, or no limit]
    #[arg(long, global = true, hide_short_help = true, allow_negative_numbers = true, value_name = "NUMBER")]
    qps: Option<f64>,

    /// The requests that may go ahead of --qps [default: HELM_BURST_LIMIT, or 100]
    #[arg(long, global = true, hide_short_help = true, allow_negative_numbers = true, value_name = "NUMBER")]
    burst_limit: Option<i32>,
}

impl ClusterFlags {
    /// Each flag under the name of the variable that it stands for.
    pub(super) fn as_variables(&self) -> Vec<(&'static str, Option<String>)> {
        vec![
            ("KUBECONFIG", self.kubeconfig.as_ref().map(|file| file.display().to_string())),
            ("HELM_KUBECONTEXT", self.kube_context.clone()),
            ("HELM_KUBEAPISERVER", self.kube_apiserver.clone()),
            ("HELM_KUBETOKEN", self.kube_token.clone()),
            ("HELM_KUBEASUSER", self.kube_as_user.clone()),
            ("HELM_KUBEASGROUPS", (!self.kube_as_group.is_empty()).then(|| self.kube_as_group.join(","))),
            ("HELM_KUBECAFILE", self.kube_ca_file.clone()),
            ("HELM_KUBETLS_SERVER_NAME", self.kube_tls_server_name.clone()),
            ("HELM_KUBEINSECURE_SKIP_TLS_VERIFY", self.kube_insecure_skip_tls_verify.map(|it| it.to_string())),
            ("HELM_QPS", self.qps.map(|it| it.to_string())),
            ("HELM_BURST_LIMIT", self.burst_limit.map(|it| it.to_string())),
        ]
    }

    pub(super) fn connect_options(&self) -> ConnectOptions {
        let flags = self.as_variables();
        let setting = |name: &str| {
            let flag = flags.iter().find(|(known, _)| *known == name).and_then(|(_, value)| value.clone());
            flag.or_else(|| variable(name)).unwrap_or_default()
        };
        let options = ConnectOptions::default()
            .kubeconfig(self.kubeconfig.clone().unwrap_or_default())
            .context(setting("HELM_KUBECONTEXT"))
            .server(setting("HELM_KUBEAPISERVER"))
            .token(setting("HELM_KUBETOKEN"))
            .as_user(setting("HELM_KUBEASUSER"))
            .certificate_authority(setting("HELM_KUBECAFILE"))
            .tls_server_name(setting("HELM_KUBETLS_SERVER_NAME"))
            .insecure_skip_tls_verify(boolean(&setting("HELM_KUBEINSECURE_SKIP_TLS_VERIFY")) == Ok(true))
            .rate_limit(
                setting("HELM_QPS").parse().unwrap_or(0.0),
                setting("HELM_BURST_LIMIT").parse().unwrap_or(BURST),
            );
        // A group's name may have a comma, which only the flag can say.
        match &self.kube_as_group[..] {
            [] => setting("HELM_KUBEASGROUPS").split(',').fold(options, ConnectOptions::as_group),
            groups => groups.iter().fold(options, ConnectOptions::as_group),
        }
    }
}
