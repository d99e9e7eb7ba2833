//! The parts of an object that one route of the API writes.

use rk_schemas::Schema;
use serde_json::Value;

use super::{FieldSet, OwnershipError};

/// Fields of `metadata` that a manifest may hold but that have no owner.
const UNOWNED_METADATA: [&str; 8] =
    ["name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "managedFields"];

/// Fields of `metadata` that keep their value whatever a manifest says.
const SERVER_METADATA: [&str; 3] = ["creationTimestamp", "generation", "selfLink"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Everything,
    AllButStatus,
    /// Metadata is neither stored nor owned.
    StatusAlone,
    /// Metadata is not stored, and yet it is owned and can conflict. So it is for custom resources.
    StatusClaimingMetadata,
    StatusAndMetadata,
}

impl Scope {
    pub(super) fn of_main_resource(schema: &Schema) -> Self {
        if schema.has_status_subresource() == Some(true) { Self::AllButStatus } else { Self::Everything }
    }

    /// The scope of a write, or else the widest and the narrowest that it may have.
    pub(super) fn candidates(schema: &Schema, subresource: &str) -> Result<(Self, Option<Self>), OwnershipError> {
        // A signing request also ignores its spec, and lets each route write some of its conditions.
        let is_signing_request =
            schema.root().type_name().is_some_and(|name| name.ends_with(".CertificateSigningRequest"));
        match (subresource, schema.has_status_subresource()) {
            _ if is_signing_request => Err(OwnershipError::UnknownScope),
            ("", None) => Ok((Self::Everything, Some(Self::AllButStatus))),
            ("", Some(_)) => Ok((Self::of_main_resource(schema), None)),
            ("status", None | Some(true)) if !schema.takes_strategic_patch() => {
                Ok((Self::StatusClaimingMetadata, None))
            }
            // Each built-in kind has its own rule for which metadata comes along.
            ("status", Some(true)) => Ok((Self::StatusAndMetadata, Some(Self::StatusAlone))),
            _ => Err(OwnershipError::UnknownScope),
        }
    }

    /// The fields whose changes count for nothing, and which this route gives no ownership of.
    pub(super) fn ignored(self) -> &'static [&'static str] {
        match self {
            Self::Everything => &[],
            Self::AllButStatus => &["status"],
            Self::StatusAlone => &["metadata", "spec"],
            Self::StatusClaimingMetadata | Self::StatusAndMetadata => &["spec"],
        }
    }

    fn stores(self, field: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::AllButStatus => field != "status",
            Self::StatusAlone | Self::StatusClaimingMetadata => field == "status",
            Self::StatusAndMetadata => field == "status" || field == "metadata",
        }
    }

    /// Those of `fields` that can be owned through this route.
    pub(super) fn ownable(self, mut fields: FieldSet) -> FieldSet {
        self.ignored().iter().for_each(|name| fields.cut(&[name]));
        ["apiVersion", "kind", "metadata"].iter().for_each(|name| fields.remove(&[name]));
        UNOWNED_METADATA.iter().for_each(|name| fields.remove(&["metadata", name]));
        fields
    }

    /// Takes back from `merged` what this route does not store. Neither object has managed fields.
    pub(super) fn confine(self, merged: &mut Value, live: &Value) {
        let (Some(fields), Some(live_fields)) = (merged.as_object_mut(), live.as_object()) else { return };
        fields.retain(|name, _| self.stores(name));
        let kept = live_fields.iter().filter(|(name, _)| !self.stores(name));
        fields.extend(kept.map(|(name, value)| (name.clone(), value.clone())));

        let Some(Value::Object(metadata)) = fields.get_mut("metadata") else { return };
        for name in SERVER_METADATA {
            match live["metadata"].get(name) {
                Some(value) => metadata.insert(name.to_owned(), value.clone()),
                None => metadata.remove(name),
            };
        }
    }
}
