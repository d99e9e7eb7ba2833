//! A plan: plain data that says what would be written and deleted.

mod step;
mod stored;

use std::fmt;
use std::sync::Arc;

use rk_client::api::Live;
use serde::{Deserialize, Serialize};

pub use self::step::{Intent, Step};
pub(crate) use self::step::{Open, State};
use crate::incoming::Incoming;
use crate::policy::Policy;
use crate::prune::Set;
use crate::request::Settings;
use crate::{Diagnostic, Error, Interrupt, ObjectId, ObjectSet, Prune};

/// What a [`Request`](crate::Request) would write and delete, given the objects that were live when it was made.
///
/// It holds no connection. [`Cluster::execute`](crate::Cluster::execute) carries it out on the cluster that it was
/// made for, and on no other.
///
/// It serialises with all that it needs, **the values of Secrets included**. Only the same version of this crate reads
/// it back, and errors then point at the start of a manifest in place of a field.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "stored::Stored", into = "stored::Stored")]
pub struct Plan {
    pub(crate) contents: Contents,
    pub(crate) interrupt: Interrupt,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// The identity of the cluster that it was made for.
    pub(crate) cluster: String,
    pub(crate) steps: Vec<Step>,
    pub(crate) pruning: Option<Pruning>,
    /// The objects outside the input that steps depend on.
    pub(crate) prerequisites: Vec<Live>,
    /// The server's warnings about the reads, such as that an API version is deprecated.
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) settings: Arc<Settings>,
    pub(crate) incoming: Arc<Incoming>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Pruning {
    pub(crate) set: Set,
    /// One for each live member that the input does not name: a delete, or the gate's reason against it.
    pub(crate) steps: Vec<Step>,
    /// Why some members could not be read.
    pub(crate) failures: Vec<Error>,
    /// Members that the caller has exempted.
    pub(crate) exempt: ObjectSet,
    /// The selector of [`Prune::keeping_what_pods_use`].
    pub(crate) pod_selector: Option<String>,
    /// What to plan again after the writes. A stored plan has been shown, and so never is.
    #[serde(skip)]
    pub(crate) again: Option<Prune>,
}

impl Plan {
    /// One step for each object of the input, in its order.
    pub fn steps(&self) -> &[Step] {
        &self.contents.steps
    }

    /// One step for each object that has left the set. It is a delete, unless the gate [keeps](Step::kept) the object.
    pub fn prune_steps(&self) -> &[Step] {
        self.contents.pruning.as_ref().map_or(&[], |pruning| &pruning.steps)
    }

    /// The objects that would be pruned if every step succeeded. No other is, and one of these may still be kept.
    pub fn prunes(&self) -> Vec<ObjectId> {
        self.prune_steps().iter().filter(|step| step.intent() == Intent::Delete).map(|step| step.id().clone()).collect()
    }

    /// The parent of the ApplySet that the plan prunes, if it existed when the plan was made.
    pub fn apply_set_parent(&self) -> Option<&ObjectId> {
        let parent = self.contents.pruning.as_ref()?.set.parent()?;
        parent.found.is_some().then_some(&parent.id)
    }

    /// Every object that may exist, however far the plan gets. For [`Prune::listed`], store it before the plan is
    /// executed, so that a crash leaves no object behind that nobody knows of.
    pub fn inventory(&self) -> Vec<ObjectId> {
        let listed = match &self.contents.pruning {
            Some(Pruning { set: Set::Listed(inventory), .. }) => inventory.as_slice(),
            _ => &[],
        };
        distinct(self.steps().iter().chain(self.prune_steps()).map(Step::id).chain(listed))
    }

    /// Has some steps write nothing after all, whatever they meant to do and even if they were to fail.
    pub fn spare(&mut self, mut is_picked: impl FnMut(&Step) -> bool) {
        for step in self.contents.steps.iter_mut().filter(|step| is_picked(step)) {
            match &mut step.0 {
                State::Decided(decision) => decision.keep(None),
                State::Open { why, .. } => *why = Open::Spared,
            }
        }
    }

    /// Drops the first steps, whose objects the caller writes in another way before it executes the rest. A plan
    /// that prunes [leaves them unchanged](Self::spare) instead, so that their objects stay members of the set.
    #[must_use]
    pub fn skip(mut self, count: usize) -> Self {
        if self.contents.pruning.is_some() {
            let mut positions = 0..count;
            self.spare(|_| positions.next().is_some());
        } else {
            self.contents.steps.drain(..count.min(self.steps().len()));
        }
        self
    }

    /// Tells the plan that `deletes` is carried out after it. A Service that `deletes` removes then goes early, if a step
    /// asks for its node port or its cluster IP. A plan knows this of its own prune.
    pub fn followed_by(&mut self, deletes: &Self) {
        self.contents.let_services_go(leaving_services(deletes.steps()));
    }

    /// Lets `interrupt` end the run in good order, in place of the request's. A plan that was read back has none.
    #[must_use]
    pub fn interrupt(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }
}

impl Contents {
    pub(crate) fn let_services_go(&mut self, services: Vec<Live>) {
        if !services.is_empty() {
            Arc::make_mut(&mut Arc::make_mut(&mut self.policy).leaving).extend(services);
        }
    }
}

pub(crate) fn leaving_services(deletes: &[Step]) -> Vec<Live> {
    let is_it = |step: &&Step| step.intent() == Intent::Delete && step.id().group_kind() == ("", "Service");
    deletes.iter().filter(is_it).filter_map(|step| step.decision()?.found.live().cloned()).collect()
}

/// Each object once, in its order, whichever API versions name it.
pub(crate) fn distinct<'i>(ids: impl Iterator<Item = &'i ObjectId>) -> Vec<ObjectId> {
    let mut seen = std::collections::HashSet::new();
    ids.filter(|id| seen.insert(id.without_version())).cloned().collect()
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("steps", &self.steps()).field("prunes", &self.prunes()).finish_non_exhaustive()
    }
}
