//! The main jobs on clusters that are not plain: few rights, webhooks, a dead API, hundreds of definitions.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::ServerConfig;
use serde_json::{Value, json};

use crate::releases::{names, write_app};
use crate::site::{Site, reply};
use crate::support::{ControlPlane, Fault, Options, Proxy, Sandbox, User, eventually};

const MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: map}, data: {mode: fast}}\n";
const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: s3cret-words}}\n";
const DATABASE: &str = "
{apiVersion: apps.kubeblocks.io/v1, kind: ComponentDefinition, metadata: {name: db},
 spec: {runtime: {containers: [{name: db, image: 'db:1'}]}}}
---
{apiVersion: apps.kubeblocks.io/v1, kind: Cluster, metadata: {name: wave},
 spec: {componentSpecs: [{name: db, componentDef: db, replicas: 2, instances: [{name: big}]}]}}
";

/// Leaves the namespace as it found it.
fn do_the_main_jobs(sandbox: &Sandbox, kubeconfig: &Path) {
    let rk = |command: &str| sandbox.rk(command).env("KUBECONFIG", kubeconfig);
    sandbox.write("one.yaml", MAP);
    sandbox.write("two.yaml", format!("{MAP}---\n{SECRET}"));
    for side in ["", "--server-side"] {
        let apply = format!("apply {side} --prune --applyset set -n {}", sandbox.namespace());
        rk(&format!("diff {side} -f two.yaml")).exits(1).never_says("s3cret");
        rk(&format!("{apply} -f two.yaml --atomic --wait=ready")).succeeds();
        rk(&format!("{apply} -f one.yaml")).succeeds().stdout_has("secret/login pruned");
        rk("delete -f one.yaml").succeeds();
        sandbox.kubectl("delete secret set").succeeds();
    }

    write_app(sandbox);
    rk("chart install a app --check-first").succeeds();
    rk("chart install b app --server-side=false").succeeds().stdout_has("using the provider");
    for release in ["a", "b"] {
        rk(&format!("chart diff {release} app")).succeeds().stdout_is("");
        rk(&format!("chart upgrade {release} app --set queue=other")).succeeds();
        rk(&format!("chart rollback {release}")).succeeds();
        rk(&format!("chart uninstall {release}")).succeeds();
    }

    rk("instances apply -f -").stdin(DATABASE).succeeds();
    rk("instances diff -f -").stdin(DATABASE).succeeds();
    rk("instances delete wave").succeeds();
    let left = ["configmaps", "secrets", "services", "apps/v1/statefulsets"].map(|it| names(sandbox, it));
    assert_eq!(left.concat(), [""; 0]);
}

#[test]
fn with_rights_in_one_namespace_only() {
    let sandbox = Sandbox::new();
    sandbox.kubectl("create rolebinding all --clusterrole cluster-admin --user limited").succeeds();
    eventually("the rights hold", || sandbox.kubectl("auth can-i get pods --as limited").run().status == Some(0));
    do_the_main_jobs(&sandbox, &sandbox.kubeconfig(User::Limited));
}

#[test]
fn with_a_dead_aggregated_api_and_500_definitions() {
    let plane = ControlPlane::start(Options::default()).unwrap();
    let sandbox = Sandbox::on(&plane);
    let definition = |number| {
        let (group, schema) = (format!("g{}.test", number / 10), json!({"openAPIV3Schema": {"type": "object"}}));
        let spec = json!({
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": format!("Kind{number}"), "plural": format!("kind{number}s")},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        });
        let (kind, metadata) = ("CustomResourceDefinition", json!({"name": format!("kind{number}s.{group}")}));
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec})
    };
    // Its Service does not exist, so the server dials nothing.
    let dead = "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.dead.test}, spec: {
        group: dead.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
        service: {namespace: default, name: missing}}}";
    let object = |group, kind| format!("{{apiVersion: {group}.test/v1, kind: {kind}, metadata: {{name: one}}}}");
    let definitions: String = (0..500).map(|number| format!("{}\n---\n", definition(number))).collect();
    sandbox.rk("apply -f - --wait=ready").stdin(definitions + &object("g49", "Kind499")).succeeds();
    sandbox.rk("apply -f -").stdin(dead).succeeds();
    eventually("the API is dead", || sandbox.api().read("/apis/dead.test/v1").unwrap().status == 503);

    do_the_main_jobs(&sandbox, &sandbox.kubeconfig(User::Admin));
    let both = format!("{}\n---\n{}", object("dead", "Thing"), object("g49", "Kind499"));
    sandbox
        .rk("apply -f -")
        .stdin(both)
        .fails()
        .stdout_is("kind499.g49.test/one unchanged\n")
        .stderr_has("unavailable");
}

