//! A Pod as layer after layer overrides it: the definition, the cluster, the component, a template.

use std::collections::BTreeMap;

use rk_core::Path;
use serde_json::{Value, json};

use super::catalog::Release;
use super::object::Copied;
use super::scheduling;
use super::variables::{self, Vars};
use crate::document::Field;
use crate::json::{drop_empty, items, path, text};
use crate::labels;
use crate::problem::{Findings, Origin, Problem};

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
                derived.retain(|variable| own.iter().all(|it| it.name() != variable.name()));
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

    /// Gives each container the image that `release` has for one of its name.
    pub(crate) fn set_images(&mut self, release: &Release<'_>) {
        for kind in ["containers", "initContainers"] {
            let defined = release.definition.at(&["spec", "runtime", kind]).items();
            for (index, container) in items(&self.runtime.value[kind]).iter().enumerate() {
                let name = text(&container["name"]);
                let own = defined.iter().find(|it| it.name() == name).map(|it| it.get("image"));
                if let Some(image) = release.images.get(name).or(own.as_ref()).filter(|it| it.exists()) {
                    self.fields.insert(spec(kind).index(index).key("image"), image.into());
                }
            }
        }
    }

    /// Whether a claim, or a volume that does not start empty, has this name.
    pub(crate) fn has_filled_volume(&self, name: &str) -> bool {
        let is_filled =
            |it: &Copied| it.value.as_object().into_iter().flatten().any(|(key, _)| key != "name" && key != "emptyDir");
        let mut volumes = self.lists.get(&spec("volumes")).into_iter().flatten();
        has_name(&self.claims, name) || volumes.any(|it| it.value["name"] == name && is_filled(it))
    }

    pub(crate) fn set_volume(&mut self, volume: &Copied) {
        self.set_by_name(spec("volumes"), &[volume.as_field()]);
    }

    pub(crate) fn annotate(&mut self, key: &str, value: Copied) {
        self.fields.insert(path(&["metadata", "annotations", key]), value);
    }

    pub(crate) fn run_as(&mut self, service_account: Copied) {
        self.fields.insert(spec("serviceAccountName"), service_account);
    }

    /// Adds `source` to the end of each container's `envFrom`.
    pub(crate) fn take_variables_from(&mut self, source: &Copied) {
        for kind in ["containers", "initContainers"] {
            for (index, container) in self.runtime.as_field().get(kind).items().iter().enumerate() {
                let own = container.get("envFrom").items();
                let sources = own.iter().map(Copied::from).chain([source.clone()]);
                self.lists.insert(spec(kind).index(index).key("envFrom"), sources.collect());
            }
        }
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
        self.set_by_name(container.clone().key("env"), &taken);
    }

    fn set_by_name(&mut self, list: Path, items: &[Field<'_>]) {
        replace_by_name(self.lists.entry(list).or_default(), items);
    }

    /// The Pod template without rk's labels, and where its parts came from.
    pub(crate) fn finish(mut self, findings: &mut Findings) -> (Value, Vec<(Path, Origin)>) {
        self.settle_volumes(findings);
        let mut template = json!({"metadata": {}, "spec": self.runtime.value});
        let mut copies = vec![(path(&["spec"]), self.runtime.origin)];
        copies.extend(self.resources.map(|origin| (first_container().key("resources"), origin)));
        for (place, field) in self.fields {
            *slot(&mut template, &place) = field.value;
            copies.push((place, field.origin));
        }
        for (place, list) in self.lists {
            let is_env = self.containers.iter().any(|container| container.clone().key("env") == place);
            let mut values = if is_env { self.system_variables.clone() } else { Vec::new() };
            for item in list {
                copies.push((place.clone().index(values.len()), item.origin));
                values.push(item.value);
            }
            *slot(&mut template, &place) = values.into();
        }
        for container in &self.containers {
            drop_empty(slot(&mut template, container), &["volumeMounts"]);
        }
        drop_empty(&mut template["spec"], &["affinity", "tolerations", "topologySpreadConstraints", "volumes"]);
        (template, copies)
    }

    /// A claim takes the place of the volume of its name, and a mount that has neither gets an empty folder.
    fn settle_volumes(&mut self, findings: &mut Findings) {
        let mut volumes = self.lists.remove(&spec("volumes")).unwrap_or_default();
        volumes.retain(|volume| !has_name(&self.claims, text(&volume.value["name"])));
        let mounts = self.containers.iter().filter_map(|it| self.lists.get(&it.clone().key("volumeMounts")));
        for mount in mounts.flatten() {
            let name = text(&mount.value["name"]);
            if !has_name(&volumes, name) && !has_name(&self.claims, name) {
                let message = format!("no volume or claim is named {name:?}, so this mount gets an emptyDir");
                let hint = "its files go with the Pod; add a volume claim template of that name to keep them";
                findings.warn(Problem::new(message, mount.origin.clone()).with_hint(hint));
                volumes.push(Copied { value: json!({"name": name, "emptyDir": {}}), origin: mount.origin.clone() });
            }
        }
        self.lists.insert(spec("volumes"), volumes);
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

/// The value at `place`, made if need be. The document's types were checked, and every index is a container's.
fn slot<'v>(template: &'v mut Value, place: &Path) -> &'v mut Value {
    place.segments().iter().fold(template, |value, segment| match segment {
        rk_core::Segment::Key(key) => &mut value[key],
        rk_core::Segment::Index(index) => &mut value[index],
    })
}
