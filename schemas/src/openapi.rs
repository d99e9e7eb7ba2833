//! The one reader of OpenAPI schemas, for the built-in table, a cluster's documents and CRDs alike.

use serde_json::Value;

use crate::model::{ListType, Named, Reference, Shape, TypeInfo};

const QUANTITY: &str = "io.k8s.apimachinery.pkg.api.resource.Quantity";
const RAW_EXTENSION: &str = "io.k8s.apimachinery.pkg.runtime.RawExtension";
const GROUP_VERSION_KIND: &str = "x-kubernetes-group-version-kind";

/// Anything nested deeper is free-form, which bounds the recursion.
const MAX_DEPTH: usize = 128;

/// The named types that a schema may refer to.
pub(crate) struct Names<'r> {
    /// Finds the target of a `$ref`.
    pub(crate) resolve: &'r mut dyn FnMut(&str) -> Option<Reference>,
    /// The type of `metadata`, which every object has whatever its schema says.
    pub(crate) object_meta: Option<Reference>,
}

/// Reads the type of a kind, which comes first, and every type that it leads to.
pub(crate) fn read_document(document: &Value, kind: &Value, object_meta: Option<Reference>) -> Option<Vec<Named>> {
    let schemas = document["components"]["schemas"].as_object()?;
    let root = schemas.iter().find(|(_, schema)| items(&schema[GROUP_VERSION_KIND]).contains(kind))?;
    let mut reached = vec![root];
    let mut types = Vec::new();
    while let Some(&(name, schema)) = reached.get(types.len()) {
        let resolve = &mut |wanted: &str| {
            let index = reached.iter().position(|(name, _)| *name == wanted).or_else(|| {
                reached.push(schemas.get_key_value(wanted)?);
                Some(reached.len() - 1)
            });
            index.map(Reference::Document)
        };
        let info = read_named(name, schema, &mut Names { resolve, object_meta });
        types.push(Named { name: name.clone(), info });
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

/// Reads a named type. Quantity and RawExtension mean more to the server than their schemas say.
pub(crate) fn read_named(name: &str, schema: &Value, names: &mut Names<'_>) -> TypeInfo {
    match name {
        QUANTITY => TypeInfo { shape: Shape::Quantity, ..TypeInfo::default() },
        RAW_EXTENSION => TypeInfo { atomic_map: Some(true), ..TypeInfo::default() },
        _ => read(schema, names, 0),
    }
}

/// Reads the schema of a whole object that refers to no other.
pub(crate) fn read_resource(schema: &Value, object_meta: Option<Reference>) -> TypeInfo {
    let mut resource = read(schema, &mut Names { resolve: &mut |_| None, object_meta }, 0);
    add_object_header(&mut resource, object_meta);
    resource
}

fn read(schema: &Value, names: &mut Names<'_>, depth: usize) -> TypeInfo {
    if depth > MAX_DEPTH {
        return TypeInfo::default();
    }
    let mut info = read_annotations(schema);
    if let Some(target) = schema["$ref"].as_str().or_else(|| schema["allOf"][0]["$ref"].as_str()) {
        info.reference = target.rsplit('/').next().and_then(&mut *names.resolve);
        return info;
    }

    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let required = items(&schema["required"]).iter().any(|required| required == name);
        info.declare(name, TypeInfo { required, ..read(property, names, depth + 1) });
    }
    info.shape = shape_of(schema);
    info.alternatives = items(&schema["oneOf"]).iter().filter_map(only_requirement).collect();
    let element = &schema[if info.shape == Shape::List { "items" } else { "additionalProperties" }];
    if element.is_object() || *element == true || schema["x-kubernetes-preserve-unknown-fields"] == true {
        info.element = Some(Box::new(read(element, names, depth + 1)));
    }
    if schema["x-kubernetes-embedded-resource"] == true {
        add_object_header(&mut info, names.object_meta);
    }
    info
}

/// The field of a schema that says nothing but `required: [field]`.
fn only_requirement(schema: &Value) -> Option<String> {
    let [field] = items(&schema["required"]) else { return None };
    if schema.as_object()?.len() == 1 { field.as_str().map(str::to_owned) } else { None }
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

fn read_annotations(schema: &Value) -> TypeInfo {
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
    TypeInfo {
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
        ..TypeInfo::default()
    }
}

/// The server gives every object these three fields, whatever its CRD says of them.
fn add_object_header(resource: &mut TypeInfo, object_meta: Option<Reference>) {
    if resource.shape == Shape::Unknown {
        resource.element.get_or_insert_default();
    }
    resource.shape = Shape::Struct;
    for name in ["apiVersion", "kind"] {
        resource.declare(name, TypeInfo { shape: Shape::String, ..TypeInfo::default() });
    }
    resource.declare("metadata", TypeInfo { reference: object_meta, ..TypeInfo::default() });
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
