//! The one reader of OpenAPI schemas, for the built-in table, a cluster's documents and definitions alike.

use serde_json::Value;

use crate::model::{Definition, ListType, Named, Reference, Shape};
use crate::table;

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const RAW_EXTENSION: &str = "io.k8s.apimachinery.pkg.runtime.RawExtension";
const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";

/// Anything nested deeper is free-form, which bounds the recursion.
const MAX_DEPTH: usize = 128;

/// Finds a named type.
type Resolve<'r> = &'r mut dyn FnMut(&str) -> Option<Reference>;

/// Reads the type of a kind, which comes first, and every type that it leads to.
pub(crate) fn read_document(document: &Value, kind: &Value) -> Option<Vec<Named>> {
    let schemas = document["components"]["schemas"].as_object()?;
    let root = schemas.iter().find(|(_, schema)| items(&schema[GROUP_VERSION_KIND]).contains(kind))?;
    let mut reached = vec![root];
    let mut types = Vec::new();
    while let Some(&(name, schema)) = reached.get(types.len()) {
        let definition = read_named(name, schema, &mut |wanted| {
            let index = reached.iter().position(|(name, _)| *name == wanted).or_else(|| {
                reached.push(schemas.get_key_value(wanted)?);
                Some(reached.len() - 1)
            });
            index.map(Reference::Document)
        });
        types.push(Named { name: name.clone(), definition });
    }
    Some(types)
}

pub(crate) fn takes_strategic_patch(document: &Value, kind: &Value) -> bool {
    patch_operations(document, kind)
        .any(|(_, patch)| patch["requestBody"]["content"].get("application/strategic-merge-patch+json").is_some())
}

pub(crate) fn has_status_subresource(document: &Value, kind: &Value) -> bool {
    patch_operations(document, kind).any(|(path, _)| path.ends_with("}/status"))
}

fn patch_operations<'d>(document: &'d Value, kind: &Value) -> impl Iterator<Item = (&'d String, &'d Value)> {
    let paths = document["paths"].as_object().into_iter().flatten();
    paths.map(|(path, operations)| (path, &operations["patch"])).filter(|(_, patch)| patch[GROUP_VERSION_KIND] == *kind)
}

/// Two types mean more to the server than their schemas say.
pub(crate) fn read_named(name: &str, schema: &Value, resolve: Resolve) -> Definition {
    match name {
        QUANTITY => Definition { shape: Shape::Quantity, ..Definition::default() },
        RAW_EXTENSION => Definition { atomic_map: Some(true), ..Definition::default() },
        _ => read(schema, resolve, 0),
    }
}

/// Reads the schema of a whole object that refers to no other.
pub(crate) fn read_resource(schema: &Value) -> Definition {
    let mut resource = read(schema, &mut |_| None, 0);
    add_object_header(&mut resource);
    resource
}

fn read(schema: &Value, resolve: Resolve, depth: usize) -> Definition {
    if depth > MAX_DEPTH {
        return Definition::default();
    }
    let mut definition = read_annotations(schema);
    if let Some(target) = schema["$ref"].as_str().or_else(|| schema["allOf"][0]["$ref"].as_str()) {
        definition.reference = target.rsplit('/').next().and_then(resolve);
        return definition;
    }

    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let required = items(&schema["required"]).iter().any(|required| required == name);
        definition.declare(name, Definition { required, ..read(property, resolve, depth + 1) });
    }
    definition.shape = shape_of(schema);
    definition.alternatives = items(&schema["oneOf"]).iter().filter_map(only_requirement).collect();
    let element = &schema[if definition.shape == Shape::List { "items" } else { "additionalProperties" }];
    if element.is_object() || *element == true || schema["x-kubernetes-preserve-unknown-fields"] == true {
        definition.element = Some(Box::new(read(element, resolve, depth + 1)));
    }
    if schema["x-kubernetes-embedded-resource"] == true {
        add_object_header(&mut definition);
    }
    definition
}

/// The field of a schema that says nothing but `required: [field]`.
fn only_requirement(schema: &Value) -> Option<String> {
    let [field] = items(&schema["required"]) else { return None };
    field.as_str().filter(|_| schema.as_object().is_some_and(|rules| rules.len() == 1)).map(str::to_owned)
}

fn shape_of(schema: &Value) -> Shape {
    let has_fields = schema["properties"].as_object().is_some_and(|fields| !fields.is_empty());
    match (schema["type"].as_str(), schema["format"].as_str()) {
        _ if schema["x-kubernetes-int-or-string"] == true => Shape::IntOrString,
        (_, Some("int-or-string")) => Shape::IntOrString,
        (Some("string"), Some("byte")) => Shape::Bytes,
        (Some("string"), Some("date-time")) => Shape::Time,
        (Some("string"), _) => Shape::String,
        (Some("integer"), _) => Shape::Integer,
        (Some("number"), _) => Shape::Number,
        (Some("boolean"), _) => Shape::Boolean,
        (Some("array"), _) => Shape::List,
        _ if has_fields => Shape::Struct,
        _ if schema["additionalProperties"].is_object() => Shape::Map,
        _ => Shape::Unknown,
    }
}

fn read_annotations(schema: &Value) -> Definition {
    let strategies = schema["x-kubernetes-patch-strategy"].as_str().unwrap_or_default();
    let has_strategy = |name| strategies.split(',').any(|strategy| strategy == name);
    let patch_merge_key = schema["x-kubernetes-patch-merge-key"].as_str().map(str::to_owned);
    let (list_type, list_keys) = match (schema["x-kubernetes-list-type"].as_str(), &patch_merge_key) {
        (Some("map"), _) => {
            let keys = items(&schema["x-kubernetes-list-map-keys"]).iter().filter_map(Value::as_str);
            (ListType::Map, keys.map(str::to_owned).collect())
        }
        (Some("set"), _) => (ListType::Set, Vec::new()),
        (None, Some(key)) if has_strategy("merge") => (ListType::Map, vec![key.clone()]),
        (None, None) if has_strategy("merge") => (ListType::Set, Vec::new()),
        _ => (ListType::Atomic, Vec::new()),
    };
    Definition {
        merges_on_patch: has_strategy("merge"),
        retains_keys: has_strategy("retainKeys"),
        replaces_on_patch: has_strategy("replace"),
        patch_merge_key,
        list_type,
        list_keys,
        atomic_map: schema["x-kubernetes-map-type"].as_str().map(|map_type| map_type == "atomic"),
        default: schema.get("default").cloned(),
        nullable: schema["nullable"] == true,
        omits_zero: schema["x-rk-omits-zero"] == true,
        ..Definition::default()
    }
}

/// The server gives every object these three fields, whatever its definition says of them.
fn add_object_header(resource: &mut Definition) {
    if resource.shape == Shape::Unknown {
        resource.element.get_or_insert_default();
    }
    resource.shape = Shape::Struct;
    for name in ["apiVersion", "kind"] {
        resource.declare(name, Definition { shape: Shape::String, ..Definition::default() });
    }
    resource.declare("metadata", Definition { reference: table::find(OBJECT_META), ..Definition::default() });
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
