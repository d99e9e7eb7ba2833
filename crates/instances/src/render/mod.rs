//! From the documents of the input to each cluster's objects.

mod component;
mod names;
mod object;
mod ordinals;
mod pod;
mod scheduling;
mod services;
mod stateful_set;
mod variables;

use rk_core::{Remedy, hint};
use serde_json::Value;

use component::Component;
use names::Register;
pub use object::Object;

use crate::document::{self, Field, Role};
use crate::json::{items, name_of, path, text};
use crate::labels;
use crate::problem::{Error, ErrorKind, Findings, Problem};

/// What the input amounts to.
#[derive(Clone, Debug)]
pub struct Rendered {
    clusters: Vec<Cluster>,
    others: Vec<usize>,
    warnings: Vec<Problem>,
}

impl Rendered {
    /// The clusters, in the order of the input.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The positions of the documents that are not KubeBlocks', and are to be applied as they are.
    pub fn others(&self) -> &[usize] {
        &self.others
    }

    /// What is not acted on, or is likely a mistake.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }
}

/// The objects that one Cluster document stands for.
#[derive(Clone, Debug)]
pub struct Cluster {
    name: String,
    namespace: Option<String>,
    objects: Vec<Object>,
}

impl Cluster {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its document's namespace, or else the one that [`render`] was given.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Each component's Services and StatefulSets, then the cluster's own Services.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }
}

/// The name and namespace of each Cluster among `documents`, whether or not it would render.
pub fn clusters_in<'d>(documents: impl IntoIterator<Item = &'d Value>) -> Vec<(&'d str, Option<&'d str>)> {
    let clusters = documents.into_iter().filter(|document| Role::of(document) == Role::Cluster);
    clusters.map(|cluster| (name_of(cluster), namespace_of(cluster))).collect()
}

fn namespace_of(document: &Value) -> Option<&str> {
    document["metadata"]["namespace"].as_str().filter(|name| !name.is_empty())
}

/// Renders every Cluster among `documents`, with the definitions among them. `namespace` is for those that name none.
///
/// # Errors
///
/// For unknown fields, wrong types, missing definitions, too many replicas, and names that are invalid or collide.
pub fn render<'d>(documents: impl IntoIterator<Item = &'d Value>, namespace: Option<&str>) -> Result<Rendered, Error> {
    let (mut findings, mut register) = (Findings::default(), Register::default());
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for (position, document) in documents.into_iter().enumerate() {
        let (field, kind) = (Field::document(position, document), text(&document["kind"]));
        match Role::of(document) {
            Role::Other => others.push(field),
            Role::ForOperator => {
                let message =
                    format!("the {kind} {:?} is not acted on: it needs KubeBlocks' operator", name_of(document));
                findings.warn(field.get("kind").problem(message).about_key());
            }
            role => {
                let mut document = document.clone();
                rk_merge::remove_nulls(&mut document);
                own.push((role, position, document));
            }
        }
    }
    let of_role = |wanted: Role| -> Vec<_> {
        let documents = own.iter().filter(|(role, ..)| *role == wanted);
        documents.map(|(_, position, document)| Field::document(*position, document)).collect()
    };
    let (definitions, documents) = (of_role(Role::Definition), of_role(Role::Cluster));
    for definition in &definitions {
        document::check(definition, document::DEFINITION, &mut findings);
        check_identity(definition, None, &mut register, &mut findings);
    }
    for cluster in &documents {
        document::check(cluster, document::CLUSTER, &mut findings);
        check_identity(cluster, namespace_of(cluster.value).or(namespace), &mut register, &mut findings);
    }
    // From here on, every value has its type.
    findings.verdict(ErrorKind::Input)?;

    let clusters: Vec<_> = documents.iter().map(|it| cluster(it, &definitions, namespace, &mut findings)).collect();
    for cluster in &clusters {
        cluster.objects.iter().for_each(|object| register.add_object(cluster.namespace(), object, &mut findings));
    }
    for other in &others {
        register.check_other(namespace_of(other.value).or(namespace), other, &mut findings);
    }
    findings.verdict(ErrorKind::Input)?;
    let others = others.iter().map(|other| other.origin.document).collect();
    Ok(Rendered { clusters, others, warnings: findings.warnings })
}

