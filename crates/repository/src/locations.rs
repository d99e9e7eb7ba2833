use std::path::{Path, PathBuf};

/// Where Helm keeps its settings and caches.
///
/// ```
/// let locations = rk_repository::Locations::from_environment().with_content_cache("/var/cache/charts");
/// assert_eq!(locations.content_cache().to_str(), Some("/var/cache/charts"));
/// ```
#[derive(Clone, Debug)]
pub struct Locations {
    config_home: PathBuf,
    cache_home: PathBuf,
    data_home: PathBuf,
    repository_config: PathBuf,
    repository_cache: PathBuf,
    registry_config: PathBuf,
    content_cache: PathBuf,
    docker_config: PathBuf,
    plugins: PathBuf,
}

macro_rules! places {
    ($($(#[$doc:meta])* $field:ident $(, $setter:ident)?;)*) => {$(
        $(#[$doc])*
        pub fn $field(&self) -> &Path {
            &self.$field
        }

        $(
            #[doc = concat!("Replaces [`", stringify!($field), "`](Self::", stringify!($field), ").")]
            #[must_use]
            pub fn $setter(self, path: impl Into<PathBuf>) -> Self {
                Self { $field: path.into(), ..self }
            }
        )?
    )*};
}

impl Locations {
    /// The places that the `HELM_*` and `XDG_*` variables name, or else the usual ones below the home folder.
    pub fn from_environment() -> Self {
        Self::find(None)
    }

    /// The same, as if `HELM_CONFIG_HOME` named `folder`.
    pub fn from_environment_with_config_home(folder: &Path) -> Self {
        Self::find(Some(folder))
    }

    fn find(config_home: Option<&Path>) -> Self {
        let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = std::env::home_dir().unwrap_or_default();
        let base = |kind: &str, on_linux: &str, on_mac: &str| {
            let usual = || home.join(if cfg!(target_os = "macos") { on_mac } else { on_linux });
            variable(&format!("HELM_{kind}_HOME"))
                .unwrap_or_else(|| variable(&format!("XDG_{kind}_HOME")).unwrap_or_else(usual).join("helm"))
        };
        let config_home = config_home.map_or_else(|| base("CONFIG", ".config", "Library/Preferences"), Path::to_owned);
        let cache_home = base("CACHE", ".cache", "Library/Caches");
        let data_home = base("DATA", ".local/share", "Library");
        let chosen = |name, base: &Path, usual| variable(name).unwrap_or_else(|| base.join(usual));
        Self {
            repository_config: chosen("HELM_REPOSITORY_CONFIG", &config_home, "repositories.yaml"),
            registry_config: chosen("HELM_REGISTRY_CONFIG", &config_home, "registry/config.json"),
            repository_cache: chosen("HELM_REPOSITORY_CACHE", &cache_home, "repository"),
            content_cache: chosen("HELM_CONTENT_CACHE", &cache_home, "content"),
            docker_config: chosen("DOCKER_CONFIG", &home, ".docker").join("config.json"),
            plugins: chosen("HELM_PLUGINS", &data_home, "plugins"),
            data_home,
            config_home,
            cache_home,
        }
    }

    places! {
        /// Helm's folder for settings.
        config_home;
        /// Helm's folder for caches.
        cache_home;
        /// Helm's folder for plugins and starters.
        data_home;
        /// The file that lists the repositories.
        repository_config, with_repository_config;
        /// The folder of their indexes.
        repository_cache, with_repository_cache;
        /// The file of the logins to registries.
        registry_config, with_registry_config;
        /// The folder of downloaded charts.
        content_cache, with_content_cache;
        /// Docker's file of logins, which is read where Helm's has none.
        docker_config, with_docker_config;
        /// The folder of the plugins, or several, joined as in `PATH`. New plugins go into the first.
        plugins, with_plugins;
    }
}
