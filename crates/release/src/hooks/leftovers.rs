//! Names the hooks that an uninstall leaves, as Helm's does without a word.

use rk_apply::{ObjectSet, Reason, Step};
use rk_core::Diagnostic;

use super::objects::{deletion, named_objects};
use crate::delete_rules::{self, Why};
use crate::engine::Engine;
use crate::id::ReleaseId;
use crate::record::Record;

pub(crate) async fn warn_of_leftovers(engine: &Engine, release: &ReleaseId, records: &[Record]) {
    let objects = named_objects(records.iter().flat_map(Record::hooks).filter(|hook| !hook.was_skipped()));
    // The plan is only read, so nothing is lost if it fails.
    let Ok(plan) =
        engine.plan(deletion(objects, delete_rules::after_hook(release.owner(), ObjectSet::default()), None)).await
    else {
        return;
    };
    let is_left = |step: &&Step| {
        let is_foreign =
            step.kept().is_some_and(|kept| matches!(kept.reason(), Reason::Taken(_)) || Why::NoHook.is(kept.reason()));
        !is_foreign && step.live_metadata().is_some_and(|metadata| metadata["deletionTimestamp"].is_null())
    };
    let (mut seen, mut left) = (ObjectSet::default(), Vec::new());
    for id in plan.steps().iter().filter(is_left).map(Step::id) {
        if !seen.has(id) {
            seen.extend([id]);
            left.push(id);
        }
    }
    if !left.is_empty() {
        let names = Vec::from_iter(left.iter().map(ToString::to_string)).join(", ");
        let commands = Vec::from_iter(left.iter().map(|id| id.delete_command())).join("; ");
        let warning = Diagnostic::new(format!("these hook objects outlive the release: {names}"));
        engine.events().warn(warning.with_hint(format!("to delete them: {commands}")));
    }
}
