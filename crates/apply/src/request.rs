//! What a caller asks for.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use crate::api::Validation;
use crate::input::Manifests;
use crate::transport::DEFAULT_CONCURRENCY;
use crate::{Deletion, Gate, Interrupt, Owner, Prune, Strategy};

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
    pub(crate) options: Options,
}

#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) strategy: Strategy,
    pub(crate) dry_run: DryRun,
    pub(crate) for_diff: bool,
    pub(crate) validation: Validation,
    pub(crate) concurrency: usize,
    pub(crate) cluster_schemas: bool,
    pub(crate) deletion: Deletion,
    pub(crate) gate: Option<Arc<Gate>>,
    pub(crate) guarded: bool,
    pub(crate) owner: Option<Owner>,
    pub(crate) prune: Option<Prune>,
    pub(crate) wait_until_ready: Option<Duration>,
    pub(crate) check_first: bool,
    pub(crate) atomic: bool,
    pub(crate) brief_answers: bool,
    pub(crate) interrupt: Interrupt,
}

impl Request {
    /// A client-side apply of `manifests`, as `kubectl apply` does it.
    pub fn new(manifests: Manifests) -> Self {
        let options = Options {
            strategy: Strategy::last_applied(),
            dry_run: DryRun::None,
            for_diff: false,
            validation: Validation::Strict,
            concurrency: DEFAULT_CONCURRENCY,
            cluster_schemas: true,
            deletion: Deletion::default(),
            gate: None,
            guarded: false,
            owner: None,
            prune: None,
            wait_until_ready: None,
            check_first: false,
            atomic: false,
            brief_answers: false,
            interrupt: Interrupt::new(),
        };
        Self { manifests, options }
    }

    fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        change(&mut self.options);
        self
    }

    /// How the objects are written.
    #[must_use]
    pub fn strategy(self, strategy: Strategy) -> Self {
        self.with(|options| options.strategy = strategy)
    }

    /// Whether to go through the motions only.
    #[must_use]
    pub fn dry_run(self, dry_run: DryRun) -> Self {
        self.with(|options| options.dry_run = dry_run)
    }

    /// Makes this a dry run whose entries are to be shown as [`Diff`](crate::Diff)s. It is the server's dry run unless
    /// the client's is asked for, and it leaves the last-applied annotation alone, which would repeat every change.
    #[must_use]
    pub fn for_diff(self) -> Self {
        self.with(|options| options.for_diff = true)
    }

    /// What the server does about unknown fields.
    #[must_use]
    pub fn validation(self, validation: Validation) -> Self {
        self.with(|options| options.validation = validation)
    }

    /// How many requests may be under way at once: 32 unless set.
    #[must_use]
    pub fn concurrency(self, requests: NonZeroUsize) -> Self {
        self.with(|options| options.concurrency = requests.get())
    }

    /// Whether a kind or field that the built-in table lacks is looked up in the cluster's OpenAPI, as it is unless
    /// set. Otherwise its lists are replaced whole.
    #[must_use]
    pub fn cluster_schemas(self, look_up: bool) -> Self {
        self.with(|options| options.cluster_schemas = look_up)
    }

    /// How objects are deleted, be it by [`Strategy::delete`], by a prune, or to be created anew.
    #[must_use]
    pub fn deletion(self, deletion: Deletion) -> Self {
        self.with(|options| options.deletion = deletion)
    }

    /// For [`Strategy::delete`]: deletes only what passes `gate`. A prune, an undo and a recreation always pass one.
    #[must_use]
    pub fn gate(self, gate: Gate) -> Self {
        self.with(|options| options.gate = Some(Arc::new(gate)))
    }

    /// Makes each write depend on the object's being as the plan found it. One that has changed is planned again.
    #[must_use]
    pub fn guarded(self) -> Self {
        self.with(|options| options.guarded = true)
    }

    /// Fails for an object that has to be planned again, if a rival of `owner` has taken it.
    #[must_use]
    pub fn on_behalf_of(self, owner: Owner) -> Self {
        self.with(|options| options.owner = Some(owner))
    }

    /// Afterwards, deletes the objects of a set that the manifests no longer have.
    #[must_use]
    pub fn prune(self, prune: Prune) -> Self {
        self.with(|options| options.prune = Some(prune))
    }

    /// After the writes and before any prune, waits at most `timeout` for every object to be ready.
    #[must_use]
    pub fn wait_until_ready(self, timeout: Duration) -> Self {
        self.with(|options| options.wait_until_ready = Some(timeout))
    }

    /// Has the server dry-run every write first, and writes nothing if it would reject one.
    #[must_use]
    pub fn check_first(self, check_first: bool) -> Self {
        self.with(|options| options.check_first = check_first)
    }

    /// Checks first, and returns to the state that it found if a write or the wait fails, or on an interrupt.
    #[must_use]
    pub fn atomic(self, atomic: bool) -> Self {
        self.with(|options| options.atomic = atomic)
    }

    /// For objects that do not exist yet: the server sends back only their metadata, and the entries have no more.
    #[doc(hidden)]
    #[must_use]
    pub fn brief_answers(self) -> Self {
        self.with(|options| options.brief_answers = true)
    }

    /// Lets `interrupt` end the run in good order.
    #[must_use]
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        self.with(|options| options.interrupt = interrupt)
    }
}

/// Whether a run writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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
