//! The state that an install or an upgrade starts from, and what it takes over.

use std::sync::Arc;

use super::from_chart::{Made, Overrides, Recipe, install_lineage};
use super::reuse;
use crate::change::{Draft, Foreign, Namespace};
use crate::engine::Engine;
use crate::error::Result;
use crate::event::Event;
use crate::id::ReleaseId;
use crate::inventory::{self, Inventory, Unreadable};
use crate::locks::Locks;
use crate::record::{Inputs, Installed, Lineage, Record};
use crate::recovery;
use crate::render::Passwords;
use crate::spec::Spec;
use crate::state::{Action, Intent, Unleased};
use crate::store::History;

/// A release that is locked and read, and ready for a chart to be rendered for it.
pub(crate) struct Start {
    spec: Arc<Spec>,
    history: History,
    /// `None` for an install.
    base: Option<Record>,
    pub(crate) in_effect: Vec<Record>,
    /// The chart and the values, with what an upgrade reuses.
    pub(crate) inputs: Inputs,
}

impl Start {
    pub(crate) async fn open(
        engine: &Engine,
        locks: &Locks,
        release: &ReleaseId,
        spec: &Spec,
        intent: Intent,
    ) -> Result<Self> {
        // Not `try_join`, which would drop the opening halfway and could leave a Lease behind.
        let (opened, server) = futures::join!(open(engine, locks, release, spec, intent), engine.server());
        let (mut history, _) = (opened?, server?);
        let base = match history.revisions().base(release, intent)? {
            Some(revision) => Some(history.record(revision).await?),
            None => None,
        };
        if base.is_none() && !intent.is_install() {
            engine.events().tell(Event::Installing);
        }
        let in_effect = inventory::in_effect(&mut history, Unreadable::Skip, engine.events()).await?;
        let mut inputs = Inputs { chart: Arc::clone(&spec.chart), values: spec.values.clone() };
        if let Some(base) = &base {
            history.expect_to_supersede(base);
            inputs = reuse::over(base, inputs, spec.reuse, engine.events())?;
        }
        Ok(Self { spec: spec.clone().into(), history, base, in_effect, inputs })
    }

    pub(crate) fn release(&self) -> &ReleaseId {
        self.history.release()
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.spec
    }

    pub(crate) async fn draft(self, engine: &Engine, overrides: Overrides) -> Result<Draft> {
        let Self { spec, mut history, base, in_effect, inputs } = self;
        let (release, revision) = (history.release().clone(), history.revisions().next_number());
        let (action, lineage, done) = match &base {
            None => {
                let installed = overrides.installed.clone().map_or(Installed::Now, Installed::At);
                (Action::Install, install_lineage(&spec, revision, installed), "Install complete")
            }
            Some(base) => {
                let latest = history.latest_record().await;
                let lineage = upgrade_lineage(&spec, revision, base, latest.as_ref().unwrap_or(base));
                (Action::Upgrade, lineage, "Upgrade complete")
            }
        };
        let passwords = Some(Passwords { release: release.clone(), in_effect: in_effect.clone() });
        let recipe = Recipe { release, spec: Arc::clone(&spec), inputs, action, lineage, overrides, passwords };
        let (Made { record, rendering, crds }, inventory) =
            futures::try_join!(recipe.make(engine), Inventory::of(engine, in_effect))?;
        let namespace = Namespace::after(history.lock(), action, spec.create_namespace, spec.rollout.dry_run);
        Ok(Draft {
            action,
            history,
            record,
            rendering: Some(rendering),
            inventory,
            namespace,
            crds,
            rollout: spec.effective_rollout(),
            description: if spec.description.is_empty() { done } else { &spec.description }.into(),
            base: base.map(|base| base.revision),
            foreign: if spec.take_ownership { Foreign::Adopt } else { Foreign::Refuse },
            yields_conflicts: false,
            allows_other_chart: spec.allow_other_chart,
            allows_unknown_kinds: spec.assumptions.are_trusted,
            undoes: None,
            approved: None,
        })
    }
}

async fn open(
    engine: &Engine,
    locks: &Locks,
    release: &ReleaseId,
    Spec { rollout, is_for_review, .. }: &Spec,
    intent: Intent,
) -> Result<History> {
    // As in Helm, the dry run of an install takes the name to be free.
    if locks.only_reads() && intent.is_install() && !is_for_review {
        return Ok(History::read(engine.cluster(), release).await?.presume_empty());
    }
    let unleased = if rollout.take_over { Unleased::TakeOver } else { Unleased::Refuse };
    recovery::open(engine, locks, release, unleased, rollout.timeout).await
}

/// As in Helm, the labels and the method come from the `latest` revision, even if that failed.
fn upgrade_lineage(spec: &Spec, revision: u32, base: &Record, latest: &Record) -> Lineage {
    let mut labels = latest.user_labels();
    labels.extend(spec.labels.clone());
    labels.retain(|_, value| value != "null");
    Lineage {
        revision,
        status: Action::Upgrade.pending(),
        description: "Preparing upgrade".into(),
        installed: base.installed(),
        labels,
        method: spec.rollout.method.after(latest.method()),
    }
}
