//! What a caller asks for.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use rk_client::api::{Validation, Write};
use rk_client::transport::DEFAULT_CONCURRENCY;
use serde::{Deserialize, Serialize};

use crate::owner::PART_OF_LABEL;
use crate::policy::{ChosenNamespace, Policy};
use crate::strategy::Verb;
use crate::{
    Approval, Deletion, Error, ErrorKind, Gate, Interrupt, Manifest, Manifests, ObjectSet, Owner, Prune, Strategy,
    Waiting, json,
};

/// Manifests, and what to do with them. [`Cluster::plan`](crate::Cluster::plan) turns it into a plan.
///
/// ```
/// use rk_apply::{DryRun, Manifests, Request, Strategy};
///
/// let manifests = Manifests::parse("app.yaml", b"{apiVersion: v1, kind: ConfigMap, metadata: {name: app}}")?;
/// let request = Request::new(manifests).strategy(Strategy::server_side("deployer")).dry_run(DryRun::Server);
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) manifests: Manifests,
    pub(crate) strategy: Strategy,
    gate: Option<Arc<Gate>>,
    pub(crate) owner: Option<Owner>,
    for_diff: bool,
    for_review: bool,
    pub(crate) approval: Option<Approval>,
    /// In place of the connection's.
    pub(crate) namespace: Option<ChosenNamespace>,
    pub(crate) prune: Option<Prune>,
    pub(crate) settings: Settings,
    pub(crate) interrupt: Interrupt,
}

/// All that a request says about how its plan is carried out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) dry_run: DryRun,
    pub(crate) validation: Validation,
    pub(crate) concurrency: NonZeroUsize,
    pub(crate) cluster_schemas: bool,
    pub(crate) deletion: Deletion,
    pub(crate) guarded: bool,
    pub(crate) waiting: Option<Waiting>,
    /// The wait is only for what other objects depend on.
    pub(crate) skips_last_wait: bool,
    pub(crate) check_first: bool,
    pub(crate) atomic: bool,
    pub(crate) brief_answers: bool,
    pub(crate) fallback: Fallback,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            dry_run: DryRun::None,
            validation: Validation::Strict,
            concurrency: NonZeroUsize::new(DEFAULT_CONCURRENCY).unwrap_or(NonZeroUsize::MIN),
            cluster_schemas: true,
            deletion: Deletion::default(),
            guarded: false,
            waiting: None,
            skips_last_wait: false,
            check_first: false,
            atomic: false,
            brief_answers: false,
            fallback: Fallback::Never,
        }
    }
}

impl Settings {
    /// What goes with a write that is to be stored.
    pub(crate) fn write<'s>(&self, strategy: &'s Strategy) -> Write<'s> {
        Write {
            manager: &strategy.manager,
            validation: self.validation,
            dry_run: false,
            subresource: strategy.subresource.as_deref(),
            is_brief: self.brief_answers,
        }
    }
}

