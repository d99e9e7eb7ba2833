//! Whether a fresh decision still makes the change that was reviewed, and no other. It is pure.
//!
//! The comparison is between two writes, not between two states of the object. So a field that neither write touches may
//! change freely, and one that the manifest states may not, even if the review showed no change in it.

mod expectation;
#[cfg(test)]
mod tests;
mod wording;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rk_client::api::Live;
use serde_json::{Map, Value};

use self::expectation::Foresight;
pub(crate) use self::expectation::{expected, unchanged};
use self::wording::Telling;
pub(crate) use self::wording::{refused_now, stale, stale_plan};
use crate::approval::{Approval, Expected, Fate, Field};
use crate::decide::{Action, Decision};
use crate::strategy::CONTROL_PLANE;
use crate::summary::{is_within, leaves};
use crate::{Error, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Standing {
    /// The object is as the review left it.
    Done,
    /// The same, but the write would change it further, and so must not be sent.
    Settled,
    /// The write makes what is left of the reviewed change.
    Due,
}

/// For a create or an update. `None` if only the server's dry run can tell, whose result is then for [`compare`].
pub(crate) fn of_write(approval: &Approval, decision: &Decision) -> Result<Option<Standing>, Error> {
    let id = &decision.target.id;
    if id.name().is_empty() {
        return Ok(Some(Standing::Done));
    }
    let expected = approval.get(id).ok_or_else(|| stale(id, "is not in the plan"))?;
    let Some(live) = decision.found.live() else {
        let is_expected = expected.uid.is_none() || expected.may_be_new;
        return if is_expected { Ok(Some(Standing::Due)) } else { Err(stale(id, "has been deleted")) };
    };
    if expected.fate == Fate::Create && is_untouched_default_account(live) {
        return Ok(Some(Standing::Due));
    }
    if !expected.may_be_new && expected.uid.is_some() && !expected.is(live) {
        return Err(Telling::about(live).made_anew());
    }
    if !expected.may_be_new && live.meta.deletion_timestamp.is_some() {
        return Err(stale(id, "is being deleted"));
    }

    let is_idle = expected.fields.is_empty() && expected.fate != Fate::Recreate && decision.growth.is_none();
    if is_idle && matches!(decision.action, Action::Keep) {
        return Ok(Some(Standing::Done));
    }
    let Some(foresight) = Foresight::of(decision) else { return Ok(None) };
    let is_as_reviewed = expected.is(live) && expected.basis.as_ref() == Some(&foresight.basis);
    Ok(match is_idle {
        true if is_as_reviewed || foresight.changes.is_empty() => Some(Standing::Done),
        _ => is_as_reviewed.then_some(Standing::Due),
    })
}

/// The control plane makes it as soon as the plan has created its Namespace.
fn is_untouched_default_account(live: &Live) -> bool {
    let id = live.id();
    let is_untouched = |account: Value| {
        let mut writers = json::items(&account, json::MANAGED_FIELDS).iter().map(|it| json::text(it, &["manager"]));
        writers.all(|manager| CONTROL_PLANE.contains(&manager))
    };
    (id.group_kind(), id.name()) == (("", "ServiceAccount"), "default") && live.value().is_ok_and(is_untouched)
}

/// Holds the dry run of today's write against that of the review. `live` is what today's found, and `manager` writes.
pub(crate) fn compare(reviewed: &Expected, fresh: &Expected, live: &Live, manager: &str) -> Result<Standing, Error> {
    // A custom resource that nobody has written reads differently once its CRD has new defaults or versions.
    let is_unwritten = reviewed.is(live) && reviewed.generation.is_some_and(|it| Some(it) == fresh.generation);
    let is_untouched = |path: &str| is_unwritten && !path.starts_with(".metadata.") && !leaves::is_status(path);
    let mut left: HashMap<_, _> = reviewed.fields.iter().map(|field| (&field.path, field)).collect();
    let mut telling = Telling::about(live);
    let is_settled = !fresh.fields.is_empty() && fresh.fields.iter().all(|field| was_emptied(reviewed, field));
    let to_write = if is_settled { &[] } else { &fresh.fields[..] };
    for field in to_write {
        match left.remove(&field.path) {
            Some(shown) if shown.before == field.before || is_untouched(&field.path) => {}
            None if field.is_stated && is_untouched(&field.path) => {}
            Some(shown) => telling.changed(shown, &field.before),
            None => telling.unshown(field),
        }
    }
    // A stated field that the write leaves alone has its value already. A removal that no longer happens may not.
    let removals: Vec<_> = reviewed.fields.iter().filter(|it| !it.is_stated && left.contains_key(&it.path)).collect();
    if reviewed.is(live) && !removals.is_empty() {
        let now = expectation::all_fields(live);
        for removal in removals {
            match now.get(&removal.path).unwrap_or(&Value::Null) {
                value if *value == removal.after => {}
                value if *value == removal.before => telling.no_longer_removed(removal),
                // A prediction does not know the server's default, which has taken the removed value's place.
                _ if reviewed.is_predicted && !telling.is_anothers(&removal.path, manager) => {}
                value => telling.changed(removal, value),
            }
        }
    }
    telling.unless_empty()?;
    Ok(match fresh.fields[..] {
        _ if is_settled => Standing::Settled,
        [] if fresh.fate != Fate::Recreate => Standing::Done,
        _ => Standing::Due,
    })
}

/// A server-side apply that empties a map or a list removes it, and the same apply then brings it back empty.
fn was_emptied(reviewed: &Expected, Field { path, before, after, .. }: &Field) -> bool {
    let is_empty = after.as_object().is_some_and(Map::is_empty) || after.as_array().is_some_and(Vec::is_empty);
    before.is_null() && is_empty && reviewed.fields.iter().any(|it| it.after.is_null() && is_within(&it.path, path))
}

/// For an object that the review showed as deleted, or that would be deleted now.
pub(crate) fn of_delete(approval: &Approval, decision: &Decision) -> Result<Standing, Error> {
    let (id, goes) = (&decision.target.id, matches!(decision.action, Action::Delete));
    let Some(live) = decision.found.live() else { return Ok(Standing::Done) };
    let Some(expected) = approval.get(id).filter(|expected| expected.fate == Fate::Delete) else {
        return if goes { Err(Telling::about(live).would_go()) } else { Ok(Standing::Done) };
    };
    if !expected.is(live) {
        return Err(Telling::about(live).made_anew());
    }
    if live.meta.deletion_timestamp.is_some() {
        return Ok(Standing::Done);
    }
    if !goes {
        let why = decision.kept.as_ref().map_or("it has left the set".into(), |kept| kept.reason().to_string());
        return Err(stale(id, &format!("would no longer be deleted: {why}")));
    }
    if expected.basis.as_ref() != Some(&live.meta.resource_version) {
        refuse_new_content(expected, live)?;
    }
    Ok(Standing::Due)
}

/// A delete removes every field, so none may be another than the reviewed one. Controllers may go on with their work.
fn refuse_new_content(expected: &Expected, live: &Live) -> Result<(), Error> {
    let mut telling = Telling::about(live);
    if expected.id.is_secret() {
        return Err(telling.changed_somewhere());
    }
    let before: BTreeMap<_, _> = expected.fields.iter().map(|field| (&field.path, &field.before)).collect();
    let now = expectation::content(live);
    for path in before.keys().copied().chain(now.keys()).collect::<BTreeSet<_>>() {
        let [before, now] = [before.get(path).copied(), now.get(path)].map(|value| value.unwrap_or(&Value::Null));
        let is_a_controllers = || telling.writers(path).iter().any(|name| CONTROL_PLANE.contains(&name.as_str()));
        if before != now && !is_a_controllers() {
            telling.lost(path, before, now);
        }
    }
    telling.unless_empty()
}
