//! The requests that a growth is made of.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rk_client::api::{self, Address, Api, Fault, Live, Validation, Write, persistently};
use rk_client::discovery::Resource;
use rk_client::transport::lock;
use rk_merge::PatchFormat;
use serde_json::{Value, json};

use super::hold::{self, Hold};
use crate::execute::executor::Executor;
use crate::execute::recreate;
use crate::strategy::ROLLBACK_MANAGER;
use crate::target::Target;
use crate::volumes::{self, Sizes};
use crate::{Cascade, Deletion, Error, ErrorKind, explain, json};

/// The run's own timeout does not count here, since giving up leaves the StatefulSet half replaced.
const TIME_FOR_CONTROLLERS: Duration = Duration::from_secs(300);
pub(super) const WRITE: Write<'static> =
    Write { manager: "rk-grow", validation: Validation::Ignore, dry_run: false, subresource: None, is_brief: false };
pub(super) const DRY_RUN: Write<'static> = Write { dry_run: true, ..WRITE };

pub(super) struct Set<'a> {
    pub(super) api: &'a Api,
    pub(super) executor: &'a Executor,
    pub(super) target: &'a Target,
}

impl Set<'_> {
    pub(super) fn failure(&self, fault: &Fault) -> Error {
        explain::about(fault, &format!("the volumes of {} have not finished growing: ", self.target.id))
    }

    /// A refusal in the check leaves the sizes as immutable as they are without a growth.
    pub(super) fn refusal(&self, fault: &Fault, what: &str) -> Error {
        let error = explain::about(fault, &format!("the volumes of {} cannot grow: {what}", self.target.id));
        match error.kind() {
            ErrorKind::Forbidden | ErrorKind::Invalid => Error::new(ErrorKind::Immutable, error.diagnostic().clone()),
            _ => error,
        }
    }

    async fn secrets(&self) -> Result<(Arc<Resource>, String), Fault> {
        let resource = self.executor.planner.observer.discovery.resolve("v1", "Secret").await?;
        Ok((resource, volumes::copy_name(self.target.id.name())))
    }

    async fn save(&self, copy: &Value, write: Write<'_>) -> Result<(), Fault> {
        let (resource, name) = self.secrets().await?;
        let at = Address { resource: &resource, name: &name, ..self.target.address() };
        self.api.apply(at, &volumes::copy_secret(copy), true, write).await.map(drop)
    }

    /// Has the server dry-run each request of the replacement.
    pub(super) async fn check(&self, set: &Value) -> Result<(), Fault> {
        let (at, api) = (self.target.address(), self.api.apart());
        let mut object = crate::decide::without_identity(set.clone());
        json::remove(&mut object, json::MANAGED_FIELDS);
        match persistently(|| api.create(at, api::body(&object), DRY_RUN)).await {
            Err(fault) if !fault.is_already_exists() => return Err(fault),
            _ => persistently(|| self.save(set, DRY_RUN)).await?,
        }
        let orphaning = Deletion::default().cascade(Cascade::Orphan);
        persistently(|| api.delete(at, json!({}), &orphaning, true)).await.map(drop)
    }

    pub(super) async fn expand(
        &self,
        pvcs: &[Live],
        sizes: &Sizes,
        write: Write<'_>,
        notes: &mut Vec<String>,
    ) -> Result<(), Error> {
        for pvc in pvcs {
            let Some(size) = volumes::size_for(&pvc.meta.name, self.target.id.name(), sizes) else { continue };
            if !self.executor.planner.policy.is_offline {
                let expanded = persistently(|| expand_one(self.api, pvc, size, write)).await;
                expanded.map_err(|fault| self.refusal(&fault, &format!("{}: ", pvc.id())))?;
            }
            let old = pvc.value().unwrap_or_default();
            let [from, to] = [volumes::size_of(&old), size].map(|size| size.to_string().replace('"', ""));
            let grows = if write.dry_run { "would grow" } else { "grows" };
            notes.push(format!("{} {grows} from {from} to {to}", pvc.id()));
        }
        Ok(())
    }

    /// Saves a copy with the new sizes, and deletes the very state that was copied. Gives the copy.
    pub(super) async fn take_away(&self, planned: Option<&Live>, sizes: &Sizes) -> Result<Value, Fault> {
        let (at, orphaning) = (self.target.address(), Deletion::default().cascade(Cascade::Orphan));
        let read = || async {
            let is_planned = |live: &Live| planned.is_some_and(|it| it.meta.uid == live.meta.uid);
            let live = self.api.get(at).await?.filter(|it| it.meta.deletion_timestamp.is_none() && is_planned(it));
            let mut set = live.as_ref().map(Live::value).transpose()?;
            set.iter_mut().for_each(|set| volumes::set_sizes(set, sizes));
            Ok(set)
        };
        let Some(before) = persistently(read).await? else {
            return Err(Fault::foreseen(409, "Conflict", "someone else has deleted it".into(), Vec::new()));
        };
        persistently(|| self.save(&before, WRITE)).await?;
        self.hold().put_on(&before).await?;
        let saved = Mutex::new(before.clone());
        let attempt = || async {
            // It is on its way out if an earlier try worked, and only its answer was lost.
            let Some(now) = read().await? else { return Ok(()) };
            if !hold::is_in_force(&now) {
                return Err(Fault::foreseen(
                    409,
                    "Conflict",
                    "someone else has changed it meanwhile".into(),
                    Vec::new(),
                ));
            }
            let copy = hold::as_if_never_held(now, &before);
            self.save(&copy, WRITE).await?;
            let preconditions =
                json!({"uid": copy["metadata"]["uid"], "resourceVersion": copy["metadata"]["resourceVersion"]});
            *lock(&saved) = copy;
            self.api.delete(at, preconditions, &orphaning, false).await.map(drop)
        };
        persistently(attempt).await?;
        Ok(lock(&saved).take())
    }

    fn hold(&self) -> Hold<'_> {
        Hold { api: self.api, at: self.target.address(), write: WRITE, patience: TIME_FOR_CONTROLLERS }
    }

    /// Does whatever is left to do once `copy` has been saved.
    pub(super) async fn bring_back(&self, copy: &Value, notes: &mut Vec<String>) -> Result<(), Error> {
        let (api, at, failed) = (self.api, self.target.address(), |fault: Fault| self.failure(&fault));
        let mut live = persistently(|| api.get(at)).await.map_err(failed)?;
        let is_old = |live: &Live| copy["metadata"]["uid"] == *live.meta.uid;
        if let Some(old) = live.take_if(|live| is_old(live) && live.meta.deletion_timestamp.is_some()) {
            self.hold().let_go(copy).await.map_err(failed)?;
            let orphaning = Deletion::default().cascade(Cascade::Orphan);
            recreate::remove(api, &orphaning, &old).await?;
        }
        let was_written_by = |live: &Live, manager: &str| {
            let object = live.value().unwrap_or_default();
            json::items(&object, json::MANAGED_FIELDS).iter().any(|it| it["manager"] == manager)
        };
        let owners = json::at(copy, json::MANAGED_FIELDS);
        match &live {
            None => {
                let copy = Live::new(Arc::clone(at.resource), copy).map_err(failed)?;
                recreate::restore(api, WRITE, &copy).await.map_err(failed)?;
            }
            // The earlier run ended before the delete, so the StatefulSet becomes as it was, and the growth starts over.
            Some(live) if is_old(live) && was_written_by(live, WRITE.manager) => {
                self.hold().take_off(copy).await.map_err(failed)?;
                recreate::give_back(api, at, owners).await.map_err(failed)?;
            }
            Some(live) if !is_old(live) && was_written_by(live, ROLLBACK_MANAGER) => {
                recreate::give_back(api, at, owners).await.map_err(failed)?;
            }
            Some(_) => {}
        }
        // The old StatefulSet may have been scaled up at the last moment.
        if !live.as_ref().is_some_and(is_old) {
            let sizes = volumes::sizes(copy);
            let late = persistently(|| self.executor.planner.smaller_pvcs(&self.target.id, &sizes)).await;
            let expanded = self.expand(&late.map_err(failed)?, &sizes, WRITE, notes).await;
            notes.extend(expanded.err().map(|error| error.to_string()));
        }
        let (resource, name) = self.secrets().await.map_err(failed)?;
        let (secret, how) = (Address { resource: &resource, name: &name, ..at }, Deletion::default());
        match persistently(|| api.delete(secret, json!({}), &how, false)).await {
            Err(fault) if fault.code() != Some(404) => Err(failed(fault)),
            _ => Ok(()),
        }
    }
}

/// The patch is for a state that was seen to be smaller, since the server lets a request be lowered too.
async fn expand_one(api: &Api, pvc: &Live, size: &Value, write: Write<'_>) -> Result<(), Fault> {
    let Some(now) = api.get(Address::of(pvc)).await? else { return Ok(()) };
    if !volumes::is_larger(size, volumes::size_of(&now.value()?)) {
        return Ok(());
    }
    let mut patch = json!({"metadata": {"resourceVersion": now.meta.resource_version}});
    volumes::set_size(&mut patch, size);
    api.patch(Address::of(pvc), PatchFormat::Merge.content_type(), api::body(&patch), write).await.map(drop)
}
