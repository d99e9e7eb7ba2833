//! Lists in which the server takes two items of one key, except in a server-side apply.
//!
//! Where validation refuses such items anyway, as it does two volumes of one name, they stay for the server to report.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::variables;

pub(super) fn make_keys_unique(object: &mut Value, group_kind: (&str, &str)) {
    if let Some(metadata) = object.get_mut("metadata") {
        keep_first(metadata, "finalizers", |name| name);
        keep_first(metadata, "ownerReferences", |owner| &owner["uid"]);
    }
    if group_kind == ("", "ServiceAccount") {
        return keep_first(object, "secrets", |secret| &secret["name"]);
    }
    let kind = rk_schemas::builtins().find(|kind| (kind.group(), kind.kind()) == group_kind);
    let Some(keys) = kind.and_then(|kind| rk_merge::pod_spec_keys(&kind.schema())) else { return };
    let Some(spec) = keys.iter().try_fold(object, |value, key| value.get_mut(key)) else { return };
    keep_first(spec, "imagePullSecrets", |secret| &secret["name"]);
    if let Some(Value::Array(aliases)) = spec.get_mut("hostAliases") {
        join_aliases(aliases);
    }
    for list in ["initContainers", "containers"] {
        for container in items(spec, list) {
            if let Some(Value::Array(env)) = container.get_mut("env") {
                variables::keep_last(env);
            }
            if let Some(Value::Array(ports)) = container.get_mut("ports") {
                tell_ports_apart(ports);
            }
        }
    }
}

/// For lists in which a repeated item, or a null, adds nothing.
fn keep_first(parent: &mut Value, list: &str, key: fn(&Value) -> &Value) {
    if let Some(Value::Array(items)) = parent.get_mut(list) {
        let mut seen = HashSet::new();
        items.retain(|item| !item.is_null() && seen.insert(key(item).clone()));
    }
}

/// Gives the first alias of each address the host names of the later ones.
fn join_aliases(aliases: &mut Vec<Value>) {
    let mut firsts: HashMap<Value, usize> = HashMap::new();
    for mut alias in std::mem::take(aliases) {
        match firsts.entry(alias["ip"].clone()) {
            Entry::Occupied(first) if aliases[*first.get()].is_object() => {
                let names = items(&mut alias, "hostnames").to_vec();
                match &mut aliases[*first.get()]["hostnames"] {
                    Value::Array(known) => known.extend(names),
                    other => *other = names.into(),
                }
            }
            entry => {
                entry.or_insert(aliases.len());
                aliases.push(alias);
            }
        }
    }
}

/// A port that says nothing more than another of its number goes. One that does must stay, since a Service or a probe
/// may use its name. An empty protocol gives it a key of its own, and the server then fills in TCP.
///
/// That works once for each number, and for TCP only. The server refuses the rest, which is better than a lost name.
fn tell_ports_apart(ports: &mut Vec<Value>) {
    let includes = |port: &Value, other: &Value| {
        let mut fields = other.as_object().into_iter().flatten();
        fields.all(|(key, value)| key == "protocol" || value.is_null() || port[key] == *value)
    };
    let mut namesakes: HashMap<(Value, String), Vec<usize>> = HashMap::new();
    for mut port in std::mem::take(ports) {
        if port["containerPort"].is_number() {
            let protocol = port["protocol"].as_str().filter(|it| !it.is_empty()).unwrap_or("TCP").to_owned();
            let is_tcp = protocol == "TCP";
            let earlier = namesakes.entry((port["containerPort"].clone(), protocol)).or_default();
            if earlier.iter().any(|at| includes(&ports[*at], &port)) {
                continue;
            }
            if let [first] = earlier[..] {
                if includes(&port, &ports[first]) {
                    ports[first] = port;
                    continue;
                }
                if is_tcp {
                    (ports[first]["protocol"], port["protocol"]) = ("TCP".into(), "".into());
                }
            }
            earlier.push(ports.len());
        }
        ports.push(port);
    }
}

pub(super) fn items<'v>(parent: &'v mut Value, key: &str) -> &'v mut [Value] {
    parent.get_mut(key).and_then(Value::as_array_mut).map(Vec::as_mut_slice).unwrap_or_default()
}
