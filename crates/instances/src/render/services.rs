//! A component's headless Service, and the Services that a definition or a cluster declares.

use serde_json::{Value, json};

use super::component::Component;
use super::object::Object;
use super::ordinals::Group;
use crate::document::Field;
use crate::json::{drop_empty, items, path, text};
use crate::labels;
use crate::problem::{Findings, Origin};

pub(crate) fn of_component(component: &Component<'_>, groups: &[Group<'_>], findings: &mut Findings) -> Vec<Object> {
    let declared = component.definition.get("services").items();
    let choices = component.settings.get("services").items();
    for choice in choices.iter().filter(|choice| declared.iter().all(|it| it.name() != choice.name())) {
        let message = format!("the Service {:?} is not made: the definition declares none of that name", choice.name());
        findings.warn(choice.get("name").problem(message).with_hint("declare it there, or in the Cluster's services"));
    }

    let mut services = vec![headless(component)];
    for declaration in &declared {
        let choice = choices.iter().find(|choice| choice.name() == declaration.name());
        let name = joined(&component.full_name(), declaration.get("serviceName").text());
        if !component.has_service(declaration) || name == component.headless_service() {
            continue;
        }
        let service = declare(&name, declaration, choice, &component.labels());
        let per_pod = choice.iter().fold(declaration.get("podService"), |own, choice| choice.get("podService").or(own));
        if per_pod.value == true {
            services.extend(groups.iter().flat_map(|group| for_each_pod(&service, group)));
        } else {
            services.push(service);
        }
    }
    let own: Value = (component.settings.get("labels").entries().into_iter())
        .filter(|(key, _)| !labels::is_system(key))
        .map(|(key, field)| (key, field.value.clone()))
        .collect();
    for metadata in services.iter_mut().map(|service| &mut service.value["metadata"]) {
        metadata["labels"] = labels::merged(&own, &metadata["labels"]);
    }
    services
}

/// Those of a component's `services` that its definition declares under `name`, sorted. There may be one for each Pod.
pub(crate) fn called<'o>(name: &str, component: &Component<'_>, services: &'o [Object]) -> Vec<&'o Value> {
    let declared = component.definition.get("services").items();
    let suffix = match declared.iter().find(|it| it.name() == name) {
        Some(declaration) if name != "headless" => declaration.get("serviceName").text(),
        _ if name.is_empty() || name == "headless" => name,
        _ => return Vec::new(),
    };
    let whole = joined(&component.full_name(), suffix);
    let declaration = declared.iter().find(|it| it.get("serviceName").text() == suffix).map(origin_of);
    let is_meant = |it: &&Object| it.name() == whole || Some(&it.origin) == declaration.as_ref();
    let mut found: Vec<_> = services.iter().filter(is_meant).collect();
    found.sort_by_key(|service| service.name());
    found.into_iter().map(Object::value).collect()
}

pub(crate) fn is_for_one_pod(service: &Value) -> bool {
    service["spec"]["selector"][labels::POD_NAME].is_string()
}

fn origin_of(declaration: &Field<'_>) -> Origin {
    declaration.get("serviceName").or(declaration.get("name")).origin
}

pub(crate) fn of_cluster(cluster: &Field<'_>, components: &[&str], findings: &mut Findings) -> Vec<Object> {
    let name = cluster.get("metadata").name();
    let mut services = Vec::new();
    for declaration in cluster.at(&["spec", "services"]).items() {
        let component = declaration.get("componentSelector");
        let selector = match component.text() {
            _ if !declaration.get("shardingSelector").text().is_empty() => continue,
            "" => labels::of_cluster(name),
            known if components.contains(&known) => labels::of_component(name, known),
            unknown => {
                findings.refuse(component.problem(format!("the cluster {name:?} has no component {unknown:?}")));
                continue;
            }
        };
        services.push(declare(&joined(name, declaration.get("serviceName").text()), &declaration, None, &selector));
    }
    services
}

fn joined(prefix: &str, suffix: &str) -> String {
    if suffix.is_empty() { prefix.into() } else { format!("{prefix}-{suffix}") }
}

/// `choice` is what a component says about its definition's Service.
fn declare(name: &str, declaration: &Field<'_>, choice: Option<&Field<'_>>, selector: &Value) -> Object {
    let choice = choice.map_or(&Value::Null, |choice| choice.value);
    let mut spec = declaration.value["spec"].clone();
    spec["selector"] = labels::merged(&spec["selector"], selector);
    if choice["serviceType"].is_string() {
        spec["type"] = choice["serviceType"].clone();
    }
    if spec["type"] == "LoadBalancer" && text(&spec["externalTrafficPolicy"]).is_empty() {
        spec["externalTrafficPolicy"] = "Local".into();
    }
    let annotations = labels::merged(&declaration.value["annotations"], &choice["annotations"]);
    let metadata = json!({"name": name, "labels": selector, "annotations": annotations});
    let origin = origin_of(declaration);
    Object { copies: vec![(path(&["spec"]), declaration.get("spec").origin)], ..service(metadata, &spec, origin) }
}

fn service(mut metadata: Value, spec: &Value, origin: Origin) -> Object {
    drop_empty(&mut metadata, &["annotations"]);
    let value = json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec});
    Object { value, origin, copies: Vec::new() }
}

fn for_each_pod(service: &Object, group: &Group<'_>) -> Vec<Object> {
    let prefix = joined(service.name(), group.template.as_ref().map_or("", Field::name));
    let for_pod = |ordinal| {
        let mut own = service.clone();
        own.value["metadata"]["name"] = format!("{prefix}-{ordinal}").into();
        own.value["spec"]["selector"][labels::POD_NAME] = format!("{}-{ordinal}", group.name).into();
        own
    };
    group.ordinals.clone().map(for_pod).collect()
}

/// It gives each instance its DNS name, also before the instance is ready: peers must find each other to become so.
fn headless(component: &Component<'_>) -> Object {
    let mut ports: Vec<Value> = Vec::new();
    for port in items(&component.definition.value["runtime"]["containers"]).iter().flat_map(|it| items(&it["ports"])) {
        let (number, protocol) = (&port["containerPort"], port["protocol"].as_str().unwrap_or("TCP"));
        let name = match text(&port["name"]) {
            name if !name.is_empty() && ports.iter().all(|it| it["name"] != name) => name.to_owned(),
            _ => format!("{}-{number}", protocol.to_lowercase()),
        };
        if !ports.iter().any(|it| it["port"] == *number && it["protocol"] == protocol) {
            ports.push(json!({"name": name, "port": number, "protocol": protocol}));
        }
    }
    let mut spec =
        json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": component.labels(), "ports": ports});
    drop_empty(&mut spec, &["ports"]);
    let metadata = json!({"name": component.headless_service(), "labels": component.labels()});
    service(metadata, &spec, component.settings.get("name").origin)
}
