//! Upgrades and rolls back a provider that rk made along with the app that alone uses it.
//!
//! The app changes what it has brought, as with a private copy. It undoes nothing that others did to the provider,
//! whether an earlier consumer or a user by hand.

use futures::FutureExt;
use rk_apply::Cluster;
use rk_chart::{Chart, Values};
use rk_template::Version;
use serde_json::Value;

use super::binding::{Binding, Bindings, Supply};
use super::kept_data::has_same_major;
use super::making::provider_spec;
use super::matching::{Joined, Search, Tenure};
use super::names::digest;
use super::post_rendering;
use super::provider::Provider;
use super::wishes::{Path, Wishes};
use crate::change::{Change, Dependents, Draft};
use crate::deploy::Start;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::options::Reuse;
use crate::record::{Hook, Record, Status};
use crate::rollback;
use crate::spec::Spec;
use crate::state::Intent;
use crate::store::History;

/// The provider's change is complete before the app's begins, so what it drops must be there for the app's undo.
const DEPENDENTS: Dependents = Dependents { need_a_deployed_revision: true, need_dropped_data: true };

/// The charts and values that an app's revisions in effect have supplied to one provider.
pub(super) struct Supplies<'a> {
    records: &'a [Record],
    /// The oldest first.
    supplies: Vec<Supply>,
    /// Another of the app's dependencies uses it too.
    has_sibling: bool,
}

impl<'a> Supplies<'a> {
    pub(super) fn of(records: &'a [Record], dependency: &str, joined: &Joined) -> Result<Self> {
        let mut bindings = Bindings::in_all(records)?;
        bindings.retain(|it| it.provider == joined.provider.release);
        let has_sibling = bindings.iter().any(|it| it.dependency != dependency);
        let supplies = bindings.into_iter().filter_map(|it| it.supply).filter(|it| it.since == joined.offer.since);
        Ok(Self { records, supplies: supplies.collect(), has_sibling })
    }

    /// The one that the provider is at now; `None` if someone else has changed the provider since.
    fn current(&self, provider: &Provider) -> Option<&Supply> {
        self.supplies.iter().rfind(|supply| is_at(&provider.record, supply.revision))
    }

    /// Whether a run of the app has left the provider half changed.
    fn was_interrupted(&self, provider: &Provider) -> bool {
        provider.is_unsettled && self.records.iter().any(|record| record.status() != Status::Deployed)
    }

    /// The paths of the values that the app has set so far.
    fn paths(&self, wishes: &Wishes) -> Vec<Path> {
        // A revision without a supply still tells what its user gave.
        let given = self.records.iter().flat_map(|record| wishes.given_to(record));
        self.supplies.iter().flat_map(|supply| supply.paths.clone()).chain(given).collect()
    }

    /// Who brought the post-renderer that the provider went through, unless that was `app`.
    fn other_post_renderer<'p>(&self, provider: &'p Provider, app: &ReleaseId) -> Option<&'p str> {
        let has_had_one = self.supplies.iter().any(|supply| supply.has_post_renderer);
        post_rendering::supplier(&provider.record).filter(|supplier| !has_had_one || *supplier != app.to_string())
    }

    /// What the app's next revision brings to a provider that rk made.
    pub(super) fn next(&self, joined: &Joined, wishes: &Wishes, spec: &Spec) -> Option<Supply> {
        let before = joined.change.as_ref().map_or(&joined.provider, |change| &change.before);
        let current = if joined.install.is_some() { None } else { self.current(before) };
        let revision = match current {
            Some(supply) if joined.change.is_none() => supply.revision,
            _ => joined.provider.record.revision,
        };
        joined.offer.is_made.then(|| Supply {
            since: joined.offer.since.clone(),
            revision,
            base: current.map_or(before.record.revision, |it| it.base),
            version: wishes.copy.metadata().version().into(),
            digest: copy_digest(&wishes.copy, spec),
            paths: wishes.paths(),
            has_post_renderer: spec.post_renderer.is_some(),
        })
    }
}

