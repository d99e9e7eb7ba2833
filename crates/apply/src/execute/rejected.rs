//! The error for a write that was refused, with whatever has to be read to explain it.

use futures::FutureExt;
use rk_client::api::{Fault, Live};
use rk_core::{Hint, Remedy, hint};

use super::executor::Executor;
use crate::decide::Decision;
use crate::observe;
use crate::strategy::{Verb, Volumes};
use crate::target::Target;
use crate::{Cascade, Error, ErrorKind, Gate, Kept, Occasion, Reason, explain, rejection, volumes};

impl Executor {
    pub(super) async fn rejected(&self, decision: &Decision, fault: &Fault, is_in_doubt: bool) -> Error {
        let doubt = is_in_doubt.then_some("the write may have taken effect all the same: look, or run this again");
        let error = self.explain(decision, fault).boxed().await;
        error.about(&decision.target.id).with_status(fault.code()).with_hints(doubt)
    }

    async fn explain(&self, decision: &Decision, fault: &Fault) -> Error {
        let (observer, target) = (&self.planner.observer, &decision.target);
        match fault.status() {
            Some(_) if fault.field_conflicts().next().is_some() => {
                rejection::conflicts(decision, &observer.schema(target).await, fault)
            }
            Some(status) if fault.is_about_the_content() => {
                let error = rejection::invalid(decision, &observer.schema(target).await, status);
                if error.kind() == ErrorKind::Immutable && !self.planner.policy.strategy.recreate {
                    return error
                        .with_hints(self.about_volumes(decision))
                        .with_hint(self.ways_around_immutability(decision).await);
                }
                error
            }
            Some(_) if fault.is_unserved() => self.unserved(target, fault).await,
            _ => explain::at_manifest(fault, &target.id, &target.manifest),
        }
    }

    async fn unserved(&self, Target { id, manifest, resource, .. }: &Target, fault: &Fault) -> Error {
        match self.planner.observer.discovery.confirm_served(resource).await {
            Err(_) if self.arrivals.defined_since(id).is_some() => {
                let message = "the server has taken the CRD of its kind, but does not serve it";
                Error::new(ErrorKind::UnknownKind, message)
                    .naming(id)
                    .with_hint("the CRD's status.conditions say why; if it was only slow, run this again")
            }
            Err(unserved) => explain::at_manifest(&unserved.into(), id, manifest),
            Ok(()) => explain::at_manifest(fault, id, manifest),
        }
    }

    fn about_volumes(&self, Decision { target, found, .. }: &Decision) -> Option<Hint> {
        if !volumes::is_stateful_set(&target.id) {
            return None;
        }
        let (live, wanted) = (found.live()?.value().ok()?, target.desired());
        if !volumes::larger_in(&live, &wanted).is_empty() {
            return Some("a volume cannot shrink".into());
        }
        let could_grow =
            self.planner.policy.strategy.volumes == Volumes::Fixed && !volumes::larger_in(&wanted, &live).is_empty();
        could_grow.then(|| hint!["to expand its PVCs and replace it while its Pods run on, pass ", Remedy::GrowVolumes])
    }

    async fn ways_around_immutability(&self, decision: &Decision) -> Hint {
        if let Some(live) = decision.found.live()
            && self.objection_to_recreating(live).await.is_some()
        {
            return "put the live value back into the manifest, or give the object a new name".into();
        }
        let verb = if self.planner.policy.strategy.verb == Verb::Replace { "replace" } else { "apply" };
        let start = format!("put the live value back into the manifest, give the object a new name, or {verb} with ");
        hint![start, Remedy::Recreate, " to delete it and create it anew"]
    }

    pub(super) async fn objection_to_recreating(&self, old: &Live) -> Option<Kept> {
        let (deleter, cascade) = (self.planner.policy.deleter(), self.settings.deletion.cascade);
        let kept = observe::objection_to_recreating(&self.api, deleter.clone(), cascade, old).await;
        kept.or_else(|| {
            let (_, dependent) = self.planner.policy.owned.iter().find(|(owner, _)| *owner == old.meta.uid)?;
            let why = Reason::Other(format!("it owns {dependent}, which is in the input and would be deleted with it"));
            (cascade != Cascade::Orphan).then(|| Gate::new(Occasion::Recreate, deleter).keep(&old.id(), why))
        })
    }
}
