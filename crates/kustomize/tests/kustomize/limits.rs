//! Small files that would grow without end are refused.

use std::path::Path;

use rk_kustomize::{Build, ErrorKind};

use crate::{folder_with, write};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: x}}";

fn assert_refused(root: &Path, cause: &str) {
    let error = Build::new().run(root).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(cause), "{error}");
}

#[test]
fn bases_that_double_at_each_level() {
    let folder = folder_with(&[("40/kustomization.yaml", "resources: []")]);
    for level in 0..40 {
        write(folder.path(), &format!("{level}/kustomization.yaml"), format!("resources: [../{0}, ../{0}]", level + 1));
    }
    assert_refused(&folder.path().join("0"), "more often than the limit");
}

#[test]
fn a_long_chain_of_bases() {
    let folder = folder_with(&[]);
    for level in 0..=100 {
        write(folder.path(), &format!("{level}/kustomization.yaml"), format!("resources: [../{}]", level + 1));
    }
    assert_refused(&folder.path().join("0"), "nested deeper");
}

#[test]
fn a_patch_that_copies_an_object_into_itself() {
    for (path, value, cause) in
        [("/data/{}", "x".repeat(1 << 20), "grows past"), ("/data/a", String::new(), "nested deeper")]
    {
        let copy =
            |step: usize| format!("- {{op: copy, from: /data, path: {}}}\n", path.replace("{}", &step.to_string()));
        let folder = folder_with(&[
            ("kustomization.yaml", "resources: [a.yaml]\npatches: [{path: p.yaml, target: {name: a}}]"),
            ("a.yaml", &MAP.replace("a: x", &format!("a: '{value}'"))),
            ("p.yaml", &(0..200).map(copy).collect::<String>()),
        ]);
        assert_refused(folder.path(), cause);
    }
}

#[test]
fn a_replacement_that_doubles_a_text() {
    let step = "- {source: {name: a, fieldPath: data.a}, targets: [{select: {name: a}, fieldPaths: [data.a], \
        options: {delimiter: ',', index: -1}}]}\n";
    let kustomization = format!("resources: [a.yaml]\nreplacements:\n{}", step.repeat(60));
    let text = MAP.replace("a: x", &format!("a: {}", "x".repeat(1 << 20)));
    assert_refused(folder_with(&[("kustomization.yaml", &kustomization), ("a.yaml", &text)]).path(), "grows past");
}

#[test]
fn aliases_that_multiply() {
    let levels = (1..30).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1));
    let folder = folder_with(&[("kustomization.yaml", &format!("l0: &l0 x\n{}", levels.collect::<String>()))]);
    assert!(Build::new().run(folder.path()).unwrap_err().to_string().contains("limit"));
}
