//! Joining and leaving providers.

use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use rk_apply::{Entry, Request};

use super::binding::{Binding, Bindings, Prior, Reference, has_dependency};
use super::matching::{Joined, Search};
use super::offer::{Consumer, Offer, Offers};
use crate::dropping::Dropped;
use crate::inventory::Inventory;
use crate::recovery::{self, Unleased};
use crate::run::{Run, limit, succeeded};
use crate::{Error, ErrorKind, Event, Record, Removal, Result, Rollout, uninstall};

pub(super) fn would_move(dependency: &str, from: &str, to: &str) -> Error {
    Error::new(
        ErrorKind::Refused,
        format!("{dependency} would move from {from} to {to}, and its data would stay behind"),
    )
    .hint("if that is meant, pass --move-dependencies")
}

pub(super) fn no_longer_fits(binding: &Binding, why: &str) -> Error {
    let Binding { dependency, provider, .. } = binding;
    Error::new(ErrorKind::Refused, format!("{dependency} uses the provider {provider}, which will not do: {why}"))
        .hint("upgrade or repair the provider; one that other apps hold back takes --ignore-consumers")
        .hint("or upgrade this app, with --move-dependencies if it has a provider now, to find or make another")
}

/// The providers of a revision that a rollback brings back.
pub(crate) async fn rejoin(run: &Run, record: &Record, in_effect: &[Record], rollout: &Rollout) -> Result<Vec<Joined>> {
    let mut bindings = Bindings::of(record)?.bindings;
    for earlier in Bindings::in_all(in_effect)?.into_iter().filter(|_| !rollout.move_dependencies) {
        let key = &earlier.dependency;
        let is_private = has_dependency(record, key) && bindings.iter().all(|binding| binding.dependency != *key);
        if is_private && matches!(Prior::of(key, in_effect)?, Prior::Shared(_)) {
            return Err(would_move(key, &earlier.provider.to_string(), "a private copy"));
        }
    }
    bindings.sort_by(|a, b| a.chart.cmp(&b.chart));
    let mut providers = Vec::<Joined>::new();
    for binding in &bindings {
        let from = match Prior::of(&binding.dependency, in_effect)? {
            Prior::Private => Some("a private copy".to_owned()),
            Prior::Shared(current) => {
                Some(current.provider).filter(|it| *it != binding.provider).map(|it| it.to_string())
            }
            Prior::Nothing => None,
        };
        if let Some(from) = from.filter(|_| !rollout.move_dependencies) {
            return Err(would_move(&binding.dependency, &from, &binding.provider.to_string()));
        }
        let is_new = Bindings::in_all(in_effect)?.iter().all(|current| current.provider != binding.provider);
        let search = Search { run, rollout, dependency: &binding.dependency, needs: binding.needs() };
        let joined = search.join(&binding.provider, is_new).await?.map_err(|why| no_longer_fits(binding, &why))?;
        search.say(&format!("using the provider {}", binding.provider));
        if providers.iter().all(|other| other.provider.release != binding.provider) {
            providers.push(joined);
        }
    }
    Ok(providers)
}

pub(crate) fn references(providers: &[Joined]) -> Vec<Reference> {
    providers.iter().map(|joined| joined.provider.release.clone()).collect()
}

/// Lists the app with each provider, and then installs those that are new: a dead run's provider can thus be found.
pub(crate) async fn register(run: &Run, providers: Vec<Joined>) -> Result<()> {
    for Joined { mut offer, provider, install } in providers {
        run.check().await?;
        if !offer.consumers.contains(&Reference::of(run)) {
            offer.consumers.push(Reference::of(run));
            offer.save(run).await?;
        }
        if let Some(install) = install {
            install
                .commit()
                .await
                .map_err(|error| error.during(format!("cannot install the provider {}", provider.release)))?;
        }
    }
    Ok(())
}

/// The providers that may list this release.
fn listing(run: &Run, offers: &Offers, records: &[Record]) -> Result<Vec<Reference>> {
    let mut all: Vec<_> =
        offers.readable().filter(|it| it.consumers.contains(&Reference::of(run))).map(Offer::provider).collect();
    for record in records {
        let Bindings { bindings, left, .. } = Bindings::of(record)?;
        for provider in bindings.into_iter().map(|binding| binding.provider).chain(left) {
            all.extend(Some(provider).filter(|provider| !all.contains(provider)));
        }
    }
    Ok(all)
}

