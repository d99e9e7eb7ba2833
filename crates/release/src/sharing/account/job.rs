//! The Job that makes an account, and the Secret that it reads.

use std::time::Duration;

use rk_apply::Cluster;
use rk_chart::merge_values;
use serde_json::{Map, Value, json};

use super::administrator::{self, Administrator};
use super::login::{Login, PASSWORD};
use crate::engine::limit;
use crate::error::Result;
use crate::sharing::declaration::Database;
use crate::sharing::matching::Search;
use crate::sharing::provider::Provider;
use crate::sharing::workload::items;

/// What lets the server's Pod pull its image and pass admission, and so the Job's.
const INHERITED: [&str; 5] =
    ["imagePullSecrets", "nodeSelector", "securityContext", "serviceAccountName", "tolerations"];
/// The cluster removes the Job of a run that was killed.
const KEPT_FOR: Duration = Duration::from_secs(3600);

/// The Secret and the Job, both in the provider's namespace. `data` is that of the account's own Secret.
pub(super) async fn objects(
    cluster: &Cluster,
    search: &Search<'_>,
    provider: &Provider,
    login: &Login,
    mut data: Map<String, Value>,
) -> Result<[Value; 2]> {
    let (name, declaration) = (login.job_name(), search.needs.declaration);
    let shared = provider.described(&provider.secrets);
    let stated = match declaration.account.as_ref().and_then(|rule| rule.kind) {
        Some(kind) => built_in(kind, administrator::find(cluster, provider, kind).await?, &name, &mut data),
        None => {
            let account = Login { secret: name.clone(), ..login.clone() }.described();
            declaration.filled_job(&json!({"Shared": shared, "Account": account, "Release": search.described_app()}))?
        }
    };

    // The run's own wait ends first, since it can say what the Pod lacks, and the deadline would delete the Pod.
    let deadline = limit(search.rollout.timeout).as_secs().min(i32::MAX as u64 / 2) + 60;
    let mut job = json!({"spec": {
        "backoffLimit": 3,
        "activeDeadlineSeconds": deadline,
        "ttlSecondsAfterFinished": KEPT_FOR.as_secs(),
        "template": {"spec": {"restartPolicy": "Never", "automountServiceAccountToken": false}},
    }});
    // The label by which the NetworkPolicies of many charts admit a client.
    let client = format!("{}-client", shared["Services"][0]["Name"].as_str().unwrap_or_default());
    if client.len() <= 63 {
        job["spec"]["template"]["metadata"] = json!({"labels": {client: "true"}});
    }
    let metadata = login.metadata(&name, &provider.release.namespace);
    merge_values(&mut job, &stated);
    merge_values(&mut job, &json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata}));

    let variables = [
        json!({"name": "SHARED_HOST", "value": shared["Host"]}),
        json!({"name": "SHARED_PORT", "value": shared["Port"]}),
        json!({"name": "ACCOUNT_DATABASE", "value": login.name}),
        json!({"name": "ACCOUNT_USER", "value": login.name}),
        json!({"name": "ACCOUNT_PASSWORD", "valueFrom": {"secretKeyRef": {"name": name, "key": PASSWORD}}}),
    ];
    for list in ["/spec/template/spec/initContainers", "/spec/template/spec/containers"] {
        let containers = job.pointer_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        containers.filter_map(Value::as_object_mut).for_each(|it| complete(it, &variables, &shared["Image"]));
    }
    Ok([json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}), job])
}

fn built_in(kind: Database, administrator: Administrator<'_>, secret: &str, data: &mut Map<String, Value>) -> Value {
    let Administrator { workload, container: server, user, password } = administrator;
    let script = match kind {
        Database::Postgresql => include_str!("postgresql.sh"),
        Database::Mysql => include_str!("mysql.sh"),
    };
    let mut container = json!({
        "name": "account",
        "command": ["/bin/sh", "-c", script],
        "env": [user.into_variable("ADMIN_USER", secret, data), password.into_variable("ADMIN_PASSWORD", secret, data)],
        "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"cpu": "500m", "memory": "256Mi"}},
    });
    inherit(&mut container, server, &["image", "imagePullPolicy", "securityContext"]);
    let mut pod = json!({"containers": [container], "enableServiceLinks": false});
    inherit(&mut pod, workload.pod(), &INHERITED);
    json!({"spec": {"template": {"spec": pod}}})
}

fn inherit(heir: &mut Value, from: &Value, fields: &[&str]) {
    for field in fields.iter().filter(|field| !from[field].is_null()) {
        heir[field] = from[field].clone();
    }
}

/// Gives a container the `variables` and the `image`, unless it has its own.
fn complete(container: &mut Map<String, Value>, variables: &[Value], image: &Value) {
    container.entry("image").or_insert_with(|| image.clone());
    let own = container.get("env").map(items).unwrap_or_default();
    let added = variables.iter().filter(|variable| own.iter().all(|it| it["name"] != variable["name"]));
    let mut env: Vec<_> = added.chain(own).cloned().collect();
    // A template that is one action keeps its type, but these fields take only text.
    env.iter_mut().filter_map(|variable| variable.get_mut("value")).for_each(make_text);
    container.insert("env".into(), env.into());
    for field in ["command", "args"] {
        container.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten().for_each(make_text);
    }
}

fn make_text(value: &mut Value) {
    if value.is_number() || value.is_boolean() {
        *value = rk_yaml::to_json(value).into();
    }
}
