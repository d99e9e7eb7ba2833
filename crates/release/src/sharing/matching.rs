//! Finds the provider for one dependency.

use std::cmp::Reverse;

use rk_apply::Cluster;
use rk_core::{Diagnostic, Hint, Remedy, hint};
use rk_template::Version;
use serde_json::{Value, json};

use super::declaration::{Needs, Scope};
use super::names::label;
use super::offer::{Offer, Offers, patience};
use super::provider::Provider;
use super::wishes::Wishes;
use crate::change::Change;
use crate::engine::Engine;
use crate::error::{ErrorKind, Result};
use crate::event::{Event, Events};
use crate::id::ReleaseId;
use crate::locks::{LeaseName, Locks};
use crate::options::Rollout;
use crate::state::Action;
use crate::store::History;

/// Where installs in different namespaces agree on who makes a provider.
const COMMON_NAMESPACE: &str = "kube-system";

/// A provider that an app is about to use. Unless this is a dry run, the run holds its Lease.
pub(super) struct Joined {
    pub(super) offer: Offer,
    pub(super) provider: Provider,
    /// Its install, if it does not exist yet.
    pub(super) install: Option<Box<Change>>,
    /// If it changes along with the app. `provider` is then what it will be.
    pub(super) change: Option<Box<Along>>,
}

/// The upgrade or rollback of a provider.
pub(super) struct Along {
    pub(super) change: Change,
    pub(super) before: Provider,
}

impl Joined {
    /// One of which this dependency writes nothing.
    pub(super) fn as_it_is(offer: Offer, provider: Provider) -> Self {
        Self { offer, provider, install: None, change: None }
    }

    pub(super) fn changed(self, provider: Provider, change: Change) -> Self {
        Self { change: Some(Along { change, before: self.provider }.into()), provider, ..self }
    }

    /// What the run does about it.
    pub(super) fn news(&self) -> String {
        let Provider { release, chart, version, .. } = &self.provider;
        let doing = match self.change.as_ref().map(|along| along.change.draft().action) {
            Some(Action::Rollback) => "no other app uses it, so this rolls back the provider",
            Some(_) => "no other app uses it, so this upgrades the provider",
            None if self.install.is_some() => "no provider fits, so it gets a new one:",
            None => "using the provider",
        };
        format!("{doing} {release} ({chart} {version})")
    }
}

/// Whether the app uses a provider already. One that is withdrawn keeps only such consumers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tenure {
    New,
    Using,
}

/// One dependency of an app that is to have a provider.
pub(super) struct Search<'a> {
    pub(super) app: &'a ReleaseId,
    pub(super) rollout: &'a Rollout,
    pub(super) dependency: &'a str,
    pub(super) needs: Needs<'a>,
}

