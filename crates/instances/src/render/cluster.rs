//! The objects of one Cluster document.

use std::collections::BTreeMap;

use rk_core::{Remedy, hint};
use rk_template::Engine;

use super::accounts::{self, Generated};
use super::catalog::Catalog;
use super::component::Component;
use super::object::Object;
use super::scope::{Asked, Member, Scope};
use super::topology::{Stages, Topology};
use super::{names, needs, services, workload};
use crate::document::{self, Field};
use crate::json::{items, name_of, path};
use crate::labels;
use crate::problem::Findings;

/// The objects that one Cluster document stands for.
#[derive(Clone, Debug)]
pub struct Cluster {
    name: String,
    namespace: Option<String>,
    objects: Vec<Object>,
    pub(crate) generated: Vec<Generated>,
    /// How many Pods of each component a rollout may take down at once.
    pub(crate) unavailability: BTreeMap<String, u64>,
    pub(crate) provision_order: Stages,
    pub(crate) update_order: Stages,
}

impl Cluster {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its document's namespace, or else the one that [`render`](crate::render()) was given.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Each component's ConfigMaps, rights, Services and StatefulSets, then the cluster's own Services.
    pub fn objects(&self) -> &[Object] {
        &self.objects
    }

    /// The Secrets with its passwords and its UID. They are not among the objects, since only an apply can tell whether
    /// they exist. Until then, the UID is all zeros.
    pub fn generated_secrets(&self) -> impl Iterator<Item = &str> {
        self.generated.iter().map(|it| it.secret.name())
    }

    /// The names of its components, also of those without instances.
    pub(crate) fn components(&self) -> impl Iterator<Item = &str> {
        self.unavailability.keys().map(String::as_str)
    }

    pub(super) fn render<'d>(
        document: &Field<'d>,
        (catalog, engine): (&Catalog<'d>, &Engine),
        namespace: Option<&str>,
        uid: Option<&str>,
        findings: &mut Findings,
    ) -> Self {
        let name = document.at(&["metadata", "name"]);
        names::check_part("cluster", &name, findings);
        document::judge_unused(document, document::CLUSTER, findings);
        let errors_before = findings.errors();
        let topology = Topology::of(document, catalog, findings);
        if topology.components.is_empty() && findings.errors() == 0 {
            let message = format!("the cluster {:?} has no componentSpecs", name.text());
            let hint = hint!["list its components; to remove them all, use ", Remedy::DeleteInstances];
            findings.refuse(document.at(&["spec", "componentSpecs"]).problem(message).with_hint(hint));
        }
        let mut members = Vec::new();
        if findings.errors() == errors_before {
            let components = topology.components.iter().enumerate();
            members.extend(components.filter_map(|(index, it)| member(document, it, index == 0, catalog, findings)));
        }
        // The others' variables would only fail for want of the missing component.
        if members.len() < topology.components.len() {
            members.clear();
        }
        let stage_of = |name: &str| topology.provision.iter().position(|stage| stage.iter().any(|it| it == name));
        members.sort_by_key(|member| stage_of(member.component.settings.name()));

        let scope =
            Scope { catalog, members: &members, engine, namespace: Asked::namespace(namespace), uid: Asked::uid(uid) };
        let (mut objects, mut generated) = (Vec::new(), Vec::new());
        for member in &members {
            objects.extend(workload::objects_of(member, &scope, findings));
            generated.extend(accounts::of(&member.component, namespace, findings));
        }
        let components: Vec<_> = topology.components.iter().map(|(settings, _)| settings.name()).collect();
        objects.extend(services::of_cluster(document, &components, findings));
        names::check_lengths(&objects, findings);
        generated.extend(scope.uid.was_asked.get().then(|| accounts::uid(document)));
        if let Some(uid) = uid {
            for set in objects.iter_mut().filter(|it| it.kind() == "StatefulSet") {
                set.value["metadata"]["annotations"][labels::CLUSTER_UID] = uid.into();
            }
        }
        if namespace.is_none() && scope.namespace.was_asked.get() {
            let message = format!("the cluster {:?} names no namespace, so its variables say \"default\"", name.text());
            findings.warn(name.problem(message).with_hint("set metadata.namespace"));
        }

        let all = objects.iter_mut().chain(generated.iter_mut().map(|it| &mut it.secret));
        finish(all, document, namespace, findings);
        let allowance =
            |it: &Member<'_>| (it.component.settings.name().into(), it.component.unavailability(&it.groups));
        Self {
            name: name.text().into(),
            namespace: namespace.map(Into::into),
            objects,
            generated,
            unavailability: members.iter().map(allowance).collect(),
            provision_order: topology.provision,
            update_order: topology.update,
        }
    }
}

/// A component with its definition, if that can make a Pod.
fn member<'d>(
    cluster: &Field<'d>,
    (settings, reference): &(Field<'d>, Field<'d>),
    is_first: bool,
    catalog: &Catalog<'d>,
    findings: &mut Findings,
) -> Option<Member<'d>> {
    names::check_part("component", &settings.get("name"), findings);
    for template in settings.get("instances").items() {
        names::check_part("template", &template.get("name"), findings);
    }
    if reference.text().is_empty() {
        let message = format!("the component {:?} names no ComponentDefinition in componentDef", settings.name());
        findings.refuse(reference.problem(message));
        return None;
    }
    let wanted = settings.get("serviceVersion");
    let release = catalog.release(reference, &wanted).map_err(|problem| findings.refuse(*problem)).ok()?;
    release.warn_unless_it_has(&wanted, findings);
    document::judge_unused(&release.definition, document::DEFINITION, findings);
    let definition = release.definition.get("spec");
    let containers = definition.at(&["runtime", "containers"]);
    if items(containers.value).is_empty() {
        let name = name_of(release.definition.value);
        findings.refuse(containers.problem(format!("the ComponentDefinition {name:?} has no spec.runtime.containers")));
        return None;
    }

    let component = Component { cluster: cluster.clone(), settings: settings.clone(), definition, release, is_first };
    needs::check(&component, findings);
    let groups = component.groups(findings);
    component.warn_of_retention(findings);
    let services = services::of_component(&component, &groups, findings);
    Some(Member { component, groups, services })
}

/// Gives the objects their namespace and the cluster's termination policy.
fn finish<'o>(
    objects: impl Iterator<Item = &'o mut Object>,
    cluster: &Field<'_>,
    namespace: Option<&str>,
    findings: &mut Findings,
) {
    let policy = cluster.at(&["spec", "terminationPolicy"]);
    if policy.text() == "WipeOut" {
        let message = "spec.terminationPolicy WipeOut is not acted on: rk never deletes a volume claim";
        findings.warn(policy.problem(message).about_key());
    }
    for object in objects {
        object.copies.push((path(&["metadata", "namespace"]), cluster.at(&["metadata", "namespace"]).origin));
        let is_guarded = policy.text() == "DoNotTerminate" && object.kind() != "Secret";
        let metadata = &mut object.value["metadata"];
        if let Some(namespace) = namespace {
            metadata["namespace"] = namespace.into();
        }
        if is_guarded {
            metadata["annotations"][labels::TERMINATION_POLICY] = policy.value.clone();
        }
    }
}
