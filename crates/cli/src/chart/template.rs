//! `rk chart template`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use rk_apply::DryRun;
use rk_chart::{Chart, Release, Render, Rendered, Selection, Values};
use rk_release::{Action, Definitions, Deployment, Rollout};

use super::conventions::switches;
use super::post_renderer::PostRendererFlags;
use super::release::Session;
use super::report;
use super::settings::Settings;
use super::source::Source;
use super::target::Target;
use super::values::ValueFlags;
use crate::diagnostic::Diagnostic;
use crate::terminal;

#[derive(Args)]
#[command(override_usage = "rk chart template [NAME] CHART [OPTIONS]", mut_args = switches)]
pub(super) struct Template {
    /// The release's name, which may be left out for "release-name"
    #[arg(value_name = "NAME")]
    first: PathBuf,

    /// The chart's folder or .tgz, REPOSITORY/NAME, a URL or an oci:// reference
    #[arg(value_name = "CHART")]
    second: Option<PathBuf>,

    /// Print only what these templates wrote, such as templates/service.yaml
    #[arg(short, long, value_name = "PATTERN", conflicts_with = "output_dir")]
    show_only: Vec<String>,

    /// Print the files in crds/ first
    #[arg(long)]
    include_crds: bool,

    /// Leave out the hooks and tests
    #[arg(long)]
    no_hooks: bool,

    /// Leave out the tests
    #[arg(long)]
    skip_tests: bool,

    /// Write a file for each template below this folder, and print their names
    #[arg(long, value_name = "FOLDER")]
    output_dir: Option<PathBuf>,

    /// With --output-dir, write below a folder named after the release
    #[arg(long)]
    release_name: bool,

    #[command(flatten)]
    target: Target,

    /// With server, ask the cluster for .Capabilities and lookup
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "client", value_name = "WHERE")]
    #[arg(value_parser = ["client", "true", "server"])]
    dry_run: Option<String>,

    /// The older spelling of --dry-run=server
    #[arg(long, hide = true)]
    validate: bool,

    #[command(flatten)]
    post_renderer: PostRendererFlags,

    /// Name the release with what this template prints
    #[arg(long, value_name = "TEMPLATE", conflicts_with = "second")]
    name_template: Option<String>,

    /// Do not check the values against values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,

    /// Fail on a value that does nothing, a number that changes, or a null that deletes nothing
    #[arg(long)]
    strict_values: bool,

    /// Let getHostByName ask the DNS
    #[arg(long)]
    enable_dns: bool,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    values: ValueFlags,

    #[command(flatten)]
    install: InstallFlags,
}

// `helm template` shares its flags with `helm install`, so scripts pass them. None of them changes a rendering.
#[derive(Args)]
#[command(next_help_heading = None)]
struct InstallFlags {
    /// Fetch the chart's dependencies first, if some are missing or outside their range
    #[arg(long)]
    dependency_update: bool,
    #[arg(long, hide = true, short)]
    generate_name: bool,
    #[arg(long, hide = true)]
    take_ownership: bool,
    #[arg(long, hide = true)]
    skip_crds: bool,
    #[arg(long = "create-namespace", hide = true, aliases = INSTALL_SWITCHES)]
    _switch: bool,
    #[arg(long = "wait", hide = true, num_args = 0..=1, require_equals = true)]
    _wait: Option<Option<String>>,
    #[arg(long = "labels", hide = true, short = 'l', aliases = ["description", "timeout"])]
    _setting: Option<String>,
}

const INSTALL_SWITCHES: [&str; 11] = [
    "atomic",
    "disable-openapi-validation",
    "force",
    "force-conflicts",
    "force-replace",
    "hide-notes",
    "render-subchart-notes",
    "replace",
    "rollback-on-failure",
    "server-side",
    "wait-for-jobs",
];

impl Template {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let release = self.release(&settings.namespace())?;
        let load = if self.install.dependency_update { Source::load_updating } else { Source::load };
        let chart = load(&self.source, self.second.as_ref().unwrap_or(&self.first), settings)?;
        let values = self.values.read(settings)?;
        let rendered = match self.validate || self.dry_run.as_deref() == Some("server") {
            true => self.render_live(Deployment::new(release.name(), chart, values), settings)?,
            false => {
                let rendered = self.render(&chart, &values, &release, settings);
                // The process ends soon, and freeing every value would only take time.
                std::mem::forget(chart);
                rendered?
            }
        };

