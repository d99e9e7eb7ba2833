//! An object as the flat list of fields that server-side apply tracks.

use std::collections::{BTreeMap, BTreeSet};

use rk_generator::{Subject, identity};
use rk_merge::{ManagedFields, Path};
use rk_schemas::{ListType, Node, Shape};
use serde_json::Value;

#[derive(Clone, Default)]
pub(crate) struct Field {
    /// The value of a scalar or of something atomic. A field that is owned part by part has none.
    pub(crate) leaf: Option<Value>,
    pub(crate) path: Path,
    /// The keys that lead to it in FieldsV1.
    pub(crate) steps: Vec<String>,
    /// Whether it is an item of a list or an entry of a map, and not a declared field.
    pub(crate) is_entry: bool,
    /// Whether it is one of the fields that identify an item.
    pub(crate) is_key: bool,
    /// Whether the server would put the same value back if the field were removed.
    pub(crate) is_default: bool,
}

/// Fields by their names, which are spelt as in the server's conflicts: `.spec.ports[port=80,protocol="TCP"].name`.
pub(crate) struct Fields(pub(crate) BTreeMap<String, Field>);

impl Fields {
    /// All but the object's identity and managed fields. Several items with the same keys count as one leaf.
    pub(crate) fn of(subject: &Subject, object: &Value) -> Self {
        let mut fields = Self(BTreeMap::new());
        fields.add(subject.schema.root(), &[], String::new(), Field::default(), &content(object));
        fields.0.retain(|name, _| !["", ".apiVersion", ".kind", ".metadata", ".metadata.name"].contains(&&**name));
        fields
    }

    fn add(&mut self, node: Node<'_>, keys: &[String], name: String, mut field: Field, value: &Value) {
        let inner = |step: String, path, is_entry, is_key| {
            let steps = field.steps.iter().cloned().chain([step]).collect();
            Field { leaf: None, path, steps, is_entry, is_key, is_default: false }
        };
        match value {
            Value::Object(fields) if !node.is_atomic() => {
                for (key, value) in fields {
                    let (path, is_entry) = (field.path.clone().key(key), node.declared_field(key).is_none());
                    let inner = inner(format!("f:{key}"), path, is_entry, keys.contains(key));
                    self.add(node.field(key).unwrap(), &[], format!("{name}.{key}"), inner, value);
                }
            }
            Value::Array(items) if node.shape() == Shape::List && !node.is_atomic() => {
                for (index, item) in items.iter().enumerate() {
                    let id = identity(node, item);
                    let (step, suffix) = if node.list_type() == ListType::Set {
                        (format!("v:{id}"), format!("={id}"))
                    } else {
                        let pairs = id.as_object().unwrap().iter().map(|(key, value)| format!("{key}={value}"));
                        (format!("k:{id}"), Vec::from_iter(pairs).join(","))
                    };
                    let (name, inner) =
                        (format!("{name}[{suffix}]"), inner(step, field.path.clone().index(index), true, false));
                    let same: Vec<_> = items.iter().filter(|other| identity(node, other) == id).cloned().collect();
                    if same.len() == 1 {
                        self.add(node.item(), node.list_keys(), name, inner, item);
                    } else {
                        self.0.entry(name).or_insert(Field { leaf: Some(same.into()), ..inner });
                    }
                }
            }
            Value::Null if !node.is_atomic() => {}
            _ => field.leaf = Some(value.clone()),
        }
        field.is_default = node.default_value() == Some(value);
        self.0.insert(name, field);
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The value of a leaf. A null counts as no value.
    pub(crate) fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)?.leaf.as_ref().filter(|value| !value.is_null())
    }

    pub(crate) fn leaves(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.keys().filter_map(|name| Some((name.as_str(), self.get(name)?)))
    }

    pub(crate) fn has_duplicates(&self) -> bool {
        self.leaves().any(|(name, value)| name.ends_with(']') && value.is_array())
    }

    /// The names of a list's items, in their order.
    pub(crate) fn item_names(&self, list: &str) -> Vec<Value> {
        let Some(depth) = self.0.get(list).map(|list| list.steps.len() + 1) else { return Vec::new() };
        let inside = self.0.range(format!("{list}[")..format!("{list}]"));
        let mut items: Vec<_> = inside.filter(|(_, field)| field.steps.len() == depth).collect();
        items.sort_by_key(|(_, field)| &field.path);
        items.into_iter().map(|(name, _)| name.as_str().into()).collect()
    }

    /// The fields that enclose this one.
    pub(crate) fn around<'f>(&'f self, name: &'f str) -> impl Iterator<Item = (&'f str, &'f Field)> {
        let prefixes = name.match_indices(['.', '[']).map(|(end, _)| &name[..end]);
        prefixes.filter_map(|prefix| Some((prefix, self.0.get(prefix)?)))
    }
}

/// Whether the field `name` is `outer` or lies inside it.
pub(crate) fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The object without its managed fields.
pub(crate) fn content(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.remove("managedFields");
    }
    object
}

/// Pairs of a manager and the name of a field that it owns.
pub(crate) type Owners = BTreeSet<(String, String)>;

pub(crate) fn owners(object: &Value) -> Owners {
    let managed = ManagedFields::of(object).unwrap();
    let pairs = managed
        .entries()
        .iter()
        .flat_map(|entry| entry.fields().iter().map(|field| (entry.manager().to_owned(), field.to_string())));
    pairs.collect()
}

pub(crate) fn owned_by<'o>(owners: &'o Owners, manager: &str) -> BTreeSet<&'o str> {
    owners.iter().filter(|(owner, _)| owner == manager).map(|(_, name)| name.as_str()).collect()
}

/// Asserts that those of `ids` that `result` still has are in the same order there.
#[track_caller]
pub(crate) fn assert_order(name: &str, ids: &[Value], result: &[Value]) {
    let expected: Vec<_> = ids.iter().filter(|id| result.contains(id)).collect();
    let actual: Vec<_> = result.iter().filter(|id| ids.contains(id)).collect();
    assert_eq!(actual, expected, "the order of {name}");
}

pub(crate) fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
