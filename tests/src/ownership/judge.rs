//! Holds what was foreseen for one apply against what the server did.

use std::collections::BTreeSet;

use rk_merge::{ManagedFields, Operation, OwnershipError, ServerSide, Verdict};
use serde_json::Value;

use crate::support::api::items;
use crate::support::{Answer, is_older_server};

#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) applies: usize,
    pub(crate) clear: usize,
    pub(crate) conflicts: usize,
    pub(crate) unknown: usize,
    /// Manifests that both sides found not to fit the schema.
    pub(crate) unfit: usize,
    pub(crate) merges_compared: usize,
    pub(crate) no_ops: usize,
    pub(crate) no_ops_foreseen: usize,
}

impl Tally {
    /// `find_difference` compares the predicted object with the server's, apart from their managed fields.
    pub(crate) fn judge(
        &mut self,
        apply: ServerSide,
        live: &Value,
        answer: &Answer,
        find_difference: impl FnOnce(&Value) -> Option<String>,
    ) -> Result<(), String> {
        self.applies += 1;
        // Older servers refuse such an item, which no schema tells.
        if is_older_server() && text(&answer.body["message"]).contains("omits key field") {
            self.unfit += 1;
            return Ok(());
        }
        self.judge_verdict(apply.check(live), answer)?;

        let accepted = answer.status < 300;
        let no_op = accepted && content(&answer.body) == content(live) && owners(&answer.body) == owners(live);
        self.no_ops += usize::from(no_op);
        if apply.changes_nothing(live) {
            self.no_ops_foreseen += 1;
            if !no_op {
                return Err("a write was wrongly skipped".to_owned());
            }
        }

        if let (true, Ok(merged)) = (accepted, apply.merge(live)) {
            self.merges_compared += 1;
            let (foreseen, actual) = (owners(&merged), owners(&answer.body));
            if foreseen != actual {
                let (extra, missing) = (foreseen.difference(&actual), actual.difference(&foreseen));
                let (extra, missing) = (Vec::from_iter(extra), Vec::from_iter(missing));
                return Err(format!("the merge has the owners {extra:?}, and lacks {missing:?}"));
            }
            if let Some(place) = find_difference(&content(&merged)) {
                return Err(format!("the merge differs at {place}"));
            }
        }
        Ok(())
    }

    fn judge_verdict(&mut self, verdict: Verdict, answer: &Answer) -> Result<(), String> {
        let causes =
            items(&answer.body["details"]["causes"]).iter().filter(|cause| cause["reason"] == "FieldManagerConflict");
        let actual: BTreeSet<_> =
            causes.map(|cause| format!("{} {}", text(&cause["field"]), text(&cause["message"]))).collect();
        let refused_as_unfit = text(&answer.body["message"]).contains("failed to create typed patch object");
        let (count, right) = match &verdict {
            // Validation comes after the check for conflicts.
            Verdict::Clear => (&mut self.clear, answer.status < 300 || answer.status == 422),
            Verdict::Conflicts(conflicts) => (&mut self.conflicts, actual == conflicts.iter().map(as_cause).collect()),
            Verdict::Unknown(OwnershipError::Unfit { .. }) => (&mut self.unfit, refused_as_unfit),
            Verdict::Unknown(_) => (&mut self.unknown, true),
        };
        *count += 1;
        if right { Ok(()) } else { Err(format!("wrong verdict: {verdict:?}")) }
    }
}

fn as_cause(conflict: &rk_merge::Conflict) -> String {
    let mut cause = format!("{} conflict with {:?}", conflict.path(), conflict.manager());
    if let Some(subresource) = conflict.subresource() {
        cause += &format!(" with subresource {subresource:?}");
    }
    if conflict.operation() == Operation::Update {
        cause += &format!(" using {}", conflict.api_version());
    }
    cause
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A line for each owner of each field.
pub(crate) fn owners(object: &Value) -> BTreeSet<String> {
    let managed = ManagedFields::of(object).unwrap();
    let lines = managed.entries().iter().flat_map(|entry| {
        let route = entry.subresource().unwrap_or("-");
        let owner = format!("{} {} {} {route}", entry.manager(), entry.operation(), entry.api_version());
        entry.fields().iter().map(move |path| format!("{owner} {path}"))
    });
    // Older servers print a null there, which nobody owns.
    lines.filter(|line| !(is_older_server() && line.ends_with(".template.metadata.creationTimestamp"))).collect()
}

/// The object without what the server keeps count of.
pub(crate) fn content(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|name, _| !["managedFields", "resourceVersion", "generation"].contains(&name.as_str()));
    }
    object
}

/// The first place where the two differ, other than by a default that only `actual` has.
pub(crate) fn difference(foreseen: &Value, actual: &Value, defaulted: &[Value]) -> Option<String> {
    match (foreseen, actual) {
        (Value::Object(foreseen), Value::Object(actual)) => {
            BTreeSet::from_iter(foreseen.keys().chain(actual.keys())).into_iter().find_map(|name| {
                let inner = match (foreseen.get(name), actual.get(name)) {
                    // The server copies it from serviceAccountName.
                    _ if name == "serviceAccount" => return None,
                    (Some(foreseen), Some(actual)) => difference(foreseen, actual, defaulted)?,
                    // Older servers store a StatefulSet whose container has no name.
                    (None, Some(empty)) if name == "name" && empty == "" && is_older_server() => return None,
                    (None, _) if defaulted.iter().any(|field| field == name) => return None,
                    (foreseen, actual) => format!(": {foreseen:?}, not {actual:?}"),
                };
                Some(format!(".{name}{inner}"))
            })
        }
        (Value::Array(foreseen), Value::Array(actual)) if foreseen.len() == actual.len() => {
            let mut pairs = foreseen.iter().zip(actual).enumerate();
            pairs.find_map(|(index, (a, b))| Some(format!("[{index}]{}", difference(a, b, defaulted)?)))
        }
        (Value::Number(a), Value::Number(b)) if a.as_f64() == b.as_f64() => None,
        _ => (foreseen != actual).then(|| format!(": {foreseen}, not {actual}")),
    }
}
