//! What one change of a release does about providers, before and after its own writes.

use std::time::Duration;

use futures::FutureExt;

use super::account::{self, Account};
use super::arrangement::Arrangement;
use super::binding::{Binding, Bindings, dependencies, gives_up_private_copy};
use super::following;
use super::guards::guard_change;
use super::leaving::{self, Departure};
use super::matching::{Joined, Search, Tenure};
use super::moves::{Usage, guard_moves, no_longer_fits};
use super::offer::Offers;
use crate::change::{Change, Dependents, Draft};
use crate::engine::{Engine, Preview};
use crate::error::{Error, Result};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::options::Removal;
use crate::record::Record;
use crate::report::Report;
use crate::state::Action;

/// The providers that a revision uses, and those that it leaves.
pub(crate) struct Membership {
    app: ReleaseId,
    /// Those of the app's namespace.
    offers: Offers,
    joined: Vec<Joined>,
    /// Those that have to be set up.
    accounts: Vec<Account>,
    /// For the preview. The commit works them out from the records, which also know of dead runs.
    left: Vec<ReleaseId>,
    timeout: Duration,
}

impl Membership {
    /// For an install or an upgrade. It fails if the release is a provider that would no longer fit.
    pub(crate) async fn arranged(
        engine: &Engine,
        draft: &Draft,
        offers: Offers,
        arrangement: Arrangement,
    ) -> Result<(Self, Dependents)> {
        let dependents = dependents(engine, &offers, draft).await?;
        let (app, timeout) = (draft.release().clone(), draft.rollout.timeout);
        let Arrangement { providers: joined, accounts, left, .. } = arrangement;
        Ok((Self { app, offers, joined, accounts, left, timeout }, dependents))
    }

    /// The same for a rollback, which goes back to the providers that its revision used.
    pub(crate) async fn restored(engine: &Engine, locks: &Locks, draft: &Draft) -> Result<(Self, Dependents)> {
        let offers = Offers::here(engine.cluster()).await?;
        let dependents = dependents(engine, &offers, draft).await?;
        let (app, (joined, accounts)) = (draft.release().clone(), rejoin(engine, locks, draft).boxed().await?);
        let mut left = Vec::new();
        for Binding { provider, .. } in Bindings::in_all(&draft.inventory.records)? {
            if joined.iter().all(|it| it.provider.release != provider) && !left.contains(&provider) {
                left.push(provider);
            }
        }
        Ok((Self { app, offers, joined, accounts, left, timeout: draft.rollout.timeout }, dependents))
    }

    /// Whether the commit makes, changes or leaves a provider, or sets up an account. If not, all that it writes beyond
    /// the app's own release is its entry in the list of a provider that it joins.
    pub(crate) fn writes_beyond_release(&self) -> bool {
        let writes_provider = |joined: &Joined| joined.install.is_some() || joined.change.is_some();
        self.joined.iter().any(writes_provider) || !self.left.is_empty() || !self.accounts.is_empty()
    }

    /// The installs of the providers that do not exist yet.
    pub(crate) fn new_providers(&self) -> impl Iterator<Item = &Change> {
        self.joined.iter().filter_map(|joined| joined.install.as_deref())
    }

    /// With `lacks_namespace`, the app's is yet to be created.
    pub(crate) async fn preview_joining(
        &mut self,
        engine: &Engine,
        preview: Preview,
        lacks_namespace: bool,
        report: &mut Report,
    ) -> Result<()> {
        for Joined { install, change, .. } in &mut self.joined {
            if let Some(change) = install.as_deref_mut().or(change.as_mut().map(|along| &mut along.change)) {
                change.preview(preview, report).await?;
            }
        }
        for account in &self.accounts {
            account.preview(engine, preview, lacks_namespace, report).await?;
        }
        Ok(())
    }

    pub(crate) async fn preview_leaving(&self, engine: &Engine, preview: Preview, report: &mut Report) -> Result<()> {
        for provider in &self.left {
            leaving::preview(engine, &self.app, &[], provider, preview, report).await?;
        }
        Ok(())
    }

    /// Lists the app with each provider, and then installs those that are new: a dead run's provider can thus be found.
    pub(crate) async fn join(&mut self, engine: &Engine, report: &mut Report) -> Result<()> {
        for Joined { offer, provider, install, .. } in &mut self.joined {
            engine.check().await?;
            if !offer.consumers.contains(&self.app) {
                offer.consumers.push(self.app.clone());
                offer.save(engine.cluster()).await?;
            }
            if let Some(install) = install.take() {
                let installed = commit(*install, report).await;
                installed.map_err(|error| error.during(format!("cannot install the provider {}", provider.release)))?;
            }
        }
        Ok(())
    }