/// What becomes of a provider when its app changes.
enum Course {
    Keep,
    /// The user would expect a change, and is told why there is none.
    KeepBecause(String),
    Change(Box<Draft>),
}

/// The provider that the app has used so far, with its upgrade if the app has one for it. `None` if it will not do.
pub(super) async fn upgrade(
    engine: &Engine,
    locks: &Locks,
    search: &Search<'_>,
    start: &Start,
    wishes: &Wishes,
    release: &ReleaseId,
) -> Result<Option<Joined>> {
    let Ok(joined) = search.reach(engine, locks, release, Tenure::Using).await? else { return Ok(None) };
    let engine = &engine.in_namespace(&release.namespace);
    let course = course_of_upgrade(engine, locks, search, start, wishes, &joined).await?;
    follow(engine, search, joined, course).await
}

async fn course_of_upgrade(
    engine: &Engine,
    locks: &Locks,
    search: &Search<'_>,
    start: &Start,
    wishes: &Wishes,
    joined: &Joined,
) -> Result<Course> {
    let (provider, past) = (&joined.provider, Supplies::of(&start.in_effect, search.dependency, joined)?);
    let (release, fits) = (&provider.release, provider.mismatch(search.needs).is_none());
    if !joined.offer.is_made || past.has_sibling || (!fits && search.rollout.move_dependencies) {
        return Ok(Course::Keep);
    }
    let changes = Changes::of(provider, &past, wishes, start.spec()).await?;
    // Only a rendering tells what a post-renderer makes of the provider this time, or whether it generates anything.
    let regenerates = start.spec().regenerate_secrets;
    if !changes.is_any() && start.spec().post_renderer.is_none() && !regenerates {
        return Ok(Course::Keep);
    }
    if !is_alone(engine, search, joined).await {
        let why = "other apps use it too, so it keeps its generated values";
        return Ok(if regenerates { Course::KeepBecause(why.into()) } else { Course::Keep });
    }
    if let Some(why) = changes.objection(provider, &past, wishes, fits) {
        return Ok(Course::KeepBecause(why));
    }

    let given = Value::from(provider.record.given_values()?);
    if let Some(supplier) = past.other_post_renderer(provider, search.app) {
        // Programs cannot be compared, but what they make of the provider's present values can.
        let is_same = start.spec().post_renderer.is_some() && {
            let again = draft(engine, locks, start, wishes, release, wishes.for_provider(given.clone())).await?;
            again.record.manifest() == provider.record.manifest()
        };
        if !is_same {
            let why = format!("it went through a post-renderer of {supplier}; pass the same, or upgrade it by hand");
            return Ok(Course::KeepBecause(why));
        }
    }
    let draft = draft(engine, locks, start, wishes, release, wishes.over(given, &changes.withdrawn)).await?;
    let has_new_hooks =
        || !draft.record.hooks().iter().map(Hook::manifest).eq(provider.record.hooks().iter().map(Hook::manifest));
    if !changes.is_any() && draft.record.manifest() == provider.record.manifest() && !(regenerates && has_new_hooks()) {
        return Ok(Course::Keep);
    }
    Ok(Course::Change(draft.into()))
}

/// The next revision of `provider`, from the copy of the chart that the `app` has.
async fn draft(
    engine: &Engine,
    locks: &Locks,
    app: &Start,
    wishes: &Wishes,
    provider: &ReleaseId,
    values: Values,
) -> Result<Draft> {
    let spec = Spec {
        values,
        reuse: Reuse::Nothing,
        regenerate_secrets: app.spec().regenerate_secrets,
        description: format!("Upgraded along with {}", app.release().name),
        ..provider_spec(app.release(), app.spec(), wishes)
    };
    let drafted = async {
        let start = Start::open(engine, locks, provider, &spec, Intent::Upgrade).await?;
        start.draft(engine, post_rendering::noted(app.release(), &spec)).await
    };
    drafted.boxed().await.map_err(|error| error.during(format!("cannot upgrade the provider {provider}")))
}