        let selection = Selection::new().definitions(self.include_crds).hooks(!self.no_hooks).tests(!self.skip_tests);
        match &self.output_dir {
            Some(folder) => self.write(&rendered, &selection, folder, &release)?,
            None => terminal::print_foreign(rendered.print(&selection.only(&self.show_only))?),
        }
        std::mem::forget(rendered);
        Ok(())
    }

    fn render(&self, chart: &Chart, values: &Values, release: &Release, settings: &Settings) -> Result<Rendered> {
        if chart.metadata().is_deprecated() {
            Diagnostic::warning("this chart is deprecated").print();
        }
        let rendered = Render::new(chart, values, release.clone())
            .capabilities(self.target.capabilities()?)
            .check_schema(!self.skip_schema_validation)
            .review_values(true)
            .dns(self.enable_dns)
            .run()
            .map_err(|error| self.failure(error, settings))?;
        report::warn(rendered.warnings());
        if !report::values(rendered.value_warnings(), self.strict_values) {
            bail!("--strict-values found {}", terminal::counted(rendered.value_warnings().len(), "problem"));
        }
        let Some(program) = self.post_renderer.program(settings)? else { return Ok(rendered) };
        let output = program.run(&rendered.print(&Selection::new())?).map_err(anyhow::Error::msg)?;
        Ok(rendered.post_rendered(&output)?)
    }

    fn render_live(&self, deployment: Deployment, settings: &Settings) -> Result<Rendered> {
        if self.target.has_capabilities() {
            Diagnostic::warning("the cluster's version and APIs count, and not --kube-version and --api-versions")
                .print();
        }
        let deployment = deployment
            .check_schema(!self.skip_schema_validation)
            .strict_values(self.strict_values)
            .dns(self.enable_dns)
            .take_ownership(self.install.take_ownership)
            .definitions(if self.install.skip_crds { Definitions::Skip } else { Definitions::Install })
            .rollout(Rollout::default().dry_run(DryRun::Server));
        let deployment = self.post_renderer.add_to(deployment, settings)?;
        let action = if self.target.is_upgrade { Action::Upgrade } else { Action::Install };
        Session::reading(settings).run(async |releases| releases.render(&deployment, action).await)
    }

    fn release(&self, namespace: &str) -> Result<Release> {
        let name = self.second.as_ref().map(|_| self.first.to_string_lossy());
        if self.install.generate_name && name.is_some() {
            bail!("cannot set --generate-name and also specify a name");
        }
        let release = match &self.name_template {
            Some(template) => Release::from_name_template(template, namespace)?,
            None => Release::new(name.as_deref().unwrap_or("release-name"), namespace)?,
        };
        Ok(release.upgrade(self.target.is_upgrade))
    }

    fn failure(&self, error: rk_chart::Error, settings: &Settings) -> anyhow::Error {
        if settings.debug()
            && let Some(output) = error.unchecked_output()
        {
            terminal::print_foreign(output);
        }
        error.into()
    }

    fn write(&self, rendered: &Rendered, selection: &Selection, folder: &Path, release: &Release) -> Result<()> {
        let crds = if self.include_crds { rendered.definitions().len() } else { 0 };
        let (mut files, mut listing) = (BTreeMap::<PathBuf, Vec<u8>>::new(), String::new());
        for (index, (path, part)) in rendered.parts(selection).enumerate() {
            // Helm leaves the CRDs outside the release's folder.
            let below = if self.release_name && index >= crds { release.name() } else { "" };
            let file = folder.join(below).join(path);
            listing += &format!("wrote {}\n", file.display());
            files.entry(file).or_default().extend(part);
        }
        for (file, content) in files {
            let written =
                file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&file, content));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        }
        terminal::print(terminal::harmless(&listing).into_owned() + "\n");
        Ok(())
    }
}
