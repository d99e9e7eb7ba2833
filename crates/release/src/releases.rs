//! The entry to every operation.

use std::fmt;

use futures::FutureExt;
use rk_apply::{Cluster, DryRun, Entry, Interrupt};
use rk_chart::Rendered;

use crate::compare::{Comparison, Difference};
use crate::deployment::{Deployment, dry_run_offline};
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::event::{Event, Events};
use crate::id::{Driver, ReleaseId};
use crate::listing::{self, Listing};
use crate::locks::Locks;
use crate::options::{Removal, Rollout, Tests, setters};
use crate::prepared::{Committed, Operation, Prepared};
use crate::record::{Record, Status};
use crate::report::Report;
use crate::resources::{self, Form, Resources};
use crate::review::{self, Review};
use crate::reviewed::Reviewed;
use crate::sharing::{self, Cause, Provided, Scope, Terms, commands};
use crate::state::{Action, Unleased};
use crate::store::{History, Store};
use crate::task::blocking;
use crate::testing::{self, Tested};
use crate::uninstall::{Kept, Removed};
use crate::{deploy, recovery};

/// The releases of one namespace.
///
/// An operation that writes holds the release's Lease. Dropping its future stops it as a kill would: the next run
/// takes over when the Lease has run out.
#[derive(Clone)]
#[must_use]
pub struct Releases {
    cluster: Cluster,
    driver: Driver,
    interrupt: Interrupt,
    events: Events,
}

impl Releases {
    /// Those in the cluster's namespace.
    pub fn new(cluster: &Cluster) -> Self {
        let cluster = cluster.in_namespace(cluster.namespace());
        Self { cluster, driver: Driver::Secret, interrupt: Interrupt::new(), events: Events::new(|_| ()) }
    }

    setters! {
        /// Where the records are kept.
        driver: Driver,
        /// Lets `interrupt` end an operation in good order, as a failure.
        interrupt: Interrupt,
    }

