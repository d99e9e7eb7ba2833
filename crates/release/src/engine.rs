//! rk-apply as one operation calls it: fenced by the operation's Leases, ended by its interrupt, heard by its listener.

use std::sync::Arc;
use std::time::Duration;

use rk_apply::{
    Approval, Cluster, DryRun, Entry, Fallback, Gate, Holder, Interrupt, Manifests, Outcome, Plan, Request, Server,
    Strategy, Validation, Waiting,
};
use tokio::sync::OnceCell;

use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::marks::MANAGER;
use crate::options::ApplyMethod;
pub(crate) use crate::options::limit;
use crate::render::Rendering;
use crate::report::Report;

/// It knows no release and no option: those are arguments of the functions that need them.
#[derive(Clone)]
pub(crate) struct Engine {
    cluster: Cluster,
    holder: Holder,
    interrupt: Interrupt,
    events: Events,
    server: Arc<OnceCell<Server>>,
    /// Leads from a rendered object's line back to its template's.
    rendering: Option<Arc<Rendering>>,
}

impl Engine {
    /// `operation`, such as `upgrade`, is how others see the holder of its Leases.
    pub(crate) fn new(operation: &str, cluster: &Cluster, interrupt: Interrupt, events: Events) -> Self {
        let holder = Holder::new(operation);
        Self { cluster: cluster.fenced_by(&holder), holder, interrupt, events, server: Arc::default(), rendering: None }
    }

    /// For the objects of a release in another namespace.
    pub(crate) fn in_namespace(&self, namespace: &str) -> Self {
        Self { cluster: self.cluster.in_namespace(namespace), ..self.clone() }
    }

    /// For putting things in order after a failure, which may have been an interrupt.
    pub(crate) fn uninterrupted(&self) -> Self {
        Self { interrupt: Interrupt::new(), ..self.clone() }
    }

    /// For the objects of `rendering`.
    pub(crate) fn tracing(&self, rendering: &Arc<Rendering>) -> Self {
        Self { rendering: Some(Arc::clone(rendering)), ..self.clone() }
    }

    pub(crate) fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    pub(crate) fn holder(&self) -> &Holder {
        &self.holder
    }

    pub(crate) fn interrupt(&self) -> &Interrupt {
        &self.interrupt
    }

    pub(crate) fn events(&self) -> &Events {
        &self.events
    }

    /// The server's version and kinds, which an operation asks for once.
    pub(crate) async fn server(&self) -> Result<&Server> {
        Ok(self.server.get_or_try_init(|| self.cluster.server()).await?)
    }

    /// Fails if the operation must not begin further writes.
    pub(crate) async fn check(&self) -> Result<()> {
        if self.interrupt.is_triggered() {
            return Err(Error::interrupted());
        }
        self.check_leases().await
    }

    pub(crate) async fn check_leases(&self) -> Result<()> {
        self.holder.check().await.map_err(|error| Error::from(error).with_kind(ErrorKind::Busy))
    }

    pub(crate) async fn plan(&self, request: Request) -> Result<Plan> {
        Ok(self.cluster.plan(request.interrupt(self.interrupt.clone())).await?)
    }

    /// Executes `plan`, and passes its warnings on. The report may hold failures.
    pub(crate) async fn execute(&self, plan: Plan) -> rk_apply::Report {
        let report = self.cluster.execute(plan, |event| self.events.forward(event)).await;
        let mut warnings: Vec<_> = report.entries().iter().flat_map(Entry::warnings).cloned().collect();
        if let Some(rendering) = &self.rendering {
            rendering.trace(warnings.iter_mut().collect()).await;
        }
        for warning in warnings {
            self.events.warn(warning);
        }
        report
    }

    /// Plans and executes. The report may hold failures.
    pub(crate) async fn apply(&self, request: Request) -> Result<rk_apply::Report> {
        Ok(self.execute(self.plan(request).await?).await)
    }

    /// Creates objects that were missing a moment ago, and that someone else may have created since.
    pub(crate) async fn create_missing(
        &self,
        objects: Manifests,
        method: ApplyMethod,
        report: &mut Report,
    ) -> Result<Vec<Entry>> {
        let request = match method {
            ApplyMethod::ServerSide => application(objects, server_side()),
            ApplyMethod::ClientSide => creation(objects),
        };
        let mut plan = self.plan(request.brief_answers()).await?;
        plan.spare(|step| step.live_metadata().is_some());
        let created = self.execute(plan).await;
        let was_beaten =
            |entry: &Entry| entry.error().is_some_and(|it| it.kind() == rk_apply::ErrorKind::AlreadyExists);
        let entries: Vec<_> = created.entries().iter().filter(|entry| !was_beaten(entry)).cloned().collect();
        report.add_writes(&entries);
        Error::unless_none(entries.iter().filter_map(Entry::error).chain(created.errors()))?;
        Ok(entries)
    }

