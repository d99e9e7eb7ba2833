//! An object with each field's managers beside it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rk_merge::{FieldPath, Locator, ManagedFields, ManagerEntry, Path};
use rk_schemas::Schema;
use serde_json::Value;

use crate::{Error, ErrorKind, ObjectId, json, redact};

/// Who owns which field of one live object. A Secret's values are masked.
///
/// ```no_run
/// # async fn blame(cluster: rk_apply::Cluster) -> Result<(), rk_apply::Error> {
/// let ownership = cluster.get_named("deploy", "shop").await?.ownership().await?;
/// for (line, owners) in ownership.lines() {
///     println!("{:20} {line}", owners.first().map_or("", |owner| owner.manager()));
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Ownership {
    fields: BTreeMap<FieldPath, Vec<Arc<ManagerEntry>>>,
    lines: Vec<(String, Vec<Arc<ManagerEntry>>)>,
}

impl Ownership {
    pub(crate) fn of(id: &ObjectId, schema: &Schema, live: &Value) -> Result<Self, Error> {
        let unreadable = |why: String| Error::new(ErrorKind::Invalid, why).naming(id);
        let managed = ManagedFields::of(live).map_err(|error| unreadable(error.to_string()))?;
        let mut fields: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in managed.entries().iter().cloned().map(Arc::new) {
            entry.fields().iter().for_each(|path| fields.entry(path).or_default().push(Arc::clone(&entry)));
        }

        let mut object = live.clone();
        json::remove(&mut object, &["metadata", "managedFields"]);
        if id.is_secret() {
            redact::states(Some(&mut object), None);
        }
        let mut owners: HashMap<Path, Vec<_>> = HashMap::new();
        let mut locator = Locator::new(&object, schema);
        for (path, entries) in &fields {
            if let Some(place) = locator.locate(path).or_else(|| stored_as_data(id, path)) {
                owners.entry(place).or_default().extend(entries.iter().cloned());
            }
        }

        // Reading the text back tells which field each line starts.
        let text = rk_yaml::to_yaml(&object);
        let stream = rk_yaml::read(text.as_bytes()).map_err(|error| unreadable(error.to_string()))?;
        let mut starts = BTreeMap::new();
        for document in stream.into_documents() {
            let line_of = |path: &Path| {
                let location = document.origins().locate(path.segments());
                location.key().unwrap_or(location.value()).line()
            };
            mark(schema.root(), &object, Path::default(), &[], &owners, &mut |path, owners| {
                starts.insert(line_of(path), owners.to_vec());
            });
        }
        let owners_at =
            |number| starts.range(..=number).next_back().map(|(_, owners)| owners.clone()).unwrap_or_default();
        let lines = text.lines().zip(1..).map(|(line, number)| (line.to_owned(), owners_at(number))).collect();
        Ok(Self { fields, lines })
    }

    /// Every owned field, with its owners.
    pub fn fields(&self) -> impl Iterator<Item = (&FieldPath, Vec<&ManagerEntry>)> {
        self.fields.iter().map(|(path, owners)| (path, owners.iter().map(Arc::as_ref).collect()))
    }

    /// The object as YAML, line by line, each with the owners of the field that it belongs to.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Vec<&ManagerEntry>)> {
        self.lines.iter().map(|(line, owners)| (line.as_str(), owners.iter().map(Arc::as_ref).collect()))
    }
}

/// Where a Secret's key is stored that was applied as `stringData`.
fn stored_as_data(id: &ObjectId, path: &FieldPath) -> Option<Path> {
    if !id.is_secret() {
        return None;
    }
    let key = path.to_string().strip_prefix(".stringData.")?.to_owned();
    Some(Path::default().key("data").key(key))
}

/// Visits every field, outer ones first. What is inside an atomic value is its owners'.
fn mark(
    node: rk_schemas::Node<'_>,
    value: &Value,
    path: Path,
    inherited: &[Arc<ManagerEntry>],
    owners: &HashMap<Path, Vec<Arc<ManagerEntry>>>,
    visit: &mut dyn FnMut(&Path, &[Arc<ManagerEntry>]),
) {
    let own = owners.get(&path).map_or(inherited, Vec::as_slice);
    visit(&path, own);
    let is_whole = node.is_atomic() || (value.is_array() && node.list_keys().is_empty());
    let passed_on = if is_whole { own } else { inherited };
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            let node = node.field(key).unwrap_or_else(|| rk_schemas::Node::unknown());
            mark(node, field, path.clone().key(key), passed_on, owners, visit);
        }),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| {
            mark(node.item(), item, path.clone().index(index), passed_on, owners, visit);
        }),
        _ => {}
    }
}
