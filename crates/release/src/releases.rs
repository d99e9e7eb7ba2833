use std::fmt;
use std::sync::Arc;

use rk_apply::{Cluster, Entry, Interrupt, Pending};

use crate::options::setters;
use crate::run::{Run, check_name};
use crate::store::{Head, Store};
use crate::{Deployment, Diagnostic, Driver, Error, ErrorKind, Kept, Record, Removal, Result, Rollout, Status};
use crate::{deploy, rollback, uninstall};

/// What an operation tells its caller as it goes.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something is odd, but the run goes on.
    Warning(&'a Diagnostic),
    /// An upgrade found no release, and installs one.
    Installing,
    /// What was decided about a shared dependency.
    Sharing(&'a str),
    /// So many of the objects that are being written are done.
    #[non_exhaustive]
    Progress {
        /// Objects that are done.
        done: usize,
        /// Objects in all.
        total: usize,
    },
    /// These objects are still being waited for. It comes again whenever the list or a reason changes.
    Waiting(&'a [Pending]),
    /// What a hook's container printed, if its `helm.sh/hook-output-log-policy` asks for that.
    #[non_exhaustive]
    HookOutput {
        /// The Pod.
        pod: &'a str,
        /// The container.
        container: &'a str,
        /// Its log.
        text: &'a str,
    },
}

/// Which records [`Releases::list`] gives.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Listing {
    all_namespaces: bool,
    superseded: bool,
}

impl Listing {
    setters! {
        /// Those of every namespace.
        all_namespaces: bool,
        /// Every superseded revision, in place of each release's latest.
        superseded: bool,
    }
}

/// The releases of one namespace.
///
/// An operation that writes holds the release's Lease. Dropping its future stops it as a kill would: the next run
/// takes over when the Lease has run out.
#[derive(Clone)]
#[must_use]
pub struct Releases {
    pub(crate) cluster: Cluster,
    pub(crate) driver: Driver,
    pub(crate) interrupt: Interrupt,
    pub(crate) listener: Arc<dyn Fn(Event<'_>) + Send + Sync>,
}

impl Releases {
    /// Those in the cluster's namespace.
    pub fn new(cluster: &Cluster) -> Self {
        let cluster = cluster.in_namespace(cluster.namespace());
        Self { cluster, driver: Driver::Secret, interrupt: Interrupt::new(), listener: Arc::new(|_| ()) }
    }

    setters! {
        /// Where the records are kept.
        driver: Driver,
        /// Lets `interrupt` end an operation in good order, as a failure.
        interrupt: Interrupt,
    }

    /// Tells `listener` what happens.
    pub fn on_event(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Arc::new(listener), ..self }
    }

    /// Installs a release, and gives its record.
    pub async fn install(&self, deployment: &Deployment) -> Result<Record> {
        let run = Run::new(self, &deployment.name, "install")?;
        run.finish(deploy::deploy(&run, deployment, deploy::Intent::Install).await).await
    }

    /// Upgrades a release, and gives its new record.
    pub async fn upgrade(&self, deployment: &Deployment) -> Result<Record> {
        let run = Run::new(self, &deployment.name, "upgrade")?;
        run.finish(deploy::deploy(&run, deployment, deploy::Intent::Upgrade).await).await
    }

    /// What an upgrade, or else an install, would do to the live objects, for [`rk_apply::Diff`]. Hooks are left out.
    pub async fn diff(&self, deployment: &Deployment) -> Result<Vec<Entry>> {
        let run = Run::new(self, &deployment.name, "diff")?;
        run.finish(deploy::diff(&run, deployment).await).await
    }

    /// Renders for a new `release` with the cluster's capabilities and objects, as `helm template --dry-run=server`
    /// does. It checks that the kinds are served and the objects free, and shares nothing.
    #[doc(hidden)]
    pub async fn render(&self, deployment: &Deployment, is_upgrade: bool) -> Result<rk_chart::Rendered> {
        let run = Run::new(self, &deployment.name, "template")?;
        run.finish(deploy::render(&run, deployment, is_upgrade).await).await
    }

    /// Makes a new revision with the content of an earlier one, by default the last before the latest that worked.
    pub async fn rollback(&self, name: &str, revision: Option<u32>, rollout: &Rollout) -> Result<Record> {
        let run = Run::new(self, name, "rollback")?;
        run.finish(rollback::rollback(&run, revision, rollout).await).await
    }

    /// Uninstalls a release. Gives the objects that their keep policy left.
    pub async fn uninstall(&self, name: &str, removal: &Removal) -> Result<Vec<Kept>> {
        let run = Run::new(self, name, "uninstall")?;
        run.finish(uninstall::uninstall(&run, removal).await).await
    }

    /// One revision of a release, by default the latest.
    pub async fn get(&self, name: &str, revision: Option<u32>) -> Result<Record> {
        let run = Run::new(self, name, "get")?;
        let mut history = run.history().await?;
        let latest = history.latest().ok_or_else(|| run.not_found())?.revision;
        history.record(revision.unwrap_or(latest)).await
    }

    /// A release's latest revisions, the oldest first. One that cannot be read is left out, with a warning.
    ///
    /// Of a release that is too large for one object, only [`get`](Self::get) gives the manifest and the values.
    pub async fn history(&self, name: &str, most: usize) -> Result<Vec<Record>> {
        check_name(name)?;
        let store = Store::open(&self.cluster, self.driver).await?;
        let mut records = store.read(&format!("name={name}")).await?;
        if records.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "release: not found"));
        }
        Ok(self.readable(records.split_off(records.len().saturating_sub(most))))
    }

    /// The latest revision of each release, by namespace and name. One that cannot be read is left out, with a warning.
    ///
    /// Of a release that is too large for one object, only [`get`](Self::get) gives the manifest and the values.
    pub async fn list(&self, listing: &Listing) -> Result<Vec<Record>> {
        let store = Store::open(&self.cluster, self.driver).await?;
        let store = if listing.all_namespaces { store.in_namespace(None) } else { store };
        if listing.superseded {
            return Ok(self.readable(store.read("status=superseded").await?));
        }
        // Superseded revisions are most of the bytes, and hardly ever the latest.
        let (mut records, older) =
            futures::try_join!(store.read("status!=superseded"), store.heads("status=superseded"))?;
        let is_same_release = |a: &Head, b: &Head| (&a.namespace, &a.name) == (&b.namespace, &b.name);
        for head in older.chunk_by(is_same_release).filter_map(<[Head]>::last) {
            let is_later = |(it, _): &(Head, _)| is_same_release(it, head) && it.revision >= head.revision;
            if !records.iter().any(is_later) && check_name(&head.name).is_ok() {
                let selector = format!("name={},version={},status={}", head.name, head.revision, Status::Superseded);
                records.extend(store.in_namespace(Some(&head.namespace)).read(&selector).await?);
            }
        }
        records.sort_by(|(a, _), (b, _)| b.key().cmp(&a.key()));
        records.dedup_by(|(a, _), (b, _)| is_same_release(a, b));
        records.reverse();
        Ok(self.readable(records))
    }

    fn readable(&self, records: Vec<(Head, Result<Record>)>) -> Vec<Record> {
        records.into_iter().filter_map(|(_, record)| record.map_err(|error| self.warn_of(&error)).ok()).collect()
    }

    pub(crate) fn tell(&self, event: Event<'_>) {
        (self.listener)(event);
    }

    pub(crate) fn warn(&self, warning: impl Into<Diagnostic>) {
        self.tell(Event::Warning(&warning.into()));
    }

    pub(crate) fn warn_of(&self, error: &Error) {
        error.diagnostics().for_each(|said| self.tell(Event::Warning(said)));
    }
}

impl fmt::Debug for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Releases").field("namespace", &self.cluster.namespace()).finish_non_exhaustive()
    }
}
