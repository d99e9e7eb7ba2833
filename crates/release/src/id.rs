//! Which release something is about, and where its revisions are stored.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};

/// Where records are kept. It parses from the values of `HELM_DRIVER`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Driver {
    /// In Secrets.
    #[default]
    Secret,
    /// In ConfigMaps, where anyone who may read those sees the release's Secrets.
    ConfigMap,
}

impl Driver {
    pub(crate) fn kind(self) -> &'static str {
        match self {
            Self::Secret => "Secret",
            Self::ConfigMap => "ConfigMap",
        }
    }
}

impl FromStr for Driver {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "" | "secret" | "secrets" => Ok(Self::Secret),
            "configmap" | "configmaps" => Ok(Self::ConfigMap),
            _ => Err(Error::new(ErrorKind::Input, "rk keeps releases only in secret or configmap")),
        }
    }
}

/// A release, wherever it is. It is stored in this form, and displays as `NAMESPACE/NAME`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct ReleaseId {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) driver: Driver,
}

impl ReleaseId {
    pub(crate) fn new(name: &str, namespace: &str, driver: Driver) -> Result<Self> {
        check_name(name)?;
        Ok(Self { name: name.into(), namespace: namespace.into(), driver })
    }

    /// The release that this one knows as `NAME` or `NAMESPACE/NAME`.
    pub(crate) fn resolve(&self, named: &str) -> Result<Self> {
        let (namespace, name) = named.split_once('/').unwrap_or((&self.namespace, named));
        Self::new(name, namespace, self.driver)
    }

    /// The release as the gate knows it.
    pub(crate) fn owner(&self) -> rk_apply::Owner {
        rk_apply::Owner::release(&self.name, &self.namespace)
    }

    pub(crate) fn lease_name(&self) -> String {
        format!("rk.release.{}", self.name)
    }

    pub(crate) fn not_found(&self) -> Error {
        let Self { name, namespace, .. } = self;
        Error::new(ErrorKind::NotFound, format!("release: not found: there is no {name:?} in {namespace}"))
    }
}

/// The driver does not count, since two releases of one name would own the same objects and the same Lease.
impl PartialEq for ReleaseId {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.namespace) == (&other.name, &other.namespace)
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// A name goes into label selectors and URLs, so one that was read from the cluster is checked too.
pub(crate) fn check_name(name: &str) -> Result<()> {
    rk_chart::Release::new(name, "")?;
    Ok(())
}