/// The provider of the `binding` that a rollback brings back, with its own rollback if the app has changed it since.
/// `None` if it will not do.
pub(super) async fn roll_back(
    engine: &Engine,
    locks: &Locks,
    search: &Search<'_>,
    binding: &Binding,
    in_effect: &[Record],
) -> Result<Option<Joined>> {
    let Ok(joined) = search.reach(engine, locks, &binding.provider, Tenure::Using).await? else { return Ok(None) };
    let engine = &engine.in_namespace(&binding.provider.namespace);
    let course = course_of_rollback(engine, locks, search, binding, in_effect, &joined).await?;
    follow(engine, search, joined, course).await
}

async fn course_of_rollback(
    engine: &Engine,
    locks: &Locks,
    search: &Search<'_>,
    binding: &Binding,
    in_effect: &[Record],
    joined: &Joined,
) -> Result<Course> {
    let (provider, past) = (&joined.provider, Supplies::of(in_effect, search.dependency, joined)?);
    if !joined.offer.is_made || past.has_sibling {
        return Ok(Course::Keep);
    }
    let Some(now) = past.current(provider) else { return Ok(Course::Keep) };
    let then = binding.supply.as_ref().filter(|then| (&then.since, then.base) == (&now.since, now.base));
    let target = then.map_or(now.base, |then| then.revision);
    if is_at(&provider.record, target) && !past.was_interrupted(provider) {
        return Ok(Course::Keep);
    }
    if !is_alone(engine, search, joined).await {
        return Ok(Course::KeepBecause("other apps use it too".into()));
    }

    let release = &binding.provider;
    let rollout = search.rollout.clone().rollback_description(format!("Rolled back along with {}", search.app.name));
    let drafted = async {
        let stored = stored_as(engine.cluster(), release, target).await?;
        rollback::requested(engine, locks, release, Some(stored), &rollout).await
    };
    let mut draft = drafted.await.map_err(|error| error.during(format!("cannot roll back the provider {release}")))?;
    draft.record.info.rollback_revision = Some(target);
    Ok(Course::Change(draft.into()))
}

/// `None` if the provider stays as it is, and does not fit the app.
async fn follow(engine: &Engine, search: &Search<'_>, joined: Joined, course: Course) -> Result<Option<Joined>> {
    match course {
        Course::Change(draft) => return changed(engine, search, joined, *draft).await.map(Some),
        Course::KeepBecause(why) => {
            search.say(engine.events(), format!("the provider {} stays as it is: {why}", joined.provider.release));
        }
        Course::Keep => {}
    }
    Ok(joined.provider.mismatch(search.needs).is_none().then_some(joined))
}

/// What an upgrade of the app would change in its provider.
struct Changes {
    /// The app's copy of the chart is not the one that it had before, or its version is above the provider's.
    has_chart: bool,
    /// The values that the app sets, and the provider has otherwise.
    differing: Vec<Path>,
    /// The values that the app no longer sets.
    withdrawn: Vec<Path>,
    was_interrupted: bool,
}

impl Changes {
    async fn of(provider: &Provider, past: &Supplies<'_>, wishes: &Wishes, spec: &Spec) -> Result<Self> {
        let digest = copy_digest(&wishes.copy, spec);
        let has_other_copy = past.supplies.iter().any(|supply| supply.digest != digest);
        let unmet = wishes.unmet_by(provider).await;
        let mut differing = unmet.differing;
        for global in unmet.unused {
            if wishes.is_read(&global, provider).await {
                differing.push(global);
            }
        }
        Ok(Self {
            has_chart: has_other_copy || versions(wishes, provider).is_some_and(|(own, its)| own > its),
            differing,
            withdrawn: wishes.withdrawn(
                past.paths(wishes),
                past.records,
                &Value::from(provider.record.given_values()?),
            ),
            was_interrupted: past.was_interrupted(provider),
        })
    }

