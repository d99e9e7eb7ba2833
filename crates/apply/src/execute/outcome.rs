//! From the answer to a write, to the entry that says what happened.

use rk_client::api::Live;

use super::writer::Written;
use crate::decide::{Action, Decision};
use crate::policy::Policy;
use crate::target::Found;
use crate::{Diagnostic, Entry, Kept, Outcome, json};

pub(super) fn begun(decision: &Decision, outcome: Outcome) -> Entry {
    let Decision { target, found, kept, warnings, .. } = decision;
    Entry {
        before: found.live().cloned(),
        kept: kept.clone(),
        warnings: warnings.iter().cloned().chain(kept.iter().map(Kept::warning)).collect(),
        ..Entry::new(&target.id, &target.manifest, outcome)
    }
}

/// `before` is the object as the step first found it.
pub(super) fn succeeded(policy: &Policy, decision: &Decision, before: &Found, written: Written) -> Entry {
    let outcome =
        if written.was_absent { Outcome::Absent } else { outcome(policy, decision, before, written.after.as_ref()) };
    let mut entry =
        Entry { before: before.live().cloned(), is_predicted: written.is_predicted, ..begun(decision, outcome) };
    if let Some(after) = &written.after {
        entry.id = entry.id.named(&after.meta.name);
    }
    entry.warnings.extend(written.warnings.into_iter().map(Diagnostic::new));
    Entry { after: written.after, ..entry }
}

/// Judged by the server's answer, since only the server knows whether a write changed anything.
fn outcome(policy: &Policy, decision: &Decision, before: &Found, after: Option<&Live>) -> Outcome {
    match (&decision.action, before, after) {
        (Action::Delete, ..) if policy.membership.is_some() => Outcome::Pruned,
        (Action::Delete, ..) => Outcome::Deleted,
        (Action::Keep, Found::Unread, _) => Outcome::Unchanged,
        (Action::Keep, _, None) => Outcome::Absent,
        (_, Found::Absent, _) | (Action::Create(_), ..) => Outcome::Created,
        (Action::Patch { is_certain_change: true, .. }, ..) => Outcome::Configured,
        (_, Found::Present(before), Some(after)) if is_unchanged(policy, before, after) => Outcome::Unchanged,
        _ => Outcome::Configured,
    }
}

/// An equal resource version proves nothing, since the answer to a dry run keeps the old one.
fn is_unchanged(policy: &Policy, before: &Live, after: &Live) -> bool {
    if before.is_same_text(after) {
        return true;
    }
    let (Ok(old), Ok(new)) = (before.without_managed_fields(), after.without_managed_fields()) else { return false };
    // A controller may have written the status between the read and the write. Where the status is no subresource, the
    // write itself can change it, and then the generation moves on.
    let ignores_status = policy.strategy.subresource.is_none()
        && before.meta.resource_version != after.meta.resource_version
        && old["metadata"]["generation"] == new["metadata"]["generation"];
    let [old, new] = [old, new].map(json::content);
    if ignores_status { json::without_status(old) == json::without_status(new) } else { old == new }
}
