//! Which updates a mutating webhook or admission policy sees.
//!
//! What cannot be evaluated here, such as a match condition, counts as a match.

use rk_client::discovery::Resource;
use serde_json::Value;

use crate::json;

pub(crate) const GROUP: &str = "admissionregistration.k8s.io";
pub(crate) const WEBHOOKS: &str = "MutatingWebhookConfiguration";
pub(crate) const POLICY: &str = "MutatingAdmissionPolicy";

/// An update as admission sees it.
pub(crate) struct Update<'a> {
    pub(crate) resource: &'a Resource,
    pub(crate) subresource: &'a str,
    pub(crate) name: &'a str,
    pub(crate) labels: &'a Value,
}

/// What one webhook or policy matches. A policy's bindings can only narrow that, so they are not read.
pub(crate) struct Mutator {
    rules: Vec<Value>,
    exclusions: Vec<Value>,
    /// Otherwise a rule also matches the other versions of its resources.
    is_exact: bool,
    object_selector: Value,
    pub(crate) namespace_selector: Value,
}

impl Mutator {
    pub(crate) fn all_in(object: &Value) -> Vec<Self> {
        let read = |matching: &Value, rules| Self {
            rules: json::items(matching, &[rules]).to_vec(),
            exclusions: json::items(matching, &["excludeResourceRules"]).to_vec(),
            is_exact: matching["matchPolicy"] == "Exact",
            object_selector: matching["objectSelector"].clone(),
            namespace_selector: matching["namespaceSelector"].clone(),
        };
        if object["kind"] == POLICY {
            return vec![read(&object["spec"]["matchConstraints"], "resourceRules")];
        }
        json::items(object, &["webhooks"]).iter().map(|webhook| read(webhook, "rules")).collect()
    }

    /// Whether it matches the update, leaving the namespace aside.
    pub(crate) fn takes(&self, update: &Update<'_>) -> bool {
        self.rules.iter().any(|rule| matches(rule, update, self.is_exact))
            && !self.exclusions.iter().any(|rule| matches(rule, update, true))
            && selects(&self.object_selector, &[update.labels])
    }
}

fn matches(rule: &Value, update: &Update<'_>, is_exact: bool) -> bool {
    let Resource { group, version, plural, namespaced, .. } = update.resource;
    let lists = |field, wanted: &str| json::items(rule, &[field]).iter().any(|it| it == "*" || it == wanted);
    let is_resource = |pattern: &str| {
        let (resource, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
        (resource == "*" || resource == plural) && (subresource == "*" || subresource == update.subresource)
    };
    // Events are the one resource that two groups serve.
    let is_equivalent = plural == "events" && (lists("apiGroups", "") || lists("apiGroups", "events.k8s.io"));
    let is_api = match is_exact {
        true => lists("apiGroups", group) && lists("apiVersions", version),
        false => lists("apiGroups", group) || is_equivalent,
    };
    let names = json::items(rule, &["resourceNames"]);
    is_api
        && lists("operations", "UPDATE")
        && json::items(rule, &["resources"]).iter().filter_map(Value::as_str).any(is_resource)
        && rule["scope"] != if *namespaced { "Cluster" } else { "Namespaced" }
        && (names.is_empty() || names.iter().any(|name| name == update.name))
}

/// Whether each requirement of a label selector holds for one of these sets of labels.
pub(crate) fn selects(selector: &Value, states: &[&Value]) -> bool {
    let has = |(key, value): (&String, &Value)| states.iter().any(|labels| labels.get(key) == Some(value));
    let holds = |expression: &Value| {
        states.iter().any(|labels| {
            let label = labels.get(json::text(expression, &["key"]));
            let is_listed = label.is_some_and(|label| json::items(expression, &["values"]).contains(label));
            match json::text(expression, &["operator"]) {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => label.is_some(),
                "DoesNotExist" => label.is_none(),
                _ => true,
            }
        })
    };
    json::entries(selector, &["matchLabels"]).all(has) && json::items(selector, &["matchExpressions"]).iter().all(holds)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Whether a webhook, and a policy, take an update of a Deployment once their rule and matching have these fields.
    fn takes(rule: &str, matching: &str) -> bool {
        let with = |mut base: Value, fields: &str| {
            let fields = rk_yaml::read_value(&format!("--- # fields\n{{{fields}}}")).unwrap();
            json::map_at(&mut base, &[]).extend(fields.as_object().unwrap().clone());
            base
        };
        let base = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["deployments"]});
        let rule = with(base, rule);
        let webhook = json!({"kind": WEBHOOKS, "webhooks": [with(json!({"rules": [rule]}), matching)]});
        let policy =
            json!({"kind": POLICY, "spec": {"matchConstraints": with(json!({"resourceRules": [rule]}), matching)}});
        let resource = rk_schemas::builtin("apps/v1", "Deployment").unwrap().into();
        let update = Update { resource: &resource, subresource: "", name: "shop", labels: &json!({"tier": "front"}) };
        let [by_webhook, by_policy] = [webhook, policy].map(|it| Mutator::all_in(&it)[0].takes(&update));
        assert_eq!(by_webhook, by_policy);
        by_webhook
    }

    #[test]
    fn rules_match_as_on_the_server() {
        for (rule, matching, expected) in [
            ("", "", true),
            ("operations: [CREATE, DELETE]", "", false),
            ("operations: ['*'], apiGroups: ['*'], resources: ['*']", "", true),
            ("apiGroups: ['']", "", false),
            ("resources: [deployments/status, pods]", "", false),
            ("resources: ['*/*']", "", true),
            ("resources: [deployments/*]", "", true),
            ("scope: Cluster", "", false),
            ("scope: Namespaced", "", true),
            ("apiVersions: [v1beta2]", "", true),
            ("apiVersions: [v1beta2]", "matchPolicy: Exact", false),
            ("resourceNames: [other]", "", false),
            ("", "objectSelector: {matchLabels: {tier: front}}", true),
            ("", "objectSelector: {matchLabels: {tier: back}}", false),
            ("", "objectSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [front]}]}", false),
            ("", "objectSelector: {matchExpressions: [{key: skip, operator: DoesNotExist}]}", true),
            ("", "matchConditions: [{name: never, expression: 'false'}]", true),
            (
                "",
                "excludeResourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: ['*'], resources: ['*']}]",
                false,
            ),
        ] {
            assert_eq!(takes(rule, matching), expected, "{rule} {matching}");
        }
    }
}
