use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Cascade, Deletion, DryRun, Prune, ReadyWhen, Request, Selector, Strategy, Validation, Waiting};

use super::Building;
use super::values::{self, Switch};

#[derive(Args)]
pub(crate) struct Sources {
    /// A file, folder, glob or URL with manifests, or - for standard input; may be repeated
    #[arg(short, long, value_name = "PATH", value_delimiter = ',')]
    pub(crate) filename: Vec<String>,
    /// A folder with a kustomization.yaml, to build as kustomize does
    #[arg(short, long, value_name = "FOLDER")]
    pub(crate) kustomize: Option<PathBuf>,
    /// Read folders' subfolders too
    #[arg(short = 'R', long, switch(false))]
    pub(crate) recursive: bool,
    #[command(flatten)]
    pub(crate) building: Building,
}

#[derive(Args)]
pub(crate) struct Filtering {
    /// Only the objects whose labels match, as in tier=front,env!=test
    #[arg(short = 'l', long, value_name = "LABELS", value_parser = values::selector, default_value = "", hide_default_value = true)]
    pub(crate) selector: Selector,
}

#[derive(Args)]
pub(crate) struct Printing {
    /// name, json, yaml, kyaml, jsonpath=TEMPLATE, jsonpath-as-json=TEMPLATE, jsonpath-file=FILE, go-template=TEMPLATE
    /// or go-template-file=FILE
    #[arg(short, long, value_name = "FORMAT", default_value = "", hide_default_value = true)]
    pub(crate) output: String,
    /// The template for -o jsonpath or -o go-template
    #[arg(long)]
    pub(crate) template: Option<String>,
    /// Let a template name fields that an object lacks
    #[arg(long, switch(true))]
    pub(crate) allow_missing_template_keys: bool,
    /// Keep managedFields in -o json and -o yaml
    #[arg(long, switch(false))]
    pub(crate) show_managed_fields: bool,
}

#[derive(Args)]
pub(crate) struct Validating {
    /// What the server does about unknown fields: strict, warn or ignore
    #[arg(long, value_name = "MODE", value_parser = values::validation, default_value = "strict")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "strict")]
    pub(crate) validate: Validation,
    /// The name that the server records as the writer [default: kubectl's]
    #[arg(long, value_name = "NAME")]
    pub(crate) field_manager: Option<String>,
}

impl Validating {
    pub(crate) fn configure(&self, request: Request, mut strategy: Strategy) -> Request {
        if let Some(manager) = &self.field_manager {
            strategy = strategy.field_manager(manager);
        }
        request.strategy(strategy).validation(self.validate)
    }
}

#[derive(Args)]
pub(crate) struct Running {
    /// Write nothing: client works from reads alone, server has the server check each write
    #[arg(long, value_name = "MODE", value_parser = values::dry_run, default_value = "none", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    pub(crate) dry_run: DryRun,
    /// Have the server dry-run every write, and write nothing if it would reject one
    #[arg(long, switch(false))]
    pub(crate) check_first: bool,
    /// How many requests may be under way at once [default: 32]
    #[arg(long, value_name = "REQUESTS")]
    pub(crate) concurrency: Option<NonZeroUsize>,
    /// Write what happened to each object to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
}

impl Running {
    pub(crate) fn configure(&self, request: Request) -> Request {
        self.concurrency
            .into_iter()
            .fold(request.dry_run(self.dry_run).check_first(self.check_first), Request::concurrency)
    }
}

#[derive(Args)]
pub(crate) struct ServerSide {
    /// Have the server merge, and track who owns each field
    #[arg(long, switch(false))]
    pub(crate) server_side: bool,
    /// With --server-side, take over fields that other managers own
    #[arg(long, switch(false))]
    force_conflicts: bool,
}

impl ServerSide {
    pub(crate) fn strategy(&self) -> Result<Strategy> {
        match (self.server_side, self.force_conflicts) {
            (true, force) => Ok(Strategy::server_side("kubectl").force_conflicts(force)),
            (false, true) => bail!("--force-conflicts only works with --server-side"),
            (false, false) => Ok(Strategy::last_applied()),
        }
    }
}

#[derive(Args)]
pub(crate) struct Deleting {
    /// What happens to a deleted object's dependents: background, foreground or orphan
    #[arg(long, value_name = "MODE", value_parser = values::cascade, default_value = "background")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "background")]
    cascade: Cascade,
    /// The seconds that a deleted object has to shut down; negative keeps its own setting
    #[arg(long, value_name = "SECONDS", default_value_t = -1, allow_negative_numbers = true)]
    pub(crate) grace_period: i32,
}

