//! Random manifests, from menus: a key that ends in `?` may be left out, `$one` picks one of its values, and `$some`
//! picks any of them in any order.

use fastrand::Rng;
use serde_json::Value;

use crate::support::api::items;

/// Draws a value. Each optional key is there with the probability `fullness`.
pub(crate) fn draw(menu: &Value, fullness: f32, rng: &mut Rng) -> Value {
    if let Some(choices) = menu.get("$one") {
        return draw(rng.choice(items(choices)).unwrap(), fullness, rng);
    }
    if let Some(choices) = menu.get("$some") {
        let mut chosen: Vec<_> = items(choices).iter().filter(|_| rng.f32() < 0.6).collect();
        if rng.bool() {
            rng.shuffle(&mut chosen);
        }
        return chosen.into_iter().map(|item| draw(item, fullness, rng)).collect();
    }
    match menu {
        Value::Array(menus) => menus.iter().map(|item| draw(item, fullness, rng)).collect(),
        Value::Object(menus) => {
            let fields = menus.iter().filter_map(|(key, menu)| {
                let present = !key.ends_with('?') || rng.f32() < fullness;
                present.then(|| (key.trim_end_matches('?'), draw(menu, fullness, rng)))
            });
            fields.collect()
        }
        scalar => scalar.clone(),
    }
}

/// The JSON pointer of a random field or item, other than the object's identity and records.
pub(crate) fn pointer_into(object: &Value, rng: &mut Rng) -> Option<String> {
    fn collect(value: &Value, pointer: String, pointers: &mut Vec<String>) {
        for (name, inner) in value.as_object().into_iter().flatten() {
            collect(inner, format!("{pointer}/{}", name.replace('/', "~1")), pointers);
        }
        for (index, inner) in items(value).iter().enumerate() {
            collect(inner, format!("{pointer}/{index}"), pointers);
        }
        pointers.push(pointer);
    }
    let mut pointers = Vec::new();
    collect(object, String::new(), &mut pointers);
    pointers.retain(|pointer| match pointer.strip_prefix("/metadata") {
        Some(rest) => ["/labels", "/annotations", "/finalizers"].iter().any(|open| rest.starts_with(open)),
        None => !["", "/apiVersion", "/kind"].contains(&pointer.as_str()),
    });
    rng.choice(pointers)
}

/// Removes a random field or item.
pub(crate) fn drop_something(manifest: &mut Value, rng: &mut Rng) {
    let Some(pointer) = pointer_into(manifest, rng) else { return };
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    match manifest.pointer_mut(parent).unwrap() {
        Value::Array(items) => drop(items.remove(last.parse().unwrap())),
        fields => drop(fields.as_object_mut().unwrap().remove(&last.replace("~1", "/"))),
    }
}
