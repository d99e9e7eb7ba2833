//! Deletes the objects of a set that the manifests no longer have.

mod apply_set;
mod guards;
mod scope;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub(crate) use apply_set::PART_OF_LABEL;
pub(crate) use scope::Membership;
pub use scope::Prune;

use self::apply_set::{Extent, Parent};
use self::guards::{Guard, Remaining};
use self::scope::Scope;
use crate::api::{Fault, Filter};
use crate::decide::{Action, Decision};
use crate::discovery::Resource;
use crate::execute::{self, Sink};
use crate::input::Manifests;
use crate::object::Live;
use crate::plan::{Found, State, Step};
use crate::run::Run;
use crate::target::Target;
use crate::{Entry, Error, ErrorKind, Event, Note, ObjectId, Outcome, Report, Strategy, explain, json};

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
    is_widened: bool,
    is_complete: bool,
}

impl Pruning {
    /// Checks the request's prune, if it has one, and makes `run` label the members of an ApplySet.
    pub(crate) async fn open(run: &mut Run, manifests: &Manifests) -> Result<Option<Self>, Error> {
        let Some(Prune { scope, dissolves, .. }) = run.options.prune.clone() else { return Ok(None) };
        if manifests.is_empty() && !dissolves {
            return Err(Error::new(ErrorKind::Input, "no objects passed to apply, so nothing is pruned"));
        }
        let (mut parent, mut resources) = (None, Vec::new());
        let membership = match scope {
            Scope::ApplySet { parent: reference, namespace } => {
                refuse_labelled(manifests)?;
                let set_id = &parent.insert(Parent::read(run, &reference, namespace.as_deref()).await?).set_id;
                run.apply_set = Some(Arc::clone(set_id));
                Membership::ApplySet(set_id.to_string())
            }
            Scope::Labelled { selector, kinds } => {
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
            is_widened: false,
            is_complete: false,
        }))
    }

    /// Lists the set's live members.
    pub(crate) async fn survey(&mut self, run: &Run, steps: &[Step]) {
        let mut remaining = Remaining::default();
        steps.iter().for_each(|step| remaining.add(&step.id, step.decision().and_then(|it| it.found.live())));
        self.list(run, &remaining, steps.iter().map(|step| &step.id).collect()).await;
    }

    async fn list(&mut self, run: &Run, remaining: &Remaining, input: Vec<&ObjectId>) {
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
                    input.into_iter().filter_map(ObjectId::namespace).chain(explicit).map(Into::into).collect(),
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
                        !run.spares(&live.id()) && live.value().is_ok_and(|object| self.membership.covers(&object))
                    };
                    let members = list.items.into_iter().filter(|live| !remaining.has(live) && is_member(live));
                    self.candidates.extend(members.filter(|live| seen.insert(live.meta.uid.clone())));
                }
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

    fn verdicts(&self, mut remaining: Remaining) -> impl Iterator<Item = (&Live, Option<Guard>)> {
        self.parent.iter().for_each(|parent| remaining.add(&parent.id, None));
        let set = self.parent.as_ref().map(|parent| &*parent.set_id);
        self.candidates.iter().zip(guards::judge(&self.candidates, remaining, set))
    }

    pub(crate) fn foreseen(&self, steps: &[Step]) -> Vec<ObjectId> {
        let mut remaining = Remaining::default();
        steps.iter().for_each(|step| remaining.add(&step.id, None));
        self.verdicts(remaining).filter(|(_, guard)| guard.is_none()).map(|(live, _)| live.id()).collect()
    }

    /// The namespace of a parent that has yet to be created.
    pub(crate) fn homeless_parent(&self) -> Option<&str> {
        self.parent.as_ref().filter(|parent| parent.found.is_none())?.id.namespace()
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
        let mut remaining = Remaining::default();
        let mut extent = Extent::default();
        for entry in &report.entries {
            remaining.add(&entry.id, entry.after.as_ref());
            if !run.spares(&entry.id) {
                extent.add(&entry.id);
            }
        }
        let dissolves = report.entries.is_empty();
        if !self.unlisted.is_empty() {
            // The writes may have brought the missing rights.
            self.list(run, &remaining, report.entries.iter().map(|entry| &entry.id).collect()).await;
        }
        let mut errors: Vec<_> = self.unlisted.iter().map(|(_, error)| error.clone()).collect();

        let mut steps = Vec::new();
        // An atomic run cannot take a delete back, so it begins none unless it can finish.
        let may_begin = errors.is_empty() || !run.options.atomic;
        for (live, guard) in self.verdicts(remaining).filter(|_| may_begin) {
            let why = match guard {
                None => {
                    deletion(live).map_or_else(|error| errors.push(error), |step| steps.push(step));
                    continue;
                }
                Some(Guard::Applied | Guard::Derived) => continue,
                Some(Guard::OtherSet) => "it belongs to an ApplySet".into(),
                Some(Guard::NeededBy(other)) => format!("{other} needs it"),
            };
            extent.add(&live.id());
            sink(Event::Warning(&Note::new(format!("{} is not pruned: {why}", live.id()), None)));
        }
        let deleting = run.with(|options| options.strategy = Strategy::delete().ignore_not_found(true));
        let deleting = Run { pruning: Some(Arc::clone(&self.membership)), apply_set: None, ..deleting };
        // An object that left the set between the listing and its delete is no longer this run's business.
        let is_ours = |entry: &Entry| entry.outcome != Outcome::Unchanged;
        let mut tell = |event: Event<'_>| match event {
            Event::Finished(entry) if !is_ours(entry) => {}
            _ => sink(event),
        };
        report.entries.extend(execute::carry_out(&deleting, &steps, &mut tell).await.into_iter().filter(is_ours));

        if report.is_success() && errors.is_empty() {
            self.is_complete = true;
            if let Some(parent) = &mut self.parent {
                let is_over = dissolves && extent == Extent::default();
                errors.extend(if is_over { parent.delete(run).await } else { parent.record(run, extent).await }.err());
            }
        }
        for error in errors {
            sink(Event::Failed(&error));
            report.errors.push(error);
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

fn deletion(live: &Live) -> Result<Step, Error> {
    let target = Target::of(live)?;
    let step = Step::new(&target.id, &target.manifest, State::Later);
    let decision =
        Decision { target, found: Found::Present(live.clone()), action: Action::Delete, warnings: Vec::new() };
    Ok(Step { state: State::Decided(decision), ..step })
}

/// A warning, if applying the object moves it from another ApplySet into this run's.
pub(crate) fn taken_from_other_set(run: &Run, decision: &Decision) -> Option<String> {
    let ours = run.apply_set.as_deref().filter(|_| !run.spares(&decision.target.id))?;
    let live = decision.found.live()?.value().ok()?;
    let theirs = json::at(&live, &["metadata", "labels", PART_OF_LABEL]).as_str().filter(|theirs| *theirs != ours)?;
    Some(format!("{} is a member of {theirs}, and moves to this ApplySet", decision.target.id))
}
