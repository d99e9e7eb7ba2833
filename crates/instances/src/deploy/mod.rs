//! Diff, apply, delete and list. This is the only part of the crate that talks to a server.

mod hold;
mod options;
mod prepared;
mod preview;
mod report;
mod server;

use std::collections::BTreeSet;

use rk_apply::{DryRun, Interrupt};
use rk_core::{Diagnostic, Remedy, hint};

pub use options::Options;
pub use prepared::Prepared;
use preview::preview;
use report::OnEvent;
pub use report::{Event, Report};
use server::Server;

use crate::apply_set::{ApplySet, ClusterId};
use crate::input::Input;
use crate::live::{Instance, Live};
use crate::problem::{Error, ErrorKind};
use crate::render::Cluster;
use crate::secrets::Secrets;

/// The instances in one Kubernetes cluster. Its futures are `Send`, and need a Tokio runtime.
#[derive(Clone, Debug)]
pub struct Instances {
    server: Server,
}

/// What a delete does about a cluster that does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfMissing {
    /// It fails, before any cluster is deleted.
    Fail,
    /// It counts that cluster as deleted.
    Ignore,
}

impl Instances {
    /// The namespace of `connection` is that of the Clusters which name none.
    pub fn new(connection: rk_apply::Cluster) -> Self {
        Self { server: Server { connection, interrupt: Interrupt::new() } }
    }

    /// Lets `interrupt` end each operation in good order.
    #[must_use]
    pub fn interrupt(mut self, interrupt: Interrupt) -> Self {
        self.server.interrupt = interrupt;
        self
    }

