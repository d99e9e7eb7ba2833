//! `-k`.

use super::*;

#[test]
fn runs_kustomize_or_else_kubectl_or_says_that_neither_is_there() {
    let sandbox = Sandbox::new();
    sandbox.write("-odd folder/kustomization.yaml", "resources: [app.yaml]\nnamePrefix: live-\n");
    sandbox.write("-odd folder/app.yaml", plain("app").to_string());
    let programs = sandbox.root().join("bin");
    let run = |verb| sandbox.rk([verb, "--kustomize=-odd folder"]).env("PATH", &programs);

    run("create").succeeds().stdout_is("configmap/live-app created\n");
    std::fs::remove_file(programs.join("kustomize")).unwrap();
    run("replace").succeeds().stdout_is("configmap/live-app replaced\n");
    std::fs::remove_file(programs.join("kubectl")).unwrap();
    run("delete").fails().stderr_has("-k needs kustomize or kubectl");
    assert!(exists(&sandbox, &plain("live-app")));
}

#[test]
fn a_build_that_fails_halfway_is_not_applied() {
    let sandbox = Sandbox::new();
    sandbox.program("kustomize", &format!("#!/bin/sh\necho '{}'; echo no such base >&2; exit 1\n", plain("app")));
    sandbox.rk("apply -k live").fails().stderr_has("no such base").stderr_has("`kustomize build live` failed");
    assert!(!exists(&sandbox, &plain("app")));
}
