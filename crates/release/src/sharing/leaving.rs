//! Leaving providers, and uninstalling releases that are consumers, providers or neither.
//!
//! The two call each other, since a provider that rk made goes with its last consumer.

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_apply::ObjectSet;
use rk_core::hint;

use super::account;
use super::binding::Bindings;
use super::guards::guard_removal;
use super::kept_data;
use super::offer::{Consumer, Offer, Offers, patience};
use crate::dropping::{Dropped, Restraint};
use crate::engine::{Engine, Preview};
use crate::error::Result;
use crate::event::Event;
use crate::id::ReleaseId;
use crate::inventory::{self, Inventory, Unreadable};
use crate::locks::Locks;
use crate::options::Removal;
use crate::record::Record;
use crate::recovery;
use crate::report::Report;
use crate::state::Unleased;
use crate::store::History;
use crate::uninstall::{Kept, Uninstall, latest, unfinished};

/// Why a release is uninstalled.
pub(crate) enum Cause {
    Request,
    /// Its install failed, after creating these objects. Nothing else may be deleted.
    FailedInstall(ObjectSet),
    /// It is a provider that rk made, and its last consumer is leaving.
    Unused,
}

/// Uninstalls a release that is open, unless it is a provider in use, and leaves its own providers.
pub(crate) async fn uninstall(
    engine: &Engine,
    locks: &Locks,
    mut history: History,
    removal: &Removal,
    cause: Cause,
    report: &mut Report,
) -> Result<Vec<Kept>> {
    let release = history.release().clone();
    let engine = &engine.in_namespace(&release.namespace);
    let offers = Offers::here(engine.cluster()).await?;
    let Removal { hooks, cascade, wait, timeout, .. } = *removal;
    let of_providers = Removal::default().hooks(hooks).cascade(cascade).wait(wait).timeout(timeout);
    let departure = Departure { app: &release, is_uninstalling: true, removal: of_providers };
    // An install may have been killed between its provider and its own record.
    if history.revisions().latest().is_none() {
        departure.settle_all(engine, locks, providers_of(&release, &offers, &[])?, report).await?;
    }
    let Some(record) = latest(&mut history, removal).await? else {
        history.purge().await?;
        return Ok(Vec::new());
    };

    let offer = offers.of(&record)?;
    let restraint = permitted(engine, offer, cause).await?;
    let mut uninstall = Uninstall::prepare(engine, &mut history, record, removal, restraint).await?;
    uninstall.delete_objects(engine, report).await?;
    let providers = providers_of(&release, &offers, &uninstall.in_effect).map_err(unfinished)?;
    account::leave(engine, &release, &uninstall.in_effect, &[]).await.map_err(unfinished)?;
    departure.settle_all(engine, locks, providers, report).await.map_err(unfinished)?;
    uninstall.close_history().await?;
    if let Some(offer) = offer {
        offer.delete(engine.cluster()).await?;
    }
    uninstall.finish(engine, locks, report).await
}

/// Goes through a requested [`uninstall`] from reads alone.
pub(crate) async fn preview_uninstall(
    engine: &Engine,
    mut history: History,
    removal: &Removal,
    report: &mut Report,
) -> Result<()> {
    let (release, offers) = (history.release().clone(), Offers::here(engine.cluster()).await?);
    let mut in_effect = Vec::new();
    if history.revisions().latest().is_some() {
        let Some(record) = latest(&mut history, removal).await? else { return Ok(()) };
        let restraint = permitted(engine, offers.of(&record)?, Cause::Request).await?;
        let uninstall = Uninstall::prepare(engine, &mut history, record, removal, restraint).await?;
        uninstall.preview(engine, report).await?;
        in_effect = uninstall.in_effect;
    }
    for provider in providers_of(&release, &offers, &in_effect)? {
        preview(engine, &release, &removal.after, &provider, Preview::Client, report).await?;
    }
    history.revisions().removable(&release, removal).map(drop)
}

/// What the uninstall of a release with this `offer` has to leave. It fails for a provider that is in use.
async fn permitted(engine: &Engine, offer: Option<&Offer>, cause: Cause) -> Result<Restraint> {
    if let Some(offer) = offer
        && !matches!(cause, Cause::Unused)
    {
        guard_removal(engine, offer).await?;
    }
    Ok(Restraint {
        keeps_data: offer.is_some_and(|offer| offer.is_made),
        only: if let Cause::FailedInstall(created) = cause { Some(created) } else { None },
    })
}

/// The providers that may list `app`, whose revisions in effect are `records`.
pub(super) fn providers_of(app: &ReleaseId, offers: &Offers, records: &[Record]) -> Result<Vec<ReleaseId>> {
    let mut all: Vec<_> = offers.readable().filter(|it| it.consumers.contains(app)).map(Offer::provider).collect();
    for record in records {
        let Bindings { bindings, left, .. } = Bindings::of(record)?;
        for provider in bindings.into_iter().map(|binding| binding.provider).chain(left) {
            if !all.contains(&provider) {
                all.push(provider);
            }
        }
    }
    Ok(all)
}

