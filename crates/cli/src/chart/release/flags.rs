//! The flags that installs, upgrades and rollbacks have in common.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use rk_apply::DryRun;
use rk_release::{Definitions, Deployment, Method, Reuse, Rollout, Sharing, Wait};

use crate::chart::conventions::{switches, variable};
use crate::chart::post_renderer::PostRendererFlags;
use crate::chart::settings::Settings;
use crate::chart::source::Source;
use crate::chart::values::{self, ValueFlags};
use crate::flags::values::{boolean, duration};
use crate::flags::{Growing, WaitRules};

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Waiting {
    /// Wait until every object is ready or gone (watcher), only the built-in ones (legacy), or only for hooks (hookOnly)
    #[arg(long, num_args = 0..=1, require_equals = true, value_name = "FOR", value_parser = wait)]
    #[arg(default_value = "hookOnly", default_missing_value = "watcher")]
    pub(super) wait: Wait,

    /// The limit for each hook, and for the wait
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    pub(super) timeout: Duration,

    /// Run no hooks
    #[arg(long)]
    pub(super) no_hooks: bool,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct RolloutFlags {
    #[command(flatten)]
    waiting: Waiting,

    /// With --wait, wait until Jobs are complete
    #[arg(long)]
    wait_for_jobs: bool,

    #[command(flatten)]
    rules: WaitRules,

    #[command(flatten)]
    growing: Growing,

    /// Write nothing: only render (client), or have the server check every write (server)
    #[arg(long, num_args = 0..=1, require_equals = true, value_name = "WHERE", value_parser = dry_run)]
    #[arg(default_value = "none", default_missing_value = "client")]
    pub(super) dry_run: DryRun,

    /// Have the server check every write first, and write nothing if it rejects one
    #[arg(long)]
    check_first: bool,

    /// Server-side: take over fields that other managers own
    #[arg(long)]
    force_conflicts: bool,

    /// Client-side: replace objects whole
    #[arg(long, alias = "force", conflicts_with = "force_conflicts")]
    force_replace: bool,

    /// Mark a pending revision as failed even though its run, such as Helm's, may be alive
    #[arg(long)]
    take_over: bool,
}

// Those of a release that exists.
#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct Succession {
    /// Whether to apply server-side; auto goes by the release
    #[arg(long, value_name = "WHETHER", default_value = "auto")]
    server_side: ServerSide,

    /// The most revisions to keep; 0 for all [default: HELM_MAX_HISTORY, or 10]
    #[arg(long, value_name = "COUNT", allow_negative_numbers = true, value_parser = count)]
    history_max: Option<usize>,

    /// If it fails, delete the objects that it created
    #[arg(long)]
    cleanup_on_fail: bool,

    /// Let a dependency move between a private copy and a provider, or between providers, leaving its data
    #[arg(long)]
    move_dependencies: bool,

    /// Let a shared release change so that it no longer fits the apps that use it
    #[arg(long)]
    ignore_consumers: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum ServerSide {
    True,
    False,
    Auto,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct ReuseFlags {
    /// Take no values from the release
    #[arg(long)]
    reset_values: bool,

    /// Lay the values over the release's, and keep its chart's defaults
    #[arg(long)]
    reuse_values: bool,

    /// Lay the values over the release's, with the new chart's defaults
    #[arg(long)]
    reset_then_reuse_values: bool,
}

#[derive(Args)]
#[command(mut_args = switches)]
pub(super) struct DeployFlags {
    #[command(flatten)]
    pub(super) rollout: RolloutFlags,

    /// Wait, and if it fails roll an upgrade back, or uninstall an install
    #[arg(long, alias = "atomic")]
    rollback_on_failure: bool,

    /// Create the namespace if an install finds it missing
    #[arg(long)]
    create_namespace: bool,

    /// Adopt objects that exist without this release's marks
    #[arg(long)]
    take_ownership: bool,

    /// Go on although the chart has another name than the release's, and none of its objects
    #[arg(long)]
    allow_other_chart: bool,

    /// Leave the CRDs in crds/ alone
    #[arg(long)]
    skip_crds: bool,

    /// Create and update the CRDs in crds/, unless that would drop a field or a stored version
    #[arg(long, conflicts_with = "skip_crds")]
    upgrade_crds: bool,

    /// What the history says of the revision
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    description: String,

    /// Labels for the release's record; in an upgrade, KEY=null removes one
    #[arg(short, long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = pair)]
    labels: Vec<(String, String)>,

    /// Add the subcharts' notes to the chart's
    #[arg(long)]
    render_subchart_notes: bool,

    /// In a dry run, leave Secrets out of the manifest; with =false, print their values [default: mask them]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = boolean, value_name = "BOOL")]
    hide_secret: Option<bool>,

    /// Draw the random values in Secrets anew, in place of keeping the live ones
    #[arg(long)]
    regenerate_secrets: bool,

    /// Do not check the values against values.schema.json
    #[arg(long)]
    skip_schema_validation: bool,

    /// Client-side: have the server drop unknown fields without a warning
    #[arg(long)]
    disable_openapi_validation: bool,

    /// Fail on a value that does nothing, a number that changes, or a null that deletes nothing
    #[arg(long)]
    strict_values: bool,

    /// Let getHostByName ask the DNS
    #[arg(long)]
    enable_dns: bool,

    /// Fetch the chart's dependencies first, if some are missing or outside their range
    #[arg(long)]
    dependency_update: bool,

    #[command(flatten)]
    post_renderer: PostRendererFlags,

    /// Share dependencies as this file says, in place of the chart's sharing.yaml; later upgrades remember it
    #[arg(long, value_name = "FILE", help_heading = "Sharing")]
    sharing: Option<PathBuf>,

    /// Use this release for a shared dependency
    #[arg(long, value_name = "DEPENDENCY=[NAMESPACE/]RELEASE", value_parser = pair, help_heading = "Sharing")]
    provider: Vec<(String, String)>,

    /// Give the release a private copy of each dependency
    #[arg(long, conflicts_with = "provider", help_heading = "Sharing")]
    no_sharing: bool,

    #[command(flatten)]
    source: Source,

    #[command(flatten)]
    values: ValueFlags,
}

impl RolloutFlags {
    pub(super) fn rollout(&self) -> Rollout {
        Rollout::default()
            .wait(self.waiting.wait)
            .timeout(self.waiting.timeout)
            .hooks(!self.waiting.no_hooks)
            .wait_for_jobs(self.wait_for_jobs)
            .ready_when(self.rules.ready_when.clone())
            .stuck_after(self.rules.stuck_after())
            .max_restarts(self.rules.max_restarts())
            .grow_volumes(self.growing.grow_volumes)
            .dry_run(self.dry_run)
            .check_first(self.check_first)
            .force_conflicts(self.force_conflicts)
            .force_replace(self.force_replace)
            .take_over(self.take_over)
    }
}

impl Succession {
    pub(super) fn add_to(&self, rollout: Rollout) -> Rollout {
        let most = self.history_max.or_else(|| count(&variable("HELM_MAX_HISTORY")?).ok());
        let mut rollout = rollout
            .cleanup_on_fail(self.cleanup_on_fail)
            .move_dependencies(self.move_dependencies)
            .ignore_consumers(self.ignore_consumers);
        if let Some(most) = most {
            rollout = rollout.history_max(most);
        }
        rollout.method(match self.server_side {
            ServerSide::True => Method::ServerSide,
            ServerSide::False => Method::ClientSide,
            ServerSide::Auto => Method::Auto,
        })
    }
}

impl ReuseFlags {
    pub(super) fn reuse(&self) -> Reuse {
        let modes = [
            (self.reset_values, Reuse::Nothing),
            (self.reuse_values, Reuse::All),
            (self.reset_then_reuse_values, Reuse::Given),
        ];
        modes.into_iter().find(|(is_given, _)| *is_given).map_or(Reuse::Auto, |(_, reuse)| reuse)
    }
}

impl DeployFlags {
    /// Gets the chart and reads the values. `complete` adds the command's own flags to the rollout.
    pub(super) fn deployment(
        &self,
        name: &str,
        chart: &Path,
        settings: &Settings,
        complete: impl FnOnce(Rollout) -> Rollout,
    ) -> Result<Deployment> {
        let load = if self.dependency_update { Source::load_updating } else { Source::load };
        let definitions = match (self.skip_crds, self.upgrade_crds) {
            (true, _) => Definitions::Skip,
            (_, true) => Definitions::Upgrade,
            _ => Definitions::Install,
        };
        let deployment = Deployment::new(name, load(&self.source, chart, settings)?, self.values.read(settings)?)
            .rollout(complete(self.rollout.rollout().validate(!self.disable_openapi_validation)))
            .rollback_on_failure(self.rollback_on_failure)
            .create_namespace(self.create_namespace)
            .take_ownership(self.take_ownership)
            .allow_other_chart(self.allow_other_chart)
            .definitions(definitions)
            .description(self.description.clone())
            .labels(BTreeMap::from_iter(self.labels.clone()))
            .subchart_notes(self.render_subchart_notes)
            .regenerate_secrets(self.regenerate_secrets)
            .check_schema(!self.skip_schema_validation)
            .strict_values(self.strict_values)
            .dns(self.enable_dns)
            .sharing(self.sharing()?);
        let deployment = match self.hide_secret {
            Some(hide) => deployment.hide_secrets(hide),
            None => deployment,
        };
        self.post_renderer.add_to(deployment, settings)
    }

    pub(super) fn reads_stdin(&self) -> bool {
        self.values.reads_stdin() || self.sharing.as_deref() == Some(Path::new("-"))
    }

    fn sharing(&self) -> Result<Sharing> {
        let sharing = match self.sharing.as_ref().map(|file| file.to_string_lossy()) {
            _ if self.no_sharing => Sharing::off(),
            Some(file) => {
                let name = values::shown(&file);
                Sharing::from_file(&name, &values::read(&file).with_context(|| format!("cannot read {name}"))?)?
            }
            None => Sharing::default(),
        };
        Ok(self.provider.iter().fold(sharing, |sharing, (dependency, release)| sharing.provider(dependency, release)))
    }
}

fn wait(text: &str) -> Result<Wait, &'static str> {
    match text {
        "watcher" | "true" => Ok(Wait::Ready),
        "legacy" => Ok(Wait::Builtin),
        "hookOnly" | "false" => Ok(Wait::Hooks),
        _ => Err("expected watcher, legacy or hookOnly"),
    }
}

fn dry_run(text: &str) -> Result<DryRun, &'static str> {
    match (text, boolean(text)) {
        ("none", _) | (_, Ok(false)) => Ok(DryRun::None),
        ("client", _) | (_, Ok(true)) => Ok(DryRun::Client),
        ("server", _) => Ok(DryRun::Server),
        _ => Err("expected none, client or server"),
    }
}

/// As in Helm, one below zero is zero.
pub(super) fn count(text: &str) -> Result<usize, std::num::ParseIntError> {
    Ok(usize::try_from(text.parse::<i64>()?).unwrap_or(0))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected KEY=VALUE")
}
