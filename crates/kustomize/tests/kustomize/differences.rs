//! Where kustomize trips over its own YAML, and this crate does not.

use rk_kustomize::Build;
use serde_json::json;
use tempfile::TempDir;

use crate::{folder_with, reference, write};

#[test]
fn a_generator_keeps_keys_and_texts_that_kustomize_refuses_or_changes() {
    for (key, text) in [("9000", "a"), ("a", "\ta\nb"), ("a", "\u{7f}"), ("a", "a\u{85}b")] {
        let kustomization = format!("configMapGenerator: [{{name: a, files: ['{key}=text']}}]");
        let folder = folder_with(&[("kustomization.yaml", &kustomization), ("text", text)]);
        let built = Build::new().run(folder.path()).unwrap();
        assert_eq!(built.resources()[0].value()["data"], json!({key: text}));
        assert_ne!(reference(folder.path()), Ok(built.to_yaml()), "kustomize now agrees on {text:?}");
    }
}

#[test]
fn an_env_file_may_have_a_long_line() {
    let long = "x".repeat(70_000);
    let folder = folder_with(&[
        ("kustomization.yaml", "configMapGenerator: [{name: a, envs: [a.env]}]"),
        ("a.env", &format!("A={long}\nB=b\n")),
    ]);
    let built = Build::new().run(folder.path()).unwrap();
    assert_eq!(built.resources()[0].value()["data"], json!({"A": long, "B": "b"}));
    assert!(!reference(folder.path()).unwrap().contains("B: b"));
}

#[test]
fn a_secrets_env_file_with_a_value_of_several_lines_is_refused_unquoted() {
    for (text, line) in [
        ("KEY=\"-----BEGIN KEY-----\nhunter2/a+b\n-----END KEY-----\"\n", 2),
        ("KEY=-----BEGIN KEY-----\nhunter2==\n-----END KEY-----\n", 3),
        ("KEY={\n  \"token\": \"hunter2==\"\n}\n", 2),
    ] {
        let folder =
            folder_with(&[("kustomization.yaml", "secretGenerator: [{name: a, envs: [a.env]}]"), ("a.env", text)]);
        let error = Build::new().run(folder.path()).unwrap_err();
        assert_eq!(error.diagnostic().place().map(|it| it.line()), Some(line), "{error}");
        assert!(!format!("{error} {error:?}").contains("hunter2"));
        assert!(reference(folder.path()).unwrap().contains("hunter2"));
    }
}

fn patched(object: &str, patch: &str) -> TempDir {
    let pod = |rest| format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, {rest}}}");
    let kustomization = "resources: [a.yaml]\npatches: [{path: p.yaml}]";
    folder_with(&[("kustomization.yaml", kustomization), ("a.yaml", &pod(object)), ("p.yaml", &pod(patch))])
}

#[test]
fn an_item_with_an_empty_merge_key_displaces_no_other() {
    for (object, patch, expected) in [
        (json!([{"name": ""}]), json!([{"name": "a"}]), json!([{"name": "a"}, {"name": ""}])),
        (json!([{"name": "a"}, {"name": ""}]), json!([]), json!([{"name": "a"}, {"name": ""}])),
        (json!([{"name": null, "image": "a"}]), json!([]), json!([{"name": null, "image": "a"}])),
        (json!([]), json!([{"name": "a"}, {"name": ""}]), json!([{"name": "a"}, {"name": ""}])),
    ] {
        let folder = patched(&format!("spec: {{containers: {object}}}"), &format!("spec: {{containers: {patch}}}"));
        let built = Build::new().run(folder.path()).unwrap();
        assert_eq!(built.resources()[0].value()["spec"]["containers"], expected);
        assert_ne!(reference(folder.path()).unwrap(), built.to_yaml(), "kustomize now agrees on {object} and {patch}");
    }
}

#[test]
fn a_null_key_in_a_patch_is_refused() {
    let folder = patched("spec: {}", "null: a");
    assert_eq!(Build::new().run(folder.path()).unwrap_err().to_string(), "the key null is not a string");
    assert!(!reference(folder.path()).unwrap().contains("null"));
}

#[test]
fn a_validator_that_changes_no_value_passes() {
    let object = "apiVersion: v1\ndata:\n  a: b\nkind: ConfigMap\nmetadata:\n  name: a\n";
    let validator = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, target: {name: a}, \
        patch: '- {op: test, path: /data/a, value: b}'}";
    let kustomization = "resources: [a.yaml]\nvalidators: [v.yaml]";
    let folder = folder_with(&[("kustomization.yaml", kustomization), ("a.yaml", object), ("v.yaml", validator)]);
    assert_eq!(Build::new().run(folder.path()).unwrap().to_yaml(), object);
    assert!(reference(folder.path()).unwrap_err().contains("shouldn't modify"));

    write(folder.path(), "a.yaml", object.replace("a: b", "a: c"));
    assert!(Build::new().run(folder.path()).unwrap_err().to_string().contains("another value"));
}