impl Search<'_> {
    pub(super) fn say(&self, events: &Events, news: impl Into<Hint>) {
        events.tell(Event::Sharing(&hint![self.dependency, ": ", news.into()]));
    }

    /// What templates see as `.Release`.
    pub(super) fn described_app(&self) -> Value {
        json!({"Name": self.app.name, "Namespace": self.app.namespace})
    }

    pub(super) async fn lock(&self, engine: &Engine, locks: &Locks, release: &ReleaseId) -> Result<()> {
        locks.lock(engine, release, patience(self.rollout.timeout)).await.map(drop)
    }

    /// The provider behind `offer`, or why the app cannot have it.
    async fn offered(&self, cluster: &Cluster, offer: &Offer, tenure: Tenure) -> Result<Result<Provider, String>> {
        match self.objection_to_terms(offer, tenure) {
            Some(why) => Ok(Err(why)),
            None => Provider::behind(cluster, offer).await,
        }
    }

    /// The same, or why it does not fit.
    async fn judge(&self, cluster: &Cluster, offer: &Offer, tenure: Tenure) -> Result<Result<Provider, String>> {
        let provider = self.offered(cluster, offer, tenure).await?;
        Ok(provider.and_then(|provider| provider.mismatch(self.needs).map_or(Ok(provider), Err)))
    }

    fn objection_to_terms(&self, offer: &Offer, tenure: Tenure) -> Option<String> {
        let (here, declaration) = (&self.app.namespace, self.needs.declaration);
        if tenure == Tenure::New && offer.is_withdrawn {
            return Some("its offer is withdrawn".into());
        }
        if !offer.admits(here) {
            return Some(format!("it is not offered to the namespace {here}"));
        }
        if offer.provider().namespace == *here {
            return None;
        }
        if declaration.scope != Scope::Cluster {
            return Some("it is in another namespace, and the scope is not cluster".into());
        }
        let unoffered = declaration.secret_keys.iter().find(|key| !offer.secret_keys.contains(key))?;
        Some(format!("it does not offer the key {unoffered} of its Secrets"))
    }

    /// Locks one provider and looks at it, so that what is seen holds until the app's record is written. The inner
    /// error says why it will not do.
    pub(super) async fn join(
        &self,
        engine: &Engine,
        locks: &Locks,
        release: &ReleaseId,
        tenure: Tenure,
    ) -> Result<Result<Joined, Diagnostic>> {
        let reached = self.reach(engine, locks, release, tenure).await?;
        Ok(reached.and_then(|joined| joined.provider.mismatch(self.needs).map_or(Ok(joined), |why| Err(why.into()))))
    }

    /// The same, whether or not its chart and its images fit.
    pub(super) async fn reach(
        &self,
        engine: &Engine,
        locks: &Locks,
        release: &ReleaseId,
        tenure: Tenure,
    ) -> Result<Result<Joined, Diagnostic>> {
        self.lock(engine, locks, release).await?;
        let Some(offer) = Offer::get(engine.cluster(), release).await? else {
            let hint = hint!["to offer the release: ", Remedy::Share, " ", &release.name];
            return Ok(Err(Diagnostic::new("it is not shared, or gone").with_hint(hint)));
        };
        let offered = self.offered(engine.cluster(), &offer, tenure).await?;
        Ok(offered.map(|provider| Joined::as_it_is(offer, provider)).map_err(Diagnostic::new))
    }

    /// The best provider that fits. With none, this run is the only one that may make one.
    pub(super) async fn find(&self, engine: &Engine, locks: &Locks, wishes: &Wishes) -> Result<Option<Joined>> {
        let mut is_sole_maker = false;
        let mut passed_over = Vec::new();
        loop {
            let (mut fitting, unfit) = self.candidates(engine).await?;
            fitting.retain(|provider| !passed_over.contains(&provider.release));
            let mut differing = Vec::new();
            for provider in &fitting {
                if !wishes.unmet_by(provider).await.differing.is_empty() {
                    differing.push(provider.release.clone());
                }
            }
            fitting.sort_by_cached_key(|it| {
                let is_elsewhere = it.release.namespace != self.app.namespace;
                let version = Reverse(it.version.parse::<Version>().ok());
                (differing.contains(&it.release), is_elsewhere, version, it.release.to_string())
            });
            let joined = match fitting.first() {
                Some(best) => self.join(engine, locks, &best.release, Tenure::New).await?.ok(),
                None => None,
            };
            if joined.is_some() || (fitting.is_empty() && is_sole_maker) {
                for (release, why) in unfit {
                    self.say(engine.events(), format!("{release} does not fit: {why}"));
                }
                for Provider { release, .. } in fitting.iter().skip(1) {
                    let choice = hint![Remedy::Provider, format!(" {}={release}", self.dependency)];
                    self.say(engine.events(), hint![format!("{release} fits too; "), choice, " would choose it"]);
                }
                return Ok(joined);
            }
            // The best one changed while this run waited for its Lease.
            if let Some(best) = fitting.first() {
                locks.unlock(&best.release).await;
                if is_sole_maker {
                    passed_over.push(best.release.clone());
                }
            }
            self.exclude_other_makers(engine, locks).await?;
            is_sole_maker = true;
        }
    }

    pub(super) async fn exclude_other_makers(&self, engine: &Engine, locks: &Locks) -> Result<()> {
        let is_wide = self.needs.declaration.scope == Scope::Cluster;
        let subject = format!("the making of a shared {}", self.needs.chart);
        for namespace in is_wide.then_some(COMMON_NAMESPACE).into_iter().chain([self.app.namespace.as_str()]) {
            let lease =
                LeaseName { namespace: namespace.into(), name: format!("rk.sharing.{}", label(self.needs.chart)) };
            locks.lock_named(engine, lease, &subject, patience(self.rollout.timeout)).await?;
        }
        Ok(())
    }

    async fn offers(&self, engine: &Engine) -> Result<Offers> {
        if self.needs.declaration.scope == Scope::Cluster {
            match Offers::list(engine.cluster(), None).await? {
                Ok(offers) => return Ok(offers),
                Err(error) => engine.events().warn(format!("looking for providers in this namespace only: {error}")),
            }
        }
        Offers::list(engine.cluster(), Some(&self.app.namespace)).await?.map_err(|error| {
            error.during("cannot look for a provider").hint(hint![Remedy::NoSharing, " installs a private copy"])
        })
    }

    /// The providers of the chart that fit, and the others with why not.
    async fn candidates(&self, engine: &Engine) -> Result<(Vec<Provider>, Vec<(ReleaseId, String)>)> {
        let offers = self.offers(engine).await?;
        offers.warn_of_unreadable(engine.events());
        let (mut fitting, mut unfit) = (Vec::new(), Vec::new());
        for offer in offers.readable().filter(|offer| offer.chart == self.needs.chart) {
            let release = offer.provider();
            match self.judge(engine.cluster(), offer, Tenure::New).await {
                Ok(Ok(provider)) => fitting.push(provider),
                Ok(Err(why)) => unfit.push((release, why)),
                Err(error) if error.kind() == ErrorKind::Forbidden && release.namespace != self.app.namespace => {
                    unfit.push((release, error.to_string()));
                }
                // To make a second provider for a passing fault would split the data.
                Err(error) => return Err(error),
            }
        }
        Ok((fitting, unfit))
    }
}

pub(super) async fn is_deployed(cluster: &Cluster, release: &ReleaseId) -> Result<bool> {
    Ok(History::read(cluster, release).await?.revisions().deployed().is_some())
}
