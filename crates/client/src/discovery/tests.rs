use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::future::try_join_all;
use serde_json::{Value, json};

use super::{Discovery, DiscoveryError, Resource};
use crate::ConnectOptions;
use crate::transport::mock::{Answer, Home, Seen, Server};

/// Group, version, kind and short name, in order of preference. `metrics.test` is down.
const SERVED: [(&str, &str, &str, &str); 8] = [
    ("", "v1", "Event", "ev"),
    ("apps", "v1", "Deployment", "deploy"),
    ("events.k8s.io", "v1", "Event", "ev"),
    ("autoscaling", "v2", "HorizontalPodAutoscaler", "hpa"),
    ("autoscaling", "v1", "HorizontalPodAutoscaler", "hpa"),
    ("acme.test", "v2", "Widget", "deployments"),
    ("acme.test", "v1", "Gadget", "gd"),
    ("metrics.test", "v1", "Reading", "rd"),
];

fn answer(seen: &Seen, aggregated: bool) -> Answer {
    let plural = |kind: &str| format!("{}s", kind.to_lowercase());
    let groups = |core: bool| SERVED.chunk_by(|a, b| a.0 == b.0).filter(move |rows| rows[0].0.is_empty() == core);
    match seen.uri.path() {
        root @ ("/api" | "/apis") if aggregated => {
            let version = |&(group, version, kind, short): &(&str, &str, &str, &str)| match group {
                "metrics.test" => json!({"version": version, "freshness": "Stale"}),
                _ => json!({"version": version, "resources": [
                    {"resource": plural(kind), "responseKind": {"kind": kind}, "scope": "Namespaced",
                     "shortNames": [short]},
                ]}),
            };
            let items = groups(root == "/api").map(
                |rows| json!({"metadata": {"name": rows[0].0}, "versions": Value::from_iter(rows.iter().map(version))}),
            );
            Answer::json(json!({"kind": "APIGroupDiscoveryList", "items": Value::from_iter(items)}))
        }
        "/api" => Answer::json(json!({"kind": "APIVersions", "versions": ["v1"]})),
        "/apis" => {
            let groups = groups(false).map(|rows| {
                let versions = Value::from_iter(rows.iter().rev().map(|row| json!({"version": row.1})));
                json!({"name": rows[0].0, "versions": versions, "preferredVersion": {"version": rows[0].1}})
            });
            Answer::json(json!({"kind": "APIGroupList", "groups": Value::from_iter(groups)}))
        }
        "/apis/metrics.test/v1" => Answer::status(503).chunk("service unavailable"),
        path => {
            match SERVED.iter().find(|row| path.replace("/api/", "/apis//") == format!("/apis/{}/{}", row.0, row.1)) {
                Some(&(_, _, kind, short)) => Answer::json(json!({"resources": [
                    {"name": format!("{}/status", plural(kind)), "kind": kind},
                    {"name": plural(kind), "kind": kind, "namespaced": true, "shortNames": [short]},
                ]})),
                None => Answer::status(404),
            }
        }
    }
}

async fn start(aggregated: bool) -> (Arc<Server>, Discovery) {
    let server = Server::https(move |seen| answer(seen, aggregated)).await;
    let discovery = Discovery::new(server.connect());
    (server, discovery)
}

fn outcome(found: Result<Arc<Resource>, DiscoveryError>) -> String {
    match found {
        Ok(resource) => resource.collection(Some("x")).to_string().replace("/namespaces/x/", " "),
        Err(error) => format!("{error} ({})", error.hint().map(|hint| hint.to_string()).unwrap_or_default()),
    }
}

#[tokio::test]
async fn a_built_in_kind_costs_no_request_and_a_custom_one_a_single_shared_request() {
    let (server, discovery) = start(true).await;
    assert_eq!(outcome(discovery.resolve("batch/v1", "Job").await), "/apis/batch/v1 jobs");
    assert_eq!(server.connections(), 0);
    let resolving =
        (0..20).map(|_| discovery.clone()).map(|it| async move { it.resolve("acme.test/v2", "Widget").await });
    for found in try_join_all(resolving.map(tokio::spawn)).await.unwrap() {
        assert_eq!(outcome(found), "/apis/acme.test/v2 widgets");
    }
    assert_eq!(server.seen().len(), 1);
}

#[tokio::test]
async fn a_kind_defined_later_is_found_after_forgetting() {
    let defined = Arc::new(AtomicBool::new(false));
    let flag = defined.clone();
    let script = move |seen: &Seen| match seen.uri.path() {
        _ if flag.load(Ordering::SeqCst) => answer(seen, true),
        "/apis" => Answer::json(json!({"kind": "APIGroupDiscoveryList", "items": []})),
        _ => Answer::status(404),
    };
    let discovery = Discovery::new(Server::https(script).await.connect());
    assert!(matches!(discovery.resolve("acme.test/v2", "Widget").await, Err(DiscoveryError::NotServed { .. })));
    defined.store(true, Ordering::SeqCst);
    discovery.forget();
    assert_eq!(outcome(discovery.resolve("acme.test/v2", "Widget").await), "/apis/acme.test/v2 widgets");
}

