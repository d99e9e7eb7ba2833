//! One apply, carried out on a copy as if it were forced.

use std::sync::Arc;

use rk_schemas::Schema;
use serde_json::{Map, Value};

use super::changes::Changes;
use super::entries::refit;
use super::error::limit_depth;
use super::scope::Scope;
use super::storage::Storage;
use super::{
    FieldPath, FieldSet, ManagedFields, ManagerEntry, Operation, OwnershipError, claim, defaults, last_applied,
    overlay, prune, versions,
};
use crate::Path;

/// Who is taken to have written an object that has no managed fields.
const FIRST_OWNER: &str = "before-first-apply";

/// What is sent, and by whom.
#[derive(Clone, Copy)]
pub(super) struct Apply<'a> {
    pub(super) schema: &'a Schema,
    pub(super) manifest: &'a Value,
    pub(super) manager: &'a str,
    pub(super) subresource: &'a str,
    pub(super) force: bool,
}

pub(super) struct Simulation {
    /// The live object, without its managed fields.
    pub(super) before: Value,
    /// What goes to storage, not yet respelt, and without managed fields.
    pub(super) after: Value,
    /// The applier's entry, with its new claim.
    ours: ManagerEntry,
    /// Everyone else's, as they were.
    others: Vec<ManagerEntry>,
    changes: Changes,
    /// Whether the entries change even if nobody loses a field.
    entries_differ: bool,
}

impl Simulation {
    pub(super) fn of(apply: &Apply<'_>, live: &Value, scope: Scope) -> Result<Self, OwnershipError> {
        let root = apply.schema.root();
        let claim = scope.ownable(apply.claim_against(live)?);
        let before = without_managed_fields(live)?;
        let mut ours = apply.entry(apply.manager, Operation::Apply, claim);

        let ManagedFields(mut others) = ManagedFields::of(live)?;
        let mut entries_differ = others.iter().any(|entry| entry.fields.is_empty());
        if others.is_empty() {
            let blank = if apply.schema.takes_strategic_patch() { defaults::blank(root) } else { Map::new().into() };
            let fields = scope.ownable(Changes::between(root, &blank, &before).written);
            entries_differ = !fields.is_empty();
            others.push(apply.entry(FIRST_OWNER, Operation::Update, fields));
        }
        for entry in &mut others {
            if entry.api_version != ours.api_version {
                entries_differ |= !versions::is_served(entry, apply.kind());
            } else if let Some(fields) = refit(root, &entry.fields) {
                (entry.fields, entries_differ) = (fields, true);
            }
        }

        let mut after = before.clone();
        overlay::overlay(root, &mut after, apply.manifest);
        match others.iter().position(|entry| entry.is_same_writer(&ours)).map(|position| others.remove(position)) {
            Some(previous) if previous.api_version != ours.api_version => {
                return Err(versions::other_version(&previous));
            }
            Some(previous) => {
                if previous.fields != ours.fields {
                    entries_differ = true;
                    prune::prune(root, &mut after, &previous.fields, &all_owned(&ours, &others));
                }
                ours.time = previous.time;
            }
            None => entries_differ |= !ours.fields.is_empty(),
        }

        let Changes { written, removed } = Changes::between(root, &before, &after);
        let changes = Changes { written: scope.ownable(written), removed: scope.ownable(removed) };
        for entry in others.iter().filter(|entry| entry.api_version != ours.api_version) {
            versions::check(entry, apply.kind(), scope, &changes)?;
        }
        if apply.manager == last_applied::MANAGER {
            last_applied::rewrite(&mut after, apply.manifest);
        }
        scope.confine(&mut after, &before);
        Storage::of(apply.schema).zero_null_entries(&mut after);
        Ok(Self { before, after, ours, others, changes, entries_differ })
    }

