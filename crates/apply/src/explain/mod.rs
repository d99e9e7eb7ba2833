//! From a fault to an error that says what, where, and what to do.

mod fields;
mod immutable;
mod invalid;
mod misfits;
mod ownership;

use serde_json::Value;

use crate::api::{Fault, Status};
use crate::decide::Decision;
use crate::discovery::{DiscoveryError, Resource};
use crate::input::Manifest;
use crate::redact::MASK;
use crate::run::Run;
use crate::target::Target;
use crate::{Diagnostic, Error, ErrorKind, ObjectId};

const LONGEST_VALUE: usize = 80;

/// The error for a write that was refused.
pub(crate) async fn rejection(run: &Run, decision: &Decision, fault: &Fault, is_in_doubt: bool) -> Error {
    let Target { id, manifest, resource } = &decision.target;
    let error = match fault.status() {
        Some(_) if fault.field_conflicts().next().is_some() => ownership::conflicts(run, decision, fault).await,
        Some(status) if fault.is_about_the_content() => invalid::content(run, decision, status).await,
        Some(_) if fault.is_unserved() => match run.discovery.confirm_served(resource).await {
            Err(_) if run.incoming.defined_since(id).is_some() => {
                let message = format!("{id}: the server has taken the definition of its kind, but does not serve it");
                Error::new(ErrorKind::UnknownKind, message)
                    .with_hints(Some("the definition's status.conditions say why; if it was only slow, run this again"))
            }
            Err(unserved) => plainly(&unserved.into(), id, manifest),
            Ok(()) => plainly(fault, id, manifest),
        },
        _ => plainly(fault, id, manifest),
    };
    let doubt = is_in_doubt.then_some("the write may have taken effect all the same: look, or run this again");
    error.about(id).with_hints(doubt)
}

/// A fault that needs no look at the live object.
pub(crate) fn plainly(cause: &Fault, id: &ObjectId, manifest: &Manifest) -> Error {
    let field: &[&str] = match cause {
        _ if cause.is_fatal() => return fault(cause, id),
        _ if cause.is_unserved() => &["kind"],
        _ if cause.is_missing_namespace() => &["metadata", "namespace"],
        Fault::Refused(status) if status.message.contains(STALE) => &["metadata", "resourceVersion"],
        _ => &[],
    };
    let path: Vec<_> = field.iter().map(|key| (*key).into()).collect();
    fault(cause, id).at(manifest.place(&path))
}

const STALE: &str = "the object has been modified";

/// A fault of an object that has no manifest.
pub(crate) fn fault(fault: &Fault, id: &ObjectId) -> Error {
    if fault.is_fatal() { about(fault, "") } else { about(fault, &format!("{id}: ")).about(id) }
}

/// A fault, after some words on what was being done.
pub(crate) fn about(fault: &Fault, subject: &str) -> Error {
    let (kind, hint) = match fault {
        Fault::Refused(status) => return refusal(fault, status, subject),
        Fault::Transport(error) => (ErrorKind::Server, error.hint()),
        Fault::Discovery(error @ (DiscoveryError::NotServed { .. } | DiscoveryError::UnknownName { .. })) => {
            (ErrorKind::UnknownKind, error.hint())
        }
        Fault::Discovery(error) => (ErrorKind::Server, error.hint()),
        Fault::Unreadable(_) => (ErrorKind::Server, None),
    };
    let kind = if fault.is_fatal() { ErrorKind::Connection } else { kind };
    Error::new(kind, format!("{subject}{fault}")).with_hints(hint)
}

fn refusal(fault: &Fault, status: &Status, subject: &str) -> Error {
    let says = |words: &str| status.message.contains(words);
    let (kind, hint) = match status.code {
        401 => (ErrorKind::Connection, Some("you must be logged in: the server rejected the credentials")),
        403 if says("exceeded quota") => {
            (ErrorKind::Forbidden, Some("ask for less, or have the namespace's quota raised"))
        }
        403 if says("being terminated") => {
            (ErrorKind::Forbidden, Some("wait until the namespace is gone, and apply again"))
        }
        403 => (ErrorKind::Forbidden, None),
        404 if fault.is_missing_namespace() => {
            (ErrorKind::NotFound, Some("create the namespace, or add it to the manifests"))
        }
        404 => (ErrorKind::NotFound, None),
        409 if fault.is_already_exists() => (ErrorKind::AlreadyExists, None),
        409 if says(STALE) => (
            ErrorKind::Conflict,
            Some("if the manifest has a metadata.resourceVersion, export the object again or remove that line"),
        ),
        409 => (ErrorKind::Conflict, None),
        _ if status.is_too_large() => {
            (ErrorKind::Invalid, Some("the server stores about 1.5 MB for one object: split it"))
        }
        _ if fault.is_about_the_content() => (ErrorKind::Invalid, None),
        _ => (ErrorKind::Server, None),
    };
    // Scripts look for the reason, which kubectl prints as well.
    let reason = if status.reason.is_empty() { String::new() } else { format!(" ({})", status.reason) };
    Error::new(kind, format!("{subject}{}{reason}", status.message)).with_hints(hint)
}

/// The error that the server gives for an object that does not exist.
pub(crate) fn missing(id: &ObjectId, resource: &Resource) -> Error {
    fault(&Fault::not_found(resource, id.name()), id)
}

pub(crate) fn not_found(target: &Target) -> Error {
    missing(&target.id, &target.resource).at(target.start())
}

/// A warning of the server's, with the line of the field that it names.
pub(crate) fn warning(text: String, manifest: &Manifest) -> Diagnostic {
    let named = invalid::unknown_fields(&text).next().or_else(|| text.split_once(": ").map(|(field, _)| field));
    let path =
        named.map(|field| fields::parse(field, manifest.value())).filter(|path| path.find(manifest.value()).is_some());
    let place = path.filter(|path| !path.segments().is_empty()).and_then(|path| manifest.key_place(path.segments()));
    Diagnostic::from_server(text).at(place)
}

/// A value as a message shows it: short, and masked if it is a Secret's.
fn shown(id: &ObjectId, field: &str, value: Option<&Value>) -> String {
    let field = field.trim_start_matches('.');
    let is_secret =
        id.is_secret() && ["data", "stringData", "metadata.annotations"].iter().any(|it| field.starts_with(it));
    match value {
        None => "nothing".into(),
        Some(_) if is_secret => MASK.into(),
        Some(value) => shortened(&value.to_string()),
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
