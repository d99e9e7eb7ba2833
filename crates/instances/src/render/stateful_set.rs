//! The StatefulSet of one group of instances.

use serde_json::{Value, json};

use super::component::Component;
use super::object::Object;
use super::ordinals::Group;
use super::pod::Pod;
use crate::document::Field;
use crate::json::{drop_empty, path};
use crate::labels;
use crate::problem::Findings;

pub(crate) fn build(
    component: &Component<'_>,
    group: &Group<'_>,
    held_back: u64,
    pod: Pod,
    findings: &mut Findings,
) -> Object {
    let template_name = group.template.as_ref().map_or("", Field::name);
    let selector = labels::merged(&component.labels(), &json!({labels::TEMPLATE: template_name}));
    let mut claims = pod.claims.clone();
    // Sorted, since the server would refuse an update that only reorders the claim templates.
    claims.sort_by_key(|claim| claim.value["name"].to_string());
    let (mut template, parts) = pod.finish(findings);
    template["metadata"]["labels"] = labels::merged(&template["metadata"]["labels"], &selector);

    let mut spec = json!({
        "replicas": if component.is_stopped() { 0 } else { group.ordinals.end - group.ordinals.start },
        "selector": {"matchLabels": selector},
        "serviceName": component.headless_service(),
        "podManagementPolicy": management_policy(component),
        "minReadySeconds": component.definition.value["minReadySeconds"],
        "updateStrategy": match component.settings.at(&["instanceUpdateStrategy", "type"]).text() {
            "OnDelete" => json!({"type": "OnDelete"}),
            _ => json!({"type": "RollingUpdate", "rollingUpdate": {"partition": held_back}}),
        },
        // This policy is the default. It is spelt out so that each apply undoes an edit that would delete PVCs.
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
        "ordinals": (group.ordinals.start > 0).then(|| json!({"start": group.ordinals.start})),
        "volumeClaimTemplates": claims.iter().map(|claim| claim_template(&claim.value)).collect::<Vec<_>>(),
        "template": template,
    });
    drop_empty(&mut spec, &["minReadySeconds", "ordinals", "volumeClaimTemplates"]);
    let metadata = json!({"name": group.name, "labels": spec["template"]["metadata"]["labels"]});

    let inside =
        |part: rk_core::Path| path(&["spec", "template"]).segments().iter().chain(part.segments()).cloned().collect();
    let mut copies: Vec<_> = parts.iter().map(|(part, origin)| (inside(part.clone()), origin.clone())).collect();
    // The Pod's labels are the StatefulSet's too.
    copies.extend(parts.into_iter().filter(|(part, _)| part.segments().starts_with(path(&["metadata"]).segments())));
    let claim_at = |index| path(&["spec", "volumeClaimTemplates"]).index(index);
    copies.extend(claims.into_iter().enumerate().map(|(index, claim)| (claim_at(index), claim.origin)));
    let policy = management_choice(component);
    copies.extend(policy.exists().then(|| (path(&["spec", "podManagementPolicy"]), policy.origin)));
    Object {
        value: json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec}),
        origin: group.template.as_ref().unwrap_or(&component.settings).get("name").origin,
        copies,
    }
}

fn management_choice<'d>(component: &Component<'d>) -> Field<'d> {
    let Component { definition, settings, .. } = component;
    definition.get("podManagementPolicy").or(settings.get("updateStrategy")).or(definition.get("updateStrategy"))
}

fn management_policy(component: &Component<'_>) -> &'static str {
    if management_choice(component).text().ends_with("Parallel") { "Parallel" } else { "OrderedReady" }
}

/// A claim template gets none of the Pod's labels, since those may change and a StatefulSet's claim templates cannot.
fn claim_template(claim: &Value) -> Value {
    let mut metadata = json!({"name": claim["name"], "labels": claim["labels"], "annotations": claim["annotations"]});
    if let Value::Object(own) = &mut metadata["labels"] {
        own.retain(|key, _| !labels::is_system(key));
    }
    drop_empty(&mut metadata, &["labels", "annotations"]);
    let mut spec = claim["spec"].clone();
    // To KubeBlocks an empty class is the default one, where to Kubernetes it is none.
    drop_empty(&mut spec, &["accessModes", "storageClassName"]);
    json!({"metadata": metadata, "spec": labels::merged(&json!({"accessModes": ["ReadWriteOnce"]}), &spec)})
}