    /// Those in another namespace.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { cluster: self.cluster.in_namespace(namespace), ..self.clone() }
    }

    /// Tells `listener` what happens.
    pub fn on_event(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { events: Events::new(listener), ..self }
    }

    /// Locks the release, makes its next revision, and checks that against the cluster.
    ///
    /// It writes only Leases, and marks a revision as failed that a dead run left pending. A dry run does neither.
    pub async fn prepare(&self, operation: Operation<'_>) -> Result<Prepared> {
        Prepared::new(self.engine(operation.verb()), &self.id(operation.release_name())?, operation).await
    }

    /// Prepares and commits. As in Helm, the client dry run of an install is rendered without the cluster.
    pub async fn run(&self, operation: Operation<'_>) -> Result<Committed> {
        let Some(deployment) = self.offline_install(operation).await? else {
            return self.prepare(operation).await?.commit().await;
        };
        let (deployment, namespace, events) =
            (deployment.clone(), self.cluster.namespace().to_owned(), self.events.clone());
        let record = blocking(move || dry_run_offline(&deployment, &namespace, |event| events.tell(event))).await?;
        Ok(Committed { record, report: Report::default() })
    }

    /// Installs a release, and gives its record. [`run`](Self::run) gives the report too.
    pub async fn install(&self, deployment: &Deployment) -> Result<Record> {
        Ok(self.run(Operation::Install(deployment)).await?.record)
    }

    /// Upgrades a release, and gives its new record.
    pub async fn upgrade(&self, deployment: &Deployment) -> Result<Record> {
        Ok(self.run(Operation::Upgrade(deployment)).await?.record)
    }

    /// Makes a new revision with the content of an earlier one, by default the last before the latest that worked.
    pub async fn rollback(&self, name: &str, revision: Option<u32>, rollout: &Rollout) -> Result<Record> {
        Ok(self.run(Operation::Rollback { name, revision, rollout }).await?.record)
    }

    /// Renders an install or an upgrade, has the server dry-run it, and notes what it would change. It writes nothing.
    pub async fn review(&self, operation: Operation<'_>) -> Result<Review> {
        review::make(self.engine(operation.verb()), &self.id(operation.release_name())?, operation).boxed().await
    }

    /// Makes the reviewed revision, in the namespace and with the driver that it was reviewed in.
    ///
    /// It fails as [stale](ErrorKind::Stale), having written only its Lease, if the release has moved on or an object is
    /// no longer as [reviewed](Cluster::check). If the release has that revision already, it makes no other.
    pub async fn apply(&self, reviewed: &Reviewed) -> Result<Committed> {
        let verb = if reviewed.action() == Action::Install { "install" } else { "upgrade" };
        review::apply(self.in_namespace(reviewed.namespace()).engine(verb), reviewed).boxed().await
    }

    /// What an upgrade, or else an install, would do to the live objects, for [`rk_apply::Diff`]. Hooks are left out.
    pub async fn diff(&self, deployment: &Deployment) -> Result<Vec<Entry>> {
        self.prepare_diff(deployment).await?.diff().await
    }

    /// Prepares the dry run of an upgrade, or else an install, for [`Prepared::diff`] and [`Prepared::changed_hooks`].
    pub async fn prepare_diff(&self, deployment: &Deployment) -> Result<Prepared> {
        let rollout = deployment.spec.rollout.clone().dry_run(DryRun::Server);
        self.prepare(Operation::Upgrade(&deployment.clone().install(true).rollout(rollout))).await
    }

    /// What an upgrade would change, hooks included, as the helm-diff plugin shows it.
    ///
    /// A missing namespace is taken to be created. What the server refuses is a warning, since a tool that deploys
    /// several releases compares them all before it deploys the first.
    pub async fn compare_upgrade(&self, deployment: &Deployment, comparison: &Comparison) -> Result<Vec<Difference>> {
        let rollout = deployment.spec.rollout.clone().dry_run(DryRun::Server);
        let mut deployment = deployment.clone().create_namespace(true).rollout(rollout);
        deployment.spec.assumptions = comparison.assumptions();
        match self.prepare(Operation::Upgrade(&deployment)).await {
            Err(error) if error.kind() == ErrorKind::NotFound && !deployment.spec.install => {
                Err(error.during("release: not found"))
            }
            prepared => prepared?.compare(comparison).await,
        }
    }

    /// The same for a rollback, without the hooks.
    pub async fn compare_rollback(
        &self,
        name: &str,
        revision: u32,
        comparison: &Comparison,
    ) -> Result<Vec<Difference>> {
        let rollout = &Rollout::default().dry_run(DryRun::Server).hooks(false);
        self.prepare(Operation::Rollback { name, revision: Some(revision), rollout }).await?.compare(comparison).await
    }

    /// Renders revision 1 with the cluster's capabilities and objects, as `helm template --dry-run=server` does.
    ///
    /// It checks that the kinds are served, and for an install that the objects are free. Any other `action` renders as
    /// an upgrade. It reads no history, shares no dependency, and masks no Secret.
    pub async fn render(&self, deployment: &Deployment, action: Action) -> Result<Rendered> {
        deploy::template(&self.engine("template"), &self.id(&deployment.name)?, &deployment.spec, action).await
    }

    /// Uninstalls a release, and tells what happened to each object.
    pub async fn remove(&self, name: &str, removal: &Removal) -> Result<Removed> {
        let (engine, release, locks) = (self.engine("uninstall"), self.id(name)?, Locks::new(removal.dry_run));
        let mut report = Report::default();
        let uninstalled = async {
            // Nothing of a pending revision outlasts an uninstall, so its run need not be known to be dead.
            let history = recovery::open(&engine, &locks, &release, Unleased::TakeOver, removal.timeout).await?;
            if removal.dry_run {
                sharing::preview_uninstall(&engine, history, removal, &mut report).await.map(|()| Vec::new())
            } else {
                sharing::uninstall(&engine, &locks, history, removal, Cause::Request, &mut report).await
            }
        };
        let result = uninstalled.boxed().await;
        locks.unlock_all(&release, &self.events).await;
        match result {
            Ok(kept) => Ok(Removed { kept, report }),
            Err(error) if error.kind() == ErrorKind::NotFound && removal.ignore_not_found => {
                Ok(Removed { kept: Vec::new(), report })
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(error.during(format!("uninstall: Release not loaded: {name}")).with_report(report))
            }
            Err(error) => Err(error.with_report(report)),
        }
    }

    /// The same, and gives only the objects that their keep policy left.
    pub async fn uninstall(&self, name: &str, removal: &Removal) -> Result<Vec<Kept>> {
        Ok(self.remove(name, removal).await?.kept)
    }

    /// Runs the tests of a release's latest revision, and records their results in it.
    pub async fn test(&self, name: &str, tests: &Tests) -> Result<Tested> {
        let (engine, release, locks) = (self.engine("test"), self.id(name)?, Locks::default());
        let tested = testing::run(&engine, &locks, &release, tests).await;
        locks.unlock_all(&release, &self.events).await;
        tested
    }

    /// One revision of a release, by default the latest.
    pub async fn get(&self, name: &str, revision: Option<u32>) -> Result<Record> {
        let release = self.id(name)?;
        let mut history = History::read(&self.cluster, &release).await?;
        let latest = history.revisions().latest().ok_or_else(|| release.not_found())?;
        history.record(revision.unwrap_or(latest.number)).await
    }

    /// A release's latest revisions, the oldest first. One that cannot be read is left out, with a warning.
    ///
    /// Of a release that is too large for one object, only [`get`](Self::get) gives the manifest and the values.
    pub async fn history(&self, name: &str, most: usize) -> Result<Vec<Record>> {
        let release = self.id(name)?;
        listing::history(Store::open(&self.cluster, self.driver).await?, &release, most, &self.events).await
    }

    /// The latest revision of each release, by namespace and name. One that cannot be read is left out, with a warning.
    ///
    /// Of a release that is too large for one object, only [`get`](Self::get) gives the manifest and the values.
    pub async fn list(&self, listing: &Listing) -> Result<Vec<Record>> {
        listing::list(Store::open(&self.cluster, self.driver).await?, listing, &self.events).await
    }

    /// The live objects of a revision, Secrets with their values. One that cannot be read gets a warning.
    pub async fn resources(&self, record: &Record) -> Result<Resources> {
        resources::look_up(&self.cluster, &self.events, record, Form::Objects).await
    }

    /// The same as the `Table`s that the server makes for `kubectl get`.
    pub async fn resource_tables(&self, record: &Record) -> Result<Resources> {
        resources::look_up(&self.cluster, &self.events, record, Form::Tables).await
    }

    /// Offers a deployed release as a provider, or changes its terms. It then stays when its last consumer goes.
    pub async fn share(&self, name: &str, terms: &Terms) -> Result<()> {
        let (engine, release, locks) = (self.engine("share"), self.id(name)?, Locks::default());
        let shared = commands::share(&engine, &locks, &release, terms).await;
        locks.unlock_all(&release, &self.events).await;
        shared
    }

    /// Withdraws a provider's offer. Gives the namespace and name of each consumer, which goes on using it.
    pub async fn unshare(&self, name: &str) -> Result<Vec<(String, String)>> {
        let (engine, release, locks) = (self.engine("unshare"), self.id(name)?, Locks::default());
        let consumers = commands::unshare(&engine, &locks, &release).await;
        locks.unlock_all(&release, &self.events).await;
        Ok(consumers?.into_iter().map(|consumer| (consumer.namespace, consumer.name)).collect())
    }

    /// The providers of this namespace, or of all.
    pub async fn shared(&self, within: Scope) -> Result<Vec<Provided>> {
        commands::list(&self.engine("list"), within).await
    }

    fn id(&self, name: &str) -> Result<ReleaseId> {
        ReleaseId::new(name, self.cluster.namespace(), self.driver)
    }

    fn engine(&self, operation: &str) -> Engine {
        Engine::new(operation, &self.cluster, self.interrupt.clone(), self.events.clone())
    }

    /// The deployment, if `operation` is the client dry run of an install that needs no provider to be looked for.
    async fn offline_install<'a>(&self, operation: Operation<'a>) -> Result<Option<&'a Deployment>> {
        let (Operation::Install(deployment) | Operation::Upgrade(deployment)) = operation else { return Ok(None) };
        let release = self.id(&deployment.name)?;
        if deployment.spec.rollout.dry_run != DryRun::Client || deployment.shares_dependencies()? {
            return Ok(None);
        }
        if let Operation::Upgrade(_) = operation {
            if !deployment.spec.install {
                return Ok(None);
            }
            let latest = History::read(&self.cluster, &release).await?.revisions().latest();
            if latest.is_some_and(|latest| latest.status != Status::Uninstalled) {
                return Ok(None);
            }
            self.events.tell(Event::Installing);
        }
        Ok(Some(deployment))
    }
}

impl fmt::Debug for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Releases").field("namespace", &self.cluster.namespace()).finish_non_exhaustive()
    }
}
