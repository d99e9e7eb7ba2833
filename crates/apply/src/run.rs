//! What all the steps of one plan share.

use std::sync::Arc;

use rk_schemas::Schema;
use serde_json::Value;

use crate::api::{Api, Write};
use crate::decide::{Autoscalers, Mutators};
use crate::discovery::Discovery;
use crate::gate::PART_OF_LABEL;
use crate::input::Manifests;
use crate::plan::Incoming;
use crate::prune::Membership;
use crate::request::Options;
use crate::target::Target;
use crate::{DryRun, ObjectId, Owner, json};

#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) api: Api,
    pub(crate) discovery: Discovery,
    pub(crate) options: Arc<Options>,
    pub(crate) incoming: Arc<Incoming>,
    pub(crate) autoscalers: Arc<Autoscalers>,
    pub(crate) mutators: Arc<Mutators>,
    /// The ID of the ApplySet that the objects become members of.
    pub(crate) apply_set: Option<Arc<str>>,
    /// While pruning: what an object must still be, to be deleted.
    pub(crate) pruning: Option<Arc<Membership>>,
}

impl Run {
    pub(crate) fn new(api: Api, discovery: Discovery, options: Options, manifests: &Manifests) -> Self {
        Self {
            api,
            discovery,
            options: Arc::new(options),
            incoming: Arc::new(Incoming::of(manifests)),
            autoscalers: Arc::new(Autoscalers::of(manifests)),
            mutators: Arc::new(Mutators::of(manifests)),
            apply_set: None,
            pruning: None,
        }
    }

    /// The same run under other options.
    pub(crate) fn with(&self, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = Options::clone(&self.options);
        change(&mut options);
        Self { options: Arc::new(options), ..self.clone() }
    }

    /// The same run, keeping the server's warnings apart from those of other steps.
    pub(crate) fn for_one_step(&self) -> Self {
        Self { api: self.api.apart(), ..self.clone() }
    }

    pub(crate) fn is_dry(&self) -> bool {
        self.options.dry_run != DryRun::None
    }

    /// On whose behalf the run deletes.
    pub(crate) fn owner(&self) -> Owner {
        self.apply_set.as_deref().map_or(Owner::Nobody, |id| Owner::ApplySet(id.into()))
    }

    pub(crate) fn spares(&self, id: &ObjectId) -> bool {
        self.options.prune.as_ref().is_some_and(|prune| prune.spares(id))
    }

    pub(crate) fn write(&self) -> Write<'_> {
        Write {
            manager: &self.options.strategy.manager,
            validation: self.options.validation,
            dry_run: self.is_dry(),
            subresource: self.options.strategy.subresource.as_deref(),
            is_brief: self.options.brief_answers,
        }
    }

    /// The manifest as it is to be written: in its namespace, and marked as a member of its set.
    pub(crate) fn desired(&self, target: &Target) -> Value {
        let mut object = target.manifest.to_value();
        let metadata = json::map_at(&mut object, &["metadata"]);
        match target.id.namespace() {
            Some(namespace) => metadata.insert("namespace".into(), namespace.into()),
            None => metadata.remove("namespace"),
        };
        if let Some(id) = self.apply_set.as_ref().filter(|_| !self.spares(&target.id)) {
            json::map_at(&mut object, &["metadata", "labels"]).insert(PART_OF_LABEL.into(), (**id).into());
        }
        object
    }

    /// The kind's schema as it will be once this run's definitions are written, as far as it can be learnt.
    pub(crate) async fn schema(&self, target: &Target) -> Schema {
        match target.builtin_schema().or_else(|| self.incoming.schema(&target.id)) {
            Some(schema) => schema,
            None => self.cluster_schema(target).await.unwrap_or_else(Schema::unknown),
        }
    }

    pub(crate) async fn cluster_schema(&self, target: &Target) -> Option<Schema> {
        if !self.options.cluster_schemas {
            return None;
        }
        self.discovery.cluster_schema(&target.resource).await.ok().filter(|schema| !schema.is_unknown())
    }
}
