//! A plugin's archive. It holds only folders and plain files, so that nothing in it can lead out of its folder.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, HeaderMode};

use crate::plugin::MANIFEST;
use crate::{Error, ErrorKind, Plugin, Result, Signer, disk, limits};

/// Unpacks into an empty folder, and returns the plugin's folder: that one, or one just below it.
pub(super) fn unpack(name: &str, bytes: &[u8], folder: &Path) -> Result<PathBuf> {
    let refuse = |reason: String| Error::new(ErrorKind::Plugin, format!("cannot unpack {name}: {reason}"));
    write_entries(bytes, folder).map_err(|cause| refuse(cause.to_string()))?;
    let mut candidates = [folder.to_owned()].into_iter().chain(disk::list(folder)?);
    candidates.find(|it| it.join(MANIFEST).is_file()).ok_or_else(|| refuse(format!("{MANIFEST} not found in it")))
}

fn write_entries(bytes: &[u8], folder: &Path) -> io::Result<()> {
    // The limit is on the stream, so that it also covers the long names that the tar crate reads into memory.
    let mut archive = tar::Archive::new(io::Read::take(GzDecoder::new(bytes), limits::PLUGIN_BYTES));
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", limits::PLUGIN_BYTES >> 20));
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if count == limits::PLUGIN_FILES {
            return Err(io::Error::other(format!("it has more than the limit of {count} files")));
        }
        if entry.raw_file_position().saturating_add(entry.size()) > limits::PLUGIN_BYTES {
            return Err(too_large());
        }
        if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(io::Error::other(format!("the path {path:?} leads out of the plugin's folder")));
        }
        let target = folder.join(&path);
        match entry.header().entry_type() {
            EntryType::XGlobalHeader => {}
            EntryType::Directory => fs::create_dir_all(target.components().as_path())?,
            EntryType::Regular => {
                fs::create_dir_all(disk::folder_of(&target))?;
                let mode = entry.header().mode()? & 0o755 | 0o600;
                let mut file = File::options().write(true).create(true).truncate(true).mode(mode).open(target)?;
                if io::copy(&mut entry, &mut file)? < entry.size() {
                    return Err(io::Error::other("it is cut short"));
                }
            }
            _ => return Err(io::Error::other(format!("{path:?} is a link or a special file"))),
        }
    }
    // gzip's checksum is at the very end.
    let mut rest = archive.into_inner();
    io::copy(&mut rest, &mut io::sink())?;
    if rest.limit() == 0 { Err(too_large()) } else { Ok(()) }
}

impl Plugin {
    /// Writes `NAME-VERSION.tgz` into a folder, with a `.prov` file if there is a signer, and returns its path.
    pub fn package(&self, destination: &Path, signer: Option<&Signer>) -> Result<PathBuf> {
        let name = self.archive_name();
        let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        archive.mode(HeaderMode::Deterministic);
        let left_out = [".git", &name, &format!("{name}.prov")];
        append(&mut archive, self.folder(), Path::new(self.name()), &left_out)?;
        let bytes = archive.into_inner().and_then(GzEncoder::finish);
        let bytes = bytes.map_err(|cause| Error::io("pack", self.folder(), cause))?;

        let about = serde_json::json!({
            "apiVersion": self.api_version(), "name": self.name(), "type": self.kind().name(), "version": self.version(),
        });
        let provenance = signer.map(|signer| signer.sign(&about, &name, &bytes)).transpose()?;
        let file = destination.join(name);
        disk::make_folder(destination)?;
        disk::replace(&file, &bytes)?;
        provenance.map_or(Ok(()), |text| disk::replace(&file.with_added_extension("prov"), text.as_bytes()))?;
        Ok(file)
    }
}

fn append(archive: &mut Builder<impl io::Write>, folder: &Path, inside: &Path, left_out: &[&str]) -> Result<()> {
    archive.append_dir(inside, folder).map_err(|cause| Error::io("pack", folder, cause))?;
    for path in disk::list(folder)? {
        let name = path.file_name().unwrap_or_default();
        if left_out.iter().any(|it| name == *it) {
            continue;
        }
        let failed = |cause| Error::io("pack", &path, cause);
        match path.symlink_metadata().map_err(failed)?.file_type() {
            kind if kind.is_dir() => append(archive, &path, &inside.join(name), left_out)?,
            kind if kind.is_file() => archive.append_path_with_name(&path, inside.join(name)).map_err(failed)?,
            _ => return Err(failed(io::Error::other("a plugin's archive can hold no link or special file"))),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The name is written raw, since the builder would refuse a bad one.
    fn archive_of(name: &str, kind: EntryType, size: u64) -> Vec<u8> {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o4777);
        header.set_size(size);
        header.set_link_name("..").unwrap();
        header.set_cksum();
        let mut archive = Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        archive.append(&header, io::empty()).unwrap();
        archive.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn an_archive_writes_nothing_outside_its_folder() {
        let parent = tempfile::tempdir().unwrap();
        let (folder, outside) = (parent.path().join("in"), parent.path().join("out"));
        fs::create_dir(&folder).unwrap();
        for (name, kind, size, reason) in [
            ("../out", EntryType::Regular, 0, "leads out"),
            ("a/../../out", EntryType::Directory, 0, "leads out"),
            (outside.to_str().unwrap(), EntryType::Regular, 0, "leads out"),
            ("a", EntryType::Symlink, 0, "is a link"),
            ("a", EntryType::Link, 0, "is a link"),
            ("a", EntryType::Fifo, 0, "special file"),
            ("a", EntryType::Regular, 2 << 30, "limit of 1024 MiB"),
        ] {
            let error = unpack("a.tgz", &archive_of(name, kind, size), &folder).unwrap_err().to_string();
            assert!(error.contains(reason), "{name}: {error}");
            assert_eq!(disk::list(parent.path()).unwrap(), [folder.as_path()]);
            assert!(disk::list(&folder).unwrap().is_empty());
        }
    }

    #[test]
    fn a_file_keeps_no_special_permissions() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let root = unpack("a.tgz", &archive_of("./a/plugin.yaml", EntryType::Regular, 0), folder.path()).unwrap();
        assert_eq!(root.join(MANIFEST).metadata().unwrap().permissions().mode() & 0o7122, 0o100);
    }
}
