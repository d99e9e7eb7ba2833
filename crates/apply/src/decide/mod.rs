//! What to send for one object, given what is live.

mod admission;
mod against;
mod autoscalers;
mod client_side;
mod handover;
mod plain;
mod server_side;

use bytes::Bytes;
use rk_merge::{Patch, PatchFormat};
use rk_schemas::Schema;
use serde_json::Value;

pub(crate) use admission::Mutators;
pub(crate) use against::Previous;
pub(crate) use autoscalers::Autoscalers;
pub(crate) use server_side::{ServerSideWrite, cause_of, conflict_with};

use crate::api::{self, Fault};
use crate::object::Live;
use crate::plan::Found;
use crate::run::Run;
use crate::strategy::Verb;
use crate::target::Target;
use crate::{Diagnostic, DryRun, Error, Kept, explain, json, last_applied, prune};

#[derive(Clone)]
pub(crate) struct Decision {
    pub(crate) target: Target,
    pub(crate) found: Found,
    pub(crate) action: Action,
    /// The gate's verdict, if that is why nothing is sent.
    pub(crate) kept: Option<Kept>,
    pub(crate) warnings: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(crate) enum Action {
    /// There is nothing to send.
    Keep,
    Create(Bytes),
    Patch {
        format: PatchFormat,
        /// Encoded, it takes a tenth of the memory while it waits for its turn.
        body: Bytes,
        schema: Schema,
        /// It changes the last-applied annotation, so the answer need not be compared with the live object.
        is_certain_change: bool,
    },
    ServerSide(ServerSideWrite),
    Replace(Bytes),
    /// Delete the object if it exists, and create it anew.
    Recreate,
    Delete,
}

impl Action {
    fn patch(patch: &Patch, schema: Schema, is_certain_change: bool) -> Self {
        if patch.is_empty() {
            return Self::Keep;
        }
        Self::Patch { format: patch.format(), body: api::body(patch.body()), schema, is_certain_change }
    }
}

impl Decision {
    pub(crate) fn new(target: Target, found: Found, action: Action) -> Self {
        Self { target, found, action, kept: None, warnings: Vec::new() }
    }

    fn fail(&self, fault: &Fault) -> Error {
        explain::plainly(fault, &self.target.id, &self.target.manifest)
    }

    fn live_value(&self) -> Result<Option<Value>, Error> {
        self.found.live().map(Live::value).transpose().map_err(|fault| self.fail(&fault))
    }

    fn warn(&mut self, message: String) {
        self.warnings.push(Diagnostic::new(message).at(self.target.start()));
    }
}

/// Whether the run's strategy looks at live objects at all. Like kubectl's, a client's dry run of a plain verb does not.
pub(crate) fn needs_live(run: &Run) -> bool {
    match run.options.strategy.verb {
        Verb::ClientSide | Verb::Against | Verb::ServerSide | Verb::SetLastApplied => true,
        Verb::Delete if run.options.gate.is_some() => true,
        Verb::Replace | Verb::Delete => run.options.dry_run != DryRun::Client,
        Verb::Create => false,
    }
}

pub(crate) async fn step(run: &Run, target: Target, found: Result<Found, Fault>) -> Result<Decision, Error> {
    let options = &run.options;
    let verb = options.strategy.verb;
    // kubectl sends these without a read, so a user who may not read must not be stopped.
    let can_write_blindly = matches!(verb, Verb::ServerSide | Verb::Replace | Verb::Delete)
        && !(options.atomic || options.for_diff || options.strategy.recreate || options.dry_run == DryRun::Client);
    let found = match found {
        Ok(found) => found,
        Err(fault) if fault.code() == Some(403) && can_write_blindly => Found::Unread,
        Err(fault) => return Err(explain::plainly(&fault, &target.id, &target.manifest)),
    };

    let mut decision = Decision::new(target, found, Action::Keep);
    if let Some(warning) = prune::taken_from_other_set(run, &decision) {
        decision.warn(warning);
    }
    decision.action = match verb {
        Verb::ClientSide => client_side::action(run, &mut decision).await?,
        Verb::Against => against::action(run, &mut decision).await?,
        Verb::ServerSide => server_side::action(run, &mut decision).await?,
        Verb::Create => Action::Create(api::body(&new_object(run, &decision.target))),
        Verb::Replace => plain::replace(run, &decision),
        Verb::Delete => plain::delete(run, &mut decision)?,
        Verb::SetLastApplied => plain::set_last_applied(run, &decision)?,
    };
    Ok(decision)
}

/// The object that the run's strategy would create, were there none.
pub(crate) fn new_object(run: &Run, target: &Target) -> Value {
    let object = match run.options.strategy.verb {
        Verb::ClientSide => client_side::recorded(run, target).unwrap_or_else(|| run.desired(target)),
        Verb::Against | Verb::ServerSide => run.desired(target),
        _ => plain::with_saved_config(run, target),
    };
    creatable(run, object)
}

fn creatable(run: &Run, mut object: Value) -> Value {
    if matches!(run.options.strategy.verb, Verb::ClientSide | Verb::ServerSide) {
        rk_merge::remove_nulls(&mut object);
    }
    if run.options.for_diff {
        json::remove(&mut object, &last_applied::PATH);
    }
    // The server refuses a new object that has one, as an exported manifest does.
    json::remove(&mut object, &["metadata", "resourceVersion"]);
    object
}
