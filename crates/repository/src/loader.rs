//! From what a user calls a chart, be it a folder, an archive or a name in a repository, to the chart.

use std::fmt;
use std::path::PathBuf;

use rk_chart::Chart;
use rk_template::Constraint;

use crate::{Access, Client, Dependencies, Error, Keyring, Wanted};

/// A chart to load, from wherever its reference leads. A path that exists wins over `REPOSITORY/NAME`, as in Helm.
///
/// ```no_run
/// use rk_repository::{Client, Loader, Locations};
///
/// let client = Client::new(Locations::from_environment());
/// let (chart, warnings) = Loader::new("charts/shop").update_dependencies(true).load(&client)?;
/// # Ok::<(), rk_repository::LoadError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Loader {
    path: Option<PathBuf>,
    wanted: Wanted,
    names_repository: bool,
    update_dependencies: bool,
}

/// Something odd about the chart that a [`Loader`] gave, beside the chart's own [warnings](Chart::warnings).
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadWarning {
    /// This subchart is left out, since it is outside its dependency's range and another version is inside it.
    ///
    /// An update deletes old archives, but no folder, which may hold someone's work.
    ReplacedSubchart(Box<Chart>),
    /// The chart's version is not in the range that was asked for. A path or a URL leaves no choice of version.
    VersionOutOfRange,
}

/// Why a [`Loader`] gave no chart.
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadError {
    /// The reference can only be a path, and nothing is there.
    NoSuchPath(String),
    /// The folder or archive on this machine is not a valid chart.
    Chart(rk_chart::Error),
    /// The chart could not be fetched, or not be verified.
    Fetch(Error),
    /// Its dependencies could not be updated.
    Dependencies(Error),
}

impl Loader {
    /// A folder, a `.tgz`, or any reference that [`Wanted::new`] takes.
    pub fn new(reference: impl Into<PathBuf>) -> Self {
        let reference = reference.into();
        let wanted = Wanted::new(reference.to_string_lossy());
        let path = reference.exists().then_some(reference);
        Self { path, wanted, names_repository: false, update_dependencies: false }
    }

    /// Takes this version, or the newest in this range.
    #[must_use]
    pub fn version(self, range: impl AsRef<str>) -> Self {
        Self { wanted: self.wanted.version(range), ..self }
    }

    /// Without a version, takes the newest even if it is a pre-release.
    #[must_use]
    pub fn prereleases(self, prereleases: bool) -> Self {
        Self { wanted: self.wanted.prereleases(prereleases), ..self }
    }

    /// Takes the reference for a name in the repository at this URL, and never for a path. An empty URL changes nothing.
    #[must_use]
    pub fn repository(self, url: &str) -> Self {
        if url.is_empty() {
            return self;
        }
        Self { path: None, wanted: self.wanted.repository(url), names_repository: true, ..self }
    }

    /// Sets the login and the certificates, for the chart or for its dependencies.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { wanted: self.wanted.access(access), ..self }
    }

    /// Refuses the chart unless a key of this keyring has signed it. A folder is then always refused.
    #[must_use]
    pub fn verify(self, keyring: Keyring) -> Self {
        Self { wanted: self.wanted.verify(keyring), ..self }
    }

    /// Whether to fetch a folder's dependencies first, if some are missing or outside their range.
    #[must_use]
    pub fn update_dependencies(self, update_dependencies: bool) -> Self {
        Self { update_dependencies, ..self }
    }

    /// Whether loading may need a server, and so a login.
    pub fn may_connect(&self) -> bool {
        self.path.is_none() || self.update_dependencies
    }

    /// Reads or fetches the chart.
    pub fn load(&self, client: &Client) -> Result<(Chart, Vec<LoadWarning>), LoadError> {
        let mut chart = self.read(client)?;
        let mut warnings = Vec::new();
        if self.update_dependencies {
            if let Some(folder) = &self.path
                && folder.is_dir()
                && chart.needs_dependency_update()
            {
                // The login is for the chart's own host, so it must not follow a dependency's index to another.
                let access = self.wanted.access.clone().pass_credentials(false);
                Dependencies::of(folder).access(access).update(client).map_err(LoadError::Dependencies)?;
                chart = self.read(client)?;
            }
            let replaced = chart.remove_replaced_dependencies();
            warnings.extend(replaced.into_iter().map(|subchart| LoadWarning::ReplacedSubchart(subchart.into())));
        }
        if !self.wanted.version.is_empty() && !is_in_range(&chart, &self.wanted.version) {
            warnings.push(LoadWarning::VersionOutOfRange);
        }
        Ok((chart, warnings))
    }

    fn read(&self, client: &Client) -> Result<Chart, LoadError> {
        if let Some(path) = &self.path {
            let Some(keyring) = &self.wanted.checks.keyring else { return Chart::load(path).map_err(LoadError::Chart) };
            let (archive, _) = keyring.read_verified(path).map_err(LoadError::Fetch)?;
            return Chart::from_archive(&path.to_string_lossy(), archive.as_slice()).map_err(LoadError::Chart);
        }
        let reference = &self.wanted.reference;
        let can_only_be_path = reference.starts_with(['/', '.']) || !reference.contains('/');
        if can_only_be_path && !self.names_repository {
            return Err(LoadError::NoSuchPath(reference.clone()));
        }
        client.fetch(&self.wanted).and_then(|archive| archive.load()).map_err(LoadError::Fetch)
    }
}

fn is_in_range(chart: &Chart, range: &str) -> bool {
    match (range.parse::<Constraint>(), chart.metadata().version().parse()) {
        (Ok(range), Ok(version)) => range.matches(&version),
        _ => false,
    }
}

impl fmt::Display for LoadWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ReplacedSubchart(subchart) => {
                let (name, version) = (subchart.metadata().name(), subchart.metadata().version());
                write!(f, "{name} {version} is outside the dependency's range, and is left out")
            }
            Self::VersionOutOfRange => f.write_str("the chart's version is not in the range that was asked for"),
        }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchPath(path) => write!(f, "path {path:?} not found"),
            Self::Chart(error) => error.fmt(f),
            Self::Fetch(error) | Self::Dependencies(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for LoadError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match self {
            Self::NoSuchPath(_) => None,
            Self::Chart(error) => error.source(),
            Self::Fetch(error) | Self::Dependencies(error) => error.source(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_that_exists_is_local_unless_a_repository_is_named() {
        let folder = tempfile::tempdir().unwrap();
        assert!(!Loader::new(folder.path()).repository("").may_connect());
        assert!(Loader::new(folder.path()).repository("https://charts.example.com").may_connect());
        assert!(Loader::new(folder.path().join("absent")).may_connect());
    }
}
