use anyhow::Result;
use clap::Args;
use rk_apply::Server;
use serde_json::json;

use super::Ending;
use crate::flags::values::Switch;
use crate::session::Session;
use crate::terminal;

const RK: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const KUBECTL: &str = "v1.34.3";

#[derive(Args)]
#[command(after_help = "Examples:\n  rk version\n  rk version --client -o json")]
pub(super) struct Version {
    /// Contact no server
    #[arg(long, switch(false))]
    client: bool,
    /// Print it for a script, in kubectl's layout
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json", "yaml"])]
    output: Option<String>,
}

impl Version {
    /// rk's own version is printed even if the server cannot be reached.
    pub(super) async fn run(&self, session: &Session<'_>) -> Result<Ending> {
        let ask = async { Ok(session.connect_alone().await?.server().await?) };
        let server = if self.client { None } else { Some(session.unless_interrupted(ask).await) };
        terminal::print(self.text(server.as_ref().and_then(|answer| answer.as_ref().ok())));
        server.transpose().map(|_| Ending::Success)
    }

    fn text(&self, server: Option<&Server>) -> String {
        let helm = rk_chart::HELM_VERSION;
        let mut versions = json!({"clientVersion": {"gitVersion": RK, "kubectl": KUBECTL, "helm": helm}});
        let mut lines = format!("Client Version: {RK} (as kubectl {KUBECTL} and Helm {helm})\n");
        if let Some(server) = server {
            let (major, minor) = server.major_minor();
            versions["serverVersion"] = json!({"gitVersion": server.version(), "major": major, "minor": minor});
            lines += &format!("Server Version: {}\n", terminal::harmless(server.version()));
        }
        match self.output.as_deref() {
            Some("json") => rk_yaml::to_json_indented(&versions),
            Some(_) => rk_yaml::to_yaml(&versions),
            None => lines,
        }
    }
}
