//! The StatefulSet of one group of instances, and how to read one.

use std::ops::Range;

use serde_json::{Value, json};

use crate::component::Component;
use crate::input::{Field, items};
use crate::object::{drop_empty, name_of, path};
use crate::ordinals::{Group, MOST_REPLICAS};
use crate::pod::Pod;
use crate::problem::Findings;
use crate::{Object, labels};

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
    // The order means nothing, but the server would refuse a change of it.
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
        // The default, but spelt out so that each apply restores it.
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
        "ordinals": (group.ordinals.start > 0).then(|| json!({"start": group.ordinals.start})),
        "volumeClaimTemplates": claims.iter().map(|claim| claim_template(&claim.value)).collect::<Vec<_>>(),
        "template": template,
    });
    drop_empty(&mut spec, &["minReadySeconds", "ordinals", "volumeClaimTemplates"]);
    let metadata = json!({"name": group.name, "labels": spec["template"]["metadata"]["labels"]});

    let inside =
        |part: rk_merge::Path| path(&["spec", "template"]).segments().iter().chain(part.segments()).cloned().collect();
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

/// It gets no labels but its own, since a StatefulSet's claim templates can never change.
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

pub(crate) fn ordinals(set: &Value) -> Range<u64> {
    let start = set["spec"]["ordinals"]["start"].as_u64().unwrap_or(0);
    start..start.saturating_add(set["spec"]["replicas"].as_u64().unwrap_or(1).min(MOST_REPLICAS))
}

pub(crate) fn pod_name(set: &Value, ordinal: u64) -> String {
    format!("{}-{ordinal}", name_of(set))
}

/// For each claim template, the name of its claims up to the ordinal.
pub(crate) fn claim_prefixes(set: &Value) -> impl Iterator<Item = String> {
    items(&set["spec"]["volumeClaimTemplates"]).iter().map(|claim| format!("{}-{}", name_of(claim), name_of(set)))
}

/// The claims that the set's controller makes for an instance.
pub(crate) fn claim_names(set: &Value, ordinal: u64) -> impl Iterator<Item = String> {
    claim_prefixes(set).map(move |prefix| format!("{prefix}-{ordinal}"))
}

/// Splits the name of a Pod or a claim into what precedes its ordinal, and the ordinal.
pub(crate) fn split_ordinal(name: &str) -> Option<(&str, u64)> {
    let (prefix, ordinal) = name.rsplit_once('-')?;
    Some((prefix, ordinal.parse().ok()?))
}
