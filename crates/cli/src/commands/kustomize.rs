use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anstyle::Style;
use anyhow::{Context, Result, bail};
use clap::Args;
use rk_kustomize::{Build, Built, Order, Resource};

use super::Ending;
use crate::diagnostic::Diagnostic;
use crate::flags::Building;
use crate::flags::values::Switch;
use crate::kustomize::{self, Helm, Outcome};
use crate::session::Session;
use crate::terminal::{self, CYAN, DIM, for_output};

#[derive(Args, Clone)]
#[command(
    after_help = "Examples:\n  rk kustomize overlays/prod\n  rk kustomize overlays/prod --explain deployment/shop"
)]
pub(super) struct Kustomize {
    /// A folder with a kustomization.yaml, or the address of one in a Git repository
    #[arg(value_name = "FOLDER", default_value = ".")]
    target: PathBuf,
    /// Print only this object, with the file and line that set each field
    #[arg(long, value_name = "KIND/NAME", conflicts_with = "output")]
    explain: Option<String>,
    /// Write to this file, or, if it is a folder, a file for each object into it
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    building: Building,
    /// The Kubernetes version that charts see
    #[arg(long, value_name = "VERSION")]
    helm_kube_version: Option<String>,
    /// Add to the API versions that charts see
    #[arg(long, value_name = "VERSIONS")]
    helm_api_versions: Vec<String>,
    /// If a chart's output is not valid YAML, show it
    #[arg(long, switch(false))]
    helm_debug: bool,
    /// Have kustomize render charts with this program, in place of rk's own renderer
    #[arg(long, value_name = "PROGRAM")]
    helm_command: Option<String>,
    #[arg(long, hide = true, value_parser = ["legacy", "none"])]
    reorder: Option<String>,
    #[arg(long, hide = true, switch(false))]
    enable_managedby_label: bool,
    #[arg(long = "stack-trace", hide = true, switch(false))]
    stack_trace: bool,
    #[command(flatten)]
    functions: Functions,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "For the plugins that kustomize runs")]
struct Functions {
    /// Run containers as the current user
    #[arg(long, switch(false))]
    as_current_user: bool,
    /// An environment variable for functions
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Storage to mount in containers
    #[arg(long, value_name = "OPTIONS")]
    mount: Vec<String>,
    /// Give the network to functions that ask for it
    #[arg(long, switch(false))]
    network: bool,
    /// The Docker network for containers
    #[arg(long, value_name = "NAME")]
    network_name: Option<String>,
}

impl Kustomize {
    pub(super) async fn run(&self, session: &Session<'_>) -> Result<Ending> {
        let this = self.clone();
        let work = async { tokio::task::spawn_blocking(move || this.build_and_print()).await? };
        session.unless_interrupted(work).await.map(|()| Ending::Success)
    }

    fn build_and_print(&self) -> Result<()> {
        let built = match self.build()? {
            Outcome::Built(built) => built,
            Outcome::Unsupported(reason) if self.explain.is_some() => {
                bail!(Diagnostic::error_of(&reason.during("--explain needs a build of rk's own")))
            }
            Outcome::Unsupported(reason) => {
                terminal::print_foreign(kustomize::hand_over(&reason, &self.target, &self.words())?.1);
                return Ok(());
            }
        };
        match (&self.explain, &self.output) {
            (Some(wanted), _) => terminal::print(explain(&built, wanted)?),
            (None, Some(folder)) if folder.is_dir() => write_each(&built, folder)?,
            (None, Some(file)) => write(file, &built.to_yaml())?,
            (None, None) => terminal::print_foreign(built.to_yaml()),
        }
        // The process ends soon, and freeing every value would only take time.
        std::mem::forget(built);
        Ok(())
    }

    fn build(&self) -> Result<Outcome> {
        if let Some(program) = self.helm_command.as_ref().filter(|it| *it != "helm" && self.building.enable_helm) {
            return Ok(Outcome::Unsupported(format!("only kustomize can render charts with {program}").into()));
        }
        let helm = Helm {
            kube_version: self.helm_kube_version.clone().unwrap_or_default(),
            api_versions: self.helm_api_versions.clone(),
            debug: self.helm_debug,
        };
        let by_variable = std::env::var_os("KUSTOMIZE_ENABLE_MANAGEDBY_LABEL").is_some_and(|value| value == "on");
        let order = if self.reorder.as_deref() == Some("none") { Order::Input } else { Order::Legacy };
        let build = Build::new().order(order).managed_by_label(self.enable_managedby_label || by_variable);
        kustomize::build(build, &self.target, &self.building, &helm)
    }

