//! The global flags that say where repositories, logins and downloads are kept.

use std::path::PathBuf;

use clap::Args;
use rk_repository::Locations;

#[derive(Args, Clone)]
pub(in crate::chart) struct LocationFlags {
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
    pub(in crate::chart) fn resolve(&self) -> Locations {
        let locations = Locations::from_environment();
        let locations = self.repository_config.iter().fold(locations, Locations::with_repository_config);
        let locations = self.repository_cache.iter().fold(locations, Locations::with_repository_cache);
        let locations = self.registry_config.iter().fold(locations, Locations::with_registry_config);
        self.content_cache.iter().fold(locations, Locations::with_content_cache)
    }
}
