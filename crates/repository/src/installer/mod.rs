//! Installing, updating, removing and packing plugins.

mod git;
mod installed;
mod tarball;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub use self::installed::PluginProvenance;
use crate::index::parse_range;
use crate::web::address;
use crate::{
    Access, Archive, Client, Error, ErrorKind, Event, Keyring, Plugin, Result, Wanted, disk, limits, registry,
};

/// The kind of place that a plugin comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PluginSource {
    /// A folder on this machine, which is linked and not copied. It needs no signature.
    Folder,
    /// An archive on this machine.
    File,
    /// The URL of an archive.
    Download,
    /// An `oci://` reference.
    Registry,
    /// A Git repository, which cannot be verified.
    Git,
}

/// A plugin to install. It appears whole or not at all, and is removed again if its `install` hook fails.
///
/// ```no_run
/// use rk_repository::{Client, Keyring, Locations, PluginInstaller, Plugins};
///
/// let client = Client::new(Locations::from_environment()).plugins(|| Plugins::find(&Locations::from_environment()));
/// PluginInstaller::new("greet-1.0.0.tgz")?.keyring(Some(Keyring::new("team.asc"))).install(&client)?;
/// # Ok::<(), rk_repository::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PluginInstaller {
    source: PluginSource,
    wanted: Wanted,
    keyring: Option<Keyring>,
}

impl PluginInstaller {
    /// Tells the kind of source by its form, without asking a server.
    pub fn new(reference: &str) -> Result<Self> {
        let (wanted, path) = (Wanted::new(reference), Path::new(reference.trim()));
        let is_archive = |path: &str| path.ends_with(".tgz") || path.ends_with(".tar.gz");
        let source = if registry::is_reference(reference) {
            PluginSource::Registry
        } else if path.exists() {
            if path.is_dir() { PluginSource::Folder } else { PluginSource::File }
        } else if address::parse(reference).is_ok_and(|url| is_archive(url.path())) {
            PluginSource::Download
        } else if reference.split_once(':').is_some_and(|(start, _)| !start.contains('/')) {
            PluginSource::Git
        } else {
            let message = format!("cannot get information about plugin source {reference:?}: it is no path and no URL");
            return Err(Error::new(ErrorKind::Argument, message));
        };
        Ok(Self { source, wanted, keyring: Some(Keyring::from_environment()) })
    }

    /// The kind of its source.
    pub fn source(&self) -> PluginSource {
        self.source
    }

    /// Takes this version, or the newest in this range. From Git it may also be a branch or a commit.
    #[must_use]
    pub fn version(self, range: &str) -> Self {
        Self { wanted: self.wanted.version(range), ..self }
    }

