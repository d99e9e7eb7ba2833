//! Deletes the objects of a set that the manifests no longer have.

mod apply_set;
mod members;
mod overlap;
mod scope;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub(crate) use scope::Membership;
pub use scope::Prune;

use self::apply_set::{Extent, Parent};
use self::members::{Applied, is_derived};
use self::overlap::Turn;
use self::scope::Scope;
use crate::api::{Fault, Filter};
use crate::decide::{Action, Decision};
use crate::discovery::Resource;
use crate::execute::{self, Sink};
use crate::gate::{PART_OF_LABEL, survey};
use crate::input::{Manifest, Manifests};
use crate::object::Live;
use crate::plan::{Found, State, Step};
use crate::run::Run;
use crate::target::Target;
use crate::{
    Entry, Error, ErrorKind, Event, Gate, Intent, Kept, ObjectId, Occasion, Outcome, Report, Strategy, explain, json,
};

#[derive(Clone)]
pub(crate) struct Pruning {
    membership: Arc<Membership>,
    parent: Option<Parent>,
    /// The kinds of a prune by label. An ApplySet's are in its parent.
    resources: Vec<Arc<Resource>>,
    /// The live members that the input did not name when they were listed.
    candidates: Vec<Live>,
    /// The kinds that could not be listed, each with why.
    unlisted: Vec<(String, Error)>,
    /// Those of the candidates that passed the gate when the plan was made.
    foreseen: Vec<ObjectId>,
    /// The selector of [`Prune::keeping_what_pods_use`].
    users: Option<String>,
    /// Cluster-scoped objects stay.
    is_confined: bool,
    is_widened: bool,
    is_complete: bool,
    /// Another run may be at work on the set, so this one writes nothing more.
    pub(crate) has_lost_its_lock: bool,
}

impl Pruning {
    /// Checks the request's prune, if it has one, and makes `run` label the members of an ApplySet.
    pub(crate) async fn open(run: &mut Run, manifests: &Manifests) -> Result<Option<Self>, Error> {
        let Some(Prune { scope, dissolves, users, .. }) = run.options.prune.clone() else { return Ok(None) };
        if manifests.is_empty() && !dissolves {
            return Err(Error::new(ErrorKind::Input, "no objects passed to apply, so nothing is pruned"));
        }
        let (mut parent, mut resources, mut is_confined) = (None, Vec::new(), false);
        let membership = match scope {
            Scope::ApplySet { parent: reference, namespace } => {
                refuse_labelled(manifests)?;
                let set_id = &parent.insert(Parent::read(run, &reference, namespace.as_deref()).await?).set_id;
                run.apply_set = Some(Arc::clone(set_id));
                Membership::ApplySet(set_id.to_string())
            }
            Scope::Labelled { selector, kinds, has_allowlist } => {
                is_confined = !has_allowlist && run.api.connection.namespace_is_explicit();
                for (api_version, kind) in kinds {
                    let resolved = match run.incoming.resource(&api_version, &kind) {
                        Some(resource) => Ok(resource),
                        None => run.discovery.resolve(&api_version, &kind).await,
                    };
                    resources.push(resolved.map_err(|error| explain::about(&error.into(), "cannot prune: "))?);
                }
                Membership::Labelled(selector)
            }
        };
        let (candidates, unlisted) = (Vec::new(), Vec::new());
        Ok(Some(Self {
            membership: Arc::new(membership),
            parent,
            resources,
            candidates,
            unlisted,
            foreseen: Vec::new(),
            users,
            is_confined,
            is_widened: false,
            is_complete: false,
            has_lost_its_lock: false,
        }))
    }

