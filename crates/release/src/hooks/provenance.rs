//! Whose hook an object is. Helm puts no marks on a hook, so only the releases' records tell.

use rk_apply::ObjectSet;
use rk_core::ObjectId;

use super::objects::named_objects;
use crate::error::{ErrorKind, Result};
use crate::record::{Hook, Record, Status};
use crate::store::History;

/// What the release's own revisions in effect say of an object.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Claim {
    None,
    /// One has it as a hook, which it did not run.
    Listed,
    Ran,
}

/// The hook of `record` that is this object, unless it was left to someone else.
fn hook_of<'r>(record: &'r Record, id: &ObjectId) -> Option<&'r Hook> {
    let mut named = record.hooks.iter().filter(|hook| hook.manifest().contains(id.name()) && !hook.was_skipped());
    named.find(|hook| ObjectSet::of(named_objects([*hook]).iter(), record.namespace()).has(id))
}

pub(super) async fn own_claim(history: &mut History, id: &ObjectId) -> Claim {
    let mut claim = Claim::None;
    for revision in history.revisions().in_effect() {
        let Ok(record) = history.record(revision).await else { continue };
        match hook_of(&record, id) {
            Some(hook) if hook.completed().is_some() => return Claim::Ran,
            Some(_) if !record.status().is_pending() => claim = Claim::Listed,
            _ => {}
        }
    }
    claim
}

/// Another release that has the object as a hook. It reads all current records of the namespace.
pub(super) async fn other_release(history: &History, id: &ObjectId) -> Result<Option<String>> {
    let release = history.release();
    let selector = format!("status notin ({},{})", Status::Superseded, Status::Uninstalled);
    let mut records = history.store().read(&selector).await?;
    // An object outside the namespace may be from a release anywhere, as far as the user may look.
    if id.namespace() != Some(release.namespace.as_str()) {
        match history.store().in_namespace(None).read(&selector).await {
            Ok(everywhere) => records.extend(everywhere),
            Err(error) if error.kind() == ErrorKind::Forbidden => {}
            Err(error) => return Err(error.during(format!("cannot tell whether {id} is another release's hook"))),
        }
    }
    let is_other = |record: &Record| (record.name(), record.namespace()) != (&release.name, &release.namespace);
    let mut others = records.into_iter().filter_map(|(_, record)| record.ok()).filter(is_other);
    Ok(others.find(|record| hook_of(record, id).is_some()).map(|record| record.name))
}
