//! Errors for fields that cannot change, and `--force`.

use super::*;

/// An object, the path of a field, its new value, and the sentence that must explain the refusal.
fn changes(sandbox: &Sandbox) -> Vec<(Value, &'static str, Value, &'static str)> {
    let binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "binding");
    let binding =
        with(binding, "roleRef", json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "a"}));
    let claim = |name| {
        let spec = json!({"accessModes": ["ReadWriteOnce"], "storageClassName": "slow", "resources": {"requests": {"storage": "1Gi"}}});
        with(object("v1", "PersistentVolumeClaim", name), "spec", spec)
    };
    let volume = json!({"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"}, "hostPath": {"path": "/a"}});
    let volume = with(object("v1", "PersistentVolume", sandbox.namespace()), "spec", volume);
    let two_labels = with(deployment("shop", "shop:1"), "spec.template.metadata.labels.tier", "web".into());
    let pod = with(object("v1", "Pod", "pod"), "spec", with(pod_spec("a"), "restartPolicy", "Never".into()));
    let secret =
        with(with(object("v1", "Secret", "frozen"), "immutable", true.into()), "stringData.key", "hunter22".into());
    vec![
        (
            two_labels,
            "spec.selector.matchLabels.tier",
            json!("web"),
            r#"spec.selector.matchLabels.tier cannot change from nothing to "web""#,
        ),
        (
            job("once", "a"),
            "spec.template.spec.containers.0.image",
            json!("b"),
            r#"containers[0].image cannot change from "a" to "b""#,
        ),
        (service("web", 80), "spec.clusterIP", json!("None"), "spec.clusterIP cannot change from \"10."),
        (binding, "roleRef.name", json!("b"), r#"roleRef.name cannot change from "a" to "b""#),
        (pod, "spec.restartPolicy", json!("Always"), r#"spec.restartPolicy cannot change from "Never" to "Always""#),
        (secret, "stringData.key", json!("hunter33"), "data.key cannot change from *** to ***"),
        (
            with(widget(sandbox, "w"), "spec.size", json!(1)),
            "spec.size",
            json!(2),
            "spec.size cannot change from 1 to 2",
        ),
        // Without controllers, the finalizers of these last three would never let them go.
        (
            claim("class"),
            "spec.storageClassName",
            json!("fast"),
            r#"spec.storageClassName cannot change from "slow" to "fast""#,
        ),
        (
            claim("size"),
            "spec.resources.requests.storage",
            json!("2Gi"),
            r#"requests.storage cannot change from "1Gi" to "2Gi""#,
        ),
        (volume, "spec.hostPath.path", json!("/b"), r#"spec.hostPath.path cannot change from "/a" to "/b""#),
    ]
}

fn names_the_field_and_can_be_forced(apply: &str) {
    let sandbox = Sandbox::new();
    let size = json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": {"size": size}}}});
    sandbox.define(&with(definition(&sandbox), "spec.versions.0.schema.openAPIV3Schema", schema));
    create(&sandbox, &account("default"));
    let changes = changes(&sandbox);
    let old: Vec<_> = changes.iter().map(|(object, ..)| object.clone()).collect();
    let new: Vec<_> =
        changes.iter().map(|(object, path, value, _)| with(object.clone(), path, value.clone())).collect();
    rk(&sandbox, apply, &old).succeeds();

    let refused = rk(&sandbox, apply, &new).fails().stdout_is("").never_says("hunter").never_says("aHVudGVy");
    let counts = ["cannot change from", "--force"].map(|words| refused.stderr.matches(words).count());
    let refused = changes.iter().fold(refused, |refused, (.., sentence)| refused.stderr_has(sentence));
    assert_eq!(counts, [changes.len(); 2], "{refused}");

    let uids = || Vec::from_iter(old[..7].iter().map(|it| live(&sandbox, it)["metadata"]["uid"].clone()));
    let found = uids();
    rk(&sandbox, &format!("{apply} --force"), &new[..7]).succeeds();
    assert!(uids().iter().all(|uid| uid.is_string() && !found.contains(uid)));
    rk(&sandbox, &apply.replace("apply", "diff"), &new[..7]).succeeds();
}

#[test]
fn client_side() {
    names_the_field_and_can_be_forced("apply");
}

#[test]
fn server_side() {
    names_the_field_and_can_be_forced("apply --server-side");
}

#[test]
fn force_deletes_nothing_unless_the_new_object_would_be_taken() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side", &[job("once", "a")]).succeeds();
    let found = state(&sandbox, &job("once", ""));
    let invalid = [with(job("once", "b"), "spec.parallelism", (-1).into())];
    let may_not_create = refusing(&sandbox, 403, |it| it.method == "POST");
    for command in ["apply --force", "apply --force --server-side", "replace --force"] {
        rk(&sandbox, command, &invalid).fails().stderr_has("nothing was deleted");
        rk(&sandbox, command, &[job("once", "b")]).through(&may_not_create).fails().stderr_has("nothing was deleted");
        assert_eq!(state(&sandbox, &job("once", "")), found);
    }
}

#[test]
fn force_brings_the_old_object_back_if_the_new_one_is_refused_after_all() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &[job("once", "old")]).succeeds();
    let is_new = |it: &Request| it.json()["spec"]["template"]["spec"]["containers"][0]["image"] == "new";
    let proxy = refusing(&sandbox, 403, move |it| it.method == "POST" && is_real_write(it) && is_new(it));
    rk(&sandbox, "apply --force", &[job("once", "new")]).through(&proxy).fails().stderr_has("created again as it was");
    rk(&sandbox, "apply", &[job("once", "old")]).succeeds().stdout_is("job.batch/once unchanged\n");
}

#[test]
fn a_job_that_had_finished_is_not_brought_back_to_run_again() {
    let sandbox = controllers::sandbox();
    let (old, new) = ([job("once", "finishing")], [job("once", "new")]);
    let finish = || controllers::with_kubelet(&sandbox, || drop(rk(&sandbox, "apply --wait=ready", &old).succeeds()));
    finish();
    rk(&sandbox, "apply --force --atomic --wait=ready --timeout 1s", &new).fails().stderr_has("would run it again");
    assert!(!exists(&sandbox, &old[0]));

    finish();
    let proxy = refusing(&sandbox, 403, |it| {
        is_real_write(it) && String::from_utf8_lossy(&it.body).contains("\"new\"") && it.method == "POST"
    });
    rk(&sandbox, "apply --force", &new).through(&proxy).fails().stderr_has("would run it again");
    assert!(!exists(&sandbox, &old[0]));
}

#[test]
fn force_does_not_override_another_manager() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply --server-side --field-manager other", &[config("app", json!({"a": "1"}))]).succeeds();
    rk(&sandbox, "apply --server-side --force", &[config("app", json!({"a": "2"}))]).fails().stderr_has("conflict");
    assert_eq!(live(&sandbox, &plain("app"))["data"]["a"], "1");
}
