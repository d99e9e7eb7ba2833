//! Finds the workloads whose Pods keep running on settings that the run has changed.

use std::collections::HashMap;

use rk_client::api::Live;
use rk_core::{Remedy, hint};
use serde_json::Value;

use crate::{Diagnostic, Entry, ObjectId, Outcome, json};

/// The controllers that read these restart a workload when its settings change.
const RELOADERS: [&str; 2] = ["reloader.stakater.com/", "wave.pusher.com/"];
const MOST_NAMED: usize = 10;

/// A ConfigMap or Secret that a container reads only when it starts: its kind, its name, and the key unless it takes all.
type Setting<'v> = (&'static str, &'v str, Option<&'v str>);

/// The one warning about all such workloads among `entries`.
pub(super) fn warning(entries: &[Entry]) -> Option<Diagnostic> {
    let is_changed = |it: &&Entry| {
        matches!(it.outcome, Outcome::Configured | Outcome::Recreated)
            && matches!(it.id.group_kind(), ("", "ConfigMap" | "Secret"))
    };
    let changed: HashMap<_, _> = entries.iter().filter(is_changed).map(|entry| (&entry.id, entry)).collect();
    if changed.is_empty() {
        return None;
    }
    let mut stale = entries.iter().filter_map(|entry| Some((entry, stale_setting(entry, &changed)?)));
    let named: Vec<_> = stale.by_ref().take(MOST_NAMED).map(|(it, source)| format!("{} ({source})", it.id)).collect();
    let more = Some(stale.count()).filter(|more| *more > 0).map(|more| format!(" and {more} more")).unwrap_or_default();
    let message = format!("these workloads keep running on their old settings: {}{more}", named.join(", "));
    let hint =
        hint!["restart them with ", Remedy::Restart, ", or put a checksum of the settings into the Pod template"];
    (!named.is_empty()).then(|| Diagnostic::new(message).with_hint(hint))
}

fn stale_setting(workload: &Entry, changed: &HashMap<&ObjectId, &Entry>) -> Option<ObjectId> {
    let (before, after) = workload.before.as_ref().zip(workload.after.as_ref())?;
    let is_workload = matches!(workload.id.group_kind(), ("apps", "Deployment" | "StatefulSet" | "DaemonSet"));
    let may_read = || ["Ref", "subPath"].iter().any(|word| workload.manifest.may_mention(word));
    if !is_workload || before.meta.uid != after.meta.uid || !may_read() {
        return None;
    }
    let manifest = workload.manifest.object();
    let source = read_at_start(&manifest["spec"]["template"]["spec"]).into_iter().find_map(|(kind, name, key)| {
        let entry = changed.get(&ObjectId::new("v1", kind, workload.id.namespace(), name))?;
        let content = |live: &Option<Live>| {
            let object = live.as_ref()?.without_managed_fields().ok()?;
            Some(["data", "binaryData"].map(|map| key.map_or(&object[map], |key| &object[map][key]).clone()))
        };
        (content(&entry.before)? != content(&entry.after)?).then(|| entry.id.clone())
    })?;
    let (before, after) = (before.without_managed_fields().ok()?, after.without_managed_fields().ok()?);
    let mut annotations = json::entries(&after, &["metadata", "annotations"]);
    let is_reloaded = annotations.any(|(key, _)| RELOADERS.iter().any(|domain| key.contains(domain)));
    let keeps_pods = before["spec"]["template"] == after["spec"]["template"]
        && [&before, &after].iter().all(|state| state["spec"]["replicas"] != 0);
    (keeps_pods && !is_reloaded).then_some(source)
}

/// The kubelet keeps a mounted volume up to date, but not a variable or a mount with a `subPath`.
fn read_at_start(pod: &Value) -> Vec<Setting<'_>> {
    fn named<'v>(holder: &'v Value, fields: [&str; 2]) -> impl Iterator<Item = Setting<'v>> {
        ["ConfigMap", "Secret"].into_iter().zip(fields).filter_map(|(kind, field)| {
            let reference = &holder[field];
            Some((kind, reference["name"].as_str().or(reference["secretName"].as_str())?, reference["key"].as_str()))
        })
    }
    let mut found = Vec::new();
    for container in ["containers", "initContainers"].into_iter().flat_map(|list| json::items(pod, &[list])) {
        let items = |list| json::items(container, &[list]).iter();
        found.extend(items("envFrom").flat_map(|source| named(source, ["configMapRef", "secretRef"])));
        found.extend(items("env").flat_map(|it| named(&it["valueFrom"], ["configMapKeyRef", "secretKeyRef"])));
        for mount in items("volumeMounts") {
            let Some(path) = mount["subPath"].as_str().filter(|path| !path.is_empty()) else { continue };
            let volumes = json::items(pod, &["volumes"]).iter().filter(|volume| volume["name"] == mount["name"]);
            for source in volumes.flat_map(|it| json::items(it, &["projected", "sources"]).iter().chain([it])) {
                let renamed = ["configMap", "secret"].into_iter().flat_map(|it| json::items(source, &[it, "items"]));
                let key = renamed.into_iter().find(|item| item["path"] == path).and_then(|item| item["key"].as_str());
                found.extend(
                    named(source, ["configMap", "secret"]).map(|(kind, name, _)| (kind, name, key.or(Some(path)))),
                );
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn variables_and_single_files_are_read_once_and_whole_volumes_are_not() {
        let container = json!({
            "envFrom": [{"secretRef": {"name": "all"}}],
            "env": [{"value": "1"}, {"valueFrom": {"configMapKeyRef": {"name": "one", "key": "level"}}}],
            "volumeMounts": [{"name": "whole"}, {"name": "part", "subPath": "app.ini"}],
        });
        let part = json!({"secretName": "file", "items": [{"key": "ini", "path": "app.ini"}]});
        let volumes = json!([{"name": "whole", "configMap": {"name": "live"}}, {"name": "part", "secret": part}]);
        assert_eq!(
            read_at_start(&json!({"containers": [container], "volumes": volumes})),
            [("Secret", "all", None), ("ConfigMap", "one", Some("level")), ("Secret", "file", Some("ini"))]
        );
    }
}
