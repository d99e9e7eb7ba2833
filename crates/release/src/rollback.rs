use rk_apply::{DryRun, Manifests, ObjectSet};

use crate::change::{Change, Verb};
use crate::inventory::Inventory;
use crate::ownership::Foreign;
use crate::recovery::{self, Unleased};
use crate::run::Run;
use crate::store::History;
use crate::{Error, ErrorKind, Method, Record, Result, Rollout, Status, sharing};

pub(crate) async fn rollback(run: &Run, revision: Option<u32>, rollout: &Rollout) -> Result<Record> {
    let unleased = if rollout.take_over { Unleased::TakeOver } else { Unleased::RefuseIfLocked };
    let mut history = match rollout.dry_run {
        DryRun::None => recovery::open(run, unleased, rollout.timeout).await?.0,
        _ => recovery::peek(run, unleased).await?,
    };
    let revision = match revision {
        Some(revision) => revision,
        None => default_target(run, &mut history).await?,
    };
    roll_back(run, &mut history, revision, rollout, None).await
}

async fn default_target(run: &Run, history: &mut History) -> Result<u32> {
    let previous = history.latest().ok_or_else(|| run.not_found())?.revision.saturating_sub(1);
    match last_that_worked(history).await {
        Some(revision) if revision != previous => {
            run.warn(format!("revision {previous} did not work, so this goes back to revision {revision}"));
            Ok(revision)
        }
        None if history.heads.len() > 1 => {
            Err(Error::new(ErrorKind::NotFound, "no earlier revision of the release is known to have worked")
                .hint("to go back to one all the same, name it"))
        }
        _ => Ok(previous),
    }
}

/// The last revision before the latest that was deployed. An uninstall wipes out whether its revision was.
pub(crate) async fn last_that_worked(history: &mut History) -> Option<u32> {
    let earlier: Vec<_> = history.heads.iter().rev().skip(1).map(|head| (head.revision, head.status)).collect();
    for (revision, status) in earlier {
        match (status, history.record(revision).await) {
            (Status::Uninstalled, _) => return None,
            (Status::Superseded, Ok(record)) if record.info.deleted.as_deref().is_some_and(|it| !it.is_empty()) => {
                return None;
            }
            // A failed revision can be superseded too, and then only its description tells.
            (Status::Superseded, Ok(record)) if describes_a_failure(&record) => {}
            (Status::Deployed | Status::Superseded, _) => return Some(revision),
            _ => {}
        }
    }
    None
}

fn describes_a_failure(record: &Record) -> bool {
    let says = |verb| record.description().starts_with(&format!("{verb} {:?} failed", record.name));
    ["Release", "Upgrade", "Rollback"].into_iter().any(says)
}

/// For a run that has opened the release. If it takes back a failed run, `undoes` is what that run created.
pub(crate) async fn roll_back(
    run: &Run,
    history: &mut History,
    revision: u32,
    rollout: &Rollout,
    undoes: Option<ObjectSet>,
) -> Result<Record> {
    let latest = history.latest().ok_or_else(|| run.not_found())?.clone();
    if history.heads.iter().all(|head| head.revision != revision) {
        let known: Vec<_> = history.heads.iter().map(|head| head.revision.to_string()).collect();
        return Err(Error::new(ErrorKind::NotFound, format!("release has no {revision} version"))
            .hint(format!("its revisions are {}", known.join(", "))));
    }
    let mut target = history.record(revision).await?;
    history.store.restore(&mut target, true).await?;
    let in_effect = Inventory::records(run, history, true).await?;

    let description = format!("Rollback to {revision}");
    let mut record = target.revived_as(history.next_revision());
    record.info.first_deployed = in_effect.last().unwrap_or(&target).info.first_deployed.clone();
    record.set_server_side(
        rollout.method == Method::ServerSide || (rollout.method == Method::Auto && target.is_server_side()),
    );
    record.conclude(Status::PendingRollback, &description);

    let offers = sharing::Offers::here(run).await?;
    let is_provider = sharing::guard_change(run, &offers, &record, rollout).await?;
    let providers = sharing::rejoin(run, &record, &in_effect, rollout).await?;

    let mut change = Change::new(Verb::Rollback, record, Inventory::of(run, in_effect).await?, rollout.clone()).await?;
    (change.description, change.is_provider) = (description, is_provider);
    // What failed may be a conflict, which would stand in the way back as well.
    change.yields = latest.status != Status::Deployed && latest.status != Status::Uninstalled;
    change.foreign = if undoes.is_some() { Foreign::Skip } else { Foreign::RefuseUnlessHook };
    change.undoes = undoes;
    let plan = change.check(run, Manifests::default()).await?;
    change.check_writes(run, &plan).await?;
    if rollout.dry_run == DryRun::Server || rollout.check_first {
        change.rehearse(run, Manifests::default(), &[], false).await?;
    } else if rollout.dry_run == DryRun::Client {
        change.preview_deletes(run).await?;
    }
    if rollout.dry_run != DryRun::None {
        return Ok(change.record);
    }

    sharing::register(run, providers).await?;
    change.begin(run, history).await?;
    run.unlock_others().await;
    change.finish(run, history, Some(plan)).await?;
    sharing::leave_others(run, &offers, &change.inventory.records, &change.record, rollout.timeout).await?;
    Ok(change.record)
}