#[tokio::test]
async fn runs_that_overlap_share_requests_and_a_later_run_asks_again() {
    let server = Server::https(|seen| {
        let plural = if seen.index == 0 { "widgets" } else { "renamed" };
        Answer::json(json!({"resources": [{"name": plural, "kind": "Widget", "namespaced": true}]}))
    })
    .await;
    let connection = server.connect();
    for (plural, requests) in [("widgets", 1), ("renamed", 2)] {
        let runs = Vec::from_iter((0..20).map(|_| Discovery::new(connection.with_concurrency(4))));
        let found = try_join_all(runs.iter().map(|run| run.resolve("acme.test/v2", "Widget"))).await.unwrap();
        assert!(found.iter().all(|resource| resource.plural == plural));
        assert_eq!(server.seen().len(), requests);
    }
}

#[tokio::test]
async fn an_answer_that_was_under_way_when_a_run_began_is_too_old_for_it() {
    let server = Server::https(|seen| {
        let resources = json!([{"name": "widgets", "kind": "Widget", "namespaced": seen.index == 0}]);
        Answer::json(json!({"resources": resources})).after_ms(100)
    })
    .await;
    let connection = server.connect();
    let is_namespaced =
        async || Discovery::new(connection.clone()).resolve("acme.test/v2", "Widget").await.unwrap().namespaced;
    let later = async {
        while server.seen().is_empty() {
            tokio::task::yield_now().await;
        }
        is_namespaced().await
    };
    assert_eq!(tokio::join!(is_namespaced(), later), (true, false));
}

#[tokio::test]
async fn a_kind_that_is_not_served_gets_a_hint() {
    let (_server, discovery) = start(true).await;
    for (api_version, kind, hint) in [
        ("acme.test/v1", "Widget", "the server has Widget in acme.test/v2"),
        ("extensions/v1beta1", "Deployment", "the server has Deployment in apps/v1"),
        ("apps/v1", "deployment", "did you mean the kind Deployment?"),
        ("apps/v1", "Deploymnet", "did you mean the kind Deployment?"),
        ("policy/v1beta1", "PodSecurityPolicy", "this version of Kubernetes does not serve it"),
        ("other.test/v1", "Widget", "its CustomResourceDefinition is not installed"),
        ("apps/v1/../x", "Deployment", "apiVersion must be GROUP/VERSION"),
    ] {
        let message = outcome(discovery.resolve(api_version, kind).await);
        assert!(
            message.starts_with(&format!("no matches for kind {kind:?} in version {api_version:?} ({hint}")),
            "{message}"
        );
    }
    let job = discovery.resolve("batch/v1", "Job").await.unwrap();
    assert!(matches!(discovery.confirm_served(&job).await, Err(DiscoveryError::NotServed { .. })));
}

