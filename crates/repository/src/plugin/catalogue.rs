//! The plugins that are installed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use super::{MANIFEST, Plugin, PluginKind, has_scheme};
use crate::{Error, ErrorKind, Locations, Result, disk};

/// The plugins in Helm's folders for them, as they were when this was made.
///
/// ```no_run
/// use rk_repository::{Client, Locations, Plugins};
///
/// let locations = Locations::from_environment();
/// let plugins = Plugins::find(&locations).variables([("HELM_BIN", "helm")]);
/// let client = Client::new(locations).plugins(|| plugins);
/// ```
#[derive(Default)]
pub struct Plugins {
    /// Where new plugins go.
    home: PathBuf,
    found: Vec<Plugin>,
    broken: Vec<Error>,
    variables: BTreeMap<String, OsString>,
}

impl Plugins {
    /// Reads each `plugin.yaml` one level below the [folders](Locations::plugins).
    pub fn find(locations: &Locations) -> Self {
        let roots: Vec<_> = std::env::split_paths(locations.plugins()).filter(|it| it != Path::new("")).collect();
        let home = roots.first().cloned().unwrap_or_else(|| locations.data_home().join("plugins"));
        let mut plugins = Self { home, ..Self::default() };
        for root in &roots {
            let folders = disk::list(root).map_err(|cause| plugins.broken.push(cause)).unwrap_or_default();
            for folder in folders.into_iter().filter(|folder| folder.join(MANIFEST).exists()) {
                match Plugin::load(folder) {
                    Ok(plugin) => plugins.found.push(plugin),
                    Err(cause) => plugins.broken.push(cause),
                }
            }
        }
        plugins
    }

    /// Gives the plugins these variables too. They expect those that `helm env` prints.
    #[must_use]
    pub fn variables(mut self, all: impl IntoIterator<Item = (impl Into<String>, impl Into<OsString>)>) -> Self {
        self.variables.extend(all.into_iter().map(|(name, value)| (name.into(), value.into())));
        self.found.iter_mut().for_each(|plugin| plugin.variables = self.variables.clone());
        self
    }

    /// Why some plugins could not be loaded. Those are left out.
    pub fn broken(&self) -> &[Error] {
        &self.broken
    }

    /// All of them. Here and in each search, two of one name in one folder are an error.
    pub fn all(&self) -> Result<&[Plugin]> {
        self.found.iter().try_for_each(|plugin| self.check_unique(plugin)).map(|()| self.found.as_slice())
    }

    /// The one of this name.
    pub fn named(&self, name: &str) -> Result<Option<&Plugin>> {
        self.first(|plugin| plugin.name() == name)
    }

    /// The command that this word runs.
    pub fn command(&self, word: &str) -> Result<Option<&Plugin>> {
        self.first(|plugin| plugin.kind() == PluginKind::Command && plugin.word() == word)
    }

    /// The getter for the scheme of this URL.
    pub fn getter(&self, url: &str) -> Result<Option<&Plugin>> {
        self.first(|plugin| plugin.manifest.schemes.iter().any(|scheme| has_scheme(url, scheme)))
    }

    pub(crate) fn home(&self) -> &Path {
        &self.home
    }

    /// Gives a plugin that was loaded later the same variables as the others.
    pub(crate) fn adopt(&self, plugin: Plugin) -> Plugin {
        Plugin { variables: self.variables.clone(), ..plugin }
    }

    fn first(&self, fits: impl Fn(&Plugin) -> bool) -> Result<Option<&Plugin>> {
        let found = self.found.iter().find(|plugin| fits(plugin));
        found.map_or(Ok(()), |plugin| self.check_unique(plugin)).map(|()| found)
    }

    fn check_unique(&self, plugin: &Plugin) -> Result<()> {
        let (name, folder) = (plugin.name(), plugin.folder());
        let is_twin = |it: &&Plugin| it.name() == name && it.folder != folder && it.folder.parent() == folder.parent();
        let Some(twin) = self.found.iter().find(is_twin) else { return Ok(()) };
        let message = format!("two plugins claim the name {name:?} at {folder:?} and {:?}", twin.folder);
        Err(Error::new(ErrorKind::Plugin, message))
    }
}

impl fmt::Debug for Plugins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.found).finish()
    }
}
