use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Cluster, ErrorKind, LiveObject, Watch};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::Ending;
use super::named::{Named, Reach};
use super::wait_goal::Goal;
use crate::diagnostic::Diagnostic;
use crate::flags::Printing;
use crate::flags::values::{self, A_WEEK, Switch};
use crate::output::Format;
use crate::session::Session;

const UNTIL_CREATED: Duration = Duration::from_millis(500);
pub(super) const TIMED_OUT: &str = "timed out waiting for the condition";
const MOST_CAUSES: usize = 10;

#[derive(Args)]
#[command(mut_arg("recursive", |flag| flag.switch(true)))]
#[command(after_help = "\
Examples:
  rk wait deployment/shop --for condition=Available --timeout 2m
  rk wait pods -l app=shop --for 'jsonpath={.status.phase}=Running'
  rk wait -f job.yaml --for delete")]
pub(super) struct Wait {
    #[command(flatten)]
    named: Named,
    /// create, delete, condition=TYPE[=STATUS] or jsonpath={.PATH}[=VALUE]
    #[arg(long = "for", value_name = "GOAL", value_parser = Goal::parse)]
    goal: Goal,
    /// How long to wait; 0 looks once, and a negative time is a week
    #[arg(long, value_name = "DURATION", value_parser = values::timeout, default_value = "30s", allow_hyphen_values = true)]
    timeout: Duration,
    /// Look in every namespace
    #[arg(short = 'A', long, switch(false))]
    all_namespaces: bool,
    /// Only the objects whose fields match, as in status.phase=Running
    #[arg(long, value_name = "FIELDS", default_value = "", hide_default_value = true)]
    field_selector: String,
    #[command(flatten)]
    printing: Printing,
}

/// The moment at which a wait of this length ends.
pub(super) fn deadline(timeout: Duration) -> Instant {
    Instant::now() + timeout.min(A_WEEK * 52)
}

/// An error with what holds the object back.
pub(super) async fn with_cause(message: String, watch: &Watch, position: usize) -> Diagnostic {
    Diagnostic::error_of(&rk_core::Diagnostic::new(message).with_details(watch.cause(position).await))
}

impl Wait {
    pub(super) async fn run(&self, session: &mut Session<'_>) -> Result<Ending> {
        let mut format = Format::new(&self.printing)?;
        let (cluster, manifests) = self.named.open(session).await?;
        let deadline = deadline(self.timeout);
        let wait = async {
            let reach = Reach { all_namespaces: self.all_namespaces, fields: &self.field_selector, ..Reach::default() };
            let found = loop {
                let mut found = self.named.find(&cluster, manifests.as_ref(), &reach).await?;
                let is_absent =
                    |it: &Result<_, rk_apply::Error>| it.as_ref().is_err_and(|it| it.kind() == ErrorKind::NotFound);
                match self.goal {
                    Goal::Deleted => found.retain(|it| !is_absent(it)),
                    Goal::Created if found.is_empty() || found.iter().any(is_absent) => {
                        if Instant::now() >= deadline {
                            bail!(TIMED_OUT);
                        }
                        tokio::time::sleep_until(deadline.min(Instant::now() + UNTIL_CREATED)).await;
                        continue;
                    }
                    _ if found.is_empty() => bail!("no matching resources found"),
                    _ => {}
                }
                break found;
            };
            let (objects, all_were_found) = super::named::print_failures(found);
            let all_are_met = self.follow(&cluster, &objects, deadline, &mut format).await?;
            Ok(if all_were_found && all_are_met { Ending::Success } else { Ending::Failure })
        };
        session.while_waiting(wait).await
    }

    /// Prints a line for each object that meets the goal, in their order, and an error for each other one.
    async fn follow(
        &self,
        cluster: &Cluster,
        objects: &[LiveObject],
        deadline: Instant,
        format: &mut Format,
    ) -> Result<bool> {
        let mut met: Vec<Option<Value>> = Vec::new();
        for object in objects {
            met.push(self.goal.is_met(object.value(), Some(object.value()))?.then(|| object.value().clone()));
        }
        let open: Vec<_> = (0..objects.len()).filter(|position| met[*position].is_none()).collect();
        let mut watch = cluster.watch(&Vec::from_iter(open.iter().map(|position| objects[*position].clone())));
        let mut printed = 0;
        loop {
            while let Some(Some(state)) = met.get(printed) {
                format.print_live(objects[printed].id(), state, "condition met")?;
                printed += 1;
            }
            if printed == objects.len() || self.timeout.is_zero() {
                break;
            }
            let Ok(next) = timeout_at(deadline, watch.next()).await else { break };
            let (position, now) = next.map(|(watched, now)| (open[watched], now))?;
            let first = objects[position].value();
            if met[position].is_none() && self.goal.is_met(first, now.as_ref())? {
                met[position] = Some(now.unwrap_or_else(|| first.clone()));
            }
        }
        let mut failures = 0;
        for (position, object) in objects.iter().enumerate().skip(printed) {
            if let Some(state) = &met[position] {
                format.print_live(object.id(), state, "condition met")?;
                continue;
            }
            let what = if self.timeout.is_zero() { "condition not met for".into() } else { format!("{TIMED_OUT} on") };
            let message = format!("{what} {}/{}", object.plural(), object.id().name());
            failures += 1;
            match open.binary_search(&position) {
                Ok(watched) if failures <= MOST_CAUSES => with_cause(message, &watch, watched).await.print(),
                _ => Diagnostic::error(message).print(),
            }
        }
        Ok(failures == 0)
    }
}
