//! From the documents of the input to each cluster's objects.

mod accounts;
mod catalog;
mod cluster;
mod component;
mod files;
mod functions;
mod names;
mod needs;
mod object;
mod ordinals;
mod pod;
mod references;
mod scheduling;
mod scope;
mod services;
mod stateful_set;
mod topology;
mod unused;
mod variables;
mod vars;
mod workload;

use serde_json::Value;

pub(crate) use accounts::{Content, Generated, Policy};
use catalog::Catalog;
pub use cluster::Cluster;
use names::Register;
pub use object::Object;

use crate::document::{self, Field, Role};
use crate::json::{name_of, text};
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

    /// The positions of the documents that are to be applied as they are: not KubeBlocks' own, an add-on's ConfigMaps, or
    /// a chart's tests.
    pub fn others(&self) -> &[usize] {
        &self.others
    }

    /// What is not acted on, or is likely a mistake.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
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
/// For unknown fields, wrong types, missing definitions, too many replicas, names that are invalid or collide, and
/// whatever a Pod would lack: an image, a file, a variable, or something that only KubeBlocks' operator can do.
pub fn render<'d>(documents: impl IntoIterator<Item = &'d Value>, namespace: Option<&str>) -> Result<Rendered, Error> {
    render_with_uids(documents, namespace, &[])
}

/// The same with the UID of each cluster that has one, in the clusters' order.
pub(crate) fn render_with_uids<'d>(
    documents: impl IntoIterator<Item = &'d Value>,
    namespace: Option<&str>,
    uids: &[Option<String>],
) -> Result<Rendered, Error> {
    let (mut findings, mut register) = (Findings::default(), Register::default());
    let (mut own, mut others, mut operations) = (Vec::new(), Vec::new(), Vec::new());
    for (position, document) in documents.into_iter().enumerate() {
        let (field, kind) = (Field::document(position, document), text(&document["kind"]));
        match Role::of(document) {
            Role::Other if unused::is_chart_test(document) => {
                let message = format!("the {kind} {:?} is left out: it is a chart's test", name_of(document));
                findings.warn(field.at(&["metadata", "annotations", unused::HOOK]).problem(message));
            }
            Role::Other => others.push(field),
            Role::OfAddOn => operations.push(field),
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
    let documents = of_role(Role::Cluster);
    let catalog = Catalog {
        definitions: of_role(Role::Definition),
        versions: of_role(Role::Versions),
        cluster_definitions: of_role(Role::Topologies),
        operations,
        config_maps: others.iter().filter(|it| unused::is_config_map(it)).cloned().collect(),
    };
    for table in &catalog.versions {
        document::check(table, document::VERSIONS_TABLE, &mut findings);
    }
    // The rest of a ClusterDefinition is what v1alpha1 had before there were ComponentDefinitions.
    for topologies in catalog.cluster_definitions.iter().map(|it| it.at(&["spec", "topologies"])).filter(Field::exists)
    {
        document::check(&topologies, document::TOPOLOGIES, &mut findings);
    }
    for definition in &catalog.definitions {
        document::check(definition, document::DEFINITION, &mut findings);
        check_identity(definition, None, &mut register, &mut findings);
    }
    for cluster in &documents {
        document::check(cluster, document::CLUSTER, &mut findings);
        check_identity(cluster, namespace_of(cluster.value).or(namespace), &mut register, &mut findings);
    }
    // From here on, every value has its type.
    findings.verdict(ErrorKind::Input)?;

    let engine = functions::engine();
    let mut clusters = Vec::new();
    for (index, document) in documents.iter().enumerate() {
        let (namespace, uid) = (namespace_of(document.value).or(namespace), uids.get(index).and_then(Option::as_deref));
        let cluster = Cluster::render(document, (&catalog, &engine), namespace, uid, &mut findings);
        for object in cluster.objects().iter().chain(cluster.generated.iter().map(|it| &it.secret)) {
            register.add_object(namespace, object, &mut findings);
        }
        clusters.push(cluster);
    }
    unused::leave_out(&mut others, &catalog, &documents, clusters.iter().flat_map(Cluster::objects).map(Object::value));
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
