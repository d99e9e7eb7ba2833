//! `--post-renderer`: a program, as for Helm 3, or one of Helm 4's plugins that runs a program.

use std::env::consts::{ARCH, OS};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use clap::Args;
use rk_release::Deployment;
use rk_yaml::Bound;
use serde_json::Value as Json;

use super::settings::{Settings, variable};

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
    /// The program, and then its arguments.
    words: Vec<String>,
    variables: Vec<(&'static str, String)>,
}

impl PostRendererFlags {
    pub(super) fn program(&self, settings: &Settings) -> Result<Option<Program>> {
        let name = self.post_renderer.as_str();
        if name.is_empty() {
            return Ok(None);
        }
        let mut program = match plugin(name, settings) {
            Some((folder, description)) => Program::of_plugin(name, &folder, &description, settings)?,
            None => Program { words: vec![name.into()], variables: Vec::new() },
        };
        program.words.extend_from_slice(&self.post_renderer_args);
        Ok(Some(program))
    }

    pub(super) fn add_to(&self, deployment: Deployment, settings: &Settings) -> Result<Deployment> {
        let add = |deployment: Deployment, program: Program| deployment.post_renderer(move |input| program.run(input));
        Ok(self.program(settings)?.into_iter().fold(deployment, add))
    }
}

/// The folder and the `plugin.yaml` of the post-renderer of this name.
fn plugin(name: &str, settings: &Settings) -> Option<(PathBuf, Json)> {
    let home = || settings.locations.resolve().data_home().join("plugins").into();
    let roots = std::env::var_os("HELM_PLUGINS").unwrap_or_else(home);
    let folders = std::env::split_paths(&roots).flat_map(std::fs::read_dir).flatten().flatten().map(|it| it.path());
    let described = |folder: PathBuf| {
        let description = rk_yaml::read_value(&Bound::INPUT.text(folder.join("plugin.yaml")).ok()?).ok()?;
        (description["name"] == name && description["type"] == "postrenderer/v1").then_some((folder, description))
    };
    folders.into_iter().find_map(described)
}

impl Program {
    fn of_plugin(name: &str, folder: &Path, description: &Json, settings: &Settings) -> Result<Self> {
        let os = if OS == "macos" { "darwin" } else { OS };
        let arch = [("x86_64", "amd64"), ("aarch64", "arm64")].iter().find(|it| it.0 == ARCH).map_or(ARCH, |it| it.1);
        let fit = |command: &Json, key: &str, own: &str| match command[key].as_str().unwrap_or_default() {
            "" => Some(0),
            given => given.eq_ignore_ascii_case(own).then_some(1),
        };
        let commands = description["runtimeConfig"]["platformCommand"].as_array().into_iter().flatten().rev();
        let best =
            commands.filter_map(|it| Some(((fit(it, "os", os)?, fit(it, "arch", arch)?), it))).max_by_key(|it| it.0);
        let (Some((_, command)), Some("subprocess")) = (best, description["runtime"].as_str()) else {
            bail!("the plugin {name:?} has no program for this machine, and rk runs no other kind of plugin");
        };
        let variables = vec![
            ("HELM_PLUGIN_DIR", folder.display().to_string()),
            ("HELM_PLUGIN_NAME", name.to_owned()),
            ("HELM_NAMESPACE", settings.namespace()),
        ];
        let arguments = command["args"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let words = command["command"].as_str().unwrap_or_default().split(' ').chain(arguments);
        Ok(Self { words: words.map(|word| expanded(word, &variables)).collect(), variables })
    }

    /// Its standard error is the user's.
    pub(super) fn run(&self, input: &[u8]) -> Result<Vec<u8>, String> {
        let name = self.words.first().map_or("", String::as_str);
        let fail = |cause: &dyn std::fmt::Display| format!("error while running the post-renderer {name:?}: {cause}");
        let mut command = Command::new(name);
        command
            .args(self.words.iter().skip(1))
            .envs(self.variables.clone())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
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

/// Fills in `$NAME` and `${NAME}`.
fn expanded(word: &str, own: &[(&str, String)]) -> String {
    let mut pieces = word.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let bare =
            || piece.split_at(piece.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(piece.len()));
        let (name, rest) = piece.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or_else(bare);
        let value =
            own.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone()).or_else(|| variable(name));
        text + &value.unwrap_or_else(|| if name.is_empty() { "$".into() } else { String::new() }) + rest
    })
}
