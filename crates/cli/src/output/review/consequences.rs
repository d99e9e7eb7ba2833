//! The top of a summary: what a reviewer must not miss.

use std::collections::BTreeMap;

use anstyle::Style;
use rk_apply::summary::{Action, Effect, Note, Object, Summary};

use super::line::{Line, name, some_of};
use crate::terminal::{GREEN, RED, YELLOW, counted};

/// More new objects than this are told by kind.
const MOST_CREATED: usize = 20;

pub(super) fn headline(summary: &Summary) -> String {
    let actions = [
        (Action::Create, "create"),
        (Action::Update, "update"),
        (Action::Recreate, "recreate"),
        (Action::Delete, "delete"),
    ];
    let counts = actions.map(|(action, verb)| (with(summary, action).count(), verb));
    let mut parts: Vec<_> =
        counts.iter().filter(|it| it.0 > 0).map(|(count, verb)| format!("{count} to {verb}")).collect();
    if !summary.changed_hooks.is_empty() {
        parts.push(counted(summary.changed_hooks.len(), "changed hook"));
    }
    if !summary.rejected.is_empty() {
        parts.push(format!("{} rejected", summary.rejected.len()));
    }
    if parts.is_empty() { "No changes".into() } else { parts.join(", ") }
}

/// The titles and their lines, the gravest first.
pub(super) fn sections(summary: &Summary) -> Vec<(&'static str, Vec<Line>)> {
    let named = |action, style, sign| with(summary, action).map(|it| Line::new(style, sign, &name(&it.id))).collect();
    let noted = |notes: &[Note], style| {
        let line = |Note { id, reason, .. }: &Note| Line::new(style, '!', &format!("{}: {reason}", name(id)));
        notes.iter().map(line).collect()
    };
    let (mut restarts, mut overwrites, mut grants) = (Vec::new(), Vec::new(), Vec::new());
    for Object { id, effects, .. } in &summary.objects {
        for effect in effects {
            let (lines, text) = match effect {
                Effect::Restart { paths } => (&mut restarts, format!("for {}", causes(paths))),
                Effect::Overwrite { manager, paths } => {
                    (&mut overwrites, format!("{manager} wrote {}", some_of(paths.iter(), 3)))
                }
                Effect::Grant { verbs, resources, names } => {
                    let only = if names.is_empty() { String::new() } else { format!(" named {}", names.join(", ")) };
                    (&mut grants, format!("{} on {}{only}", verbs.join(", "), some_of(resources.iter(), 10)))
                }
                _ => continue,
            };
            lines.push(Line::new(YELLOW, '!', &format!("{}: {text}", name(id))));
        }
    }
    let mut sections = vec![
        ("Rejected", noted(&summary.rejected, RED)),
        ("Deleted", named(Action::Delete, RED, '-')),
        ("Deleted and recreated", named(Action::Recreate, RED, '!')),
        ("Pods restart", restarts),
        ("Edits overwritten", overwrites),
        ("Kept, not deleted", noted(&summary.kept, YELLOW)),
        ("Hooks", hooks(summary)),
        ("Rights gained", grants),
        ("Created", created(summary)),
    ];
    sections.retain(|(_, lines)| !lines.is_empty());
    sections
}

fn with(summary: &Summary, action: Action) -> impl Iterator<Item = &Object> {
    summary.objects.iter().filter(move |object| object.action == action)
}

/// A new image says more than the version label that comes with it.
fn causes(paths: &[String]) -> String {
    let mut paths: Vec<_> = paths.iter().map(|path| path.strip_prefix(".spec.template").unwrap_or(path)).collect();
    paths.sort_by_key(|path| (!path.ends_with(".image"), path.starts_with(".metadata")));
    some_of(paths.into_iter(), 2)
}

fn hooks(summary: &Summary) -> Vec<Line> {
    let runs = summary.hooks.iter().map(|hook| format!("{} {} runs at {}", hook.kind, hook.name, hook.event));
    let others = summary.changed_hooks.iter().filter_map(|hook| match hook.action {
        Action::Create => Some(format!("{} is new in the chart", name(&hook.id))),
        Action::Delete => Some(format!("{} has left the chart", name(&hook.id))),
        _ => None,
    });
    runs.chain(others).map(|text| Line::new(Style::new(), ' ', &text)).collect()
}

fn created(summary: &Summary) -> Vec<Line> {
    let ids: Vec<_> = with(summary, Action::Create).map(|object| &object.id).collect();
    if ids.len() <= MOST_CREATED {
        return ids.into_iter().map(|id| Line::new(GREEN, '+', &name(id))).collect();
    }
    let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
    ids.into_iter().for_each(|id| kinds.entry(id.kind()).or_default().push(id.name()));
    kinds.iter().map(|(kind, names)| Line::new(GREEN, '+', &format!("{kind} {}", some_of(names.iter(), 5)))).collect()
}
