//! From a plan to a report.
//!
//! `commit` carries a plan out, and `dry_run` goes through its motions. Each has its own phases and its own
//! [`Writer`](writer::Writer); the modules beside them serve both.

mod applier;
mod arrivals;
mod attempt;
mod batch;
mod commit;
mod departure;
mod dry_run;
mod endpoints;
mod executor;
mod force;
mod growth;
mod log;
mod order;
mod outcome;
mod parent;
mod prune;
mod recreate;
mod rejected;
mod retry;
mod send;
mod staleness;
mod succession;
mod vetting;
mod writer;
mod yielding;

use std::sync::Arc;

use futures::FutureExt;

use self::log::Log;
use crate::drift::Standing;
use crate::observe::Observer;
use crate::plan::Contents;
use crate::planner::Planner;
use crate::{Cluster, DryRun, Error, ErrorKind, Event, Intent, Plan, Report};

impl Cluster {
    /// Carries out `plan`, and tells `on_event` as it goes. A plan that was made for another cluster writes nothing.
    ///
    /// An object that changed since the plan was made is read and planned again. One that fails does not stop the
    /// others.
    pub async fn execute(&self, plan: Plan, mut on_event: impl FnMut(Event<'_>) + Send) -> Report {
        let mut log = Log::new(&mut on_event);
        self.execute_into(plan, &mut log).boxed().await;
        log.report
    }

    async fn execute_into(&self, mut plan: Plan, log: &mut Log<'_>) {
        let planner = match self.prepare(&mut plan).await {
            Ok(planner) => planner,
            Err(error) => {
                log.skip_all(plan.steps(), None);
                return log.fail(error);
            }
        };
        plan.contents.warnings.iter().for_each(|warning| log.warn(warning));
        match plan.contents.settings.dry_run {
            DryRun::None => commit::run(&plan, &planner, log).await,
            DryRun::Client | DryRun::Server => dry_run::run(&plan, &planner, log).await,
        }
    }

    /// For the plan of an [approved](crate::Request::approved) request: fails as [`execute`](Self::execute) would before
    /// its first write, and otherwise tells how many objects are still to change. It writes nothing.
    ///
    /// The plan is [stale](ErrorKind::Stale) if an object was made anew, if a field has changed that it writes, removes
    /// or states, or if it would delete other objects than the reviewed ones. What is as planned already counts as done.
    pub async fn check(&self, plan: &Plan) -> Result<usize, Error> {
        let planner = self.planner_for(&plan.contents)?;
        let Some(approval) = &plan.contents.policy.approval else {
            return Ok(plan.steps().iter().filter(|step| step.intent() != Intent::Keep).count());
        };
        let standings = vetting::plan(&plan.contents, &planner, approval).boxed().await?;
        Ok(standings.into_iter().filter(|standing| *standing == Standing::Due).count())
    }

    /// Holds an approved plan against its approval, and takes out the writes that are no longer needed.
    async fn prepare(&self, plan: &mut Plan) -> Result<Planner, Error> {
        let planner = self.planner_for(&plan.contents)?;
        if let Some(approval) = &planner.policy.approval {
            let mut standings = vetting::plan(&plan.contents, &planner, approval).await?.into_iter();
            plan.spare(|_| standings.next() == Some(Standing::Settled));
        }
        Ok(planner)
    }

    /// Has the server dry-run each update of `plan`, and gives the errors of those that change an immutable field.
    pub async fn immutable_changes(&self, plan: &Plan) -> Vec<Error> {
        match self.planner_for(&plan.contents) {
            Ok(planner) => dry_run::immutable_changes(plan, &planner).boxed().await,
            Err(error) => vec![error],
        }
    }

    /// What plans an object of `plan` again when it has gone stale.
    fn planner_for(&self, plan: &Contents) -> Result<Planner, Error> {
        if plan.cluster != self.connection.identity() {
            let server = self.connection.server();
            let message = format!("the plan was made for another cluster than {server}, so nothing is written");
            return Err(Error::new(ErrorKind::Input, message).with_hint("make a plan for this cluster"));
        }
        let observer = Observer::new(&self.connection, &plan.settings, Arc::clone(&plan.incoming));
        Ok(Planner { observer, policy: Arc::clone(&plan.policy) })
    }
}