impl Deleting {
    pub(crate) fn deletion(&self, grace_period: i32, wait: bool, timeout: Duration) -> Deletion {
        let mut deletion = Deletion::default().cascade(self.cascade).wait(wait);
        if let Ok(seconds) = u32::try_from(grace_period) {
            deletion = deletion.grace_period(seconds);
        }
        if timeout.is_zero() { deletion } else { deletion.timeout(timeout) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Nothing,
    Deletes,
    Readiness,
}

#[derive(Args)]
pub(crate) struct Wait {
    /// --wait=ready waits until every object is ready; a bare --wait, until deleted ones are gone
    #[arg(long, value_name = "ready", value_parser = awaited, default_value = "false", hide_default_value = true)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    wait: Awaited,
    /// How long to wait [default: 5m for readiness and for --force]
    #[arg(long, value_name = "DURATION", value_parser = values::duration, default_value = "0", hide_default_value = true)]
    pub(crate) timeout: Duration,
    #[command(flatten)]
    rules: WaitRules,
}

#[derive(Args)]
pub(crate) struct WaitRules {
    /// When a kind or an object is ready: condition=TYPE, jsonpath={.PATH}=VALUE, or skip; may be repeated
    #[arg(long, value_name = "KIND[/NAME]=RULE")]
    pub(crate) ready_when: Vec<ReadyWhen>,
    /// Fail once a new Pod has lacked its image or its configuration for this long; 0 for never [default: 20s]
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    stuck_after: Option<Duration>,
    /// Fail once a new Pod's container has restarted this often, and crashes still; 0 for never [default: 5]
    #[arg(long, value_name = "COUNT")]
    max_restarts: Option<u32>,
}

impl WaitRules {
    pub(crate) fn stuck_after(&self) -> Option<Duration> {
        Some(self.stuck_after.unwrap_or(Waiting::STUCK_AFTER)).filter(|time| !time.is_zero())
    }

    pub(crate) fn max_restarts(&self) -> Option<u32> {
        Some(self.max_restarts.unwrap_or(Waiting::MAX_RESTARTS)).filter(|count| *count > 0)
    }
}

#[derive(Args)]
pub(crate) struct Growing {
    /// Where a StatefulSet asks for larger volumes, expand its PVCs and replace it while its Pods run on
    #[arg(long, switch(false))]
    pub(crate) grow_volumes: bool,
}

fn awaited(text: &str) -> Result<Awaited, String> {
    match (text, values::boolean(text)) {
        ("ready", _) => Ok(Awaited::Readiness),
        (_, Ok(wait)) => Ok(if wait { Awaited::Deletes } else { Awaited::Nothing }),
        _ => Err("must be ready, true or false".into()),
    }
}

impl Wait {
    pub(crate) fn is_for_deletes(&self) -> bool {
        self.wait == Awaited::Deletes
    }

    pub(crate) fn is_for_readiness(&self) -> bool {
        self.wait == Awaited::Readiness
    }

    /// The wait for readiness, if there is one.
    pub(crate) fn waiting(&self) -> Result<Option<Waiting>> {
        let WaitRules { ready_when, stuck_after, max_restarts } = &self.rules;
        if !self.is_for_readiness() && (!ready_when.is_empty() || stuck_after.is_some() || max_restarts.is_some()) {
            bail!("--ready-when, --stuck-after and --max-restarts only work with --wait=ready");
        }
        let waiting = Waiting::new(if self.timeout.is_zero() { Waiting::TIMEOUT } else { self.timeout });
        let waiting = waiting.stuck_after(self.rules.stuck_after()).max_restarts(self.rules.max_restarts());
        Ok(self.is_for_readiness().then(|| ready_when.iter().cloned().fold(waiting, Waiting::ready_when)))
    }

    pub(crate) fn configure(&self, request: Request) -> Result<Request> {
        Ok(match self.waiting()? {
            Some(waiting) => request.wait(waiting),
            None => request,
        })
    }
}

#[derive(Args)]
pub(crate) struct Pruning {
    /// Delete the objects of the set that the manifests no longer have
    #[arg(long, switch(false))]
    pub(crate) prune: bool,
    /// The ApplySet to prune: the NAME of a Secret, or RESOURCE[.GROUP]/NAME
    #[arg(long, value_name = "PARENT")]
    applyset: Option<String>,
    /// The namespace of the ApplySet's parent, for a set that spans namespaces
    #[arg(long, value_name = "NAME")]
    applyset_namespace: Option<String>,
    /// A kind to prune by label, as in core/v1/ConfigMap, in place of the default ones; may be repeated
    #[arg(long, value_name = "GROUP/VERSION/KIND")]
    prune_allowlist: Vec<String>,
}

impl Pruning {
    pub(crate) fn is_by_label(&self) -> bool {
        self.prune && self.applyset.as_deref().is_none_or(str::is_empty)
    }

    pub(crate) fn prune(&self, selector: &Selector) -> Result<Option<Prune>> {
        // Nobody sees a plan between the reads and the writes of one command.
        Ok(self.scope(selector)?.map(Prune::replanned_after_writes))
    }

    fn scope(&self, selector: &Selector) -> Result<Option<Prune>> {
        let Some(parent) = self.applyset.as_deref().filter(|parent| !parent.is_empty()) else {
            if self.applyset_namespace.is_some() {
                bail!("--applyset-namespace requires --applyset");
            }
            let kinds =
                self.prune_allowlist.iter().map(|kind| api_version_and_kind(kind)).collect::<Result<Vec<_>>>()?;
            return Ok(self.prune.then(|| Prune::labelled(selector.clone(), &kinds)));
        };
        if !self.prune {
            bail!("--applyset requires --prune");
        }
        if !selector.is_empty() {
            bail!("--selector is incompatible with --applyset");
        }
        if !self.prune_allowlist.is_empty() {
            bail!("--prune-allowlist is incompatible with --applyset");
        }
        Ok(Some(Prune::apply_set(parent, self.applyset_namespace.as_deref().filter(|name| !name.is_empty()))))
    }
}

fn api_version_and_kind(text: &str) -> Result<(&str, &str)> {
    match text.rsplit_once('/').filter(|(api_version, _)| api_version.matches('/').count() == 1) {
        Some((api_version, kind)) => {
            Ok((api_version.strip_prefix("core/").unwrap_or(api_version).trim_start_matches('/'), kind))
        }
        None => bail!("invalid GroupVersionKind format: {text}, please follow <group/version/kind>"),
    }
}
