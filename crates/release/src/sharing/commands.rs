//! Offering a release, withdrawing it, and listing the providers.

use std::time::Duration;

use super::Scope;
use super::offer::{LABEL, Offer, Offers};
use super::provider::Provider;
use crate::options::setters;
use crate::run::Run;
use crate::{Error, ErrorKind, Releases, Result, Status};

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

impl Releases {
    /// Offers a deployed release as a provider, or changes its terms. It then stays when its last consumer goes.
    pub async fn share(&self, name: &str, terms: &Terms) -> Result<()> {
        let run = Run::new(self, name, "share")?;
        run.finish(share(&run, terms).await).await
    }

    /// Withdraws a provider's offer. Gives the namespace and name of each consumer, which goes on using it.
    pub async fn unshare(&self, name: &str) -> Result<Vec<(String, String)>> {
        let run = Run::new(self, name, "unshare")?;
        run.finish(unshare(&run).await).await
    }

    /// The providers of this namespace, or of all.
    pub async fn shared(&self, within: Scope) -> Result<Vec<Provided>> {
        let run = Run::new(self, "shared", "list")?;
        let offers = Offers::list(self, (within == Scope::Namespace).then(|| run.namespace())).await??;
        offers.warn_of_unreadable(self);
        let mut all = Vec::new();
        for offer in offers.readable() {
            let mut offer = offer.clone();
            offer.consumers = offer.live_consumers(&run).await.into_iter().map(|consumer| consumer.release).collect();
            offer.consumers.sort_by_key(ToString::to_string);
            match Provider::behind(&run, &offer).await.unwrap_or_else(|error| Err(error.to_string())) {
                Ok(provider) if !offer.is_withdrawn || !offer.consumers.is_empty() => {
                    all.push(Provided { offer, provider })
                }
                Err(why) if !offer.consumers.is_empty() => {
                    let names: Vec<_> = offer.consumers.iter().map(ToString::to_string).collect();
                    self.warn(format!("{} is used by {}, but {why}", offer.provider(), names.join(", ")));
                }
                _ => {}
            }
        }
        Ok(all)
    }
}

async fn share(run: &Run, terms: &Terms) -> Result<()> {
    if terms.scope != Scope::Cluster && !(terms.namespaces.is_empty() && terms.secret_keys.is_empty()) {
        return Err(Error::new(ErrorKind::Input, "namespaces and keys are offered to other namespaces only")
            .hint("pass --scope cluster"));
    }
    run.lock(PATIENCE).await?;
    let mut history = run.history().await?;
    let status = history.latest().ok_or_else(|| run.not_found())?.status;
    let refuse = |why: String| Error::new(ErrorKind::Refused, format!("{:?} cannot be shared: {why}", run.name));
    let deployed =
        history.with(Status::Deployed).pop().ok_or_else(|| refuse(format!("it is {status}, and not deployed")))?;
    let mut record = history.record(deployed).await?;
    let provider = Provider::of(run, &record)?;
    if provider.services.is_empty() {
        return Err(refuse("it exposes no Service".into()));
    }

    let earlier = Offer::get(run).await?;
    let mut offer =
        Offer::new(run, &provider.chart, record.first_deployed().unwrap_or_default()).replacing(earlier.as_ref());
    // Also those of a release that this one replaces, since they point at its name.
    offer.consumers = earlier.map(|earlier| earlier.consumers).unwrap_or_default();
    (offer.scope, offer.namespaces, offer.secret_keys) =
        (terms.scope, terms.namespaces.clone(), terms.secret_keys.clone());
    for consumer in offer.live_consumers(run).await.iter().filter(|it| !offer.admits(&it.release.namespace)) {
        run.warn(format!(
            "{} uses it from a namespace that is no longer allowed, and cannot be upgraded",
            consumer.release
        ));
    }
    offer.save(run).await?;
    match record.labels.insert(LABEL.into(), "true".into()) {
        None => run.update(&mut history, &mut record).await,
        Some(_) => Ok(()),
    }
}

async fn unshare(run: &Run) -> Result<Vec<(String, String)>> {
    run.lock(PATIENCE).await?;
    let not_shared = || Error::new(ErrorKind::NotFound, format!("{:?} is not shared in {}", run.name, run.namespace()));
    let mut offer = Offer::get(run).await?.ok_or_else(not_shared)?;
    offer.consumers = offer.live_consumers(run).await.into_iter().map(|consumer| consumer.release).collect();
    offer.is_withdrawn = true;
    if offer.consumers.is_empty() { offer.delete(run).await } else { offer.save(run).await }?;
    Ok(offer.consumers.into_iter().map(|release| (release.namespace, release.name)).collect())
}
