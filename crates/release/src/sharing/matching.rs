//! Finds the provider for one dependency, or prepares a new one.

use std::cmp::Reverse;
use std::time::Duration;

use rk_apply::DryRun;
use rk_chart::Chart;
use rk_template::Version;

use super::Scope;
use super::binding::Reference;
use super::offer::{self, Offer, Offers};
use super::provider::{Needs, Provider};
use super::values::Wishes;
use crate::deploy::{Intent, Prepared};
use crate::record::now;
use crate::run::{Run, limit};
use crate::{Deployment, Error, ErrorKind, Event, Result, Rollout, Sharing, Status};

/// Where installs in different namespaces agree on who makes a provider.
const COMMON_NAMESPACE: &str = "kube-system";
const MOST_NAMES: usize = 100;

/// A provider that an app is about to use. Unless this is a dry run, the run holds its Lease.
pub(crate) struct Joined {
    pub(super) offer: Offer,
    pub(super) provider: Provider,
    /// Its install, if it does not exist yet.
    pub(super) install: Option<Box<Prepared>>,
}

pub(super) struct Search<'a> {
    pub(super) run: &'a Run,
    pub(super) rollout: &'a Rollout,
    pub(super) dependency: &'a str,
    pub(super) needs: Needs<'a>,
}

impl Search<'_> {
    pub(super) fn say(&self, news: &str) {
        self.run.tell(Event::Sharing(&format!("{}: {news}", self.dependency)));
    }

    /// Another run may be waiting for a provider to be ready.
    fn patience(&self) -> Duration {
        limit(self.rollout.timeout).max(Duration::from_secs(60))
    }

    fn is_real(&self) -> bool {
        self.rollout.dry_run == DryRun::None
    }

    /// The provider behind `offer`, or why it will not do. `is_new` for an app that does not use it yet.
    async fn judge(&self, offer: &Offer, is_new: bool) -> Result<Result<Provider, String>> {
        let (here, declaration) = (self.run.namespace(), self.needs.declaration);
        let is_elsewhere = offer.provider().namespace != here;
        let unoffered = declaration.secret_keys.iter().find(|key| is_elsewhere && !offer.secret_keys.contains(key));
        let objection = match unoffered {
            _ if is_new && offer.is_withdrawn => "its offer is withdrawn".to_owned(),
            _ if !offer.admits(here) => format!("it is not offered to the namespace {here}"),
            _ if is_elsewhere && declaration.scope != Scope::Cluster => {
                "it is in another namespace, and the scope is not cluster".into()
            }
            Some(key) => format!("it does not offer the key {key} of its Secrets"),
            None => {
                let provider = Provider::behind(self.run, offer).await?;
                return Ok(provider.and_then(|provider| provider.misfit(self.needs).map_or(Ok(provider), Err)));
            }
        };
        Ok(Err(objection))
    }

    /// Locks one provider and looks at it, so that what is seen holds until the app's record is written.
    pub(super) async fn join(&self, release: &Reference, is_new: bool) -> Result<Result<Joined, String>> {
        let run = release.run(self.run)?;
        if self.is_real() {
            run.lock(self.patience()).await?;
        }
        let Some(offer) = Offer::get(&run).await? else {
            return Ok(Err(format!("it is not shared, or gone; `rk chart share {}` offers a release", release.name)));
        };
        Ok(self.judge(&offer, is_new).await?.map(|provider| Joined { offer, provider, install: None }))
    }

    /// Whether a provider's uninstall has at least begun.
    pub(super) async fn is_gone(&self, release: &Reference) -> Result<bool> {
        let history = release.run(self.run)?.history().await?;
        Ok(history.with(Status::Deployed).is_empty())
    }

    /// The best provider that fits. With none, this run is the only one that may make one.
    pub(super) async fn find(&self, wishes: &Wishes) -> Result<Option<Joined>> {
        let mut is_sole = !self.is_real();
        let mut passed_over = Vec::new();
        loop {
            let (mut fitting, misfits) = self.candidates().await?;
            fitting.retain(|provider| !passed_over.contains(&provider.release));
            fitting.sort_by_cached_key(|it| {
                let is_elsewhere = it.release.namespace != self.run.namespace();
                let version = Reverse(it.version.parse::<Version>().ok());
                (!wishes.unmet_by(it).0.is_empty(), is_elsewhere, version, it.release.to_string())
            });
            let joined = match fitting.first() {
                Some(best) => match self.join(&best.release, true).await? {
                    Ok(joined) => Some(joined),
                    // It changed while this run waited for its Lease.
                    Err(_) => {
                        best.release.run(self.run)?.unlock().await;
                        passed_over.extend(is_sole.then(|| best.release.clone()));
                        is_sole = self.exclude_other_makers().await?;
                        continue;
                    }
                },
                None if is_sole => None,
                None => {
                    is_sole = self.exclude_other_makers().await?;
                    continue;
                }
            };
            misfits.iter().for_each(|(release, why)| self.say(&format!("{release} does not fit: {why}")));
            for other in fitting.iter().skip(1) {
                self.say(&format!("{} fits too; --provider {}={0} would choose it", other.release, self.dependency));
            }
            return Ok(joined);
        }
    }

    async fn exclude_other_makers(&self) -> Result<bool> {
        let is_wide = self.needs.declaration.scope == Scope::Cluster;
        let subject = format!("the making of a shared {}", self.needs.chart);
        for namespace in is_wide.then_some(COMMON_NAMESPACE).into_iter().chain([self.run.namespace()]) {
            let key = (namespace.to_owned(), format!("rk.sharing.{}", label(self.needs.chart)));
            if self.is_real() {
                self.run.lock_named(key, &subject, self.patience()).await?;
            }
        }
        Ok(true)
    }

    async fn candidates(&self) -> Result<(Vec<Provider>, Vec<(Reference, String)>)> {
        let mut offers = None;
        if self.needs.declaration.scope == Scope::Cluster {
            let listed = Offers::list(self.run, None).await?;
            offers = listed
                .map_err(|error| self.run.warn(format!("looking for providers in this namespace only: {error}")))
                .ok();
        }
        let offers = match offers {
            Some(offers) => offers,
            None => Offers::list(self.run, Some(self.run.namespace())).await?.map_err(|error| {
                error.during("cannot look for a provider").hint("--no-sharing installs a private copy")
            })?,
        };
        offers.warn_of_unreadable(self.run);
        let (mut fitting, mut misfits) = (Vec::new(), Vec::new());
        for offer in offers.readable().filter(|offer| offer.chart == self.needs.chart) {
            match self.judge(offer, true).await {
                Ok(Ok(provider)) => fitting.push(provider),
                Ok(Err(why)) => misfits.push((offer.provider(), why)),
                // To make a second provider for a passing fault would split the data.
                Err(error)
                    if offer.provider().namespace == self.run.namespace() || error.kind() != ErrorKind::Forbidden =>
                {
                    return Err(error);
                }
                Err(error) => misfits.push((offer.provider(), error.to_string())),
            }
        }
        Ok((fitting, misfits))
    }

    /// Prepares the dependency's install as a release of its own. Those in `taken` are being made by this run.
    pub(super) async fn make(
        &self,
        app: &Deployment,
        chart: &Chart,
        wishes: &Wishes,
        taken: &[Reference],
    ) -> Result<Joined> {
        let (run, stale, since) = self.free_name(taken).await?;
        let mut deployment = Deployment::new(&run.name, chart.clone(), wishes.as_values())
            .rollout(app.effective_rollout())
            .description(format!("Installed as a shared dependency of {}", self.run.name))
            .labels([(offer::LABEL.to_owned(), "true".to_owned())].into())
            .replace(true)
            .create_namespace(app.create_namespace)
            .definitions(app.definitions)
            .check_schema(app.check_schema)
            .dns(app.dns)
            .sharing(Sharing::off());
        (deployment.post_renderer, deployment.since) = (app.post_renderer.clone(), Some(since.clone()));
        let during = |error: Error| error.during(format!("cannot make a provider for {}", self.dependency));
        let install = Prepared::new(&run, &deployment, Intent::Install).await.map_err(during)?;

        let provider = Provider::of(&run, &install.change.record)?;
        if let Some(why) = provider.misfit(self.needs) {
            let message = format!(
                "no provider fits {}, and neither would one made from the chart's own copy: {why}",
                self.dependency
            );
            return Err(Error::new(ErrorKind::Refused, message)
                .hint("bring the values in line with the sharing file, or install a private copy with --no-sharing"));
        }
        let mut offer = Offer::new(&run, &provider.chart, &since).replacing(stale.as_ref());
        let declaration = self.needs.declaration;
        (offer.is_made, offer.scope, offer.secret_keys) = (true, declaration.scope, declaration.secret_keys.clone());
        Ok(Joined { offer, provider, install: Some(install.into()) })
    }

    /// The first name that is free, or that holds only what a dead run left of a provider. With it, an offer that is
    /// there, and the time that tells the release from others of that name.
    async fn free_name(&self, taken: &[Reference]) -> Result<(Run, Option<Offer>, String)> {
        for number in 1..=MOST_NAMES {
            let suffix = if number == 1 { String::new() } else { format!("-{number}") };
            let run = self.run.on(
                self.run.namespace(),
                &format!("shared-{}{suffix}", label(self.needs.chart)),
                self.run.driver,
            )?;
            let is_deployed = async || Ok::<_, Error>(!run.history().await?.with(Status::Deployed).is_empty());
            if taken.contains(&Reference::of(&run)) || run.name == self.run.name || is_deployed().await? {
                continue;
            }
            if self.is_real() {
                run.lock(self.patience()).await?;
            }
            let (mut history, offer) = (run.history().await?, Offer::get(&run).await?);
            let consumers = match &offer {
                Some(offer) => offer.live_consumers(&run).await,
                None => Vec::new(),
            };
            // Apps that still point at a provider of this name must not get another in its place.
            if consumers.iter().any(|consumer| consumer.release != Reference::of(self.run)) {
                continue;
            }
            let Some(latest) = history.latest().map(|latest| latest.revision) else { return Ok((run, offer, now())) };
            let record = history.record(latest).await?;
            if let Some(offer) =
                offer.filter(|it| it.is_made && it.is_for(&record) && history.with(Status::Deployed).is_empty())
            {
                let since = offer.since.clone();
                return Ok((run, Some(offer), since));
            }
        }
        Err(Error::new(ErrorKind::Refused, format!("{MOST_NAMES} names for a shared {} are taken", self.needs.chart)))
    }
}

/// A chart's name as part of a release's.
fn label(chart: &str) -> String {
    let plain = chart.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_ascii_lowercase() } else { '-' });
    Some(plain.take(40).collect::<String>().trim_matches('-').to_owned())
        .filter(|it| !it.is_empty())
        .unwrap_or("chart".into())
}