    /// Lists the set's live members.
    pub(crate) async fn survey(&mut self, run: &Run, steps: &[Step]) {
        let mut applied = Applied::default();
        steps.iter().for_each(|step| applied.add(&step.id, step.decision().and_then(|it| it.found.live())));
        self.list(run, &applied).await;

        let manifests: Vec<_> = steps.iter().map(|step| (&step.id, &step.manifest)).collect();
        let mut gate = self.gate(run, &applied, &manifests).await;
        let going: Vec<_> = self.candidates.iter().filter(|live| gate.judge_live(live).is_none()).collect();
        gate.going.extend(&going.iter().map(|live| live.id()).filter(|id| !id.is_container()).collect::<Vec<_>>());
        for live in going {
            if survey::container(&run.api, &gate, live).await.is_none() {
                self.foreseen.push(live.id());
            }
        }
    }

    async fn list(&mut self, run: &Run, applied: &Applied) {
        self.unlisted.clear();
        let (resources, namespaces) = match &self.parent {
            Some(parent) => {
                let Extent { kinds, namespaces } = parent.found.clone().unwrap_or_default();
                (self.served(run, kinds).await, namespaces)
            }
            None => {
                let connection = &run.api.connection;
                let explicit = connection.namespace_is_explicit().then(|| connection.namespace());
                (
                    self.resources.clone(),
                    applied.ids().filter_map(ObjectId::namespace).chain(explicit).map(Into::into).collect(),
                )
            }
        };
        let of_scope = |namespaced| resources.iter().filter(move |resource| resource.namespaced == namespaced);
        let inside = namespaces.iter().flat_map(|namespace| of_scope(true).map(|it| Filter::all(it, Some(namespace))));
        let filters: Vec<_> = inside.chain(of_scope(false).map(|it| Filter::all(it, None))).collect();

        // Warnings about the kinds that are merely looked at, such as Endpoints, are not the user's concern.
        let (api, selector) = (run.api.apart(), self.membership.selector());
        let lists = filters.iter().map(async |filter| api.list(&filter.clone().labelled(&selector)).await);
        let mut seen = HashSet::new();
        self.candidates.clear();
        for (filter, list) in filters.iter().zip(futures::future::join_all(lists.collect::<Vec<_>>()).await) {
            match list {
                Ok(list) => {
                    let is_member = |live: &Live| {
                        !run.spares(&live.id())
                            && live.value().is_ok_and(|it| self.membership.covers(&it) && !is_derived(&it))
                    };
                    let members = list.items.into_iter().filter(|live| !applied.has(live) && is_member(live));
                    self.candidates.extend(members.filter(|live| seen.insert(live.meta.uid.clone())));
                }
                // They would only have been named as kept.
                Err(_) if self.is_confined && !filter.resource.namespaced => {}
                Err(fault) => {
                    self.note_unlisted(apply_set::kind_name(&filter.resource.group, &filter.resource.kind), &fault)
                }
            }
        }
    }

    async fn served(&mut self, run: &Run, kinds: BTreeSet<String>) -> Vec<Arc<Resource>> {
        let mut resources = Vec::new();
        for name in kinds {
            let (kind, group) = name.split_once('.').unwrap_or((&name, ""));
            match run.discovery.preferred(group, kind).await {
                Ok(resource) => resources.push(resource),
                Err(error) => self.note_unlisted(name, &error.into()),
            }
        }
        resources
    }

    fn note_unlisted(&mut self, kind: String, fault: &Fault) {
        // A kind that the server no longer has, has no objects.
        if !fault.is_unserved() {
            let error = explain::about(fault, &format!("cannot list {kind} objects, so none of them is pruned: "));
            self.unlisted.push((kind, error));
        }
    }

    async fn gate(&self, run: &Run, applied: &Applied, manifests: &[(&ObjectId, &Manifest)]) -> Gate {
        if self.candidates.is_empty() {
            return Gate::new(Occasion::Prune, run.owner());
        }
        let occasion = if manifests.is_empty() { Occasion::Uninstall } else { Occasion::Prune };
        let staying = applied.ids().chain(self.parent.as_ref().map(|parent| &parent.id));
        let mut gate = Gate::new(occasion, run.owner()).staying(staying.cloned().collect());
        gate.is_confined = self.is_confined;
        if let Some(selector) = &self.users {
            for (id, manifest) in manifests {
                gate.references.add(id, &manifest.to_value());
            }
            let going: Vec<_> = self.candidates.iter().filter(|live| gate.judge_live(live).is_none()).collect();
            survey::add_references(&mut gate.references, &run.api, selector, &going, |live| applied.has(live)).await;
        }
        gate
    }