impl Request {
    /// A client-side apply of `manifests`, as `kubectl apply` does it.
    pub fn new(manifests: Manifests) -> Self {
        Self {
            manifests,
            strategy: Strategy::last_applied(),
            gate: None,
            owner: None,
            for_diff: false,
            for_review: false,
            approval: None,
            namespace: None,
            prune: None,
            settings: Settings::default(),
            interrupt: Interrupt::new(),
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// How the objects are written.
    #[must_use]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// Whether to go through the motions only.
    #[must_use]
    pub fn dry_run(self, dry_run: DryRun) -> Self {
        self.with(|settings| settings.dry_run = dry_run)
    }

    /// Makes this a dry run whose entries are to be shown as [`Diff`](crate::Diff)s. It is the server's dry run unless
    /// the client's is asked for, and it leaves the last-applied annotation alone, which would repeat every change.
    #[must_use]
    pub fn for_diff(self) -> Self {
        Self { for_diff: true, ..self }
    }

    /// The same, and its entries can be made into an [`Approval`]. What the user may not write is worked out from reads.
    #[must_use]
    pub fn for_review(self) -> Self {
        Self { for_review: true, ..self.for_diff().fallback(Fallback::IfDenied) }
    }

    /// Makes the changes of `approval` and no others. The run [checks](crate::Cluster::check) all objects before its
    /// first write, and stops at an object that changes after that.
    #[must_use]
    pub fn approved(self, approval: Approval) -> Self {
        Self { approval: Some(approval), ..self }
    }

    /// For the server's dry run: which refused writes are worked out from reads instead, each with a warning.
    #[must_use]
    pub fn fallback(self, fallback: Fallback) -> Self {
        self.with(|settings| settings.fallback = fallback)
    }

    /// What the server does about unknown fields.
    #[must_use]
    pub fn validation(self, validation: Validation) -> Self {
        self.with(|settings| settings.validation = validation)
    }

    /// How many requests may be under way at once: 32 unless set.
    #[must_use]
    pub fn concurrency(self, requests: NonZeroUsize) -> Self {
        self.with(|settings| settings.concurrency = requests)
    }

    /// Whether a kind or field that the built-in table lacks is looked up in the cluster's OpenAPI, as it is unless
    /// set. Otherwise its lists are replaced whole.
    #[must_use]
    pub fn cluster_schemas(self, look_up: bool) -> Self {
        self.with(|settings| settings.cluster_schemas = look_up)
    }

    /// How objects are deleted, be it by [`Strategy::delete`], by a prune, or to be created anew.
    #[must_use]
    pub fn deletion(self, deletion: Deletion) -> Self {
        self.with(|settings| settings.deletion = deletion)
    }

    /// For [`Strategy::delete`]: deletes only what passes `gate`. A prune, an undo and a recreation always pass one.
    #[must_use]
    pub fn gate(self, gate: Gate) -> Self {
        Self { gate: Some(Arc::new(gate)), ..self }
    }

    /// Makes each write depend on the object's being as the plan found it. One that has changed is planned again.
    #[must_use]
    pub fn guarded(self) -> Self {
        self.with(|settings| settings.guarded = true)
    }

    /// Fails for an object that has to be planned again, if a rival of `owner` has taken it.
    #[must_use]
    pub fn on_behalf_of(self, owner: Owner) -> Self {
        Self { owner: Some(owner), ..self }
    }

    /// Afterwards, deletes the objects of a set that the manifests no longer have.
    #[must_use]
    pub fn prune(self, prune: Prune) -> Self {
        Self { prune: Some(prune), ..self }
    }

    /// After the writes and before any prune, waits at most `timeout` for every object to be ready.
    #[must_use]
    pub fn wait_until_ready(self, timeout: Duration) -> Self {
        self.wait(Waiting::new(timeout))
    }

    /// The same by the rules of `waiting`. Under a wait, an object is written only once those are ready that it depends
    /// on: by a sync wave, by `config.kubernetes.io/depends-on`, or as the backend of a webhook or API that it needs.
    #[must_use]
    pub fn wait(self, waiting: Waiting) -> Self {
        self.with(|settings| (settings.waiting, settings.skips_last_wait) = (Some(waiting), false))
    }

    /// Waits only for what other objects depend on. This is for a caller that has work of its own to do before it
    /// [waits for the rest](crate::Cluster::wait_and_mark).
    #[must_use]
    pub fn wait_for_dependencies(self, waiting: Waiting) -> Self {
        self.with(|settings| (settings.waiting, settings.skips_last_wait) = (Some(waiting), true))
    }

    /// Has the server dry-run every write first, and writes nothing if it would reject one.
    #[must_use]
    pub fn check_first(self, check_first: bool) -> Self {
        self.with(|settings| settings.check_first = check_first)
    }

    /// Checks first, and returns to the state that it found if a write or the wait fails, or on an interrupt.
    #[must_use]
    pub fn atomic(self, atomic: bool) -> Self {
        self.with(|settings| settings.atomic = atomic)
    }

    /// For objects that do not exist yet: the server sends back only their metadata, and the entries have no more.
    #[must_use]
    pub fn brief_answers(self) -> Self {
        self.with(|settings| settings.brief_answers = true)
    }

    /// Lets `interrupt` end the run in good order.
    #[must_use]
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    pub(crate) fn settings(&self) -> Settings {
        let dry_run = match self.settings.dry_run {
            DryRun::None if self.for_diff => DryRun::Server,
            asked => asked,
        };
        Settings { dry_run, ..self.settings.clone() }
    }

    pub(crate) fn policy(&self, namespace: ChosenNamespace, set: Option<Arc<str>>, exempt: ObjectSet) -> Policy {
        Policy {
            strategy: self.strategy.clone(),
            namespace,
            set,
            exempt: Arc::new(exempt),
            gate: self.gate.clone(),
            membership: None,
            leaving: Arc::default(),
            owned: Arc::default(),
            owner: self.owner.clone(),
            for_diff: self.for_diff,
            for_review: self.for_review,
            approval: self.approval.clone(),
            is_offline: self.settings.dry_run == DryRun::Client,
            must_read: self.settings.atomic || self.approval.is_some(),
        }
    }

    /// Fails if the request cannot work on any cluster.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.check_settings()?;
        self.check_names()?;
        self.prune.as_ref().map_or(Ok(()), |prune| self.check_prune(prune))
    }

    fn check_settings(&self) -> Result<(), Error> {
        let refuse = |message: &str| Err(Error::new(ErrorKind::Input, message));
        let (verb, prunes_or_undoes) = (self.strategy.verb, self.prune.is_some() || self.settings.atomic);
        if let Some(setting) = self.strategy.unused_setting() {
            return refuse(&format!("this strategy has no use for the setting {setting}"));
        }
        if prunes_or_undoes && !matches!(verb, Verb::ClientSide | Verb::ServerSide) {
            return refuse("only an apply can prune, or be atomic");
        }
        if self.gate.is_some() && verb != Verb::Delete {
            return refuse("only a delete has a use for a gate");
        }
        if self.settings.waiting.is_some() && verb == Verb::Delete {
            return refuse("deleted objects do not become ready");
        }
        if prunes_or_undoes && self.strategy.subresource.is_some() {
            return refuse("a write to a subresource can neither prune nor be atomic");
        }
        Ok(())
    }

    fn check_names(&self) -> Result<(), Error> {
        for manifest in self.manifests.iter().filter(|manifest| manifest.name().is_none()) {
            let (message, hint) = match json::text(&manifest.object(), &["metadata", "generateName"]) {
                "" if self.strategy.verb == Verb::Create && may_be_a_review(manifest) => continue,
                "" => (
                    format!("this {} has no name: resource name may not be empty", manifest.kind()),
                    "set metadata.name",
                ),
                _ if matches!(self.strategy.verb, Verb::Create | Verb::ThreeWay) => continue,
                prefix => (
                    format!("from {prefix}: cannot use generate name except to create"),
                    "set metadata.name, or create the object instead",
                ),
            };
            return Err(Error::new(ErrorKind::Input, message).at(manifest.place(&[])).with_hint(hint));
        }
        Ok(())
    }

    fn check_prune(&self, prune: &Prune) -> Result<(), Error> {
        if self.manifests.is_empty() && !prune.dissolves {
            return Err(Error::new(ErrorKind::Input, "no objects passed to apply, so nothing is pruned"));
        }
        let path = ["metadata", "labels", PART_OF_LABEL];
        if prune.is_apply_set()
            && let Some(labelled) = self.manifests.iter().find(|it| !json::at(&it.object(), &path).is_null())
        {
            let message = format!("ApplySet label {PART_OF_LABEL:?} already set in input data");
            return Err(Error::new(ErrorKind::Input, message)
                .at(labelled.key_place(&path.map(Into::into)))
                .with_hint("remove it: the set labels its members itself"));
        }
        Ok(())
    }
}

/// A review is a question to the server, which stores nothing and needs no name. Of a kind that is not built in, only
/// the server can tell.
fn may_be_a_review(manifest: &Manifest) -> bool {
    manifest.kind().ends_with("Review") || rk_schemas::builtin(manifest.api_version(), manifest.kind()).is_none()
}

/// Which writes a server's dry run works out from reads, once the server has refused them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Fallback {
    /// None: each refusal is a failure.
    #[default]
    Never,
    /// Those for which the user lacks the rights.
    IfDenied,
    /// Any, and as if conflicts were forced. The refusal becomes a warning.
    IfRefused,
}

/// Whether a run writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DryRun {
    /// It does.
    #[default]
    None,
    /// It only reads, and works out the results itself. It cannot know of defaults and admission.
    Client,
    /// The server takes each write through defaults, admission and validation, and stores none.
    Server,
}
