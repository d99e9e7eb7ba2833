//! The sizes of a StatefulSet's volumes, and what it takes to raise them. It is pure.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_client::api::Live;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{ObjectId, json};

const SIZE: [&str; 4] = ["spec", "resources", "requests", "storage"];
const COPY_TYPE: &str = "apply.rk/growing-stateful-set.v1";

/// Quantities, by the name of their volume claim template.
pub(crate) type Sizes = BTreeMap<String, Value>;

/// What has to happen to a StatefulSet before it can take its manifest.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Growth {
    /// Its templates are to have these sizes, and these PVCs are smaller.
    Begin { sizes: Sizes, pvcs: Vec<Live> },
    /// An earlier run left this copy of it, and did not come to its end.
    Resume { copy: Value },
}

pub(crate) fn is_stateful_set(id: &ObjectId) -> bool {
    id.group_kind() == ("apps", "StatefulSet")
}

pub(crate) fn size_of(claim: &Value) -> &Value {
    json::at(claim, &SIZE)
}

pub(crate) fn is_larger(size: &Value, other: &Value) -> bool {
    let bytes = |size: &Value| size.as_str().map_or_else(|| size.as_f64(), rk_merge::amount_of).map(f64::round);
    bytes(size).zip(bytes(other)).is_some_and(|(size, other)| size > other)
}

pub(crate) fn sizes(set: &Value) -> Sizes {
    let templates = json::items(set, &["spec", "volumeClaimTemplates"]).iter();
    templates.map(|it| (json::text(it, &["metadata", "name"]).to_owned(), size_of(it).clone())).collect()
}

/// The sizes that are larger in `set` than in `other`.
pub(crate) fn larger_in(set: &Value, other: &Value) -> Sizes {
    let others = sizes(other);
    sizes(set).into_iter().filter(|(name, size)| others.get(name).is_some_and(|it| is_larger(size, it))).collect()
}

pub(crate) fn set_size(claim: &mut Value, size: &Value) {
    json::map_at(claim, &SIZE[..3]).insert("storage".into(), size.clone());
}

pub(crate) fn set_sizes(set: &mut Value, sizes: &Sizes) {
    for template in set.pointer_mut("/spec/volumeClaimTemplates").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(size) = sizes.get(json::text(template, &["metadata", "name"])) {
            set_size(template, size);
        }
    }
}

/// The size for the PVC of this name, if the StatefulSet `set` made it. That includes those of replicas that were scaled
/// away, which it takes up again.
pub(crate) fn size_for<'s>(pvc: &str, set: &str, sizes: &'s Sizes) -> Option<&'s Value> {
    let (stem, ordinal) = pvc.rsplit_once('-')?;
    ordinal.parse::<u32>().ok().filter(|number| number.to_string() == ordinal)?;
    sizes.get(stem.strip_suffix(set)?.strip_suffix('-')?)
}

/// The name of the Secret that holds a StatefulSet while it is being replaced.
pub(crate) fn copy_name(set: &str) -> String {
    format!("rk.grow.{set}")
}

/// It is a Secret since a Pod template may have passwords in it.
pub(crate) fn copy_secret(set: &Value) -> Value {
    let metadata = json!({"name": copy_name(json::text(set, &["metadata", "name"]))});
    let data = json!({"object": STANDARD.encode(set.to_string())});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": COPY_TYPE, "data": data})
}

/// The StatefulSet `id`, if the Secret is a copy of it.
pub(crate) fn copy_in(secret: &Value, id: &ObjectId) -> Option<Value> {
    let set: Value = serde_json::from_slice(&STANDARD.decode(secret["data"]["object"].as_str()?).ok()?).ok()?;
    let is_it = set["metadata"]["name"] == id.name() && set["metadata"]["namespace"].as_str() == id.namespace();
    (secret["type"] == COPY_TYPE && is_it).then_some(set)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(data: Value, logs: Value) -> Value {
        let template = |name| json!({"metadata": {"name": name}});
        let mut set =
            json!({"metadata": {"name": "db"}, "spec": {"volumeClaimTemplates": [template("data"), template("logs")]}});
        set_sizes(&mut set, &[("data".into(), data), ("logs".into(), logs)].into());
        set
    }

    #[test]
    fn sizes_are_compared_as_amounts() {
        let (old, new) = (set(json!("1Gi"), json!("1Gi")), set(json!(2_000_000_000), json!("1024Mi")));
        assert_eq!(Vec::from_iter(larger_in(&new, &old).into_keys()), ["data"]);
        assert!(larger_in(&old, &new).is_empty());
    }

    #[test]
    fn only_a_sets_own_pvcs_grow() {
        let sizes = sizes(&set(json!("1Gi"), json!("2Gi")));
        assert_eq!(size_for("logs-db-12", "db", &sizes), Some(&json!("2Gi")));
        for other in ["data-db", "data-db-01", "data-db-x", "data-db-1-0", "data-my-db-0", "datadb-0", "tmp-db-0"] {
            assert_eq!(size_for(other, "db", &sizes), None, "{other}");
        }
    }

    #[test]
    fn a_copy_is_good_for_its_own_set_only() {
        let set = set(json!("1Gi"), json!("2Gi"));
        let read = |name| copy_in(&copy_secret(&set), &ObjectId::new("apps/v1", "StatefulSet", None, name));
        assert_eq!((read("db"), read("other")), (Some(set.clone()), None));
    }
}
