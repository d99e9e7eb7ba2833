//! `--post-renderer`: a program, as for Helm 3, or one of Helm 4's plugins.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::Result;
use clap::Args;
use rk_release::Deployment;
use rk_repository::{Plugin, PluginKind};
use rk_yaml::Bound;

use super::installed_plugins;
use super::settings::Settings;

#[derive(Args)]
pub(super) struct PostRendererFlags {
    /// Pass the rendered documents through this program or Helm plugin
    #[arg(long, value_name = "PROGRAM", default_value = "", hide_default_value = true)]
    post_renderer: String,

    /// An argument for the post-renderer
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    post_renderer_args: Vec<String>,
}

pub(super) struct Program {
    name: String,
    plugin: Option<Plugin>,
    arguments: Vec<String>,
}

impl PostRendererFlags {
    pub(super) fn program(&self, settings: &Settings) -> Result<Option<Program>> {
        let name = &self.post_renderer;
        if name.is_empty() {
            return Ok(None);
        }
        let plugin = if name.contains('/') { None } else { find_plugin(name, settings)? };
        Ok(Some(Program { name: name.clone(), plugin, arguments: self.post_renderer_args.clone() }))
    }

    pub(super) fn add_to(&self, deployment: Deployment, settings: &Settings) -> Result<Deployment> {
        let Some(program) = self.program(settings)? else { return Ok(deployment) };
        Ok(deployment.post_renderer(move |input| program.run(input)))
    }
}

fn find_plugin(name: &str, settings: &Settings) -> Result<Option<Plugin>> {
    let plugins = installed_plugins::installed(settings);
    if plugins.named(name)?.is_none_or(|plugin| plugin.kind() != PluginKind::PostRenderer) {
        return Ok(None);
    }
    Ok(installed_plugins::equipped(plugins, settings).named(name)?.cloned())
}

impl Program {
    /// Its standard error is the user's.
    pub(super) fn run(&self, input: &[u8]) -> Result<Vec<u8>, String> {
        let name = &self.name;
        let fail = |cause: &dyn std::fmt::Display| format!("error while running the post-renderer {name:?}: {cause}");
        let mut command = match &self.plugin {
            Some(plugin) => plugin.post_renderer().map_err(|cause| fail(&cause))?,
            None => Command::new(name),
        };
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().map_err(|cause| fail(&cause))?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A program need not read all that it is given.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            Bound::INPUT.output(child)
        });
        let (status, output) = output.map_err(|cause| fail(&cause))?;
        if status.success() { Ok(output) } else { Err(fail(&status)) }
    }
}
