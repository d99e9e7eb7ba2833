//! The part of JSONPath that printer columns and stated rules use.

use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) struct Path(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    /// A negative one counts from the end.
    Index(isize),
    All,
    /// The items whose field has this text.
    Where(String, String),
}

impl Path {
    /// Takes `.key`, `.*`, `[0]`, `[-1:]`, `[*]` and `[?(@.key=="text")]`, with or without braces around them all.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let mut rest = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text);
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let step;
            (step, rest) = match rest.strip_prefix('[') {
                Some(inner) => inner.split_once(']').and_then(|(inner, rest)| Some((bracketed(inner)?, rest)))?,
                None => dotted(rest.strip_prefix('.')?)?,
            };
            steps.push(step);
        }
        (!steps.is_empty()).then_some(Self(steps))
    }

    pub(super) fn is_in_status(&self) -> bool {
        matches!(self.0.first(), Some(Step::Key(key)) if key == "status")
    }

    pub(super) fn select<'v>(&self, object: &'v Value) -> Vec<&'v Value> {
        let follow = |found: Vec<&'v Value>, step: &Step| found.into_iter().flat_map(|it| step.follow(it)).collect();
        self.0.iter().fold(vec![object], follow).into_iter().filter(|value| !value.is_null()).collect()
    }
}

impl Step {
    fn follow<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        let items = value.as_array().map(Vec::as_slice).unwrap_or_default();
        match self {
            Self::Key(key) => Vec::from_iter(value.get(key)),
            Self::Index(index) => {
                let position = usize::try_from(*index).ok().or(items.len().checked_add_signed(*index));
                Vec::from_iter(position.and_then(|position| items.get(position)))
            }
            Self::All => items.iter().chain(value.as_object().into_iter().flat_map(|map| map.values())).collect(),
            Self::Where(key, text) => items.iter().filter(|item| item[key] == **text).collect(),
        }
    }
}

/// A backslash makes a dot part of the key.
fn dotted(text: &str) -> Option<(Step, &str)> {
    let ends = |(at, _): &(usize, &str)| !text[..*at].ends_with('\\');
    let (key, rest) = text.split_at(text.match_indices(['.', '[']).find(ends).map_or(text.len(), |(at, _)| at));
    match key {
        "*" => Some((Step::All, rest)),
        _ if key.is_empty() || key.contains(['{', '}', ']', ' ']) => None,
        _ => Some((Step::Key(key.replace('\\', "")), rest)),
    }
}

fn bracketed(inner: &str) -> Option<Step> {
    if let Some(test) = inner.strip_prefix("?(@.").and_then(|test| test.strip_suffix(')')) {
        let (key, text) = test.split_once("==")?;
        return Some(Step::Where(key.trim().into(), text.trim().trim_matches(['"', '\'']).into()));
    }
    match inner {
        "*" => Some(Step::All),
        "-1:" => Some(Step::Index(-1)),
        _ => inner.parse().ok().map(Step::Index),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_select_as_kubectl_does() {
        let object = json!({"a": [{"k": "x", "v": 1}, {"k": "y", "v": 2}], "b.c": {"d": 3}});
        for (path, expected) in [
            (".a[*].v", json!([1, 2])),
            ("{.a[?(@.k == 'y')].v}", json!([2])),
            (".a[-1:].v", json!([2])),
            (".a[-3]", json!([])),
            (r".b\.c.*", json!([3])),
        ] {
            let selected = Path::parse(path).unwrap().select(&object);
            assert_eq!(Value::from_iter(selected.into_iter().cloned()), expected, "{path}");
        }
        for path in ["", "a", "..a", ".a[", ".a[1:2]", "{.a"] {
            assert!(Path::parse(path).is_none(), "{path}");
        }
    }
}
