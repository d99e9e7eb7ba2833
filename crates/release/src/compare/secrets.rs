//! The two versions of a Secret, as a comparison shows them.

use std::collections::HashSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::redact::{self, MASK};
use serde_json::{Map, Value};

use super::settings::SecretValues;

/// Masks or decodes the values. The masks are helm-diff's, without the length that it adds.
pub(super) fn respell(mut old: Option<&mut Value>, mut new: Option<&mut Value>, how: SecretValues) {
    for secret in old.as_deref_mut().into_iter().chain(new.as_deref_mut()) {
        // This folds `stringData` into `data`, so that the two compare.
        if let Some(kind) = rk_schemas::builtin("v1", "Secret") {
            *secret = rk_merge::as_stored(&kind.schema(), secret);
        }
    }
    if how == SecretValues::Decoded {
        return old.into_iter().chain(new).for_each(decode);
    }
    redact::states(old.as_deref_mut(), new.as_deref_mut());
    let (mut old, mut new) = (old.and_then(data), new.and_then(data));
    let is_unchanged = |key: &&String| {
        [&old, &new].iter().all(|side| side.as_ref().and_then(|it| it.get(*key)).is_some_and(|it| it == MASK))
    };
    let unchanged: HashSet<_> = old.iter().flat_map(|it| it.keys()).filter(is_unchanged).cloned().collect();
    for (side, mask) in [(&mut old, "--------"), (&mut new, "++++++++")] {
        for (key, value) in side.iter_mut().flat_map(|data| data.iter_mut()) {
            *value = if unchanged.contains(key) { "REDACTED" } else { mask }.into();
        }
    }
}

fn data(secret: &mut Value) -> Option<&mut Map<String, Value>> {
    secret.get_mut("data")?.as_object_mut()
}

/// A value that is not text stays in `data`.
fn decode(secret: &mut Value) {
    let text = |value: &Value| String::from_utf8(STANDARD.decode(value.as_str()?.replace(['\r', '\n'], "")).ok()?).ok();
    let Some(encoded) = data(secret) else { return };
    let decoded: Map<_, _> =
        encoded.iter().filter_map(|(key, value)| Some((key.clone(), text(value)?.into()))).collect();
    encoded.retain(|key, _| !decoded.contains_key(key));
    if encoded.is_empty() {
        secret.as_object_mut().map(|fields| fields.remove("data"));
    }
    for (key, text) in decoded {
        if secret.get("stringData").is_none_or(|it| !it.is_object()) {
            secret["stringData"] = Map::new().into();
        }
        secret["stringData"][key] = text;
    }
}
