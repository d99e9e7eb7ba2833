//! The parts of a record that never change, and that hold nearly all its bytes.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{Fields, fault, object, take, to_text};
use crate::error::Result;

#[derive(Clone)]
pub(crate) struct Content {
    pub(crate) chart: Box<RawValue>,
    /// The values that the user gave.
    pub(crate) config: Box<RawValue>,
    pub(crate) manifest: String,
    /// The chart's `Chart.yaml`.
    pub(crate) metadata: Value,
}

impl Content {
    /// A JSON object of these fields alone.
    pub(crate) fn to_json(&self) -> String {
        object(self.fields())
    }

    pub(crate) fn from_json(json: &[u8]) -> Result<Self, String> {
        serde_json::from_slice(json).and_then(|mut fields| Self::take(&mut fields)).map_err(|cause| fault(&cause))
    }

    /// The chart comes first. As Helm does, this leaves out what is empty.
    pub(super) fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = vec![("chart", self.chart.get().to_owned())];
        if !matches!(self.config.get(), "null" | "{}") {
            fields.push(("config", self.config.get().to_owned()));
        }
        if !self.manifest.is_empty() {
            fields.push(("manifest", to_text(&self.manifest)));
        }
        fields
    }

    pub(super) fn take(fields: &mut Fields<'_>) -> serde_json::Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Chart {
            metadata: Value,
        }
        let [chart, config] = ["chart", "config"].map(|key| fields.remove(key).unwrap_or(RawValue::NULL).to_owned());
        let metadata = serde_json::from_str::<Option<Chart>>(chart.get())?.unwrap_or_default().metadata;
        Ok(Self { chart, config, manifest: take(fields, "manifest")?, metadata })
    }
}
