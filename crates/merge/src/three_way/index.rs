//! Finds a list's items by their merge key.

use std::collections::HashMap;

use serde_json::Value;

use super::maps::Fields;

/// A list's items by their merge key, each with its position.
pub(super) type Index<'v> = HashMap<&'v Value, (usize, &'v Fields)>;

/// `None` unless the merge key tells every item from the others.
pub(super) fn index<'v>(items: &'v [Value], key: &str) -> Option<Index<'v>> {
    let mut index = HashMap::with_capacity(items.len());
    for (position, item) in items.iter().enumerate() {
        let id = item.get(key).filter(|id| !id.is_null() && id.as_str() != Some(""))?;
        if index.insert(id, (position, item.as_object()?)).is_some() {
            return None;
        }
    }
    Some(index)
}
