//! Which components a cluster has, by its own list and by the topology of its ClusterDefinition.

use rk_core::{Remedy, hint};

use super::catalog::Catalog;
use crate::document::Field;
use crate::json::name_of;
use crate::problem::Findings;

/// Groups of components' names. Each group comes after those before it.
pub(crate) type Stages = Vec<Vec<String>>;

#[derive(Default)]
pub(crate) struct Topology<'d> {
    /// Each component's settings, and the field that names its definition.
    pub(crate) components: Vec<(Field<'d>, Field<'d>)>,
    pub(crate) provision: Stages,
    pub(crate) update: Stages,
}

impl<'d> Topology<'d> {
    pub(crate) fn of(cluster: &Field<'d>, catalog: &Catalog<'d>, findings: &mut Findings) -> Self {
        let listed = cluster.at(&["spec", "componentSpecs"]).items();
        let mut components: Vec<_> = listed.iter().map(|it| (it.clone(), it.get("componentDef"))).collect();
        let Some(topology) = chosen(&cluster.get("spec"), catalog, findings) else {
            return Self { components, ..Self::default() };
        };
        if !topology.get("shardings").items().is_empty() {
            let message = format!("the topology {:?} has shardings, which need KubeBlocks' operator", topology.name());
            findings.refuse(topology.get("shardings").problem(message).about_key());
        }

        let parts = topology.get("components").items();
        let is_template = |part: &Field<'_>| part.value["template"] == true;
        let covers =
            |part: &Field<'_>, name: &str| name == part.name() || (is_template(part) && name.starts_with(part.name()));
        for (settings, reference) in components.iter_mut().filter(|(_, reference)| reference.text().is_empty()) {
            if let Some(part) = parts.iter().filter(|it| covers(it, settings.name())).max_by_key(|it| it.name().len()) {
                *reference = part.get("compDef");
            } else {
                let message = format!("the topology {:?} has no component {:?}", topology.name(), settings.name());
                let known = parts.iter().map(Field::name).collect::<Vec<_>>().join(", ");
                findings.refuse(settings.get("name").problem(message).with_hint(format!("it has {known}")));
            }
        }
        components.retain(|(_, reference)| !reference.text().is_empty());
        let unlisted =
            parts.iter().filter(|part| !is_template(part) && listed.iter().all(|it| it.name() != part.name()));
        components.extend(unlisted.map(|part| (part.clone(), part.get("compDef"))));

        let stages = |order: &str| -> Stages {
            let members = |stage: &Field<'_>| {
                let named = |part: &&Field<'d>| stage.text().split(',').any(|name| name.trim() == part.name());
                let is_member = |name: &&str| parts.iter().filter(named).any(|part| covers(part, name));
                components.iter().map(|(settings, _)| settings.name()).filter(is_member).map(Into::into).collect()
            };
            topology.at(&["orders", order]).items().iter().map(members).collect()
        };
        let (provision, update) = (stages("provision"), stages("update"));
        let terminate = topology.at(&["orders", "terminate"]);
        if terminate.items().len() > 1 {
            let message = "orders.terminate is not acted on: a delete stops all components at once";
            findings.warn(terminate.problem(message).about_key());
        }
        Self { components, provision, update }
    }
}

/// The topology that a Cluster's `spec` asks for, or its ClusterDefinition's default one.
fn chosen<'d>(spec: &Field<'d>, catalog: &Catalog<'d>, findings: &mut Findings) -> Option<Field<'d>> {
    let (reference, wanted) = (spec.get("clusterDef").or(spec.get("clusterDefinitionRef")), spec.get("topology"));
    if reference.text().is_empty() {
        if !wanted.text().is_empty() {
            findings.warn(wanted.problem("spec.topology is not acted on: there is no clusterDef").about_key());
        }
        return None;
    }
    let definition = catalog.cluster_definitions.iter().find(|it| name_of(it.value) == reference.text());
    let topologies = definition.map(|it| it.at(&["spec", "topologies"]).items()).unwrap_or_default();
    if topologies.is_empty() {
        let lack = if definition.is_some() { "has no topologies" } else { "is missing from the input" };
        let problem = reference.problem(format!("the ClusterDefinition {:?} {lack}", reference.text()));
        let problem = problem.with_hint(hint!["pass the add-on's definitions with ", Remedy::MoreInput]);
        let components = spec.get("componentSpecs").items();
        if !components.is_empty() && components.iter().all(|it| !it.get("componentDef").text().is_empty()) {
            findings.warn(problem);
        } else {
            findings.refuse(problem);
        }
        return None;
    }
    let is_chosen = |it: &&Field<'d>| match wanted.text() {
        "" => it.value["default"] == true || topologies.len() == 1,
        name => it.name() == name,
    };
    let topology = topologies.iter().find(is_chosen).cloned();
    if topology.is_none() {
        let lack =
            if wanted.text().is_empty() { "default topology".into() } else { format!("topology {}", wanted.value) };
        let known = topologies.iter().map(Field::name).collect::<Vec<_>>().join(", ");
        let problem = wanted.problem(format!("the ClusterDefinition {:?} has no {lack}", reference.text()));
        findings.refuse(problem.with_hint(format!("set spec.topology to one of {known}")));
    }
    topology
}
