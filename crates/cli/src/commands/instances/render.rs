use anstyle::Style;
use anyhow::Result;
use clap::Args;
use rk_apply::Manifest;
use serde_json::json;

use super::{Ending, input, output};
use crate::flags::Sources;
use crate::session::Session;
use crate::terminal;

/// Print the objects that apply would write, without talking to a server
#[derive(Args)]
#[command(after_help = "Example:\n  rk instances render -f definition.yaml -f cluster.yaml")]
pub(crate) struct Render {
    #[command(flatten)]
    sources: Sources,
    /// yaml prints one document for each object, json one List
    #[arg(short, long, value_name = "FORMAT", value_parser = ["yaml", "json"], default_value = "yaml")]
    #[arg(hide_possible_values = true)]
    output: String,
}

impl Render {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let input = input::read(session, &self.sources).await?;
        let workloads = input.render(session.explicit_namespace()).map_err(output::failure)?;
        workloads.warnings.iter().for_each(output::warn);
        let objects: Vec<_> = workloads.manifests.iter().map(Manifest::value).collect();
        let text = if self.output == "json" {
            rk_yaml::to_json_indented(&json!({"apiVersion": "v1", "kind": "List", "items": objects}))
        } else {
            objects.into_iter().map(rk_yaml::to_yaml).collect::<Vec<_>>().join("---\n")
        };
        terminal::print(terminal::for_output(Style::new(), &text).as_bytes());
        Ok(Ending::Success)
    }
}
