//! A Pod as layer after layer overrides it: the definition, the cluster, the component, a template.

mod add_on;
mod env;
mod finish;

use std::collections::BTreeMap;

use rk_core::Path;
use serde_json::Value;

use super::object::Copied;
use super::scheduling;
use super::variables::{self, Vars};
use crate::document::Field;
use crate::json::path;
use crate::labels;
use crate::problem::{Findings, Origin};

/// What the layers have made of the Pod so far, as changes to the definition's `runtime`.
#[derive(Clone)]
pub(crate) struct Pod {
    runtime: Copied,
    system_variables: Vec<Value>,
    /// The containers' paths in the Pod template, the first container's first.
    containers: Vec<Path>,
    /// Single fields, by their path in the Pod template.
    fields: BTreeMap<Path, Copied>,
    /// Whole lists, likewise.
    lists: BTreeMap<Path, Vec<Copied>>,
    /// The last layer to set resources, which is to blame if requests and limits do not agree.
    resources: Option<Origin>,
    pub(crate) claims: Vec<Copied>,
}

fn spec(key: &str) -> Path {
    path(&["spec", key])
}

fn first_container() -> Path {
    spec("containers").index(0)
}

impl Pod {
    /// `definition` is the definition's `spec`, whose runtime has a container.
    pub(crate) fn defined_by(
        definition: &Field<'_>,
        system_variables: Vec<Value>,
        vars: &Vars,
        findings: &mut Findings,
    ) -> Self {
        let runtime = definition.get("runtime");
        let (containers, fields, lists, resources, claims) = Default::default();
        let mut pod =
            Self { runtime: (&runtime).into(), system_variables, containers, fields, lists, resources, claims };
        let plain: Vec<_> = vars.plain.iter().map(Copied::as_field).collect();
        for kind in ["containers", "initContainers"] {
            for (index, container) in runtime.get(kind).items().iter().enumerate() {
                let place = spec(kind).index(index);
                let own = container.get("env").items();
                // The container's own variable keeps its position, after those that it may refer to.
                let mut derived: Vec<_> = vars.derived.iter().map(Copied::as_field).collect();
                derived.retain(|variable| {
                    own.iter().all(|it| it.name() != variable.name() || env::extends_itself(it.value))
                });
                for variables in [&derived, &plain, &own] {
                    pod.set_variables(&place, variables, findings);
                }
                pod.set_by_name(place.clone().key("volumeMounts"), &container.get("volumeMounts").items());
                pod.containers.push(place);
            }
        }
        pod.set_by_name(spec("volumes"), &runtime.get("volumes").items());
        pod.tolerate(&runtime.get("tolerations"));
        pod.set_metadata(definition, findings);
        pod
    }

    /// A Cluster document's settings.
    pub(crate) fn overlay_cluster(&mut self, cluster: &Field<'_>, peers: &Value, findings: &mut Findings) {
        for map in ["labels", "annotations"] {
            for (key, field) in cluster.at(&["metadata", map]).entries() {
                if !labels::is_bookkeeping(key) {
                    self.set(path(&["metadata", map, key]), &field);
                }
            }
        }
        let settings = cluster.get("spec");
        for (bound, resource) in ["limits", "requests"].into_iter().flat_map(|it| [(it, "cpu"), (it, "memory")]) {
            self.set(
                first_container().key("resources").key(bound).key(resource),
                &settings.at(&["resources", resource]),
            );
        }
        let annotation = cluster.at(&["metadata", "annotations", variables::EXTRA]);
        let extra = variables::extra(&annotation, findings);
        let extra: Vec<_> = extra.iter().map(|value| Field { value, origin: annotation.origin.clone() }).collect();
        self.share_variables(&extra, findings);
        self.share_variables(&settings.get("env").items(), findings);
        self.overlay(&settings, peers, findings);
    }

    pub(crate) fn overlay_component(&mut self, component: &Field<'_>, peers: &Value, findings: &mut Findings) {
        self.share_variables(&component.get("env").items(), findings);
        self.set_unless_blank(spec("serviceAccountName"), &component.get("serviceAccountName"));
        for key in ["hostAliases", "dnsPolicy", "dnsConfig"] {
            self.set(spec(key), &component.at(&["network", key]));
        }
        self.overlay(component, peers, findings);
    }

    pub(crate) fn overlay_template(&mut self, template: &Field<'_>, peers: &Value, findings: &mut Findings) {
        let image = template.get("image");
        let defined = self.fields.get(&first_container().key("image"));
        if !image.text().is_empty() && defined.is_none_or(|it| it.value != *image.value) {
            let message = format!(
                "the template {:?} runs another image than its definition: stored data may not suit another version",
                template.name()
            );
            findings.warn(image.problem(message).about_key());
        }
        self.set_unless_blank(first_container().key("image"), &image);
        self.set_variables(&first_container(), &template.get("env").items(), findings);
        self.set_by_name(first_container().key("volumeMounts"), &template.get("volumeMounts").items());
        self.overlay(template, peers, findings);
    }

