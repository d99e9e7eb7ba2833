//! How clusters are written.

use std::num::NonZeroUsize;
use std::time::Duration;

use rk_apply::{Deletion, DryRun, Request, Strategy, Validation, Waiting};

use crate::live::Order;

/// How clusters are written. Each setting means what it does on a [`Request`], and holds for one cluster at a time.
#[derive(Clone, Debug)]
pub struct Options {
    strategy: Strategy,
    validation: Validation,
    concurrency: Option<NonZeroUsize>,
    pub(super) dry_run: DryRun,
    check_first: bool,
    pub(super) atomic: bool,
    pub(super) waiting: Option<Waiting>,
    pub(super) rollout_timeout: Duration,
    pub(super) grow_volumes: bool,
    deletion: Deletion,
}

impl Default for Options {
    /// A client-side apply that waits only between the [steps](crate::Preview::steps) of a rollout.
    fn default() -> Self {
        Self {
            strategy: Strategy::last_applied(),
            validation: Validation::default(),
            concurrency: None,
            dry_run: DryRun::None,
            check_first: false,
            atomic: false,
            waiting: None,
            rollout_timeout: Duration::from_secs(300),
            grow_volumes: false,
            deletion: Deletion::default(),
        }
    }
}

impl Options {
    /// How the objects are applied: client-side or server-side, and as which field manager.
    #[must_use]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// What the server does about unknown fields.
    #[must_use]
    pub fn validation(self, validation: Validation) -> Self {
        Self { validation, ..self }
    }

    /// How many requests may be under way at once.
    #[must_use]
    pub fn concurrency(self, requests: NonZeroUsize) -> Self {
        Self { concurrency: Some(requests), ..self }
    }

    /// Whether to write nothing. With [`DryRun::Client`], the checks and the preview need only the right to read.
    #[must_use]
    pub fn dry_run(self, dry_run: DryRun) -> Self {
        Self { dry_run, ..self }
    }

    /// Sends a cluster's writes and deletes as dry runs once more, just before the real ones.
    #[must_use]
    pub fn check_first(self, check_first: bool) -> Self {
        Self { check_first, ..self }
    }

    /// Undoes the writes of a cluster that fails. Those of the clusters before it stay.
    #[must_use]
    pub fn atomic(self, atomic: bool) -> Self {
        Self { atomic, ..self }
    }

    /// Waits at most `timeout` for a cluster to be ready, before it is pruned and the next one is written.
    #[must_use]
    pub fn wait_until_ready(self, timeout: Duration) -> Self {
        self.wait(Waiting::new(timeout))
    }

    /// The same by the rules of `waiting`.
    #[must_use]
    pub fn wait(self, waiting: Waiting) -> Self {
        Self { waiting: Some(waiting), ..self }
    }

    /// Lets a volume claim template grow: its PVCs are expanded, and its StatefulSet is replaced while the Pods run on.
    #[must_use]
    pub fn grow_volumes(self, grow_volumes: bool) -> Self {
        Self { grow_volumes, ..self }
    }

    /// How long a run that does not wait for readiness may wait between the [steps](crate::Preview::steps) of a rollout, in
    /// all, and how long an undo may wait for each. It is five minutes unless set.
    #[must_use]
    pub fn rollout_timeout(self, rollout_timeout: Duration) -> Self {
        Self { rollout_timeout, ..self }
    }

    /// How the objects that a cluster no longer has are deleted.
    #[must_use]
    pub fn deletion(self, deletion: Deletion) -> Self {
        Self { deletion, ..self }
    }

    /// The server's dry run, unless the caller asked for the client's.
    pub(super) fn dry_run_for_preview(&self) -> DryRun {
        if self.dry_run == DryRun::Client { DryRun::Client } else { DryRun::Server }
    }

    /// Makes `request` the dry run from which a preview is made. It waits for nothing, and has nothing to undo.
    pub(super) fn configure_preview(&self, request: Request) -> Request {
        self.configure_writes(request).dry_run(self.dry_run_for_preview())
    }

    /// Gives `request` all of the settings.
    pub(super) fn configure(&self, request: Request) -> Request {
        let request =
            self.configure_writes(request).dry_run(self.dry_run).atomic(self.atomic).deletion(self.deletion.clone());
        self.waiting.iter().cloned().fold(request, Request::wait)
    }

    /// The same with the waits that `order` needs.
    pub(super) fn configure_rollout(&self, request: Request, order: &Order) -> Request {
        let (request, waiting) = (self.configure(request), Waiting::new(self.rollout_timeout));
        match self.waiting {
            None if order.prunes_meanwhile => request.wait(waiting),
            None if !order.after.is_empty() => request.wait_for_dependencies(waiting),
            _ => request,
        }
    }

    pub(super) fn configure_writes(&self, request: Request) -> Request {
        let strategy = self.strategy.clone().grow_volumes(self.grow_volumes);
        let request = request.strategy(strategy).validation(self.validation).check_first(self.check_first);
        match self.concurrency {
            Some(requests) => request.concurrency(requests),
            None => request,
        }
    }
}
