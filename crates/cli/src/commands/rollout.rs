use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use clap::{Args, Subcommand};
use rk_apply::{Cluster, LiveObject};
use serde_json::{Value, json};

use super::named::{Named, Reach, print_failures};
use super::wait::{TIMED_OUT, deadline, with_cause};
use super::{Ending, rollout_state};
use crate::diagnostic::Diagnostic;
use crate::flags::Printing;
use crate::flags::values::{self, Switch};
use crate::output::Format;
use crate::session::Session;
use crate::terminal;

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";

#[derive(Subcommand)]
pub(super) enum Rollout {
    /// Follow a rollout until it is done, and say why if it fails
    Status(Status),
    /// Replace a workload's Pods, one by one
    Restart(Restart),
}

#[derive(Args)]
#[command(after_help = "Example:\n  rk rollout status deployment/shop --timeout 5m")]
pub(super) struct Status {
    #[command(flatten)]
    named: Named,
    /// Follow the rollout; with =false, print its state and end
    #[arg(short, long, switch(true))]
    watch: bool,
    /// Fail if a Deployment is at another revision than this
    #[arg(long, value_name = "NUMBER", default_value_t = 0, hide_default_value = true)]
    revision: u64,
    /// How long to follow each rollout [default: no limit]
    #[arg(long, value_name = "DURATION", value_parser = values::timeout, default_value = "0", hide_default_value = true)]
    timeout: Duration,
}

#[derive(Args)]
#[command(after_help = "Example:\n  rk rollout restart deployment/shop")]
pub(super) struct Restart {
    #[command(flatten)]
    named: Named,
    /// The name that the server records as the writer
    #[arg(long, value_name = "NAME", default_value = "kubectl-rollout")]
    field_manager: String,
    #[command(flatten)]
    printing: Printing,
}

impl Rollout {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let (named, printing) = match self {
            Self::Status(status) => (&status.named, None),
            Self::Restart(restart) => (&restart.named, Some(&restart.printing)),
        };
        let mut format = printing.map(Format::new).transpose()?;
        let (cluster, manifests) = named.open(session).await?;
        let reach = Reach { kind_means_all: true, ..Reach::default() };
        let found = session.unless_interrupted(named.find(&cluster, manifests.as_ref(), &reach)).await?;
        if found.is_empty() {
            terminal::say(&format!("No resources found in {} namespace.", cluster.namespace()));
        }
        let (objects, mut is_success) = print_failures(found);
        for object in &objects {
            if session.interrupt.is_triggered() {
                bail!("interrupted");
            }
            let result = match (self, &mut format) {
                (Self::Status(status), _) => session.while_waiting(status.follow(&cluster, object)).await,
                (Self::Restart(restart), format) => restart.restart(&cluster, object).await.and_then(|restarted| {
                    format.iter_mut().try_for_each(|format| format.print_live(object.id(), &restarted, "restarted"))
                }),
            };
            if let Err(error) = result {
                Diagnostic::from(&error).print();
                is_success = false;
            }
        }
        Ok(if is_success { Ending::Success } else { Ending::Failure })
    }
}

impl Status {
    async fn follow(&self, cluster: &Cluster, object: &LiveObject) -> Result<()> {
        let deadline = deadline(if self.timeout.is_zero() { Duration::MAX } else { self.timeout });
        let (mut watch, mut state) = (cluster.watch(std::slice::from_ref(object)), object.value().clone());
        loop {
            match rollout_state::of(object.id(), &state, self.revision) {
                Ok((line, is_done)) => {
                    terminal::print_line(line);
                    if is_done || !self.watch {
                        return Ok(());
                    }
                }
                Err(message) => bail!(with_cause(message, &watch, 0).await),
            }
            let version = state["metadata"]["resourceVersion"].clone();
            while state["metadata"]["resourceVersion"] == version {
                let Ok(next) = tokio::time::timeout_at(deadline, watch.next()).await else {
                    bail!(with_cause(TIMED_OUT.into(), &watch, 0).await);
                };
                state = next?.1.context("object has been deleted")?;
            }
        }
    }
}

impl Restart {
    /// Gives the workload as it was stored.
    async fn restart(&self, cluster: &Cluster, object: &LiveObject) -> Result<Value> {
        let (id, live) = (object.id(), object.value());
        let dot = if id.group().is_empty() { "" } else { "." };
        let refuse = |why: &str| Err(anyhow!("{}{dot}{} {:?} {why}", object.plural(), id.group(), id.name()));
        let now = jiff::Zoned::now().strftime("%Y-%m-%dT%H:%M:%S%:z").to_string().replace("+00:00", "Z");
        if !matches!(id.group_kind(), ("apps", "Deployment" | "StatefulSet" | "DaemonSet")) {
            return refuse("restarting is not supported");
        } else if live["spec"]["paused"] == true {
            return refuse("can't restart paused deployment (run rollout resume first)");
        } else if live["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT] == *now {
            return refuse("was restarted within the past second; wait before restarting it again");
        }
        let patch = json!({"spec": {"template": {"metadata": {"annotations": {RESTARTED_AT: now}}}}});
        let workloads = cluster.collection(&id.api_version(), id.kind()).await?.in_namespace(id.namespace());
        Ok(workloads.merge(id.name(), &patch, &self.field_manager).await?)
    }
}
