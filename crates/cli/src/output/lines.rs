//! The line that kubectl prints for each object.

use anstyle::Style;
use rk_apply::{DryRun, Entry, ObjectId, Outcome};

use crate::terminal::{DIM, GREEN, RED, YELLOW, for_output};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wording {
    /// No line at all, since something else is printed.
    Silent,
    /// `-o name`.
    Name,
    /// `created`, `configured` or `unchanged`.
    Outcome,
    /// This word, whatever the outcome.
    Always(&'static str),
    /// `kubectl delete`'s sentence, with this verb.
    Deleted(&'static str),
    SetLastApplied,
}

pub(crate) struct Lines {
    pub(crate) wording: Wording,
    pub(crate) dry_run: DryRun,
}

impl Lines {
    pub(crate) fn dry_run_suffix(&self) -> &'static str {
        match self.dry_run {
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
            _ => "",
        }
    }

    pub(crate) fn line(&self, entry: &Entry) -> Option<String> {
        let (id, outcome) = (entry.id(), entry.outcome());
        let word = match (self.wording, outcome) {
            (Wording::Silent, _) | (_, Outcome::Failed | Outcome::Skipped | Outcome::Absent) => return None,
            (Wording::SetLastApplied, Outcome::Unchanged) => {
                return Some(plain(&format!("set-last-applied {}: no changes required.\n", id.name())));
            }
            (Wording::Name, _) => return Some(plain(&format!("{id}\n"))),
            (Wording::Deleted(verb), _) => return Some(self.deleted(id, verb)),
            (_, Outcome::Pruned) => outcome.to_string(),
            (Wording::Always(word), _) => word.into(),
            (_, Outcome::Recreated) => Outcome::Configured.to_string(),
            _ => outcome.to_string(),
        };
        Some(format!("{} {}{}\n", plain(&id.to_string()), for_output(style(outcome), &word), self.dry_run_suffix()))
    }

    /// For an object that was deleted without an entry of its own.
    pub(crate) fn line_of_deleted(&self, id: &ObjectId) -> String {
        match self.wording {
            Wording::Deleted(verb) => self.deleted(id, verb),
            _ => plain(&format!("{id}\n")),
        }
    }

    fn deleted(&self, id: &ObjectId, verb: &str) -> String {
        let from = id.namespace().map(|namespace| format!(" from {namespace} namespace")).unwrap_or_default();
        let object = format!("{} \"{}\"", id.type_name(), id.name());
        format!("{} {}{}{}\n", plain(&object), for_output(RED, verb), plain(&from), self.dry_run_suffix())
    }
}

fn plain(text: &str) -> String {
    for_output(Style::new(), text).into_owned()
}

pub(super) fn style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Created => GREEN,
        Outcome::Configured | Outcome::Recreated => YELLOW,
        Outcome::Deleted | Outcome::Pruned | Outcome::Failed => RED,
        _ => DIM,
    }
}
