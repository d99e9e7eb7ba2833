use rk_merge::{FieldSet, OwnershipError, ServerSide, Verdict, adopt};
use rk_schemas::Schema;
use serde_json::{Value, json};

use crate::story::{Story, yaml};

#[test]
fn malformed_managed_fields_are_never_clear() {
    let sound = Story::of("ConfigMap").apply("alice", "data: {mode: fast}").live;
    let entry = &sound["metadata"]["managedFields"][0];
    let with = |key: &str, value: &str| {
        let mut entry = entry.clone();
        entry[key] = yaml(value);
        json!([entry])
    };
    for entries in [
        json!("text"),
        json!([null]),
        json!([{}]),
        json!([entry, entry]),
        with("manager", "7"),
        with("operation", "Patch"),
        with("apiVersion", "''"),
        with("fieldsType", "FieldsV2"),
        with("fieldsV1", "null"),
        with("fieldsV1", "{f:data: []}"),
        with("fieldsV1", "{data: {}}"),
        with("fieldsV1", r#"{f:data: {'k:{"name":': {}}}"#),
        with("fieldsV1", "{f:data: {'v:1': {}, 'v:1.0': {}}}"),
    ] {
        let mut story = Story::of("ConfigMap").given("data: {mode: fast}");
        story.live["metadata"]["managedFields"] = entries.clone();
        let verdict = story.verdict("alice", "data: {mode: fast}");
        assert!(matches!(verdict, Verdict::Unknown(OwnershipError::Malformed(_))), "{entries}: {verdict:?}");
        assert!(!story.is_no_op("alice", "data: {mode: fast}"));
        assert!(adopt(&story.live, &["alice"], "bob").is_err());
    }
}

#[test]
fn a_manifest_that_does_not_fit_is_told_where() {
    for (body, message) in [
        ("spec: {portz: []}", "spec.portz: the schema does not declare this field"),
        ("spec: {selector: {app: 1}}", "spec.selector.app: the value has the wrong type"),
        (
            "spec: {ports: [{port: 1}, {port: 1, protocol: TCP}]}",
            "spec.ports[1]: an earlier item of the list has the same key",
        ),
        ("spec: {ports: [null]}", "spec.ports[0]: the item lacks its key"),
        ("metadata: {managedFields: []}", "metadata.managedFields: an apply must not set this"),
    ] {
        let Verdict::Unknown(reason) = Story::of("Service").verdict("alice", body) else { panic!("{body}") };
        assert_eq!(reason.to_string(), message);
    }
}

#[test]
fn nothing_is_told_without_a_schema_or_across_versions() {
    assert_eq!(
        Story::of_custom(Schema::unknown()).verdict("alice", "spec: 1"),
        Verdict::Unknown(OwnershipError::NoSchema)
    );
    let story = Story::of("HorizontalPodAutoscaler").given("apiVersion: autoscaling/v1");
    assert!(matches!(story.verdict("alice", "{}"), Verdict::Unknown(OwnershipError::Unfit { .. })));
}

#[test]
fn depth_is_limited() {
    let nest = |levels| (0..levels).fold(json!({}), |inner, _| Value::from_iter([("f:a", inner)]));
    assert_eq!(FieldSet::from_fields_v1(&nest(300)), Err(OwnershipError::TooDeep));

    let story = Story::of_custom(Schema::from_custom_resource(&json!({})));
    let merge = |levels| {
        let mut manifest = story.manifest("{}");
        manifest["spec"] = nest(levels);
        let live = ServerSide::new(&story.schema, &manifest, "alice").merge(&json!({}))?;
        ServerSide::new(&story.schema, &story.manifest("{}"), "alice").merge(&live).map(drop)
    };
    assert_eq!((merge(240), merge(300)), (Ok(()), Err(OwnershipError::TooDeep)));
}