    /// Marks each entry with how the wait left it.
    pub(crate) async fn wait(&self, entries: &mut [Entry], waiting: &Waiting) -> Result<()> {
        let on_event = |event: rk_apply::Event<'_>| self.events.forward(event);
        Ok(self.cluster.wait_and_mark(entries, waiting, &self.interrupt, on_event).await?)
    }

    /// Waits for those of `entries` that are being deleted.
    pub(crate) async fn wait_until_gone(&self, entries: &[Entry], timeout: Duration) -> Result<()> {
        let on_event = |event: rk_apply::Event<'_>| self.events.forward(event);
        Ok(self.cluster.wait_until_gone(entries, limit(timeout), &self.interrupt, on_event).await?)
    }

    /// Has an error about a rendered object point at its template.
    pub(crate) async fn traced<T>(&self, mut result: Result<T>) -> Result<T> {
        if let (Err(error), Some(rendering)) = (&mut result, &self.rendering) {
            rendering.trace(error.diagnostics_mut().collect()).await;
        }
        result
    }
}

/// A way to go through a change without making it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Preview {
    /// From reads alone.
    Client,
    /// The server dry-runs every write, before the real ones.
    Check,
    /// The same for a run that goes no further. What the user may not write is worked out from reads.
    Server,
    /// The same, with each object before and after.
    Diff,
    /// The same, to be approved.
    Review,
    /// The same, and what the server refuses is only a warning: other releases may be deployed first.
    Comparison,
}

impl Preview {
    pub(crate) fn of(self, request: Request) -> Request {
        match self {
            Self::Client => request.dry_run(DryRun::Client),
            Self::Check => request.dry_run(DryRun::Server),
            Self::Server => request.dry_run(DryRun::Server).fallback(Fallback::IfDenied),
            Self::Diff => request.for_diff().fallback(Fallback::IfDenied),
            Self::Review => request.for_review(),
            Self::Comparison => request.for_diff().fallback(Fallback::IfRefused),
        }
    }

    /// Fails with the failures of a dry run, apart from those that this preview goes on after.
    pub(crate) fn judge(self, entries: &[Entry], report: &rk_apply::Report, events: &Events) -> Result<()> {
        let mut errors = Vec::new();
        for error in entries.iter().filter_map(Entry::error).chain(report.errors()).map(Error::from) {
            if self == Self::Comparison && !matches!(error.kind(), ErrorKind::Connection | ErrorKind::Interrupted) {
                events.warn_of(&error.during("only the manifests are compared"));
            } else {
                errors.push(error);
            }
        }
        Error::unless_none(errors)?;
        // Objects are skipped without an error only after an interrupt.
        if entries.iter().any(|it| it.outcome() == Outcome::Skipped) { Err(Error::interrupted()) } else { Ok(()) }
    }
}

/// Helm's server-side apply.
pub(crate) fn server_side() -> Strategy {
    Strategy::server_side(MANAGER).succeed_own_updates(true)
}

/// A server-side apply refuses unknown fields in any case. Validation would only have the server parse each object a
/// second time, for repeated keys, which rk never sends.
pub(crate) fn application(objects: Manifests, strategy: Strategy) -> Request {
    Request::new(objects).strategy(strategy).validation(Validation::Ignore)
}

/// Helm's plain create, of which the server only warns about unknown fields.
pub(crate) fn creation(objects: Manifests) -> Request {
    Request::new(objects).strategy(Strategy::create().field_manager(MANAGER)).validation(Validation::Warn)
}

/// A delete that the user did not name, so that `gate` has the last word on each object.
pub(crate) fn gated_deletion(objects: Manifests, gate: Gate) -> Request {
    Request::new(objects).strategy(Strategy::delete().ignore_not_found(true)).gate(gate)
}

/// Holds `request` to what was reviewed, if anything was.
pub(crate) fn held_to(request: Request, approval: Option<&Approval>) -> Request {
    match approval {
        Some(approval) => request.approved(approval.clone()),
        None => request,
    }
}

/// Fails with every failure in `report`.
pub(crate) fn succeeded(report: &rk_apply::Report) -> Result<()> {
    Error::unless_none(report.entries().iter().filter_map(Entry::error).chain(report.errors()))?;
    // Objects are skipped without an error only after an interrupt.
    if report.is_success() { Ok(()) } else { Err(Error::interrupted()) }
}
