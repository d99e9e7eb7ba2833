//! From the answer to a write, to the entry that says what happened.

use crate::decide::{Action, Decision};
use crate::object::Live;
use crate::plan::Found;
use crate::run::Run;
use crate::strategy::Verb;
use crate::{Diagnostic, Entry, Kept, Outcome, json};

/// What the server, or a prediction, made of a write.
pub(super) struct Written {
    /// For a delete: `None` once the object is known to be gone.
    pub(super) after: Option<Live>,
    pub(super) is_predicted: bool,
    /// A delete that was sent without a read found no object.
    was_absent: bool,
    pub(super) warnings: Vec<String>,
}

impl Written {
    pub(super) fn new(after: Option<Live>) -> Self {
        Self { after, is_predicted: false, was_absent: false, warnings: Vec::new() }
    }

    pub(super) fn absent() -> Self {
        Self { was_absent: true, ..Self::new(None) }
    }

    pub(super) fn predicted(after: Option<Live>, warnings: Vec<String>) -> Self {
        Self { is_predicted: true, warnings, ..Self::new(after) }
    }
}

pub(super) fn begun(decision: &Decision, outcome: Outcome) -> Entry {
    let Decision { target, found, kept, warnings, .. } = decision;
    Entry {
        before: found.live().cloned(),
        kept: kept.clone(),
        warnings: warnings.iter().cloned().chain(kept.iter().map(Kept::warning)).collect(),
        ..Entry::new(&target.id, &target.manifest, outcome)
    }
}

/// The entry of a step that has nothing to send.
pub(super) fn kept(run: &Run, decision: &Decision) -> Entry {
    succeeded(run, decision, None, Written::new(decision.found.live().cloned()))
}

pub(super) fn succeeded(run: &Run, decision: &Decision, before_cut: Option<&Found>, written: Written) -> Entry {
    let before = before_cut.unwrap_or(&decision.found);
    let outcome =
        if written.was_absent { Outcome::Absent } else { outcome(run, decision, before, written.after.as_ref()) };
    let mut entry =
        Entry { before: before.live().cloned(), is_predicted: written.is_predicted, ..begun(decision, outcome) };
    let mut warnings = written.warnings;
    if let Some(after) = &written.after {
        entry.id = entry.id.named(&after.meta.name);
        let is_apply = matches!(run.options.strategy.verb, Verb::ClientSide | Verb::Against | Verb::ServerSide);
        // A guarded run's caller deals with it.
        if is_apply && !run.options.guarded && after.meta.deletion_timestamp.is_some() {
            warnings
                .push(format!("Detected changes to resource {} which is currently being deleted.", after.meta.name));
        }
    }
    entry.warnings.extend(warnings.into_iter().map(Diagnostic::new));
    Entry { after: written.after, ..entry }
}

/// Judged by the server's answer, since only the server knows whether a write changed anything.
fn outcome(run: &Run, decision: &Decision, before: &Found, after: Option<&Live>) -> Outcome {
    let is_unchanged = |before: &Live, after: &Live| {
        let content = |live: &Live| {
            let mut object = json::content(live.value().ok()?);
            // A controller may have written the status between the read and the write.
            if run.options.strategy.subresource.is_none() && before.meta.resource_version != after.meta.resource_version
            {
                json::remove(&mut object, &["status"]);
            }
            Some(object)
        };
        before.meta.resource_version == after.meta.resource_version && (!run.is_dry() || before.is_same_text(after))
            || content(before).is_some_and(|old| Some(old) == content(after))
    };
    match (&decision.action, before, after) {
        (Action::Delete, ..) if run.pruning.is_some() => Outcome::Pruned,
        (Action::Delete, ..) => Outcome::Deleted,
        (Action::Keep, Found::Unread, _) => Outcome::Unchanged,
        (Action::Keep, _, None) => Outcome::Absent,
        (_, Found::Absent, _) | (Action::Create(_), ..) => Outcome::Created,
        (Action::Patch { is_certain_change: true, .. }, ..) => Outcome::Configured,
        (_, Found::Present(before), Some(after)) if is_unchanged(before, after) => Outcome::Unchanged,
        _ => Outcome::Configured,
    }
}
