//! The Secrets and ConfigMaps that Pods refer to.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::Reason;
use crate::ObjectId;

/// For each Secret and ConfigMap in use, the first Pod or workload that was found to refer to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct References {
    users: HashMap<ObjectId, ObjectId>,
    /// Why some users could not be read.
    pub(crate) failure: Option<String>,
}

impl References {
    /// Notes what `user`, a Pod or an object with a Pod template, refers to.
    pub(crate) fn add(&mut self, user: &ObjectId, object: &Value) {
        let mut found = Vec::new();
        collect(&object["spec"], &mut found);
        for (kind, name) in found {
            self.users.entry(ObjectId::new("v1", kind, user.namespace(), name)).or_insert_with(|| user.clone());
        }
    }

    pub(super) fn objection_to(&self, id: &ObjectId) -> Option<Reason> {
        if let Some(user) = self.users.get(id) {
            return Some(Reason::UsedBy(user.clone()));
        }
        if can_be_referred_to(id) { self.failure.clone().map(Reason::Unknown) } else { None }
    }
}

pub(crate) fn can_be_referred_to(id: &ObjectId) -> bool {
    matches!(id.group_kind(), ("", "Secret" | "ConfigMap"))
}

/// The names of the Secrets that a Pod refers to.
pub(crate) fn secrets_used_by(pod: &Value) -> BTreeSet<&str> {
    let mut found = Vec::new();
    collect(&pod["spec"], &mut found);
    found.into_iter().filter(|(kind, _)| *kind == "Secret").map(|(_, name)| name).collect()
}

/// It goes by the fields' names, which are the same in variables, volumes of any driver, and projections.
fn collect<'v>(value: &'v Value, found: &mut Vec<(&'static str, &'v str)>) {
    for item in value.as_array().into_iter().flatten() {
        collect(item, found);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        match key.as_str() {
            "secretName" => found.extend(inner.as_str().map(|name| ("Secret", name))),
            "secret" | "secretRef" | "secretKeyRef" | "nodePublishSecretRef" => found.extend(named("Secret", inner)),
            "configMap" | "configMapRef" | "configMapKeyRef" => found.extend(named("ConfigMap", inner)),
            "imagePullSecrets" => {
                found.extend(inner.as_array().into_iter().flatten().flat_map(|it| named("Secret", it)))
            }
            _ => {}
        }
        collect(inner, found);
    }
}

fn named<'v>(kind: &'static str, reference: &'v Value) -> Option<(&'static str, &'v str)> {
    Some((kind, reference["name"].as_str()?))
}
