//! The webhooks and aggregated APIs that an input installs, and the refusals that last only until those are up.

use rk_core::{Hint, Remedy, hint};
use serde_json::Value;

use crate::{Error, ErrorKind, ObjectId, json};

/// Something that the API server calls, and that the input registers.
pub(crate) struct Backend {
    role: Role,
    /// The reference to its Service; null for one that is called by URL.
    service: Value,
}

enum Role {
    /// With the webhook's name.
    Admission(String),
    /// With the group and kind that it converts.
    Conversion(String, String),
    /// With the API version that it serves.
    Api(String),
}

impl Backend {
    /// Those that a webhook configuration, a CRD or an APIService registers.
    pub(crate) fn all_in(object: &Value) -> Vec<Self> {
        let (spec, text) = (&object["spec"], |path: &[&str]| json::text(object, path).to_owned());
        let mut found = Vec::new();
        for webhook in json::items(object, &["webhooks"]) {
            let role = Role::Admission(json::text(webhook, &["name"]).into());
            found.push(Self { role, service: webhook["clientConfig"]["service"].clone() });
        }
        if spec["conversion"]["strategy"] == "Webhook" {
            let role = Role::Conversion(text(&["spec", "group"]), text(&["spec", "names", "kind"]));
            found.push(Self { role, service: spec["conversion"]["webhook"]["clientConfig"]["service"].clone() });
        }
        if spec["service"].is_object() {
            let role = Role::Api(rk_core::api_version(&text(&["spec", "group"]), &text(&["spec", "version"])));
            found.push(Self { role, service: spec["service"].clone() });
        }
        found
    }

    /// Whether the object failed because this could not be reached.
    pub(crate) fn explains(&self, id: &ObjectId, error: &Error) -> bool {
        let message = error.diagnostic().message();
        match &self.role {
            Role::Admission(name) => message.contains(&format!("failed calling webhook {name:?}")),
            Role::Conversion(group, kind) => id.group_kind() == (group, kind) && message.contains("conversion webhook"),
            Role::Api(version) => {
                id.api_version() == *version && matches!(error.kind(), ErrorKind::UnknownKind | ErrorKind::Server)
            }
        }
    }

    /// For a run that does not wait.
    pub(crate) fn hint(&self) -> Hint {
        let what = if matches!(self.role, Role::Api(_)) { "API" } else { "webhook" };
        let cause = format!("this same run installs that {what}, and it is not up yet: pass ");
        hint![cause, Remedy::WaitUntilReady, " to send the object again once it is"]
    }

    pub(crate) fn is_service(&self, id: &ObjectId) -> bool {
        id.group_kind() == ("", "Service")
            && self.service["name"] == id.name()
            && self.service["namespace"].as_str() == id.namespace()
    }
}

/// Whether the Service leads to the workload's Pods.
pub(crate) fn selects(service: &Value, workload: &Value) -> bool {
    let pod = if workload["kind"] == "Pod" { workload } else { &workload["spec"]["template"] };
    let mut selector = json::entries(service, &["spec", "selector"]).peekable();
    selector.peek().is_some() && selector.all(|(key, value)| pod["metadata"]["labels"][key] == *value)
}
