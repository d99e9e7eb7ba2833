//! The Endpoints of a Service without a selector, which the control plane deletes along with it.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

fn subsets() -> Value {
    json!([{"addresses": [{"ip": "192.0.2.1"}], "ports": [{"port": 5432, "protocol": "TCP"}]}])
}

fn without_selector(name: &str) -> Value {
    with(object("v1", "Service", name), "spec.ports", json!([{"port": 5432}]))
}

fn endpoints() -> Value {
    with(object("v1", "Endpoints", "db"), "subsets", subsets())
}

/// The controller may miss a Service's short absence, so the Endpoints go with it here in any case.
fn taking_them_along(sandbox: &Sandbox, is_refused: fn(&Request) -> bool) -> Proxy {
    let (api, path) = (sandbox.api().clone(), path_of(sandbox, &endpoints()));
    Proxy::start(sandbox, move |it| {
        let (api, path) = (api.clone(), path.clone());
        match it.method == "DELETE" && it.path.contains("/services/db") && is_real_write(it) {
            true => Fault::after(move || drop(api.delete(&path).unwrap())),
            false if is_refused(it) => Fault::Status(403),
            false => Fault::Pass,
        }
    })
}

#[test]
fn a_recreated_service_keeps_its_own_endpoints() {
    let sandbox = Sandbox::with_controllers();
    let service = without_selector("db");
    let headless = with(service.clone(), "spec.clusterIP", "None".into());
    let moved = with(endpoints(), "subsets", json!([{"addresses": [{"ip": "192.0.2.2"}]}]));
    rk(&sandbox, "apply", &[service.clone(), endpoints()]).succeeds();
    for (command, objects, status) in [
        ("replace --force", vec![service.clone(), endpoints()], 0),
        ("apply --force", vec![headless.clone(), endpoints()], 0),
        ("replace --force", vec![service.clone()], 0),
        ("apply --force --atomic --wait=ready --timeout 1s", vec![headless.clone(), moved, growth::never_ready()], 1),
        ("apply", vec![with(service, "spec.selector", json!({"app": "db"}))], 0),
        ("apply --force", vec![headless, endpoints()], 0),
    ] {
        let proxy = taking_them_along(&sandbox, |_| false);
        rk(&sandbox, command, &objects).through(&proxy).exits(status).never_says("could not be");
        let now = || sandbox.api().get(&path_of(&sandbox, &endpoints())).unwrap()["subsets"].take();
        match command {
            "apply" => eventually("the selector has emptied them", || now().is_null()),
            _ => assert_eq!(now(), subsets(), "{command}"),
        }
    }
}

#[test]
fn a_service_that_gave_up_its_address_in_vain_comes_back_with_its_endpoints() {
    let sandbox = Sandbox::new();
    rk_set(&sandbox, "apply", &[without_selector("db")]).succeeds();
    rk(&sandbox, "apply", &[endpoints()]).succeeds();
    let address = live(&sandbox, &without_selector("db"))["spec"]["clusterIP"].take();
    let successor = with(without_selector("successor"), "spec.clusterIP", address);

    let (undone, objects) = ("apply --atomic --wait=ready --timeout 1s", [successor.clone(), growth::never_ready()]);
    let proxy = taking_them_along(&sandbox, |_| false);
    rk_set(&sandbox, undone, &objects).through(&proxy).fails().stdout_has("service/successor created");
    assert_eq!(live(&sandbox, &endpoints())["subsets"], subsets());

    // The first try has to reach the server, which tells that the address is taken.
    static TRIES: AtomicUsize = AtomicUsize::new(0);
    let proxy = taking_them_along(&sandbox, |it| {
        let is_try =
            is_real_write(it) && it.method == "POST" && String::from_utf8_lossy(&it.body).contains("successor");
        is_try && TRIES.fetch_add(1, Ordering::Relaxed) > 0
    });
    rk_set(&sandbox, "apply", &[successor]).through(&proxy).fails().stderr_has("created again as it was");
    assert_eq!(live(&sandbox, &endpoints())["subsets"], subsets());
}

#[test]
fn an_undo_brings_back_every_displaced_service_even_without_their_endpoints() {
    let sandbox = Sandbox::new();
    let on_nodes = |name| with(without_selector(name), "spec.type", "NodePort".into());
    let old = [on_nodes("a"), on_nodes("b")];
    rk_set(&sandbox, "apply", &old).succeeds();
    let port = |index: usize| {
        let node_port = live(&sandbox, &old[index])["spec"]["ports"][0]["nodePort"].take();
        json!({"name": format!("p{index}"), "port": 80 + index, "nodePort": node_port})
    };
    let objects = [with(on_nodes("successor"), "spec.ports", json!([port(0), port(1)])), growth::never_ready()];
    let proxy = refusing(&sandbox, 403, |it| it.path.contains("/endpoints"));
    let undone = rk_set(&sandbox, "apply --atomic --wait=ready --timeout 1s", &objects).through(&proxy).fails();
    assert!(old.iter().all(|it| exists(&sandbox, it)));
    undone.stderr_has("any Endpoints of service/a").stderr_has("any Endpoints of service/b");
}

#[test]
fn endpoints_that_cannot_be_read_are_not_lost_in_silence() {
    let sandbox = Sandbox::new();
    let (own, selecting) = (without_selector("db"), with(without_selector("web"), "spec.selector", json!({"a": "b"})));
    rk(&sandbox, "apply", &[own.clone(), selecting.clone()]).succeeds();
    let proxy = refusing(&sandbox, 403, |it| it.path.contains("/endpoints"));
    rk(&sandbox, "replace --force", &[own]).through(&proxy).succeeds().stderr_has("any Endpoints of service/db");
    rk(&sandbox, "replace --force", &[selecting]).through(&proxy).succeeds().never_says("Endpoints");
}
