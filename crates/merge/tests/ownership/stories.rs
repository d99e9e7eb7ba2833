use rk_merge::{FieldSet, ManagedFields, Operation, OwnershipError, ServerSide, Verdict, adopt};
use rk_schemas::Schema;
use serde_json::json;

use crate::story::{Story, yaml};

#[test]
fn a_field_shared_at_one_value_outlives_the_first_owner() {
    Story::of("ConfigMap")
        .apply("alice", "data: {mode: fast}")
        .apply("bob", "data: {mode: fast}")
        .apply("alice", "data: {}")
        .expect("data: {mode: fast}")
        .expect_owners(".data.mode", ["bob"])
        .apply("bob", "{}")
        .expect("{}");
}

#[test]
fn changing_a_shared_field_conflicts_with_each_other_owner_until_it_is_forced() {
    Story::of("ConfigMap")
        .apply("alice", "data: {mode: fast}")
        .apply("bob", "data: {mode: fast}")
        .apply("carol", "data: {mode: fast}")
        .expect_conflicts("bob", "data: {mode: safe}", ["alice .data.mode", "carol .data.mode"])
        .force("bob", "data: {mode: safe}")
        .expect_owners(".data.mode", ["bob"]);
}

#[test]
fn a_conflict_tells_who_when_and_both_values_but_debug_shows_no_value() {
    let story = Story::of("Secret").given("data: {key: b2xk}").updated_by("alice", "v1", "f:data: {f:key: {}}");
    let verdict = story.verdict("alice", "data: {key: bmV3}");
    let Verdict::Conflicts(conflicts) = &verdict else { panic!("{verdict:?}") };
    let conflict = &conflicts[0];
    assert_eq!((conflict.operation(), conflict.time()), (Operation::Update, Some("2025-01-02T03:04:05Z")));
    assert_eq!((conflict.live(), conflict.wanted()), (Some(&json!("b2xk")), Some(&json!("bmV3"))));

    let shown = format!("{verdict:?} {:?}", ServerSide::new(&story.schema, &story.live, "alice"));
    assert!(!shown.contains("b2xk") && !shown.contains("bmV3"), "{shown}");
}

#[test]
fn a_null_in_a_map_of_texts_is_stored_as_an_empty_text() {
    let story = Story::of("Secret").apply("alice", "stringData: {key: old}");
    assert!(!story.is_no_op("alice", "stringData: {key: null}"));
    let story = story.apply("alice", "{metadata: {labels: {a: null}}, stringData: {key: null}}");
    story.expect("{metadata: {labels: {a: ''}}, data: {key: ''}}");
}

#[test]
fn a_struct_that_pruning_leaves_with_only_an_empty_list_goes_whoever_owns_that_list() {
    let inner = "{properties: {size: {type: integer}, tags: {type: array, x-kubernetes-list-type: set}}}";
    Story::of_custom(
        Schema::from_custom_resource(&yaml(&format!("properties: {{spec: {{properties: {{inner: {inner}}}}}}}")))
            .with_status_subresource(false),
    )
    .given("spec: {inner: {tags: []}}")
    .updated_by("creator", "example.org/v1", "f:spec: {f:inner: {f:tags: {}}}")
    .apply("alice", "spec: {inner: {size: 1}}")
    .apply("alice", "{}")
    .expect("{}");
}

