//! Decides for each dependency of an app whether it is shared, and with whom.

use futures::FutureExt;
use rk_apply::Cluster;
use rk_chart::{Chart, Dependency, Values};
use rk_core::{Remedy, hint};
use serde_json::{Map, Value, json};

use super::account::{Account, Login};
use super::binding::{ANNOTATION, Binding, Bindings, FORMAT, Prior};
use super::declaration::{Declaration, Needs};
use super::following::{self, Supplies};
use super::making::provider_spec;
use super::matching::{Joined, Search, Tenure, is_deployed};
use super::moves::{Usage, account_is_elsewhere, guard_account, guard_moves, no_longer_fits};
use super::settings::Sharing;
use super::wishes::{Unmet, Wishes};
use super::{overriding, post_rendering, public_values};
use crate::deploy::{Overrides, Start};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Events};
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::record::{Inputs, Record, StandIns};
use crate::spec::Spec;
use crate::state::Action;

#[derive(Default)]
pub(crate) struct Arrangement {
    pub(super) providers: Vec<Joined>,
    /// The providers that the app has used so far, and no longer does.
    pub(super) left: Vec<ReleaseId>,
    /// Those that have to be set up.
    pub(super) accounts: Vec<Account>,
    bindings: Vec<Binding>,
    stand_ins: Vec<StandIn>,
    /// What the app's chart sets for each shared subchart.
    subcharts: Map<String, Value>,
    /// The values that switch on the dependencies which stay private.
    private_switches: Vec<String>,
    /// Documents for the app's manifest, with the credentials of providers in other namespaces.
    copies: String,
    /// The secrets among the providers' values.
    secrets: Vec<String>,
    /// For the revision of a release that is a provider itself.
    annotations: Vec<(&'static str, String)>,
}

/// What an app gets in place of a shared dependency.
struct StandIn {
    values: Map<String, Value>,
    /// The value that would switch the dependency on; empty if there is none.
    switch: String,
}

/// A dependency that is to be shared.
struct Wanted<'a> {
    dependency: &'a Dependency,
    declaration: Declaration,
    /// The declaration is not the chart's own, and holds for later upgrades too.
    is_remembered: bool,
}

impl Arrangement {
    /// Finds and locks the providers, and prepares the installs of new ones.
    pub(crate) async fn decide(engine: &Engine, locks: &Locks, start: &Start, sharing: &Sharing) -> Result<Self> {
        let earlier = Bindings::in_all(&start.in_effect)?;
        let mut wanted = wanted(&start.spec().chart, sharing, &earlier)?;
        let mut arrangement = Self { annotations: post_rendering::own_annotations(start), ..Self::default() };
        if wanted.is_empty() && earlier.is_empty() {
            return Ok(arrangement);
        }

        let effective = start.inputs.chart.effective(&start.inputs.values)?;
        let enabled = effective.metadata().dependencies();
        wanted.retain(|wanted| enabled.iter().any(|it| it.key() == wanted.dependency.key()));
        // Every run takes its Leases in this order.
        wanted.sort_by_key(|wanted| wanted.dependency.name());
        for wanted in wanted {
            let named = sharing.providers.get(wanted.dependency.key()).map(String::as_str);
            arrangement.add(engine, locks, start, wanted, named).boxed().await?;
        }

        let bindings = &arrangement.bindings;
        if !sharing.is_off && !start.spec().rollout.move_dependencies {
            guard_moves(Action::Upgrade, &usages(start, enabled, bindings, &earlier, sharing), &start.in_effect)?;
        }
        let is_private = |it: &&Dependency| bindings.iter().all(|binding| binding.dependency != it.key());
        let private_switches = enabled.iter().filter(is_private).map(switch_of).collect();
        let mut left = Vec::new();
        for Binding { dependency, provider, .. } in earlier {
            if bindings.iter().all(|it| it.provider != provider) && !left.contains(&provider) {
                engine.events().tell(Event::Sharing(&hint![format!("{dependency}: leaving {provider}")]));
                left.push(provider);
            }
        }
        Ok(Self { left, private_switches, ..arrangement })
    }

