//! Decides for each dependency of an app whether it is shared, and with whom.

use std::sync::Arc;

use rk_chart::{Chart, Dependency, Values};
use rk_template::Constraint;
use serde_json::{Map, Value, json};

use super::binding::{ANNOTATION, Binding, Bindings, FORMAT, Prior, Reference};
use super::declaration::Declaration;
use super::matching::{Joined, Search};
use super::provider::Needs;
use super::values::{self, Wishes};
use super::{declared, lifecycle};
use crate::deploy::Prepared;
use crate::record::with_annotation;
use crate::run::Run;
use crate::{Deployment, Error, ErrorKind, Record, Result, recovery};

#[derive(Default)]
pub(crate) struct Arrangement {
    providers: Vec<Joined>,
    bindings: Vec<Binding>,
    left: Vec<Reference>,
    /// For each shared dependency: what the app gets in its place, and the value that would switch it on.
    stand_ins: Vec<(Map<String, Value>, String)>,
    private_switches: Vec<String>,
    /// Documents for the app's manifest, with the credentials of providers in other namespaces.
    copies: String,
}

/// What an arrangement adds to the app's record.
pub(crate) struct Outline {
    pub(crate) dependencies: Vec<String>,
    annotation: Option<String>,
    copies: String,
}

struct Arranger<'a> {
    run: &'a Run,
    deployment: &'a Deployment,
    values: &'a Values,
    in_effect: &'a [Record],
    result: Arrangement,
}

impl Arrangement {
    /// `used` is the chart and the values, with what an upgrade reuses.
    pub(crate) async fn decide(
        run: &Run,
        deployment: &Deployment,
        used: (&Chart, &Values),
        in_effect: &[Record],
    ) -> Result<Self> {
        let (sharing, chart, earlier) = (&deployment.sharing, &*deployment.chart, Bindings::in_all(in_effect)?);
        let mut wanted = Vec::new();
        let remembered =
            earlier.iter().rev().filter(|it| it.is_remembered && sharing.file.is_none() && !sharing.is_off);
        let declarations = remembered.map(|it| (it.declaration.clone(), true));
        for (declaration, is_remembered) in
            declarations.chain(declared(deployment)?.into_iter().map(|it| (it, sharing.file.is_some())))
        {
            // A remembered dependency may have left the chart.
            let Ok(dependency) = declaration.dependency(chart) else { continue };
            if wanted.iter().all(|(other, ..): &(&Dependency, _, _)| other.key() != dependency.key()) {
                wanted.push((dependency, declaration, is_remembered));
            }
        }
        if let Some(key) = sharing.providers.keys().find(|key| wanted.iter().all(|(it, ..)| it.key() != *key)) {
            return Err(Error::new(
                ErrorKind::Input,
                format!("--provider names {key:?}, which is not declared as shared"),
            )
            .hint("declare it in the chart's sharing.yaml, or in a file for --sharing"));
        }
        if wanted.is_empty() && earlier.is_empty() {
            return Ok(Self::default());
        }

        let effective = used.0.effective(used.1)?;
        let is_on = |key: &str| effective.metadata().dependencies().iter().any(|it| it.key() == key);
        wanted.retain(|(dependency, ..)| is_on(dependency.key()));
        for binding in earlier
            .iter()
            .filter(|it| is_on(&it.dependency) && wanted.iter().all(|(own, ..)| own.key() != it.dependency))
        {
            let is_shared = matches!(Prior::of(&binding.dependency, in_effect)?, Prior::Shared(_));
            if is_shared && !sharing.is_off && !deployment.rollout.move_dependencies {
                return Err(lifecycle::would_move(
                    &binding.dependency,
                    &binding.provider.to_string(),
                    "a private copy",
                )
                .hint("it is no longer declared as shared; pass a file with --sharing to keep it so"));
            }
        }
        // Every run takes its Leases in this order.
        wanted.sort_by_key(|(dependency, ..)| dependency.name());
        let mut arranger = Arranger { run, deployment, values: used.1, in_effect, result: Self::default() };
        for (dependency, declaration, is_remembered) in wanted {
            arranger.arrange(dependency, declaration, is_remembered).await?;
        }

        let mut result = arranger.result;
        let is_private = |it: &&Dependency| result.bindings.iter().all(|binding| binding.dependency != it.key());
        result.private_switches =
            effective.metadata().dependencies().iter().filter(is_private).map(switch_of).collect();
        for binding in earlier {
            if result.bindings.iter().all(|it| it.provider != binding.provider)
                && !result.left.contains(&binding.provider)
            {
                run.tell(crate::Event::Sharing(&format!("{}: leaving {}", binding.dependency, binding.provider)));
                result.left.push(binding.provider);
            }
        }
        Ok(result)
    }

