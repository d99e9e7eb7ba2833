//! `--wait=ready`, with statuses that the tests write themselves.

use super::*;

fn widgets(sandbox: &Sandbox, count: usize) -> Vec<Value> {
    sandbox.define(&definition(sandbox));
    (0..count).map(|number| unready(sandbox, &format!("w{number}"))).collect()
}

fn condition(sandbox: &Sandbox, objects: &[Value], name: &str) -> impl Fn() + Send + use<> {
    let status = json!({"status": {"conditions": [{"type": name, "status": "True", "message": "as told"}]}});
    let edits: Vec<_> = objects.iter().map(|it| edit_at(sandbox, path_of(sandbox, it), status.clone())).collect();
    move || edits.iter().for_each(|edit| edit())
}

#[test]
fn one_list_and_one_watch_serve_all_objects_of_a_kind() {
    let sandbox = Sandbox::new();
    let objects = widgets(&sandbox, 10);
    let make_ready = condition(&sandbox, &objects, "Ready");
    let proxy = before(&sandbox, is_watch, move || {
        std::thread::sleep(std::time::Duration::from_millis(1200));
        make_ready();
    });
    rk(&sandbox, "apply --wait=ready", &objects).through(&proxy).succeeds();
    let requests = proxy.requests();
    let while_waiting = requests.iter().rev().take_while(|it| !it.is_write());
    assert_eq!(while_waiting.map(is_watch).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn watches_do_not_use_up_the_concurrency() {
    let sandbox = Sandbox::new();
    let objects = [widgets(&sandbox, 1).remove(0), deployment("shop", "shop:1"), job("once", "task:1")];
    let proxy = Proxy::recording(&sandbox);
    rk(&sandbox, "apply --wait=ready --timeout 2s --concurrency 1", &objects).through(&proxy).fails();
    assert_eq!(proxy.requests().iter().filter(|it| is_watch(it)).count(), 3);
}

#[test]
fn a_watch_that_breaks_is_started_again() {
    let sandbox = Sandbox::new();
    let objects = widgets(&sandbox, 1);
    let make_ready = condition(&sandbox, &objects, "Ready");
    let mut watches = 0;
    let proxy = Proxy::start(&sandbox, move |request| {
        watches += usize::from(is_watch(request));
        match watches {
            _ if !is_watch(request) => Fault::Pass,
            1 => Fault::Status(500),
            2 => Fault::Answer(200, json!({"type": "ERROR", "object": {"kind": "Status", "code": 410}})),
            _ => {
                make_ready();
                Fault::Answer(200, json!({"type": "BOOKMARK", "object": {"metadata": {}}}))
            }
        }
    });
    rk(&sandbox, "apply --wait=ready --timeout 30s", &objects).through(&proxy).succeeds();
    assert!(proxy.requests().iter().filter(|it| is_watch(it)).count() >= 3);
}

#[test]
fn a_user_who_may_not_watch_reads_instead() {
    let sandbox = Sandbox::new();
    let objects = widgets(&sandbox, 1);
    let rules = json!([{"apiGroups": ["*"], "resources": ["widgets"], "verbs": ["get", "create"]}]);
    create(&sandbox, &with(role("writer"), "rules", rules));
    let binding = with(
        object("rbac.authorization.k8s.io/v1", "RoleBinding", "writer"),
        "subjects",
        json!([{"kind": "User", "name": "limited"}]),
    );
    create(&sandbox, &with(binding, "roleRef", json!({"kind": "Role", "name": "writer"})));
    let limited = sandbox.plane().api(crate::support::User::Limited);
    eventually("the role holds", || limited.read(&path_of(&sandbox, &objects[0])).unwrap().status == 404);

    std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("it is created", || exists(&sandbox, &objects[0]));
            std::thread::sleep(std::time::Duration::from_millis(300));
            condition(&sandbox, &objects, "Ready")();
        });
        let kubeconfig = sandbox.kubeconfig(crate::support::User::Limited);
        rk(&sandbox, "apply --wait=ready --timeout 30s", &objects).env("KUBECONFIG", kubeconfig).succeeds();
        assert_eq!(live(&sandbox, &objects[0])["status"]["conditions"][0]["status"], "True");
    });
}

#[test]
fn a_final_failure_or_a_deletion_ends_the_wait_at_once() {
    let sandbox = Sandbox::new();
    let objects = widgets(&sandbox, 2);
    let proxy = before(&sandbox, is_watch, condition(&sandbox, &objects[1..], "Stalled"));
    rk(&sandbox, "create --wait=ready --timeout 1h", &objects).through(&proxy).fails().stderr_has("/w1: as told");

    let (api, path) = (sandbox.api().clone(), path_of(&sandbox, &objects[0]));
    let proxy = before(&sandbox, is_watch, move || drop(api.delete(&path).unwrap()));
    rk(&sandbox, "replace --wait=ready --timeout 1h", &objects)
        .through(&proxy)
        .fails()
        .stderr_has("/w0: it was deleted");
}

#[test]
fn a_failure_from_before_the_write_is_no_verdict_on_it() {
    let sandbox = Sandbox::new();
    let objects = widgets(&sandbox, 1);
    let sized = |size: u32| [with(widget(&sandbox, "w0"), "spec.size", size.into())];
    rk(&sandbox, "apply", &sized(1)).succeeds();
    condition(&sandbox, &objects, "Stalled")();
    rk(&sandbox, "apply --wait=ready --timeout 1h", &sized(1)).fails().stderr_has("/w0: as told");
    rk(&sandbox, "apply --wait=ready --timeout 300ms", &sized(2)).fails().stderr_has("timed out");
    let proxy = before(&sandbox, is_watch, condition(&sandbox, &objects, "Ready"));
    rk(&sandbox, "apply --wait=ready --timeout 1h", &sized(3)).through(&proxy).succeeds();
}

#[test]
fn a_timeout_names_each_object_that_is_not_ready() {
    let sandbox = Sandbox::new();
    let objects = [plain("fine"), deployment("shop", "shop:1"), job("once", "task:1")];
    rk(&sandbox, "apply --wait=ready --dry-run=server", &objects).succeeds();
    rk(&sandbox, "apply --wait=ready --timeout 200ms", &objects)
        .fails()
        .stderr_has("timed out after 200ms waiting for 2 objects")
        .stderr_has("deployment.apps/shop: 0 of 1 Pods are created")
        .stderr_has("job.batch/once: it is not complete")
        .stderr_never_matches("configmap/fine");
}
