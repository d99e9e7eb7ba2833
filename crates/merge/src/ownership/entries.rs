//! An object's `metadata.managedFields`.

use std::fmt;

use rk_schemas::{Node, Shape};
use serde_json::{Value, json};

use super::error::limit_depth;
use super::step::Step;
use super::{FieldPath, FieldSet, OwnershipError};
use crate::stored::child;

/// How a manager came by its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Operation {
    /// By server-side apply.
    Apply,
    /// By any other write, a client-side apply included.
    Update,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Apply => "Apply",
            Self::Update => "Update",
        })
    }
}

/// Who owns which fields of a live object.
///
/// ```
/// use rk_merge::{FieldPath, ManagedFields};
///
/// let live = serde_json::json!({"metadata": {"managedFields": [{
///     "manager": "autoscaler", "operation": "Update", "apiVersion": "apps/v1", "subresource": "scale",
///     "fieldsType": "FieldsV1", "fieldsV1": {"f:spec": {"f:replicas": {}}},
/// }]}});
/// let managed = ManagedFields::of(&live)?;
/// let replicas = FieldPath::through(["spec", "replicas"]);
/// assert_eq!(managed.owners_of(&replicas).next().unwrap().manager(), "autoscaler");
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManagedFields(pub(super) Vec<ManagerEntry>);

impl ManagedFields {
    /// Reads them from an object. One without any has no entries.
    pub fn of(live: &Value) -> Result<Self, OwnershipError> {
        let listed = &live["metadata"]["managedFields"];
        limit_depth(listed)?;
        let listed = match listed {
            Value::Null => &[][..],
            Value::Array(listed) => listed,
            _ => return Err(OwnershipError::Malformed("they are not a list".to_owned())),
        };
        let mut entries: Vec<ManagerEntry> = Vec::with_capacity(listed.len());
        for (index, entry) in listed.iter().enumerate() {
            let malformed = |problem| OwnershipError::Malformed(format!("entry {index}: {problem}"));
            let entry = ManagerEntry::read(entry).map_err(malformed)?;
            if entries.iter().any(|earlier| earlier.is_same_writer(&entry)) {
                return Err(malformed("an earlier entry is for the same manager"));
            }
            entries.push(entry);
        }
        Ok(Self(entries))
    }

    /// The entries, in the object's order.
    pub fn entries(&self) -> &[ManagerEntry] {
        &self.0
    }

    /// The entries that own this very field, in whatever API version each is recorded.
    pub fn owners_of<'m>(&'m self, path: &FieldPath) -> impl Iterator<Item = &'m ManagerEntry> {
        self.0.iter().filter(|entry| entry.fields.contains(path))
    }

    pub(super) fn to_json(&self) -> Value {
        self.0.iter().map(ManagerEntry::to_json).collect()
    }
}

/// The fields that one manager owns through one operation and subresource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManagerEntry {
    pub(super) manager: String,
    pub(super) operation: Operation,
    pub(super) api_version: String,
    pub(super) time: Option<String>,
    /// Empty for the main resource.
    pub(super) subresource: String,
    pub(super) fields: FieldSet,
}

impl ManagerEntry {
    /// The manager's name, which whoever wrote was free to choose.
    pub fn manager(&self) -> &str {
        &self.manager
    }

    /// How it wrote.
    pub fn operation(&self) -> Operation {
        self.operation
    }

    /// The API version in which its fields are named.
    pub fn api_version(&self) -> &str {
        &self.api_version
    }

    /// When it last changed the object, as in RFC 3339.
    pub fn time(&self) -> Option<&str> {
        self.time.as_deref()
    }

    /// The subresource through which it wrote, if any.
    pub fn subresource(&self) -> Option<&str> {
        Some(self.subresource.as_str()).filter(|name| !name.is_empty())
    }

    /// What it owns.
    pub fn fields(&self) -> &FieldSet {
        &self.fields
    }

    fn read(entry: &Value) -> Result<Self, &'static str> {
        let text = |name: &str| match &entry[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.is_empty())),
            _ => Err("a name, version or time is not a string"),
        };
        if entry["fieldsType"] != "FieldsV1" {
            return Err("fieldsType is not FieldsV1");
        }
        Ok(Self {
            manager: text("manager")?.unwrap_or_default(),
            operation: match entry["operation"].as_str() {
                Some("Apply") => Operation::Apply,
                Some("Update") => Operation::Update,
                _ => return Err("the operation is neither Apply nor Update"),
            },
            api_version: text("apiVersion")?.ok_or("apiVersion is missing")?,
            time: text("time")?,
            subresource: text("subresource")?.unwrap_or_default(),
            fields: FieldSet::read(entry.get("fieldsV1").ok_or("fieldsV1 is missing")?)?,
        })
    }

    fn to_json(&self) -> Value {
        let mut entry = json!({
            "operation": self.operation.to_string(),
            "apiVersion": self.api_version,
            "fieldsType": "FieldsV1",
        });
        entry["fieldsV1"] = self.fields.to_fields_v1();
        let optional =
            [("manager", &*self.manager), ("subresource", &self.subresource), ("time", self.time().unwrap_or(""))];
        for (name, text) in optional.into_iter().filter(|(_, text)| !text.is_empty()) {
            entry[name] = text.into();
        }
        entry
    }

    /// An applier keeps its entry from one API version to the next. An updater has one for each.
    pub(super) fn is_same_writer(&self, other: &Self) -> bool {
        (&self.manager, self.operation, &self.subresource) == (&other.manager, other.operation, &other.subresource)
            && (self.operation == Operation::Apply || self.api_version == other.api_version)
    }
}

/// `fields` under today's schema, if that differs: whoever owned part of what has since become atomic owns all of it.
pub(super) fn refit(node: Node<'_>, fields: &FieldSet) -> Option<FieldSet> {
    if !fields.has_children() || node.shape() == Shape::Unknown {
        return None;
    }
    if node.is_atomic() {
        return matches!(node.shape(), Shape::Struct | Shape::Map | Shape::List)
            .then(|| FieldSet::new(true, Vec::new()));
    }
    let refit_child = |(step, inner): &(Step, FieldSet)| match step {
        _ if !inner.has_children() => None,
        Step::Field(name) => refit(child(node, name), inner),
        _ => refit(node.item(), inner),
    };
    let (first, refitted) =
        fields.children().iter().enumerate().find_map(|(at, pair)| Some((at, refit_child(pair)?)))?;
    let mut children = fields.children().to_vec();
    children[first].1 = refitted;
    for pair in &mut children[first + 1..] {
        if let Some(refitted) = refit_child(pair) {
            pair.1 = refitted;
        }
    }
    Some(FieldSet::new(fields.member, children))
}