/// An app that may no longer use some providers.
pub(super) struct Departure<'a> {
    pub(super) app: &'a ReleaseId,
    /// It leaves although its records still say otherwise.
    pub(super) is_uninstalling: bool,
    /// For the providers that go.
    pub(super) removal: Removal,
}

impl Departure<'_> {
    /// Brings each provider's list in line with its consumers' records, and removes it if rk made it and they are gone.
    pub(super) fn settle_all<'a>(
        &'a self,
        engine: &'a Engine,
        locks: &'a Locks,
        providers: Vec<ReleaseId>,
        report: &'a mut Report,
    ) -> BoxFuture<'a, Result<()>> {
        async move {
            for provider in providers {
                let settled = self.settle(engine, locks, &provider, report).await;
                settled.map_err(|error| error.during(format!("cannot leave the provider {provider}")))?;
            }
            Ok(())
        }
        .boxed()
    }

    async fn settle(&self, engine: &Engine, locks: &Locks, provider: &ReleaseId, report: &mut Report) -> Result<()> {
        locks.lock(engine, provider, patience(self.removal.timeout)).await?;
        if let Some(mut offer) = Offer::get(engine.cluster(), provider).await?
            && offer.consumers.contains(self.app)
        {
            if self.is_uninstalling {
                offer.consumers.retain(|consumer| consumer != self.app);
            }
            let listed = offer.listed(engine).await;
            let is_unused = listed.iter().all(|consumer| !consumer.counts);
            // Helm may yet roll another release back to a revision that uses the provider.
            let stays = |consumer: &Consumer| consumer.counts || consumer.release != *self.app;
            offer.consumers = listed.into_iter().filter(stays).map(|consumer| consumer.release).collect();
            if is_unused && offer.is_made {
                self.collect(engine, locks, &offer, report).await?;
            } else if is_unused && offer.is_withdrawn {
                offer.delete(engine.cluster()).await?;
            } else {
                offer.save(engine.cluster()).await?;
            }
        }
        locks.unlock(provider).await;
        Ok(())
    }

    async fn collect(&self, engine: &Engine, locks: &Locks, offer: &Offer, report: &mut Report) -> Result<()> {
        let provider = offer.provider();
        let engine = &engine.in_namespace(&provider.namespace);
        let mut history = recovery::open(engine, locks, &provider, Unleased::Refuse, self.removal.timeout).await?;
        if offer.is_for_latest(&mut history).await? {
            let writer = match history.revisions().deployed() {
                Some(revision) => history.record(revision).await?,
                None => history.latest_record().await?,
            };
            if let Err(error) = kept_data::mark(engine.cluster(), &writer).await {
                engine.events().warn_of(&error.during(format!("cannot note which chart wrote the data of {provider}")));
            }
            uninstall(engine, locks, history, &self.removal, Cause::Unused, report).await?;
            let news = hint![format!("the provider {provider} had no other consumer, and is uninstalled")];
            engine.events().tell(Event::Sharing(&news));
        }
        offer.delete(engine.cluster()).await
    }
}

/// Previews the deletes of `provider`, if it would go when `app` leaves it. The releases of the app's namespace that
/// are named in `gone` have left before.
pub(super) async fn preview(
    engine: &Engine,
    app: &ReleaseId,
    gone: &[String],
    provider: &ReleaseId,
    preview: Preview,
    report: &mut Report,
) -> Result<()> {
    let Some(offer) = Offer::get(engine.cluster(), provider).await? else { return Ok(()) };
    let leaves = |it: &ReleaseId| it == app || (it.namespace == app.namespace && gone.contains(&it.name));
    if !offer.is_made
        || !offer.consumers.contains(app)
        || !offer.live_consumers(engine).await.iter().all(|consumer| leaves(&consumer.release))
    {
        return Ok(());
    }
    let engine = &engine.in_namespace(&provider.namespace);
    let mut history = History::read(engine.cluster(), provider).await?;
    if !offer.is_for_latest(&mut history).await? {
        return Ok(());
    }
    // A check is followed by the real run, which tells of it.
    if preview != Preview::Check {
        let news = hint![format!("the provider {provider} has no other consumer, and would be uninstalled")];
        engine.events().tell(Event::Sharing(&news));
    }
    let in_effect = inventory::in_effect(&mut history, Unreadable::Skip, engine.events()).await?;
    let (inventory, restraint) = (Inventory::of(engine, in_effect).await?, Restraint { keeps_data: true, only: None });
    let dropped = Dropped::all(provider, &inventory, ObjectSet::default(), restraint);
    let deleted = dropped.preview(engine, preview).await?;
    report.add_deletes(&deleted);
    preview.judge(deleted.entries(), &deleted, engine.events())
}