    /// How the app is rendered and stored in this arrangement.
    pub(crate) fn overrides(&self, given: &Inputs) -> Result<Overrides> {
        if self.bindings.is_empty() && self.left.is_empty() {
            return Ok(Overrides { annotations: self.annotations.clone(), ..Overrides::default() });
        }
        let stored = Bindings { version: FORMAT, bindings: self.bindings.clone(), left: self.left.clone() };
        let (mut annotations, mut inputs) = (self.annotations.clone(), None);
        annotations.push((ANNOTATION, json!(stored).to_string()));
        if !self.bindings.is_empty() {
            inputs = Some(self.with_stand_ins(given)?);
            let stand_ins = StandIns::new(self.stand_in_values(), self.subcharts.clone());
            annotations.push((StandIns::ANNOTATION, json!(stand_ins).to_string()));
        }
        Ok(Overrides {
            inputs,
            external_dependencies: self.bindings.iter().map(|binding| binding.dependency.clone()).collect(),
            external_secrets: self.secrets.clone(),
            annotations,
            documents: self.copies.clone(),
            installed: None,
        })
    }

    /// What the app gets in place of the shared subcharts.
    fn stand_in_values(&self) -> Map<String, Value> {
        let mut all = Values::new();
        self.stand_ins.iter().for_each(|stand_in| all.add_beneath(stand_in.values.clone()));
        all.merged().as_object().cloned().unwrap_or_default()
    }

    /// Silences the shared subcharts, and gives the app their stand-ins.
    fn with_stand_ins(&self, given: &Inputs) -> Result<Inputs> {
        let keys: Vec<_> = self.bindings.iter().map(|binding| binding.dependency.as_str()).collect();
        let mut values = given.values.clone();
        let chart = given.chart.with_silent_dependencies(&keys, &values)?;
        for StandIn { values: stand_in, switch } in &self.stand_ins {
            values.add_beneath(stand_in.clone());
            // Apps go by the switch to tell whether they have a copy of their own. It stays on if a private dependency
            // goes by it as well.
            if !switch.is_empty() && !self.private_switches.contains(switch) {
                let keys = switch.rsplit('.').take(rk_yaml::MAX_DEPTH);
                if let Value::Object(off) = keys.fold(json!(false), |inner, key| json!({key: inner})) {
                    values.add_json(off);
                }
            }
        }
        Ok(Inputs { chart: chart.into(), values })
    }