    pub(crate) fn foreseen(&self) -> &[ObjectId] {
        &self.foreseen
    }

    /// The ApplySet's parent, if the run did not find one.
    pub(crate) fn new_parent(&self) -> Option<&ObjectId> {
        self.parent.as_ref().filter(|parent| parent.found.is_none()).map(|parent| &parent.id)
    }

    pub(crate) async fn widen(&mut self, run: &Run, steps: &[Step]) -> Result<(), Error> {
        let Some(parent) = self.parent.as_mut().filter(|_| !steps.is_empty()) else { return Ok(()) };
        let mut extent = parent.found.clone().unwrap_or_default();
        // A manifest for another namespace than the chosen one is never written.
        let may_be_written = |step: &&Step| step.error().is_none_or(|error| error.kind() != ErrorKind::Input);
        steps.iter().filter(may_be_written).filter(|step| !run.spares(&step.id)).for_each(|step| extent.add(&step.id));
        self.is_widened = true;
        parent.record(run, extent).await
    }

    /// Deletes what left the set, then narrows the parent. `report` holds the run's writes, which all succeeded.
    pub(crate) async fn carry_out(&mut self, run: &Run, report: &mut Report, sink: Sink<'_>) {
        let mut applied = Applied::default();
        report.entries.iter().for_each(|entry| applied.add(&entry.id, entry.after.as_ref()));
        if !self.unlisted.is_empty() {
            // The writes may have brought the missing rights.
            self.list(run, &applied).await;
        }
        self.candidates.retain(|live| !applied.has(live));
        let mut errors: Vec<_> = self.unlisted.iter().map(|(_, error)| error.clone()).collect();
        // An atomic run cannot take a delete back, so it begins none unless it can finish.
        if errors.is_empty() || !run.options.atomic {
            errors.extend(self.delete(run, &applied, report, sink).await.err());
        }
        for error in errors {
            sink(Event::Failed(&error));
            report.errors.push(error);
        }
    }

    async fn delete(&mut self, run: &Run, applied: &Applied, report: &mut Report, sink: Sink<'_>) -> Result<(), Error> {
        let dissolves = report.entries.is_empty();
        let manifests: Vec<_> = report.entries.iter().map(|entry| (&entry.id, &entry.manifest)).collect();
        let gate = Arc::new(self.gate(run, applied, &manifests).await);
        let steps = self.candidates.iter().map(|live| deletion(&gate, live)).collect::<Result<Vec<_>, _>>()?;
        let turn = match !run.is_dry() && steps.iter().any(|step| step.intent() == Intent::Delete) {
            true => Turn::take(run, self.parent.as_ref(), &report.entries, sink).await?,
            false => Turn::unlocked(run),
        };

        let deleting = turn.run.with(|options| {
            (options.strategy, options.gate) = (Strategy::delete().ignore_not_found(true), Some(gate));
        });
        let deleting = Run { pruning: Some(Arc::clone(&self.membership)), apply_set: None, ..deleting };
        // An object that stays has no line of its own: the gate kept it, or it left the set after it was listed.
        let stays = |entry: &Entry| entry.outcome == Outcome::Unchanged;
        let mut tell = |event: Event<'_>| match event {
            Event::Finished(entry) if stays(entry) => entry.warnings.iter().for_each(|it| sink(Event::Warning(it))),
            _ => sink(event),
        };
        let entries = execute::carry_out(&deleting, &steps, &mut tell).await;
        let ended = turn.end().await;
        let (staying, deleted): (Vec<_>, Vec<_>) = entries.into_iter().partition(stays);
        report.entries.extend(deleted);
        report.kept.extend(staying.into_iter().filter_map(|entry| entry.kept));

