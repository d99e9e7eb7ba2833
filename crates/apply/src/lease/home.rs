//! Where a lock is stored. In either place it is read and written in the form of a Lease.

use serde_json::{Value, json};

use crate::{Collection, Error};

/// On every Lease that rk takes, so that those of a dead run can be found.
pub(super) const LABEL: &str = "release.rk/lock";
/// Holds a Lease's `spec` as JSON.
const ANNOTATION: &str = "apply.rk/lock.v1";
const MANAGER: &str = "rk";

#[derive(Clone)]
pub(crate) struct Home {
    pub(super) objects: Collection,
    pub(super) name: String,
    /// The lock is an annotation on an object that exists, and needs no rights beyond those on that object.
    pub(super) is_annotation: bool,
}

impl Home {
    pub(crate) fn lease(leases: Collection, name: &str) -> Self {
        Self { objects: leases.unfenced(), name: name.into(), is_annotation: false }
    }

    pub(crate) fn annotation(objects: Collection, name: &str) -> Self {
        Self { objects: objects.unfenced(), name: name.into(), is_annotation: true }
    }

    /// The same place, for requests that must not wait behind others.
    pub(super) fn urgent(&self) -> Self {
        Self { objects: self.objects.clone().urgent(), ..self.clone() }
    }

    pub(super) async fn read(&self) -> Result<Option<Value>, Error> {
        Ok(self.objects.get(&self.name).await?.map(|object| self.as_lease(object)))
    }

    /// Fails with a conflict if the lock is no longer as `lease` was read. One without a UID is new.
    pub(super) async fn write(&self, lease: &Value) -> Result<Value, Error> {
        if self.is_annotation {
            return self.annotate(lease, lease["spec"].to_string().into()).await;
        }
        let mut lease = json!({
            "apiVersion": "coordination.k8s.io/v1", "kind": "Lease",
            "metadata": lease["metadata"], "spec": lease["spec"],
        });
        lease["metadata"]["name"] = self.name.as_str().into();
        lease["metadata"]["labels"] = json!({LABEL: "true"});
        match lease["metadata"]["uid"].is_null() {
            true => self.objects.create(&lease, MANAGER).await,
            false => self.objects.replace(&lease, MANAGER).await,
        }
    }

    pub(super) async fn remove(&self, lease: &Value) -> Result<(), Error> {
        match self.is_annotation {
            true => self.annotate(lease, Value::Null).await.map(drop),
            false => self.objects.delete(&lease["metadata"]).await,
        }
    }

    async fn annotate(&self, lease: &Value, text: Value) -> Result<Value, Error> {
        let metadata =
            json!({"resourceVersion": lease["metadata"]["resourceVersion"], "annotations": {ANNOTATION: text}});
        Ok(self.as_lease(self.objects.merge(&self.name, &json!({"metadata": metadata}), MANAGER).await?))
    }

    fn as_lease(&self, object: Value) -> Value {
        if !self.is_annotation {
            return object;
        }
        let text = object["metadata"]["annotations"][ANNOTATION].as_str().unwrap_or_default();
        let spec: serde_json::Map<_, _> = serde_json::from_str(text).unwrap_or_default();
        json!({"metadata": object["metadata"], "spec": spec})
    }
}
