//! `rk_merge`'s view of server-side apply, held against the real server.

mod history;
pub(crate) mod judge;

use std::env;

use rk_merge::{ServerSide, adopt};
use rk_schemas::{Schema, builtin};
use serde_json::{Value, json};

use crate::support::api::{APPLY_PATCH, Resource, items};
use crate::support::{Sandbox, eventually, is_older_server};
use history::{History, Subject};
use judge::{Tally, owners};

const STEPS_PER_HISTORY: u64 = 25;

/// `RK_OWNERSHIP_STEPS` sets the length of the run, and `RK_OWNERSHIP_SEED` the seed of its first history. An object's
/// name has its seed, so a failure can be run again alone.
#[test]
fn random_histories_go_as_foreseen() {
    let setting = |name, default: u64| env::var(name).map_or(default, |text| text.parse().expect("a whole number"));
    let (steps, first_seed) = (setting("RK_OWNERSHIP_STEPS", 900), setting("RK_OWNERSHIP_SEED", 0));
    let sandbox = Sandbox::new();
    let subjects = subjects(&sandbox);

    let (mut tally, mut faults) = (Tally::default(), Vec::new());
    for seed in first_seed..first_seed + steps.div_ceil(STEPS_PER_HISTORY) {
        let subject = &subjects[seed as usize % subjects.len()];
        let mut history = History::begin(sandbox.api(), subject, sandbox.namespace(), seed);
        faults.extend((0..STEPS_PER_HISTORY).filter_map(|_| history.step(&mut tally).err()));
    }

    println!("{steps} steps: {tally:?}");
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    assert!(tally.unknown * 50 < tally.applies, "2% or more are unknown: {tally:?}");
    assert!(tally.no_ops_foreseen * 10 > tally.no_ops * 8, "too few no-ops were foreseen: {tally:?}");
    assert!(tally.conflicts > 0 && tally.merges_compared > 0, "the histories are too tame: {tally:?}");
}

/// A kind comes up once for each of its `weight`.
fn subjects(sandbox: &Sandbox) -> Vec<Subject> {
    let group = format!("{}.example.org", sandbox.namespace());
    let menus =
        rk_yaml::read_value(&include_str!("menus.yaml").replace("example.org/v", &format!("{group}/v"))).unwrap();
    let mut subjects = Vec::new();
    for entry in items(&menus["kinds"]) {
        let kind = entry["kind"].as_str().unwrap();
        let api_versions: Vec<_> = items(&entry["versions"]).iter().filter_map(Value::as_str).collect();
        if builtin(api_versions[0], kind).is_none() {
            sandbox.define(&definition(&group, entry, &menus["custom_schema"]));
        }
        let resources = sandbox.api().resources().unwrap();
        let versions = api_versions.iter().map(|api_version| {
            let resource =
                resources.iter().find(|found| found.api_version() == *api_version && found.kind == kind).unwrap();
            let schema = match builtin(api_version, kind) {
                Some(kind) => kind.schema(),
                // So that both readers are put to the test.
                None if resource.version == "v2" => {
                    Schema::from_custom_resource(&menus["custom_schema"]).with_status_subresource(false)
                }
                None => published_schema(sandbox, resource),
            };
            (resource.clone(), schema)
        });
        let mut subject = Subject { entry: entry.clone(), versions: versions.collect() };
        subject.entry["menu"]["metadata"] = menus["metadata"].clone();
        subjects.extend(vec![subject; entry["weight"].as_u64().unwrap_or(1) as usize]);
    }
    subjects
}

fn definition(group: &str, entry: &Value, schema: &Value) -> Value {
    let plural = entry["kind"].as_str().unwrap().to_lowercase() + "s";
    let subresources = if entry["subresources"].is_null() { json!({}) } else { json!({"status": {}}) };
    let versions = (1..=items(&entry["versions"]).len()).map(|number| {
        json!({
            "name": format!("v{number}"),
            "served": true,
            "storage": number == 1,
            "subresources": subresources,
            "schema": {"openAPIV3Schema": schema},
        })
    });
    json!({
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": entry["kind"], "plural": plural},
            "versions": versions.collect::<Value>(),
        },
    })
}

