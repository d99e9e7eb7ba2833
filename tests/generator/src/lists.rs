//! What tells the items of a list apart.

use rk_schemas::{ListType, Node};
use serde_json::Value;

/// The fields that identify an item, for a patch or for server-side apply.
pub fn key_fields(list: Node<'_>) -> Vec<&str> {
    let mut keys: Vec<&str> = list.list_keys().iter().map(String::as_str).chain(list.patch_merge_key()).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// An object of the item's key fields, with their defaults filled in; or the item itself in a list without keys.
pub fn identity(list: Node<'_>, item: &Value) -> Value {
    let keys = key_fields(list);
    if keys.is_empty() {
        return item.clone();
    }
    let value_of = |key| item.get(key).or_else(|| list.item().declared_field(key)?.default_value());
    keys.into_iter().map(|key| (key, value_of(key).cloned())).collect()
}

/// Whether the list merges item by item, in a patch or in a server-side apply.
pub(crate) fn merges(list: Node<'_>) -> bool {
    list.merges_on_patch() || list.list_type() != ListType::Atomic
}