    /// `named` is the provider that the user chose.
    async fn add(
        &mut self,
        engine: &Engine,
        locks: &Locks,
        start: &Start,
        wanted: Wanted<'_>,
        named: Option<&str>,
    ) -> Result<()> {
        let (Wanted { dependency, declaration, is_remembered }, app) = (wanted, start.release());
        let range = declaration.version.as_deref().unwrap_or(dependency.version()).to_owned();
        let needs = Needs { chart: dependency.name(), range: &range, declaration: &declaration };
        let search = Search { app, rollout: &start.spec().rollout, dependency: dependency.key(), needs };
        let wishes = Wishes::new(&start.spec().chart, &start.inputs.values, dependency, &declaration)?;
        let Some(mut joined) = self.choose(engine, locks, &search, start, &wishes, named).await? else { return Ok(()) };
        if let Some(earlier) = self.providers.iter().find(|it| it.provider.release == joined.provider.release) {
            joined.provider = earlier.provider.clone();
        }
        if declaration.account.is_some() {
            joined.provider.prefer_primary();
        }
        let provider = &joined.provider;
        if joined.install.is_none() {
            check_wishes(engine.events(), dependency.key(), &wishes, &joined).await?;
        }
        search.say(engine.events(), joined.news());

        let mut data = json!({"Release": search.described_app()});
        if declaration.account.is_some() {
            data["Shared"] = provider.described(&[]);
            data["Account"] = Login::of(app, dependency.key()).described();
        } else {
            data["Shared"] = provider.described(&self.secrets(engine.cluster(), app, &joined, &declaration).await?);
        }
        let values = declaration.filled(&data)?;
        let (given, host) = (start.inputs.values.merged(), data["Shared"]["Host"].as_str().unwrap_or_default());
        overriding::check(engine.events(), &declaration, &values.clone().into(), given, host)?;
        self.subcharts.insert(dependency.key().into(), start.spec().chart.default_values()[dependency.key()].clone());
        self.accounts.extend(Account::wanted(engine, &search, &joined, &start.in_effect).await?);
        let supply = Supplies::of(&start.in_effect, dependency.key(), &joined)?.next(&joined, &wishes, start.spec());
        self.secrets.extend(public_values::secrets_among(&provider.record, &provider.values));
        self.stand_ins.push(StandIn { values, switch: switch_of(dependency) });
        self.bindings.push(Binding {
            dependency: dependency.key().into(),
            chart: dependency.name().into(),
            range,
            secrets: if declaration.account.is_some() { Vec::new() } else { provider.secrets.clone() },
            declaration,
            is_remembered,
            provider: provider.release.clone(),
            address: provider.addresses().next().unwrap_or_default(),
            supply,
        });
        if self.providers.iter().all(|other| other.provider.release != joined.provider.release) {
            self.providers.push(joined);
        }
        Ok(())
    }

    /// `None` if the app keeps a private copy.
    async fn choose(
        &self,
        engine: &Engine,
        locks: &Locks,
        search: &Search<'_>,
        start: &Start,
        wishes: &Wishes,
        named: Option<&str>,
    ) -> Result<Option<Joined>> {
        let prior = Prior::of(search.dependency, &start.in_effect)?;
        let named = named.map(|named| search.app.resolve(named)).transpose()?;
        if let Prior::Shared(binding) = &prior
            && named.as_ref().is_none_or(|named| *named == binding.provider)
        {
            if !search.rollout.move_dependencies {
                guard_account(binding, search.needs.declaration)?;
            }
            if self.providers.iter().all(|other| other.provider.release != binding.provider)
                && let Some(joined) =
                    following::upgrade(engine, locks, search, start, wishes, &binding.provider).await?
            {
                return Ok(Some(joined));
            }
        }
        match (named, prior) {
            (Some(named), prior) => join_named(engine, locks, search, &named, &prior).await.map(Some),
            (None, Prior::Private) if !search.rollout.move_dependencies => {
                let news = "keeping the private copy, which has the data; ";
                search.say(engine.events(), hint![news, Remedy::MoveDependencies, " would give it up for a provider"]);
                Ok(None)
            }
            (None, prior) => match stay(engine, locks, search, &prior, &start.in_effect).await? {
                Some(joined) => Ok(Some(joined)),
                None => self.find_or_make(engine, locks, search, start.spec(), wishes).await.map(Some),
            },
        }
    }

