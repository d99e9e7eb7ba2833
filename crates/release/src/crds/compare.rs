//! Holds a chart's CustomResourceDefinition against the live one.

use serde_json::Value;

const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// Whether writing `wanted` would change nothing that it speaks of.
pub(super) fn is_same(wanted: &Value, live: &Value) -> bool {
    let metadata = ["labels", "annotations"].map(|field| (&wanted["metadata"][field], &live["metadata"][field]));
    metadata.into_iter().chain([(&wanted["spec"], &live["spec"])]).all(|(wanted, live)| is_within(wanted, live))
        && is_within(&live["spec"]["versions"], &wanted["spec"]["versions"])
}

/// The server does not store a zero value, so that is within anything that lacks it.
fn is_within(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Null, _) => true,
        (Value::Object(fields), Value::Object(_) | Value::Null) => {
            fields.iter().all(|(key, value)| is_within(value, &whole[key]))
        }
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| is_within(item, other))
        }
        (Value::Array(items), Value::Null) => items.is_empty(),
        (Value::Number(number), _) => number.as_f64() == whole.as_f64().or(whole.is_null().then_some(0.0)),
        (_, Value::Null) => part == false || part == "",
        _ => part == whole,
    }
}

/// What objects that are stored under `live` would lose under `wanted`.
pub(super) fn losses(wanted: &Value, live: &Value) -> Vec<String> {
    let mut losses = Vec::new();
    for old in items(&live["spec"]["versions"]) {
        let name = old["name"].as_str().unwrap_or_default();
        match items(&wanted["spec"]["versions"]).iter().find(|new| new["name"] == name) {
            Some(new) => {
                let [old, new] = [old, new].map(|version| &version["schema"]["openAPIV3Schema"]);
                dropped(old, new, "", &mut |field| losses.push(format!("{name} would lose {field}")));
            }
            None if old["storage"] == true || items(&live["status"]["storedVersions"]).contains(&old["name"]) => {
                losses.push(format!("the version {name} would go, and objects are stored in it"));
            }
            None => {}
        }
    }
    losses
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn dropped(old: &Value, new: &Value, path: &str, report: &mut dyn FnMut(String)) {
    let takes_any = |schema: &Value| schema[KEEPS_UNKNOWN] == true || schema["additionalProperties"] == true;
    let others = Some(&new["additionalProperties"]).filter(|schema| schema.is_object());
    for (name, field) in old["properties"].as_object().into_iter().flatten() {
        // The server keeps these whatever the schema says.
        let is_implied = path.is_empty() && matches!(name.as_str(), "apiVersion" | "kind" | "metadata");
        match new["properties"].get(name).or(others) {
            _ if is_implied => {}
            Some(successor) => dropped(field, successor, &format!("{path}.{name}"), report),
            None if takes_any(new) => {}
            None => report(format!("the field {path}.{name}")),
        }
    }
    let old_others = Some(&old["additionalProperties"]).filter(|schema| schema.is_object());
    match (old_others, others) {
        (Some(old), Some(new)) => dropped(old, new, &format!("{path}.*"), report),
        (_, None) if (old_others.is_some() || takes_any(old)) && !takes_any(new) => {
            report(format!("the fields in {} that its schema does not name", if path.is_empty() { "." } else { path }));
        }
        _ => {}
    }
    if old["items"].is_object() && (new["items"].is_object() || !takes_any(new)) {
        dropped(&old["items"], &new["items"], &format!("{path}[]"), report);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crd(spec: &str) -> Value {
        let version =
            format!("{{name: v1, storage: true, schema: {{openAPIV3Schema: {{properties: {{spec: {spec}}}}}}}}}");
        rk_yaml::read_value(&format!("{{spec: {{versions: [{version}]}}}}")).unwrap()
    }

    #[test]
    fn only_what_stored_objects_would_lose_is_a_loss() {
        let open = "{x-kubernetes-preserve-unknown-fields: true}";
        for (old, new, loss) in [
            ("{properties: {a: {}}}", "{properties: {a: {}, b: {}}}", None),
            ("{properties: {a: {}, b: {}}}", "{properties: {a: {}}}", Some("the field .spec.b")),
            ("{items: {properties: {a: {}}}}", "{items: {}}", Some("the field .spec[].a")),
            (
                "{additionalProperties: {properties: {a: {}}}}",
                "{additionalProperties: {}}",
                Some("the field .spec.*.a"),
            ),
            ("{properties: {a: {}}}", open, None),
            ("{properties: {a: {}}}", "{additionalProperties: {}}", None),
            (open, "{properties: {a: {}}}", Some("the fields in .spec that its schema does not name")),
        ] {
            let expected = Vec::from_iter(loss.map(|loss| format!("v1 would lose {loss}")));
            assert_eq!(losses(&crd(new), &crd(old)), expected, "{old} to {new}");
        }
    }

    #[test]
    fn a_version_may_go_unless_objects_are_stored_in_it() {
        let live = "{spec: {versions: [{name: v0}, {name: v1}, {name: v2, storage: true}]}, status: {storedVersions: [v1, v2]}}";
        let [live, wanted] = [live, "{spec: {versions: [{name: v2}]}}"].map(|text| rk_yaml::read_value(text).unwrap());
        assert_eq!(losses(&wanted, &live), ["the version v1 would go, and objects are stored in it"]);
    }

    #[test]
    fn defaults_and_zero_values_are_no_difference_and_a_field_of_either_side_is_one() {
        let wanted = crd("{nullable: false, description: '', maximum: 1.0, properties: {a: {type: string}}}");
        let mut live = crd("{maximum: 1, properties: {a: {type: string}}}");
        live["spec"]["conversion"] = "None".into();
        assert!(is_same(&wanted, &live));
        let wider = crd("{maximum: 1, properties: {a: {type: string}, b: {type: string}}}");
        assert!(!is_same(&wanted, &wider) && !is_same(&wider, &wanted));
    }
}