    /// The flags, for kustomize.
    fn words(&self) -> Vec<OsString> {
        let Functions { as_current_user, env, mount, network, network_name } = &self.functions;
        let switches = [
            ("--helm-debug", self.helm_debug),
            ("--enable-managedby-label", self.enable_managedby_label),
            ("--stack-trace", self.stack_trace),
            ("--as-current-user", *as_current_user),
            ("--network", *network),
        ];
        let settings = [
            ("--helm-kube-version", self.helm_kube_version.as_slice()),
            ("--helm-api-versions", &self.helm_api_versions),
            ("--helm-command", self.helm_command.as_slice()),
            ("--reorder", self.reorder.as_slice()),
            ("--env", env),
            ("--mount", mount),
            ("--network-name", network_name.as_slice()),
        ];
        let mut words = self.building.words();
        words.extend(switches.into_iter().filter(|(_, given)| *given).map(|(flag, _)| flag.to_owned()));
        words.extend(
            settings.into_iter().flat_map(|(flag, values)| values.iter().map(move |it| format!("{flag}={it}"))),
        );
        let output = self.output.iter().flat_map(|path| ["--output".into(), path.into()]);
        words.into_iter().map(OsString::from).chain(output).collect()
    }
}

fn write(file: &Path, text: &str) -> Result<()> {
    std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
}

fn write_each(built: &Built, folder: &Path) -> Result<()> {
    let (names, mut seen) = (built.file_names(), HashSet::new());
    if let Some(name) = names.iter().find(|name| name.contains('/') || !seen.insert(*name)) {
        let problem = if name.contains('/') { "has a slash" } else { "would be that of two objects" };
        bail!(Diagnostic::error(format!("the file name {name:?} {problem}")).hint("write to one file"));
    }
    names.iter().zip(built.resources()).try_for_each(|(name, it)| write(&folder.join(name), &it.to_yaml()))
}

/// The objects of that kind and name, or else those that had the name in a base.
fn explain(built: &Built, wanted: &str) -> Result<String> {
    let Some((kind, name)) = wanted.split_once('/') else {
        bail!("--explain takes KIND/NAME, such as deployment/shop")
    };
    // `apply` prints a kind with its group.
    let kind = kind.split('.').next().unwrap_or(kind);
    let of_kind: Vec<_> = built.resources().iter().filter(|it| it.kind().eq_ignore_ascii_case(kind)).collect();
    let mut found: Vec<_> = of_kind.iter().filter(|it| it.name() == name).collect();
    if found.is_empty() {
        found = of_kind.iter().filter(|it| it.was_named(name)).collect();
    }
    if found.is_empty() {
        let hint = built.nearest(kind, name).map(|it| format!("the nearest is {}/{}", it.kind(), it.name()));
        bail!(Diagnostic::error(format!("the build has no {wanted}")).hints(hint));
    }
    Ok(found.into_iter().map(|resource| blame(resource)).collect::<Vec<_>>().join("---\n"))
}

/// Two columns: where the line's field was set, and the line.
fn blame(resource: &Resource) -> String {
    let shown = |place: rk_core::Place| format!("{}:{}", place.file(), place.line());
    let rows: Vec<_> =
        resource.explain().into_iter().map(|(line, it)| (it.map(shown).unwrap_or_default(), line)).collect();
    let width = rows.iter().map(|(origin, _)| origin.chars().count()).max().unwrap_or(0);
    let own_file = format!("{}:", resource.place(&[]).file());
    let row = |(origin, line): &(String, String)| {
        let (style, origin) = (if origin.starts_with(&own_file) { DIM } else { CYAN }, format!("{origin:width$}"));
        format!("{} {} {}\n", for_output(style, &origin), for_output(DIM, "|"), for_output(Style::new(), line))
    };
    rows.iter().map(row).collect()
}