    async fn find_or_make(
        &self,
        engine: &Engine,
        locks: &Locks,
        search: &Search<'_>,
        app: &Spec,
        wishes: &Wishes,
    ) -> Result<Joined> {
        // Two aliases of one chart can use the provider that this run makes for the first.
        let planned: Vec<_> = self.providers.iter().filter(|joined| joined.install.is_some()).collect();
        if search.needs.declaration.account.is_some()
            && let Some(home) = Login::of(search.app, search.dependency).provider(engine.cluster(), search.app).await?
        {
            let returned = match self.providers.iter().find(|it| it.provider.release == home) {
                Some(Joined { offer, provider, .. }) => match provider.mismatch(search.needs) {
                    Some(why) => Err(why.into()),
                    None => Ok(Joined::as_it_is(offer.clone(), provider.clone())),
                },
                None => search.return_to(engine, locks, &home, provider_spec(search.app, app, wishes)).boxed().await?,
            };
            match returned {
                Ok(joined) => return Ok(joined),
                Err(why) if search.rollout.move_dependencies => {
                    search.say(engine.events(), format!("leaving the account's data in {home}: {why}"));
                }
                Err(why) => return Err(account_is_elsewhere(search.dependency, &home, why)),
            }
        }
        for Joined { offer, provider, .. } in &planned {
            if provider.mismatch(search.needs).is_none() && wishes.unmet_by(provider).await.differing.is_empty() {
                return Ok(Joined::as_it_is(offer.clone(), provider.clone()));
            }
        }
        let taken: Vec<_> = planned.into_iter().map(|joined| joined.provider.release.clone()).collect();
        if let Some(found) = search.find(engine, locks, wishes).await? {
            return Ok(found);
        }
        let spec = provider_spec(search.app, app, wishes);
        search.make(engine, locks, spec, &taken).await
    }

    /// The names by which the app finds the provider's Secrets. From another namespace, the offered keys are copied.
    async fn secrets(
        &mut self,
        cluster: &Cluster,
        app: &ReleaseId,
        joined: &Joined,
        declaration: &Declaration,
    ) -> Result<Vec<String>> {
        let Joined { offer, provider, .. } = joined;
        if provider.release.namespace == app.namespace {
            return Ok(provider.secrets.clone());
        }
        if offer.secret_keys.is_empty() {
            return Ok(Vec::new());
        }
        let wanted = &declaration.secret_keys;
        let is_copied = |key: &String| offer.secret_keys.contains(key) && (wanted.is_empty() || wanted.contains(key));
        let originals = cluster.collection("v1", "Secret").await?.in_namespace(Some(&provider.release.namespace));
        let mut names = Vec::new();
        for original in &provider.secrets {
            let mut data =
                originals.get(original).await?.and_then(|it| it["data"].as_object().cloned()).unwrap_or_default();
            data.retain(|key, _| is_copied(key));
            if data.is_empty() {
                continue;
            }
            let name = format!("{}-{}-{original}", app.name, provider.release.namespace);
            let copy = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data});
            let document =
                format!("---\n# Source: shared/{}\n{}\n", provider.release, rk_yaml::to_yaml(&copy).trim_end());
            if !self.copies.contains(&document) {
                self.copies += &document;
            }
            names.push(name);
        }
        Ok(names)
    }
}

/// The dependencies that are declared as shared. What `earlier` revisions were told by a file goes before the chart.
fn wanted<'c>(chart: &'c Chart, sharing: &Sharing, earlier: &[Binding]) -> Result<Vec<Wanted<'c>>> {
    let mut declarations = Vec::new();
    if sharing.file.is_none() && !sharing.is_off {
        declarations
            .extend(earlier.iter().rev().filter(|it| it.is_remembered).map(|it| (it.declaration.clone(), true)));
    }
    declarations.extend(sharing.declared(chart)?.into_iter().map(|it| (it, sharing.file.is_some())));

    let mut wanted = Vec::<Wanted<'_>>::new();
    for (declaration, is_remembered) in declarations {
        // A remembered dependency may have left the chart.
        let Ok(dependency) = declaration.dependency(chart) else { continue };
        if wanted.iter().all(|other| other.dependency.key() != dependency.key()) {
            wanted.push(Wanted { dependency, declaration, is_remembered });
        }
    }
    if let Some(key) = sharing.providers.keys().find(|key| wanted.iter().all(|it| it.dependency.key() != *key)) {
        return Err(Error::new(
            ErrorKind::Input,
            format!("a provider is named for {key:?}, which is not declared as shared"),
        )
        .hint(hint!["declare it in the chart's sharing.yaml, or in a file for ", Remedy::Sharing]));
    }
    Ok(wanted)
}

