use rk_merge::{MergeError, PatchFormat, ThreeWay};

use crate::story::{Story, schema_of, yaml};

#[test]
fn a_dropped_key_goes_and_a_foreign_one_stays() {
    Story::of("ConfigMap")
        .apply("data: {a: x, b: x}")
        .others_patch("data: {c: x}")
        .apply("data: {a: z}")
        .expect("data: {a: z, c: x}");
}

#[test]
fn a_null_removes_what_someone_else_set() {
    Story::of("ConfigMap")
        .apply("data: {a: x}")
        .others_patch("data: {b: x}")
        .apply("data: {a: x, b: null}")
        .expect("data: {a: x}");
}

#[test]
fn a_keyed_list_is_patched_item_by_item() {
    Story::of_container().apply("env: [{name: A, value: a}, {name: B}, {name: C}]").expect_patch(
        "env: [{name: C}, {name: A, value: z}]",
        "spec:
           $setElementOrder/containers: [{name: main}]
           containers:
           - name: main
             $setElementOrder/env: [{name: C}, {name: A}]
             env: [{name: A, value: z}, {name: B, $patch: delete}]",
    );
}

#[test]
fn finalizers_are_patched_as_a_set() {
    Story::of("ConfigMap").apply("metadata: {finalizers: [a, b]}").others_patch("metadata: {finalizers: [x]}").expect_patch(
        "metadata: {finalizers: [c, a]}",
        "metadata: {finalizers: [c], $deleteFromPrimitiveList/finalizers: [b], $setElementOrder/finalizers: [c, a]}",
    );
}

#[test]
fn finalizers_come_out_in_the_stated_order() {
    Story::of("ConfigMap")
        .apply("metadata: {finalizers: [b, a]}")
        .apply("metadata: {finalizers: [a, b]}")
        .expect("metadata: {finalizers: [a, b]}");
}

#[test]
fn a_foreign_item_between_ours_is_no_change() {
    Story::of_container()
        .apply("env: [{name: A}, {name: B}]")
        .others_set("env: [{name: A}, {name: X}, {name: B}]")
        .expect_nothing_to_send("env: [{name: A}, {name: B}]");
}

#[test]
fn a_volume_keeps_only_the_source_that_is_desired() {
    Story::of("Pod")
        .apply("spec: {volumes: [{name: data}]}")
        .others_patch("spec: {volumes: [{name: data, emptyDir: {}}]}")
        .apply("spec: {volumes: [{name: data, secret: {secretName: s}}]}")
        .expect("spec: {volumes: [{name: data, secret: {secretName: s}}]}");
}

#[test]
fn what_the_server_respells_or_omits_is_no_change() {
    Story::of_container()
        .apply("stdin: false, args: [], resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {}}")
        .expect("resources: {limits: {cpu: 500m, memory: 1Gi}}");
}

#[test]
fn a_zero_that_the_server_keeps_is_a_change() {
    Story::of("ServiceAccount")
        .apply("automountServiceAccountToken: false")
        .others_patch("automountServiceAccountToken: null")
        .expect_patch("automountServiceAccountToken: false", "automountServiceAccountToken: false");
}

#[test]
fn one_port_number_can_have_two_protocols() {
    Story::of("Service")
        .apply("spec: {ports: [{port: 53}]}")
        .others_patch("spec: {ports: [{port: 53, protocol: TCP, nodePort: 30053}]}")
        .apply("spec: {ports: [{port: 53, protocol: UDP}, {port: 53}]}")
        .expect("spec: {ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP, nodePort: 30053}]}")
        .apply("spec: {ports: [{port: 53}]}")
        .expect("spec: {ports: [{port: 53, protocol: TCP, nodePort: 30053}]}");
}

#[test]
fn a_foreign_port_of_the_same_number_is_not_taken_for_ours() {
    Story::of_container()
        .apply("ports: [{containerPort: 80}]")
        .others_patch("ports: [{containerPort: 53, protocol: UDP}]")
        .apply("ports: [{containerPort: 80}, {containerPort: 53}]")
        .expect("ports: [{containerPort: 53, protocol: UDP}, {containerPort: 80}, {containerPort: 53}]");
}

#[test]
fn variables_of_one_name_keep_their_places() {
    Story::of_container()
        .apply("env: [{name: A, value: a}, {name: B}, {name: A, value: b}]")
        .apply("env: [{name: A, value: a}, {name: B}, {name: A, value: c}]")
        .expect("env: [{name: A, value: a}, {name: B}, {name: A, value: c}]")
        .apply("env: [{name: B}, {name: A, value: c}]")
        .expect("env: [{name: B}, {name: A, value: c}]");
}

#[test]
fn a_foreign_variable_of_our_name_outlives_ours() {
    Story::of_container()
        .apply("env: [{name: A, value: ours}]")
        .others_set("env: [{name: A, value: theirs}, {name: A, value: ours}]")
        .apply("env: [{name: A, value: new}]")
        .expect("env: [{name: A, value: theirs}, {name: A, value: new}]")
        .apply("env: []")
        .expect("env: [{name: A, value: theirs}]");
}

#[test]
fn a_list_that_is_sent_whole_is_guarded_by_the_resource_version() {
    let story = Story::of("Service").others_set("{metadata: {resourceVersion: '7'}, spec: {ports: [{port: 53}]}}");
    let patch = story.patch("spec: {ports: [{port: 53}, {port: 53, protocol: UDP}]}", true).unwrap();
    assert_eq!((patch.format(), &patch.body()["metadata"]), (PatchFormat::Merge, &yaml("resourceVersion: '7'")));
}

