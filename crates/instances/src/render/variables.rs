//! The variables that every container gets ahead of its own, so that those can refer to them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::object::Copied;
use super::references;
use crate::document::Field;
use crate::json::{items, text};
use crate::problem::Findings;

/// A definition's `vars`, resolved.
#[derive(Default)]
pub(crate) struct Vars {
    /// Entries of `env` that rk has worked out.
    pub(crate) derived: Vec<Copied>,
    /// Entries of `env` that the definition spells out. They come later, since they may refer to the others.
    pub(crate) plain: Vec<Copied>,
    /// The variables that reach the containers through a ConfigMap, so that scaling recreates no Pod.
    pub(crate) membership: BTreeMap<String, String>,
    /// All that are text and no secret.
    pub(crate) for_templates: BTreeMap<String, String>,
}

const FROM_FIELDS: [(&str, &str); 11] = [
    ("KB_POD_NAME", "metadata.name"),
    ("KB_POD_UID", "metadata.uid"),
    ("KB_NAMESPACE", "metadata.namespace"),
    ("KB_SA_NAME", "spec.serviceAccountName"),
    ("KB_NODENAME", "spec.nodeName"),
    ("KB_HOST_IP", "status.hostIP"),
    ("KB_POD_IP", "status.podIP"),
    ("KB_POD_IPS", "status.podIPs"),
    ("KB_HOSTIP", "status.hostIP"),
    ("KB_PODIP", "status.podIP"),
    ("KB_PODIPS", "status.podIPs"),
];

/// KubeBlocks' variables that rk does not set, each with the reason.
pub(crate) const UNSET: [(&str, &str); 3] = [
    ("KB_COMP_REPLICAS", "scaling would recreate every Pod"),
    ("KB_CLUSTER_UID", "the definition's vars do not ask for the UID"),
    ("KB_CLUSTER_UID_POSTFIX_8", "the definition's vars do not ask for the UID"),
];

pub(crate) fn system(cluster: &str, component: &str) -> Vec<Value> {
    let from_fields = FROM_FIELDS
        .map(|(name, path)| json!({"name": name, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": path}}}));
    let plain = [
        ("KB_CLUSTER_NAME", cluster.to_owned()),
        ("KB_COMP_NAME", component.to_owned()),
        ("KB_CLUSTER_COMP_NAME", format!("{cluster}-{component}")),
        ("KB_POD_FQDN", format!("$(KB_POD_NAME).{cluster}-{component}-headless.$(KB_NAMESPACE).svc")),
    ];
    from_fields.into_iter().chain(plain.map(|(name, value)| json!({"name": name, "value": value}))).collect()
}

/// The annotation by which a Cluster gives variables to all its containers.
pub(crate) const EXTRA: &str = "kubeblocks.io/extra-env";

pub(crate) fn extra(annotation: &Field<'_>, findings: &mut Findings) -> Vec<Value> {
    let parsed = serde_json::from_str::<BTreeMap<String, String>>(annotation.text());
    if parsed.is_err() && annotation.exists() {
        findings.refuse(annotation.problem(format!("the annotation {EXTRA} must be a JSON object of strings")));
    }
    let given = parsed.into_iter().flatten().filter(|(name, value)| !name.is_empty() && !value.is_empty());
    given.map(|(name, value)| json!({"name": name, "value": value})).collect()
}

/// Whether one of a definition's `vars` is a variable that Kubernetes can fill in by itself.
pub(crate) fn is_plain(variable: &Field<'_>) -> bool {
    let is_native = |(source, _): &(&str, Field<'_>)| matches!(*source, "configMapKeyRef" | "secretKeyRef");
    variable.get("expression").text().is_empty() && variable.get("valueFrom").entries().iter().all(is_native)
}

/// The names that the variables of `pod` refer to, and for which the kubelet will have no value.
pub(crate) fn dangling<'p>(pod: &'p Value, vars: &Vars) -> BTreeSet<&'p str> {
    // What other sources hold is not known.
    let has_no_other_source = |it: &&Value| items(&it["envFrom"]).len() == usize::from(!vars.membership.is_empty());
    let containers = ["containers", "initContainers"].into_iter().flat_map(|kind| items(&pod[kind]));
    let mut names = BTreeSet::new();
    for env in containers.filter(has_no_other_source).map(|it| items(&it["env"])) {
        for (position, variable) in env.iter().enumerate() {
            let is_unset = |name: &&str| env[..position].iter().all(|it| it["name"] != *name);
            names.extend(references::names(text(&variable["value"])).filter(is_unset));
        }
    }
    let is_name = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_of_a_service = |it: &str| it.ends_with("_SERVICE_HOST") || it.contains("_SERVICE_PORT");
    names.retain(|it| is_name(it) && !is_of_a_service(it) && !vars.membership.contains_key(*it));
    names.retain(|it| UNSET.iter().all(|(name, _)| name != it));
    names
}
