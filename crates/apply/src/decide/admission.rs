//! Whether a mutating webhook or admission policy may change an object in a write that changes nothing by itself.
//!
//! What cannot be read or evaluated here, such as a match condition, counts as covering the object.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::OnceCell;

use crate::api::{Address, Fault, Filter};
use crate::discovery::{DiscoveryError, Resource};
use crate::input::{Manifest, Manifests};
use crate::json;
use crate::run::Run;
use crate::target::Target;
use crate::transport::lock;
use rk_core::split_api_version;

const GROUP: &str = "admissionregistration.k8s.io";
const WEBHOOKS: &str = "MutatingWebhookConfiguration";
const POLICY: &str = "MutatingAdmissionPolicy";
const LABELS: [&str; 2] = ["metadata", "labels"];

/// `None` if they cannot be read.
type Labels = Option<Value>;

/// The mutating webhooks and policies of one run. The cluster is asked once, when the first write turns out idle.
pub(crate) struct Mutators {
    incoming: Vec<Mutator>,
    incoming_namespaces: Vec<Manifest>,
    /// `None` if they cannot be listed.
    live: OnceCell<Option<Vec<Mutator>>>,
    namespaces: Mutex<HashMap<String, Arc<OnceCell<Labels>>>>,
}

impl Mutators {
    pub(crate) fn of(manifests: &Manifests) -> Self {
        let (mut incoming, mut incoming_namespaces) = (Vec::new(), Vec::new());
        for manifest in manifests.iter() {
            match (split_api_version(manifest.api_version()).0, manifest.kind()) {
                (GROUP, WEBHOOKS | POLICY) => incoming.extend(Mutator::all_in(manifest.value())),
                ("", "Namespace") => incoming_namespaces.push(manifest.clone()),
                _ => {}
            }
        }
        Self { incoming, incoming_namespaces, live: OnceCell::new(), namespaces: Mutex::default() }
    }

    /// Whether any of them may see an update of `live`.
    pub(super) async fn may_cover(&self, run: &Run, target: &Target, live: &Value) -> bool {
        // Boxed, so that the many callers who find the answer here do not each carry room for the requests.
        let listed = self.live.get_or_init(|| Box::pin(async { list(run).await.ok() })).await;
        let Some(listed) = listed else { return true };
        let update = Update {
            resource: &target.resource,
            subresource: run.options.strategy.subresource.as_deref().unwrap_or_default(),
            name: target.id.name(),
            labels: json::at(live, &LABELS),
        };
        for mutator in listed.iter().chain(&self.incoming).filter(|mutator| mutator.takes(&update)) {
            let selector = &mutator.namespace_selector;
            let is_selected = match target.id.namespace() {
                // An empty selector needs no look at the Namespace.
                _ if selects(selector, &[]) => true,
                Some(namespace) => self.may_select(run, selector, namespace).await,
                None => !target.id.is_namespace() || selects(selector, &[update.labels]),
            };
            if is_selected {
                return true;
            }
        }
        false
    }

    async fn may_select(&self, run: &Run, selector: &Value, namespace: &str) -> bool {
        let cell = Arc::clone(lock(&self.namespaces).entry(namespace.into()).or_default());
        let Some(labels) = cell.get_or_init(|| Box::pin(labels_of(run, namespace))).await else { return true };
        // This run may relabel the Namespace before it writes the object.
        let incoming = self.incoming_namespaces.iter().filter(|it| it.name() == Some(namespace));
        let states: Vec<_> = incoming.map(|it| json::at(it.value(), &LABELS)).chain([labels]).collect();
        selects(selector, &states)
    }
}

async fn list(run: &Run) -> Result<Vec<Mutator>, Fault> {
    // A warning about these kinds is not about the user's objects.
    let api = run.api.apart();
    let webhooks = async {
        let resource = run.discovery.resolve(&format!("{GROUP}/v1"), WEBHOOKS).await?;
        Ok(api.list(&Filter::all(&resource, None)).await?.items)
    };
    let policies = async {
        match run.discovery.preferred(GROUP, POLICY).await {
            Ok(resource) => Ok(api.list(&Filter::all(&resource, None)).await?.items),
            Err(DiscoveryError::NotServed { .. }) => Ok(Vec::new()),
            Err(error) => Err(Fault::from(error)),
        }
    };
    let (webhooks, policies) = futures::try_join!(webhooks, policies)?;
    let mut mutators = Vec::new();
    for live in webhooks.iter().chain(&policies) {
        mutators.extend(Mutator::all_in(&live.without_managed_fields()?));
    }
    Ok(mutators)
}

async fn labels_of(run: &Run, name: &str) -> Labels {
    let resource = run.discovery.resolve("v1", "Namespace").await.ok()?;
    let namespace = run.api.apart().get(Address { resource: &resource, namespace: None, name }).await.ok()??;
    Some(namespace.metadata().ok()?["labels"].clone())
}

/// An update as admission sees it.
struct Update<'a> {
    resource: &'a Resource,
    subresource: &'a str,
    name: &'a str,
    labels: &'a Value,
}

/// What one webhook or policy matches. A policy's bindings can only narrow that, so they are not read.
struct Mutator {
    rules: Vec<Value>,
    exclusions: Vec<Value>,
    /// Otherwise a rule also matches the other versions of its resources.
    is_exact: bool,
    object_selector: Value,
    namespace_selector: Value,
}

impl Mutator {
    fn all_in(object: &Value) -> Vec<Self> {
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
    fn takes(&self, update: &Update<'_>) -> bool {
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
fn selects(selector: &Value, states: &[&Value]) -> bool {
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