/// Leaves the providers that `deployed` does not use.
pub(crate) async fn leave_others(
    run: &Run,
    offers: &Offers,
    earlier: &[Record],
    deployed: &Record,
    timeout: Duration,
) -> Result<()> {
    let (mut providers, used) = (listing(run, offers, earlier)?, Bindings::of(deployed)?.bindings);
    providers.retain(|provider| used.iter().all(|binding| binding.provider != *provider));
    settle_all(run, providers, timeout).await.map_err(|error| error.during("the release is deployed, but"))
}

/// Leaves every provider, for a release that is being uninstalled.
pub(crate) async fn leave_all(run: &Run, offers: &Offers, records: &[Record], removal: &Removal) -> Result<()> {
    let removal = Removal::default().hooks(removal.hooks).wait(removal.wait).timeout(removal.timeout);
    for provider in listing(run, offers, records)? {
        settle(run, &provider, &removal, true).await?;
    }
    Ok(())
}

pub(crate) async fn settle_all(run: &Run, providers: Vec<Reference>, timeout: Duration) -> Result<()> {
    for provider in providers {
        settle(run, &provider, &Removal::default().timeout(timeout), false).await?;
    }
    Ok(())
}

/// Brings a provider's list in line with its consumers' records, and removes it if rk made it and they are all gone.
fn settle<'a>(
    run: &'a Run,
    provider: &'a Reference,
    removal: &'a Removal,
    is_leaving: bool,
) -> BoxFuture<'a, Result<()>> {
    let settled = async move {
        let (app, theirs) = (Reference::of(run), provider.run(run)?);
        theirs.lock(limit(removal.timeout).max(Duration::from_secs(60))).await?;
        if let Some(mut offer) = Offer::get(&theirs).await?.filter(|offer| offer.consumers.contains(&app)) {
            offer.consumers.retain(|consumer| !is_leaving || *consumer != app);
            let listed = offer.listed(run).await;
            let is_unused = listed.iter().all(|consumer| !consumer.counts);
            // Helm may yet roll another release back to a revision that uses the provider.
            let stays = |consumer: &Consumer| consumer.counts || consumer.release != app;
            offer.consumers = listed.into_iter().filter(stays).map(|consumer| consumer.release).collect();
            match is_unused {
                true if offer.is_made => collect(&offer.provider().run(run)?, &offer, removal).await?,
                true if offer.is_withdrawn => offer.delete(run).await?,
                _ => offer.save(run).await?,
            }
        }
        theirs.unlock().await;
        Ok(())
    };
    settled
        .map(move |result: Result<()>| {
            result.map_err(|error| error.during(format!("cannot leave the provider {provider}")))
        })
        .boxed()
}

/// The deletes of the providers that would go because `record` leaves them, as a dry run.
pub(crate) async fn rehearse_leaving(run: &Run, record: &Record) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for provider in Bindings::of(record)?.left {
        let theirs = provider.run(run)?;
        let Some(offer) = Offer::get(&theirs).await?.filter(|offer| offer.is_made) else { continue };
        if offer.live_consumers(run).await.iter().all(|consumer| consumer.release == Reference::of(run)) {
            let records = Inventory::records(&theirs, &mut theirs.history().await?, true).await?;
            let dropped = Dropped::all(&theirs, &Inventory::of(&theirs, records).await?).keep_data(true);
            let report = dropped.preview(&theirs, Request::for_diff).await?;
            entries.extend_from_slice(succeeded(report)?.entries());
        }
    }
    Ok(entries)
}

async fn collect(provider: &Run, offer: &Offer, removal: &Removal) -> Result<()> {
    let (mut history, _) = recovery::open(provider, Unleased::Refuse, removal.timeout).await?;
    if let Some(latest) = history.latest().map(|latest| latest.revision)
        && offer.is_for(&history.record(latest).await?)
    {
        uninstall::remove(provider, &mut history, &Removal { is_collected: true, ..removal.clone() }).await?;
        provider.tell(Event::Sharing(&format!(
            "the provider {} had no other consumer, and is uninstalled",
            offer.provider()
        )));
    }
    offer.delete(provider).await
}
