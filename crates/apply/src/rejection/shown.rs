//! Values as messages show them.

use rk_core::{MASK, ObjectId};
use serde_json::Value;

const LONGEST_VALUE: usize = 80;

/// A value as a message shows it: short, and masked if it is a Secret's.
pub(super) fn shown(id: &ObjectId, field: &str, value: Option<&Value>) -> String {
    let field = field.trim_start_matches('.');
    let is_secret =
        id.is_secret() && ["data", "stringData", "metadata.annotations"].iter().any(|it| field.starts_with(it));
    match value {
        None => "nothing".into(),
        Some(_) if is_secret => MASK.into(),
        Some(value) => shortened(&value.to_string()),
    }
}

pub(super) fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
