//! The writer that sends nothing, and works each result out from what was read.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use rk_client::api::{Fault, Live, Validation};
use serde_json::Value;

use super::conformance::{self, Finding};
use crate::decide::{Action, Decision};
use crate::execute::writer::{Setback, Try, Writer, Written};
use crate::incoming::Incoming;
use crate::json;
use crate::predict::{self, Prediction};

pub(super) struct ClientDryRun {
    pub(super) incoming: Arc<Incoming>,
    pub(super) validation: Validation,
}

impl Writer for ClientDryRun {
    fn stores(&self) -> bool {
        false
    }

    fn write<'a>(&'a self, attempt: Try<'a>) -> BoxFuture<'a, Result<Written, Fault>> {
        ready(self.result(attempt.decision)).boxed()
    }

    fn recreate<'a>(&'a self, attempt: Try<'a>, object: &'a Value) -> BoxFuture<'a, Result<Written, Setback>> {
        ready(Written::predicted(attempt.decision, object).map_err(Setback::Refused)).boxed()
    }
}

impl ClientDryRun {
    pub(super) fn result(&self, decision: &Decision) -> Result<Written, Fault> {
        let Some(Prediction { mut object, caveat }) = predict::merged(decision)? else {
            return Ok(Written::new(decision.found.live().cloned()));
        };
        let warnings = self.conform_to_incoming(decision, &mut object)?;
        Ok(Written::predicted(decision, &object)?.warning(caveat).warning(warnings))
    }

    /// Treats a custom resource as the server will under the CRD in the input, and gives the warnings.
    fn conform_to_incoming(&self, decision: &Decision, object: &mut Value) -> Result<Vec<String>, Fault> {
        let id = &decision.target.id;
        let Some(open_api) = self.incoming.open_api(id) else { return Ok(Vec::new()) };
        let live = decision.found.live().map(Live::value).transpose()?.unwrap_or_default();
        let has_status = self.incoming.schema(id).and_then(|schema| schema.has_status_subresource()) == Some(true);
        if has_status && live.is_null() {
            json::remove(object, &["status"]);
        }
        // The server lets a value pass that is stored already, whatever the schema has become.
        let before = object.clone();
        let is_new =
            |finding: &Finding| finding.path.find(&live).is_none_or(|old| finding.path.find(&before) != Some(old));
        let findings = conformance::conform(open_api, object).into_iter().filter(is_new);
        let (unknown, mut invalid): (Vec<_>, Vec<_>) = findings.partition(Finding::is_unknown_field);
        let mut warnings = Vec::new();
        match self.validation(decision) {
            Validation::Strict => invalid.extend(unknown),
            Validation::Warn => {
                warnings.extend(unknown.iter().map(|it| format!("{id}: unknown field \"{}\"", it.path)))
            }
            _ => {}
        }
        if invalid.is_empty() {
            Ok(warnings)
        } else {
            Err(Fault::invalid(invalid.into_iter().map(Into::into).collect()))
        }
    }

    /// A server-side apply takes no unknown field, whatever it is asked.
    pub(super) fn validation(&self, decision: &Decision) -> Validation {
        if matches!(decision.action, Action::ServerSide(_)) { Validation::Strict } else { self.validation }
    }
}
