//! `rk chart version`. Scripts read Helm's version from it, so that comes first, in Helm's layout.

use anyhow::{Result, anyhow};
use clap::Args;
use rk_template::{Engine, Map};

use super::conventions::switches;
use crate::terminal;

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Version {
    /// Print only the version
    #[arg(long)]
    short: bool,

    /// Leave out the server's version, as is the default since Helm 3
    #[arg(short = 'c', long = "client", hide = true)]
    _client: bool,

    /// Print what this template makes of .Version
    #[arg(long, value_name = "TEMPLATE")]
    template: Option<String>,
}

impl Version {
    pub(super) fn run(&self) -> Result<()> {
        let version = format!("{}+rk.{}", rk_chart::HELM_VERSION, env!("CARGO_PKG_VERSION"));
        let fields = [("Version", version.as_str()), ("GitCommit", ""), ("GitTreeState", ""), ("GoVersion", "")];
        match &self.template {
            Some(template) => {
                let (mut engine, data) = (Engine::new(), Map::from_iter(fields).into());
                let printed =
                    engine.parse("version", &**template).and_then(|()| engine.renderer().render("version", &data));
                terminal::print(printed.map_err(|cause| anyhow!("--template failed: {}", cause.message()))?);
            }
            None if self.short => terminal::print(version + "\n"),
            None => {
                let fields = fields.map(|(name, value)| format!("{name}:{value:?}"));
                terminal::print(format!("version.BuildInfo{{{}}}\n", fields.join(", ")));
            }
        }
        Ok(())
    }
}
