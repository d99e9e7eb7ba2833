//! What repeated keys mean: mostly a slip that deserves a warning, sometimes two objects run together.

use rk_core::{Diagnostic, Path, Segment, Source};
use rk_yaml::RepeatedKey;
use serde_json::Value;

use super::origin::place_of;
use super::{InputError, lists, secrecy};

const MOST_NOTICES: usize = 100;

pub(super) fn review(value: &Value, repeats: &[RepeatedKey], source: &Source) -> Result<Vec<Diagnostic>, InputError> {
    if let Some((parent, repeat)) = second_object(value, repeats) {
        let hint = if parent.is_empty() {
            "put a `---` line between the two"
        } else {
            "start each item of the list with `- `"
        };
        return Err(InputError::new("a second object starts here, and would replace the one before it")
            .at(Some(place_of(source, repeat.later())))
            .with_hint(Some(hint)));
    }
    let is_secret = !repeats.is_empty() && secrecy::may_be_secret(value, None);
    let notice = |repeat: &RepeatedKey| {
        let (key, line) = (Path::from(outside_values(repeat.path(), is_secret)), repeat.first().line());
        Diagnostic::new(format!("the key {key:#} is repeated: the value on line {line} is ignored"))
            .at(place_of(source, repeat.later()))
    };
    Ok(repeats.iter().take(MOST_NOTICES).map(notice).collect())
}

/// A map in place of a Secret's value is an unquoted password in braces, so its keys are not named.
fn outside_values(path: &[Segment], is_secret: bool) -> &[Segment] {
    let is_data = |step: &Segment| matches!(step, Segment::Key(key) if key == "data" || key == "stringData");
    match path.iter().position(is_data) {
        Some(data) if is_secret => path.get(..data + 2).unwrap_or(path),
        _ => path,
    }
}

/// The first place where an object has both `apiVersion` and `kind` again, and the path of that object.
fn second_object<'a>(value: &Value, repeats: &'a [RepeatedKey]) -> Option<(&'a [Segment], &'a RepeatedKey)> {
    let mut seen = std::collections::HashMap::new();
    repeats.iter().find_map(|repeat| {
        let (Segment::Key(key), parent) = repeat.path().split_last()? else { return None };
        if !matches!(key.as_str(), "apiVersion" | "kind") || !leads_to_object(value, parent) {
            return None;
        }
        let (earlier_key, earlier) = *seen.entry(parent).or_insert((key, repeat));
        (earlier_key != key).then_some((parent, earlier))
    })
}

fn leads_to_object(value: &Value, path: &[Segment]) -> bool {
    match path {
        [] => true,
        [Segment::Index(index), rest @ ..] => leads_to_object(&value[index], rest),
        [Segment::Key(key), rest @ ..] => key == "items" && lists::is_list(value) && leads_to_object(&value[key], rest),
    }
}
