//! Installs and upgrades: everything is rendered and checked before the first write.

mod base;
mod draft;
mod generated;
mod lookup;
mod mask;
mod namespace;
mod prepared;
mod reuse;
mod tracer;

use std::sync::Arc;
use std::time::Duration;

use rk_apply::{DryRun, Entry};
use rk_chart::Rendered;

pub use self::draft::dry_run_offline;
use self::draft::{Draft, Job};
pub(crate) use self::prepared::Prepared;
pub(crate) use self::tracer::Tracer;
use crate::change::{Change, Verb};
use crate::inventory::Inventory;
use crate::ownership::Foreign;
use crate::run::Run;
use crate::{Deployment, Error, ErrorKind, Event, Record, Result, Status, blocking, sharing};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intent {
    Install,
    Upgrade,
}

pub(crate) async fn deploy(run: &Run, deployment: &Deployment, intent: Intent) -> Result<Record> {
    let dry_run = deployment.rollout.dry_run;
    if deployment.hide_secrets == Some(true) && dry_run == DryRun::None {
        return Err(Error::new(ErrorKind::Input, "hiding Kubernetes secrets requires a dry-run mode"));
    }
    let is_sharing = sharing::is_declared(deployment)?;
    if dry_run == DryRun::Client && !is_sharing && (intent == Intent::Install || is_absent(run, deployment).await?) {
        let (run, deployment) = (run.clone(), deployment.clone());
        return blocking(move || dry_run_offline(&deployment, run.namespace(), |event| run.tell(event))).await;
    }

    let mut prepared = Prepared::new(run, deployment, intent).await?;
    if dry_run == DryRun::Server || (dry_run == DryRun::None && deployment.rollout.check_first) {
        prepared.rehearse(false).await?;
    } else if dry_run == DryRun::Client {
        prepared.change.preview_deletes(run).await?;
    }
    if dry_run != DryRun::None {
        return blocking(move || draft::as_dry_run(prepared.change.record, &prepared.tracer, prepared.change.verb))
            .await;
    }
    if prepared.lacks_namespace {
        namespace::create(run, deployment, prepared.change.record.is_server_side()).await?;
        // Until now nothing could be locked, so others may have chosen providers meanwhile.
        if is_sharing {
            prepared = Prepared::new(run, deployment, Intent::Install).await?;
        }
        run.lock(Duration::ZERO).await?;
    }
    prepared.commit().await
}

/// Whether an upgrade has to install, which it then says.
async fn is_absent(run: &Run, deployment: &Deployment) -> Result<bool> {
    let is_absent =
        deployment.install && run.history().await?.latest().is_none_or(|it| it.status == Status::Uninstalled);
    if is_absent {
        run.tell(Event::Installing);
    }
    Ok(is_absent)
}

pub(crate) async fn diff(run: &Run, deployment: &Deployment) -> Result<Vec<Entry>> {
    let rollout = deployment.rollout.clone().dry_run(DryRun::Server);
    let deployment = deployment.clone().install(true).rollout(rollout);
    Prepared::new(run, &deployment, Intent::Upgrade).await?.rehearse(true).await
}

pub(crate) async fn render(run: &Run, deployment: &Deployment, is_upgrade: bool) -> Result<Rendered> {
    // As `helm template` does, this shows the Secrets.
    let deployment = &deployment.clone().hide_secrets(false);
    let job = Job::new(deployment, run.namespace(), Arc::clone(&deployment.chart), deployment.values.clone())?;
    let Draft { record, rendered, definitions, .. } = job.upgrade(is_upgrade, 1).draft(run, None).await?;
    let mut change = Change::new(Verb::Install, record, Inventory::default(), deployment.rollout.clone()).await?;
    change.foreign = if is_upgrade || deployment.take_ownership { Foreign::Adopt } else { Foreign::Refuse };
    change.check(run, definitions.to_write()).await?;
    Ok(rendered)
}