#[tokio::test]
async fn names_are_read_as_kubectl_reads_them_in_both_formats() {
    for aggregated in [true, false] {
        let (server, discovery) = start(aggregated).await;
        for (name, expected) in [
            ("deploy", "/apis/apps/v1 deployments"),
            ("Deployment", "/apis/apps/v1 deployments"),
            ("deployments", "/apis/apps/v1 deployments"),
            ("deployments.v1.apps", "/apis/apps/v1 deployments"),
            ("ev", "/api/v1 events"),
            ("events.events.k8s.io", "/apis/events.k8s.io/v1 events"),
            ("hpa", "/apis/autoscaling/v2 horizontalpodautoscalers"),
            ("hpa.v1.autoscaling", "/apis/autoscaling/v1 horizontalpodautoscalers"),
            ("gd.acme", "/apis/acme.test/v1 gadgets"),
            (
                "gd.apps",
                "the server doesn't have a resource type \"gd.apps\" \
                 (it may belong to an API that is unavailable: metrics.test/v1)",
            ),
        ] {
            assert_eq!(outcome(discovery.by_user_name(name).await), expected);
        }
        assert_eq!(outcome(discovery.preferred("acme.test", "Gadget").await), "/apis/acme.test/v1 gadgets");
        assert_eq!(discovery.preferred("autoscaling", "HorizontalPodAutoscaler").await.unwrap().version, "v2");
        assert!(
            outcome(discovery.preferred("apps", "Gadget").await)
                .starts_with(r#"no matches for kind "Gadget" in group"#)
        );
        assert_eq!(server.seen().len(), if aggregated { 2 } else { 2 + SERVED.len() });
    }
}

#[tokio::test]
async fn a_dead_aggregated_api_is_unavailable_and_not_missing() {
    for aggregated in [true, false] {
        let (_server, discovery) = start(aggregated).await;
        for found in [
            discovery.resolve("metrics.test/v1", "Reading").await,
            discovery.preferred("metrics.test", "Reading").await,
            discovery.by_user_name("readings.metrics.test").await,
        ] {
            assert!(outcome(found).starts_with(r#"the API "metrics.test/v1" is registered but unavailable"#));
        }
    }
}

#[tokio::test]
async fn a_refusal_or_a_login_page_is_not_taken_for_a_missing_kind() {
    let server = Server::https(|seen| match seen.index {
        0 => Answer::status(403).chunk(r#"{"message": "forbidden: no"}"#),
        _ => Answer::ok().chunk("<html>"),
    })
    .await;
    for reason in ["forbidden: no", "the answer is not that of an API server"] {
        let message = outcome(Discovery::new(server.connect()).resolve("acme.test/v2", "Widget").await);
        assert!(message.starts_with(&format!("cannot read /apis/acme.test/v2 from the server: {reason}")), "{message}");
    }
}

/// Lists the document under `listed`, and serves it under `current` with one field of that name.
fn openapi(seen: &Seen, listed: &str, current: &str) -> Answer {
    let link = format!("/openapi/v3/apis/acme.test/v2?hash={listed}");
    let query = seen.uri.query().unwrap_or_default();
    match seen.uri.path() {
        "/openapi/v3" => Answer::json(json!({"paths": {"apis/acme.test/v2": {"serverRelativeURL": link}}})),
        _ if query.contains("hash=") && !query.contains(&format!("hash={current}")) => Answer::status(301),
        _ => Answer::json(json!({"components": {"schemas": {
            "Root": {
                "x-kubernetes-group-version-kind": [{"group": "acme.test", "version": "v2", "kind": "Widget"}],
                "properties": {"spec": {"$ref": "#/components/schemas/Spec"}},
            },
            "Spec": {"properties": {current: {"type": "string"}, "more": {"$ref": "#/components/schemas/Spec"}}},
        }}})),
    }
}

#[tokio::test]
async fn schemas_are_cached_by_hash_and_a_damaged_cache_is_harmless() {
    let hashes = Arc::new(std::sync::Mutex::new(("first", "first")));
    let shared = hashes.clone();
    let server = Server::https(move |seen| {
        let (listed, current) = *shared.lock().unwrap();
        openapi(seen, listed, current)
    })
    .await;
    let home = Home::with(server.cluster(), json!({}));
    let [group, version, kind, plural] = ["acme.test", "v2", "Widget", "widgets"].map(String::from);
    let widget = Resource { group, version, kind, plural, namespaced: true };
    let requests_to_find = async |field: &str, options: ConnectOptions| {
        let before = server.seen().len();
        let schema = Discovery::new(home.open(options).unwrap()).cluster_schema(&widget).await.unwrap();
        assert!(schema.root().field("spec").unwrap().field(field).is_some(), "{field}");
        server.seen().len() - before
    };
    let default = ConnectOptions::default;
    assert_eq!(requests_to_find("first", default()).await, 2);
    assert_eq!(requests_to_find("first", default()).await, 1);

    let file = format!(".kube/cache/rk/127.0.0.1_{}/openapi-1/acme.test_v2", server.port);
    home.write(&file, home.read(&file).replace("\"first\"", "\"fir5t\""));
    assert_eq!(requests_to_find("first", default()).await, 2);
    assert_eq!(requests_to_find("first", default().cache_dir(home.write("not-a-folder", ""))).await, 2);

    *hashes.lock().unwrap() = ("second", "third");
    assert_eq!(requests_to_find("third", default()).await, 3);
    *hashes.lock().unwrap() = ("second", "second");
    assert_eq!(requests_to_find("second", default()).await, 2);
}

#[tokio::test]
async fn a_connection_keeps_a_schema_for_as_long_as_its_hash_stands() {
    let hashes = Arc::new(std::sync::Mutex::new(("", "")));
    let shared = hashes.clone();
    let server = Server::https(move |seen| {
        let (listed, current) = *shared.lock().unwrap();
        openapi(seen, listed, current)
    })
    .await;
    let connection = server.connect_with(ConnectOptions::default().cache_dir(""));
    let widget = Resource::new("acme.test/v2", "Widget", "widgets", true);
    // In the third row the document changes between the two requests, so it is not kept under the hash that was listed.
    for (listed, current, requests) in [("a", "a", 2), ("a", "a", 1), ("b", "c", 3), ("b", "b", 2), ("b", "b", 1)] {
        *hashes.lock().unwrap() = (listed, current);
        let before = server.seen().len();
        let schema = Discovery::new(connection.clone()).cluster_schema(&widget).await.unwrap();
        assert!(schema.root().field("spec").unwrap().field(current).is_some(), "{current}");
        assert_eq!(server.seen().len() - before, requests, "{listed} and {current}");
    }
}
