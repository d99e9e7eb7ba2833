//! The kinds that a namespace can hold.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Discovery, DiscoveryError, Resource};

impl Discovery {
    /// Each at its preferred version. It fails if an API that may store objects is unavailable.
    pub async fn stored_in_namespaces(&self) -> Result<Vec<Arc<Resource>>, DiscoveryError> {
        let catalog = self.catalog().await?;
        // The metrics APIs are often down, and store nothing.
        if let Some(down) = catalog.unavailable().find(|served| !served.group.ends_with("metrics.k8s.io")) {
            return Err(DiscoveryError::unavailable(&down.group, &down.version));
        }
        let mut seen = HashSet::new();
        let entries = catalog.0.iter().filter(|served| served.available).flat_map(|served| &served.entries);
        let resources = entries.filter(|entry| entry.is_stored && entry.resource.namespaced).map(|it| &it.resource);
        Ok(resources.filter(|resource| seen.insert((&resource.group, &resource.kind))).cloned().collect())
    }
}