    /// Silences the shared subcharts in a rendering, and gives the app their stand-ins.
    pub(crate) fn put_in_place(&self, chart: &mut Arc<Chart>, values: &mut Values) -> Result<()> {
        let keys: Vec<_> = self.bindings.iter().map(|binding| binding.dependency.as_str()).collect();
        if !keys.is_empty() {
            *chart = Arc::new(chart.with_silent_dependencies(&keys, values)?);
        }
        // A switch that a private dependency goes by as well stays on.
        let private = self.private_switches.as_slice();
        for (stand_in, switch) in &self.stand_ins {
            values.add_beneath(stand_in.clone());
            // Apps go by the same switch to tell whether they have a copy of their own.
            let nested =
                switch.rsplit('.').take(rk_yaml::MAX_DEPTH).fold(json!(false), |inner, key| json!({key: inner}));
            if let Some(off) = nested.as_object().filter(|_| !switch.is_empty() && !private.contains(switch)) {
                values.add_json(off.clone());
            }
        }
        Ok(())
    }

    pub(crate) fn outline(&self) -> Outline {
        let stored = Bindings { version: FORMAT, bindings: self.bindings.clone(), left: self.left.clone() };
        Outline {
            dependencies: self.bindings.iter().map(|binding| binding.dependency.clone()).collect(),
            annotation: (!stored.bindings.is_empty() || !stored.left.is_empty()).then(|| json!(stored).to_string()),
            copies: self.copies.clone(),
        }
    }

    pub(crate) fn new_providers(&mut self) -> impl Iterator<Item = &mut Prepared> {
        self.providers.iter_mut().filter_map(|joined| joined.install.as_deref_mut())
    }

    pub(crate) fn into_providers(self) -> Vec<Joined> {
        self.providers
    }
}

impl Outline {
    pub(crate) fn add_to(&self, metadata: &mut Value, manifest: &mut String) {
        if let Some(annotation) = &self.annotation {
            *metadata = with_annotation(metadata.take(), ANNOTATION, annotation.clone());
        }
        manifest.insert_str(0, &self.copies);
    }
}

