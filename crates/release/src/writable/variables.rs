//! A container's variables, each defined once.
//!
//! The kubelet reads `env` from the top. The last definition of a name is in effect, but `$(NAME)` in a value means the
//! latest definition above it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

/// A definition that a later one overrides.
struct Overridden {
    position: usize,
    /// What a reference to it becomes: its text if that is plain, or else a reference to its new name.
    stand_in: String,
    new_name: Option<String>,
}

/// Leaves the last definition of each name. An earlier one that is referred to and is not plain text stays, renamed.
pub(super) fn keep_last(env: &mut Vec<Value>) {
    let names: Vec<Option<String>> = env.iter().map(|variable| variable["name"].as_str().map(Into::into)).collect();
    let mut last = HashMap::new();
    for (position, name) in names.iter().enumerate() {
        last.extend(name.as_deref().map(|name| (name, position)));
    }
    if last.len() == env.len() {
        return;
    }

    let mut overridden: HashMap<&str, Overridden> = HashMap::new();
    let mut dropped = HashSet::new();
    for (position, name) in names.iter().enumerate() {
        let Some(name) = name.as_deref() else { continue };
        // Judged before references are replaced, so that a chain of them cannot grow without bounds.
        let plain = plain_text(&env[position]).map(str::to_owned);
        if let Some(value) = env[position]["value"].as_str() {
            let mut used = Vec::new();
            env[position]["value"] = replace_references(value, |name| {
                let earlier = overridden.get(name)?;
                used.push(earlier);
                Some(&earlier.stand_in)
            })
            .into();
            for earlier in used {
                if let Some(new_name) = &earlier.new_name {
                    env[earlier.position]["name"] = new_name.as_str().into();
                    dropped.remove(&earlier.position);
                }
            }
        }
        if last.get(name) == Some(&position) {
            overridden.remove(name);
            continue;
        }
        dropped.insert(position);
        let mut new_name = format!("{name}_OVERRIDDEN_{position}");
        while last.contains_key(new_name.as_str()) {
            new_name.push('_');
        }
        let earlier = match plain {
            Some(text) => Overridden { position, stand_in: text, new_name: None },
            None => Overridden { position, stand_in: format!("$({new_name})"), new_name: Some(new_name) },
        };
        overridden.insert(name, earlier);
    }
    let kept = std::mem::take(env).into_iter().enumerate().filter(|(position, _)| !dropped.contains(position));
    *env = kept.map(|(_, variable)| variable).collect();
}

fn plain_text(variable: &Value) -> Option<&str> {
    let text = if variable["value"].is_null() { "" } else { variable["value"].as_str()? };
    (variable["valueFrom"].is_null() && !text.contains('$')).then_some(text)
}

/// Replaces each `$(NAME)` for which there is a `stand_in`. `$$` is an escaped dollar sign, and starts none.
fn replace_references<'s>(mut rest: &str, mut stand_in: impl FnMut(&str) -> Option<&'s String>) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('$') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, replacement) = match rest.strip_prefix("$(").map(|inner| inner.split_once(')')) {
            Some(Some((name, _))) => (name.len() + "$()".len(), stand_in(name)),
            Some(None) => break,
            None => (if rest.starts_with("$$") { 2 } else { 1 }, None),
        };
        text.push_str(replacement.map_or(&rest[..length], String::as_str));
        rest = &rest[length..];
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Takes and gives `NAME=VALUE` words. The value `@` stands for a `valueFrom`.
    fn unique(words: &str) -> String {
        let variable = |word: &str| match word.split_once('=').unwrap() {
            (name, "@") => json!({"name": name, "valueFrom": {}}),
            (name, value) => json!({"name": name, "value": value}),
        };
        let mut env = words.split(' ').map(variable).collect();
        keep_last(&mut env);
        let word = |it: &Value| format!("{}={}", it["name"].as_str().unwrap(), it["value"].as_str().unwrap_or("@"));
        env.iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_last_value_is_in_effect_and_references_keep_their_meaning() {
        for (written, expected) in [
            ("A=1 B=$(A)", "A=1 B=$(A)"),
            ("A=@ B=2 A=3", "B=2 A=3"),
            ("A=1 B=$(A) A=2 C=$(A)", "B=1 A=2 C=$(A)"),
            ("A=1 A=$(A):2", "A=1:2"),
            ("B=$(A) A=1 A=2", "B=$(A) A=2"),
            ("A=1 B=$$(A)$$$(A)$é$(C)$(A A=2", "B=$$(A)$$1$é$(C)$(A A=2"),
            ("A=@ B=$(A) A=2", "A_OVERRIDDEN_0=@ B=$(A_OVERRIDDEN_0) A=2"),
            ("C=1 A=$(C) C=2 A=$(A)$(C)", "A_OVERRIDDEN_1=1 C=2 A=$(A_OVERRIDDEN_1)$(C)"),
        ] {
            assert_eq!(unique(written), expected);
        }
    }
}
