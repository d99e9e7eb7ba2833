//! Looks at an install or an upgrade now, and carries it out later.

use futures::FutureExt;
use rk_apply::DryRun;
use rk_apply::summary::Summary;
use rk_core::{Remedy, hint};

use crate::engine::{Engine, Preview};
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::prepared::{Committed, Operation, Prepared};
use crate::report::Report;
use crate::reviewed::Reviewed;
use crate::store::History;

/// What the server's dry run made of an install or an upgrade. [`Releases::review`](crate::Releases::review) gives it.
#[derive(Debug)]
pub struct Review {
    report: Report,
    summary: Summary,
    reviewed: Result<Reviewed>,
}

impl Review {
    /// The dry run's entries.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The changes and the hooks, for a person to read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Fails unless the server would take every object.
    pub fn into_reviewed(self) -> Result<Reviewed> {
        self.reviewed
    }
}

pub(crate) async fn make(engine: Engine, release: &ReleaseId, operation: Operation<'_>) -> Result<Review> {
    let refusal = |message: &str| Error::new(ErrorKind::Input, message);
    let (Operation::Install(asked) | Operation::Upgrade(asked)) = operation else {
        return Err(refusal("only an install or an upgrade can be reviewed"));
    };
    // Check the options as given, since hiding Secrets is allowed in the dry run that is made of them below.
    asked.check_hiding()?;
    if asked.spec.rollout.is_dry_run() {
        return Err(refusal("a dry run cannot be planned: planning writes nothing in any case"));
    }
    let mut dry_run = asked.clone().rollout(asked.spec.rollout.clone().dry_run(DryRun::Server));
    dry_run.spec.is_for_review = true;
    let operation = match operation {
        Operation::Install(_) => Operation::Install(&dry_run),
        _ => Operation::Upgrade(&dry_run),
    };

    let cluster = engine.cluster().clone();
    let mut prepared = Prepared::new(engine, release, operation).await?;
    if prepared.writes_beyond_release() {
        let message = "this change would also install, change or leave a provider, or set up an account, which a plan cannot hold";
        let way_out = hint!["make it without a plan, or give the release a private copy with ", Remedy::NoSharing];
        return Err(Error::new(ErrorKind::Refused, message).hint(way_out));
    }
    let (report, reviewed) = match prepared.previewed_as(Preview::Review).await {
        Ok(report) => {
            let approval = cluster.approve(report.objects()).await?;
            (report, Ok(Reviewed::new(prepared.change(), &asked.spec, approval)))
        }
        Err(error) if error.report().objects().iter().any(|entry| entry.error().is_some()) => {
            (error.report().clone(), Err(error))
        }
        Err(error) => return Err(error),
    };
    Ok(Review { summary: prepared.summary(&report), report, reviewed })
}

pub(crate) async fn apply(engine: Engine, reviewed: &Reviewed) -> Result<Committed> {
    // Before the Lease, which is a write too.
    engine.cluster().confirm_identity(&reviewed.approval).await?;
    let mut history = History::read(engine.cluster(), &reviewed.release).await?;
    let Some(record) = reviewed.applied_in(&mut history).await? else {
        return Prepared::reviewed(engine, reviewed).boxed().await?.0.commit().await;
    };

    let (prepared, due) = Prepared::reviewed(engine.clone(), &reviewed.clone().dry_run()).boxed().await?;
    if due > 0 {
        let revision = record.revision();
        return Err(Error::stale(format!("it was applied as revision {revision}, and some of that has been undone")));
    }
    let mut report = prepared.commit().await?.report;
    // The run that made the revision may not have waited.
    let waiting = reviewed.rollout.clone().with_a_wait(reviewed.rollback_on_failure).waiting();
    if let Some(waiting) = waiting
        && !reviewed.rollout.is_dry_run()
    {
        let mut entries = report.objects().to_vec();
        let waited = engine.wait(&mut entries, &waiting).await;
        report.mark(&entries);
        waited.map_err(|error| error.with_report(report.clone()))?;
    }
    Ok(Committed { record, report })
}
