//! The global flags that say where repositories, logins and downloads are kept.

use std::path::PathBuf;

use clap::Args;
use rk_repository::Locations;

#[derive(Args, Clone)]
pub(super) struct LocationFlags {
    /// The list of repositories [default: HELM_REPOSITORY_CONFIG, or ~/.config/helm/repositories.yaml]
    #[arg(long, global = true, value_name = "FILE")]
    repository_config: Option<PathBuf>,

    /// Where their indexes are kept [default: HELM_REPOSITORY_CACHE, or ~/.cache/helm/repository]
    #[arg(long, global = true, value_name = "FOLDER")]
    repository_cache: Option<PathBuf>,

    /// The logins to registries [default: HELM_REGISTRY_CONFIG, or ~/.config/helm/registry/config.json]
    #[arg(long, global = true, value_name = "FILE")]
    registry_config: Option<PathBuf>,

    /// Where downloaded charts are kept [default: HELM_CONTENT_CACHE, or ~/.cache/helm/content]
    #[arg(long, global = true, value_name = "FOLDER")]
    content_cache: Option<PathBuf>,
}

impl LocationFlags {
    pub(super) fn resolve(&self) -> Locations {
        let mut locations = Locations::from_environment();
        if let Some(path) = &self.repository_config {
            locations = locations.with_repository_config(path);
        }
        if let Some(path) = &self.repository_cache {
            locations = locations.with_repository_cache(path);
        }
        if let Some(path) = &self.registry_config {
            locations = locations.with_registry_config(path);
        }
        if let Some(path) = &self.content_cache {
            locations = locations.with_content_cache(path);
        }
        locations
    }
}
