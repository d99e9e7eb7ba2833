//! The user's keys that no chart declares and no template reads.

use bstr::ByteSlice;
use rk_core::Segment;
use rk_template::{Access, Read};
use serde_json::Value as Json;

use super::declared;
use super::intent::KnownKeys;
use super::nulls::Ineffective;
use super::usage::Usage;
use super::{MAX_WARNINGS, Path, Subject, describe, joined, key, members, owners, split_global};
use crate::paths::json_at;
use crate::program::Program;
use crate::{Chart, Warning, WarningKind};

/// The outermost keys that have no default.
pub(super) fn undeclared(subject: Subject) -> Vec<Path> {
    outermost(subject, &|path| is_unknown(subject, path))
}

/// An exempt key counts as declared, and so do the maps above it.
fn is_unknown(subject: Subject, path: &[Segment]) -> bool {
    let is_exempt = subject.given.exempt_keys().any(|key| key.starts_with(path) || path.starts_with(key));
    !is_exempt && !declared::by_charts(subject.root, path)
}

/// The outermost keys that nothing declares and that have no read in `usage`.
pub(super) fn unread(subject: Subject, usage: &Usage) -> Vec<Path> {
    let mut unread = outermost(subject, &|path| usage.of(path).is_empty() && is_unknown(subject, path));
    unread.retain(|path| !subject.winner(path).is_some_and(|source| source.layer.lends_anchor(&source.path)));
    unread
}

/// `usage` has the reads of all branches.
pub(super) fn warnings(subject: Subject, usage: &Usage, program: &Program, nulls: &[Ineffective]) -> Vec<Warning> {
    let mut unread = unread(subject, usage);
    if unread.is_empty() {
        return Vec::new();
    }
    let known_keys = KnownKeys::new(subject.root, usage);
    unread.retain(|path| !known_keys.is_opaque(parent(path)) && !is_global_of_absent_chart(subject, path));
    let judge = |path: &Path| {
        let value = json_at(subject.given.merged(), path)?;
        let intent = known_keys.intent(path, value);
        if intent.is_none() && is_alternative(subject, usage, program, path) {
            return None;
        }
        let problem = match nulls.iter().any(|null| null.path == *path) {
            true => "is null, which deletes nothing: it has no default, and no template reads it",
            false => "does nothing: no template reads it",
        };
        let diagnostic = describe(path, &subject.winner(path)?, problem).with_hints(intent);
        Some(Warning::new(WarningKind::UnusedValue(path.as_slice().into()), diagnostic))
    };
    unread.iter().take(MAX_WARNINGS).filter_map(judge).collect()
}

fn parent(path: &[Segment]) -> &[Segment] {
    path.split_last().map_or(path, |(_, parent)| parent)
}

fn outermost(subject: Subject, matches: &dyn Fn(&[Segment]) -> bool) -> Vec<Path> {
    fn descend(json: &Json, path: &mut Path, matches: &dyn Fn(&[Segment]) -> bool, found: &mut Vec<Path>) {
        let keys = json.as_object().into_iter().flatten().map(|(key, inner)| (Segment::from(key.as_str()), inner));
        let items = json.as_array().into_iter().flatten().enumerate().map(|(at, inner)| (Segment::Index(at), inner));
        for (step, inner) in keys.chain(items) {
            path.push(step);
            if json.is_object() && matches(path) {
                found.push(path.clone());
            } else {
                descend(inner, path, matches, found);
            }
            path.pop();
        }
    }
    let mut found = Vec::new();
    descend(subject.given.merged(), &mut Path::new(), matches, &mut found);
    found
}

/// The templates of a subchart that is switched off were not explored, so any mention there will do.
fn is_global_of_absent_chart(subject: Subject, path: &[Segment]) -> bool {
    let Some(name) = split_global(subject.root, path).and(path.last()).and_then(key) else { return false };
    let mentions = |chart: &Chart| chart.templates().any(|file| file.data().contains_str(name));
    members(subject.root).iter().any(|(_, member)| {
        let is_absent = |chart: &&Chart| member.children.iter().all(|child| !std::ptr::eq(child.chart, *chart));
        member.chart.subcharts.iter().filter(is_absent).any(|chart| declared::anywhere(chart, &mentions))
    })
}

/// Whether a template picked another of the user's keys beside this one by a computed name, as in
/// `index .Values.sizes .Values.size`.
fn is_alternative(subject: Subject, usage: &Usage, program: &Program, path: &[Segment]) -> bool {
    let parent = parent(path);
    let is_top = owners(subject.root, parent).len() > parent.len();
    let picks = |read: &Read, name: &str| {
        let call = program.expression(read.location());
        read.access() == Access::Key
            && ["index ", "get ", "pluck ", "dig "].iter().any(|function| call.starts_with_str(function))
            && !call.contains_str(format!("\"{name}\""))
    };
    let siblings = json_at(subject.given.merged(), parent).and_then(Json::as_object);
    siblings.into_iter().flatten().any(|(name, _)| {
        let sibling = joined(parent, name.as_str());
        usage.of(&sibling).iter().any(|read| picks(read, name))
            && !(is_top && declared::by_charts(subject.root, &sibling))
    })
}
