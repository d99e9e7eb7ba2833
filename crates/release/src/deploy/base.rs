//! The revision that a deployment starts from, and what it takes over.

use std::sync::Arc;

use rk_apply::DryRun;
use rk_chart::{Chart, Values};

use super::{Intent, reuse};
use crate::recovery::{self, Unleased};
use crate::run::{Locked, Run};
use crate::store::History;
use crate::{Deployment, Error, ErrorKind, Event, Method, Record, Result, Reuse, Rollout, Status};

/// A dry run locks nothing.
pub(super) async fn open(run: &Run, deployment: &Deployment, intent: Intent) -> Result<(History, Option<Locked>)> {
    let Rollout { take_over, dry_run, timeout, .. } = deployment.rollout;
    let unleased = if take_over { Unleased::TakeOver } else { Unleased::Refuse };
    if dry_run == DryRun::None {
        return recovery::open(run, unleased, timeout).await.map(|(history, locked)| (history, Some(locked)));
    }
    if intent == Intent::Upgrade {
        return Ok((recovery::peek(run, unleased).await?, None));
    }
    // As in Helm, the dry run of an install takes the name to be free.
    let mut history = run.history().await?;
    history.heads.clear();
    Ok((history, None))
}

/// The revision that an upgrade starts from; `None` for an install.
pub(super) async fn find(
    run: &Run,
    deployment: &Deployment,
    intent: Intent,
    history: &mut History,
) -> Result<Option<Record>> {
    let latest = history.latest().map(|latest| (latest.revision, latest.status));
    let is_free = match latest {
        None => true,
        Some((_, Status::Uninstalled)) => deployment.replace || intent == Intent::Upgrade,
        Some((_, Status::Failed)) if deployment.replace && intent == Intent::Install => true,
        Some((revision, Status::Failed)) => {
            history.record(revision).await.is_ok_and(|it| recovery::is_abandoned_install(&it))
        }
        Some(_) => false,
    };
    match intent {
        Intent::Install if is_free => return Ok(None),
        Intent::Install => {
            let hint = match latest {
                Some((_, Status::Uninstalled | Status::Failed)) => "pass --replace to go on from its history",
                _ => "upgrade it, or choose another name",
            };
            let message = format!("cannot reuse a name that is still in use: {:?}", run.name);
            return Err(Error::new(ErrorKind::Refused, message).hint(hint));
        }
        Intent::Upgrade if is_free && deployment.install => {
            run.tell(Event::Installing);
            return Ok(None);
        }
        Intent::Upgrade => {}
    }
    let fallback = latest.filter(|(_, status)| matches!(status, Status::Failed | Status::Superseded));
    match history.with(Status::Deployed).pop().or(fallback.map(|(revision, _)| revision)) {
        Some(revision) => history.record(revision).await.map(Some),
        None => Err(Error::new(ErrorKind::NotFound, format!("{:?} has no deployed releases", run.name))
            .hint("pass --install to install it")),
    }
}

/// The chart and the values, with what they take over from `base`.
pub(super) fn reused(run: &Run, deployment: &Deployment, base: Option<&Record>) -> Result<(Arc<Chart>, Values)> {
    let (mut chart, mut values) = (Arc::clone(&deployment.chart), deployment.values.clone());
    let Some(base) = base else { return Ok((chart, values)) };
    if deployment.reuse == Reuse::All {
        chart = Arc::new(Chart::clone(&chart).with_defaults(base.computed_values()?));
    }
    let has_none = values.merged().as_object().is_none_or(serde_json::Map::is_empty);
    if matches!(deployment.reuse, Reuse::All | Reuse::Given) || (deployment.reuse == Reuse::Auto && has_none) {
        values.add_beneath(base.given_values()?);
    }
    let warning = match deployment.reuse {
        Reuse::Auto if !has_none => reuse::dropped_values(base, &values),
        Reuse::All => reuse::hidden_defaults(base, &deployment.chart, &chart, &values),
        _ => None,
    };
    if let Some(warning) = warning {
        run.warn(warning);
    }
    Ok((chart, values))
}

/// Makes the draft of an install that of an upgrade.
pub(super) async fn follow(record: &mut Record, base: &Record, deployment: &Deployment, history: &mut History) {
    let latest = history.record(record.revision.saturating_sub(1)).await;
    let latest = latest.as_ref().unwrap_or(base);
    record.content.follow(&base.content);
    record.info.first_deployed.clone_from(&base.info.first_deployed);
    record.labels = latest.user_labels().into_iter().chain(deployment.labels.clone()).collect();
    record.labels.retain(|_, value| value != "null");
    if deployment.rollout.method == Method::Auto {
        record.set_server_side(latest.is_server_side());
    }
    record.conclude(Status::PendingUpgrade, "Preparing upgrade");
}