impl Arranger<'_> {
    async fn arrange(&mut self, dependency: &Dependency, declaration: Declaration, is_remembered: bool) -> Result<()> {
        let (key, range) =
            (dependency.key(), declaration.version.as_deref().unwrap_or(dependency.version()).to_owned());
        let needs = Needs { chart: dependency.name(), range: &range, declaration: &declaration };
        let search = Search { run: self.run, rollout: &self.deployment.rollout, dependency: key, needs };
        let wishes = Wishes::new(&self.deployment.chart, self.values, dependency);
        let Some(joined) = self.choose(&search, dependency, &wishes).await? else { return Ok(()) };

        let provider = &joined.provider;
        let (differing, unused) = if joined.install.is_some() { Default::default() } else { wishes.unmet_by(provider) };
        if !differing.is_empty() {
            return Err(differs(key, &provider.release, &differing));
        }
        if !unused.is_empty() {
            self.run.warn(format!("{} does not reach the provider {}", unused.join(", "), provider.release));
        }
        let doing =
            if joined.install.is_some() { "no provider fits, so it gets a new one:" } else { "using the provider" };
        search.say(&format!("{doing} {} ({} {})", provider.release, provider.chart, provider.version));

        let secrets = self.secrets(&joined, &declaration).await?;
        let release = json!({"Name": self.run.name, "Namespace": self.run.namespace()});
        let stand_in =
            values::for_app(&declaration, &json!({"Shared": provider.described(&secrets), "Release": release}))?;
        self.result.stand_ins.push((stand_in, switch_of(dependency)));
        self.result.bindings.push(Binding {
            dependency: key.into(),
            chart: dependency.name().into(),
            range,
            declaration,
            is_remembered,
            provider: provider.release.clone(),
            address: provider.addresses().next().unwrap_or_default(),
            secrets: provider.secrets.clone(),
        });
        if self.result.providers.iter().all(|other| other.provider.release != joined.provider.release) {
            self.result.providers.push(joined);
        }
        Ok(())
    }

    /// `None` if the app keeps a private copy.
    async fn choose(&self, search: &Search<'_>, dependency: &Dependency, wishes: &Wishes) -> Result<Option<Joined>> {
        let (key, may_move) = (dependency.key(), self.deployment.rollout.move_dependencies);
        let prior = Prior::of(key, self.in_effect)?;
        if let Some(named) = self.deployment.sharing.providers.get(key) {
            let (namespace, name) = named.split_once('/').unwrap_or((self.run.namespace(), named));
            let release = Reference { name: name.into(), namespace: namespace.into(), driver: self.run.driver };
            let is_new = !matches!(&prior, Prior::Shared(binding) if binding.provider == release);
            let unfit =
                |why| Error::new(ErrorKind::Refused, format!("{release} cannot be the provider of {key}: {why}"));
            return search.join(&release, is_new).await?.map(Some).map_err(unfit);
        }
        let is_half_uninstalled = self.in_effect.iter().any(recovery::is_half_uninstalled);
        match prior {
            Prior::Private if !may_move => {
                search.say(
                    "keeping the private copy, which has the data; --move-dependencies would give it up for a provider",
                );
                return Ok(None);
            }
            Prior::Shared(binding) => match search.join(&binding.provider, false).await? {
                Ok(joined) => return Ok(Some(joined)),
                Err(why) if may_move => search.say(&format!("{} no longer fits: {why}", binding.provider)),
                Err(_) if is_half_uninstalled && search.is_gone(&binding.provider).await? => {
                    search.say(&format!("{} has gone with this release's unfinished uninstall", binding.provider));
                }
                Err(why) => return Err(lifecycle::no_longer_fits(&binding, &why)),
            },
            _ => {}
        }

        let planned = || self.result.providers.iter().filter(|joined| joined.install.is_some());
        if let Some(twin) = planned()
            .find(|it| it.provider.misfit(search.needs).is_none() && wishes.unmet_by(&it.provider).0.is_empty())
        {
            return Ok(Some(Joined { offer: twin.offer.clone(), provider: twin.provider.clone(), install: None }));
        }
        if let Some(found) = search.find(wishes).await? {
            return Ok(Some(found));
        }
        let copies = || self.deployment.chart.subcharts().iter().filter(|it| it.metadata().name() == dependency.name());
        let range = dependency.version().parse::<Constraint>().ok();
        let is_in_range = |it: &&Chart| {
            range.as_ref().zip(it.metadata().version().parse().ok()).is_some_and(|(range, own)| range.matches(&own))
        };
        let chart = copies().find(is_in_range).or_else(|| copies().next());
        let chart = chart
            .ok_or_else(|| Error::new(ErrorKind::Chart, format!("{} is missing in charts/", dependency.name())))?;
        let taken: Vec<_> = planned().map(|joined| joined.provider.release.clone()).collect();
        search.make(self.deployment, chart, wishes, &taken).await.map(Some)
    }

    /// The names by which the app finds the provider's Secrets. From another namespace, the offered keys are copied.
    async fn secrets(&mut self, joined: &Joined, declaration: &Declaration) -> Result<Vec<String>> {
        let Joined { offer, provider, .. } = joined;
        if provider.release.namespace == self.run.namespace() {
            return Ok(provider.secrets.clone());
        }
        let wanted = &declaration.secret_keys;
        let is_copied = |key: &String| offer.secret_keys.contains(key) && (wanted.is_empty() || wanted.contains(key));
        let originals =
            self.run.cluster.collection("v1", "Secret").await?.in_namespace(Some(&provider.release.namespace));
        let mut names = Vec::new();
        for original in provider.secrets.iter().filter(|_| !offer.secret_keys.is_empty()) {
            let mut data =
                originals.get(original).await?.and_then(|it| it["data"].as_object().cloned()).unwrap_or_default();
            data.retain(|key, _| is_copied(key));
            if data.is_empty() {
                continue;
            }
            let name = format!("{}-{}-{original}", self.run.name, provider.release.namespace);
            let copy = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data});
            let document =
                format!("---\n# Source: shared/{}\n{}\n", provider.release, rk_yaml::to_yaml(&copy).trim_end());
            if !self.result.copies.contains(&document) {
                self.result.copies += &document;
            }
            names.push(name);
        }
        Ok(names)
    }
}

fn switch_of(dependency: &Dependency) -> String {
    dependency.condition().split(',').next().unwrap_or_default().trim().into()
}

/// It names the keys and not their values, which may be passwords.
fn differs(dependency: &str, provider: &Reference, keys: &[String]) -> Error {
    let message =
        format!("the provider {provider} has other values than this app sets for {dependency}: {}", keys.join(", "));
    Error::new(ErrorKind::Refused, message)
        .hint(format!(
            "leave them out or set the provider's, which `rk chart get values -a -n {} {}` shows",
            provider.namespace, provider.name
        ))
        .hint("or upgrade the provider itself, which changes it for all its consumers")
        .hint(format!("or use another with --provider {dependency}=RELEASE, or a private copy with --no-sharing"))
}
