//! The Namespace and the CRD that come and go in a history, with all that they hold.

use serde_json::{Value, json};

use crate::support::{Api, Sandbox, eventually};

#[derive(Clone)]
pub(super) struct Containers {
    api: Api,
    home: String,
    namespace: String,
    group: String,
}

impl Containers {
    pub(super) fn of(sandbox: &Sandbox) -> Self {
        let home = sandbox.namespace().to_owned();
        Self { api: sandbox.api().clone(), namespace: format!("{home}-far"), group: format!("{home}.example"), home }
    }

    pub(super) fn namespace(&self) -> &str {
        &self.namespace
    }

    fn paths(&self) -> [String; 2] {
        let crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
        [format!("/api/v1/namespaces/{}", self.namespace), format!("{crds}/widgets.{}", self.group)]
    }

    /// A collection in the Namespace, and an object for it.
    pub(super) fn in_namespace(&self) -> (String, Value) {
        let metadata = json!({"name": "inside", "namespace": self.namespace});
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
        (format!("/api/v1/namespaces/{}/configmaps", self.namespace), object)
    }

    /// A collection of the CRD's kind, and an object for it.
    pub(super) fn of_crd(&self) -> (String, Value) {
        let object = json!({"apiVersion": format!("{}/v1", self.group), "kind": "Widget", "metadata": {"name": "own"}});
        (format!("/apis/{}/v1/namespaces/{}/widgets", self.group, self.home), object)
    }

    pub(super) fn namespace_manifests(&self) -> [Value; 2] {
        [json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}), self.in_namespace().1]
    }

    pub(super) fn crd_manifest(&self) -> Value {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let versions = json!([{"name": "v1", "served": true, "storage": true, "schema": schema}]);
        let names = json!({"kind": "Widget", "plural": "widgets"});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("widgets.{}", self.group)},
            "spec": {"group": self.group, "scope": "Namespaced", "names": names, "versions": versions},
        })
    }

    fn is_being_deleted(&self, path: &str) -> bool {
        self.api.read(path).unwrap().ok().is_ok_and(|it| it["metadata"]["deletionTimestamp"].is_string())
    }

    pub(super) fn are_steady(&self) -> bool {
        !self.paths().iter().any(|path| self.is_being_deleted(path))
    }

    /// Does the work of the namespace controller, so that a wrong delete really loses objects.
    pub(super) fn empty_if_deleted(&self) {
        let [namespace, _] = self.paths();
        if self.is_being_deleted(&namespace) {
            self.api.delete(&self.in_namespace().0).unwrap();
            let mut object = self.api.get(&namespace).unwrap();
            object["spec"]["finalizers"] = json!([]);
            self.api.put(&format!("{namespace}/finalize"), &object).unwrap();
        }
    }

    pub(super) fn await_deletions(&self) {
        eventually("what was deleted is gone", || {
            self.empty_if_deleted();
            self.are_steady()
        });
    }

    /// Each CRD that is left slows the server down.
    pub(super) fn remove_crd(&self) {
        self.api.delete(&self.paths()[1]).unwrap();
    }
}
