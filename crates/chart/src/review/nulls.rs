//! Nulls that delete nothing.

use rk_core::{Remedy, hint};
use rk_template::{Access, Map, Value};
use serde_json::Value as Json;

use super::sources::Candidate;
use super::usage::Usage;
use super::{Path, Subject, describe, key, members, split_global, value_at};
use crate::paths::values_key;
use crate::{Warning, WarningKind};

/// A null after which the key is still there.
pub(super) struct Ineffective<'a> {
    pub(super) path: Path,
    source: Candidate<'a>,
    /// The path that still has a value, if it is not just the null that stays.
    survivor: Option<Path>,
}

pub(super) fn ineffective<'a>(subject: Subject<'a>, values: &Map) -> Vec<Ineffective<'a>> {
    let members = members(subject.root);
    let judge = |(path, source): (Path, Candidate<'a>)| {
        let has_value = |path: &Path| !matches!(value_at(values, path), None | Some(Value::Nil));
        let survivor = match split_global(subject.root, &path) {
            // A chart's own null for a global only says that it has no opinion.
            Some(_) if source.is_default => return None,
            Some(([], rest)) => members.iter().map(|(scope, _)| [scope, rest].concat()).find(has_value),
            _ => Some(path.clone()).filter(has_value),
        };
        let stays = !source.is_default && value_at(values, &path).is_some();
        // A key with nothing after it was not meant to delete, and nothing in a list can.
        let is_meant = || {
            path.iter().all(|step| key(step).is_some())
                && source.layer.written(&source.path).is_none_or(|written| !written.is_empty())
        };
        let repeats_default = || subject.sources(&path).iter().any(|other| other.is_default && other.is_set());
        let is_ineffective = survivor.is_some() || stays && !repeats_default();
        (is_ineffective && is_meant() && subject.wins(&path, &source)).then_some(Ineffective { path, source, survivor })
    };
    subject.scalars(Json::is_null).filter_map(judge).collect()
}

impl Ineffective<'_> {
    pub(super) fn warning(&self, usage: &Usage) -> Option<Warning> {
        let (problem, hint) = match &self.survivor {
            Some(_) if usage.of(&self.path).is_empty() => return None,
            Some(survivor) if self.source.is_default => (
                "is null, but a null in a parent's values.yaml does not delete a subchart's default".to_owned(),
                hint![
                    "give the null in a file of your own, or with ",
                    Remedy::Set,
                    format!(" {}=null", values_key(survivor))
                ],
            ),
            Some(survivor) if *survivor == self.path => return None,
            Some(survivor) => (
                format!("is null, but a subchart keeps its own default, {}", values_key(survivor)),
                hint![format!("set {} to null too", values_key(survivor))],
            ),
            // To a template that asks for it by name, it is as good as absent.
            None => {
                usage.first(&self.path, Access::Whole).or(usage.first(&self.path, Access::Printed))?;
                (
                    "is null, which deletes nothing: it has no default, so the templates get the key with a null"
                        .to_owned(),
                    hint!["null deletes only a chart's default: remove the key, here and in any earlier file"],
                )
            }
        };
        let diagnostic = describe(&self.path, &self.source, &problem).with_hint(hint);
        Some(Warning::new(WarningKind::IneffectiveNull(self.path.as_slice().into()), diagnostic))
    }
}
