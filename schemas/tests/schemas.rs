//! The built-in table and the readers, through the public API.

use std::collections::HashSet;

use rk_schemas::{ListType, Node, Schema, Shape, builtin, builtins};
use serde_json::{Value, json};

/// Follows a path such as `spec.containers.*.name`, where `*` is a list's item.
fn at<'s>(schema: &'s Schema, path: &str) -> Node<'s> {
    path.split('.').fold(schema.root(), |node, step| if step == "*" { node.item() } else { node.field(step).unwrap() })
}

fn schema_of(api_version: &str, kind: &str) -> Schema {
    builtin(api_version, kind).unwrap().schema()
}

#[test]
fn every_type_of_the_table_loads_and_declares_its_list_keys() {
    let schemas: Vec<_> = builtins().map(|kind| kind.schema()).collect();
    let mut pending: Vec<_> = schemas.iter().map(Schema::root).collect();
    let mut seen = HashSet::new();
    while let Some(node) = pending.pop() {
        assert!(node.list_keys().iter().all(|key| node.item().declared_field(key).is_some()), "{node:?}");
        if node.type_name().is_none_or(|name| seen.insert(name)) {
            pending.extend(node.fields().map(|(_, field)| field));
            pending.extend((node.shape() == Shape::List).then(|| node.item()));
            pending.extend(node.field("any").filter(|_| node.shape() == Shape::Map));
        }
    }
    let types = include_str!("../table/types.txt").lines().filter(|line| line.starts_with("io."));
    assert_eq!(seen, types.filter_map(|line| line.split(' ').next()).collect());
}

#[test]
fn a_kind_has_its_names_from_discovery() {
    let kind = builtin("apps/v1", "Deployment").unwrap();
    assert_eq!((kind.group(), kind.version(), kind.plural()), ("apps", "v1", "deployments"));
    assert_eq!(kind.subresources(), ["scale", "status"]);
    assert!(kind.schema().takes_strategic_patch());

    let kind = builtin("v1", "Node").unwrap();
    assert_eq!((kind.group(), kind.version(), kind.is_namespaced()), ("", "v1", false));
    assert!(builtin("v1", "Secret").unwrap().subresources().is_empty());
}

#[test]
fn a_node_has_the_annotations_of_its_field_and_of_its_type() {
    let schema = schema_of("apps/v1", "Deployment");
    let volumes = at(&schema, "spec.template.spec.volumes");
    assert!(volumes.merges_on_patch() && volumes.retains_keys() && !volumes.is_atomic());
    assert!(at(&schema, "spec.selector").is_atomic() && at(&schema, "spec.selector").is_required());
    assert_eq!(at(&schema, "metadata.finalizers").list_type(), ListType::Set);
    assert_eq!(at(&schema, "spec.strategy.rollingUpdate.maxSurge").shape(), Shape::IntOrString);
    assert_eq!(at(&schema, "spec.template.spec.containers.*.ports.*.protocol").default_value(), Some(&json!("TCP")));
    assert!(at(&schema, "spec").field("replicaz").is_none());
    assert!(at(&schema_of("policy/v1", "PodDisruptionBudget"), "spec.selector").replaces_on_patch());
    assert_eq!(at(&schema_of("v1", "Secret"), "data.any").shape(), Shape::Bytes);
}

#[test]
fn only_zeros_that_vanish_are_omitted() {
    let pod = schema_of("v1", "Pod");
    assert!(at(&pod, "spec.containers.*.volumeMounts.*.readOnly").omits_zero());
    assert!(at(&pod, "spec.containers.*.env.*.value").omits_zero());
    assert!(!at(&pod, "spec.automountServiceAccountToken").omits_zero(), "kept");
    assert!(!at(&pod, "spec.containers.*.imagePullPolicy").omits_zero(), "replaced by a default");
}

#[test]
fn a_document_may_refer_to_itself_or_to_nothing() {
    let kind = json!({"group": "example.org", "version": "v1", "kind": "Tree"});
    let branches = json!({
        "type": "array",
        "items": {"allOf": [{"$ref": "#/components/schemas/Tree"}]},
        "x-kubernetes-patch-strategy": "merge",
        "x-kubernetes-patch-merge-key": "name",
    });
    let tree = json!({
        "x-kubernetes-group-version-kind": [kind],
        "properties": {"branches": branches, "lost": {"$ref": "#/components/schemas/Lost"}},
    });
    let mut document = json!({"components": {"schemas": {"Tree": tree}}});
    let schema = Schema::from_openapi(&document, "example.org", "v1", "Tree").unwrap();
    assert_eq!(at(&schema, "branches.*.branches.*").type_name(), Some("Tree"));
    assert_eq!(at(&schema, "branches").list_keys(), ["name"]);
    assert_eq!(at(&schema, "lost").shape(), Shape::Unknown);
    assert!(!schema.takes_strategic_patch());
    assert!(Schema::from_openapi(&document, "example.org", "v2", "Tree").is_none());

    let body = json!({"content": {"application/strategic-merge-patch+json": {}}});
    document["paths"]["/trees"]["patch"] = json!({"x-kubernetes-group-version-kind": kind, "requestBody": body});
    assert!(Schema::from_openapi(&document, "example.org", "v1", "Tree").unwrap().takes_strategic_patch());
}

#[test]
fn an_embedded_resource_gains_metadata_and_keeps_its_freedom() {
    let inner =
        json!({"type": "object", "x-kubernetes-embedded-resource": true, "x-kubernetes-preserve-unknown-fields": true});
    let schema = Schema::from_custom_resource(&json!({"type": "object", "properties": {"inner": inner}}));
    assert_eq!(at(&schema, "inner.metadata.finalizers").list_type(), ListType::Set);
    assert_eq!(at(&schema, "inner.spec.anything").shape(), Shape::Unknown);
}

#[test]
fn malformed_and_bottomless_schemas_read_as_free_form() {
    let deep = (0..300).fold(json!({"type": "string"}), |inner, _| {
        let mut outer = json!({});
        outer["properties"]["a"] = inner;
        outer
    });
    assert_eq!(at(&Schema::from_custom_resource(&deep), &["a"; 300].join(".")).shape(), Shape::Unknown);
    for junk in [Value::Null, json!([1]), json!({"type": 7, "properties": [], "allOf": "x", "required": {}})] {
        assert_eq!(at(&Schema::from_custom_resource(&junk), "spec").shape(), Shape::Unknown);
        assert!(!Schema::from_custom_resource(&junk).is_unknown());
        assert!(Schema::from_openapi(&junk, "", "v1", "Pod").is_none());
    }
    assert!(Schema::unknown().is_unknown());
}
