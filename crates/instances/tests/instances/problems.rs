//! Each fault names its cause and its field.

use super::*;

#[track_caller]
fn assert_refused(documents: &Documents, cause: &str, field: &str) {
    let error = documents.render().expect_err(cause);
    let [problem] = error.problems() else { panic!("expected one problem, found {error}") };
    assert!(problem.to_string().contains(cause), "{problem}");
    let path = problem.origin().unwrap().path().to_string();
    assert_eq!(path.trim_start_matches("spec.componentSpecs[0]."), field);
}

#[test]
fn a_component_is_refused_at_the_field_at_fault() {
    let long = format!("instances: [{{name: {}}}]", "x".repeat(45));
    for (settings, cause, field) in [
        ("replicas: 2, instances: [{name: a}, {name: a}]", "duplicate name \"a\"", "instances[1].name"),
        ("instances: [{image: x}]", "is required", "instances[0].name"),
        ("instances: [{name: a.b}]", "cannot be part of a Pod's name", "instances[0].name"),
        (&long, "too long for a Pod", "instances[0].name"),
        ("replicas: 1, instances: [{name: a, replicas: 2}]", "too many replicas", "replicas"),
        ("replicas: 2000000000", "more than the limit", "replicas"),
        ("instances: [{name: a, replicas: -1}]", "whole number", "instances[0].replicas"),
        ("instances: [{name: a, nodeName: x}]", "unknown field", "instances[0].nodeName"),
        ("instances: [{name: a, env: [{name: A, vaule: x}]}]", "unknown field", "instances[0].env[0].vaule"),
        ("env: [{name: A, value: 1}]", "must be a string", "env[0].value"),
        ("resources: {limits: {memory: 8GB}}", "an amount", "resources.limits.memory"),
        ("replicas: 2, offlineInstances: [shop-db-1]", "leaves out shop-db-1", "offlineInstances"),
        (
            "instances: [{name: a, ordinals: {ranges: [{start: 0, end: 2000000000}]}}]",
            "not as many",
            "instances[0].ordinals",
        ),
    ] {
        assert_refused(&Documents::with_component(settings), cause, field);
    }
}

#[test]
fn a_definition_is_refused_at_the_field_at_fault() {
    for (fields, cause, field) in [
        ("runtime: {}", "has no spec.runtime.containers", "spec.runtime.containers"),
        ("runtime: {containers: [{name: db}]}", "has no image", "spec.runtime.containers[0]"),
        ("runtime: {containers: [{name: db, imag: x}]}", "unknown field", "spec.runtime.containers[0].imag"),
        ("replicasLimit: {minReplicas: 3}", "at least 3", "replicas"),
        ("services: [{name: a}, {name: b}]", "names collide", "spec.services[1].name"),
    ] {
        assert_refused(&Documents::with_component("replicas: 1").defined(fields), cause, field);
    }
}

#[test]
fn hyphens_cannot_make_two_instances_share_a_name_or_a_claim() {
    let one = Documents::with_component("instances: [{name: x}], volumeClaimTemplates: [{name: data-a}]");
    let beside = |cluster: &str, component: &str, namespace| {
        let mut other = one.clone().clustered(&format!("componentSpecs: [{{componentDef: db, {component}}}]")).cluster;
        other["metadata"] = json!({"name": cluster, "namespace": namespace});
        let rendered = rk_instances::render([&one.definition, &one.cluster, &other], Some("here"));
        rendered.err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert!(beside("shop-db", "name: x", "here").ends_with("the StatefulSet shop-db-x"));
    assert!(
        beside("a-shop", "name: db-x, volumeClaimTemplates: [{name: data}]", "here").ends_with("data-a-shop-db-x-0")
    );
    assert!(beside("shop", "name: other", "here").contains("twice"));
    assert_eq!(beside("shop-db", "name: x", "there"), "");
}

#[test]
fn what_needs_the_operator_is_said_once() {
    let documents = Documents::with_component("replicas: 1")
        .defined("roles: [{name: leader}], lifecycleActions: {roleProbe: {}, switchover: {}}, scripts: []")
        .clustered("backup: {enabled: true}, componentSpecs: [{name: a, componentDef: db, tls: false}, {name: b, componentDef: db}]");
    let expected = ["backup", "lifecycleActions", "roles"];
    assert_eq!(
        documents.warnings(),
        expected.map(|it| format!("spec.{it} is not acted on: it needs KubeBlocks' operator"))
    );
}
