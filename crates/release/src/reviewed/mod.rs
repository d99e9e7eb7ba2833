//! A revision that was rendered and reviewed earlier, and the way from it back to a draft.

mod succession;

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use rk_apply::{Approval, DryRun, Manifest, Manifests};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use self::succession::Latest;
use crate::change::{Approved, Change, Draft, Foreign, Namespace};
use crate::crds::Crds;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::inventory::{self, Inventory, Unreadable};
use crate::options::Rollout;
use crate::record::{Installed, Lineage, Record, raw};
use crate::spec::Spec;
use crate::state::Action;
use crate::store::History;

/// An install or an upgrade with the changes that its review showed. [`Releases::apply`](crate::Releases::apply) carries
/// it out.
///
/// It holds the rendering, so it needs neither the chart nor the values. It serialises with all of that, **the values
/// of Secrets included**.
#[derive(Clone, Serialize, Deserialize)]
#[must_use]
pub struct Reviewed {
    pub(crate) release: ReleaseId,
    /// The release's latest revision at the review, if it had any.
    latest: Option<Latest>,
    /// The revision that an upgrade starts from. An install has none.
    base: Option<u32>,
    /// As Helm stores it.
    record: Box<RawValue>,
    labels: BTreeMap<String, String>,
    integers: Option<String>,
    description: String,
    pub(crate) rollout: Rollout,
    pub(crate) rollback_on_failure: bool,
    create_namespace: bool,
    take_ownership: bool,
    missing_crds: Vec<Manifest>,
    outdated_crds: Vec<Manifest>,
    install_only: Vec<Manifest>,
    pub(crate) approval: Approval,
}

impl Reviewed {
    pub(crate) fn new(change: &Change, spec: &Spec, approval: Approval) -> Self {
        let Draft { history, record, crds, description, base, .. } = change.draft();
        let listed = |manifests: &Manifests| manifests.iter().cloned().collect();
        Self {
            release: history.release().clone(),
            latest: Latest::of(history),
            base: *base,
            record: raw(record.to_json()),
            labels: record.labels.clone(),
            integers: record.integers.clone(),
            description: description.clone(),
            rollout: spec.rollout.clone(),
            rollback_on_failure: spec.rollback_on_failure,
            create_namespace: spec.create_namespace,
            take_ownership: spec.take_ownership,
            missing_crds: listed(crds.missing()),
            outdated_crds: listed(crds.outdated()),
            install_only: listed(change.install_only()),
            approval,
        }
    }

    /// The release's name.
    pub fn name(&self) -> &str {
        &self.release.name
    }

    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        &self.release.namespace
    }

    /// Whether it installs the release or upgrades it.
    pub fn action(&self) -> Action {
        if self.base.is_some() { Action::Upgrade } else { Action::Install }
    }

    /// Has the run wait for every object, if it does not already. A wait that it has keeps its rules.
    pub fn wait_until_ready(self, timeout: Option<Duration>) -> Self {
        let timeout = timeout.unwrap_or(self.rollout.timeout);
        Self { rollout: self.rollout.with_a_wait(true).timeout(timeout), ..self }
    }

    /// Has the server dry-run every write again before the first.
    pub fn check_first(self) -> Self {
        Self { rollout: self.rollout.check_first(true), ..self }
    }

    /// Only checks it.
    pub fn dry_run(self) -> Self {
        Self { rollout: self.rollout.dry_run(DryRun::Server), ..self }
    }

    /// Waits, and after a failure rolls an upgrade back, or uninstalls an install.
    pub fn rollback_on_failure(self) -> Self {
        Self { rollback_on_failure: true, ..self }
    }

    /// Fails if the release has moved on. Gives the deployed revision if that is the reviewed one already.
    pub(crate) async fn applied_in(&self, history: &mut History) -> Result<Option<Record>> {
        succession::applied(history, self.latest.as_ref(), &self.record()?).await
    }

    pub(crate) async fn draft(&self, engine: &Engine, mut history: History) -> Result<Draft> {
        let (reviewed, action) = (self.record()?, self.action());
        let in_effect = inventory::in_effect(&mut history, Unreadable::Skip, engine.events()).await?;
        let record = reviewed.revived(Lineage {
            revision: history.revisions().next_number(),
            status: action.pending(),
            description: reviewed.description().into(),
            installed: if action == Action::Install { Installed::Now } else { reviewed.installed() },
            labels: self.labels.clone(),
            method: reviewed.method(),
        });
        let rollout = self.rollout.clone().with_a_wait(self.rollback_on_failure);
        let manifests = |listed: &[Manifest]| listed.iter().cloned().collect();
        let namespace = Namespace::after(history.lock(), action, self.create_namespace, rollout.dry_run);
        Ok(Draft {
            action,
            history,
            record,
            rendering: None,
            inventory: Inventory::of(engine, in_effect).await?,
            namespace,
            crds: Crds::surveyed(manifests(&self.missing_crds), manifests(&self.outdated_crds)),
            rollout,
            description: self.description.clone(),
            base: self.base,
            foreign: if self.take_ownership { Foreign::Adopt } else { Foreign::Refuse },
            yields_conflicts: false,
            allows_other_chart: true,
            allows_unknown_kinds: false,
            undoes: None,
            approved: Some(Approved { approval: self.approval.clone(), install_only: manifests(&self.install_only) }),
        })
    }

    fn record(&self) -> Result<Record> {
        let damaged = |_| Error::new(ErrorKind::Corrupt, "the plan's revision cannot be read");
        let mut record = Record::from_json(self.record.get().as_bytes()).map_err(damaged)?;
        record.integers.clone_from(&self.integers);
        Ok(record)
    }
}

impl fmt::Debug for Reviewed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reviewed").field("release", &self.release).field("base", &self.base).finish_non_exhaustive()
    }
}
