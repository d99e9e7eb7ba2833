//! Keeps an ApplySet's parent covering all its members.

use rk_client::api::{Api, DeleteOptions, Write};
use serde_json::json;

use super::retry::{Failure, until_final};
use crate::observe::Observer;
use crate::policy::Policy;
use crate::prune::{Extent, Parent};
use crate::{Error, ErrorKind, Step, explain};

/// kubectl takes the parent's fields to be its own only under this name.
const MANAGER: &str = "kubectl-applyset";

pub(super) struct ParentWriter<'p> {
    pub(super) parent: &'p Parent,
    observer: &'p Observer,
    api: Api,
    write: Write<'p>,
    /// What this run has found in it or asked of it. Anything else there is another run's, and stays.
    known: Extent,
    /// What this run last found or made it record, unless that is unknown.
    recorded: Option<Extent>,
    /// Its resource version, for as long as nobody but this run has written it since it was read.
    pub(super) undisturbed_at: Option<String>,
}

impl<'p> ParentWriter<'p> {
    pub(super) fn new(parent: &'p Parent, observer: &'p Observer, api: Api, write: Write<'p>) -> Self {
        Self {
            parent,
            observer,
            api,
            write: Write { manager: MANAGER, ..write },
            known: parent.found.clone().unwrap_or_default(),
            recorded: parent.found.clone(),
            undisturbed_at: parent.version.clone(),
        }
    }

    /// Makes the parent cover the new members too, before any is written.
    pub(super) async fn widen(&mut self, policy: &Policy, steps: &[Step]) -> Result<(), Error> {
        if steps.is_empty() {
            return Ok(());
        }
        let mut extent = self.parent.found.clone().unwrap_or_default();
        // A manifest for another namespace than the chosen one is never written.
        let may_be_written = |step: &&Step| step.error().is_none_or(|error| error.kind() != ErrorKind::Input);
        for step in steps.iter().filter(may_be_written).filter(|step| !policy.exempt.has(step.id())) {
            extent.add(step.id());
        }
        self.record(extent).await
    }

    /// Makes the parent record `extent`, unless it does already.
    pub(super) async fn record(&mut self, mut extent: Extent) -> Result<(), Error> {
        extent.namespaces.extend(self.parent.id.namespace().map(Into::into));
        if self.recorded.as_ref() == Some(&extent) {
            return Ok(());
        }
        self.recorded = None;
        self.known = self.known.union(&extent);
        self.undisturbed_at = self.update(Some(&extent)).await?;
        self.recorded = Some(extent);
        Ok(())
    }

    /// Returns the parent to what this run found, which may be that there was none.
    pub(super) async fn put_back(&mut self) -> Result<(), Error> {
        match self.parent.found.clone() {
            Some(found) => self.record(found).await,
            None => self.delete().await,
        }
    }

    pub(super) async fn delete(&self) -> Result<(), Error> {
        self.update(None).await.map(drop)
    }

    /// Writes `extent`, or deletes the parent for `None`, but keeps what another run has added meanwhile.
    /// Gives what `undisturbed_at` is afterwards.
    async fn update(&self, extent: Option<&Extent>) -> Result<Option<String>, Error> {
        let (api, parent) = (&self.api, self.parent);
        let attempt = || async {
            let live = api.get(parent.address()).await?;
            let foreign = match &live {
                None => Extent::default(),
                Some(live) => {
                    self.observer.extent_of(parent, live).await.map_err(Failure::Final)?.difference(&self.known)
                }
            };
            let version = live.as_ref().map(|live| live.meta.resource_version.as_str());
            if extent.is_some() || foreign != Extent::default() {
                let object = parent.object(&extent.map_or(foreign.clone(), |it| it.union(&foreign)), version);
                let written = api.apply(parent.address(), &object, true, self.write).await?;
                if version == self.undisturbed_at.as_deref() {
                    return Ok(Some(written.meta.resource_version.clone()));
                }
            } else if version.is_some() {
                let preconditions = json!({"resourceVersion": version});
                api.delete(parent.address(), preconditions, DeleteOptions::default(), self.write.dry_run).await?;
            }
            Ok(None)
        };
        match until_final(attempt).await {
            Ok(version) => Ok(version),
            Err(Failure::Final(error)) => Err(error),
            // The same dry run may only have pretended to create the namespace.
            Err(Failure::Request(fault)) if self.write.dry_run && fault.is_missing_namespace() => Ok(None),
            Err(Failure::Request(fault)) => {
                Err(explain::about(&fault, &format!("failed to update ApplySet {}: ", parent.id)).about(&parent.id))
            }
        }
    }
}
