use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use rk_core::{Place, Source};
use serde_json::Value as Json;

use crate::values::merged;
use crate::{Layer, Metadata, Warning};

/// A chart in memory, with its subcharts.
///
/// ```
/// let chart = rk_chart::Chart::from_files([
///     ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
///     ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 2.0.0}"),
/// ])?;
/// assert_eq!(chart.subcharts()[0].metadata().name(), "db");
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone)]
pub struct Chart {
    /// What goes before a file's name in a message: empty, or a path with a final slash.
    pub(crate) location: String,
    pub(crate) metadata: Metadata,
    pub(crate) all_files: Vec<File>,
    pub(crate) defaults: Vec<Layer>,
    pub(crate) subcharts: Vec<Chart>,
    pub(crate) warnings: Vec<Warning>,
}

/// One file of a chart. Clones share its content.
#[derive(Clone)]
pub struct File {
    pub(crate) name: String,
    pub(crate) data: Bytes,
}

impl Chart {
    /// What `Chart.yaml` says, and `requirements.yaml` if there is one.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The file of this name, such as `values.yaml`.
    pub fn file(&self, name: &str) -> Option<&File> {
        self.all_files.iter().rfind(|file| file.name == name)
    }

    /// The files below `templates/`.
    pub fn templates(&self) -> impl Iterator<Item = &File> {
        self.all_files.iter().filter(|file| file.name.starts_with("templates/"))
    }

    /// The files that templates see in `.Files`.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.all_files.iter().filter(|file| match file.name.as_str() {
            "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json" => false,
            "requirements.yaml" | "requirements.lock" => self.metadata.api_version() == "v1",
            name if name.starts_with("charts/") => name.ends_with(".prov"),
            name => !name.starts_with("templates/"),
        })
    }

    /// The README, in any of the spellings that Helm knows.
    pub fn readme(&self) -> Option<&File> {
        let is_readme = |name: &str| ["readme.md", "readme.txt", "readme"].iter().any(|n| name.eq_ignore_ascii_case(n));
        self.files().find(|file| is_readme(&file.name))
    }

    /// What its own `values.yaml` says, as one map. Every number in it is a float.
    pub fn default_values(&self) -> Json {
        merged(&self.defaults).into_owned()
    }

    /// The charts in `charts/`, whether or not a rendering would use them.
    pub fn subcharts(&self) -> &[Chart] {
        &self.subcharts
    }

    /// What was odd about the chart or its subcharts, but did not stop them from loading.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The name of one of its files in a message: the path at which the user would open it.
    ///
    /// Within an archive, the archive's path stands for a folder.
    pub fn display_path(&self, name: &str) -> String {
        format!("{}{name}", self.location)
    }

    pub(crate) fn place(&self, file: &File, bytes: std::ops::Range<usize>) -> Place {
        Source::new(self.display_path(&file.name), file.text()).place(bytes)
    }
}

impl File {
    /// Its path within the chart, with forward slashes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its content, without a byte order mark.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    pub(crate) fn new(name: String, mut data: Vec<u8>) -> Self {
        // Helm drops the mark from every file. The rest stays bytes, since `.Files` may be binary.
        const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
        if data.starts_with(BYTE_ORDER_MARK) {
            data.drain(..BYTE_ORDER_MARK.len());
        }
        Self { name, data: data.into() }
    }

    /// The content with `?` for each invalid byte, so that offsets hold.
    fn text(&self) -> Arc<str> {
        let mut text = String::with_capacity(self.data.len());
        for chunk in self.data.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        text.into()
    }
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

impl fmt::Debug for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chart").field("metadata", &self.metadata).finish_non_exhaustive()
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").field("name", &self.name).field("bytes", &self.data.len()).finish()
    }
}
