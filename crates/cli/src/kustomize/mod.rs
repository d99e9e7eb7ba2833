//! Builds a kustomization for `-k` and `rk kustomize`, and hands over to the real program what only that can build.

mod charts;

use std::ffi::OsString;
use std::io::ErrorKind::NotFound;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use rk_apply::{Manifest, Manifests};
use rk_kustomize::{Build, Built, ErrorKind};
use rk_yaml::Bound;

pub(crate) use self::charts::Helm;
use crate::diagnostic::Diagnostic;
use crate::flags::Building;
use crate::kubectl;

pub(crate) enum Outcome {
    Built(Built),
    /// Why only kustomize can build it.
    Unsupported(rk_core::Diagnostic),
}

/// What `-k` names. This blocks.
pub(crate) fn manifests(target: &Path, flags: &Building) -> Result<Manifests> {
    match build(Build::new(), target, flags, &Helm::default())? {
        Outcome::Built(built) => {
            let manifest = |resource: rk_kustomize::Resource| {
                let (value, place) = resource.into_parts();
                Manifest::generated(value, move |path| Some(place(path)))
            };
            Ok(built.into_resources().into_iter().map(manifest).collect::<Result<_, _>>()?)
        }
        Outcome::Unsupported(reason) => {
            let words = flags.words().into_iter().map(OsString::from).collect::<Vec<_>>();
            let (command, output) = hand_over(&reason, target, &words)?;
            Ok(Manifests::parse(&format!("<{command}>"), &output)?)
        }
    }
}

/// Builds, and prints the warnings. This blocks, on a thread of the runtime's that may.
pub(crate) fn build<'a>(build: Build<'a>, target: &Path, flags: &Building, helm: &'a Helm) -> Result<Outcome> {
    let download = |url: &str| {
        let downloaded = tokio::runtime::Handle::current().block_on(rk_apply::download(url));
        downloaded.map_err(|error| error.to_string().into())
    };
    let mut build = build.restrict_loading(flags.restricts_loading()).downloads(download);
    if flags.enable_helm || flags.enable_alpha_plugins {
        build = build.charts(|step, chart| helm.run(step, chart));
    }
    let error = match build.run(target) {
        Ok(built) => {
            built.warnings().iter().for_each(|warning| Diagnostic::warning_of(warning).print());
            return Ok(Outcome::Built(built));
        }
        Err(error) => error,
    };
    let hint = match error.kind() {
        ErrorKind::NeedsKustomize => return Ok(Outcome::Unsupported(error.diagnostic().clone())),
        ErrorKind::NeedsCharts => Some("pass --enable-helm"),
        ErrorKind::Restricted => Some("make the file's folder a base, or pass --load-restrictor LoadRestrictionsNone"),
        _ => None,
    };
    bail!(Diagnostic::error_of(error.diagnostic()).hints(hint))
}

/// Has kustomize, or else kubectl, build `target`. Gives the command, as messages call it, and its output.
pub(crate) fn hand_over(reason: &rk_core::Diagnostic, target: &Path, flags: &[OsString]) -> Result<(String, Vec<u8>)> {
    let words = |verb: &str| [&[verb.into()], flags, &["--".into(), target.into()]].concat();
    let mut kustomize = Command::new("kustomize");
    kustomize.args(words("build"));
    let programs =
        [("kustomize", "build", Some(kustomize)), ("kubectl", "kustomize", kubectl::command(&words("kustomize")))];
    for (program, verb, command) in programs {
        let Some(mut command) = command else { continue };
        let child = match command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn() {
            Err(error) if error.kind() == NotFound => continue,
            child => child.with_context(|| format!("cannot run {program}"))?,
        };
        let shown = format!("{program} {verb} {}", rk_core::without_credentials(&target.to_string_lossy()));
        Diagnostic::warning_of(&reason.clone().during(format!("handing the build to `{program} {verb}`"))).print();
        let (status, output) = Bound::INPUT.output(child).with_context(|| format!("cannot run {program}"))?;
        if !status.success() {
            let is_enabled = flags.iter().any(|flag| flag == "--enable-alpha-plugins");
            let hint = (!is_enabled).then_some("plugins need --enable-alpha-plugins, and programs also --enable-exec");
            bail!(Diagnostic::error(format!("`{shown}` failed ({status})")).hints(hint));
        }
        return Ok((shown, output));
    }
    bail!(Diagnostic::error_of(reason).hint("put kustomize on PATH, and rk hands the build to it"))
}
