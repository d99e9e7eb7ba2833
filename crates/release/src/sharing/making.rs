//! Prepares a new provider for one dependency, under a name that is free.

use rk_core::{Diagnostic, Remedy, hint};

use super::declaration::Declaration;
use super::kept_data::KeptData;
use super::matching::{Joined, Search, Tenure, is_deployed};
use super::names::label;
use super::offer::{LABEL, Offer};
use super::post_rendering;
use super::provider::Provider;
use super::wishes::Wishes;
use crate::change::{Change, Dependents};
use crate::deploy::{Overrides, Start};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::record::now;
use crate::spec::Spec;
use crate::state::Intent;
use crate::store::History;

const MOST_NAMES: usize = 100;

/// A name under which a provider can be made.
struct Vacancy {
    release: ReleaseId,
    /// What a dead run, or an earlier release of this name, has left.
    stale: Option<Offer>,
    /// The time that tells the release from others of its name.
    since: String,
}

impl Search<'_> {
    /// Prepares the dependency's install as a release of its own. Those in `taken` are being made by this run.
    pub(super) async fn make(&self, engine: &Engine, locks: &Locks, spec: Spec, taken: &[ReleaseId]) -> Result<Joined> {
        let vacancy = self.vacancy(engine, locks, spec.chart.metadata().version(), taken).await?;
        self.make_in(engine, locks, spec, vacancy).await
    }

    async fn make_in(&self, engine: &Engine, locks: &Locks, spec: Spec, vacancy: Vacancy) -> Result<Joined> {
        let Vacancy { release, stale, since } = vacancy;
        let prepared = async {
            let start = Start::open(engine, locks, &release, &spec, Intent::Replace).await?;
            let draft = start
                .draft(engine, Overrides { installed: Some(since.clone()), ..post_rendering::noted(self.app, &spec) })
                .await?;
            Change::prepare(engine, draft, Dependents::default()).await
        };
        let during = |error: Error| error.during(format!("cannot make a provider for {}", self.dependency));
        let install = prepared.await.map_err(during)?;

        let provider = Provider::of(&release, &install.draft().record)?;
        if let Some(why) = provider.mismatch(self.needs) {
            let message = format!(
                "no provider fits {}, and neither would one made from the chart's own copy: {why}",
                self.dependency
            );
            return Err(Error::new(ErrorKind::Refused, message).hint(hint![
                "bring the values in line with the sharing file, or install a private copy with ",
                Remedy::NoSharing
            ]));
        }
        let Declaration { scope, secret_keys, .. } = self.needs.declaration;
        let offer = Offer {
            is_made: true,
            scope: *scope,
            secret_keys: secret_keys.clone(),
            ..Offer::new(&release, &provider.chart, &since, stale.as_ref())
        };
        Ok(Joined { install: Some(install.into()), ..Joined::as_it_is(offer, provider) })
    }

    /// The first name that is vacant, and has no data that a chart of this `version` may not open.
    async fn vacancy(&self, engine: &Engine, locks: &Locks, version: &str, taken: &[ReleaseId]) -> Result<Vacancy> {
        let kept = KeptData::of(engine.cluster(), &self.app.namespace, self.needs.chart).await?;
        for name in self.names() {
            let release = self.app.resolve(&name)?;
            if taken.contains(&release) {
                continue;
            }
            let Some(vacancy) = self.vacancy_of(engine, locks, &release).await? else { continue };
            match kept.objection(&name, version) {
                Some(why) => self.say(engine.events(), format!("{release} is not made again: {why}")),
                None => return Ok(vacancy),
            }
        }
        Err(Error::new(ErrorKind::Refused, format!("{MOST_NAMES} names for a shared {} are taken", self.needs.chart)))
    }

    /// Those that rk gives to providers of the chart.
    fn names(&self) -> impl Iterator<Item = String> + use<> {
        let first = format!("shared-{}", label(self.needs.chart));
        (1..=MOST_NAMES).map(move |number| if number == 1 { first.clone() } else { format!("{first}-{number}") })
    }

    /// `None` unless the name is free, or holds only what a dead run left of a provider.
    async fn vacancy_of(&self, engine: &Engine, locks: &Locks, release: &ReleaseId) -> Result<Option<Vacancy>> {
        let (cluster, release) = (engine.cluster(), release.clone());
        if release == *self.app || is_deployed(cluster, &release).await? {
            return Ok(None);
        }
        self.lock(engine, locks, &release).await?;
        let (mut history, stale) = (History::read(cluster, &release).await?, Offer::get(cluster, &release).await?);
        // Apps that still point at a provider of this name must not get another in its place.
        if let Some(offer) = &stale
            && offer.live_consumers(engine).await.iter().any(|consumer| consumer.release != *self.app)
        {
            return Ok(None);
        }
        if history.revisions().latest().is_none() {
            return Ok(Some(Vacancy { release, stale, since: now() }));
        }
        let latest = history.latest_record().await?;
        let stale = stale.filter(|it| it.is_made && it.is_for(&latest) && history.revisions().deployed().is_none());
        Ok(stale.map(|offer| Vacancy { release, since: offer.since.clone(), stale: Some(offer) }))
    }

    /// Joins the provider that has the app's data, or makes it again over what it has left. The inner error says why
    /// neither can be done.
    pub(super) async fn return_to(
        &self,
        engine: &Engine,
        locks: &Locks,
        release: &ReleaseId,
        spec: Spec,
    ) -> Result<Result<Joined, Diagnostic>> {
        let can_make = release.namespace == self.app.namespace && self.names().any(|name| name == release.name);
        match Offer::get(engine.cluster(), release).await {
            Ok(Some(_)) => {}
            Ok(None) if can_make => self.exclude_other_makers(engine, locks).await?,
            Ok(None) => return Ok(Err(Diagnostic::new("it is not shared, or gone"))),
            Err(error) if error.kind() == ErrorKind::Forbidden => return Ok(Err(error.to_string().into())),
            Err(error) => return Err(error),
        }
        let mut why = match self.join(engine, locks, release, Tenure::New).await? {
            Ok(joined) => return Ok(Ok(joined)),
            Err(why) => why,
        };
        if can_make && let Some(vacancy) = self.vacancy_of(engine, locks, release).await? {
            let kept = KeptData::of(engine.cluster(), &release.namespace, self.needs.chart).await?;
            match kept.objection(&release.name, spec.chart.metadata().version()) {
                Some(objection) => why = objection.into(),
                None => {
                    self.say(engine.events(), format!("only {release} fits, since it has kept the account's data"));
                    return self.make_in(engine, locks, spec, vacancy).await.map(Ok);
                }
            }
        }
        locks.unlock(release).await;
        Ok(Err(why))
    }
}

/// A provider is installed with those of its `app`'s settings that are not about the app's own chart.
pub(super) fn provider_spec(app: &ReleaseId, of_app: &Spec, wishes: &Wishes) -> Spec {
    Spec {
        rollout: of_app.effective_rollout(),
        description: format!("Installed as a shared dependency of {}", app.name),
        labels: [(LABEL.to_owned(), "true".to_owned())].into(),
        create_namespace: of_app.create_namespace,
        definitions: of_app.definitions,
        check_schema: of_app.check_schema,
        dns: of_app.dns,
        post_renderer: of_app.post_renderer.clone(),
        ..Spec::new(wishes.copy.clone(), wishes.as_values())
    }
}
