//! The files in `crds/`.

use crate::{Chart, File};

/// A file in a chart's `crds/`, which holds CustomResourceDefinitions. It is not a template.
#[derive(Clone, Debug)]
pub struct Definition {
    path: String,
    pub(crate) file: File,
}

impl Definition {
    /// Its path from the root chart's name on: `shop/charts/db/crds/backup.yaml`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Its content.
    pub fn data(&self) -> &[u8] {
        self.file.data()
    }
}

impl Chart {
    /// The files in `crds/`, of this chart and then of all its subcharts.
    pub fn definitions(&self) -> Vec<Definition> {
        self.crds_below(self.metadata.name())
    }

    fn crds_below(&self, path: &str) -> Vec<Definition> {
        let inner = |chart: &Chart| chart.crds_below(&format!("{path}/charts/{}", chart.metadata.name()));
        self.own_crds(path).chain(self.subcharts.iter().flat_map(inner)).collect()
    }

    pub(crate) fn own_crds(&self, path: &str) -> impl Iterator<Item = Definition> {
        let is_manifest = |name: &str| {
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
            ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        };
        self.files()
            .filter(move |file| file.name.starts_with("crds/") && is_manifest(&file.name))
            .map(move |file| Definition { path: format!("{path}/{}", file.name), file: file.clone() })
    }
}
