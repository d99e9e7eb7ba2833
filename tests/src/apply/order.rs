//! What goes before what.

use serde_json::json;

use super::{config_maps, deployment, widget_definition};
use crate::support::{Fault, Proxy, Sandbox, is_older_server};

/// The resources that were created, in the order of the requests.
fn created(sandbox: &Sandbox, documents: &[&str]) -> Vec<String> {
    let proxy = Proxy::recording(sandbox);
    sandbox.rk("apply -f -").stdin(documents.join("\n---\n")).through(&proxy).succeeds();
    proxy.writes().iter().map(|request| request.path.rsplit('/').next().unwrap().to_owned()).collect()
}

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}";
const LIMITS: &str =
    "{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}";
const ACCOUNT: &str = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}";

#[test]
fn what_a_workload_needs_goes_before_it() {
    let order = created(&Sandbox::new(), &[&deployment("", ""), ACCOUNT, LIMITS]);
    assert_eq!(order, ["limitranges", "serviceaccounts", "deployments"]);
}

#[test]
fn a_limit_range_governs_only_the_pods_that_follow_it() {
    let sandbox = Sandbox::new();
    created(&sandbox, &[POD, LIMITS, &POD.replace("name: p", "name: q")]);
    let limits = |name| sandbox.get("pod", name)["spec"]["containers"][0]["resources"]["limits"].clone();
    assert_eq!((limits("p"), limits("q")), (json!(null), json!({"cpu": "1"})));
}

#[test]
fn a_token_follows_its_account() {
    let token = "{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
      metadata: {name: t, annotations: {kubernetes.io/service-account.name: a}}}";
    assert_eq!(created(&Sandbox::new(), &[token, ACCOUNT]), ["serviceaccounts", "secrets"]);
}

#[test]
fn an_admission_policy_keeps_its_place_and_only_a_needed_namespace_passes_it() {
    let keeps_its_place = |kind: &str, plural: &str, spec: &str| {
        let sandbox = Sandbox::new();
        let name = sandbox.namespace();
        let policy = format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: {kind}, metadata: {{name: {name}}}, {spec}}}"
        );
        let pod = POD.replace("name: p", &format!("name: p, namespace: {name}-new"));
        let home = format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}-new}}}}");
        let order = created(&sandbox, &[&pod, &policy, ACCOUNT, &home]);
        assert_eq!(order, ["namespaces", "pods", plural, "serviceaccounts"]);
    };
    keeps_its_place("ValidatingWebhookConfiguration", "validatingwebhookconfigurations", "");
    // The kind is served from 1.30.
    if !is_older_server() {
        let spec = "spec: {validations: [{expression: 'true'}], matchConstraints:
          {resourceRules: [{apiGroups: [none], apiVersions: [v1], operations: [CREATE], resources: [none]}]}}";
        keeps_its_place("ValidatingAdmissionPolicy", "validatingadmissionpolicies", spec);
    }
}

#[test]
fn an_object_that_overtook_what_it_needs_is_tried_again() {
    let sandbox = Sandbox::new();
    let service = |name, port| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{type: NodePort, ports: [{{port: 80, nodePort: {port}}}]}}}}\n---\n"
        )
    };
    sandbox.rk("apply -f -").stdin(service("old", 30011)).succeeds();
    let mut is_held = false;
    let proxy = Proxy::start(&sandbox, move |request| match request.method.as_str() {
        "PATCH" if !std::mem::replace(&mut is_held, true) => Fault::RetryAfter(503, 1),
        _ => Fault::Pass,
    });
    let outcome =
        sandbox.rk("apply -f -").stdin(service("old", 30012) + &service("new", 30011)).through(&proxy).succeeds();
    outcome.stdout_is("service/old configured\nservice/new created\n").stderr_is("");
    assert_eq!(proxy.writes().iter().filter(|request| request.method == "POST").count(), 2);
}

#[test]
fn a_changed_definition_goes_before_the_objects_that_use_its_new_field() {
    let sandbox = Sandbox::new();
    let definition = |field: &str| {
        widget_definition(sandbox.namespace(), &json!({"type": "object", "properties": {field: {"type": "integer"}}}))
    };
    let widget = |field| {
        format!(
            "{{apiVersion: {}.example.org/v1, kind: Widget, metadata: {{name: w}}, spec: {{{field}: 1}}}}",
            sandbox.namespace()
        )
    };
    for field in ["size", "weight"] {
        sandbox.rk("apply -f -").stdin(format!("{}\n---\n{}", widget(field), definition(field))).succeeds();
    }
    assert_eq!(sandbox.get(&format!("widgets.{}.example.org", sandbox.namespace()), "w")["spec"], json!({"weight": 1}));
}

#[test]
fn results_print_in_input_order_whatever_finishes_first() {
    let sandbox = Sandbox::new();
    let mut is_held = false;
    let proxy = Proxy::start(&sandbox, move |request| {
        let is_first = request.json()["metadata"]["name"] == "c0" && !std::mem::replace(&mut is_held, true);
        if is_first { Fault::RetryAfter(503, 1) } else { Fault::Pass }
    });
    let expected: String = (0..5).map(|number| format!("configmap/c{number} created\n")).collect();
    sandbox.rk("apply -f -").stdin(config_maps(5, "a")).through(&proxy).succeeds().stdout_is(&expected);
    assert_eq!(proxy.writes().last().unwrap().json()["metadata"]["name"], "c0");
}