/// Serves a webhook for the sandbox's ConfigMaps and Secrets. `respond` gets the object.
fn install_webhook(sandbox: &Sandbox, kind: &str, respond: fn(&Value) -> Value) -> Site {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let (chain, key) = (vec![identity.cert.der().clone()], identity.signing_key.serialize_der().try_into().unwrap());
    let site = Site::with(tls.with_no_client_auth().with_single_cert(chain, key).ok());
    site.on("/review", move |seen, stream| {
        let mut review: Value = serde_json::from_str(&seen.body).unwrap();
        let request = review["request"].take();
        review["response"] = respond(&request["object"]);
        review["response"]["uid"] = request["uid"].clone();
        reply(stream, 200, "Content-Type: application/json", review.to_string().as_bytes());
    });
    let (operations, resources) = (["CREATE", "UPDATE"], ["configmaps", "secrets"]);
    let webhook = json!({
        "name": "review.rk.test",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": format!("{}/review", site.url), "caBundle": BASE64_STANDARD.encode(identity.cert.pem())},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": sandbox.namespace()}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": operations, "resources": resources}],
    });
    let path = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
    let configuration = json!({"metadata": {"name": sandbox.namespace()}, "webhooks": [webhook]});
    sandbox.api().post(&path, &configuration).unwrap().ok().unwrap();
    eventually("the webhook is asked", || {
        sandbox.kubectl("create configmap probe --dry-run=server").succeeds();
        !site.take().is_empty()
    });
    site
}

