use rk_merge::{MergeError, Patch, PatchFormat};
use serde_json::Value;

use crate::story::{schema_of, yaml};

fn patched(live: &str, patch: &str) -> Result<Value, MergeError> {
    let spec = |text| yaml(&format!("spec: {text}"));
    let result = Patch::new(PatchFormat::Strategic, spec(patch)).apply_to(&schema_of("Pod"), &spec(live))?;
    Ok(result["spec"].clone())
}

#[test]
fn each_directive_does_what_the_server_does() {
    let volumes = "{volumes: [{name: a, emptyDir: {}}, {name: b}]}";
    for (live, patch, result) in [
        ("{nodeSelector: {a: x}}", "{nodeSelector: {$patch: replace, b: x}}", "{nodeSelector: {b: x}}"),
        ("{nodeSelector: {a: x}}", "{nodeSelector: {$patch: delete}}", "{nodeSelector: {}}"),
        ("{}", "{nodeSelector: {a: null, b: x}}", "{nodeSelector: {b: x}}"),
        (volumes, "{volumes: [{name: a, $patch: delete}]}", "{volumes: [{name: b}]}"),
        (volumes, "{volumes: [{name: c}, {$patch: replace}]}", "{volumes: [{name: c}]}"),
        (volumes, "{volumes: [{name: c}]}", "{volumes: [{name: c}, {name: a, emptyDir: {}}, {name: b}]}"),
        (volumes, "{volumes: [{name: a, $retainKeys: [name]}]}", "{volumes: [{name: a}, {name: b}]}"),
        (
            volumes,
            "{$setElementOrder/volumes: [{name: b}, {name: a}]}",
            "{volumes: [{name: b}, {name: a, emptyDir: {}}]}",
        ),
        ("{}", "{volumes: [{name: a, $patch: delete}, {name: b}]}", "{volumes: [{name: b}]}"),
        (
            "{containers: [{name: a}]}",
            "{containers: [{name: b, resources: {limits: {cpu: null}}}]}",
            "{containers: [{name: b, resources: {limits: {cpu: '0'}}}, {name: a}]}",
        ),
        (
            "{hostAliases: [{ip: a}, {ip: b}, {ip: a, hostnames: [x]}]}",
            "{hostAliases: []}",
            "{hostAliases: [{ip: a}, {ip: a, hostnames: [x]}, {ip: b}]}",
        ),
    ] {
        assert_eq!(patched(live, patch), Ok(yaml(result)), "{patch}");
    }
}

#[test]
fn a_merge_patch_drops_the_nulls_in_a_lists_items() {
    let patch = Patch::new(PatchFormat::Merge, yaml("items: [{name: a, size: null}, null]"));
    assert_eq!(patch.apply_to(&schema_of("Widget"), &yaml("{}")), Ok(yaml("items: [{name: a}, null]")));
}

#[test]
fn a_malformed_patch_is_an_error() {
    let live = "{volumes: [{name: a}], nodeSelector: {}}";
    for (patch, error) in [
        ("{nodeSelector: {$patch: merge}}", MergeError::BadDirective("$patch")),
        ("{$retainKeys: 1}", MergeError::BadDirective("$retainKeys")),
        ("{$setElementOrder/volumes: a}", MergeError::BadDirective("$setElementOrder")),
        ("{volumes: [{emptyDir: {}}]}", MergeError::MissingMergeKey("name".into())),
    ] {
        assert_eq!(patched(live, patch), Err(error), "{patch}");
    }
}

#[test]
fn debug_output_holds_no_values() {
    assert!(!format!("{:?}", Patch::new(PatchFormat::Merge, yaml("data: {password: hunter2}"))).contains("hunter2"));
}
