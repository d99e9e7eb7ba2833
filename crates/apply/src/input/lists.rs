//! Tells a List from an object that happens to have `items`, and flattens it.

use serde_json::Value;

use super::InputError;
use super::origin::Origin;

/// kubectl takes anything with `items` for a List, and then never applies the object itself. Here a List also has to
/// be called one. If it has a name, as only objects do, its kind or its items must settle the doubt.
pub(super) fn is_list(value: &Value) -> bool {
    let Some(item_kind) = item_kind(value) else { return false };
    let is_named = ["name", "generateName"].iter().any(|field| !is_blank(&value["metadata"][field]));
    let is_own_item = |item: &Value| item["kind"] == item_kind && item["apiVersion"] == value["apiVersion"];
    !is_named
        || value["apiVersion"] == "v1"
        || value["items"].as_array().is_some_and(|items| !items.is_empty() && items.iter().all(is_own_item))
}

/// Calls `found` with each object in `value`, in order. The reader's limit on nesting bounds the recursion.
pub(super) fn flatten(
    mut value: Value,
    origin: Origin,
    found: &mut impl FnMut(Value, Origin) -> Result<(), InputError>,
) -> Result<(), InputError> {
    if let Value::Array(items) = value {
        return items.into_iter().zip(origin.items(&[])).try_for_each(|(item, origin)| flatten(item, origin, found));
    }
    if !is_list(&value) {
        return found(value, origin);
    }
    let path = ["items".into()];
    let items = value.get_mut("items").map(Value::take);
    let item_kind = item_kind(&value).unwrap_or_default();
    let may_be_object = (!item_kind.is_empty()).then_some("if this is an object and no List, give it a metadata.name");
    let Some(Value::Array(items)) = items else {
        return Err(InputError::new("a List needs a list of items")
            .at(Some(origin.place(&path)))
            .with_hint(may_be_object.or(Some("write `items: []` if there are none"))));
    };
    for (mut item, origin) in items.into_iter().zip(origin.items(&path)) {
        if !item.is_object() {
            let error = InputError::new("an item of a List must be an object");
            return Err(error.at(Some(origin.place(&[]))).with_hint(may_be_object));
        }
        // The server leaves these out of the items of a typed list.
        if !item_kind.is_empty() && is_blank(&item["kind"]) && is_blank(&item["apiVersion"]) {
            item["kind"] = item_kind.into();
            item["apiVersion"] = value["apiVersion"].clone();
        }
        flatten(item, origin, found)?;
    }
    Ok(())
}

/// `Pod` for a `PodList`, and empty for a `List`.
fn item_kind(value: &Value) -> Option<&str> {
    value["kind"].as_str()?.strip_suffix("List")
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value == ""
}