/// What the app's next revision has for each dependency that is `enabled`.
fn usages<'a>(
    start: &'a Start,
    enabled: &[Dependency],
    bindings: &'a [Binding],
    earlier: &[Binding],
    sharing: &Sharing,
) -> Vec<Usage<'a>> {
    // `stay` has seen to it that only a provider which went with that uninstall is replaced.
    let is_half_uninstalled = start.in_effect.iter().any(Record::is_half_uninstalled);
    let usage = |dependency: &'a Dependency| {
        let key = dependency.key();
        Usage {
            dependency: key,
            chart: dependency.name(),
            binding: bindings.iter().find(|it| it.dependency == key),
            may_change_provider: sharing.providers.contains_key(key)
                || (is_half_uninstalled && earlier.iter().any(|it| it.dependency == key)),
        }
    };
    let all = start.spec().chart.metadata().dependencies().iter();
    all.filter(|dependency| enabled.iter().any(|it| it.key() == dependency.key())).map(usage).collect()
}

async fn join_named(
    engine: &Engine,
    locks: &Locks,
    search: &Search<'_>,
    release: &ReleaseId,
    prior: &Prior,
) -> Result<Joined> {
    let is_using = matches!(prior, Prior::Shared(binding) if binding.provider == *release);
    let joined = search.join(engine, locks, release, if is_using { Tenure::Using } else { Tenure::New }).await?;
    let refusal = format!("{release} cannot be the provider of {}", search.dependency);
    joined.map_err(|why| Error::new(ErrorKind::Refused, why.during(refusal)))
}

/// The provider that the app has used so far. `None` if it has had none, or is free to look for another.
async fn stay(
    engine: &Engine,
    locks: &Locks,
    search: &Search<'_>,
    prior: &Prior,
    in_effect: &[Record],
) -> Result<Option<Joined>> {
    let Prior::Shared(binding) = prior else { return Ok(None) };
    let provider = &binding.provider;
    let why = match search.join(engine, locks, provider, Tenure::Using).await? {
        Ok(joined) => return Ok(Some(joined)),
        Err(why) => why,
    };
    if search.rollout.move_dependencies {
        search.say(engine.events(), format!("{provider} no longer fits: {why}"));
    } else if in_effect.iter().any(Record::is_half_uninstalled) && !is_deployed(engine.cluster(), provider).await? {
        search.say(engine.events(), format!("{provider} has gone with this release's unfinished uninstall"));
    } else {
        return Err(no_longer_fits(binding, why));
    }
    Ok(None)
}

fn switch_of(dependency: &Dependency) -> String {
    dependency.condition().split(',').next().unwrap_or_default().trim().into()
}

/// Fails if the app sets values that an existing provider does not have. It names the keys and not their values, which
/// may be passwords.
async fn check_wishes(events: &Events, dependency: &str, wishes: &Wishes, joined: &Joined) -> Result<()> {
    let (Unmet { differing, unused, replaced }, release) =
        (wishes.unmet_by(&joined.provider).await, &joined.provider.release);
    if !replaced.is_empty() {
        events.warn(format!("{} does nothing: the app has an account of its own", wishes.names(&replaced)));
    }
    if differing.is_empty() || joined.change.is_some() {
        if !unused.is_empty() {
            events.warn(format!("{} does not reach the provider {release}", wishes.names(&unused)));
        }
        return Ok(());
    }
    let message = format!(
        "the provider {release} has other values than this app sets for {dependency}: {}",
        wishes.names(&differing)
    );
    let shown_by = hint![Remedy::GetValues, " ", &release.name, " ", Remedy::Namespace, " ", &release.namespace];
    let another = hint![Remedy::Provider, format!(" {dependency}=RELEASE")];
    Err(Error::new(ErrorKind::Refused, message)
        .hint(hint!["leave them out or set the provider's; to see those: ", shown_by])
        .hint("or upgrade the provider itself, which changes it for all its consumers")
        .hint(hint!["or use another with ", another, ", or a private copy with ", Remedy::NoSharing]))
}
