mod choice;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Cluster, DryRun, ObjectId, Plan, Report, Request, Strategy};

use self::choice::{Choice, Chosen};
use super::Ending;
use crate::diagnostic::Diagnostic;
use crate::flags::values::{self, Switch};
use crate::flags::{Deleting, Running};
use crate::output::{Lines, Wording};
use crate::session::Session;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "\
Examples:
  rk delete -f manifests/ --ignore-not-found
  rk delete jobs,configmaps -l tier=old -i
  rk delete --applyset shop -n shop")]
pub(super) struct Delete {
    #[command(flatten)]
    choice: Choice,
    /// List the objects, and ask before deleting them
    #[arg(short, long, switch(false))]
    interactive: bool,
    #[command(flatten)]
    pub(super) running: Running,
    /// Take a missing object for deleted [default: true with a selector or --all]
    #[arg(long, switch(false), default_value = None)]
    ignore_not_found: Option<bool>,
    #[command(flatten)]
    deleting: Deleting,
    /// The same as --grace-period=1
    #[arg(long, switch(false))]
    now: bool,
    /// Remove objects at once, without waiting for them to shut down
    #[arg(long, switch(false))]
    force: bool,
    /// Wait until the objects are gone
    #[arg(long, switch(true))]
    wait: bool,
    /// How long to wait [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = values::timeout, default_value = "0", hide_default_value = true)]
    timeout: Duration,
    /// name prints only the objects' names
    #[arg(short, long, value_name = "FORMAT", value_parser = ["name", ""], hide_possible_values = true)]
    output: Option<String>,
}

impl Delete {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (started, grace_period) = (Instant::now(), self.grace_period()?);
        let Chosen { cluster, manifests, is_complete } = self.choice.find(session).await?;
        let ignores_missing = self.ignore_not_found.unwrap_or(self.choice.selects());
        let request = match self.choice.whole_set() {
            Some(set) => Request::new(manifests).prune(set),
            None => Request::new(manifests).strategy(Strategy::delete().ignore_not_found(ignores_missing)),
        };
        let request = request.deletion(self.deleting.deletion(grace_period, self.wait, self.timeout));
        let plan = session.plan(&cluster, self.running.configure(request)).await?;

        let (parent, doomed) = (plan.apply_set_parent().cloned(), doomed(&plan));
        if doomed.is_empty() && parent.is_none() {
            match &self.choice.applyset {
                Some(name) if !ignores_missing => bail!("there is no ApplySet {name:?}: its parent was not found"),
                _ if !is_complete => return Ok(Ending::Failure),
                _ => terminal::print("No resources found\n"),
            }
            return Ok(Ending::Success);
        }
        if grace_period == 0 {
            Diagnostic::warning(
                "Immediate deletion does not wait for a running resource to stop, so it may go on running",
            )
            .print();
        }
        let is_confined = session.explicit_namespace().is_some() && !self.choice.spans_namespaces();
        if is_confined && doomed.iter().any(|id| id.namespace().is_none()) {
            Diagnostic::warning("deleting cluster-scoped resources, not scoped to the provided namespace").print();
        }
        if self.interactive && !session.confirm(&question(&doomed)).await? {
            terminal::print("deletion is cancelled\n");
            return Ok(Ending::Success);
        }

        let wording = match self.output.as_deref() {
            Some("name") => Wording::Name,
            _ => Wording::Deleted(if grace_period == 0 { "force deleted" } else { "deleted" }),
        };
        let lines = Lines { wording, dry_run: self.running.dry_run };
        let report = session.execute(&cluster, plan, &lines, started).await;
        if let Some(parent) = parent
            && report.is_success()
        {
            self.account_for_parent(&cluster, &parent, report, &lines).await?;
        }
        Ok(if is_complete { report.into() } else { Ending::Failure })
    }

    async fn account_for_parent(&self, cluster: &Cluster, id: &ObjectId, report: &Report, lines: &Lines) -> Result<()> {
        let is_gone = if self.running.dry_run == DryRun::None {
            let parents = cluster.collection(&id.api_version(), id.kind()).await?.in_namespace(id.namespace());
            parents.get(id.name()).await?.is_none_or(|live| live["metadata"]["deletionTimestamp"].is_string())
        } else {
            report.kept().is_empty()
        };
        if is_gone {
            terminal::print(lines.line_of_deleted(id));
        } else {
            Diagnostic::warning(format!("{id} stays, since its ApplySet still has members")).print();
        }
        Ok(())
    }

    /// Only `--force` gets a grace period of zero.
    fn grace_period(&self) -> Result<i32> {
        let given = match (self.now, self.deleting.grace_period) {
            (true, -1) => 1,
            (true, _) => bail!("--now and --grace-period cannot be specified together"),
            (false, given) => given,
        };
        match (self.force, given) {
            (true, 1..) => bail!("--force and --grace-period greater than 0 cannot be specified together"),
            (true, _) => Ok(0),
            (false, 0) => Ok(1),
            (false, given) => Ok(given),
        }
    }
}

/// What the plan sets out to delete. An ApplySet's parent goes only with the last of its members.
fn doomed(plan: &Plan) -> Vec<ObjectId> {
    let pruned = plan.prunes();
    let parent = if pruned.len() == plan.prune_steps().len() { plan.apply_set_parent() } else { None };
    plan.steps().iter().map(|step| step.id()).chain(&pruned).chain(parent).cloned().collect()
}

fn question(doomed: &[ObjectId]) -> String {
    let list: String = doomed.iter().map(|id| format!("{id}\n")).collect();
    format!("You are about to delete the following {} resource(s):\n{list}Do you want to continue?", doomed.len())
}