    /// Changes the providers that go along with the app, gives up their Leases, and sets up the accounts.
    ///
    /// The app's revision is pending by now. So it keeps its providers from going, it tells the next run what a killed
    /// one was doing to them, and a failure here is undone like any other.
    pub(crate) async fn provide(&mut self, engine: &Engine, locks: &Locks, report: &mut Report) -> Result<()> {
        let changed = async {
            for Joined { provider, change, .. } in &mut self.joined {
                let Some(along) = change.take() else { continue };
                let changed = commit(along.change, report).await;
                changed.map_err(|error| error.during(format!("cannot change the provider {}", provider.release)))?;
            }
            Ok::<_, Error>(())
        };
        let changed = changed.await;
        locks.unlock_others(&self.app).await;
        changed?;
        for account in &self.accounts {
            account.make(engine, report).await?;
        }
        Ok(())
    }

    /// Takes [`join`](Self::join) back, for an app whose revision could not be stored.
    pub(crate) async fn withdraw(&self, engine: &Engine, locks: &Locks, report: &mut Report) -> Result<()> {
        let providers = self.joined.iter().map(|joined| joined.provider.release.clone()).collect();
        let mut undo = Report::default();
        let settled = self.departure().settle_all(engine, locks, providers, &mut undo).await;
        report.add_undo(undo);
        settled
    }

    /// Leaves the providers that the revision, which is now deployed, does not use.
    pub(crate) async fn leave_unused(
        &self,
        engine: &Engine,
        locks: &Locks,
        deployed: &Draft,
        report: &mut Report,
    ) -> Result<()> {
        let used = Bindings::of(&deployed.record)?.bindings;
        account::leave(engine, &self.app, &deployed.inventory.records, &used).await?;
        let mut providers = leaving::providers_of(&self.app, &self.offers, &deployed.inventory.records)?;
        providers.retain(|provider| used.iter().all(|binding| binding.provider != *provider));
        let settled = self.departure().settle_all(engine, locks, providers, report).await;
        settled.map_err(|error| error.during("the release is deployed, but"))
    }

    fn departure(&self) -> Departure<'_> {
        Departure { app: &self.app, is_uninstalling: false, removal: Removal::default().timeout(self.timeout) }
    }
}

async fn dependents(engine: &Engine, offers: &Offers, draft: &Draft) -> Result<Dependents> {
    Ok(Dependents {
        need_a_deployed_revision: guard_change(engine, offers, draft).await?,
        need_dropped_data: gives_up_private_copy(&draft.record, &draft.inventory.records)?,
    })
}

/// A provider has a namespace already, shares nothing itself, and is rolled back only along with its app.
async fn commit(mut install: Change, report: &mut Report) -> Result<()> {
    let engine = install.engine().clone();
    let committed = async {
        install.write_crds(report).await?;
        install.begin().await?;
        install.finish(report).await.result
    };
    engine.traced(committed.await).await
}

/// Locks the providers of the revision that a rollback or a plan brings, and checks that they still fit.
async fn rejoin(engine: &Engine, locks: &Locks, draft: &Draft) -> Result<(Vec<Joined>, Vec<Account>)> {
    let Draft { record, rollout, inventory, .. } = draft;
    let (mut bindings, current) = (Bindings::of(record)?.bindings, Bindings::in_all(&inventory.records)?);
    // A review has judged its own moves, and knew which of them the user had asked for.
    if draft.action == Action::Rollback && !rollout.move_dependencies {
        guard_moves(draft.action, &usages(record, &bindings), &inventory.records)?;
    }
    // Every run takes its Leases in this order.
    bindings.sort_by(|a, b| a.chart.cmp(&b.chart));
    let (mut providers, mut accounts) = (Vec::<Joined>::new(), Vec::new());
    for binding in &bindings {
        let Binding { dependency, provider, .. } = binding;
        let tenure = if current.iter().any(|it| it.provider == *provider) { Tenure::Using } else { Tenure::New };
        let search = Search { app: draft.release(), rollout, dependency, needs: binding.needs() };
        let is_first = providers.iter().all(|other| other.provider.release != *provider);
        let followed = match tenure {
            Tenure::Using if is_first && draft.action == Action::Rollback => {
                following::roll_back(engine, locks, &search, binding, &inventory.records).await?
            }
            _ => None,
        };
        let mut joined = match followed {
            Some(joined) => joined,
            None => search.join(engine, locks, provider, tenure).await?.map_err(|why| no_longer_fits(binding, why))?,
        };
        search.say(engine.events(), joined.news());
        joined.provider.prefer_primary();
        accounts.extend(Account::wanted(engine, &search, &joined, &inventory.records).await?);
        if is_first {
            providers.push(joined);
        }
    }
    Ok((providers, accounts))
}

/// What a stored revision has for each dependency. It does not tell the chart behind the alias of a private copy.
fn usages<'a>(record: &'a Record, bindings: &'a [Binding]) -> Vec<Usage<'a>> {
    let usage = |dependency, chart, binding| Usage { dependency, chart, binding, may_change_provider: false };
    let private = dependencies(record).filter(|key| bindings.iter().all(|it| it.dependency != *key));
    let shared = bindings.iter().map(|it| usage(it.dependency.as_str(), it.chart.as_str(), Some(it)));
    private.map(|key| usage(key, key, None)).chain(shared).collect()
}
