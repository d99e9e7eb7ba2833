//! The writer whose writes are stored.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_client::api::{Api, Fault, Write, backoff, persistently};
use serde_json::Value;

use super::server_side;
use crate::decide::{Action, Decision};
use crate::drift::Standing;
use crate::execute::arrivals::Arrivals;
use crate::execute::executor::Executor;
use crate::execute::send::{Sending, check_creation};
use crate::execute::writer::{Setback, Try, Writer, Written};
use crate::execute::{endpoints, recreate, vetting};
use crate::planner::Planner;
use crate::request::Settings;
use crate::target::Found;
use crate::{Error, ErrorKind, Interrupt, Plan};

/// How long after its CRD was written a kind may be unknown to the server, or be checked by the old schema.
const UNTIL_SERVED: Duration = Duration::from_secs(15);
/// The server establishes CRDs one after another.
const PER_CRD: Duration = Duration::from_millis(250);
const UNTIL_SCHEMA_IS_CURRENT: Duration = Duration::from_secs(2);
/// A resource version that no object has. The server ignores it when an apply creates one.
const ONLY_IF_ABSENT: &str = "1";

pub(super) fn executor(plan: &Plan, planner: Planner, api: Api) -> Executor {
    let (settings, arrivals, interrupt) = (&plan.contents.settings, Arc::<Arrivals>::default(), &plan.interrupt);
    let store = Store { settings: Arc::clone(settings), arrivals: Arc::clone(&arrivals), interrupt: interrupt.clone() };
    Executor {
        api,
        planner,
        writer: Arc::new(store),
        arrivals,
        settings: Arc::clone(settings),
        interrupt: interrupt.clone(),
    }
}

struct Store {
    settings: Arc<Settings>,
    arrivals: Arc<Arrivals>,
    interrupt: Interrupt,
}

impl Store {
    /// The resource version that the write is for. An atomic run undoes the difference between what it read and what
    /// it wrote, so nobody else's write may come between the two. A guarded one must not land on what it has not seen.
    fn guard<'d>(&self, Try { policy, decision, is_contended, .. }: Try<'d>) -> Option<&'d str> {
        // An object that never stands still must not fail, or be created anew, for the guard's sake. But an approved
        // write must rather fail than overwrite what nobody has seen.
        let is_wanted = policy.approval.is_some() || ((self.settings.atomic || self.settings.guarded) && !is_contended);
        if !is_wanted || decision.target.stated_version().is_some() {
            return None;
        }
        match &decision.found {
            Found::Present(live) => Some(&live.meta.resource_version),
            Found::Absent => Some(ONLY_IF_ABSENT),
            Found::Unread => None,
        }
    }

    /// Nothing is deleted until the server has shown that it would take the new object.
    async fn replace(&self, attempt: Try<'_>, object: &Value) -> Result<Written, Setback> {
        let Try { api, policy, decision, .. } = attempt;
        let (at, old, write) =
            (decision.target.address(), decision.found.live(), self.settings.write(&policy.strategy));
        while let Err(fault) = check_creation(attempt, object, write).await {
            if !self.awaits_crd(decision, &fault) {
                return Err(Setback::Refused(fault));
            }
            tokio::time::sleep(backoff(3)).await;
        }
        let saved = endpoints::save(api, old).await.map_err(Setback::Refused)?;
        if let Some(old) = old {
            recreate::remove(api, &self.settings.deletion, old).await.map_err(Setback::Incomplete)?;
        }
        let created = match &decision.action {
            Action::ServerSide(how) => {
                persistently(|| api.apply(at, object, how.force, Write { manager: &how.manager, ..write })).await
            }
            _ => recreate::create(api, at, object, write).await,
        };
        match (created, old) {
            (Ok(live), _) => match endpoints::put_back(api, write, &saved).await {
                Ok(()) => Ok(Written::new(Some(live))),
                // Endpoints that the user has no rights to are likely those of some controller, which makes them again.
                Err(error) if error.kind() == ErrorKind::Forbidden => {
                    Ok(Written::new(Some(live)).warning([error.to_string()]))
                }
                Err(error) => Err(Setback::Incomplete(error)),
            },
            (Err(fault), None) => Err(Setback::NotCreated { fault, restored: None }),
            (Err(fault), Some(old)) => {
                let restored = recreate::restore(api, write, old).await;
                if restored.is_ok() {
                    let incomplete = |error: Error| error.with_hint(format!("the new Service was refused: {fault}"));
                    endpoints::put_back(api, write, &saved).await.map_err(incomplete).map_err(Setback::Incomplete)?;
                }
                Err(Setback::NotCreated { fault, restored: Some(restored) })
            }
        }
    }
}

impl Writer for Store {
    fn stores(&self) -> bool {
        true
    }

    fn write<'a>(&'a self, attempt: Try<'a>) -> BoxFuture<'a, Result<Written, Fault>> {
        let (write, deletion) = (self.settings.write(&attempt.policy.strategy), &self.settings.deletion);
        Sending { write, deletion, guard: self.guard(attempt), server_side: server_side::apply }.send(attempt).boxed()
    }

    fn recreate<'a>(&'a self, attempt: Try<'a>, object: &'a Value) -> BoxFuture<'a, Result<Written, Setback>> {
        self.replace(attempt, object).boxed()
    }

    fn vet<'a>(&'a self, planner: &'a Planner, decision: &'a Decision) -> BoxFuture<'a, Result<Standing, Error>> {
        vetting::decision(planner, &self.settings, decision).boxed()
    }

    fn awaits_crd(&self, decision: &Decision, fault: &Fault) -> bool {
        let patience = match fault.code() {
            _ if self.interrupt.is_triggered() => return false,
            _ if fault.is_unserved() => UNTIL_SERVED + PER_CRD * self.arrivals.crds_written(),
            Some(400 | 422) => UNTIL_SCHEMA_IS_CURRENT,
            Some(500) if matches!(decision.action, Action::ServerSide(_)) => UNTIL_SCHEMA_IS_CURRENT,
            _ => return false,
        };
        self.arrivals.defined_since(&decision.target.id).is_some_and(|since| since < patience)
    }
}
