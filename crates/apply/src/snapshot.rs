//! What is known of the cluster beyond the objects themselves.
//!
//! Most decisions need none of it, so it is read on demand: a getter that lacks its answer gives the [`Question`], and
//! the planner has that answered and decides again.

use std::collections::HashMap;
use std::sync::Arc;

use rk_client::discovery::{DiscoveryError, Resource};
use rk_schemas::Schema;
use serde_json::Value;

use crate::admission::Mutator;
use crate::incoming::Incoming;
use crate::target::Target;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    /// What schema does the cluster publish for this kind?
    Schema(Arc<Resource>),
    /// What do the autoscalers in this namespace scale?
    Autoscalers(String),
    /// Which mutating webhooks and policies are there?
    Mutators,
    /// Which labels does this Namespace have?
    Labels(String),
}

/// `None` if the cluster publishes no schema for the kind.
pub(crate) type Published = Result<Option<Schema>, DiscoveryError>;

/// The mutators and the labels are `None` if they cannot be read.
pub(crate) enum Answer {
    Schema(Arc<Resource>, Published),
    Autoscalers(String, Autoscalers),
    Mutators(Option<Vec<Mutator>>),
    Labels(String, Option<Value>),
}

pub(crate) enum Autoscalers {
    /// The `scaleTargetRef` of each.
    Listed(Vec<Value>),
    Unlisted {
        is_forbidden: bool,
        why: String,
    },
}

#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    pub(crate) incoming: Arc<Incoming>,
    schemas: HashMap<Arc<Resource>, Published>,
    autoscalers: HashMap<String, Arc<Autoscalers>>,
    mutators: Option<Arc<Option<Vec<Mutator>>>>,
    labels: HashMap<String, Arc<Option<Value>>>,
}

impl Snapshot {
    pub(crate) fn new(incoming: Arc<Incoming>) -> Self {
        Self { incoming, ..Self::default() }
    }

    pub(crate) fn learn(&mut self, answer: Answer) {
        match answer {
            Answer::Schema(resource, schema) => drop(self.schemas.insert(resource, schema)),
            Answer::Autoscalers(namespace, found) => drop(self.autoscalers.insert(namespace, Arc::new(found))),
            Answer::Mutators(mutators) => self.mutators = Some(Arc::new(mutators)),
            Answer::Labels(namespace, labels) => drop(self.labels.insert(namespace, Arc::new(labels))),
        }
    }

    pub(crate) fn forget_schemas(&mut self) {
        self.schemas.clear();
    }

    /// The schema in the built-in table, or in a CRD of the input.
    pub(crate) fn local_schema(&self, target: &Target) -> Option<Schema> {
        target.builtin_schema().or_else(|| self.incoming.schema(&target.id))
    }

    /// The kind's schema as it will be once the input's CRDs are written, as far as it can be learnt.
    pub(crate) fn schema(&self, target: &Target) -> Result<Schema, Question> {
        match self.local_schema(target) {
            Some(schema) => Ok(schema),
            None => Ok(self.cluster_schema(target)?.unwrap_or_else(Schema::unknown)),
        }
    }

    /// For a write that the server merges, and that is therefore right without a schema too.
    pub(crate) fn cluster_schema(&self, target: &Target) -> Result<Option<Schema>, Question> {
        Ok(self.published_schema(target)?.unwrap_or_default())
    }

    pub(crate) fn published_schema(&self, target: &Target) -> Result<Published, Question> {
        self.schemas.get(&target.resource).cloned().ok_or_else(|| Question::Schema(Arc::clone(&target.resource)))
    }

    pub(crate) fn autoscalers(&self, namespace: &str) -> Result<&Autoscalers, Question> {
        self.autoscalers.get(namespace).map(Arc::as_ref).ok_or_else(|| Question::Autoscalers(namespace.into()))
    }

    pub(crate) fn mutators(&self) -> Result<Option<&[Mutator]>, Question> {
        self.mutators.as_deref().map(Option::as_deref).ok_or(Question::Mutators)
    }

    pub(crate) fn labels(&self, namespace: &str) -> Result<Option<&Value>, Question> {
        self.labels.get(namespace).map(|labels| (**labels).as_ref()).ok_or_else(|| Question::Labels(namespace.into()))
    }
}
