use serde_json::json;

use super::*;

#[test]
fn a_document_must_be_an_object_with_a_type() {
    for (text, expected) in [
        ("just text", "1:1 expected an object, found a string"),
        ("{\"apiVersion\":\"v1\",\"kind\":\"Pod\"} garbage", "1:34 expected an object, found a string"),
        ("- 1", "1:3 expected an object, found a number"),
        ("{}", "1:1 apiVersion and kind not set"),
        ("---\nkind: Pod", "2:1 apiVersion not set"),
        ("apiVersion: v1\nkind:", "2:1 kind not set"),
        ("apiVersion: v1\nKind: Pod", "1:1 kind not set (write `kind` in place of \"Kind\")"),
        ("apiVersion: v1\nkind: [Pod]", "2:7 kind must be a string, not a list"),
        ("apiVersion: 1\nkind: Pod", "1:13 apiVersion must be a string, not a number"),
    ] {
        assert_refused(text, expected);
    }
}

#[test]
fn an_api_version_is_a_group_and_a_version() {
    for malformed in ["a/b/v1", "apps/", "apps v1", "../v1", "v1?x=y"] {
        assert_refused(&format!("apiVersion: {malformed}\nkind: Pod"), "1:13 apiVersion is malformed");
    }
    for valid in ["v1", "/v1", "cert-manager.io/v1alpha2"] {
        assert_eq!(first(&format!("apiVersion: {valid}\nkind: Pod")).api_version(), valid);
    }
}

#[test]
fn metadata_that_kubectl_refuses_is_refused() {
    for (metadata, expected) in [
        ("name:a", "3:11 metadata must be a map, not a string"),
        ("{name: 0x10}", "3:18 metadata.name must be a string, not a number (quote the value: \"0x10\")"),
        ("{namespace: no}", "3:23 metadata.namespace must be a string, not a boolean (quote the value: \"no\")"),
        ("{labels: [a]}", "3:20 metadata.labels must be a map, not a list"),
        ("{labels: {v: 1.10}}", "3:24 metadata.labels.v must be a string, not a number (quote the value: \"1.10\")"),
        ("{annotations: {a/b: {}}}", "3:31 metadata.annotations[\"a/b\"] must be a string, not a map"),
        ("{name: a/b}", "3:18 metadata.name may not contain `/`"),
        ("{name: a%2Fb}", "3:18 metadata.name may not contain `%`"),
        ("{name: .}", "3:18 metadata.name may not be"),
        ("{namespace: ..}", "3:23 metadata.namespace may not be"),
    ] {
        assert_refused(&format!("{CONFIG_MAP}metadata: {metadata}"), expected);
    }
}

#[test]
fn a_name_may_be_missing_and_nulls_stay() {
    for metadata in ["", "metadata:", "metadata: {name: '', namespace: ~, generateName: a-}"] {
        let manifest = first(&format!("{CONFIG_MAP}{metadata}"));
        assert_eq!((manifest.name(), manifest.namespace()), (None, None));
    }
    let manifest = first(&format!("{CONFIG_MAP}metadata: {{labels: {{a: ~}}, annotations: ~}}"));
    assert_eq!(manifest.value()["metadata"], json!({"labels": {"a": null}, "annotations": null}));
}

#[test]
fn files_of_other_tools_are_recognised() {
    for (name, text, hint) in [
        ("app/kustomization.yaml", "resources: [a.yaml]", "kustomize build"),
        ("any.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "kustomize build"),
        ("Chart.yaml", "apiVersion: v2\nname: shop", "Helm chart"),
        ("pod.yaml", "apiVersion: v1\nkind: {{ .Kind }}", "template"),
    ] {
        let error = Manifests::parse(name, text.as_bytes()).unwrap_err();
        assert!(error.hint().unwrap().to_string().contains(hint), "{error:?}");
    }
    assert_eq!(parse("apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization").len(), 1);
}

#[test]
fn a_forgotten_separator_is_an_error() {
    let second_object = "a second object starts here, and would replace the one before it";
    let joined = format!("{CONFIG_MAP}metadata: {{name: a}}\nkind: Pod\napiVersion: v1\n");
    assert_refused(&joined, &format!("4:1 {second_object} (put a `---` line"));
    let in_list = "kind: List\nitems:\n- apiVersion: v1\n  kind: Pod\n  apiVersion: v1\n  kind: Pod";
    assert_refused(in_list, &format!("5:3 {second_object} (start each item"));
}

#[test]
fn other_repeated_keys_are_notices_that_survive_collecting() {
    let text = format!("{CONFIG_MAP}kind: Pod\nspec:\n- {{kind: a, kind: b, apiVersion: a, apiVersion: b}}");
    let mut all: Manifests = parse(&text).into_iter().collect();
    all.append(parse("kind: List\nitems: [{}]\nitems: []"));
    let notices: Vec<_> = all.notices().iter().map(|notice| format!("{} {notice}", notice.place().unwrap())).collect();
    assert_eq!(
        notices,
        [
            "in.yaml:3:1 the key kind is repeated: the value on line 2 is ignored",
            "in.yaml:5:13 the key spec[0].kind is repeated: the value on line 5 is ignored",
            "in.yaml:5:37 the key spec[0].apiVersion is repeated: the value on line 5 is ignored",
            "in.yaml:3:1 the key items is repeated: the value on line 2 is ignored",
        ]
    );
}

#[test]
fn a_value_is_checked_like_a_file_but_has_no_places() {
    let manifest = Manifest::from_value(json!({"apiVersion": "v1", "kind": "Pod"})).unwrap();
    assert!(manifest.place(&[]).is_none());
    for bad in [json!({"kind": "Pod"}), json!([]), json!({"apiVersion": "v1", "kind": "List", "items": []})] {
        assert!(Manifest::from_value(bad).unwrap_err().place().is_none());
    }
}
