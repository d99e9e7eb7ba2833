//! Label selectors, in the grammar of `kubectl -l`.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use crate::Diagnostic;

const SYMBOLS: [&str; 9] = ["==", "!=", "=", "!", "<", ">", "(", ")", ","];

/// Requirements on labels, all of which must hold. The default has none. `Display` gives the canonical text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector {
    requirements: Vec<(String, Test)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    Present,
    Absent,
    Equal(String),
    NotEqual(String),
    In(BTreeSet<String>),
    NotIn(BTreeSet<String>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    /// Whether the labels match, whose values `value_of` looks up.
    pub fn matches<'v>(&self, value_of: impl Fn(&str) -> Option<&'v str>) -> bool {
        self.requirements.iter().all(|(key, test)| {
            let label = value_of(key);
            let number = || label.and_then(|label| label.parse::<i64>().ok());
            match test {
                Test::Present => label.is_some(),
                Test::Absent => label.is_none(),
                Test::Equal(value) => label == Some(value),
                Test::NotEqual(value) => label != Some(value),
                Test::In(values) => label.is_some_and(|label| values.contains(label)),
                Test::NotIn(values) => label.is_none_or(|label| !values.contains(label)),
                Test::Above(bound) => number().is_some_and(|number| number > *bound),
                Test::Below(bound) => number().is_some_and(|number| number < *bound),
            }
        })
    }

    /// Each key that a match must have, with the values of which it must have one. If there are none, any may do.
    pub fn required(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.requirements.iter().filter_map(|(key, test)| {
            let values = match test {
                Test::Equal(value) => vec![value.as_str()],
                Test::In(values) => values.iter().map(String::as_str).collect(),
                Test::Present | Test::Above(_) | Test::Below(_) => Vec::new(),
                Test::Absent | Test::NotEqual(_) | Test::NotIn(_) => return None,
            };
            Some((key.as_str(), values))
        })
    }

    /// Whether it has no requirements.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |values: &BTreeSet<String>| values.iter().map(String::as_str).collect::<Vec<_>>().join(",");
        for (position, (key, test)) in self.requirements.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "," })?;
            match test {
                Test::Present => write!(f, "{key}"),
                Test::Absent => write!(f, "!{key}"),
                Test::Equal(value) => write!(f, "{key}={value}"),
                Test::NotEqual(value) => write!(f, "{key}!={value}"),
                Test::In(values) => write!(f, "{key} in ({})", joined(values)),
                Test::NotIn(values) => write!(f, "{key} notin ({})", joined(values)),
                Test::Above(bound) => write!(f, "{key}>{bound}"),
                Test::Below(bound) => write!(f, "{key}<{bound}"),
            }?;
        }
        Ok(())
    }
}

impl FromStr for LabelSelector {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let tokens = tokens(text);
        if tokens.is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let parts = tokens.split(|&token| {
            in_set = token == "(" || in_set && token != ")";
            token == "," && !in_set
        });
        let mut requirements = parts.map(requirement).collect::<Result<Vec<_>, _>>().map_err(|cause| {
            Diagnostic::new(format!("invalid label selector {text:?}: {cause}"))
                .with_hint("a selector looks like `tier=front,env!=test,zone in (a,b),!canary`")
        })?;
        requirements.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(Self { requirements })
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for mut rest in text.split_ascii_whitespace() {
        while !rest.is_empty() {
            let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).map(|symbol| symbol.len());
            let length = symbol.or_else(|| rest.find(|c| "=!<>(),".contains(c))).unwrap_or(rest.len());
            tokens.push(&rest[..length]);
            rest = &rest[length..];
        }
    }
    tokens
}

fn requirement(tokens: &[&str]) -> Result<(String, Test), String> {
    let (key, test) = match tokens {
        [] => return Err("expected a requirement on each side of a comma".to_owned()),
        ["!", key] => (key, Test::Absent),
        [key] => (key, Test::Present),
        [key, "=" | "==", rest @ ..] => (key, Test::Equal(value(rest)?)),
        [key, "!=", rest @ ..] => (key, Test::NotEqual(value(rest)?)),
        [key, ">", rest @ ..] => (key, Test::Above(bound(rest)?)),
        [key, "<", rest @ ..] => (key, Test::Below(bound(rest)?)),
        [key, "in", "(", rest @ .., ")"] => (key, Test::In(values(rest)?)),
        [key, "notin", "(", rest @ .., ")"] => (key, Test::NotIn(values(rest)?)),
        [_, operator @ ("in" | "notin"), ..] => return Err(format!("`{operator}` needs values in parentheses")),
        ["!", ..] => return Err("`!` takes a key and nothing else".to_owned()),
        [key, ..] => return Err(format!("expected one of = == != in notin > < after {key:?}")),
    };
    if !is_key(key) {
        return Err(format!("{key:?} is not a valid label key"));
    }
    Ok(((*key).to_owned(), test))
}

fn values(tokens: &[&str]) -> Result<BTreeSet<String>, String> {
    tokens.split(|&token| token == ",").map(value).collect()
}

fn value(tokens: &[&str]) -> Result<String, String> {
    match tokens {
        [] => Ok(String::new()),
        [word] if is_name(word) => Ok((*word).to_owned()),
        _ => Err(format!("{:?} is not a valid label value", tokens.join(" "))),
    }
}

fn bound(tokens: &[&str]) -> Result<i64, String> {
    value(tokens)?.parse().map_err(|_| "`>` and `<` need a whole number".to_owned())
}

fn is_key(key: &str) -> bool {
    let is_domain_part = |part: &str| is_word(part, "-") && !part.contains(|c: char| c.is_ascii_uppercase());
    match key.split_once('/') {
        Some((domain, name)) => domain.len() <= 253 && domain.split('.').all(is_domain_part) && is_name(name),
        None => is_name(key),
    }
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, "-_.")
}

/// Letters and digits, with `inner` characters between them.
fn is_word(text: &str, inner: &str) -> bool {
    let is_outer = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_outer) && text.ends_with(is_outer) && text.chars().all(|c| is_outer(c) || inner.contains(c))
}
