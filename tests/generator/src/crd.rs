//! Random structural schemas, as a CRD may have them.

use fastrand::Rng;
use serde_json::{Value, json};

/// The `openAPIV3Schema` of a kind with a `spec` and a `status`.
pub(crate) fn schema(rng: &mut Rng) -> Value {
    let mut spec = structure(rng, 3);
    spec["properties"]["items"] = keyed_list(rng, 2);
    json!({"type": "object", "properties": {"spec": spec, "status": structure(rng, 1)}})
}

fn any(rng: &mut Rng, depth: u8) -> Value {
    let inner = depth.saturating_sub(1);
    let mut schema = match rng.u8(..if depth == 0 { 4 } else { 13 }) {
        0..3 => scalar(rng),
        3 => json!({"type": "array", "items": {"type": "string"}, "x-kubernetes-list-type": "set"}),
        4 => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        5 => json!({"type": "array", "items": any(rng, inner)}),
        6 | 7 => json!({"type": "object", "additionalProperties": any(rng, inner)}),
        8 | 9 => keyed_list(rng, inner),
        10 => {
            let mut union = structure(rng, inner);
            union["oneOf"] = json!([{"required": ["one"]}, {"required": ["two"]}]);
            union
        }
        _ => structure(rng, inner),
    };
    if schema["type"] == "object" && rng.u8(..5) == 0 {
        schema["x-kubernetes-map-type"] = "atomic".into();
    }
    schema
}

fn scalar(rng: &mut Rng) -> Value {
    match rng.choice(["string", "string", "integer", "number", "boolean", "either"]).unwrap() {
        "either" => json!({"x-kubernetes-int-or-string": true}),
        name => json!({"type": name}),
    }
}

fn structure(rng: &mut Rng, depth: u8) -> Value {
    let mut schema = json!({"type": "object"});
    for name in &["one", "two", "three", "four"][..rng.usize(2..=4)] {
        let mut field = any(rng, depth);
        match rng.u8(..6) {
            0 | 1 => field["nullable"] = true.into(),
            // The first two may be the alternatives of a `oneOf`, which a default would always choose.
            2 if field["type"] == "string" && !["one", "two"].contains(name) => field["default"] = "default".into(),
            _ => {}
        }
        schema["properties"][name] = field;
    }
    schema
}

/// A list whose items have one key, or two of which the second has a default.
fn keyed_list(rng: &mut Rng, depth: u8) -> Value {
    let mut item = structure(rng, depth);
    let keys: &[&str] = if rng.bool() {
        item["properties"]["name"] = json!({"type": "string"});
        &["name"]
    } else {
        item["properties"]["port"] = json!({"type": "integer"});
        item["properties"]["protocol"] = json!({"type": "string", "default": "TCP"});
        &["port", "protocol"]
    };
    item["required"] = json!([keys[0]]);
    json!({"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys})
}
