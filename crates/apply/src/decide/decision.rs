//! The result of deciding one object.

use bytes::Bytes;
use rk_client::api::{self, Fault, Live};
use rk_merge::{Patch, PatchFormat};
use rk_schemas::Schema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::ServerSideWrite;
use crate::snapshot::Question;
use crate::target::{Found, Target};
use crate::volumes::Growth;
use crate::{Diagnostic, Error, Kept, explain};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) target: Target,
    pub(crate) found: Found,
    pub(crate) action: Action,
    /// The gate's verdict, if that is why nothing is sent.
    pub(crate) kept: Option<Kept>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// If the server refuses the change, the object is deleted and created anew.
    pub(crate) may_recreate: bool,
    /// What has to happen to a StatefulSet first. Its write is decided anew after that.
    pub(crate) growth: Option<Box<Growth>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Action {
    /// There is nothing to send.
    Keep,
    Create(Body),
    Patch {
        format: PatchFormat,
        body: Body,
        /// A plan stores each schema once, apart from its steps.
        #[serde(skip, default = "Schema::unknown")]
        schema: Schema,
        /// It changes the last-applied annotation, so the answer need not be compared with the live object.
        is_certain_change: bool,
    },
    ServerSide(ServerSideWrite),
    Replace(Body),
    /// Delete the object if it exists, and create it anew.
    Recreate(Body),
    Delete,
}

/// JSON that is to be sent. Encoded, it takes a tenth of the memory while it waits for its turn.
#[derive(Clone)]
pub(crate) struct Body(Bytes);

/// Why there is no decision.
pub(super) enum Undecided {
    Needs(Question),
    Failed(Error),
}

impl Decision {
    pub(crate) fn new(target: Target, found: Found, action: Action) -> Self {
        Self { target, found, action, kept: None, warnings: Vec::new(), may_recreate: false, growth: None }
    }

    /// Sends nothing after all, for the gate's reason or for the caller's own.
    pub(crate) fn keep(&mut self, kept: Option<Kept>) {
        (self.action, self.kept, self.may_recreate, self.growth) = (Action::Keep, kept, false, None);
    }

    pub(super) fn fail(&self, fault: &Fault) -> Error {
        explain::at_manifest(fault, &self.target.id, &self.target.manifest)
    }

    pub(super) fn live_value(&self) -> Result<Option<Value>, Error> {
        self.found.live().map(Live::value).transpose().map_err(|fault| self.fail(&fault))
    }

    pub(super) fn warn(&mut self, warning: impl Into<Diagnostic>) {
        self.warnings.push(warning.into().at(self.target.start()));
    }
}

impl Action {
    pub(super) fn patch(patch: &Patch, schema: Schema) -> Self {
        if patch.is_empty() {
            return Self::Keep;
        }
        Self::Patch { format: patch.format(), body: Body::of(patch.body()), schema, is_certain_change: false }
    }

    /// A patch that rewrites the last-applied annotation.
    pub(super) fn annotating_patch(patch: &Patch, schema: Schema) -> Self {
        match Self::patch(patch, schema) {
            Self::Patch { format, body, schema, .. } => Self::Patch { format, body, schema, is_certain_change: true },
            other => other,
        }
    }

    /// The schema that the write was worked out under.
    pub(crate) fn schema_mut(&mut self) -> Option<&mut Schema> {
        match self {
            Self::Patch { schema, .. } | Self::ServerSide(ServerSideWrite { schema, .. }) => Some(schema),
            _ => None,
        }
    }
}

impl Body {
    pub(crate) fn of(value: &Value) -> Self {
        Self(api::body(value))
    }

    pub(crate) fn bytes(&self) -> Bytes {
        self.0.clone()
    }

    pub(crate) fn value(&self) -> Result<Value, Fault> {
        serde_json::from_slice(&self.0).map_err(Fault::unreadable)
    }
}

impl Serialize for Body {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Body {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::of(&Value::deserialize(deserializer)?))
    }
}

impl From<Question> for Undecided {
    fn from(question: Question) -> Self {
        Self::Needs(question)
    }
}

impl From<Error> for Undecided {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}