    /// The fields that the apply takes from others without the right to, with their owners, sorted by field.
    pub(super) fn conflicts(&self, apply: &Apply<'_>) -> Vec<(FieldPath, Arc<ManagerEntry>)> {
        if apply.force {
            return Vec::new();
        }
        let mut conflicts = Vec::new();
        for entry in &self.others {
            let taken = entry.fields.intersection(&self.changes.written);
            if !taken.is_empty() {
                let owner = Arc::new(entry.clone());
                conflicts.extend(taken.iter().map(|path| (path, owner.clone())));
            }
        }
        if !conflicts.is_empty()
            && apply.manager == last_applied::MANAGER
            && let Some(exempt) = last_applied::exempt_fields(apply.schema, &self.before)
        {
            conflicts.retain(|(path, _)| !exempt.contains(path));
        }
        conflicts.sort_by(|(a, _), (b, _)| a.cmp(b));
        conflicts
    }

    pub(super) fn changes_ownership(&self) -> bool {
        let loses = |entry: &ManagerEntry| {
            [&self.changes.written, &self.changes.removed]
                .iter()
                .any(|lost| !lost.intersection(&entry.fields).is_empty())
        };
        self.entries_differ || self.others.iter().any(loses)
    }

    /// The entries after the apply, in the server's order. An entry that is written now has no time, and sorts as the latest.
    pub(super) fn into_entries(self, object_changes: bool) -> ManagedFields {
        let Self { mut ours, others: mut entries, changes, .. } = self;
        for entry in &mut entries {
            entry.fields = entry.fields.difference(&changes.written).difference(&changes.removed);
        }
        if object_changes {
            ours.time = None;
        }
        entries.push(ours);
        entries.retain(|entry| !entry.fields.is_empty());
        entries.sort_by_cached_key(|entry| {
            let ManagerEntry { operation, time, manager, api_version, subresource, .. } = entry;
            (*operation, time.is_none(), time.clone(), manager.clone(), api_version.clone(), subresource.clone())
        });
        ManagedFields(entries)
    }
}

impl Apply<'_> {
    fn kind(&self) -> &str {
        self.manifest["kind"].as_str().unwrap_or_default()
    }

    fn entry(&self, manager: &str, operation: Operation, fields: FieldSet) -> ManagerEntry {
        let api_version = self.manifest["apiVersion"].as_str().unwrap_or_default().to_owned();
        let (manager, subresource) = (manager.to_owned(), self.subresource.to_owned());
        ManagerEntry { manager, operation, api_version, time: None, subresource, fields }
    }

    fn claim_against(&self, live: &Value) -> Result<FieldSet, OwnershipError> {
        let unfit = |path, problem| Err(OwnershipError::Unfit { path, problem });
        let fields = claim::all_fields(self.schema, self.manifest)?;
        if !self.manifest["apiVersion"].is_string() {
            return unfit(Path::default().key("apiVersion"), "an apply must state this");
        }
        if live.get("apiVersion").is_some_and(|version| *version != self.manifest["apiVersion"]) {
            return unfit(Path::default().key("apiVersion"), "the live object was read in another version");
        }
        if !self.manifest["metadata"]["managedFields"].is_null() {
            return unfit(Path::default().key("metadata").key("managedFields"), "an apply must not set this");
        }
        Ok(fields)
    }
}

/// Every field that has an owner. The object's name counts too, which is what keeps
/// `metadata` when a manager drops its last label.
fn all_owned(ours: &ManagerEntry, others: &[ManagerEntry]) -> FieldSet {
    let name = FieldSet::of_field(&["metadata", "name"]);
    others.iter().fold(ours.fields.union(&name), |all, entry| all.union(&entry.fields))
}

fn without_managed_fields(live: &Value) -> Result<Value, OwnershipError> {
    limit_depth(live)?;
    let copy = |(name, value): (&String, &Value)| (name.clone(), value.clone());
    let fields = live.as_object().ok_or(OwnershipError::NotAnObject)?.iter().map(|(name, value)| match value {
        Value::Object(metadata) if name == "metadata" => {
            (name.clone(), metadata.iter().filter(|(name, _)| *name != "managedFields").map(copy).collect())
        }
        _ => copy((name, value)),
    });
    Ok(fields.collect())
}
