//! The table of popular kinds for which the conventions are not enough.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::rule::Rule;

const TABLE: &str = include_str!("kinds.txt");

pub(super) enum Known {
    /// Whatever its CRD declares, no status need ever come.
    Silent,
    /// It is ready when one of the first rules holds, and has failed when one of the others does.
    Stated { ready: Vec<Rule>, failed: Vec<Rule> },
}

static KINDS: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
    let mut kinds = HashMap::new();
    for (group, names, rule) in rows() {
        for name in names.split(',') {
            let known = kinds.entry(format!("{name}.{group}")).or_insert_with(|| match rule {
                "silent" => Known::Silent,
                _ => Known::Stated { ready: Vec::new(), failed: Vec::new() },
            });
            if let Known::Stated { ready, failed } = known {
                match rule.strip_prefix("failed:") {
                    Some(rule) => failed.extend(rule.parse().ok()),
                    None => ready.extend(rule.parse().ok()),
                }
            }
        }
    }
    kinds
});

fn lines() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn rows() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    lines().map(str::split_whitespace).filter_map(|mut words| Some((words.next()?, words.next()?, words.next()?)))
}

pub(super) fn find((group, kind): (&str, &str)) -> Option<&'static Known> {
    // Every provider of Crossplane defines these in a group of its own, with conditions that it never sets.
    if kind.ends_with("ProviderConfig") {
        return Some(&Known::Silent);
    }
    KINDS.get(&format!("{kind}.{group}")).or_else(|| KINDS.get(&format!("*.{group}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_a_group_its_kinds_and_a_rule() {
        assert_eq!(lines().find(|line| line.split_whitespace().count() != 3), None);
        for (_, _, rule) in rows().filter(|(.., rule)| *rule != "silent") {
            rule.trim_start_matches("failed:").parse::<Rule>().unwrap();
        }
    }
}
