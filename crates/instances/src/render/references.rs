//! References to variables, `$(NAME)`, as the kubelet reads them. `$$` stands for a dollar sign.

use std::ops::Range;

/// Each reference's place in `text`, and the name in it.
fn find(text: &str) -> Vec<(Range<usize>, &str)> {
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(start) = text[position..].find('$').map(|offset| position + offset) {
        let after = &text[start + 1..];
        position = start + 1 + usize::from(after.starts_with('$'));
        if let Some(inside) = after.strip_prefix('(') {
            let Some((name, _)) = inside.split_once(')') else { break };
            position = start + name.len() + "$()".len();
            found.push((start..position, name));
        }
    }
    found
}

pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
    find(text).into_iter().map(|(_, name)| name)
}

/// Replaces each reference for which there is a `value`, and leaves the others to the kubelet.
pub(crate) fn expand<'v>(text: &str, value: impl Fn(&str) -> Option<&'v str>) -> String {
    let (mut expanded, mut position) = (String::new(), 0);
    for (place, name) in find(text) {
        if let Some(value) = value(name) {
            expanded.extend([&text[position..place.start], value]);
            position = place.end;
        }
    }
    expanded + &text[position..]
}