#[test]
fn items_without_their_merge_key_are_merged_all_the_same() {
    Story::of("Pod")
        .apply("spec: {imagePullSecrets: [{name: ''}]}")
        .apply("spec: {imagePullSecrets: [{name: registry}]}")
        .expect("spec: {imagePullSecrets: [{name: registry}]}");
}

#[test]
fn the_desired_choice_displaces_the_live_one() {
    for (live, desired) in [
        ("env: [{name: A, value: x}]", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: p}}}]"),
        ("env: [{name: A, valueFrom: {fieldRef: {fieldPath: p}}}]", "env: [{name: A, value: x}]"),
        (
            "env: [{name: A, valueFrom: {fieldRef: {fieldPath: p}}}]",
            "env: [{name: A, valueFrom: {secretKeyRef: {key: k}}}]",
        ),
        ("livenessProbe: {exec: {command: [x]}}", "livenessProbe: {tcpSocket: {port: 1}}"),
        ("lifecycle: {preStop: {exec: {command: [x]}}}", "lifecycle: {preStop: {sleep: {seconds: 1}}}"),
        ("volumeMounts: [{mountPath: /a, subPath: a}]", "volumeMounts: [{mountPath: /a, subPathExpr: b}]"),
        (
            "securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}}",
            "securityContext: {seccompProfile: {type: RuntimeDefault}}",
        ),
    ] {
        Story::of_container().others_set(live).apply(desired).expect(desired);
    }
    for (kind, live, desired) in [
        ("PodDisruptionBudget", "spec: {minAvailable: 1}", "spec: {maxUnavailable: 1}"),
        (
            "StatefulSet",
            "spec: {updateStrategy: {rollingUpdate: {partition: 1}}}",
            "spec: {updateStrategy: {type: OnDelete}}",
        ),
        (
            "Ingress",
            "spec: {defaultBackend: {service: {port: {name: a}}}}",
            "spec: {defaultBackend: {service: {port: {number: 1}}}}",
        ),
    ] {
        Story::of(kind).others_set(live).apply(desired).expect(desired);
    }
}

#[test]
fn a_placeholder_displaces_nothing() {
    Story::of_container()
        .others_set("env: [{name: A, valueFrom: {secretKeyRef: {key: k}}}]")
        .expect_nothing_to_send("env: [{name: A, value: ''}]");
}

#[test]
fn string_data_is_compared_as_it_is_stored() {
    Story::of("Secret")
        .apply("stringData: {a: one, b: two}")
        .others_patch("data: {theirs: eA==}")
        .apply("{data: {a: b25l}, stringData: {}}")
        .expect("data: {a: b25l, theirs: eA==}")
        .apply("stringData: {c: one}")
        .apply("{}")
        .expect("data: {theirs: eA==}");
}

#[test]
fn a_custom_resource_merges_maps_and_replaces_lists() {
    Story::of("Cactus")
        .apply("spec: {care: {days: 7, litres: 1}, pots: [{name: a}], spines: {}, dry: false}")
        .others_patch("spec: {care: {theirs: 1}, pots: [{name: a}, {name: b}]}")
        .apply("spec: {care: {days: 9}, pots: [{name: a}], spines: {}, dry: false}")
        .expect("spec: {care: {days: 9, theirs: 1}, pots: [{name: a}], spines: {}, dry: false}");
}

#[test]
fn without_overwrite_only_drift_in_what_changes_is_a_conflict() {
    let story = Story::of("ConfigMap")
        .apply("data: {edited: a, removed: a, dropped: a, ours: a, agreed: a}")
        .others_patch("data: {edited: x, removed: null, dropped: x, added: x, agreed: b, foreign: x}");
    let Err(MergeError::Drifted(paths)) =
        story.patch("data: {edited: a, removed: a, ours: b, added: a, agreed: b}", false)
    else {
        panic!("there is no conflict");
    };
    let paths: Vec<_> = paths.iter().map(ToString::to_string).collect();
    assert_eq!(paths, ["data.added", "data.edited", "data.removed", "data.dropped"]);
}

#[test]
fn without_overwrite_a_null_that_was_not_stored_is_no_drift() {
    let story = Story::of("LimitRange").apply("metadata: {labels: {a: null}}").others_set("metadata: {}");
    assert!(story.patch("metadata: {labels: {a: null, b: x}}", false).is_ok());
}

#[test]
fn without_overwrite_drift_is_found_among_ports_of_one_number() {
    let story =
        || Story::of_container().apply("ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP, name: a}]");
    for (theirs, desired) in [
        ("ports: [{containerPort: 53}]", "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP, name: b}]"),
        ("ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP, name: x}]", "ports: [{containerPort: 53}]"),
    ] {
        assert!(matches!(story().others_set(theirs).patch(desired, false), Err(MergeError::Drifted(_))), "{theirs}");
    }
}

#[test]
fn defaults_inside_an_atomic_list_are_assumed_only_on_request() {
    let schema = schema_of("NetworkPolicy");
    let desired = yaml("spec: {ingress: [{ports: [{port: 80}]}]}");
    let live = yaml("spec: {ingress: [{ports: [{port: 80, protocol: TCP}]}]}");
    let merge = ThreeWay::new(&schema, &desired).previous(&desired);
    assert!(!merge.patch_for(&live).unwrap().is_empty());
    assert!(merge.assume_defaults(true).patch_for(&live).unwrap().is_empty());
}

#[test]
fn a_list_that_the_schema_lacks_is_reported() {
    let story = Story::of("Pod").others_set("spec: {novelties: [{name: a}], novelty: 1}");
    assert!(story.patch("spec: {novelties: [{name: b}]}", true).unwrap().met_undeclared_field());
    assert!(!story.patch("spec: {novelty: 2}", true).unwrap().met_undeclared_field());
}
