//! What one component yields for a variable's `valueFrom`.

use serde_json::{Value, json};

use super::super::scope::{CLUSTER_DOMAIN, Member, Scope};
use super::super::{accounts, services};
use crate::document::Field;
use crate::json::{amount, items, name_of, text};

#[derive(Clone)]
pub(super) enum Found {
    Text(String),
    /// Text that changes with the number of instances.
    Membership(String),
    /// A container's `valueFrom`, which the kubelet fills in.
    Reference(Value),
}

pub(super) enum Lack {
    /// The Service, account or reference does not exist. The selector's `optional` allows that.
    Object(String),
    /// It exists, but has no such value. `Optional` on the value allows that.
    Value(String),
    /// The operator would have a value, so the variable cannot go without one.
    Operator(&'static str),
}

type Lookup = Result<Found, Lack>;

/// `kind` is the key of `selector` in `valueFrom`.
pub(super) fn look_up(kind: &str, selector: &Field<'_>, member: &Member<'_>, scope: &Scope<'_, '_>) -> Lookup {
    match kind {
        "clusterVarRef" => of_cluster(selector, member, scope),
        "componentVarRef" => of_component(selector, member, scope),
        "serviceVarRef" => of_service(selector, member),
        "credentialVarRef" => of_account(selector, member),
        "resourceVarRef" => of_resources(selector, member),
        "tlsVarRef" if selector.get("enabled").text() == "Required" => Ok(Found::Text("false".into())),
        "tlsVarRef" => Err(Lack::Value("TLS is off".into())),
        "hostNetworkVarRef" => Err(Lack::Object("the component is not on the host's network".into())),
        _ => Err(Lack::Object(format!("the serviceRef {:?} needs KubeBlocks' operator", selector.name()))),
    }
}

fn first_of<'k>(selector: &Field<'_>, keys: &[&'k str]) -> Result<&'k str, Lack> {
    let asked = keys.iter().copied().find(|key| selector.get(key).exists());
    asked.ok_or_else(|| Lack::Value(format!("it asks for none of {}", keys.join(", "))))
}

fn of_cluster(selector: &Field<'_>, member: &Member<'_>, scope: &Scope<'_, '_>) -> Lookup {
    let value = match first_of(selector, &["namespace", "clusterName", "clusterUID"])? {
        "namespace" => scope.namespace.get(),
        "clusterName" => member.component.cluster_name(),
        _ => scope.uid.get(),
    };
    Ok(Found::Text(value.into()))
}

fn of_component(selector: &Field<'_>, member: &Member<'_>, scope: &Scope<'_, '_>) -> Lookup {
    if first_of(selector, &["podNamesForRole", "podFQDNsForRole"]).is_ok() {
        return Err(Lack::Operator("knows each Pod's role"));
    }
    let component = &member.component;
    let pods = member.groups.iter().flat_map(|it| it.ordinals.clone().map(move |n| format!("{}-{n}", it.name)));
    let keys = ["shortName", "componentName", "replicas", "podFQDNs", "podNames", "instanceNames", "serviceVersion"];
    Ok(match first_of(selector, &keys)? {
        "shortName" => Found::Text(component.settings.name().into()),
        "componentName" => Found::Text(component.full_name()),
        "replicas" => Found::Membership(pods.count().to_string()),
        "podFQDNs" => {
            let domain = format!("{}.{}.svc.{CLUSTER_DOMAIN}", component.headless_service(), scope.namespace.get());
            Found::Membership(pods.map(|pod| format!("{pod}.{domain}")).collect::<Vec<_>>().join(","))
        }
        "podNames" | "instanceNames" => Found::Membership(pods.collect::<Vec<_>>().join(",")),
        _ => Found::Text(component.release.version.into()),
    })
}

fn of_service(selector: &Field<'_>, member: &Member<'_>) -> Lookup {
    let found = services::called(selector.name(), &member.component, &member.services);
    let Some(first) = found.first() else {
        let component = member.component.settings.name();
        return Err(Lack::Object(format!("the component {component:?} has no Service {:?}", selector.name())));
    };
    let (kind, is_per_pod) = (first["spec"]["type"].as_str().unwrap_or("ClusterIP"), services::is_for_one_pod(first));
    let list = |values: Vec<String>| {
        if is_per_pod { Found::Membership(values.join(",")) } else { Found::Text(values.concat()) }
    };
    match first_of(selector, &["serviceType", "host", "port", "loadBalancer"])? {
        "serviceType" => Ok(Found::Text(kind.into())),
        "port" => {
            let entry = |service: &&Value| {
                let port = port_of(&service["spec"], selector.get("port").name())?;
                Ok(if is_per_pod { format!("{}:{port}", name_of(service)) } else { port.to_string() })
            };
            found.iter().map(entry).collect::<Result<_, _>>().map(list)
        }
        _ if kind == "LoadBalancer" && selector.get("loadBalancer").exists() => {
            Err(Lack::Operator("waits for a load balancer's address"))
        }
        "host" => Ok(list(found.iter().map(|service| name_of(service).into()).collect())),
        _ => Err(Lack::Value("its Service is no LoadBalancer".into())),
    }
}

/// A Service that is open on the nodes is known by its port there.
fn port_of(spec: &Value, name: &str) -> Result<u64, Lack> {
    let ports = items(&spec["ports"]);
    let is_meant = |port: &&Value| {
        text(&port["name"]) == name || (ports.len() == 1 && (name.is_empty() || text(&port["name"]).is_empty()))
    };
    let missing = || Lack::Value(format!("its Service has no port {name:?}"));
    let port = ports.iter().find(is_meant).ok_or_else(missing)?;
    if spec["type"] == "NodePort" || (spec["type"] == "LoadBalancer" && spec["allocateLoadBalancerNodePorts"] != false)
    {
        return port["nodePort"].as_u64().ok_or(Lack::Operator("learns the nodePort that the server chooses"));
    }
    port["port"].as_u64().ok_or_else(missing)
}

fn of_account(selector: &Field<'_>, member: &Member<'_>) -> Lookup {
    let (component, name) = (&member.component, selector.name());
    let Some(account) = component.accounts().into_iter().find(|account| account.name() == name) else {
        return Err(Lack::Object(format!("the component {:?} has no account {name:?}", component.settings.name())));
    };
    let reference = |secret: &str, key: &str| Found::Reference(json!({"secretKeyRef": {"name": secret, "key": key}}));
    let own = component.account_settings(name).map(|it| it.get("secretRef")).filter(Field::exists);
    match (first_of(selector, &["username", "password"])?, own) {
        ("username", Some(_)) => Ok(Found::Text(name.into())),
        (_, Some(own)) => Ok(reference(own.name(), own.value["password"].as_str().unwrap_or("password"))),
        _ if account.value["initAccount"] != true && account.get("statement").exists() => {
            Err(Lack::Operator("creates an account that is no initAccount"))
        }
        (key, None) => Ok(reference(&accounts::secret_name(component, name), key)),
    }
}

/// In whole cores or bytes, rounded up. What is not stated is 0.
fn of_resources(selector: &Field<'_>, member: &Member<'_>) -> Lookup {
    let (own, shared) = (member.component.settings.clone(), member.component.cluster.get("spec"));
    let resource = |bound: &str, name: &str| {
        let stated = own.at(&["resources", bound, name]).or(shared.at(&["resources", bound, name]));
        stated.or(shared.at(&["resources", name])).value
    };
    let quantity = match first_of(selector, &["cpu", "cpuLimit", "memory", "memoryLimit", "storage"])? {
        "cpu" => resource("requests", "cpu"),
        "cpuLimit" => resource("limits", "cpu"),
        "memory" => resource("requests", "memory"),
        "memoryLimit" => resource("limits", "memory"),
        _ => {
            let mut claims = [&own, &shared].into_iter().flat_map(|it| it.get("volumeClaimTemplates").items());
            let claim = claims.find(|claim| claim.name() == selector.get("storage").name());
            claim.map_or(&Value::Null, |claim| claim.at(&["spec", "resources", "requests", "storage"]).value)
        }
    };
    Ok(Found::Text(format!("{:.0}", amount(quantity).unwrap_or(0.0).ceil())))
}
