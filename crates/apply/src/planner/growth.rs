//! Decides a StatefulSet whose volumes may grow.

use rk_client::api::{Address, Fault, Filter, Live};
use rk_core::{Remedy, hint};
use serde_json::Value;

use super::Planner;
use crate::decide::Decision;
use crate::strategy::{Verb, Volumes};
use crate::target::{Found, Target};
use crate::volumes::{self, Growth, Sizes};
use crate::{Error, ErrorKind, ObjectId, explain};

impl Planner {
    pub(super) async fn decide_with_volumes(&self, target: &Target, found: &Found) -> Result<Decision, Error> {
        let failed = |fault| explain::at_manifest(&fault, &target.id, &target.manifest);
        let live = found.live().map(Live::value).transpose().map_err(failed)?.unwrap_or_default();
        let wanted = target.desired();
        let (raised, lowered) = (volumes::larger_in(&wanted, &live), volumes::larger_in(&live, &wanted));
        let copy = self.copy_of(&target.id).await.map_err(failed)?;
        if self.policy.strategy.volumes == Volumes::KeepGrown {
            let growth = copy.map(|copy| Box::new(Growth::Resume { copy }));
            return Ok(Decision { growth, ..self.decide_as_is(&with_sizes(target, &lowered)?, found).await? });
        }
        let is_leaving = found.live().is_some_and(|live| live.meta.deletion_timestamp.is_some());
        let growth = match copy {
            Some(copy) => Some(Growth::Resume { copy }),
            None if raised.is_empty() || !lowered.is_empty() || is_leaving => None,
            None => Some(Growth::Begin {
                pvcs: self.smaller_pvcs(&target.id, &raised).await.map_err(failed)?,
                sizes: raised,
            }),
        };
        Ok(Decision { growth: growth.map(Box::new), ..self.decide_as_is(target, found).await? })
    }

    /// Creating the StatefulSet from its manifest would lose what only the copy has, such as an autoscaler's replicas.
    pub(super) async fn refuse_if_half_grown(&self, target: &Target, found: &Found) -> Result<(), Error> {
        let is_missing = match found {
            Found::Present(live) => live.meta.deletion_timestamp.is_some(),
            found => matches!(found, Found::Absent),
        };
        if !is_missing || self.policy.strategy.verb == Verb::Delete {
            return Ok(());
        }
        let unknown = |fault| {
            let subject = format!("cannot tell whether the volumes of {} were growing: ", target.id);
            explain::about(&fault, &subject).about(&target.id)
        };
        if self.copy_of(&target.id).await.map_err(unknown)?.is_none() {
            return Ok(());
        }
        let message = format!("the volumes of {} have not finished growing", target.id);
        let other_way =
            format!(" to finish, or delete the Secret {} to start anew", volumes::copy_name(target.id.name()));
        Err(Error::new(ErrorKind::Conflict, message).about(&target.id).with_hint(hint![
            "pass ",
            Remedy::GrowVolumes,
            other_way
        ]))
    }

    /// The decision for a manifest that has the live sizes, and all its other changes.
    pub(crate) async fn decide_without_growth(&self, decision: &Decision) -> Result<Decision, Error> {
        let live = decision.found.live().and_then(|live| live.value().ok()).unwrap_or_default();
        self.decide_as_is(&with_sizes(&decision.target, &volumes::sizes(&live))?, &decision.found).await
    }

    async fn copy_of(&self, id: &ObjectId) -> Result<Option<Value>, Fault> {
        let (resource, name) = (self.observer.discovery.resolve("v1", "Secret").await?, volumes::copy_name(id.name()));
        match self.observer.api.get(Address { resource: &resource, namespace: id.namespace(), name: &name }).await {
            Ok(Some(secret)) => Ok(volumes::copy_in(&secret.value()?, id)),
            // A user who may not read Secrets can still preview. A real run finds out in its check.
            Err(fault) if fault.code() != Some(403) => Err(fault),
            _ => Ok(None),
        }
    }

    pub(crate) async fn smaller_pvcs(&self, set: &ObjectId, sizes: &Sizes) -> Result<Vec<Live>, Fault> {
        let resource = self.observer.discovery.resolve("v1", "PersistentVolumeClaim").await?;
        let mut pvcs = self.observer.api.list(&Filter::all(&resource, set.namespace())).await?.items;
        pvcs.retain(|pvc| {
            let is_below = |size| pvc.value().is_ok_and(|pvc| volumes::is_larger(size, volumes::size_of(&pvc)));
            pvc.meta.deletion_timestamp.is_none()
                && volumes::size_for(&pvc.meta.name, set.name(), sizes).is_some_and(is_below)
        });
        Ok(pvcs)
    }
}

fn with_sizes(target: &Target, sizes: &Sizes) -> Result<Target, Error> {
    let manifest = target.manifest.clone().edited(|set| volumes::set_sizes(set, sizes));
    let manifest = manifest.map_err(|error| Error::new(ErrorKind::Input, error.diagnostic().clone()))?;
    Ok(Target { manifest, ..target.clone() })
}
