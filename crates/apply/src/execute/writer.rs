//! What becomes of a decided write: it is stored, dry-run by the server, or worked out here.

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use rk_client::api::{Api, Fault, Live};
use serde_json::Value;

use crate::Error;
use crate::decide::Decision;
use crate::drift::Standing;
use crate::planner::Planner;
use crate::policy::Policy;

/// One try at one object.
#[derive(Clone, Copy)]
pub(super) struct Try<'a> {
    /// It keeps the server's warnings about this object.
    pub(super) api: &'a Api,
    pub(super) policy: &'a Policy,
    pub(super) decision: &'a Decision,
    /// Several tries have met conflicts, so the object never stands still.
    pub(super) is_contended: bool,
}

pub(super) trait Writer: Send + Sync {
    /// Whether writes take effect, so that a lost answer leaves doubt and one write can bear on the next.
    fn stores(&self) -> bool;

    /// Carries out a create, patch, apply, replace or delete.
    fn write<'a>(&'a self, attempt: Try<'a>) -> BoxFuture<'a, Result<Written, Fault>>;

    /// Deletes the object if it exists, and creates `object` in its place.
    fn recreate<'a>(&'a self, attempt: Try<'a>, object: &'a Value) -> BoxFuture<'a, Result<Written, Setback>>;

    /// Fails for a decision that was made after the plan, if it would do other than what was approved.
    fn vet<'a>(&'a self, _planner: &'a Planner, _decision: &'a Decision) -> BoxFuture<'a, Result<Standing, Error>> {
        ready(Ok(Standing::Due)).boxed()
    }

    /// Whether the refusal passes once the server has caught up with a CRD that this run wrote.
    fn awaits_crd(&self, _decision: &Decision, _fault: &Fault) -> bool {
        false
    }
}

/// What the server, or a prediction, made of a write.
pub(super) struct Written {
    /// For a delete: `None` once the object is known to be gone.
    pub(super) after: Option<Live>,
    pub(super) is_predicted: bool,
    /// A delete that was sent without a read found no object.
    pub(super) was_absent: bool,
    pub(super) warnings: Vec<String>,
}

/// How a recreation failed.
pub(super) enum Setback {
    /// The server would refuse the new object, so nothing was deleted.
    Refused(Fault),
    /// The old object may have been deleted and is not known to be gone, or what went with it is missing.
    Incomplete(Error),
    /// The new object was not created. `restored` tells what became of the old one, if there was one.
    NotCreated { fault: Fault, restored: Option<Result<(), Fault>> },
}

impl Written {
    pub(super) fn new(after: Option<Live>) -> Self {
        Self { after, is_predicted: false, was_absent: false, warnings: Vec::new() }
    }

    pub(super) fn predicted(decision: &Decision, object: &Value) -> Result<Self, Fault> {
        Ok(Self { is_predicted: true, ..Self::new(Some(Live::new(decision.target.resource.clone(), object)?)) })
    }

    pub(super) fn warning(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }
}
