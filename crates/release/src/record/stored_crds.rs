//! The objects in the `crds/` of a revision's chart.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::Manifests;
use serde::Deserialize;

use super::revision::{Inputs, Record};
use crate::error::Result;

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredChart {
    files: Option<Vec<StoredFile>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredFile {
    name: String,
    data: Option<String>,
}

impl Record {
    /// A stored chart lacks its subcharts, and so their CRDs. A file that cannot be read has none.
    pub(crate) fn crds(&self) -> Result<Manifests> {
        let parse = |path: &str, data: &[u8]| Manifests::parse(path, data).unwrap_or_default();
        if let Some(Inputs { chart, values }) = self.inputs.as_deref() {
            let effective = chart.effective(values)?;
            return Ok(effective.definitions().iter().flat_map(|file| parse(file.path(), file.data())).collect());
        }
        let chart: StoredChart = serde_json::from_str(self.content.chart.get()).unwrap_or_default();
        let files = chart.files.into_iter().flatten().filter(|file| file.name.starts_with("crds/"));
        let data = |file: &StoredFile| STANDARD.decode(file.data.as_deref().unwrap_or_default()).unwrap_or_default();
        Ok(files.flat_map(|file| parse(&file.name, &data(&file))).collect())
    }
}
