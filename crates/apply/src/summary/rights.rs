//! What a Role or ClusterRole allows after a change, and did not before.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::model::Effect;
use crate::{ObjectId, json};

/// A rule with more combinations of group, resource and verb is told whole, without a look at what is new in it.
const MOST_COMBINATIONS: usize = 10_000;

pub(super) fn gained(id: &ObjectId, before: &Value, after: &Value) -> Vec<Effect> {
    if !matches!(id.group_kind(), ("rbac.authorization.k8s.io", "Role" | "ClusterRole")) {
        return Vec::new();
    }
    let old = json::items(before, &["rules"]);
    let known: HashSet<_> = old.iter().collect();
    let old: Vec<_> = old.iter().map(Rule::of).collect();
    let new = json::items(after, &["rules"]).iter().filter(|rule| !known.contains(rule));
    new.flat_map(|rule| Rule::of(rule).beyond(&old)).collect()
}

struct Rule<'v> {
    verbs: Vec<&'v str>,
    groups: Vec<&'v str>,
    resources: Vec<&'v str>,
    names: Vec<&'v str>,
    urls: Vec<&'v str>,
}

impl<'v> Rule<'v> {
    fn of(rule: &'v Value) -> Self {
        let [verbs, groups, resources, names, urls] =
            ["verbs", "apiGroups", "resources", "resourceNames", "nonResourceURLs"]
                .map(|key| json::items(rule, &[key]).iter().filter_map(Value::as_str).collect::<Vec<_>>());
        Self { verbs, groups, resources, names, urls }
    }

    fn beyond(&self, old: &[Rule<'_>]) -> Vec<Effect> {
        let owned = |words: &[&str]| words.iter().map(ToString::to_string).collect::<Vec<_>>();
        let grant =
            |verbs: &[&str], resources| Effect::Grant { verbs: owned(verbs), resources, names: owned(&self.names) };
        let targets = self.groups.len().saturating_mul(self.resources.len()).saturating_add(self.urls.len());
        if targets.saturating_mul(self.verbs.len().max(1)) > MOST_COMBINATIONS {
            return vec![grant(&self.verbs, owned(&[&self.resources[..], &self.urls[..]].concat()))];
        }

        let mut by_verbs: BTreeMap<Vec<&str>, Vec<String>> = BTreeMap::new();
        let mut note = |target: String, covers: &dyn Fn(&Rule<'_>) -> bool| {
            let is_new = |verb: &&str| !old.iter().any(|rule| has(&rule.verbs, verb) && covers(rule));
            by_verbs.entry(self.verbs.iter().copied().filter(is_new).collect()).or_default().push(target);
        };
        for group in &self.groups {
            for resource in &self.resources {
                let target = match (resource.split_once('/'), group.is_empty()) {
                    (_, true) => resource.to_string(),
                    (Some((resource, subresource)), _) => format!("{resource}.{group}/{subresource}"),
                    (None, _) => format!("{resource}.{group}"),
                };
                note(target, &|rule| rule.covers(group, resource, &self.names));
            }
        }
        for url in &self.urls {
            let matches = |it: &&str| it == url || it.strip_suffix('*').is_some_and(|start| url.starts_with(start));
            note(url.to_string(), &|rule| rule.urls.iter().any(matches));
        }
        let gains = by_verbs.into_iter().filter(|(verbs, _)| !verbs.is_empty());
        gains.map(|(verbs, resources)| grant(&verbs, resources)).collect()
    }

    fn covers(&self, group: &str, resource: &str, names: &[&str]) -> bool {
        let has_names = self.names.is_empty() || (!names.is_empty() && names.iter().all(|it| self.names.contains(it)));
        has(&self.groups, group) && has(&self.resources, resource) && has_names
    }
}

fn has(words: &[&str], word: &str) -> bool {
    words.iter().any(|it| *it == "*" || *it == word)
}
