//! Where kustomize trips over its own YAML, and this crate does not.

use rk_kustomize::Build;
use serde_json::json;

use crate::{folder_with, reference};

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
