//! Today's rk goes on with what an earlier one stored. `tests/fixtures/26b8bf9/README.md` says what the scenes hold.

mod applying;
mod releases;
mod reports;
mod sharing;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::api::{MERGE_PATCH, items};
use crate::support::{Sandbox, shared_plane};

fn fixture(path: &str) -> PathBuf {
    xtask::cargo::workspace().join("tests/fixtures/26b8bf9").join(path)
}

/// A sandbox in the scene's namespace, with the inputs in its folder. Only one test can have it.
fn empty_scene(name: &str) -> Sandbox<'static> {
    let sandbox = Sandbox::named(shared_plane(), &format!("stored-{name}"));
    for input in fs::read_dir(fixture("inputs")).unwrap().map(Result::unwrap) {
        symlink(input.path(), sandbox.path("").join(input.file_name())).unwrap();
    }
    sandbox
}

/// Like [`empty_scene`], with the stored objects on the server.
fn scene(name: &str) -> Sandbox<'static> {
    let sandbox = empty_scene(name);
    let text = fs::read_to_string(fixture(&format!("stored/{name}.jsonl"))).unwrap();
    let mut objects: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();

    let namespaces = BTreeSet::from_iter(objects.iter().filter_map(|it| it["metadata"]["namespace"].as_str()));
    for namespace in namespaces.into_iter().filter(|namespace| *namespace != sandbox.namespace()) {
        sandbox.api().post("/api/v1/namespaces", &json!({"metadata": {"name": namespace}})).unwrap().ok().unwrap();
    }
    // The server gives out new UIDs, so owners go first and their dependents are pointed at them.
    objects.sort_by_key(|object| object["metadata"]["ownerReferences"].is_array());
    let mut new_uids: HashMap<Value, Value> = HashMap::new();
    for mut object in objects {
        for owner in object["metadata"].get_mut("ownerReferences").and_then(Value::as_array_mut).into_iter().flatten() {
            owner["uid"] = new_uids[&owner["uid"]].clone();
        }
        new_uids.insert(object["metadata"]["uid"].clone(), restore(&sandbox, object)["metadata"]["uid"].take());
    }
    sandbox
}

/// Creates a saved object with its managed fields, and returns it as the server has it.
fn restore(sandbox: &Sandbox, mut object: Value) -> Value {
    let metadata = object["metadata"].as_object_mut().unwrap();
    let managed_fields = metadata.remove("managedFields").unwrap();
    metadata.retain(|key, _| !["uid", "resourceVersion", "creationTimestamp"].contains(&key.as_str()));
    if object["kind"] == "Job" {
        // Otherwise the server wants the selector to name the new UID.
        object["spec"]["manualSelector"] = true.into();
    }
    let kind = rk_schemas::builtin(text(&object["apiVersion"]), text(&object["kind"])).unwrap();
    let root = if kind.group().is_empty() { "api" } else { "apis" };
    let [namespace, name] = ["namespace", "name"].map(|key| text(&object["metadata"][key]));
    let collection = format!("/{root}/{}/namespaces/{namespace}/{}", kind.api_version(), kind.plural());
    sandbox.api().post(&collection, &object).unwrap().ok().unwrap();

    // A create makes its sender the owner of every field, so the saved owners take a second write.
    let patch = json!({"metadata": {"managedFields": managed_fields}});
    let restored = sandbox.api().patch(&format!("{collection}/{name}"), MERGE_PATCH, &patch).unwrap().ok().unwrap();
    assert_eq!(managers(&restored), managers(&patch));
    restored
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn managers(object: &Value) -> BTreeSet<&str> {
    items(&object["metadata"]["managedFields"]).iter().map(|entry| text(&entry["manager"])).collect()
}

fn data(sandbox: &Sandbox, config_map: &str) -> Value {
    sandbox.get("configmap", config_map)["data"].take()
}

/// The namespace's objects of the kinds that the scenes have, as `kubectl get -o name` lists them.
fn objects(sandbox: &Sandbox) -> Vec<String> {
    let listed = sandbox.kubectl("get secrets,configmaps,services,podtemplates,statefulsets,jobs,leases -o name");
    listed.succeeds().stdout.lines().map(str::to_owned).collect()
}
