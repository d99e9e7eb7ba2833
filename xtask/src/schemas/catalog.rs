//! The server's discovery and OpenAPI, cut down to what merging needs.

use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use xtask::api::{Api, Resource, STRATEGIC_PATCH, items};

const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";
const KEPT_KEYS: [&str; 8] = [
    "default",
    "required",
    "type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
    "x-kubernetes-patch-merge-key",
    "x-kubernetes-patch-strategy",
];
const KEPT_FORMATS: [&str; 3] = ["byte", "date-time", "int-or-string"];

#[derive(Default)]
pub(super) struct Catalog {
    pub(super) kinds: Vec<Kind>,
    pub(super) types: BTreeMap<String, Type>,
}

pub(super) struct Kind {
    pub(super) resource: Resource,
    pub(super) type_name: String,
    pub(super) strategic: bool,
}

pub(super) struct Type {
    pub(super) schema: Value,
    pub(super) fields: BTreeMap<String, Value>,
}

impl Catalog {
    pub(super) fn read(api: &Api) -> Result<Self> {
        let mut catalog = Self::default();
        for resources in api.resources()?.chunk_by_mut(|a, b| a.api_version() == b.api_version()) {
            resources.sort_by(|a, b| a.plural.cmp(&b.plural));
            let document = api.get(&format!("/openapi/v3{}", resources[0].root()))?;
            for resource in resources {
                resource.subresources.sort();
                catalog.add_kind(resource, &document)?;
            }
        }
        Ok(catalog)
    }

    fn add_kind(&mut self, resource: &Resource, document: &Value) -> Result<()> {
        let kind = json!({"group": resource.group, "version": resource.version, "kind": resource.kind});
        let schemas = &document["components"]["schemas"];
        let (type_name, _) = entries(schemas)
            .find(|(_, schema)| items(&schema[GROUP_VERSION_KIND]).contains(&kind))
            .with_context(|| format!("OpenAPI does not describe {kind}"))?;
        let strategic = entries(&document["paths"]).map(|(_, path)| &path["patch"]).any(|patch| {
            patch[GROUP_VERSION_KIND] == kind && patch["requestBody"]["content"].get(STRATEGIC_PATCH).is_some()
        });
        self.kinds.push(Kind { resource: resource.clone(), type_name: type_name.clone(), strategic });

        let mut wanted = vec![type_name.clone()];
        while let Some(name) = wanted.pop() {
            if let Entry::Vacant(entry) = self.types.entry(name.clone()) {
                let full = schemas.get(&name).with_context(|| format!("OpenAPI lacks the type {name}"))?;
                let schema = reduce(full, &mut wanted);
                let fields =
                    entries(&full["properties"]).map(|(name, field)| (name.clone(), reduce(field, &mut wanted)));
                entry.insert(Type { schema, fields: fields.collect() });
            }
        }
        Ok(())
    }
}

/// Keeps what bears on merging, and notes the types that it refers to.
fn reduce(schema: &Value, references: &mut Vec<String>) -> Value {
    let mut reduced = json!({});
    for (key, value) in entries(schema) {
        match key.as_str() {
            "items" | "additionalProperties" => reduced[key] = reduce(value, references),
            "format" if KEPT_FORMATS.iter().any(|format| value == format) => reduced[key] = value.clone(),
            key if KEPT_KEYS.contains(&key) => reduced[key] = value.clone(),
            _ => {}
        }
    }
    let reference = schema["$ref"].as_str().or_else(|| schema["allOf"][0]["$ref"].as_str());
    if let Some(name) = reference.and_then(|reference| reference.rsplit('/').next()) {
        reduced["$ref"] = name.into();
        references.push(name.to_owned());
    }
    reduced.sort_all_objects();
    reduced
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
