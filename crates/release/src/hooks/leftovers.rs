//! Names the hooks that an uninstall leaves, as Helm's does without a word.

use rk_apply::{Gate, ObjectSet, Occasion, Reason, Step};

use super::{all_objects, deletion};
use crate::run::Run;
use crate::{Diagnostic, Record};

pub(crate) async fn warn_of_leftovers(run: &Run, records: &[Record]) {
    let objects = all_objects(records.iter().flat_map(Record::hooks).filter(|hook| !hook.was_skipped()));
    // The plan is only read, so nothing is lost if it fails.
    let Ok(plan) = run.plan(deletion(objects, Gate::new(Occasion::AfterHook, run.owner()), None)).await else { return };
    let is_left = |step: &&Step| {
        let is_foreign = step.kept().is_some_and(|kept| matches!(kept.reason(), Reason::Taken(_) | Reason::NoHook));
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
        let warning = Diagnostic::from(format!("these hook objects outlive the release: {names}"));
        run.warn(warning.hint(format!("to delete them: {commands}")));
    }
}
