//! A manifest whose place on the server is known.

use std::sync::Arc;

use rk_schemas::Schema;
use serde_json::json;

use crate::api::Address;
use crate::discovery::Resource;
use crate::input::Manifest;
use crate::object::Live;
use crate::{Error, ErrorKind, ObjectId};
use rk_core::Place;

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
        self.manifest.place(path.segments())
    }
}
