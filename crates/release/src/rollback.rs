//! From an earlier revision to the draft of a rollback.

use rk_apply::ObjectSet;

use crate::change::{Draft, Foreign, Namespace};
use crate::crds::Crds;
use crate::engine::Engine;
use crate::error::Result;
use crate::event::Events;
use crate::id::ReleaseId;
use crate::inventory::{self, Inventory, Unreadable};
use crate::locks::Locks;
use crate::options::Rollout;
use crate::record::{Lineage, Status, description};
use crate::recovery;
use crate::state::{Action, Unleased};
use crate::store::History;

/// Opens the release. Without a `target`, it goes back to the last revision before the latest that worked.
pub(crate) async fn requested(
    engine: &Engine,
    locks: &Locks,
    release: &ReleaseId,
    target: Option<u32>,
    rollout: &Rollout,
) -> Result<Draft> {
    let unleased = if rollout.take_over { Unleased::TakeOver } else { Unleased::RefuseIfLocked };
    let mut history = recovery::open(engine, locks, release, unleased, rollout.timeout).await?;
    let target = match target {
        Some(target) => target,
        None => default_target(&mut history, engine.events()).await?,
    };
    draft(engine, history, target, rollout.clone(), None).await
}

async fn default_target(history: &mut History, events: &Events) -> Result<u32> {
    let (worked, revisions) = (history.last_that_worked().await, history.revisions());
    let target = revisions.default_rollback_target(history.release(), worked)?;
    let previous = revisions.next_number().saturating_sub(2);
    if target != previous {
        events.warn(format!("revision {previous} did not work, so this goes back to revision {target}"));
    }
    Ok(target)
}

/// For a release that is open. If the rollback takes back a failed run, `undoes` is what that run created.
pub(crate) async fn draft(
    engine: &Engine,
    mut history: History,
    target: u32,
    rollout: Rollout,
    undoes: Option<ObjectSet>,
) -> Result<Draft> {
    let revisions = history.revisions();
    revisions.check_rollback_target(history.release(), target)?;
    let is_described = !rollout.rollback_description.is_empty();
    let description =
        if is_described { rollout.rollback_description.clone() } else { description::of_rollback(target) };
    let target = history.whole_record(target).await?;
    let in_effect = inventory::in_effect(&mut history, Unreadable::Skip, engine.events()).await?;
    if let Some(deployed) = in_effect.iter().find(|record| record.status() == Status::Deployed) {
        history.expect_to_supersede(deployed);
    }
    let mut record = target.revived(Lineage {
        revision: revisions.next_number(),
        status: Action::Rollback.pending(),
        description: description.clone(),
        installed: in_effect.last().unwrap_or(&target).installed(),
        labels: target.user_labels(),
        method: rollout.method.after(target.method()),
    });
    if is_described {
        record.info.rollback_revision = Some(target.revision);
    }
    Ok(Draft {
        action: Action::Rollback,
        history,
        record,
        rendering: None,
        inventory: Inventory::of(engine, in_effect).await?,
        namespace: Namespace::Present,
        crds: Crds::default(),
        rollout,
        description,
        base: None,
        foreign: if undoes.is_some() { Foreign::Skip } else { Foreign::RefuseUnlessHook },
        yields_conflicts: revisions.rollback_yields_conflicts(),
        allows_other_chart: true,
        allows_unknown_kinds: false,
        undoes,
        approved: None,
    })
}