    /// Sets the login and the certificates for a download or a registry.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { wanted: self.wanted.access(access), ..self }
    }

    /// Sets who must have signed it, by default a key of [the user's](Keyring::from_environment). `None` takes anything.
    #[must_use]
    pub fn keyring(self, keyring: Option<Keyring>) -> Self {
        Self { keyring, ..self }
    }

    /// Installs it among the client's [plugins](Client::plugins), and runs its `install` hook.
    pub fn install(&self, client: &Client) -> Result<Plugin> {
        if client.plugins.home() == Path::new("") {
            return Err(Error::new(ErrorKind::Settings, "the client has been given no plugins to add to"));
        }
        let plugin = match self.source {
            PluginSource::Folder => self.link(client)?,
            PluginSource::Git => self.clone_repository(client)?,
            PluginSource::File => self.unpack(client, &read_archive(Path::new(&self.wanted.reference))?)?,
            PluginSource::Download => self.unpack(client, &self.download(client)?)?,
            PluginSource::Registry => self.unpack(client, &client.pull_plugin(&self.wanted)?)?,
        };
        let plugin = client.plugins.adopt(plugin);
        // A plugin whose hook did not fetch its program would be of no use, and would block the next try.
        plugin.run_hook("install").inspect_err(|_| drop(plugin.remove())).map(|()| plugin)
    }

    fn link(&self, client: &Client) -> Result<Plugin> {
        let given = Path::new(&self.wanted.reference);
        let whole = std::path::absolute(given).map_err(|cause| Error::io("read", given, cause))?;
        let folder: PathBuf = whole.components().collect();
        let plugin = Plugin::load(&folder)?;
        let target = self.admit(client, &plugin, &folder.file_name().unwrap_or_default().to_string_lossy())?;
        disk::make_folder(client.plugins.home())?;
        std::os::unix::fs::symlink(&folder, &target).map_err(|cause| Error::io("write", &target, cause))?;
        Ok(plugin.moved_to(target))
    }

    fn clone_repository(&self, client: &Client) -> Result<Plugin> {
        if self.keyring.is_some() {
            return Err(Error::new(ErrorKind::Unsigned, "plugin source does not support verification"));
        }
        let (_staging, folder) = stage(client)?;
        git::clone(&self.wanted.reference, &self.wanted.version, &folder)?;
        let source = address::shown(&self.wanted.reference);
        let name = source.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
        let plugin = load_staged(&folder, &source)?;
        let target = self.admit(client, &plugin, name)?;
        settle(plugin, target)
    }

    fn download(&self, client: &Client) -> Result<Archive> {
        let (url, access) = (address::parse(&self.wanted.reference)?, &self.wanted.access);
        let bytes = client.get(&url, access, &[], limits::PLUGIN_BYTES)?;
        let provenance = match client.get(&address::of_provenance(&url), access, &[], limits::DOCUMENT_BYTES) {
            Err(cause) if self.keyring.is_some() && cause.kind() != ErrorKind::NotFound => return Err(cause),
            outcome => outcome.ok(),
        };
        Ok(Archive { provenance, ..Archive::new(&address::decoded(url.path()), bytes) })
    }

    fn unpack(&self, client: &Client, archive: &Archive) -> Result<Plugin> {
        if let Some(keyring) = &self.keyring {
            let unsigned = || Error::new(ErrorKind::Unsigned, "no provenance file (.prov) found");
            let provenance = archive.provenance().ok_or_else(unsigned);
            let verified = provenance.and_then(|it| keyring.verify(archive.file_name(), archive.bytes(), it));
            client.tell(Event::PluginVerified(&verified.map_err(|cause| cause.context("plugin verification failed"))?));
        }
        let (_staging, folder) = stage(client)?;
        let plugin =
            load_staged(&tarball::unpack(archive.file_name(), archive.bytes(), &folder)?, archive.file_name())?;
        let target = self.admit(client, &plugin, plugin.name())?;
        let plugin = settle(plugin, target)?;
        // Helm tells from these two whether a plugin is signed.
        let mut kept = plugin.kept_files().into_iter().zip([Some(archive.bytes()), archive.provenance()]);
        let written = kept.try_for_each(|(file, bytes)| bytes.map_or(Ok(()), |bytes| disk::replace(&file, bytes)));
        written.inspect_err(|_| drop(plugin.remove())).map(|()| plugin)
    }

    /// Where the plugin is to go, if it can run and nothing is in its way.
    fn admit(&self, client: &Client, plugin: &Plugin, folder_name: &str) -> Result<PathBuf> {
        plugin.check_runtime()?;
        let home = client.plugins.home();
        let target = home.join(if disk::is_plain_name(folder_name) { folder_name } else { plugin.name() });
        let namesake = client.plugins.named(plugin.name())?.map(Plugin::folder).filter(|it| it.parent() == Some(home));
        if let Some(taken) = namesake.or(target.symlink_metadata().is_ok().then_some(target.as_path())) {
            return Err(Error::new(ErrorKind::Plugin, format!("plugin already exists at {}", taken.display())));
        }
        let (range, version) = (&self.wanted.version, plugin.version());
        let had_choice = range.is_empty() || matches!(self.source, PluginSource::Git | PluginSource::Registry);
        if !had_choice && !parse_range(range).is_ok_and(|range| version.parse().is_ok_and(|it| range.matches(&it))) {
            client.warn(format!("the plugin's version {version} is not in the range {range} that was asked for"));
        }
        Ok(target)
    }
}

fn read_archive(file: &Path) -> Result<Archive> {
    let provenance = disk::read_optional(&file.with_added_extension("prov"), disk::DOCUMENT)?;
    Ok(Archive { provenance, ..Archive::new(&file.to_string_lossy(), disk::read(file, disk::PLUGIN)?) })
}

/// An empty folder on the plugins' file system. It is two levels down, where no search for plugins looks.
fn stage(client: &Client) -> Result<(TempDir, PathBuf)> {
    let home = client.plugins.home();
    disk::make_folder(home)?;
    let staging = tempfile::tempdir_in(home).map_err(|cause| Error::io("write", home, cause))?;
    let folder = staging.path().join("plugin");
    disk::make_folder(&folder).map(|()| (staging, folder))
}

/// A fault names the source, since the staging folder is gone by the time anyone reads it.
fn load_staged(folder: &Path, source: &str) -> Result<Plugin> {
    Plugin::load_as(folder.to_owned(), source)
}

fn settle(plugin: Plugin, target: PathBuf) -> Result<Plugin> {
    fs::rename(plugin.folder(), &target).map_err(|cause| Error::io("write", &target, cause))?;
    Ok(plugin.moved_to(target))
}