fn check_identity(document: &Field<'_>, namespace: Option<&str>, register: &mut Register, findings: &mut Findings) {
    let (version, name) = (document.get("apiVersion"), document.at(&["metadata", "name"]));
    let kind = text(&document.value["kind"]);
    if !document::VERSIONS.contains(&version.text()) {
        let problem = version.problem(format!("rk does not read this version of {kind}"));
        findings.refuse(problem.with_hint(format!("it reads {}", document::VERSIONS.join(" and "))));
    }
    if name.text().is_empty() {
        findings.refuse(name.problem(format!("this {kind} has no name")).with_hint("set metadata.name"));
    } else {
        register.add(namespace, kind, name.text(), name.origin.clone(), findings);
    }
}

fn cluster(
    document: &Field<'_>,
    definitions: &[Field<'_>],
    namespace: Option<&str>,
    findings: &mut Findings,
) -> Cluster {
    let name = document.at(&["metadata", "name"]);
    names::check_part("cluster", &name, findings);
    document::warn_of_unused(document, document::CLUSTER, findings);
    let components = document.at(&["spec", "componentSpecs"]);
    if components.items().is_empty() {
        let problem = components.problem(format!("the cluster {:?} has no componentSpecs", name.text()));
        findings
            .refuse(problem.with_hint(hint!["list its components; to remove them all, use ", Remedy::DeleteInstances]));
    }

    let mut objects = Vec::new();
    for (index, settings) in components.items().into_iter().enumerate() {
        names::check_part("component", &settings.get("name"), findings);
        for template in settings.get("instances").items() {
            names::check_part("template", &template.get("name"), findings);
        }
        if let Some(definition) = definition_of(&settings, definitions, findings) {
            let component = Component { cluster: document.clone(), settings, definition, is_first: index == 0 };
            objects.extend(objects_of(&component, findings));
        }
    }
    objects.extend(services::of_cluster(document, findings));
    names::check_lengths(&objects, findings);

    let policy = document.at(&["spec", "terminationPolicy"]);
    if policy.text() == "WipeOut" {
        let message = "spec.terminationPolicy WipeOut is not acted on: rk never deletes a volume claim";
        findings.warn(policy.problem(message).about_key());
    }
    let namespace = namespace_of(document.value).or(namespace);
    for object in &mut objects {
        object.copies.push((path(&["metadata", "namespace"]), document.at(&["metadata", "namespace"]).origin));
        let metadata = &mut object.value["metadata"];
        if let Some(namespace) = namespace {
            metadata["namespace"] = namespace.into();
        }
        if policy.text() == "DoNotTerminate" {
            metadata["annotations"][labels::TERMINATION_POLICY] = policy.value.clone();
        }
    }
    Cluster { name: name.text().into(), namespace: namespace.map(Into::into), objects }
}

/// A component's Services, then its StatefulSets.
fn objects_of(component: &Component<'_>, findings: &mut Findings) -> Vec<Object> {
    let groups = component.groups(findings);
    component.warn_of_retention(findings);

    let default = component.default_pod(findings);
    let mut objects = services::of_component(component, &groups, findings);
    for (group, held_back) in groups.iter().zip(component.held_back(&groups)) {
        let mut pod = default.clone();
        if let Some(template) = &group.template {
            pod.overlay_template(template, &component.labels(), findings);
        }
        let set = stateful_set::build(component, group, held_back, pod, findings);
        component.check_pod(&set, findings);
        objects.push(set);
    }
    objects
}

/// The `spec` of a component's definition, if that can make a Pod.
fn definition_of<'d>(component: &Field<'_>, definitions: &[Field<'d>], findings: &mut Findings) -> Option<Field<'d>> {
    let reference = component.get("componentDef");
    let Some(definition) = definitions.iter().find(|it| name_of(it.value) == reference.text()) else {
        let message = match reference.text() {
            "" => format!("the component {:?} names no ComponentDefinition in componentDef", component.name()),
            name => format!("the ComponentDefinition {name:?} is missing from the input"),
        };
        let hint = match definitions.iter().map(|it| name_of(it.value)).collect::<Vec<_>>().as_slice() {
            [] => hint!["pass its file with ", Remedy::MoreInput],
            known => {
                hint!["pass its file with ", Remedy::MoreInput, ", or give the whole name of one of ", known.join(", ")]
            }
        };
        findings.refuse(reference.problem(message).with_hint(hint));
        return None;
    };
    document::warn_of_unused(definition, document::DEFINITION, findings);
    let containers = definition.at(&["spec", "runtime", "containers"]);
    if items(containers.value).is_empty() {
        let message = format!("the ComponentDefinition {:?} has no spec.runtime.containers", reference.text());
        findings.refuse(containers.problem(message));
        return None;
    }
    Some(definition.get("spec"))
}
