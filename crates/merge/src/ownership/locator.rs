//! From a field's name to its place in one object.

use std::collections::HashMap;

use rk_schemas::{Node, Schema};
use serde_json::Value;

use super::FieldPath;
use super::parts::item_step;
use super::step::{Step, canonical_json};
use crate::stored::child;
use crate::{Path, Segment};

/// Finds many fields in one object. It indexes each list once, where [`FieldPath::locate`] would search it each time.
///
/// ```
/// use rk_merge::{FieldSet, Locator};
///
/// let schema = rk_schemas::builtin("v1", "Service").expect("a built-in kind").schema();
/// let service = serde_json::json!({"spec": {"ports": [{"port": 443}, {"port": 80}]}});
/// let mut locator = Locator::new(&service, &schema);
/// for field in FieldSet::claimed_by(&schema, &service)?.iter() {
///     assert!(locator.locate(&field).unwrap().to_string().starts_with("spec.ports["));
/// }
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
pub struct Locator<'a> {
    object: &'a Value,
    schema: &'a Schema,
    lists: HashMap<Vec<Segment>, ListIndex>,
}

/// The position of the first item of each identity.
type Positions = HashMap<Step, usize>;

struct ListIndex {
    by_schema: Positions,
    /// For each set of key fields that a step has named.
    by_fields: HashMap<Vec<String>, Positions>,
}

impl<'a> Locator<'a> {
    /// A locator for the fields of `object`.
    pub fn new(object: &'a Value, schema: &'a Schema) -> Self {
        Self { object, schema, lists: HashMap::new() }
    }

    /// Where the field is, if it is there. An item that leaves out a key has that key's default.
    pub fn locate(&mut self, field: &FieldPath) -> Option<Path> {
        let (mut node, mut value) = (self.schema.root(), self.object);
        let mut segments = Vec::with_capacity(field.0.len());
        for step in &field.0 {
            if let Step::Field(name) = step {
                (node, value) = (child(node, name), value.get(name)?);
                segments.push(Segment::Key(name.clone()));
                continue;
            }
            let items = value.as_array()?;
            let index = match step {
                Step::Index(index) => *index,
                _ => {
                    let list = self.lists.entry(segments.clone()).or_insert_with(|| ListIndex::of(node, items));
                    list.position(step, items)?
                }
            };
            (node, value) = (node.item(), items.get(index)?);
            segments.push(Segment::Index(index));
        }
        Some(segments.into_iter().collect())
    }

    /// The field's value, if it is there.
    pub fn value(&mut self, field: &FieldPath) -> Option<&'a Value> {
        self.locate(field)?.find(self.object)
    }
}

impl FieldPath {
    /// Where this field is in `object`, if it is there. An item that leaves out a key has that key's default.
    pub fn locate(&self, object: &Value, schema: &Schema) -> Option<Path> {
        Locator::new(object, schema).locate(self)
    }
}

impl ListIndex {
    fn of(list: Node<'_>, items: &[Value]) -> Self {
        Self { by_schema: positions(items, |item| item_step(list, item)), by_fields: HashMap::new() }
    }

    fn position(&mut self, step: &Step, items: &[Value]) -> Option<usize> {
        if let Some(position) = self.by_schema.get(step) {
            return Some(*position);
        }
        // A step names its own key fields, which is enough where the schema does not know the list.
        let Step::Key(json) = step else { return None };
        let key: serde_json::Map<_, _> = serde_json::from_str(json).ok()?;
        let identity = |item: &Value| {
            let fields = key.keys().filter_map(|name| Some((name.clone(), item.get(name)?.clone())));
            Step::Key(canonical_json(Value::Object(fields.collect())))
        };
        let names = key.keys().cloned().collect();
        self.by_fields.entry(names).or_insert_with(|| positions(items, identity)).get(step).copied()
    }
}

fn positions(items: &[Value], identity: impl Fn(&Value) -> Step) -> Positions {
    let mut positions = Positions::with_capacity(items.len());
    for (position, item) in items.iter().enumerate() {
        positions.entry(identity(item)).or_insert(position);
    }
    positions
}