    /// What all layers have in common.
    fn overlay(&mut self, layer: &Field<'_>, peers: &Value, findings: &mut Findings) {
        self.set_metadata(layer, findings);
        self.set_resources(&layer.get("resources"));
        self.set_unless_blank(spec("runtimeClassName"), &layer.get("runtimeClassName"));
        self.schedule(layer, peers);
        replace_by_name(&mut self.claims, &layer.get("volumeClaimTemplates").items());
        let volumes = layer.get("volumes").items();
        for volume in volumes.iter().filter(|volume| has_name(&self.claims, volume.name())) {
            let message = format!("the volume {:?} is left out: a volume claim template has that name", volume.name());
            findings.warn(volume.problem(message));
        }
        self.set_by_name(spec("volumes"), &volumes);
    }

    fn set(&mut self, place: Path, field: &Field<'_>) {
        if field.exists() {
            self.fields.insert(place, field.into());
        }
    }

    /// Charts write an empty name for a setting that they leave alone.
    fn set_unless_blank(&mut self, place: Path, field: &Field<'_>) {
        if !field.text().is_empty() {
            self.set(place, field);
        }
    }

    fn set_metadata(&mut self, layer: &Field<'_>, findings: &mut Findings) {
        for map in ["labels", "annotations"] {
            for (key, field) in layer.get(map).entries() {
                if labels::is_system(key) {
                    findings
                        .warn(field.problem(format!("{key} is a system key, and cannot be overridden")).about_key());
                } else {
                    self.set(path(&["metadata", map, key]), &field);
                }
            }
        }
    }

    fn set_resources(&mut self, resources: &Field<'_>) {
        if resources.exists() {
            self.resources = Some(resources.origin.clone());
        }
        for bound in ["limits", "requests"] {
            for (resource, amount) in resources.get(bound).entries() {
                self.set(first_container().key("resources").key(bound).key(resource), &amount);
            }
        }
        self.set(first_container().key("resources").key("claims"), &resources.get("claims"));
    }

    fn schedule(&mut self, layer: &Field<'_>, peers: &Value) {
        let short = layer.get("affinity");
        if !short.entries().is_empty() {
            for (key, value) in scheduling::spelt_out(&short, peers) {
                self.fields.insert(spec(key), Copied { value, origin: short.origin.clone() });
            }
        }
        self.tolerate(&layer.get("tolerations"));

        let policy = layer.get("schedulingPolicy");
        self.tolerate(&policy.get("tolerations"));
        for (key, field) in policy.get("nodeSelector").entries() {
            self.set(spec("nodeSelector").key(key), &field);
        }
        for key in ["schedulerName", "nodeName"] {
            self.set_unless_blank(spec(key), &policy.get(key));
        }
        for key in ["affinity", "topologySpreadConstraints"] {
            self.set(spec(key), &policy.get(key));
        }
    }

    fn tolerate(&mut self, tolerations: &Field<'_>) {
        let list = self.lists.entry(spec("tolerations")).or_default();
        for toleration in tolerations.items() {
            if !list.iter().any(|there| scheduling::is_same_toleration(&there.value, toleration.value)) {
                list.push((&toleration).into());
            }
        }
    }

    fn share_variables(&mut self, variables: &[Field<'_>], findings: &mut Findings) {
        self.containers.clone().iter().for_each(|container| self.set_variables(container, variables, findings));
    }

    fn set_variables(&mut self, container: &Path, variables: &[Field<'_>], findings: &mut Findings) {
        let is_system = |variable: &Field<'_>| self.system_variables.iter().any(|it| it["name"] == variable.name());
        let (refused, taken): (Vec<_>, Vec<_>) = variables.iter().cloned().partition(is_system);
        let source = |variable: &Value| variable["valueFrom"]["fieldRef"]["fieldPath"].as_str().map(str::to_owned);
        let is_same = |variable: &&Field<'_>| {
            let mut namesakes = self.system_variables.iter().filter(|it| it["name"] == variable.name());
            namesakes.any(|it| source(it).is_some() && source(it) == source(variable.value))
        };
        for variable in refused.iter().filter(|it| !is_same(it)) {
            let message = format!("{} is a system variable, and cannot be overridden", variable.name());
            findings.warn(variable.get("name").problem(message).about_key());
        }
        env::merge(self.lists.entry(container.clone().key("env")).or_default(), &taken);
    }

    fn set_by_name(&mut self, list: Path, items: &[Field<'_>]) {
        replace_by_name(self.lists.entry(list).or_default(), items);
    }
}

fn has_name(list: &[Copied], name: &str) -> bool {
    list.iter().any(|item| item.value["name"] == name)
}

/// Puts `items` in the place of those of their names, or else at the end. A volume may be mounted several times, so a
/// name may stand for several.
fn replace_by_name(list: &mut Vec<Copied>, items: &[Field<'_>]) {
    let mut fresh: Vec<Copied> = items.iter().map(Into::into).collect();
    let mut merged = Vec::new();
    for old in list.drain(..) {
        if items.iter().any(|item| item.value["name"] == old.value["name"]) {
            merged.extend(fresh.extract_if(.., |item| item.value["name"] == old.value["name"]));
        } else {
            merged.push(old);
        }
    }
    merged.append(&mut fresh);
    *list = merged;
}
