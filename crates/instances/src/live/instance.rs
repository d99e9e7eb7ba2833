//! The instances that exist.

use serde_json::Value;

use super::{Live, cluster_of_set, is_ready, is_terminating};
use crate::json::{items, text};
use crate::{labels, stateful_set};

/// One instance, whether or not it has a Pod at the moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    name: String,
    namespace: String,
    cluster: String,
    component: String,
    template: Option<String>,
    node: Option<String>,
    is_ready: bool,
    status: String,
}

impl Instance {
    /// Its Pod's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Its cluster's name.
    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// Its component's name.
    pub fn component(&self) -> &str {
        &self.component
    }

    /// Its template's name; `None` for the default Pod.
    pub fn template(&self) -> Option<&str> {
        self.template.as_deref()
    }

    /// The node that its Pod is on.
    pub fn node(&self) -> Option<&str> {
        self.node.as_deref()
    }

    /// Whether its Pod is ready.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// One word for people: the Pod's phase, why a container waits, `Terminating`, or `Missing`.
    pub fn status(&self) -> &str {
        &self.status
    }
}

impl Live {
    /// The instances of every cluster, by StatefulSet and ordinal.
    pub fn instances(&self) -> Vec<Instance> {
        let mut instances = Vec::new();
        for (set, cluster) in self.sets.values().filter_map(|set| Some((set, cluster_of_set(set)?))) {
            for name in self.ordinals(set).into_iter().map(|ordinal| stateful_set::pod_name(set, ordinal)) {
                let pod = self.pod(&name);
                instances.push(Instance {
                    namespace: text(&set["metadata"]["namespace"]).into(),
                    cluster: cluster.into(),
                    component: labels::label(set, labels::COMPONENT).into(),
                    template: Some(labels::label(set, labels::TEMPLATE)).filter(|it| !it.is_empty()).map(Into::into),
                    node: pod.and_then(|pod| pod["spec"]["nodeName"].as_str()).map(Into::into),
                    is_ready: pod.is_some_and(is_ready),
                    status: pod.map_or("Missing", status).into(),
                    name,
                });
            }
        }
        instances
    }
}

fn status(pod: &Value) -> &str {
    if is_terminating(pod) {
        return "Terminating";
    }
    let mut containers = ["initContainerStatuses", "containerStatuses"].iter().flat_map(|it| items(&pod["status"][it]));
    let waiting = containers.find_map(|container| container["state"]["waiting"]["reason"].as_str());
    waiting.or(pod["status"]["phase"].as_str()).unwrap_or("Pending")
}
