//! Checks the user's values that take the place of stand-ins. They often come from another release's computed values.

use rk_chart::values_key;
use serde_json::Value;

use super::declaration::Declaration;
use super::templates::reads;
use super::wishes::{at, is_same, leaves, segments};
use super::workload::items;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;

/// Fails if the `given` values would part the app from its account, and warns if they point it at another host.
/// `filled` has the declaration's stand-ins. It names the keys and not their values, which may be passwords.
pub(super) fn check(
    events: &Events,
    declaration: &Declaration,
    filled: &Value,
    given: &Value,
    host: &str,
) -> Result<()> {
    let overridden = |field: &str| {
        let mut paths = leaves(&declaration.values);
        paths.retain(|path| {
            let (Some(template), Some(stand_in)) = (at(&declaration.values, path), at(filled, path)) else {
                return false;
            };
            reads(template, field)
                && in_place_of(given, path).is_some_and(|own| differs(own, stand_in, template, field))
        });
        Vec::from_iter(paths.iter().map(|path| values_key(&segments(path)))).join(", ")
    };
    let (dependency, of_account, of_host) = (&declaration.name, overridden(".Account"), overridden(".Shared.Host"));
    if !of_account.is_empty() {
        let message = format!("these values would take the place of the app's account in {dependency}: {of_account}");
        return Err(Error::new(ErrorKind::Refused, message)
            .hint("leave them out, also of the values that an upgrade reuses; they may be another release's")
            .hint("to set them yourself, take them out of the sharing file"));
    }
    if !of_host.is_empty() {
        events.warn(format!("{dependency} is at {host}, but the app is given another value for {of_host}"));
    }
    Ok(())
}

/// The value at `path`, or one that replaces a map above it.
fn in_place_of<'v>(given: &'v Value, path: &[String]) -> Option<&'v Value> {
    let Some((key, rest)) = path.split_first() else { return Some(given) };
    let inner = given.get(key)?;
    if inner.is_object() { in_place_of(inner, rest) } else { Some(inner) }
}

/// A list of the user's may have other items too, as long as it has those that read `field`.
fn differs(own: &Value, stand_in: &Value, template: &Value, field: &str) -> bool {
    let Value::Array(templates) = template else { return !is_same(Some(own), Some(stand_in)) };
    let mut needed = templates.iter().zip(items(stand_in)).filter(|(template, _)| reads(template, field));
    needed.any(|(_, item)| !items(own).iter().any(|it| is_same(Some(it), Some(item))))
}