        self.has_lost_its_lock = ended.is_err();
        ended?;

        self.is_complete = report.is_success() && self.unlisted.is_empty();
        if self.is_complete { self.narrow(run, applied, &report.kept, dissolves).await } else { Ok(()) }
    }

    /// Drops the kinds and namespaces that have no member left from the parent.
    async fn narrow(&mut self, run: &Run, applied: &Applied, kept: &[Kept], dissolves: bool) -> Result<(), Error> {
        let mut extent = Extent::default();
        for id in applied.ids().filter(|id| !run.spares(id)).chain(kept.iter().map(Kept::id)) {
            extent.add(id);
        }
        // Another run may have applied such members since they were listed, and nothing would ever prune those.
        if self.parent.as_ref().is_some_and(|parent| parent.covers_more_than(&extent)) && !run.is_dry() {
            self.list(run, applied).await;
            if let Some((_, error)) = self.unlisted.first() {
                return Err(error.clone());
            }
            for live in self.candidates.iter().filter(|live| live.meta.deletion_timestamp.is_none()) {
                extent.add(&live.id());
            }
        }
        match &mut self.parent {
            Some(parent) if dissolves && extent == Extent::default() => parent.delete(run).await,
            Some(parent) => parent.record(run, extent).await,
            None => Ok(()),
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Leaves the parent covering all that may exist. With `is_undone`, that is what it covered before.
    pub(crate) async fn after_failure(&mut self, run: &Run, entries: &[Entry], is_undone: bool) -> Result<(), Error> {
        let Some(parent) = self.parent.as_mut().filter(|_| self.is_widened) else {
            return Ok(());
        };
        if is_undone {
            return parent.put_back(run).await;
        }
        // kubectl refuses a parent that names a kind which the server does not know.
        let is_unknown =
            |entry: &&Entry| entry.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::UnknownKind);
        if !entries.iter().any(|entry| is_unknown(&entry)) {
            return Ok(());
        }
        let mut extent = parent.found.clone().unwrap_or_default();
        let may_exist = |entry: &&Entry| entry.after.is_some() || entry.before.is_some() || entry.is_in_doubt;
        entries.iter().filter(may_exist).for_each(|entry| extent.add(&entry.id));
        parent.record(run, extent).await
    }
}

fn refuse_labelled(manifests: &Manifests) -> Result<(), Error> {
    let path = ["metadata", "labels", PART_OF_LABEL];
    let Some(manifest) = manifests.iter().find(|it| !it.rare_field(&path).is_null()) else { return Ok(()) };
    let error = Error::new(ErrorKind::Input, format!("ApplySet label {PART_OF_LABEL:?} already set in input data"));
    Err(error.at(manifest.key_place(&path.map(Into::into))).with_hint("remove it: the set labels its members itself"))
}

fn deletion(gate: &Gate, live: &Live) -> Result<Step, Error> {
    let target = Target::of(live)?;
    let step = Step::new(&target.id, &target.manifest, State::Later);
    let kept = gate.judge_live(live);
    let action = if kept.is_some() { Action::Keep } else { Action::Delete };
    let decision = Decision { kept, ..Decision::new(target, Found::Present(live.clone()), action) };
    Ok(Step { state: State::Decided(decision), ..step })
}

/// A warning, if applying the object moves it from another ApplySet into this run's.
pub(crate) fn taken_from_other_set(run: &Run, decision: &Decision) -> Option<String> {
    let ours = run.apply_set.as_deref().filter(|_| !run.spares(&decision.target.id))?;
    let live = decision.found.live()?.value().ok()?;
    let theirs = json::at(&live, &["metadata", "labels", PART_OF_LABEL]).as_str().filter(|theirs| *theirs != ours)?;
    Some(format!("{} is a member of {theirs}, and moves to this ApplySet", decision.target.id))
}
