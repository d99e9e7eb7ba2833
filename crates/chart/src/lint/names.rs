//! The names that Kubernetes allows for each kind, with the API server's words for the others.

use crate::release::is_label;

const LABEL_LENGTH: usize = 63;
const SUBDOMAIN_LENGTH: usize = 253;

const NOT_A_SERVICE_LABEL: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with \
    an alphabetic character, and end with an alphanumeric character (e.g. 'my-name',  or 'abc-123', regex used for \
    validation is '[a-z]([-a-z0-9]*[a-z0-9])?')";
const NOT_A_LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and must \
    start and end with an alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?')";
const NOT_A_SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or \
    '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is \
    '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";

pub(super) fn problem(kind: &str, name: &str) -> Option<String> {
    let reasons = reasons(kind, name).into_iter().flatten();
    let reasons: Vec<_> = reasons.map(|reason| format!("metadata.name: Invalid value: {name:?}: {reason}")).collect();
    let all = match reasons.as_slice() {
        [] => return None,
        [only] => only.clone(),
        several => format!("[{}]", several.join(", ")),
    };
    Some(format!("object name does not conform to Kubernetes naming requirements: {name:?}: {all}"))
}

fn reasons(kind: &str, name: &str) -> [Option<String>; 2] {
    let longer_than = |limit: usize| (name.len() > limit).then(|| format!("must be no more than {limit} characters"));
    let unless = |fits: bool, reason: &str| (!fits).then(|| reason.to_owned());
    let is_subdomain = name.split('.').all(is_label);
    match kind.to_lowercase().as_str() {
        "certificatesigningrequest" => [None, None],
        "role" | "clusterrole" | "rolebinding" | "clusterrolebinding" => match name {
            "." | ".." => [Some(format!("may not be '{name}'")), None],
            _ => ['/', '%'].map(|sign| name.contains(sign).then(|| format!("may not contain '{sign}'"))),
        },
        "service" => {
            let starts_with_letter = name.starts_with(|first: char| first.is_ascii_lowercase());
            [longer_than(LABEL_LENGTH), unless(is_label(name) && starts_with_letter, NOT_A_SERVICE_LABEL)]
        }
        "namespace" => {
            let reason = if is_subdomain { "must not contain dots" } else { NOT_A_LABEL };
            [longer_than(LABEL_LENGTH), unless(is_label(name), reason)]
        }
        _ => [longer_than(SUBDOMAIN_LENGTH), unless(is_subdomain, NOT_A_SUBDOMAIN)],
    }
}
