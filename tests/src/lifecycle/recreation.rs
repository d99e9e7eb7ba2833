//! Objects of one input that the control plane creates or deletes along with each other.

use super::adoptions::pvc;
use super::*;

#[test]
fn a_namespace_that_is_given_twice_is_recreated_once() {
    let sandbox = Sandbox::with_controllers();
    let home = format!("{}-home", sandbox.namespace());
    let inside = |name| with(plain(name), "metadata.namespace", home.as_str().into());
    let namespace = object("v1", "Namespace", &home);
    let objects = [namespace.clone(), inside("a"), namespace.clone(), inside("b")];
    let replace = |objects: &[Value]| rk(&sandbox, "replace --force", objects);
    rk(&sandbox, "apply", &objects).succeeds();
    replace(&objects).succeeds();
    assert!(exists(&sandbox, &objects[1]) && exists(&sandbox, &objects[3]));
    let invalid = with(inside("a"), "data", json!({"not valid": ""}));
    replace(&[namespace, invalid]).fails().stderr_has("the old object is gone already");
}

#[test]
fn a_pvc_is_replaced_together_with_the_pod_that_uses_it() {
    let sandbox = controllers::sandbox();
    let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
    let spec = with(with(pod_spec("a"), "volumes", volumes), "nodeName", "node".into());
    let pod = with(object("v1", "Pod", "user"), "spec", with(spec, "terminationGracePeriodSeconds", 0.into()));
    let objects = [pvc(&sandbox, "data"), pod];
    rk(&sandbox, "apply", &objects).succeeds();
    let uids = || objects.each_ref().map(|it| live(&sandbox, it)["metadata"]["uid"].take());
    let before = uids();
    rk(&sandbox, "replace --force --timeout 30s", &objects).succeeds().stdout_has("pod/user replaced");
    assert!(uids().iter().all(|uid| uid.is_string() && !before.contains(uid)));

    let is_of_the_pvc = |it: &Request| it.method == "DELETE" && it.path.contains("/persistentvolumeclaims/");
    let (run, _proxy) = signalled(&sandbox, "replace --force", "INT", is_of_the_pvc);
    run.stdin(stream(&objects)).exits(130).stderr_has("pod/user was deleted to free its PVC");
    assert!(uids().iter().all(Value::is_string));
}

#[test]
fn a_plan_that_creates_a_namespace_may_set_up_its_default_account() {
    let sandbox = Sandbox::with_controllers();
    let home = format!("{}-home", sandbox.namespace());
    let (namespace, bare) = (object("v1", "Namespace", &home), account("default"));
    let bare = with(bare, "metadata.namespace", home.as_str().into());
    let pulling = with(bare.clone(), "imagePullSecrets", json!([{"name": "registry"}]));
    rk(&sandbox, "plan --out first.plan", &[namespace.clone(), pulling]).succeeds();
    rk(&sandbox, "apply", &[namespace]).succeeds();
    eventually("the controller has made the account", || exists(&sandbox, &bare));
    sandbox.rk("apply --plan first.plan").succeeds();
    assert_eq!(live(&sandbox, &bare)["imagePullSecrets"][0]["name"], "registry");
}

#[test]
fn force_does_not_recreate_the_owner_of_another_object_of_the_input() {
    let sandbox = Sandbox::with_controllers();
    let objects = |value| [with(config("owner", json!({"a": value})), "immutable", true.into()), plain("dependent")];
    let [owner, dependent] = objects("1");
    rk(&sandbox, "apply", &objects("1")).succeeds();
    let uid = live(&sandbox, &owner)["metadata"]["uid"].take();
    let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid});
    edit(&sandbox, &dependent, json!({"metadata": {"ownerReferences": [reference]}}));
    rk(&sandbox, "apply --force", &objects("2")).fails().stderr_has("it owns configmap/dependent");
    rk(&sandbox, "apply --force --cascade=orphan", &objects("2")).succeeds();
    assert!(exists(&sandbox, &dependent));
}