#[test]
fn with_a_mutating_webhook() {
    let sandbox = Sandbox::new();
    let _site = install_webhook(&sandbox, "mutating", |object| {
        let mut annotations = object["metadata"]["annotations"].clone();
        annotations["injected"] = "yes".into();
        let mut patch = vec![json!({"op": "add", "path": "/metadata/annotations", "value": annotations})];
        if object["data"]["mode"].is_string() {
            patch.push(json!({"op": "add", "path": "/data/mode", "value": "safe"}));
        }
        json!({"allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(json!(patch).to_string())})
    });
    do_the_main_jobs(&sandbox, &sandbox.kubeconfig(User::Admin));

    sandbox.rk("apply -f one.yaml").succeeds().stdout_is("configmap/map created\n");
    sandbox.rk("diff -f one.yaml").succeeds().stdout_is("");
    sandbox.rk("apply -f one.yaml").succeeds().stdout_is("configmap/map unchanged\n");
    assert_eq!(sandbox.get("configmap", "map")["data"]["mode"], "safe");
}

#[test]
fn with_a_webhook_that_rejects_a_secret_and_quotes_it() {
    let sandbox = Sandbox::new();
    let _site = install_webhook(&sandbox, "validating", |object| {
        let word = object["data"]["word"].as_str();
        let quote =
            |word| format!("too weak: {word}, {}", String::from_utf8_lossy(&BASE64_STANDARD.decode(word).unwrap()));
        json!({"allowed": word.is_none(), "status": {"message": word.map(quote)}})
    });
    let both = format!("{MAP}---\n{SECRET}");
    sandbox.write("both.yaml", &both);
    sandbox.write("both/Chart.yaml", "{apiVersion: v2, name: both, version: 1.0.0}");
    sandbox.write("both/templates/both.yaml", &both);
    let is_refused = |command: &str| {
        let outcome = sandbox.rk(command).fails().stderr_has("too weak").stderr_has("both.yaml:");
        outcome.never_says("s3cret").never_says(&BASE64_STANDARD.encode("s3cret-words"))
    };
    for command in ["apply -f both.yaml --atomic -v=9", "chart install a both --check-first"] {
        is_refused(command);
        assert_eq!([names(&sandbox, "configmaps"), names(&sandbox, "secrets")].concat(), [""; 0]);
    }
    is_refused("chart install a both");
    sandbox.rk("chart history a").succeeds().stdout_has("too weak").never_says("s3cret");
    is_refused("apply -f both.yaml --server-side --force-conflicts").stdout_has("configmap/map");
}

#[test]
fn with_a_credential_plugin_that_talks_and_reads() {
    for sandbox in [Sandbox::new().kubectl_as_rk(), Sandbox::new()] {
        let mut config = sandbox.plane().kubeconfig_for(User::Admin, Some(sandbox.namespace()));
        let version = "client.authentication.k8s.io/v1";
        let answer = json!({"apiVersion": version, "kind": "ExecCredential", "status": config["users"][0]["user"]});
        sandbox.program("log-in", &format!("#!/bin/sh\ncat >/dev/null; echo 'open this page' >&2; echo '{answer}'"));
        let exec = json!({"apiVersion": version, "command": "log-in", "interactiveMode": "IfAvailable"});
        config["users"][0]["user"] = json!({"exec": exec});
        sandbox.write("config", config.to_string());
        let run = sandbox.rk("apply --kubeconfig config -f -").stdin(MAP);
        run.succeeds().stdout_is("configmap/map created\n").stderr_has("open this page");
    }
}

/// No such server exists yet, so the proxy gives ConfigMaps a keyed list, and the merge is a preview.
#[test]
fn with_a_field_that_is_newer_than_the_table() {
    let sandbox = Sandbox::new();
    let mut document = sandbox.api().get("/openapi/v3/api/v1").unwrap();
    let text = json!({"type": "string"});
    document["components"]["schemas"]["io.k8s.api.core.v1.ConfigMap"]["properties"]["sources"] = json!({
        "type": "array", "items": {"type": "object", "properties": {"name": text, "url": text}},
        "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
        "x-kubernetes-patch-strategy": "merge", "x-kubernetes-patch-merge-key": "name",
    });
    let with = |sources: Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "map"}, "sources": sources});
    let [old, new, theirs] =
        [["ours", "1"], ["ours", "2"], ["theirs", "3"]].map(|[name, url]| json!({"name": name, "url": url}));
    let owner = |manager: &str, name: &str| {
        let fields =
            json!({"f:sources": {format!("k:{}", json!({"name": name})): {".": {}, "f:name": {}, "f:url": {}}}});
        json!({"manager": manager, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields})
    };
    let mut live = with(json!([old, theirs]));
    live["metadata"]["namespace"] = sandbox.namespace().into();
    live["metadata"]["managedFields"] = json!([owner("kubectl", "ours"), owner("other", "theirs")]);
    let proxy = Proxy::start(&sandbox, move |request| match request.path.as_str() {
        "/openapi/v3/api/v1" => Fault::Answer(200, document.clone()),
        path if path.ends_with("/configmaps/map") => Fault::Answer(200, live.clone()),
        _ => Fault::Pass,
    });
    for side in ["", "--server-side"] {
        let run = sandbox.rk(format!("apply {side} -f - --dry-run=client -o json")).through(&proxy);
        assert_eq!(
            run.stdin(with(json!([new])).to_string()).succeeds().json()["sources"],
            json!([new, theirs]),
            "{side}"
        );
    }
}
