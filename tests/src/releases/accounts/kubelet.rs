//! Runs the Jobs of a namespace as a kubelet would, with a server on loopback behind the provider's Service.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::servers::{Server, programs};
use crate::releases::{JOBS, MERGE_PATCH, path};
use crate::support::Sandbox;
use crate::support::api::items;

/// Gives the Jobs that ran during `work`. `server` is asked for only when a Job needs it.
pub(super) fn with_jobs<'s>(
    sandbox: &Sandbox,
    server: impl Fn() -> &'s Server + Sync,
    work: impl FnOnce(),
) -> Vec<Value> {
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    let (is_over, ran) = (&AtomicBool::new(false), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        let (server, ran) = (&server, &ran);
        scope.spawn(move || {
            let mut seen = HashSet::new();
            while !is_over.load(Ordering::SeqCst) {
                for job in items(&sandbox.api().get(&path(sandbox, JOBS)).unwrap()["items"]).iter().cloned() {
                    if seen.insert(job["metadata"]["uid"].to_string()) {
                        ran.lock().unwrap().push(job.clone());
                        scope.spawn(move || run(sandbox, server(), &job));
                    }
                }
                thread::sleep(Duration::from_millis(40));
            }
        });
        let _stop = Stop(is_over);
        work();
    });
    ran.into_inner().unwrap()
}

/// `None` if there is no such Secret or key.
pub(super) fn secret(sandbox: &Sandbox, name: &str, key: &str) -> Option<String> {
    let secret = sandbox.api().read(&format!("{}/{name}", path(sandbox, "secrets"))).unwrap().ok().ok()?;
    Some(String::from_utf8(STANDARD.decode(secret["data"][key].as_str()?).unwrap()).unwrap())
}

/// `None` if a Secret that it needs has gone, and it does not start.
fn run(sandbox: &Sandbox, server: &Server, job: &Value) -> Option<()> {
    let container = &job["spec"]["template"]["spec"]["containers"][0];
    let mut variables = BTreeMap::new();
    for variable in items(&container["env"]) {
        let from = &variable["valueFrom"]["secretKeyRef"];
        let value = match variable["value"].as_str() {
            Some(text) => expanded(text, &variables),
            None => secret(sandbox, from["name"].as_str().unwrap(), from["key"].as_str().unwrap())?,
        };
        variables.insert(variable["name"].as_str().unwrap().to_owned(), value);
    }
    let service = variables["SHARED_HOST"].strip_suffix(&format!(".{}.svc", sandbox.namespace())).unwrap();
    let service = sandbox.api().get(&format!("{}/{service}", path(sandbox, "services"))).unwrap();
    assert_eq!(service["spec"]["ports"][0]["port"].to_string(), variables["SHARED_PORT"]);
    variables.insert("SHARED_HOST".into(), "127.0.0.1".into());
    variables.insert("SHARED_PORT".into(), server.port.to_string());

    let words = items(&container["command"]).iter().chain(items(&container["args"]));
    let quoted = words.map(|word| format!("'{}'", expanded(word.as_str().unwrap(), &variables).replace('\'', r"'\''")));
    let script = format!("PATH='{}' exec {}", programs(), Vec::from_iter(quoted).join(" "));
    let outcome = variables.iter().fold(sandbox.sh(&script), |run, (name, value)| run.env(name, value)).run();
    let outcome = ["ADMIN_PASSWORD", "ACCOUNT_PASSWORD"]
        .iter()
        .filter_map(|name| variables.get(*name))
        .fold(outcome, |outcome, password| outcome.never_says(password));

    let at = "2026-01-01T00:00:00Z";
    let said = |names: [&str; 2]| names.map(|name| json!({"type": name, "status": "True", "message": outcome.stderr}));
    let status = match outcome.status {
        Some(0) => {
            json!({"startTime": at, "completionTime": at, "succeeded": 1, "conditions": said(["SuccessCriteriaMet", "Complete"])})
        }
        _ => json!({"startTime": at, "failed": 1, "conditions": said(["FailureTarget", "Failed"])}),
    };
    // The Job may have gone, or been replaced.
    let patch = json!({"metadata": {"resourceVersion": job["metadata"]["resourceVersion"]}, "status": status});
    let at = format!("{}/{}/status", path(sandbox, JOBS), job["metadata"]["name"].as_str().unwrap());
    sandbox.api().patch(&at, MERGE_PATCH, &patch).unwrap();
    Some(())
}

/// The kubelet fills in `$(NAME)`, and reads `$$` as `$`.
fn expanded(text: &str, variables: &BTreeMap<String, String>) -> String {
    let fill = |part: &str| {
        variables.iter().fold(part.to_owned(), |it, (name, value)| it.replace(&format!("$({name})"), value))
    };
    Vec::from_iter(text.split("$$").map(fill)).join("$")
}