#[test]
fn nothing_is_pruned_inside_items_that_have_one_key() {
    let twice = "spec: {hostAliases: [{ip: a, hostnames: [x]}, {ip: a, hostnames: [x]}]}";
    let mut story = Story::of("Pod").apply("alice", "spec: {hostAliases: [{ip: a, hostnames: [x]}]}");
    story.live["spec"] = yaml(twice)["spec"].take();
    story
        .updated_by("editor", "v1", r#"f:spec: {f:hostAliases: {'k:{"ip":"a"}': {}}}"#)
        .apply("alice", "{}")
        .expect(twice);
}

#[test]
fn an_atomic_map_has_one_owner_for_all_its_keys() {
    Story::of("Service").apply("alice", "spec: {selector: {app: shop}}").expect_conflicts(
        "bob",
        "spec: {selector: {tier: web}}",
        ["alice .spec.selector"],
    );
}

#[test]
fn whoever_owned_part_of_what_has_become_atomic_owns_all_of_it() {
    Story::of("Service")
        .given("spec: {selector: {app: shop}}")
        .updated_by("old", "v1", "f:spec: {f:selector: {f:app: {}}}")
        .expect_conflicts("bob", "spec: {selector: {app: shop, tier: web}}", ["old .spec.selector"]);
}

#[test]
fn an_item_that_leaves_out_a_key_has_its_default() {
    Story::of("Service")
        .apply("alice", "spec: {ports: [{port: 53, name: a}]}")
        .expect_conflicts("bob", "spec: {ports: [{port: 53, protocol: UDP, name: b}]}", [])
        .expect_conflicts(
            "bob",
            "spec: {ports: [{port: 53, protocol: TCP, name: b}]}",
            [r#"alice .spec.ports[port=53,protocol="TCP"].name"#],
        );
}

#[test]
fn a_list_takes_the_manifests_order_and_keeps_the_others_items() {
    Story::of("ConfigMap")
        .apply("alice", "metadata: {finalizers: [a, b]}")
        .apply("bob", "metadata: {finalizers: [a, x, b]}")
        .apply("alice", "metadata: {finalizers: [new, b, a]}")
        .expect("metadata: {finalizers: [x, new, b, a]}");
}

#[test]
fn an_item_goes_with_its_last_owner_even_if_another_updated_a_field_of_it() {
    Story::of("Pod")
        .apply("alice", "spec: {containers: [{name: a}, {name: b, image: old}]}")
        .updated_by("editor", "v1", r#"f:spec: {f:containers: {'k:{"name":"b"}': {f:image: {}}}}"#)
        .apply("alice", "spec: {containers: [{name: a}]}")
        .expect("spec: {containers: [{name: a}]}")
        .expect_owners(r#".spec.containers[name="b"].image"#, []);
}

#[test]
fn a_respelt_value_is_a_no_op_for_its_owner_and_a_conflict_for_anyone_else() {
    let body = "spec: {hard: {cpu: 0.5}}";
    let story = Story::of("ResourceQuota").apply("alice", body).expect("spec: {hard: {cpu: 500m}}");
    assert!(story.is_no_op("alice", body));
    story.expect_conflicts("bob", body, ["alice .spec.hard.cpu"]);
}

#[test]
fn string_data_is_a_no_op_until_someone_changes_the_data() {
    let mut story = Story::of("Secret").apply("alice", "stringData: {key: old}").expect("data: {key: b2xk}");
    assert!(story.is_no_op("alice", "stringData: {key: old}"));
    story = story.apply("bob", "data: {key: bmV3}");
    assert!(!story.is_no_op("alice", "stringData: {key: old}"));
}

#[test]
fn only_a_known_default_may_be_missing_from_an_atomic_value() {
    let port = |port| format!("spec: {{ingress: [{{ports: [{port}]}}]}}");
    let story = Story::of("NetworkPolicy").apply("alice", &port("{port: 80, protocol: TCP}"));
    assert!(story.is_no_op("alice", &port("{port: 80}")));
    for earlier in ["{port: 80, protocol: UDP}", "{port: 80, protocol: TCP, endPort: 90}"] {
        assert!(!Story::of("NetworkPolicy").apply("alice", &port(earlier)).is_no_op("alice", &port("{port: 80}")));
    }
}

#[test]
fn a_change_of_ownership_or_order_alone_is_a_change() {
    let story = Story::of("ConfigMap").apply("alice", "metadata: {finalizers: [a, b]}");
    assert!(!story.is_no_op("bob", "metadata: {finalizers: [a, b]}"));
    assert!(!story.is_no_op("alice", "metadata: {finalizers: [b, a]}"));
}

#[test]
fn status_counts_only_through_its_subresource() {
    let story =
        Story::of("Deployment").given("status: {replicas: 1}").updated_by("c", "apps/v1", "f:status: {f:replicas: {}}");
    assert!(story.is_no_op("alice", "status: {replicas: 2}"));

    let manifest = story.manifest("status: {replicas: 2}");
    let apply = ServerSide::new(&story.schema, &manifest, "alice");
    assert!(matches!(apply.subresource("status").check(&story.live), Verdict::Conflicts(_)));
    assert_eq!(apply.subresource("scale").check(&story.live), Verdict::Unknown(OwnershipError::UnknownScope));
}

#[test]
fn without_word_of_a_status_subresource_only_what_holds_either_way_is_told() {
    let story = Story::of_custom(Schema::from_custom_resource(&json!({}))).given("{spec: 1, status: 1}").updated_by(
        "bob",
        "example.org/v1",
        "{f:spec: {}, f:status: {}}",
    );
    assert_eq!(story.verdict("alice", "status: 2"), Verdict::Unknown(OwnershipError::UnknownScope));
    story.expect_conflicts("alice", "spec: 2", ["bob .spec"]);
}

#[test]
fn an_object_without_managed_fields_belongs_to_whoever_came_before() {
    let story = Story::of("ConfigMap").given("data: {mode: fast}");
    story.expect_conflicts("alice", "data: {mode: safe}", ["before-first-apply .data.mode"]);
}

#[test]
fn only_kubectl_may_take_what_its_last_client_side_apply_left() {
    let recorded = r#"'{"apiVersion":"v1","kind":"ConfigMap","data":{"same":"1","edited":"1"}}'"#;
    let annotated =
        format!("metadata: {{annotations: {{kubectl.kubernetes.io/last-applied-configuration: {recorded}}}}}");
    let story = Story::of("ConfigMap")
        .given(&format!("{{{annotated}, data: {{same: '1', edited: '2'}}}}"))
        .updated_by("earlier", "v1", "f:data: {f:same: {}, f:edited: {}}")
        .expect_conflicts("alice", "data: {same: x}", ["earlier .data.same"])
        .expect_conflicts("kubectl", "data: {same: x, edited: x}", ["earlier .data.edited"])
        .apply("kubectl", "data: {same: <x>}");
    assert_eq!(
        story.live["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"],
        r#"{"apiVersion":"v1","data":{"same":"\u003cx\u003e"},"kind":"ConfigMap","metadata":{"name":"shop"}}"#
            .to_owned()
            + "\n",
    );
}

#[test]
fn an_entry_in_another_version_is_unknown_only_where_it_could_matter() {
    let story = Story::of("HorizontalPodAutoscaler")
        .given("{metadata: {labels: {team: a}}, spec: {maxReplicas: 5}}")
        .updated_by("old", "autoscaling/v1", "{f:metadata: {f:labels: {f:team: {}}}, f:spec: {f:maxReplicas: {}}}")
        .expect_conflicts("alice", "spec: {maxReplicas: 5}", [])
        .expect_conflicts("alice", "metadata: {labels: {team: b}}", ["old .metadata.labels.team"]);
    let verdict = story.verdict("alice", "spec: {minReplicas: 2}");
    assert!(matches!(verdict, Verdict::Unknown(OwnershipError::OtherVersion { .. })), "{verdict:?}");
}

#[test]
fn adopted_fields_go_when_their_new_manager_drops_them() {
    let mut story = Story::of("ConfigMap")
        .given("data: {a: '1', b: '2', theirs: '3'}")
        .updated_by("first", "v1", "f:data: {f:a: {}}")
        .updated_by("editor", "v1", "f:data: {f:theirs: {}}")
        .updated_by("second", "v1", "f:data: {f:b: {}}");
    story.live["metadata"]["managedFields"] = adopt(&story.live, &["first", "second"], "alice").unwrap().unwrap();
    assert_eq!(ManagedFields::of(&story.live).unwrap().entries().len(), 2);
    story.apply("alice", "data: {a: new}").expect("data: {a: new, theirs: '3'}");
}

#[test]
fn a_path_is_quoted_as_go_quotes_it_and_found_without_a_schema() {
    let fields = json!({"f:a": {r#"k:{"z":1.0,"name":"\u003c\"\u001b\u00a0e\u0301\n"}"#: {"f:b": {"v:true": {}}}}});
    let path = FieldSet::from_fields_v1(&fields).unwrap().iter().next().unwrap();
    assert_eq!(path.to_string(), ".a[name=\"<\\\"\\x1b\\u00a0e\u{301}\\n\",z=1].b[=true]");

    let object = yaml(r#"a: [{z: 2}, {z: 1, name: "<\"\e\_e\u0301\n", b: [false, true]}]"#);
    assert_eq!(path.locate(&object, &Schema::unknown()).unwrap().to_string(), "a[1].b[1]");
}
