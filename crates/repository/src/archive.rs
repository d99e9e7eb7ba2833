//! A downloaded chart.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;
use rk_chart::Chart;

use crate::json::text;
use crate::wanted::Checks;
use crate::{Client, Error, ErrorKind, Result, Verification, disk, limits};

/// A chart's `.tgz` in memory. It is whole, and has the digest that was announced for it.
#[derive(Clone)]
pub struct Archive {
    pub(crate) file_name: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) provenance: Option<Vec<u8>>,
    pub(crate) verification: Option<Verification>,
}

impl Archive {
    /// The name under which Helm would save it. It is never a path.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// Its content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its provenance file, if that was asked for and is there.
    pub fn provenance(&self) -> Option<&[u8]> {
        self.provenance.as_deref()
    }

    /// Who signed it, if it was [verified](crate::Wanted::verify).
    pub fn verification(&self) -> Option<&Verification> {
        self.verification.as_ref()
    }

    /// The chart in it.
    pub fn load(&self) -> Result<Chart> {
        Ok(Chart::from_archive(&self.file_name, self.bytes())?)
    }

    /// Writes it into a folder that exists, with its provenance file beside it.
    pub fn save(&self, folder: &Path) -> Result<()> {
        disk::replace(&folder.join(&self.file_name), &self.bytes)?;
        let beside = folder.join(format!("{}.prov", self.file_name));
        self.provenance().map_or(Ok(()), |provenance| disk::replace(&beside, provenance))
    }

    /// Unpacks it into a new folder below `parent`, which has the chart's name and appears whole or not at all.
    pub fn unpack(&self, parent: &Path) -> Result<PathBuf> {
        let files = rk_chart::unpack(&self.file_name, self.bytes())?;
        let about = files.iter().rfind(|file| file.name() == "Chart.yaml");
        let about = about.and_then(|file| rk_yaml::skim(file.data(), &|_, key| key == "name").ok());
        let name = about.map(|about| text(&about["name"])).unwrap_or_default();
        if !disk::is_plain_name(&name) {
            let message = format!("{} has no Chart.yaml with a name that a folder could have", self.file_name);
            return Err(Error::new(ErrorKind::Chart, message));
        }
        let folder = parent.join(&name);
        if folder.symlink_metadata().is_ok() {
            let shown = folder.strip_prefix(".").unwrap_or(&folder).display();
            let message = format!("failed to untar: a file or directory with the name {shown} already exists");
            return Err(Error::new(ErrorKind::Argument, message));
        }
        disk::make_folder(parent)?;
        let written = tempfile::tempdir_in(parent).and_then(|staging| {
            let partial = staging.path().join(&name);
            for file in &files {
                let path = partial.join(file.name());
                std::fs::create_dir_all(disk::folder_of(&path))?;
                std::fs::write(path, file.data())?;
            }
            std::fs::rename(partial, &folder)
        });
        written.map_err(|cause| Error::io("write", &folder, cause)).map(|()| folder)
    }

    /// Keeps only the last part of `name`.
    pub(crate) fn new(name: &str, bytes: Vec<u8>) -> Self {
        let name = name.trim_end_matches('/').rsplit(['/', '\\']).next().filter(|name| disk::is_plain_name(name));
        Self { file_name: name.unwrap_or("chart.tgz").to_owned(), bytes, provenance: None, verification: None }
    }

    /// Adds the provenance file that was `fetched` for the chart at `source`, and checks it for the name `signed_as`.
    pub(crate) fn attested(
        self,
        client: &Client,
        checks: &Checks,
        (source, signed_as): (&str, &str),
        fetched: Result<Vec<u8>>,
    ) -> Result<Self> {
        let provenance = match fetched {
            Ok(provenance) => provenance,
            Err(cause) if checks.keyring.is_some() => {
                return Err(cause.context(format_args!("failed to fetch provenance for {source}")));
            }
            Err(cause) => {
                client.warn(format!("Verification not found for {source}: {cause}"));
                return Ok(self);
            }
        };
        let verification = checks.keyring.as_ref().map(|it| it.verify(signed_as, &self.bytes, &provenance));
        Ok(Self { provenance: Some(provenance), verification: verification.transpose()?, ..self })
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive").field("file_name", &self.file_name).finish_non_exhaustive()
    }
}

/// Where no digest is known, gzip's own checksum tells a whole archive from a cut one or an error page.
pub(crate) fn check_whole(bytes: &[u8], name: &str) -> Result<()> {
    let unpacked = io::copy(&mut GzDecoder::new(bytes).take(limits::ARCHIVE_BYTES), &mut io::sink());
    let damaged = |cause| Error::new(ErrorKind::Answer, format!("{name} is not a whole gzipped archive: {cause}"));
    unpacked.map(drop).map_err(damaged)
}
