//! Offering a release, withdrawing it, and listing the providers.

use std::time::Duration;

use rk_core::{Remedy, hint};

use super::declaration::Scope;
use super::offer::{Consumer, LABEL, Offer, Offers};
use super::provider::Provider;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::options::setters;
use crate::store::History;

/// Joining or leaving a provider takes its Lease for a moment.
const PATIENCE: Duration = Duration::from_secs(30);

/// On what terms a release is shared. By default that is within its namespace.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Terms {
    scope: Scope,
    namespaces: Vec<String>,
    secret_keys: Vec<String>,
}

impl Terms {
    setters! {
        /// Whether other namespaces may use it.
        scope: Scope,
        /// In cluster scope: only these other namespaces, unless there are none.
        namespaces: Vec<String>,
        /// In cluster scope: the keys of its Secrets that other namespaces may copy.
        secret_keys: Vec<String>,
    }
}

/// A provider and its consumers.
#[derive(Clone)]
pub struct Provided {
    offer: Offer,
    provider: Provider,
}

impl Provided {
    /// The release's name.
    pub fn name(&self) -> &str {
        &self.provider.release.name
    }

    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        &self.provider.release.namespace
    }

    /// Its chart's name.
    pub fn chart(&self) -> &str {
        &self.provider.chart
    }

    /// Its chart's version.
    pub fn version(&self) -> &str {
        &self.provider.version
    }

    /// The images of its containers.
    pub fn images(&self) -> impl Iterator<Item = &str> {
        self.provider.images.iter().map(String::as_str)
    }

    /// The namespace and name of each release that uses it.
    pub fn consumers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.offer.consumers.iter().map(|release| (release.namespace.as_str(), release.name.as_str()))
    }

    /// How far it is offered; `None` once it is withdrawn.
    pub fn scope(&self) -> Option<Scope> {
        (!self.offer.is_withdrawn).then_some(self.offer.scope)
    }

    /// Whether rk made it, and will uninstall it with its last consumer.
    pub fn is_made(&self) -> bool {
        self.offer.is_made
    }
}

impl std::fmt::Debug for Provided {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Provided").field("release", &self.provider.release).finish_non_exhaustive()
    }
}

pub(crate) async fn list(engine: &Engine, within: Scope) -> Result<Vec<Provided>> {
    let cluster = engine.cluster();
    let offers = Offers::list(cluster, (within == Scope::Namespace).then(|| cluster.namespace())).await??;
    offers.warn_of_unreadable(engine.events());
    let mut all = Vec::new();
    for offer in offers.readable() {
        let mut consumers: Vec<_> = offer.live_consumers(engine).await.into_iter().map(|it| it.release).collect();
        consumers.sort_by_key(ToString::to_string);
        match Provider::behind(cluster, offer).await.unwrap_or_else(|error| Err(error.to_string())) {
            Ok(provider) if !offer.is_withdrawn || !consumers.is_empty() => {
                all.push(Provided { offer: Offer { consumers, ..offer.clone() }, provider });
            }
            Err(why) if !consumers.is_empty() => {
                let names: Vec<_> = consumers.iter().map(ToString::to_string).collect();
                engine.events().warn(format!("{} is used by {}, but {why}", offer.provider(), names.join(", ")));
            }
            _ => {}
        }
    }
    Ok(all)
}

pub(crate) async fn share(engine: &Engine, locks: &Locks, release: &ReleaseId, terms: &Terms) -> Result<()> {
    if terms.scope != Scope::Cluster && !(terms.namespaces.is_empty() && terms.secret_keys.is_empty()) {
        return Err(Error::new(ErrorKind::Input, "namespaces and keys are offered to other namespaces only")
            .hint(hint!["pass ", Remedy::ClusterScope]));
    }
    locks.lock(engine, release, PATIENCE).await?;
    let mut history = History::read(engine.cluster(), release).await?;
    let revisions = history.revisions();
    let status = revisions.latest().ok_or_else(|| release.not_found())?.status;
    let refuse = |why: String| Error::new(ErrorKind::Refused, format!("{:?} cannot be shared: {why}", release.name));
    let deployed = revisions.deployed().ok_or_else(|| refuse(format!("it is {status}, and not deployed")))?;
    let mut record = history.record(deployed).await?;
    let provider = Provider::of(release, &record)?;
    if provider.services.is_empty() {
        return Err(refuse("it exposes no Service".into()));
    }

    let earlier = Offer::get(engine.cluster(), release).await?;
    let offer = Offer {
        // Also those of a release that this one replaces, since they point at its name.
        consumers: earlier.as_ref().map(|earlier| earlier.consumers.clone()).unwrap_or_default(),
        scope: terms.scope,
        namespaces: terms.namespaces.clone(),
        secret_keys: terms.secret_keys.clone(),
        ..Offer::new(release, &provider.chart, record.first_deployed().unwrap_or_default(), earlier.as_ref())
    };
    for Consumer { release, .. } in offer.live_consumers(engine).await {
        if !offer.admits(&release.namespace) {
            let warning =
                format!("{release} uses it from a namespace that is no longer allowed, and cannot be upgraded");
            engine.events().warn(warning);
        }
    }
    offer.save(engine.cluster()).await?;
    if record.labels.insert(LABEL.into(), "true".into()).is_none() {
        history.update(&mut record).await?;
    }
    Ok(())
}

/// Gives the consumers.
pub(crate) async fn unshare(engine: &Engine, locks: &Locks, release: &ReleaseId) -> Result<Vec<ReleaseId>> {
    locks.lock(engine, release, PATIENCE).await?;
    let Some(offer) = Offer::get(engine.cluster(), release).await? else {
        let message = format!("{:?} is not shared in {}", release.name, release.namespace);
        return Err(Error::new(ErrorKind::NotFound, message));
    };
    let consumers = offer.live_consumers(engine).await.into_iter().map(|consumer| consumer.release).collect();
    let offer = Offer { consumers, is_withdrawn: true, ..offer };
    if offer.consumers.is_empty() {
        offer.delete(engine.cluster()).await?;
    } else {
        offer.save(engine.cluster()).await?;
    }
    Ok(offer.consumers)
}
