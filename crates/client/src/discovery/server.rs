//! What a server says about itself.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde::Deserialize;

use super::documents::{self, GroupVersion};
use super::{Discovery, DiscoveryError};
use crate::transport::Url;
use rk_core::api_version;

/// A server's version, and the kinds that it served when it was asked.
#[derive(Clone)]
pub struct Server {
    version: Version,
    /// In the server's order of preference.
    served: Vec<Arc<GroupVersion>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    git_version: String,
    major: String,
    minor: String,
}

impl Discovery {
    /// Asks the server for its version and the kinds that it serves.
    pub async fn server(&self) -> Result<Server, DiscoveryError> {
        let url = Url::root().segment("version");
        let (body, catalog) =
            futures::try_join!(documents::fetch(&self.connection, &url, "application/json"), self.catalog())?;
        Ok(Server { version: documents::decode(&url, &body)?, served: catalog.0 })
    }
}

impl Server {
    /// Its version, such as `v1.34.3`.
    pub fn version(&self) -> &str {
        &self.version.git_version
    }

    /// Its major and minor version as it spells them, which for a hosted cluster may be `1` and `34+`.
    pub fn major_minor(&self) -> (&str, &str) {
        (&self.version.major, &self.version.minor)
    }

    /// The API version and name of each kind that objects are stored as, the preferred version first.
    pub fn kinds(&self) -> impl Iterator<Item = (String, &str)> {
        let entries = self.served.iter().flat_map(|served| &served.entries);
        entries.map(|entry| (entry.resource.api_version(), entry.resource.kind.as_str()))
    }

    /// Each API version, such as `apps/v1`, and each kind in it, such as `apps/v1/Deployment` and `apps/v1/Scale`.
    pub fn apis(&self) -> BTreeSet<String> {
        let mut apis = BTreeSet::new();
        for served in self.served.iter().filter(|served| served.available) {
            let prefix = api_version(&served.group, &served.version);
            let kinds = served.entries.iter().map(|entry| &entry.resource.kind).chain(&served.subresource_kinds);
            apis.extend(kinds.map(|kind| format!("{prefix}/{kind}")));
            apis.insert(prefix);
        }
        apis
    }

    /// The API versions whose own server does not answer, so that their kinds are unknown.
    pub fn unavailable(&self) -> impl Iterator<Item = String> {
        self.served.iter().filter(|served| !served.available).map(|served| api_version(&served.group, &served.version))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("version", &self.version()).finish_non_exhaustive()
    }
}
