//! From a failed request to an error that says what, where, and what to do.

use rk_client::api::{Fault, Status};
use rk_client::discovery::{DiscoveryError, Resource};

use crate::input::Manifest;
use crate::target::Target;
use crate::{Error, ErrorKind, ObjectId};

/// A fault of an object, placed at the field of its manifest that is to blame.
pub(crate) fn at_manifest(cause: &Fault, id: &ObjectId, manifest: &Manifest) -> Error {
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
    if fault.is_fatal() { about(fault, "") } else { about(fault, "").naming(id) }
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
    let error = Error::new(kind, format!("{subject}{fault}")).with_hints(hint);
    match fault {
        Fault::Transport(cause) => error.caused_by(cause.clone()),
        Fault::Discovery(cause) => error.caused_by(cause.clone()),
        _ => error,
    }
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
    Error::new(kind, format!("{subject}{}{reason}", status.message)).with_status(Some(status.code)).with_hints(hint)
}

/// The error that the server gives for an object that does not exist.
pub(crate) fn missing(id: &ObjectId, resource: &Resource) -> Error {
    fault(&Fault::not_found(resource, id.name()), id)
}

pub(crate) fn not_found(target: &Target) -> Error {
    missing(&target.id, &target.resource).at(target.start())
}
