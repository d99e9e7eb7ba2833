//! Checks, before any write, what the manifests say about order and readiness.

use rk_client::api::{Address, Fault, Live};
use rk_core::Segment;

use super::Planner;
use crate::dependencies::{self, Graph, Outsider};
use crate::plan::{Open, State};
use crate::readiness::{ANNOTATION, Rule};
use crate::request::Settings;
use crate::strategy::Verb;
use crate::{Diagnostic, Error, ErrorKind, Step, explain};

impl Planner {
    /// Gives the objects outside the input that steps depend on, and adds to `warnings`.
    pub(super) async fn prerequisites(
        &self,
        steps: &[Step],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<Live>, Error> {
        // No mistake in an annotation may keep an object from being deleted.
        let is_ordered = !matches!(self.policy.strategy.verb, Verb::Delete | Verb::SetLastApplied);
        let Some(graph) = is_ordered.then(|| Graph::of(steps, dependencies::in_manifest)).flatten() else {
            return Ok(Vec::new());
        };
        graph.check()?;
        warnings.extend(graph.warnings);
        let mut found = Vec::new();
        for Outsider { id, place, .. } in graph.outsiders {
            let read = async {
                let resource = self.observer.discovery.preferred(id.group(), id.kind()).await?;
                if resource.namespaced != id.namespace().is_some() {
                    return Ok(None);
                }
                let at = Address { resource: &resource, namespace: id.namespace(), name: id.name() };
                self.observer.api.apart().get(at).await
            };
            let answer: Result<_, Fault> = read.await;
            match answer {
                Ok(Some(live)) => found.push(live),
                Err(fault) if !fault.is_unserved() => {
                    return Err(explain::about(&fault, &format!("cannot read the dependency {id}: ")).at(place));
                }
                _ => {
                    let home = id.namespace().map(|name| format!(" in the namespace {name:?}")).unwrap_or_default();
                    let message = format!("the dependency {id}{home} is neither in the input nor in the cluster");
                    return Err(Error::new(ErrorKind::Input, message).at(place));
                }
            }
        }
        Ok(found)
    }

    /// Puts off the steps that fail only because a webhook or API of the same input is not up. Without a wait, their
    /// errors say so.
    pub(super) fn await_backends(&self, steps: &mut [Step], settings: &Settings) {
        for step in steps {
            if let State::Open { id, why, .. } = &mut step.0
                && let Open::Failed(error) = why
                && let Some(backend) = self.observer.incoming.backend_behind(id, error)
            {
                *why = match settings.waiting {
                    Some(_) => Open::Later { may_recreate: self.policy.strategy.recreate },
                    None => Open::Failed(error.clone().with_hint(backend.hint())),
                };
            }
        }
    }
}

/// Fails for an annotation that states no rule.
pub(super) fn check_rules(steps: &[Step]) -> Result<(), Error> {
    for step in steps {
        if let Some(Err(why)) = step.manifest().annotation(ANNOTATION).map(|text| text.parse::<Rule>()) {
            let place = step.manifest().place(&["metadata", "annotations", ANNOTATION].map(Segment::from));
            return Err(Error::new(ErrorKind::Input, format!("{}: {why}", step.id())).about(step.id()).at(place));
        }
    }
    Ok(())
}
