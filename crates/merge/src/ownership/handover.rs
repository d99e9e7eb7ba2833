//! Changes who owns what, so that the next apply removes a field that it would leave, or leaves one that it would remove.

use rk_schemas::{Node, Schema};
use serde_json::{Map, Value};

use super::parts::{has_parts, item_step};
use super::step::Step;
use super::{FieldSet, ManagedFields, ManagerEntry, Operation, OwnershipError, claim};
use crate::stored::child;
use crate::{Path, Segment};

/// An edit of a live object's managed fields, on behalf of one applying manager.
///
/// ```
/// use rk_merge::{Handover, Path, ServerSide};
/// use serde_json::json;
///
/// let schema = rk_schemas::builtin("apps/v1", "Deployment").expect("a built-in kind").schema();
/// let fixed = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": 4, "paused": true}});
/// let scaled = json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"paused": true}});
/// let mut live = ServerSide::new(&schema, &fixed, "deployer").merge(&json!({}))?;
///
/// let mut handover = Handover::new(&schema, &live, "deployer")?;
/// handover.release(&Path::default().key("spec").key("replicas"));
/// live["metadata"]["managedFields"] = handover.managed_fields().expect("a change");
/// assert_eq!(ServerSide::new(&schema, &scaled, "deployer").merge(&live)?["spec"]["replicas"], 4);
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
pub struct Handover<'a> {
    schema: &'a Schema,
    live: &'a Value,
    manager: &'a str,
    entries: Vec<ManagerEntry>,
    is_changed: bool,
}

impl<'a> Handover<'a> {
    /// Starts from the managed fields that `live` has.
    pub fn new(schema: &'a Schema, live: &'a Value, manager: &'a str) -> Result<Self, OwnershipError> {
        Ok(Self { schema, live, manager, entries: ManagedFields::of(live)?.0, is_changed: false })
    }

    /// The other managers who own the field at `path` in the live object, or part of it.
    pub fn other_owners(&self, path: &Path) -> impl Iterator<Item = &ManagerEntry> {
        let steps = self.steps(path);
        self.entries.iter().filter(move |entry| !self.is_ours(entry) && !below(&entry.fields, &steps).is_empty())
    }

    /// Whether the manager has applied the field at `path`, or part of it.
    pub fn owns(&self, path: &Path) -> bool {
        self.ours().is_some_and(|at| !below(&self.entries[at].fields, &self.steps(path)).is_empty())
    }

    /// Makes the manager the only owner of the field, so that an apply without it removes it.
    pub fn take(&mut self, path: &Path) {
        let steps = self.steps(path);
        let ours = self.entry(self.manager, Operation::Apply);
        for position in (0..self.entries.len()).filter(|position| *position != ours) {
            self.remove(position, &steps);
        }
        if !self.owns(path) {
            self.add(ours, &steps);
        }
    }

    /// Records `keeper` as an owner of the map at `path` itself, so that it outlives the owners of its keys.
    pub fn hold(&mut self, path: &Path, keeper: &str) {
        let keeper = self.entry(keeper, Operation::Update);
        self.add(keeper, &self.steps(path));
    }

    /// Makes the manager give the field up, so that an apply without it leaves it as it is.
    pub fn release(&mut self, path: &Path) {
        if let Some(ours) = self.ours() {
            self.remove(ours, &self.steps(path));
        }
    }

    /// Makes the manager give up every field that `manifest` lacks. One that does not fit the schema changes nothing.
    pub fn release_all_but(&mut self, manifest: &Value) {
        if let (Some(ours), Ok(kept)) = (self.ours(), claim::all_fields(self.schema, manifest)) {
            let fields = self.entries[ours].fields.intersection(&kept);
            self.is_changed |= fields != self.entries[ours].fields;
            self.entries[ours].fields = fields;
        }
    }

    /// The new `managedFields`, or `None` if nothing changed hands.
    pub fn managed_fields(&self) -> Option<Value> {
        let entries = self.entries.iter().filter(|entry| self.is_ours(entry) || !entry.fields.is_empty());
        self.is_changed.then(|| ManagedFields(entries.cloned().collect()).to_json())
    }

    /// The part of the live object that the manager has applied, or `None` if it has applied nothing. A field that
    /// the server does not store, such as a key of `stringData`, is there as an empty string.
    pub fn applied(&self) -> Option<Value> {
        self.ours().map(|ours| extract(self.schema.root(), self.live, &self.entries[ours].fields))
    }

    fn is_ours(&self, entry: &ManagerEntry) -> bool {
        entry.manager == self.manager && entry.operation == Operation::Apply && entry.subresource.is_empty()
    }

    fn ours(&self) -> Option<usize> {
        self.entries.iter().position(|entry| self.is_ours(entry))
    }

    /// The position of a writer's entry, which is added if there is none.
    fn entry(&mut self, manager: &str, operation: Operation) -> usize {
        let entry = ManagerEntry {
            manager: manager.into(),
            operation,
            api_version: self.live["apiVersion"].as_str().unwrap_or_default().into(),
            time: None,
            subresource: String::new(),
            fields: FieldSet::new(false, Vec::new()),
        };
        self.entries.iter().position(|it| it.is_same_writer(&entry)).unwrap_or_else(|| {
            self.entries.push(entry);
            self.entries.len() - 1
        })
    }

    fn add(&mut self, position: usize, steps: &[Step]) {
        self.entries[position].fields.edit_at(steps, |field| field.member = true);
        self.is_changed = true;
    }

    fn remove(&mut self, position: usize, steps: &[Step]) {
        let fields = &mut self.entries[position].fields;
        if !below(fields, steps).is_empty() {
            fields.edit_at(steps, |field| *field = FieldSet::default());
            self.is_changed = true;
        }
    }

    fn steps(&self, path: &Path) -> Vec<Step> {
        let (mut node, mut value) = (self.schema.root(), self.live);
        let step = |segment: &Segment| match segment {
            Segment::Key(key) => {
                (node, value) = (child(node, key), &value[key]);
                Step::Field(key.clone())
            }
            Segment::Index(index) => {
                let list = node;
                (node, value) = (node.item(), &value[index]);
                item_step(list, value)
            }
        };
        path.segments().iter().map(step).collect()
    }
}

fn below<'f>(fields: &'f FieldSet, steps: &[Step]) -> &'f FieldSet {
    steps.iter().fold(fields, FieldSet::at)
}

fn extract(node: Node<'_>, value: &Value, owned: &FieldSet) -> Value {
    match value {
        Value::Array(items) if has_parts(node, value) => {
            let parts = items.iter().map(|item| (item, owned.at(&item_step(node, item))));
            parts
                .filter(|(_, owned)| !owned.is_empty())
                .map(|(item, owned)| extract(node.item(), item, owned))
                .collect()
        }
        Value::Object(_) if !has_parts(node, value) => value.clone(),
        Value::Null if !owned.has_children() => "".into(),
        Value::Object(_) | Value::Null => {
            let fields = owned.children().iter().filter_map(|(step, owned)| match step {
                Step::Field(name) => Some((name.clone(), extract(child(node, name), &value[name], owned))),
                _ => None,
            });
            fields.collect::<Map<_, _>>().into()
        }
        _ => value.clone(),
    }
}
