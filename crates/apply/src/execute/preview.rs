//! Results that no server can give: those of a client's dry run, and of objects that need something which a dry run
//! only pretended to create.

use rk_merge::Patch;
use serde_json::Value;

use super::conformance::{self, Finding};
use super::outcome::Written;
use super::server_side;
use crate::api::{self, Address, Fault, Write};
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
    warnings.extend(conform_to_incoming(run, decision, &mut object)?);
    Ok(Written::predicted(Some(Live::predicted(&decision.target.resource, &object)?), warnings))
}

/// Treats a custom resource as the server will under the definition in the input, and gives the warnings.
fn conform_to_incoming(run: &Run, decision: &Decision, object: &mut Value) -> Result<Vec<String>, Fault> {
    let id = &decision.target.id;
    let Some(open_api) = run.incoming.open_api(id) else { return Ok(Vec::new()) };
    let live = decision.found.live().map(Live::value).transpose()?.unwrap_or_default();
    let has_status = run.incoming.schema(id).and_then(|schema| schema.has_status_subresource()) == Some(true);
    if has_status && live.is_null() {
        json::remove(object, &["status"]);
    }
    // The server lets a value pass that is stored already, whatever the schema has become.
    let before = object.clone();
    let is_new = |finding: &Finding| finding.path.find(&live).is_none_or(|old| finding.path.find(&before) != Some(old));
    let findings = conformance::conform(open_api, object).into_iter().filter(is_new);
    let (unknown, mut invalid): (Vec<_>, Vec<_>) = findings.partition(Finding::is_unknown_field);
    let mut warnings = Vec::new();
    match validation(run, decision) {
        Validation::Strict => invalid.extend(unknown),
        Validation::Warn => warnings.extend(unknown.iter().map(|it| format!("{id}: unknown field \"{}\"", it.path))),
        _ => {}
    }
    if invalid.is_empty() { Ok(warnings) } else { Err(Fault::invalid(invalid.into_iter().map(Into::into).collect())) }
}

/// A server-side apply takes no unknown field, whatever it is asked.
fn validation(run: &Run, decision: &Decision) -> Validation {
    if matches!(decision.action, Action::ServerSide(_)) { Validation::Strict } else { run.options.validation }
}

/// What the write asks the server to store, and what is unknown about that; `None` if it asks for nothing.
pub(crate) fn merged(run: &Run, decision: &Decision) -> Result<Option<(Value, Option<String>)>, Fault> {
    let decode = |body: &[u8]| serde_json::from_slice::<Value>(body).map_err(Fault::unreadable);
    let object = match (&decision.action, &decision.found) {
        (Action::Keep | Action::Delete, _) => return Ok(None),
        (Action::Create(body) | Action::Replace(body), _) => decode(body)?,
        (Action::Patch { format, body, schema, .. }, Found::Present(live)) => {
            Patch::new(*format, decode(body)?).apply_to(schema, &live.value()?)?
        }
        (Action::ServerSide(how), _) => return server_side::merged(run, decision, how).map(Some),
        _ => decide::new_object(run, &decision.target),
    };
    Ok(Some((object, None)))
}

/// The answer to a server's dry run, made good where it failed only for want of something that this run brings.
pub(super) async fn completed(run: &Run, decision: &Decision, answer: Result<Live, Fault>) -> Result<Written, Fault> {
    let id = &decision.target.id;
    let has_new_definition = run.incoming.defined_since(id).is_some();
    let fault = match answer {
        Ok(live) if has_new_definition => return redefined(run, decision, live),
        Ok(live) => return Ok(Written::new(Some(live))),
        Err(fault) => fault,
    };
    let lacks = |lacking: &ObjectId| {
        format!("objects that need {lacking} are previewed without admission: it does not exist yet")
    };
    let is_home = |created: &ObjectId| created.is_namespace() && Some(created.name()) == id.namespace();

    let caveat = if has_new_definition && (fault.is_unserved() || is_by_the_schema(&fault)) {
        require_namespace(run, id).await?;
        by_schema_only(id)
    } else if let Some(home) = run.incoming.find_created(is_home).filter(|_| fault.is_missing_namespace()) {
        if !has_new_definition && let Some(written) = elsewhere(run, decision).await? {
            return Ok(written);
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

/// Whether the refusal may be the old definition's. None has a say in the metadata.
fn is_by_the_schema(fault: &Fault) -> bool {
    let mut causes = fault.status().into_iter().flat_map(|status| &status.details.causes);
    fault.is_about_the_content() && !causes.any(|cause| cause.field.starts_with("metadata."))
}

fn by_schema_only(id: &ObjectId) -> String {
    format!(
        "{} objects are previewed by the incoming definition's schema: without admission, CEL rules, formats, \
         anyOf, oneOf and not",
        id.kind()
    )
}

/// The server answered under the old definition, whose fields and defaults may not be the new one's.
fn redefined(run: &Run, decision: &Decision, answer: Live) -> Result<Written, Fault> {
    let mut written = locally(run, decision)?;
    let Some(predicted) = &written.after else { return Ok(Written::new(Some(answer))) };
    let (mut predicted, answered) = (predicted.value()?, answer.value()?);
    json::map_at(&mut predicted, &[]).insert("metadata".into(), answered["metadata"].clone());
    if predicted == answered {
        return Ok(Written::new(Some(answer)));
    }
    // They are about fields that the old definition lacks.
    run.api.take_warnings();
    written.after = Some(Live::predicted(&decision.target.resource, &predicted)?);
    written.warnings.push(by_schema_only(&decision.target.id));
    Ok(written)
}

/// Fails if the object's namespace is known not to exist, now or after this run.
async fn require_namespace(run: &Run, id: &ObjectId) -> Result<(), Fault> {
    let Some(name) = id.namespace().filter(|name| !creates_namespace(run, name)) else { return Ok(()) };
    let resource = run.discovery.resolve("v1", "Namespace").await?;
    match run.api.get(Address { resource: &resource, namespace: None, name }).await {
        Ok(None) => Err(Fault::not_found(&resource, name)),
        _ => Ok(()),
    }
}

fn creates_namespace(run: &Run, name: &str) -> bool {
    run.incoming.find_created(|created| created.is_namespace() && created.name() == name).is_some()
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
async fn elsewhere(run: &Run, decision: &Decision) -> Result<Option<Written>, Fault> {
    let target = &decision.target;
    let chosen = run.api.connection.namespace();
    let stand_in = if creates_namespace(run, chosen) { "default" } else { chosen };
    let move_to = |object: &mut Value, namespace: Option<&str>| {
        json::map_at(object, &["metadata"]).insert("namespace".into(), namespace.into());
    };

    let mut object = decide::new_object(run, target);
    move_to(&mut object, Some(stand_in));
    let at = Address { namespace: Some(stand_in), ..target.address() };
    let write = Write { validation: validation(run, decision), ..run.write() };
    // The stand-in's warnings are about its own policies.
    match run.api.apart().create(at, api::body(&object), write).await {
        Ok(live) => {
            let mut object = live.value()?;
            move_to(&mut object, target.id.namespace());
            let mut written = Written::new(Some(Live::predicted(&target.resource, &object)?));
            written.warnings.push(format!(
                "objects of a namespace that does not exist yet are previewed under the admission rules of {stand_in:?}"
            ));
            Ok(Some(written))
        }
        Err(fault) if fault.is_about_the_content() => Err(fault),
        Err(_) => Ok(None),
    }
}
