//! Compares the documents of two revisions, as the helm-diff plugin does, and with what the plan knows of live objects.

mod difference;
mod document;
mod live;
mod pairing;
mod secrets;
mod settings;

use rk_apply::{Diff, Entry};

pub use self::difference::{Alteration, Difference, Line, Version};
use self::document::Document;
use self::pairing::Key;
pub use self::settings::{Comparison, SecretValues};
use crate::change::Draft;
use crate::error::{Error, ErrorKind, Result};
use crate::record::{Record, Status};

impl Comparison {
    /// What differs between the manifests of two revisions.
    pub fn revisions(&self, old: &Record, new: &Record) -> Result<Vec<Difference>> {
        Ok(pairing::differences(document::of_manifest(old)?, document::of_manifest(new)?, Key::Object, self))
    }

    /// The same for two releases of one chart. Their objects have other names, so they are paired by their templates.
    pub fn releases(&self, one: &Record, other: &Record) -> Result<Vec<Difference>> {
        let [own, others] = [one, other].map(Record::chart_name);
        if own != others {
            let message = format!("Incomparable Releases: their charts differ, {own:?} and {others:?}");
            return Err(Error::new(ErrorKind::Input, message));
        }
        Ok(pairing::differences(document::of_manifest(one)?, document::of_manifest(other)?, Key::Template, self))
    }

    /// For a first revision that no cluster was asked about.
    pub(crate) fn all_new(&self, record: &Record, with_hooks: bool) -> Result<Vec<Difference>> {
        let mut new = document::of_manifest(record)?;
        if with_hooks {
            new.extend(document::of_hooks(record, self.tests));
        }
        if self.crds {
            new.extend(record.crds()?.iter().map(|crd| Document::of(crd.value().clone(), record.namespace())));
        }
        Ok(pairing::differences(Vec::new(), new, Key::Object, self))
    }

    /// What `draft` would change. `entries` are those of its dry run.
    pub(crate) fn preview(&self, draft: &Draft, entries: &[Entry]) -> Result<Vec<Difference>> {
        let old = base(draft).map(document::readable_of_manifest).unwrap_or_default();
        let mut sides = live::Sides::of(old, document::of_manifest(&draft.record)?, draft, entries, self);
        if draft.rollout.hooks {
            sides.old.extend(base(draft).into_iter().flat_map(|base| document::of_hooks(base, self.tests)));
            sides.new.extend(document::of_hooks(&draft.record, self.tests));
        }
        let mut found = sides.adoptions;
        found.extend(pairing::differences(sides.old, sides.new, Key::Object, self));
        // A run that writes only CRDs must not pass for one that does nothing.
        if self.crds || found.is_empty() {
            found.splice(0..0, pairing::differences(sides.old_crds, sides.new_crds, Key::Object, self));
        }
        Ok(found)
    }
}

/// How the hooks of `draft` differ from those of the revision before it. Tests are left out, since no run has them.
pub(crate) fn changed_hooks(draft: &Draft) -> Vec<Diff> {
    if !draft.rollout.hooks {
        return Vec::new();
    }
    let old = base(draft).map(|base| document::of_hooks(base, false)).unwrap_or_default();
    let pairs = pairing::paired(old, document::of_hooks(&draft.record, false), Key::Object);
    let diffs = pairs.into_iter().filter_map(|((_, occurrence), (old, new))| {
        let id = new.as_ref().or(old.as_ref())?.id.clone();
        // An ordinary object may have the same name.
        let name =
            format!("{}.hook{}", id.name(), if occurrence == 0 { String::new() } else { format!("-{occurrence}") });
        Some(Diff::of_manifests(&id.named(&name), old.map(|it| it.object), new.map(|it| it.object)))
    });
    diffs.filter(|diff| !diff.is_empty()).collect()
}

/// The revision that `draft` takes the place of: the last that succeeded, if any did.
fn base(draft: &Draft) -> Option<&Record> {
    let records = &draft.inventory.records;
    // After a failed first install, all is still to be done. A pipeline that goes by the diff would never try again.
    if records.iter().all(|record| record.status() == Status::Failed || record.status().is_pending()) {
        return None;
    }
    records.iter().find(|record| Some(record.revision) == draft.base).or(records.first())
}
