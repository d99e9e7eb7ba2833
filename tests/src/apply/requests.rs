//! How many requests a run takes, and which.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use super::{config_maps, deployment, free_form, widget_definition};
use crate::support::{Fault, Proxy, Request, Sandbox, eventually};

fn requests_of(sandbox: &Sandbox, flags: &str, input: &str) -> Vec<Request> {
    let proxy = Proxy::recording(sandbox);
    sandbox.rk(format!("apply -f - {flags}")).stdin(input).through(&proxy).succeeds();
    proxy.requests()
}

fn is_list(request: &Request) -> bool {
    request.query.contains("limit=")
}

#[test]
fn a_no_op_on_many_objects_is_one_consistent_list() {
    let (sandbox, input) = (Sandbox::new(), config_maps(60, "a"));
    assert_eq!(requests_of(&sandbox, "", &input).len(), 61);
    let [list] = requests_of(&sandbox, "", &input).try_into().unwrap();
    assert!(is_list(&list) && !list.query.contains("resourceVersion"), "{list:?}");
}

#[test]
fn a_no_op_on_one_built_in_object_is_one_read() {
    let sandbox = Sandbox::new();
    let input = deployment("", "resources: {limits: {cpu: 0.5}}\n        stdin: false") + "status: {replicas: 1}\n";
    requests_of(&sandbox, "", &input);
    assert_eq!(requests_of(&sandbox, "", &input).len(), 1);
}

#[test]
fn secrets_and_few_objects_are_never_listed() {
    let sandbox = Sandbox::new();
    let secrets = config_maps(40, "eA==").replace("ConfigMap", "Secret");
    assert!(!requests_of(&sandbox, "", &(secrets + &config_maps(20, "a"))).iter().any(is_list));
}

#[test]
fn a_crowded_namespace_is_not_read_to_its_end() {
    let sandbox = Sandbox::new();
    sandbox
        .rk("apply -f -")
        .stdin(config_maps(250, "a").replace("name: c", "name: a") + &config_maps(24, "a"))
        .succeeds();
    let requests = requests_of(&sandbox, "", &config_maps(24, "a"));
    assert_eq!((requests.iter().filter(|request| is_list(request)).count(), requests.len()), (1, 25));
}

#[test]
fn a_list_that_is_refused_or_expires_gives_way_to_single_reads() {
    let sandbox = Sandbox::new();
    sandbox
        .rk("apply -f -")
        .stdin(config_maps(50, "a").replace("name: c", "name: a") + &config_maps(24, "a"))
        .succeeds();
    for (part, status) in [("limit=", 403), ("continue=", 410)] {
        let proxy =
            Proxy::start(
                &sandbox,
                move |request| if request.query.contains(part) { Fault::Status(status) } else { Fault::Pass },
            );
        sandbox
            .rk("apply -f -")
            .stdin(config_maps(24, "a"))
            .through(&proxy)
            .succeeds()
            .stdout_never_matches("created|configured");
        assert!(proxy.requests().iter().any(|request| request.query.contains(part)) && proxy.writes().is_empty());
    }
}

#[test]
fn a_concurrency_of_one_sends_one_request_at_a_time() {
    let sandbox = Sandbox::new();
    let (is_busy, has_overlap) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    let overlap = Arc::clone(&has_overlap);
    let proxy = Proxy::start(&sandbox, move |_| {
        overlap.fetch_or(is_busy.swap(true, Ordering::SeqCst), Ordering::SeqCst);
        let is_busy = Arc::clone(&is_busy);
        Fault::after(move || {
            std::thread::sleep(Duration::from_millis(20));
            is_busy.store(false, Ordering::SeqCst);
        })
    });
    sandbox.rk("apply -f - --concurrency 1").stdin(config_maps(6, "a")).through(&proxy).succeeds();
    assert!(!has_overlap.load(Ordering::SeqCst));
    sandbox.rk("apply -f -").stdin(config_maps(6, "b")).through(&proxy).succeeds();
    assert!(has_overlap.load(Ordering::SeqCst));
}

#[test]
fn a_schema_that_the_table_lacks_is_fetched_once_and_only_if_allowed() {
    let sandbox = Sandbox::new();
    let group = format!("{}.example.org", sandbox.namespace());
    sandbox.define(&widget_definition(sandbox.namespace(), &free_form()));
    eventually("the schema is published", || {
        sandbox.api().get("/openapi/v3").unwrap()["paths"][format!("apis/{group}/v1")] != json!(null)
    });
    let proxy = Proxy::recording(&sandbox);
    let documents_fetched = |size: u32, flags: &str| {
        let widget =
            format!("{{apiVersion: {group}/v1, kind: Widget, metadata: {{name: w}}, spec: {{sizes: [{size}]}}}}");
        sandbox.rk(format!("apply -f - {flags}")).stdin(widget).through(&proxy).succeeds();
        proxy.requests().iter().filter(|request| request.path.starts_with("/openapi/v3/")).count()
    };
    assert_eq!([documents_fetched(1, ""), documents_fetched(2, "--openapi-patch=false")], [0, 0]);
    assert_eq!([documents_fetched(3, ""), documents_fetched(4, "")], [1, 1]);
}