    /// Renders `input`, and checks every cluster in it against the live objects and with a dry run. It writes nothing.
    ///
    /// # Errors
    ///
    /// If any cluster does not render, is refused by a guard of [`Live`], or fails its dry run.
    pub async fn prepare_apply(
        &self,
        input: &Input,
        options: &Options,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<Prepared, Error> {
        let mut sets = Vec::new();
        for (set, cluster, live) in self.admit(input, options, &mut on_event).await? {
            let dry_run = self.server.check(options.configure_preview(set.request_for_dry_run())).await?;
            let mut preview = preview(&live, &set.cluster, dry_run.entries(), &mut on_event)?;
            live.put_in_order(&cluster, options.waiting.is_some(), &mut preview);
            sets.push((set, preview));
        }
        Ok(Prepared { server: self.server.clone(), options: options.clone(), sets })
    }

    /// Checks that all that was applied for each of `clusters` can be deleted. It writes nothing. PVCs are never deleted.
    ///
    /// # Errors
    ///
    /// If a cluster's termination policy forbids it, if a PVC would go too, or if a cluster has lost its ApplySet.
    pub async fn prepare_delete(
        &self,
        clusters: &[ClusterId],
        if_missing: IfMissing,
        options: &Options,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<Prepared, Error> {
        let (mut sets, mut seen) = (Vec::new(), BTreeSet::new());
        for cluster in clusters {
            if !seen.insert(cluster) {
                continue;
            }
            let set = ApplySet::empty(cluster.clone());
            let live = self.server.survey(cluster.namespace(), &mut on_event).await?;
            live.admit_deletion(cluster.name())?;
            let dry_run = self.server.check(set.request_for_dry_run().dry_run(DryRun::Client)).await?;
            if dry_run.entries().is_empty() {
                judge_empty_set(&live, cluster, if_missing)?;
            }
            sets.push((set, preview(&live, cluster, dry_run.entries(), &mut on_event)?));
        }
        Ok(Prepared { server: self.server.clone(), options: options.clone(), sets })
    }

    /// What an apply of `input` would do, to each instance and to each object. It writes nothing.
    ///
    /// The report's entries are for [`rk_apply::Diff`]. They come from the server's dry run, unless `options` ask for the
    /// client's.
    pub async fn diff(&self, input: &Input, options: &Options, mut on_event: impl FnMut(Event<'_>) + Send) -> Report {
        let mut report = Report::default();
        report.error = self.diff_into(&mut report, input, options, &mut on_event).await.err();
        report
    }

    async fn diff_into(
        &self,
        report: &mut Report,
        input: &Input,
        options: &Options,
        on_event: &mut OnEvent<'_>,
    ) -> Result<(), Error> {
        for (set, cluster, live) in self.admit(input, options, on_event).await? {
            let request = options.configure_preview(set.request_for_dry_run()).for_diff();
            let first_entry = report.objects.entries().len();
            report.objects.append(self.server.run(&set.cluster, request, on_event).await?);
            if !report.objects.is_success() {
                break;
            }
            let mut preview = preview(&live, &set.cluster, &report.objects.entries()[first_entry..], on_event)?;
            live.put_in_order(&cluster, options.waiting.is_some(), &mut preview);
            report.previews.push(preview);
        }
        Ok(())
    }

    /// The instances of every cluster in `namespace`, by StatefulSet and ordinal.
    ///
    /// # Errors
    ///
    /// If its StatefulSets or Pods cannot be listed.
    pub async fn list_in(&self, namespace: &str) -> Result<Vec<Instance>, Error> {
        Ok(self.server.instances_in(namespace).await?.instances())
    }

    /// The instances of `clusters`, by namespace, StatefulSet and ordinal.
    ///
    /// # Errors
    ///
    /// If the StatefulSets or Pods of one of their namespaces cannot be listed.
    pub async fn list(&self, clusters: &[ClusterId]) -> Result<Vec<Instance>, Error> {
        let namespaces: BTreeSet<_> = clusters.iter().map(ClusterId::namespace).collect();
        let mut instances = Vec::new();
        for namespace in namespaces {
            instances.extend(self.list_in(namespace).await?);
        }
        instances.retain(|it| clusters.iter().any(|id| id.namespace() == it.namespace() && id.name() == it.cluster()));
        Ok(instances)
    }

    /// Renders the input, reads each cluster's namespace, and checks that the cluster can be applied over what is there.
    async fn admit(
        &self,
        input: &Input,
        options: &Options,
        on_event: &mut OnEvent<'_>,
    ) -> Result<Vec<(ApplySet, Cluster, Live)>, Error> {
        let default_namespace = Some(self.server.connection.namespace());
        let mut rendered = input.render_clusters(default_namespace, &[])?;
        for warning in input.warnings(&rendered) {
            on_event(Event::Warning(&warning));
        }
        let (mut lives, mut secrets) = (Vec::new(), Vec::new());
        for cluster in rendered.clusters() {
            let namespace = cluster.namespace().unwrap_or_default();
            let objects = Vec::from_iter(cluster.objects().iter().chain(cluster.generated.iter().map(|it| &it.secret)));
            let live = self.server.survey(namespace, on_event).await?;
            let live =
                live.others(self.server.namesakes(namespace, objects).await?).growing_volumes(options.grow_volumes);
            let admitted = live.admit(cluster).and_then(|()| Secrets::of(cluster, &live));
            secrets.push(admitted.map_err(|error| input.locate_all(error))?);
            lives.push(live);
        }
        for warning in secrets.iter().flat_map(|it| &it.warnings) {
            on_event(Event::Warning(warning));
        }
        // Only a rendering tells whether a cluster needs its UID.
        let uids: Vec<_> = secrets.iter().map(|it| it.uid.clone()).collect();
        if uids.iter().any(Option::is_some) {
            rendered = input.render_clusters(default_namespace, &uids)?;
        }
        let sets = ApplySet::all(input, &rendered, &secrets)?.into_iter().zip(rendered.clusters()).zip(lives);
        Ok(sets.map(|((set, cluster), live)| (set, cluster.clone(), live)).collect())
    }
}

/// A delete has found nothing in the cluster's ApplySet. If instances are running all the same, it must not report them
/// as deleted.
fn judge_empty_set(live: &Live, cluster: &ClusterId, if_missing: IfMissing) -> Result<(), Error> {
    let (name, namespace) = (cluster.name(), cluster.namespace());
    if live.instances().iter().any(|instance| instance.cluster() == name) {
        let said = Diagnostic::new(format!("the cluster {name:?} has instances, but no ApplySet that holds them"));
        return Err(Error::new(ErrorKind::Refused, said.with_hint("apply it once more, which restores the set")));
    }
    if if_missing == IfMissing::Fail {
        let said = Diagnostic::new(format!("the cluster {name:?} was not found in the namespace {namespace:?}"));
        let hint = hint![Remedy::ListInstances, " shows what is there"];
        return Err(Error::new(ErrorKind::NotFound, said.with_hint(hint)));
    }
    Ok(())
}