fn published_schema(sandbox: &Sandbox, resource: &Resource) -> Schema {
    let mut schema = None;
    eventually("OpenAPI has the kind", || {
        let document = sandbox.api().read(&format!("/openapi/v3{}", resource.root())).unwrap().body;
        schema = Schema::from_openapi(&document, &resource.group, &resource.version, &resource.kind);
        schema.is_some()
    });
    schema.unwrap()
}

/// The kinds with such defaults that the menus lack. Their rules match nothing.
#[test]
fn defaults_inside_atomic_values_do_not_hide_a_no_op() {
    let sandbox = Sandbox::new();
    let rule = "{apiGroups: [none.example.org], apiVersions: [v1], operations: [CREATE], resources: [nothings]}";
    let mut manifests = vec![
        format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, webhooks: [{{
              name: none.example.org, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
              clientConfig: {{url: 'https://127.0.0.1:1'}}, rules: [{rule}]}}]}}"
        ),
        format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: [{{
              name: none.example.org, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
              clientConfig: {{service: {{namespace: none, name: none}}}}, rules: [{rule}]}}]}}"
        ),
        "{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
          endpoints: [{addresses: [192.0.2.1]}], ports: [{port: 80}]}"
            .to_owned(),
    ];
    // The kind is served from 1.30.
    if !is_older_server() {
        manifests.push(format!(
            "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, spec: {{
              policyName: none, validationActions: [Audit], matchResources: {{resourceRules: [{rule}]}}}}}}"
        ));
    }
    for manifest in manifests {
        let mut manifest = rk_yaml::read_value(&manifest).unwrap();
        manifest["metadata"] = json!({"name": sandbox.namespace()});
        let kind = manifest["kind"].as_str().unwrap();
        let path = format!("{}/{}", sandbox.collection(kind), sandbox.namespace());
        let live =
            sandbox.api().patch(&format!("{path}?fieldManager=alice"), APPLY_PATCH, &manifest).unwrap().ok().unwrap();
        sandbox.api().delete(&path).unwrap().ok().unwrap();

        let schema = builtin(manifest["apiVersion"].as_str().unwrap(), kind).unwrap().schema();
        assert!(ServerSide::new(&schema, &manifest, "alice").changes_nothing(&live), "{live}");
    }
}

#[test]
fn adopting_and_applying_leaves_the_owners_that_kubectl_leaves() {
    let sandbox = Sandbox::new();
    let manifest =
        |name, data| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
    for name in ["theirs", "ours"] {
        sandbox
            .kubectl("apply -f -")
            .stdin(manifest(name, json!({"kept": "1", "dropped": "2"})).to_string())
            .succeeds();
        sandbox.kubectl(["label", "configmap", name, "team=shop"]).succeeds();
    }
    let [theirs, ours] = ["theirs", "ours"].map(|name| manifest(name, json!({"kept": "1"})));
    sandbox.kubectl("apply --server-side --field-manager deployer -f -").stdin(theirs.to_string()).succeeds();

    let mut live = sandbox.get("configmap", "ours");
    live["metadata"]["managedFields"] = adopt(&live, &["kubectl-client-side-apply"], "deployer").unwrap().unwrap();
    let path = format!("{}/ours?fieldManager=deployer", sandbox.collection("configmap"));
    sandbox.api().put(&path, &live).unwrap().ok().unwrap();
    let ours = sandbox.api().patch(&path, APPLY_PATCH, &ours).unwrap().ok().unwrap();

    assert_eq!(ours["data"], json!({"kept": "1"}));
    assert_eq!(owners(&ours), owners(&sandbox.get("configmap", "theirs")));
    assert_eq!(adopt(&ours, &["kubectl-client-side-apply"], "deployer"), Ok(None));
}
