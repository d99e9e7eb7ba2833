//! From a request to a plan, by reads alone.

mod incoming;
mod read;
mod step;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

pub(crate) use incoming::Incoming;
pub(crate) use read::{Found, read_many, read_one};
pub use step::{Intent, Step};
pub(crate) use step::{State, locate, prepare};

use crate::api::Api;
use crate::discovery::Discovery;
use crate::input::Manifests;
use crate::prune::Pruning;
use crate::request::Options;
use crate::run::Run;
use crate::strategy::Verb;
use crate::target::Target;
use crate::transport::Connection;
use crate::{DryRun, Entry, Error, ErrorKind, ObjectId, Outcome, Request, decide, json, tasks};

/// What a [`Request`] would write, given the objects that were live when it was made.
pub struct Plan {
    pub(crate) run: Run,
    pub(crate) steps: Vec<Step>,
    pub(crate) pruning: Option<Pruning>,
}

impl Plan {
    /// One step for each object of the input, in its order.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Has some steps write nothing after all, whatever they meant to do and even if they were to fail.
    pub fn spare(&mut self, mut is_spared: impl FnMut(&Step) -> bool) {
        for step in self.steps.iter_mut().filter(|step| is_spared(step)) {
            match &mut step.state {
                State::Decided(decision) => (decision.action, decision.kept) = (decide::Action::Keep, None),
                state => *state = State::Done(Box::new(Entry::new(&step.id, &step.manifest, Outcome::Unchanged))),
            }
        }
    }

    /// Drops the first steps, whose objects the caller writes in another way before it executes the rest.
    #[doc(hidden)]
    pub fn skip(mut self, count: usize) -> Self {
        self.steps.drain(..count.min(self.steps.len()));
        self
    }

    /// The objects that would be pruned if every step succeeded.
    pub fn prunes(&self) -> Vec<ObjectId> {
        self.pruning.iter().flat_map(Pruning::foreseen).cloned().collect()
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("steps", &self.steps).finish_non_exhaustive()
    }
}

pub(crate) async fn make(discovery: Discovery, connection: Connection, request: Request) -> Result<Plan, Error> {
    let Request { mut manifests, mut options } = request;
    if options.for_diff && options.dry_run == DryRun::None {
        options.dry_run = DryRun::Server;
    }
    check(&manifests, &options)?;
    let mut run = Run::new(Api::new(connection), discovery, options, &manifests);
    let mut pruning = Pruning::open(&mut run, &manifests).await?;

    // Those of Lists and of other programs are still trees.
    manifests.pack();
    let steps = decide_all(&run, &manifests).await;
    if let Some(error) = steps.iter().filter_map(Step::error).find(|error| error.is_fatal()) {
        return Err(error.clone());
    }
    if let Some(pruning) = &mut pruning {
        pruning.survey(&run, &steps).await;
    }
    Ok(Plan { run, steps, pruning })
}

fn check(manifests: &Manifests, options: &Options) -> Result<(), Error> {
    let refuse = |message: &str| Err(Error::new(ErrorKind::Input, message));
    let verb = options.strategy.verb;
    if let Some(setting) = options.strategy.misfit() {
        return refuse(&format!("this strategy has no use for the setting {setting}"));
    }
    if !matches!(verb, Verb::ClientSide | Verb::ServerSide) && (options.prune.is_some() || options.atomic) {
        return refuse("only an apply can prune, or be atomic");
    }
    if options.gate.is_some() && verb != Verb::Delete {
        return refuse("only a delete has a use for a gate");
    }
    if options.wait_until_ready.is_some() && verb == Verb::Delete {
        return refuse("deleted objects do not become ready");
    }
    if options.strategy.subresource.is_some() && (options.prune.is_some() || options.atomic) {
        return refuse("a write to a subresource can neither prune nor be atomic");
    }

    for manifest in manifests.iter().filter(|manifest| manifest.name().is_none_or(str::is_empty)) {
        let kind = manifest.kind();
        let error = match json::text(manifest.value(), &["metadata", "generateName"]) {
            "" => Error::new(ErrorKind::Input, format!("this {kind} has no name: resource name may not be empty"))
                .with_hint("set metadata.name"),
            _ if matches!(verb, Verb::Create | Verb::Against) => continue,
            prefix => Error::new(ErrorKind::Input, format!("from {prefix}: cannot use generate name except to create"))
                .with_hint("set metadata.name, or create the object instead"),
        };
        return Err(error.at(manifest.place(&[])));
    }
    Ok(())
}

async fn decide_all(run: &Run, manifests: &Manifests) -> Vec<Step> {
    // Kinds that must be discovered are asked for side by side; the answers are kept.
    let kinds: HashMap<_, _> = manifests.iter().map(|it| ((it.api_version(), it.kind()), it)).collect();
    futures::future::join_all(kinds.into_values().map(|manifest| locate(run, manifest))).await;

    let mut steps = Vec::with_capacity(manifests.len());
    let mut seen = HashSet::new();
    let mut groups: HashMap<_, (Vec<usize>, Vec<Target>)> = HashMap::new();
    for (position, manifest) in manifests.iter().enumerate() {
        let target = match locate(run, manifest).await {
            Ok(target) => target,
            Err(error) => {
                steps.push(Step::new(&step::id_as_written(run, manifest), manifest, State::Failed(error)));
                continue;
            }
        };
        steps.push(Step::new(&target.id, manifest, State::Later));
        // A second entry for an object depends on what the first one leaves.
        if target.id.name().is_empty() || seen.insert(target.id.without_version()) {
            let group = groups.entry((Arc::clone(&target.resource), target.id.namespace().map(str::to_owned)));
            let (positions, targets) = group.or_default();
            positions.push(position);
            targets.push(target);
        }
    }

    let (positions, groups): (Vec<_>, Vec<_>) = groups.into_values().unzip();
    let decided = tasks::all(groups.into_iter().map(|targets| decide_group(run.clone(), targets))).await;
    for (position, state) in positions.into_iter().flatten().zip(decided.into_iter().flatten()) {
        steps[position].state = state;
    }
    steps
}

/// Decides objects of one kind and namespace.
async fn decide_group(run: Run, targets: Vec<Target>) -> Vec<State> {
    const OBJECTS_PER_TASK: usize = 32;
    let found =
        if decide::needs_live(&run) { read_many(&run, &targets).await } else { vec![Ok(Found::Unread); targets.len()] };
    let mut pairs = targets.into_iter().zip(found).peekable();
    let mut jobs = Vec::new();
    while pairs.peek().is_some() {
        let (run, share) = (run.clone(), pairs.by_ref().take(OBJECTS_PER_TASK).collect::<Vec<_>>());
        jobs.push(async move {
            let mut states = Vec::with_capacity(share.len());
            for (target, found) in share {
                states.push(decide::step(&run, target, found).await.map_or_else(State::Failed, State::Decided));
            }
            states
        });
    }
    tasks::all(jobs).await.into_iter().flatten().collect()
}
