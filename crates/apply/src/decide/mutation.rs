//! Whether admission may change an object in a write that changes nothing by itself.

use serde_json::Value;

use crate::admission::{Update, selects};
use crate::snapshot::{Question, Snapshot};
use crate::target::Target;

/// Whether any mutating webhook or policy may see an update of `live`. What cannot be read counts as one that does.
pub(super) fn is_possible(
    snapshot: &Snapshot,
    target: &Target,
    subresource: &str,
    live: &Value,
) -> Result<bool, Question> {
    let Some(listed) = snapshot.mutators()? else { return Ok(true) };
    let labels = &live["metadata"]["labels"];
    let update = Update { resource: &target.resource, subresource, name: target.id.name(), labels };
    for mutator in listed.iter().chain(&snapshot.incoming.mutators).filter(|mutator| mutator.takes(&update)) {
        let selector = &mutator.namespace_selector;
        let is_selected = match target.id.namespace() {
            // An empty selector needs no look at the Namespace.
            _ if selects(selector, &[]) => true,
            Some(namespace) => may_select(snapshot, selector, namespace)?,
            None => !target.id.is_namespace() || selects(selector, &[labels]),
        };
        if is_selected {
            return Ok(true);
        }
    }
    Ok(false)
}

fn may_select(snapshot: &Snapshot, selector: &Value, namespace: &str) -> Result<bool, Question> {
    let Some(labels) = snapshot.labels(namespace)? else { return Ok(true) };
    // The same plan may relabel the Namespace before it writes the object.
    let incoming = snapshot.incoming.namespaces.iter().filter(|(name, _)| name == namespace);
    let states: Vec<_> = incoming.map(|(_, labels)| labels).chain([labels]).collect();
    Ok(selects(selector, &states))
}
