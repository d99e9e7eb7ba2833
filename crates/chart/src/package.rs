//! From a chart to its `.tgz`.

use std::collections::HashSet;
use std::time::{SystemTime, UNIX_EPOCH};

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use serde_json::{Value as Json, json};

use crate::fields::{Field, FieldError};
use crate::{Chart, Dependency, Error, ErrorKind, File, Metadata, Result, load, resolve, schema};

/// A chart's archive, with the entries that `helm package` writes. The same chart always gives the same bytes.
///
/// ```
/// use rk_chart::{Chart, Package};
///
/// let chart = Chart::from_files([("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")])?;
/// let package = Package::new(&chart).version("1.1.0")?;
/// assert_eq!(package.file_name(), "shop-1.1.0.tgz");
/// let unpacked = Chart::from_archive("shop.tgz", package.to_bytes()?.as_slice())?;
/// assert_eq!(unpacked.metadata().version(), "1.1.0");
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Package<'a> {
    chart: &'a Chart,
    metadata: Metadata,
    modified: SystemTime,
    dates_locks: bool,
}

impl<'a> Package<'a> {
    /// The chart as it is.
    pub fn new(chart: &'a Chart) -> Self {
        Self { chart, metadata: chart.metadata.clone(), modified: UNIX_EPOCH, dates_locks: false }
    }

    /// Replaces the chart's version. Fails unless this is a semantic one.
    pub fn version(self, version: &str) -> Result<Self> {
        self.with("version", version)
    }

    /// Replaces the chart's `appVersion`.
    pub fn app_version(self, app_version: &str) -> Result<Self> {
        self.with("appVersion", app_version)
    }

    /// Sets the time of all entries, which by default is the start of 1970.
    #[must_use]
    pub fn modified(self, modified: SystemTime) -> Self {
        Self { modified, ..self }
    }

    /// Like [`modified`](Self::modified), and also gives that time as `generated` in each `Chart.lock`.
    #[must_use]
    pub fn dated(self, modified: SystemTime) -> Self {
        Self { modified, dates_locks: true, ..self }
    }

    /// The name that repositories expect.
    pub fn file_name(&self) -> String {
        format!("{}-{}.tgz", self.metadata.name(), self.metadata.version())
    }

    /// The archive. Fails if a dependency is missing, or a schema or a lock file does not parse.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        resolve::check_dependencies(self.chart)?;
        self.to_bytes_unchecked()
    }

    /// The archive, even if a dependency is missing, as Helm packs a `file://` dependency.
    pub fn to_bytes_unchecked(&self) -> Result<Vec<u8>> {
        let mut entries = Vec::new();
        let generated = Timestamp::try_from(self.modified).ok().filter(|_| self.dates_locks);
        gather(self.chart, &self.metadata, self.metadata.name(), generated, &mut entries)?;
        self.pack(&entries)
            .map_err(|cause| Error::new(ErrorKind::Chart, format!("cannot pack the chart: {cause}")).caused_by(cause))
    }

    fn with(self, field: &str, text: &str) -> Result<Self> {
        let mut json = self.metadata.to_json();
        json[field] = text.into();
        let metadata = Metadata::read(&Field::root(&json))
            .map_err(|invalid| Error::new(ErrorKind::Argument, format!("cannot use {text:?}: {}", invalid.message)))?;
        Ok(Self { metadata, ..self })
    }

    fn pack(&self, entries: &[File]) -> std::io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
        for entry in entries {
            let mut header = tar::Header::new_ustar();
            header.set_entry_type(tar::EntryType::Regular);
            header.set_mode(0o644);
            header.set_uid(0);
            header.set_gid(0);
            header.set_size(entry.data().len() as u64);
            header.set_mtime(self.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs());
            archive.append_data(&mut header, entry.name(), entry.data())?;
        }
        archive.into_inner()?.finish()
    }
}

/// Subcharts go in unpacked, each in a folder of its name.
fn gather(
    chart: &Chart,
    metadata: &Metadata,
    folder: &str,
    generated: Option<Timestamp>,
    entries: &mut Vec<File>,
) -> Result<()> {
    let mut about = metadata.to_json();
    let mut lock = chart.file("Chart.lock");
    if metadata.api_version() == "v1"
        && let Some(fields) = about.as_object_mut()
    {
        // They are in requirements.yaml and requirements.lock, which are among the files.
        fields.remove("dependencies");
        lock = None;
    }
    let mut lock = lock.map(|file| load::decode(chart, file, read_lock)).transpose()?;
    if let Some((lock, generated)) = lock.as_mut().zip(generated) {
        lock["generated"] = generated.to_string().into();
    }
    let rewritten = [("Chart.yaml", Some(about)), ("Chart.lock", lock)]
        .into_iter()
        .filter_map(|(name, json)| Some(File::new(name.to_owned(), rk_yaml::to_yaml(&json?).into_bytes())));
    check_schema(chart)?;
    let in_folder = |file: File| File { name: format!("{folder}/{}", file.name), ..file };
    entries.extend(rewritten.chain(content(chart).cloned()).map(in_folder));

    let mut taken = HashSet::new();
    for subchart in &chart.subcharts {
        let (name, version) = (subchart.metadata.name(), subchart.metadata.version());
        // Two versions of one chart must not land in one folder, and a folder that starts so would not be loaded.
        let mut own = name.trim_start_matches(['_', '.']).to_owned();
        while own.is_empty() || !taken.insert(own.clone()) {
            own += &format!("-{version}");
        }
        gather(subchart, &subchart.metadata, &format!("{folder}/charts/{own}"), generated, entries)?;
    }
    Ok(())
}

/// The files that are saved as they are, in Helm's order.
pub(crate) fn content(chart: &Chart) -> impl Iterator<Item = &File> {
    let values = ["values.yaml", "values.schema.json"].into_iter().filter_map(|name| chart.file(name));
    values.chain(chart.templates()).chain(chart.files())
}

fn read_lock(root: &Field) -> Result<Json, FieldError> {
    let dependencies = root.get("dependencies")?.list(|entry| Ok(Dependency::read(entry)?.to_json()))?;
    let generated = Some(root.get("generated")?.text()?).filter(|time| !time.is_empty());
    Ok(json!({
        "dependencies": dependencies,
        "digest": root.get("digest")?.text()?,
        "generated": generated.as_deref().unwrap_or("0001-01-01T00:00:00Z"),
    }))
}

fn check_schema(chart: &Chart) -> Result<()> {
    let Some(file) = chart.file("values.schema.json") else { return Ok(()) };
    let invalid =
        |cause| Error::new(ErrorKind::Schema, format!("invalid JSON in {}: {cause}", chart.display_path(file.name())));
    schema::parse(file).map(drop).map_err(invalid)
}
