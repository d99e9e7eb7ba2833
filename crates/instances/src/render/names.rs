//! Checks of names. They are joined with hyphens, so `a-b` + `c` and `a` + `b-c` would name the same object.

use std::collections::HashMap;

use super::object::Object;
use crate::document::Field;
use crate::json::path;
use crate::problem::{Findings, Origin, Problem};
use crate::stateful_set;

const LONGEST_LABEL: usize = 63;
/// A Pod's revision label is this name, a hyphen and up to ten characters. The server takes a longer StatefulSet, whose
/// controller then fails to make any Pod.
const LONGEST_SET: usize = 52;

/// Checks a part of the instances' names.
pub(crate) fn check_part(what: &str, name: &Field<'_>, findings: &mut Findings) {
    let text = name.text();
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if text.is_empty() || !text.chars().all(is_allowed) || text.starts_with('-') || text.ends_with('-') {
        let problem = name.problem(format!("the {what} name {text:?} cannot be part of a Pod's name"));
        findings.refuse(problem.with_hint("use lower-case letters and digits, with hyphens between them"));
    }
}

pub(crate) fn check_lengths(objects: &[Object], findings: &mut Findings) {
    for object in objects {
        let (name, length) = (object.name(), object.name().len());
        let message = match object.kind() {
            "StatefulSet" if length > LONGEST_SET => format!(
                "the name {name} is too long for a Pod: it has {length} characters, and {LONGEST_SET} may precede the ordinal"
            ),
            "Service" if length > LONGEST_LABEL => {
                format!(
                    "the name {name} is too long for a Service: it has {length} characters, and may have {LONGEST_LABEL}"
                )
            }
            _ => continue,
        };
        findings.refuse(Problem::new(message, object.origin.clone()).with_hint("shorten one of the names in it"));
    }
}

/// The names that the input uses, by namespace and kind.
#[derive(Default)]
pub(crate) struct Register(HashMap<(Option<String>, String, String), Origin>);

impl Register {
    /// Tells whether the name was free.
    pub(crate) fn add(
        &mut self,
        namespace: Option<&str>,
        kind: &str,
        name: &str,
        origin: Origin,
        findings: &mut Findings,
    ) -> bool {
        let Some(first) = self.0.insert((namespace.map(Into::into), kind.into(), name.into()), origin.clone()) else {
            return true;
        };
        let message = match kind {
            "StatefulSet" => format!("names collide: two groups of instances would be the StatefulSet {name}"),
            "Cluster" | "ComponentDefinition" => format!("duplicate name: the input has the {kind} {name:?} twice"),
            _ => format!("names collide: two declarations would be the {kind} {name}"),
        };
        findings.refuse(Problem::new(message, origin).with_rival(first).with_hint("rename one of them"));
        false
    }

    /// An ordinary object may be in the input twice, but may not take the place of a rendered one.
    pub(crate) fn check_other(&self, namespace: Option<&str>, other: &Field<'_>, findings: &mut Findings) {
        let (kind, name) = (other.get("kind").text(), other.at(&["metadata", "name"]));
        let is_builtin = matches!(other.get("apiVersion").text(), "v1" | "apps/v1" | "rbac.authorization.k8s.io/v1");
        let key = (namespace.map(Into::into), kind.into(), name.text().into());
        if is_builtin && let Some(rendered) = self.0.get(&key) {
            let problem = name.problem(format!("names collide: a cluster makes the {kind} {} too", name.text()));
            let hint = if kind == "Secret" {
                "rename it, and give its name in the account's secretRef"
            } else {
                "rename one of them"
            };
            findings.refuse(problem.with_rival(rendered.clone()).with_hint(hint));
        }
    }

    pub(crate) fn add_object(&mut self, namespace: Option<&str>, object: &Object, findings: &mut Findings) {
        if self.add(namespace, object.kind(), object.name(), object.origin.clone(), findings) {
            for (index, prefix) in stateful_set::claim_prefixes(&object.value).enumerate() {
                let origin = object.origin(&path(&["spec", "volumeClaimTemplates"]).index(index).key("name"));
                self.add(namespace, "volume claim", &format!("{prefix}-0"), origin, findings);
            }
        }
    }
}
