//! One component of a cluster, with its definition.

use serde_json::{Value, json};

use super::catalog::Release;
use super::object::{Copied, Object};
use super::ordinals::{self, Group};
use super::pod::Pod;
use super::variables::{self, Vars};
use crate::document::Field;
use crate::json::{items, name_of};
use crate::labels;
use crate::problem::{Findings, Origin};

pub(crate) struct Component<'d> {
    /// The Cluster document.
    pub(crate) cluster: Field<'d>,
    pub(crate) settings: Field<'d>,
    /// The definition's `spec`.
    pub(crate) definition: Field<'d>,
    pub(crate) release: Release<'d>,
    /// The cluster's `replicas` and `storage` are for its first component.
    pub(crate) is_first: bool,
}

impl<'d> Component<'d> {
    pub(crate) fn cluster_name(&self) -> &'d str {
        self.cluster.get("metadata").name()
    }

    /// `CLUSTER-COMPONENT`.
    pub(crate) fn full_name(&self) -> String {
        format!("{}-{}", self.cluster_name(), self.settings.name())
    }

    pub(crate) fn headless_service(&self) -> String {
        format!("{}-headless", self.full_name())
    }

    pub(crate) fn labels(&self) -> Value {
        labels::of_component(self.cluster_name(), self.settings.name())
    }

    pub(crate) fn definition_name(&self) -> &'d str {
        name_of(self.release.definition.value)
    }

    /// An object named `CLUSTER-COMPONENT[-SUFFIX]`, with the fields of `content`.
    pub(crate) fn object(&self, api_version: &str, kind: &str, suffix: &str, content: Value, origin: Origin) -> Object {
        let name = if suffix.is_empty() { self.full_name() } else { format!("{}-{suffix}", self.full_name()) };
        let mut value = content;
        (value["apiVersion"], value["kind"]) = (api_version.into(), kind.into());
        value["metadata"] = json!({"name": name, "labels": self.labels()});
        Object { value, origin, copies: Vec::new() }
    }

    /// Whether one of the definition's Services is made.
    pub(crate) fn has_service(&self, declaration: &Field<'_>) -> bool {
        declaration.value["disableAutoProvision"] != true
            || self.settings.get("services").items().iter().any(|choice| choice.name() == declaration.name())
    }

    /// The definition's accounts, without those that the component turns off.
    pub(crate) fn accounts(&self) -> Vec<Field<'d>> {
        let mut accounts = self.definition.get("systemAccounts").items();
        accounts.retain(|it| self.account_settings(it.name()).is_none_or(|choice| choice.value["disabled"] != true));
        accounts
    }

    pub(crate) fn account_settings(&self, name: &str) -> Option<Field<'d>> {
        self.settings.get("systemAccounts").items().into_iter().find(|choice| choice.name() == name)
    }

    /// The entry by which the component or the cluster sets a variable in all containers.
    pub(crate) fn setting_of(&self, variable: &str) -> Option<Value> {
        let annotation = self.cluster.at(&["metadata", "annotations", variables::EXTRA]);
        let extra = variables::extra(&annotation, &mut Findings::default());
        let layers = [items(&self.settings.value["env"]), items(&self.cluster.value["spec"]["env"]), &extra];
        layers.into_iter().flatten().find(|entry| entry["name"] == variable).cloned()
    }

    /// How many of its Pods a rollout may take down at once.
    pub(crate) fn unavailability(&self, groups: &[Group<'_>]) -> u64 {
        let strategy = self.settings.get("instanceUpdateStrategy");
        let stated = strategy.at(&["rollingUpdate", "maxUnavailable"]).or(strategy.get("maxUnavailable"));
        let total: u64 = groups.iter().map(|group| group.ordinals.end - group.ordinals.start).sum();
        let is_serial =
            self.settings.get("updateStrategy").or(self.definition.get("updateStrategy")).text() == "Serial";
        let count = percentage(&stated).map(|it| total * it / 100).or(stated.value.as_u64());
        count.filter(|_| !is_serial).unwrap_or(1).max(1)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.settings.value["stop"] == true
    }

    /// The groups that have instances, sorted by name.
    pub(crate) fn groups(&self, findings: &mut Findings) -> Vec<Group<'d>> {
        let mut groups = ordinals::groups(&self.full_name(), &self.settings, &self.replicas(findings), findings);
        groups.retain(|group| !group.ordinals.is_empty());
        groups.sort_by(|a, b| a.name.cmp(&b.name));
        groups
    }

    fn replicas(&self, findings: &mut Findings) -> Field<'d> {
        let own = self.settings.get("replicas");
        let replicas = if self.is_first { own.or(self.cluster.at(&["spec", "replicas"])) } else { own };
        let limit = &self.definition.value["replicasLimit"];
        let (least, most) = (limit["minReplicas"].as_u64().unwrap_or(0), limit["maxReplicas"].as_u64());
        let count = replicas.value.as_u64().unwrap_or(1);
        let bound = match most {
            _ if count < least => Some(("least", least)),
            Some(most) if count > most => Some(("most", most)),
            _ => None,
        };
        if let Some((side, bound)) = bound {
            let message = format!("the definition's replicasLimit allows at {side} {bound} replicas, not {count}");
            findings.refuse(replicas.problem(message));
        }
        replicas
    }

    pub(crate) fn default_pod(&self, vars: &Vars, findings: &mut Findings) -> Pod {
        let system = variables::system(self.cluster_name(), self.settings.name());
        let mut pod = Pod::defined_by(&self.definition, system, vars, findings);
        pod.set_images(&self.release);
        let size = self.cluster.at(&["spec", "storage", "size"]);
        if self.is_first && size.exists() && items(&self.settings.value["volumeClaimTemplates"]).is_empty() {
            let value = json!({"name": "data", "spec": {"resources": {"requests": {"storage": size.value}}}});
            pod.claims.push(Copied { value, origin: size.origin });
        }
        pod.overlay_cluster(&self.cluster, &self.labels(), findings);
        pod.overlay_component(&self.settings, &self.labels(), findings);
        pod
    }

    /// For each group, how many of its lowest instances an update leaves alone. The strategy says how many of the
    /// component's instances to update, from the last name down.
    pub(crate) fn held_back(&self, groups: &[Group<'_>]) -> Vec<u64> {
        let strategy = self.settings.get("instanceUpdateStrategy");
        let updated = strategy.at(&["rollingUpdate", "replicas"]).or(strategy.get("partition"));
        let size = |group: &Group<'_>| group.ordinals.end - group.ordinals.start;
        let total: u64 = groups.iter().map(size).sum();
        let updated =
            percentage(&updated).map(|it| (total * it).div_ceil(100)).or(updated.value.as_u64()).unwrap_or(total);
        let mut left = total.saturating_sub(updated);
        let take = |size: u64| {
            let held = left.min(size);
            left -= held;
            held
        };
        groups.iter().map(size).map(take).collect()
    }

    pub(crate) fn warn_of_retention(&self, findings: &mut Findings) {
        let policy = self.settings.get("persistentVolumeClaimRetentionPolicy");
        if policy.entries().iter().any(|(_, choice)| choice.text() == "Delete") {
            let message = format!("{} is not acted on: rk never deletes a volume claim", policy.origin.path);
            findings.warn(policy.problem(message).about_key());
        }
    }

    pub(crate) fn check_pod(&self, set: &Object, vars: &Vars, findings: &mut Findings) {
        let pod = &set.value["spec"]["template"]["spec"];
        for kind in ["containers", "initContainers"] {
            for (container, written) in items(&pod[kind]).iter().zip(self.definition.at(&["runtime", kind]).items()) {
                if container["image"].as_str().is_none_or(str::is_empty) {
                    let problem = written.problem(format!("the container {:?} has no image", written.name()));
                    findings.refuse(problem.with_hint("name it here, or in a ComponentVersion of the input"));
                }
            }
        }
        for name in variables::dangling(pod, vars) {
            let message =
                format!("$({name}) stays as it is in {}: no variable before it has that name", self.full_name());
            findings.warn(self.settings.get("name").problem(message));
        }
        let text = pod.to_string();
        for (name, why) in variables::UNSET {
            let is_declared = self.definition.get("vars").items().iter().any(|it| it.name() == name);
            if !is_declared && text.contains(&format!("$({name})")) && !text.contains(&format!("\"name\":\"{name}\"")) {
                let message = format!("$({name}) is used in {}, but rk does not set it: {why}", self.full_name());
                findings.warn(self.settings.get("name").problem(message).with_hint("set it in the component's env"));
            }
        }
    }
}

fn percentage(share: &Field<'_>) -> Option<u64> {
    share.text().strip_suffix('%')?.parse().ok()
}
