//! What the metadata of a record's object says, which can be listed without the record.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rk_core::ObjectId;
use serde_json::Value;

use crate::error::{Error, ErrorKind};
use crate::id::Driver;
use crate::record::Status;

/// On an unfinished revision: the Lease holder that made it. Helm's own have none, and Helm's updates drop it.
pub(super) const HOLDER: &str = "release.rk/holder";
/// On a failed revision: the status in which a dead run left it.
pub(super) const ABANDONED: &str = "release.rk/abandoned";
/// On a revision that was not deployed when its uninstall began. Helm's updates drop this too.
pub(super) const FAILED_BEFORE_UNINSTALL: &str = "release.rk/failed-before-uninstall";

#[derive(Clone)]
pub(crate) struct Head {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) revision: u32,
    pub(crate) status: Status,
    pub(super) metadata: ObjectMeta,
}

impl Head {
    pub(super) fn of(metadata: ObjectMeta) -> Option<Self> {
        Some(Self {
            name: label(&metadata, "name")?.into(),
            namespace: metadata.namespace.clone()?,
            revision: revision_of(&metadata)?,
            status: Status::named(label(&metadata, "status").unwrap_or_default()),
            metadata,
        })
    }

    /// By namespace, name and revision.
    pub(super) fn all(listed: Vec<ObjectMeta>) -> Vec<Self> {
        let mut heads: Vec<_> = listed.into_iter().filter_map(Self::of).collect();
        heads.sort_by(|a, b| a.key().cmp(&b.key()));
        heads
    }

    pub(crate) fn key(&self) -> (&str, &str, u32) {
        (&self.namespace, &self.name, self.revision)
    }

    pub(super) fn corrupt(&self, driver: Driver, why: &str) -> Error {
        let Self { name, namespace, revision, .. } = self;
        let object = ObjectId::new("v1", driver.kind(), Some(namespace), name_of(&self.metadata));
        let message = format!("revision {revision} of {name:?} cannot be read from {object} in {namespace}: {why}");
        Error::new(ErrorKind::Corrupt, message)
            .hint(format!("restore {object} from a backup, or delete it to go on from the other revisions"))
    }
}

/// Leaves out the managed fields, which an update must not send back.
pub(crate) fn read_metadata(mut metadata: Value) -> ObjectMeta {
    if let Value::Object(fields) = &mut metadata {
        fields.remove("managedFields");
    }
    serde_json::from_value(metadata).unwrap_or_default()
}

pub(super) fn name_of(metadata: &ObjectMeta) -> &str {
    metadata.name.as_deref().unwrap_or_default()
}

pub(super) fn label<'m>(metadata: &'m ObjectMeta, key: &str) -> Option<&'m str> {
    metadata.labels.as_ref()?.get(key).map(String::as_str)
}

pub(super) fn annotation<'m>(metadata: &'m ObjectMeta, key: &str) -> Option<&'m str> {
    metadata.annotations.as_ref()?.get(key).map(String::as_str)
}

/// The revision that a record or a part belongs to.
pub(super) fn revision_of(metadata: &ObjectMeta) -> Option<u32> {
    label(metadata, "version")?.parse().ok()
}
