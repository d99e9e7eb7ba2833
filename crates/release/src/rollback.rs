use rk_apply::{DryRun, Manifests};

use crate::change::{Change, Verb};
use crate::inventory::Inventory;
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
    roll_back(run, &mut history, revision, rollout).await
}

/// For a run that has opened the release.
pub(crate) async fn roll_back(
    run: &Run,
    history: &mut History,
    revision: Option<u32>,
    rollout: &Rollout,
) -> Result<Record> {
    let latest = history.latest().ok_or_else(|| run.not_found())?.clone();
    let revision = revision.unwrap_or(latest.revision.saturating_sub(1));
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
    let plan = change.check(run, Manifests::default(), true).await?;
    if rollout.dry_run == DryRun::Server || rollout.check_first {
        change.rehearse(run, Manifests::default(), &[], false).await?;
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
