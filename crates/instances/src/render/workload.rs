//! All objects of one component, apart from its accounts' Secrets.

use serde_json::json;

use super::component::Component;
use super::object::{Copied, Object};
use super::pod::Pod;
use super::scope::{Member, Scope};
use super::{files, stateful_set, vars};
use crate::document::Field;
use crate::problem::Findings;

const RBAC: &str = "rbac.authorization.k8s.io";

/// What its Pods need comes first, and its StatefulSets last.
pub(crate) fn objects_of(member: &Member<'_>, scope: &Scope<'_, '_>, findings: &mut Findings) -> Vec<Object> {
    let Member { component, groups, services } = member;
    let errors_before = findings.errors();
    let vars = vars::of(member, scope, findings);
    // A file would only fail for want of the same variable.
    if findings.errors() > errors_before {
        return Vec::new();
    }
    let mut default = component.default_pod(&vars, findings);
    let mut objects = files::mount(&mut default, member, &vars, scope, findings);
    if !vars.membership.is_empty() {
        let origin = component.definition.get("vars").origin;
        let object = component.object("v1", "ConfigMap", "env", json!({"data": vars.membership}), origin.clone());
        default.take_variables_from(&Copied { value: json!({"configMapRef": {"name": object.name()}}), origin });
        objects.push(object);
    }
    objects.extend(grant_access(component, &mut default));
    objects.extend(services.iter().cloned());

    for (group, held_back) in groups.iter().zip(component.held_back(groups)) {
        let mut pod = default.clone();
        if let Some(template) = &group.template {
            set_own_release(&mut pod, template, component, scope, findings);
            pod.overlay_template(template, &component.labels(), findings);
        }
        let set = stateful_set::build(component, group, held_back, pod, findings);
        component.check_pod(&set, &vars, findings);
        objects.push(set);
    }
    objects
}

/// A template's `compDef` and `serviceVersion` choose its images, and nothing else.
fn set_own_release(
    pod: &mut Pod,
    template: &Field<'_>,
    component: &Component<'_>,
    scope: &Scope<'_, '_>,
    findings: &mut Findings,
) {
    let (definition, version) = (template.get("compDef"), template.get("serviceVersion"));
    if definition.text().is_empty() && version.text().is_empty() {
        return;
    }
    let own = component.release.definition.at(&["metadata", "name"]);
    let reference = if definition.text().is_empty() { own } else { definition };
    match scope.catalog.release(&reference, &version) {
        Ok(release) => {
            release.warn_unless_it_has(&version, findings);
            pod.set_images(&release);
        }
        Err(problem) => findings.refuse(*problem),
    }
}

/// A Role with the definition's `policyRules`, bound to the Pods' ServiceAccount. They get one of their own unless they
/// name one, since the namespace's default one is shared.
fn grant_access(component: &Component<'_>, pod: &mut Pod) -> Vec<Object> {
    let rules = component.definition.get("policyRules");
    if rules.items().is_empty() {
        return Vec::new();
    }
    let object =
        |api_version: &str, kind, content| component.object(api_version, kind, "", content, rules.origin.clone());
    let (name, version) = (component.full_name(), format!("{RBAC}/v1"));
    let named = [component.settings.clone(), component.definition.get("runtime")];
    let named = named.iter().map(|it| it.get("serviceAccountName").text()).find(|it| !it.is_empty());

    let mut objects = Vec::new();
    if named.is_none() {
        objects.push(object("v1", "ServiceAccount", json!({})));
        pod.run_as(Copied { value: name.as_str().into(), origin: rules.origin.clone() });
    }
    let binding = json!({
        "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": named.unwrap_or(&name)}],
    });
    objects.extend([object(&version, "Role", json!({"rules": rules.value})), object(&version, "RoleBinding", binding)]);
    objects
}
