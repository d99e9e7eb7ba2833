//! Where a lock is stored. In either place it is read and written in the form of a Lease.
//!
//! The requests go through a [`Collection`] and not `kube::Api`, because after a lost answer that finds out whether the
//! write had taken effect.

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Collection, Error, ErrorKind};

/// On every Lease that rk takes, so that those of a dead run can be found.
const LABEL: &str = "release.rk/lock";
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

    pub(super) async fn read(&self) -> Result<Option<Lease>, Error> {
        self.objects.get(&self.name).await?.map(|object| self.as_lease(&object)).transpose()
    }

    /// The other Leases that rk has taken in this namespace.
    pub(super) async fn neighbours(&self) -> Result<Vec<Lease>, Error> {
        let all = self.objects.list(LABEL).await?;
        all.iter().filter(|lease| lease["metadata"]["name"] != self.name).map(|lease| self.as_lease(lease)).collect()
    }

    /// Fails with a conflict if the lock is no longer as `lease` was read. One without a UID is new.
    pub(super) async fn write(&self, lease: &Lease) -> Result<Lease, Error> {
        if self.is_annotation {
            return self.annotate(lease, Some(json!(lease.spec.clone().unwrap_or_default()).to_string())).await;
        }
        let mut lease = lease.clone();
        lease.metadata.name = Some(self.name.clone());
        lease.metadata.labels = Some([(LABEL.to_owned(), "true".to_owned())].into());
        let written = match lease.metadata.uid {
            None => self.objects.create(&json!(lease), MANAGER).await?,
            Some(_) => self.objects.replace(&json!(lease), MANAGER).await?,
        };
        self.as_lease(&written)
    }

    pub(super) async fn remove(&self, lease: &Lease) -> Result<(), Error> {
        if self.is_annotation {
            self.annotate(lease, None).await.map(drop)
        } else {
            self.objects.delete(&json!(lease.metadata)).await
        }
    }

    async fn annotate(&self, lease: &Lease, text: Option<String>) -> Result<Lease, Error> {
        let metadata = json!({"resourceVersion": lease.metadata.resource_version, "annotations": {ANNOTATION: text}});
        self.as_lease(&self.objects.merge(&self.name, &json!({"metadata": metadata}), MANAGER).await?)
    }

    fn as_lease(&self, object: &Value) -> Result<Lease, Error> {
        if !self.is_annotation {
            let unreadable = |cause: serde_json::Error| {
                let message = format!("the server's answer about the Lease {} cannot be read: {cause}", self.name);
                Error::new(ErrorKind::Server, message).caused_by(cause)
            };
            return Lease::deserialize(object).map_err(unreadable);
        }
        let metadata = &object["metadata"];
        let resource_version = metadata["resourceVersion"].as_str().map(str::to_owned);
        // Anyone may edit an annotation. One that is no Lease's spec locks nothing.
        let spec =
            metadata["annotations"][ANNOTATION].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let spec = spec.and_then(|spec| LeaseSpec::deserialize(&spec).ok());
        Ok(Lease { metadata: ObjectMeta { resource_version, ..ObjectMeta::default() }, spec })
    }
}
