//! From a folder of archives to its index.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rk_chart::Chart;
use rk_template::Version;
use serde_json::{Value as Json, json};

use super::{Index, Scope};
use crate::digest::Digest;
use crate::json::{items, now, text};
use crate::{Error, ErrorKind, Result, disk};

/// What would end a path in a URL, or cannot be in one.
const NOT_IN_PATH: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'?').add(b'%').add(b'"').add(b'\\');

/// Writes the `index.yaml` of a folder of packed charts, which may also lie one folder deeper.
///
/// ```no_run
/// let skipped = rk_repository::Indexer::new("site").url("https://charts.example.com").merge("old.yaml").write()?;
/// # Ok::<(), rk_repository::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Indexer {
    folder: PathBuf,
    url: String,
    earlier: Option<PathBuf>,
    json: bool,
}

impl Indexer {
    /// An index in YAML, with URLs that are relative to it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), url: String::new(), earlier: None, json: false }
    }

    /// Sets the URL of the folder.
    #[must_use]
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: url.into(), ..self }
    }

    /// Keeps what this index has and the folder lacks. If the file is missing, it is made, without charts.
    #[must_use]
    pub fn merge(self, earlier: impl Into<PathBuf>) -> Self {
        Self { earlier: Some(earlier.into()), ..self }
    }

    /// Writes JSON, which Helm reads faster.
    #[must_use]
    pub fn json(self, json: bool) -> Self {
        Self { json, ..self }
    }

    /// Writes the file, and returns why each archive that is not in it was left out.
    pub fn write(&self) -> Result<Vec<Error>> {
        let (mut index, mut skipped) = (self.earlier_index()?, Vec::new());
        let mut fresh = Vec::new();
        for file in self.archives()? {
            let bytes = disk::read(&file, disk::ARCHIVE)?;
            match Chart::from_archive(&file.to_string_lossy(), bytes.as_slice()) {
                Ok(chart) => fresh.push(self.entry(&file, &chart, &bytes)),
                Err(cause) => skipped.push(cause.into()),
            }
        }
        for entry in &fresh {
            let versions = &mut index["entries"][text(&entry["name"])];
            let mut kept = versions.as_array_mut().map(std::mem::take).unwrap_or_default();
            kept.retain(|old| text(&old["version"]) != text(&entry["version"]));
            *versions = kept.into();
        }
        for entry in fresh {
            index["entries"][text(&entry["name"])].as_array_mut().into_iter().for_each(|all| all.push(entry.clone()));
        }
        let lists = index["entries"].as_object_mut().into_iter().flat_map(|charts| charts.values_mut());
        for versions in lists.filter_map(Json::as_array_mut) {
            versions.sort_by_cached_key(|entry| std::cmp::Reverse(text(&entry["version"]).parse::<Version>().ok()));
        }
        index["generated"] = now();
        self.save(&self.folder.join("index.yaml"), &index).map(|()| skipped)
    }

    /// A map whose `entries` are a map.
    fn earlier_index(&self) -> Result<Json> {
        let empty = json!({"apiVersion": "v1", "entries": {}, "generated": now()});
        let Some(file) = &self.earlier else { return Ok(empty) };
        let Some(bytes) = disk::read_optional(file, disk::INDEX)? else {
            // The index that is asked for does not depend on this one.
            let _ = self.save(file, &empty);
            return Ok(empty);
        };
        let read = Index::read(&bytes, Scope::Only(&[])).and_then(|_| {
            let as_yaml = |_| rk_yaml::skim(&bytes, &|_, _| true);
            serde_json::from_slice(&bytes).or_else(as_yaml).map_err(|cause| Error::yaml(ErrorKind::Answer, &cause))
        });
        let failed = |cause: Error| cause.context(format_args!("merge failed: cannot read {}", file.display()));
        let mut index: Json = read.map_err(failed)?;
        let mut charts = index["entries"].as_object_mut().map(std::mem::take).unwrap_or_default();
        charts.retain(|_, versions| !items(versions).is_empty());
        index["entries"] = charts.into();
        Ok(index)
    }

    fn archives(&self) -> Result<Vec<PathBuf>> {
        let mut files = disk::list(&self.folder)?;
        for folder in files.clone() {
            // As in Helm, a folder that cannot be read has no charts.
            files.extend(disk::list(&folder).unwrap_or_default());
        }
        files.retain(|file| file.extension().is_some_and(|it| it == "tgz") && file.is_file());
        Ok(files)
    }

    fn entry(&self, file: &Path, chart: &Chart, bytes: &[u8]) -> Json {
        let path = file.strip_prefix(&self.folder).unwrap_or(file).to_string_lossy();
        let path = utf8_percent_encode(&path, NOT_IN_PATH);
        let (base, query) = self.url.split_at(self.url.find(['?', '#']).unwrap_or(self.url.len()));
        let slash = if base.is_empty() { "" } else { "/" };
        let mut entry = chart.metadata().to_json();
        entry["urls"] = json!([format!("{}{slash}{path}{query}", base.trim_end_matches('/').replace(' ', "%20"))]);
        entry["digest"] = Digest::of(bytes).hex().into();
        entry["created"] = now();
        entry
    }

    fn save(&self, file: &Path, index: &Json) -> Result<()> {
        disk::replace(file, if self.json { format!("{index:#}") } else { rk_yaml::to_yaml(index) }.as_bytes())
    }
}
