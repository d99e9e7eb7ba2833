//! The functions by which a template sizes a database after its Pod, such as `getContainerMemory`.

use rk_template::{Engine, Error, MissingKey, Str, Value};

/// Sprig's functions and these. A missing key is an error, so that no setting is silently blank.
pub(crate) fn engine() -> Engine {
    let mut engine = Engine::new();
    engine.missing_key(MissingKey::Error);
    engine.function("getContainerCPU", |it: &Value| whole(&at(it, &["resources", "limits", "cpu"])));
    engine.function("getContainerMemory", |it: &Value| whole(&at(it, &["resources", "limits", "memory"])));
    engine.function("getContainerRequestMemory", |it: &Value| whole(&at(it, &["resources", "requests", "memory"])));
    engine.function("getContainerByName", |containers: &Value, name: &Str| named(containers, name));
    engine.function("getPortByName", |container: &Value, name: &Str| named(&at(container, &["ports"]), name));
    engine.function("getVolumePathByName", |container: &Value, name: &Str| {
        at(&named(&at(container, &["volumeMounts"]), name), &["mountPath"]).as_string().cloned().unwrap_or_default()
    });
    engine.function("getComponentPVCSizeByName", claim_size);
    engine
}

fn claim_size(component: &Value, name: &Str) -> Result<i64, Error> {
    match at(&named(&at(component, &["volumeClaimTemplates"]), name), &["spec", "resources", "requests", "storage"]) {
        Value::Nil => Err(Error::new(format!("the component has no volume claim template {name} with a size"))),
        size => Ok(whole(&size)),
    }
}

fn at(value: &Value, keys: &[&str]) -> Value {
    keys.iter().fold(value.clone(), |value, key| value.as_map().and_then(|map| map.get(key)).unwrap_or(Value::Nil))
}

fn named(list: &Value, name: &Str) -> Value {
    let is_it = |item: &Value| at(item, &["name"]).as_string().is_some_and(|own| **own == **name);
    list.as_list().and_then(|list| list.iter().find(is_it)).unwrap_or(Value::Nil)
}

/// A quantity in whole cores or bytes, rounded up. What is not stated is 0.
fn whole(quantity: &Value) -> i64 {
    let amount = match quantity {
        Value::Float(number) => Some(number.get()),
        other => other.as_string().and_then(|text| rk_merge::amount_of(&text.to_string())),
    };
    amount.unwrap_or(0.0).ceil() as i64
}
