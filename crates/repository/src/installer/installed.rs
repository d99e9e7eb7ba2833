//! Changing a plugin that is installed.

use std::fs;
use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use super::git;
use crate::provenance::Statement;
use crate::{Error, ErrorKind, Plugin, Plugins, Result, disk};

/// What is known of where an installed plugin came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PluginProvenance {
    /// It is a link to a folder.
    Linked,
    /// It has no provenance file.
    Unsigned,
    /// Its archive has the digest that its provenance file gives. No key has been consulted for this.
    Signed,
    /// Its provenance file is about another archive.
    Mismatched,
    /// Its provenance file cannot be read.
    Invalid,
}

impl Plugins {
    /// Pulls a plugin that is a Git checkout, and runs its `update` hook.
    pub fn update(&self, name: &str) -> Result<()> {
        let folder = self.expect(name)?.folder();
        let updated = git::update(folder).and_then(|()| self.adopt(Plugin::load(folder)?).run_hook("update"));
        updated.map_err(|cause| cause.context(format_args!("failed to update plugin {name}")))
    }

    /// Removes a plugin, and then runs its `delete` hook. Of a linked folder, only the link goes.
    pub fn uninstall(&self, name: &str) -> Result<()> {
        let plugin = self.expect(name)?;
        let removed = plugin.remove().and_then(|()| plugin.run_hook("delete"));
        removed.map_err(|cause| cause.context(format_args!("failed to uninstall plugin {name}")))
    }

    fn expect(&self, name: &str) -> Result<&Plugin> {
        self.named(name)?.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("plugin: {name} not found")))
    }
}

impl Plugin {
    /// What the files beside its folder tell.
    pub fn provenance(&self) -> PluginProvenance {
        let [archive, provenance] = self.kept_files();
        if self.folder().is_symlink() {
            return PluginProvenance::Linked;
        }
        let Ok(provenance) = disk::DOCUMENT.file(provenance) else { return PluginProvenance::Unsigned };
        let Ok(archive) = disk::PLUGIN.file(archive) else { return PluginProvenance::Unsigned };
        match Statement::read(&provenance).map(|it| it.check_digest(&self.archive_name(), &archive)) {
            Ok(Ok(_)) => PluginProvenance::Signed,
            Ok(Err(_)) => PluginProvenance::Mismatched,
            Err(_) => PluginProvenance::Invalid,
        }
    }

    /// Where its archive and its provenance file are, if it came as an archive.
    pub(super) fn kept_files(&self) -> [PathBuf; 2] {
        let archive = self.folder().with_file_name(self.archive_name());
        let provenance = archive.with_added_extension("prov");
        [archive, provenance]
    }

    pub(super) fn remove(&self) -> Result<()> {
        fs::remove_dir_all(self.folder()).map_err(|cause| Error::io("remove", self.folder(), cause))?;
        self.kept_files().iter().try_for_each(|file| match fs::remove_file(file) {
            Err(cause) if cause.kind() != NotFound => Err(Error::io("remove", file, cause)),
            _ => Ok(()),
        })
    }
}
