//! What the steps of one operation on one release share: its locks, and its way to the engine.

mod locks;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rk_apply::{
    Entry, Holder, Interrupt, Lease, Manifests, Owner, Plan, Report, Request, Server, Strategy, Until, Validation,
};
use tokio::sync::OnceCell;

pub(crate) use self::locks::Locked;
use crate::deploy::Tracer;
use crate::store::{History, Store};
use crate::{Diagnostic, Driver, Error, ErrorKind, Event, MANAGER, Record, Releases, Result};

/// What Helm makes of a timeout of zero.
const SHORT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(crate) struct Run {
    releases: Releases,
    pub(crate) name: String,
    shared: Arc<Shared>,
}

/// Also common to the runs on other releases that one operation starts, such as on a provider.
struct Shared {
    holder: Holder,
    /// By namespace and name. `None` where the user may not have one.
    leases: Mutex<BTreeMap<(String, String), Option<Lease>>>,
    /// Those that could not be given up.
    stuck_leases: Mutex<BTreeSet<(String, String)>>,
    server: OnceCell<Server>,
    tracers: Mutex<Vec<Arc<Tracer>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    Ok(rk_chart::Release::new(name, "").map(drop)?)
}

impl Deref for Run {
    type Target = Releases;

    fn deref(&self) -> &Releases {
        &self.releases
    }
}

impl Run {
    pub(crate) fn new(releases: &Releases, name: &str, operation: &str) -> Result<Self> {
        check_name(name)?;
        let (leases, stuck_leases, server, tracers) = Default::default();
        let shared = Arc::new(Shared { holder: Holder::new(operation), leases, stuck_leases, server, tracers });
        let releases = Releases { cluster: releases.cluster.fenced_by(&shared.holder), ..releases.clone() };
        Ok(Self { releases, name: name.into(), shared })
    }

    /// The same operation, on another release.
    pub(crate) fn on(&self, namespace: &str, name: &str, driver: Driver) -> Result<Self> {
        check_name(name)?;
        let releases = Releases { cluster: self.cluster.in_namespace(namespace), driver, ..self.releases.clone() };
        Ok(Self { releases, name: name.into(), shared: Arc::clone(&self.shared) })
    }

    /// For putting things in order after a failure, which may have been an interrupt.
    pub(crate) fn uninterrupted(&self) -> Self {
        Self { releases: Releases { interrupt: Interrupt::new(), ..self.releases.clone() }, ..self.clone() }
    }

    pub(crate) fn namespace(&self) -> &str {
        self.cluster.namespace()
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner::release(&self.name, self.namespace())
    }

    pub(crate) fn not_found(&self) -> Error {
        Error::new(
            ErrorKind::NotFound,
            format!("release: not found: there is no {:?} in {}", self.name, self.namespace()),
        )
    }

    pub(crate) async fn server(&self) -> Result<&Server> {
        Ok(self.shared.server.get_or_try_init(|| self.cluster.server()).await?)
    }

    pub(crate) async fn history(&self) -> Result<History> {
        History::read(Store::open(&self.cluster, self.driver).await?, &self.name).await
    }

    /// Stores a new revision.
    pub(crate) async fn create(&self, history: &mut History, record: &mut Record) -> Result<()> {
        let created = history.store.create(record, self.holder()).await;
        history.note(record);
        created
    }

    /// Stores a revision's new state.
    pub(crate) async fn update(&self, history: &mut History, record: &mut Record) -> Result<()> {
        history.store.update(record, self.holder()).await?;
        history.note(record);
        Ok(())
    }

    /// Ends the operation.
    pub(crate) async fn finish<T>(&self, mut result: Result<T>) -> Result<T> {
        self.unlock_all().await;
        if let Err(error) = &mut result {
            self.trace(error.diagnostics_mut().collect()).await;
        }
        result
    }

    pub(crate) fn add_tracer(&self, tracer: Arc<Tracer>) {
        lock(&self.shared.tracers).push(tracer);
    }

    async fn trace(&self, diagnostics: Vec<&mut Diagnostic>) {
        let tracers = lock(&self.shared.tracers).clone();
        Tracer::retrace(&tracers, diagnostics).await;
    }

    pub(crate) async fn plan(&self, request: Request) -> Result<Plan> {
        Ok(self.cluster.plan(request.interrupt(self.interrupt.clone())).await?)
    }

    /// Executes `plan`, and passes its warnings on.
    pub(crate) async fn execute(&self, plan: Plan) -> Report {
        let report = self.cluster.execute(plan, |event| self.forward(event)).await;
        let notes = report.entries().iter().flat_map(Entry::warnings);
        let mut warnings: Vec<_> = notes.map(Diagnostic::from).collect();
        self.trace(warnings.iter_mut().collect()).await;
        warnings.into_iter().for_each(|warning| self.warn(warning));
        report
    }

    pub(crate) async fn carry_out(&self, request: Request) -> Result<Report> {
        succeeded(self.execute(self.plan(request).await?).await)
    }

    /// Creates objects that were missing a moment ago, and that someone else may have created since.
    pub(crate) async fn create_missing(&self, objects: Manifests, is_server_side: bool) -> Result<Report> {
        let request = match is_server_side {
            true => application(objects, server_side()),
            false => creation(objects),
        };
        let mut plan = self.plan(request.brief_answers()).await?;
        plan.spare(|step| step.live_metadata().is_some());
        let report = self.execute(plan).await;
        let errors = report.entries().iter().filter_map(Entry::error).chain(report.errors());
        Error::unless_none(errors.filter(|error| error.kind() != rk_apply::ErrorKind::AlreadyExists))?;
        Ok(report)
    }

    pub(crate) async fn wait(&self, entries: &[Entry], until: Until, timeout: Duration) -> Result<()> {
        Ok(self.cluster.wait(entries, until, limit(timeout), &self.interrupt, |event| self.forward(event)).await?)
    }

    pub(crate) fn forward(&self, event: rk_apply::Event<'_>) {
        match event {
            rk_apply::Event::Progress { done, total, .. } => self.tell(Event::Progress { done, total }),
            rk_apply::Event::Waiting(pending) => self.tell(Event::Waiting(pending)),
            rk_apply::Event::Warning(note) => self.warn(note),
            _ => {}
        }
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

pub(crate) fn limit(timeout: Duration) -> Duration {
    if timeout.is_zero() { SHORT_TIMEOUT } else { timeout }
}

pub(crate) fn succeeded(report: Report) -> Result<Report> {
    Error::unless_none(report.entries().iter().filter_map(Entry::error).chain(report.errors()))?;
    if report.is_success() { Ok(report) } else { Err(Error::interrupted()) }
}
