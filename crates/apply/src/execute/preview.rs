//! Results that no server can give: those of a client's dry run, and of objects that need something which a dry run
//! only pretended to create.

use serde_json::Value;

use super::attempt::Written;
use super::{conformance, server_side};
use crate::api::{self, Address, Fault};
use crate::decide::{self, Action, Decision};
use crate::object::Live;
use crate::plan::Found;
use crate::run::Run;
use crate::{ObjectId, Validation, json};

/// The step's result, from what was read alone.
pub(super) fn locally(run: &Run, decision: &Decision) -> Result<Written, Fault> {
    let Some((mut object, caveat)) = merged(run, decision)? else {
        return Ok(Written::new(decision.found.live().cloned()));
    };
    let mut warnings = Vec::from_iter(caveat);
    if let Some(schema) = run.incoming.open_api(&decision.target.id) {
        let findings = conformance::conform(schema, &mut object);
        let (unknown, invalid): (Vec<_>, Vec<_>) = findings.into_iter().partition(conformance::is_unknown_field);
        let is_strict = run.options.validation == Validation::Strict;
        if !invalid.is_empty() || (is_strict && !unknown.is_empty()) {
            return Err(Fault::invalid(invalid.into_iter().chain(unknown.into_iter().filter(|_| is_strict)).collect()));
        }
        let warned = unknown.into_iter().filter(|_| run.options.validation == Validation::Warn);
        warnings.extend(warned.map(|cause| format!("unknown field {:?}", cause.field)));
    }
    Ok(Written::predicted(Some(Live::predicted(&decision.target.resource, &object)?), warnings))
}

/// What the write asks the server to store, and what is unknown about that; `None` if it asks for nothing.
pub(crate) fn merged(run: &Run, decision: &Decision) -> Result<Option<(Value, Option<String>)>, Fault> {
    let object = match (&decision.action, &decision.found) {
        (Action::Keep | Action::Delete, _) => return Ok(None),
        (Action::Create(body) | Action::Replace(body), _) => serde_json::from_slice(body).map_err(Fault::unreadable)?,
        (Action::Patch { patch, schema, .. }, Found::Present(live)) => patch.apply_to(schema, &live.value()?)?,
        (Action::ServerSide(how), Found::Present(live)) => {
            return server_side::merged(run, &decision.target, how, live).map(Some);
        }
        _ => decide::new_object(run, &decision.target),
    };
    Ok(Some((object, None)))
}

/// The answer to a server's dry run, made good where it failed only for want of something that this run brings.
pub(super) async fn completed(run: &Run, decision: &Decision, answer: Result<Live, Fault>) -> Result<Written, Fault> {
    let id = &decision.target.id;
    let has_new_definition = run.incoming.defined_since(id).is_some();
    let fault = match answer {
        Ok(live) => {
            if has_new_definition {
                locally(run, decision)?;
            }
            return Ok(Written::new(Some(live)));
        }
        Err(fault) => fault,
    };
    let lacks = |lacking: &ObjectId| {
        format!("objects that need {lacking} are previewed without admission: it does not exist yet")
    };
    let is_home = |created: &ObjectId| created.is_namespace() && Some(created.name()) == id.namespace();

    let caveat = if has_new_definition && (fault.is_unserved() || fault.is_about_the_content()) {
        format!(
            "{} objects are checked against the incoming definition's schema only, without its CEL rules",
            id.kind()
        )
    } else if let Some(home) = run.incoming.find_created(is_home).filter(|_| fault.is_missing_namespace()) {
        if let Some(live) = elsewhere(run, decision).await? {
            return Ok(Written::new(Some(live)));
        }
        lacks(&home)
    } else if let Some(prerequisite) = run.incoming.find_created(|created| is_missed(created, &fault)) {
        lacks(&prerequisite)
    } else {
        return Err(fault);
    };
    let mut written = locally(run, decision)?;
    written.warnings.push(caveat);
    Ok(written)
}

/// Whether the refusal says that this account, class or role does not exist.
fn is_missed(created: &ObjectId, fault: &Fault) -> bool {
    let Some(status) = fault.status().filter(|status| matches!(status.code, 403 | 404)) else { return false };
    let message = status.message.to_lowercase();
    let names_it =
        message.split([' ', '"', ':']).any(|word| word == created.name()) || status.details.name == created.name();
    names_it
        && message.contains(&created.kind().to_lowercase())
        && (message.contains("not found") || message.contains("was found"))
}

/// Gets the server's defaults and validation for an object of a new namespace, by a dry run in one that exists.
/// `None` if that namespace has objections of its own.
async fn elsewhere(run: &Run, decision: &Decision) -> Result<Option<Live>, Fault> {
    let target = &decision.target;
    let chosen = run.api.connection.namespace();
    let exists = run.incoming.find_created(|created| created.is_namespace() && created.name() == chosen).is_none();
    let stand_in = if exists { chosen } else { "default" };
    let move_to = |object: &mut Value, namespace: Option<&str>| {
        json::map_at(object, &["metadata"]).insert("namespace".into(), namespace.into());
    };

    let mut object = decide::new_object(run, target);
    move_to(&mut object, Some(stand_in));
    let at = Address { namespace: Some(stand_in), ..target.address() };
    // The stand-in's warnings are about its own policies.
    match run.api.apart().create(at, api::body(&object), run.write()).await {
        Ok(live) => {
            let mut object = live.value()?;
            move_to(&mut object, target.id.namespace());
            Live::predicted(&target.resource, &object).map(Some)
        }
        Err(fault) if fault.is_about_the_content() && run.incoming.defined_since(&target.id).is_none() => Err(fault),
        Err(_) => Ok(None),
    }
}