    fn is_any(&self) -> bool {
        self.has_chart || self.was_interrupted || !self.differing.is_empty() || !self.withdrawn.is_empty()
    }

    /// Why the upgrade would undo what others did, or do more than the app's user asked for.
    fn objection(&self, provider: &Provider, past: &Supplies<'_>, wishes: &Wishes, fits: bool) -> Option<String> {
        let (own, its) = (wishes.copy.metadata().version(), provider.version.as_str());
        let is_the_apps = own == its || past.supplies.iter().any(|supply| supply.version == its);
        if !is_the_apps && versions(wishes, provider).is_none_or(|(own, its)| own < its) {
            return Some(format!("its chart {its} is newer than this app's copy, {own}"));
        }
        // Another major version may not open the data, and this app's user has never seen a step from the provider's.
        let has_its_major = |version: &str| has_same_major(version, its);
        if fits && !has_its_major(own) && !past.supplies.iter().any(|supply| has_its_major(&supply.version)) {
            return Some(format!("its chart {its} has another major version than this app's copy, {own}"));
        }
        let (mut overridden, set) = (self.differing.clone(), past.paths(wishes));
        overridden.retain(|path| {
            past.records.iter().all(|record| wishes.is_as_in(record, path))
                || (set.contains(path) && !past.records.iter().any(|record| wishes.was_met(record, path, provider)))
        });
        (past.current(provider).is_none() && !overridden.is_empty()).then(|| {
            let names = wishes.names(&overridden);
            format!("someone else has changed {names}; upgrade once with the provider's value, and then with yours")
        })
    }
}

async fn is_alone(engine: &Engine, search: &Search<'_>, joined: &Joined) -> bool {
    joined.offer.live_consumers(engine).await.iter().all(|consumer| consumer.release == *search.app)
}

/// `joined` as it will be after `draft`.
async fn changed(engine: &Engine, search: &Search<'_>, joined: Joined, draft: Draft) -> Result<Joined> {
    let release = joined.provider.release.clone();
    let provider = Provider::of(&release, &draft.record)?;
    if let Some(why) = provider.mismatch(search.needs) {
        let message = format!("changed along with this app, the provider {release} would not fit it: {why}");
        return Err(Error::new(ErrorKind::Refused, message).hint("bring the values in line with the sharing file"));
    }
    let change = Change::prepare(engine, draft, DEPENDENTS).await;
    let change = change.map_err(|error| error.during(format!("cannot change the provider {release}")))?;
    Ok(joined.changed(provider, change))
}

/// Whether `record` is that revision, or a rollback to it.
fn is_at(record: &Record, revision: u32) -> bool {
    record.revision == revision || record.rollback_revision() == Some(revision)
}

/// The history may have been trimmed to a rollback that has the content of `revision`.
async fn stored_as(cluster: &Cluster, release: &ReleaseId, revision: u32) -> Result<u32> {
    let mut history = History::read(cluster, release).await?;
    for number in history.revisions().numbers().into_iter().filter(|number| *number >= revision) {
        if history.record(number).await.is_ok_and(|record| is_at(&record, revision)) {
            return Ok(number);
        }
    }
    Ok(revision)
}

/// Those of the app's copy and of the provider.
fn versions(wishes: &Wishes, provider: &Provider) -> Option<(Version, Version)> {
    wishes.copy.metadata().version().parse().ok().zip(provider.version.parse().ok())
}

fn copy_digest(copy: &Chart, spec: &Spec) -> String {
    fn of_chart(chart: &Chart) -> String {
        let files = chart.templates().chain(chart.files()).map(|file| digest([file.name().as_bytes(), file.data()]));
        let mut parts: Vec<_> = files.chain(chart.subcharts().iter().map(of_chart)).collect();
        // A folder and its archive list their files in different orders.
        parts.sort();
        digest(parts.into_iter().chain([chart.metadata().version().into(), chart.default_values().to_string()]))
    }
    digest([of_chart(copy), spec.post_renderer.is_some().to_string()])
}
