//! What all the steps of one plan share.

use std::sync::Arc;

use rk_merge::Segment;
use rk_schemas::Schema;
use serde_json::{Value, json};

use crate::api::{Address, Api, Write};
use crate::decide::Autoscalers;
use crate::discovery::{Discovery, Resource};
use crate::input::{Manifest, Manifests, Place};
use crate::object::Live;
use crate::plan::Incoming;
use crate::prune::{Membership, PART_OF_LABEL};
use crate::request::Options;
use crate::{DryRun, Error, ErrorKind, ObjectId, json};

#[derive(Clone)]
pub(crate) struct Run {
    pub(crate) api: Api,
    pub(crate) discovery: Discovery,
    pub(crate) options: Arc<Options>,
    pub(crate) incoming: Arc<Incoming>,
    pub(crate) autoscalers: Arc<Autoscalers>,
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

    pub(crate) fn spares(&self, id: &ObjectId) -> bool {
        self.options.prune.as_ref().is_some_and(|prune| prune.spares(id))
    }

    pub(crate) fn write(&self) -> Write<'_> {
        Write {
            manager: &self.options.strategy.manager,
            validation: self.options.validation,
            dry_run: self.is_dry(),
            subresource: self.options.strategy.subresource.as_deref(),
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

/// A manifest whose place on the server is known.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) id: ObjectId,
    pub(crate) resource: Arc<Resource>,
    pub(crate) manifest: Manifest,
}

impl Target {
    /// For an object that no manifest names.
    pub(crate) fn of(live: &Live) -> Result<Self, Error> {
        let (id, resource) = (live.id(), Arc::clone(live.resource()));
        let metadata = json!({"name": id.name(), "namespace": id.namespace().unwrap_or_default()});
        match Manifest::from_value(
            json!({"apiVersion": resource.api_version(), "kind": id.kind(), "metadata": metadata}),
        ) {
            Ok(manifest) => Ok(Self { id, resource, manifest }),
            Err(error) => Err(Error::new(ErrorKind::Server, format!("{id}: {error}")).about(&id)),
        }
    }

    pub(crate) fn address(&self) -> Address<'_> {
        Address { resource: &self.resource, namespace: self.id.namespace(), name: self.id.name() }
    }

    fn builtin(&self) -> Option<&'static rk_schemas::Kind> {
        rk_schemas::builtin(self.manifest.api_version(), self.manifest.kind())
    }

    pub(crate) fn builtin_schema(&self) -> Option<Schema> {
        self.builtin().map(rk_schemas::Kind::schema)
    }

    /// Whether the server is known to ignore `status` in a write to the object itself.
    pub(crate) fn ignores_status(&self) -> bool {
        self.builtin().is_some_and(|kind| kind.subresources().contains(&"status"))
    }

    pub(crate) fn start(&self) -> Option<Place> {
        self.manifest.place(&[])
    }

    pub(crate) fn place(&self, path: &rk_merge::Path) -> Option<Place> {
        self.manifest.place(&source_path(path))
    }
}

pub(crate) fn source_path(path: &rk_merge::Path) -> Vec<rk_yaml::Segment> {
    let convert = |segment: &Segment| match segment {
        Segment::Key(key) => rk_yaml::Segment::Key(key.clone()),
        Segment::Index(index) => rk_yaml::Segment::Index(*index),
    };
    path.segments().iter().map(convert).collect()
}
