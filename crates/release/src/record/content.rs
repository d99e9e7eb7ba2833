//! The parts of a record that never change.
//!
//! A run writes its record several times, and only the status and the hooks change. So the content goes first in the
//! JSON and is deflated once; each write appends the rest to the same gzip stream.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::codec::{Fields, fault, json, object, take};
use super::gzip::Start;

pub(crate) struct Content {
    pub(crate) chart: Box<RawValue>,
    pub(crate) config: Box<RawValue>,
    pub(crate) manifest: String,
    /// The chart's.
    pub(crate) metadata: Value,
    /// A gzip stream that starts with the same content, if one is known.
    packed: OnceLock<Vec<u8>>,
    deflated: OnceLock<Start>,
}

impl Content {
    pub(crate) fn new(chart: Box<RawValue>, config: Box<RawValue>, manifest: String, metadata: Value) -> Arc<Self> {
        Arc::new(Self { chart, config, manifest, metadata, packed: OnceLock::new(), deflated: OnceLock::new() })
    }

    /// Reads what [`gzipped`](Self::gzipped) gave.
    pub(crate) fn from_json(json: &[u8]) -> Result<Arc<Self>, String> {
        serde_json::from_slice(json)
            .and_then(|mut fields| Self::take(&mut fields, Vec::new()))
            .map_err(|cause| fault(&cause))
    }

    /// A JSON object of these fields alone.
    pub(crate) fn gzipped(&self) -> Vec<u8> {
        self.deflate().followed_by("}")
    }

    /// Does the slow part of every later write.
    pub(super) fn deflate(&self) -> &Start {
        self.deflated.get_or_init(|| {
            let mut json = object(self.fields());
            json.pop();
            self.packed.get().and_then(|packed| Start::within(packed, &json)).unwrap_or_else(|| Start::of(&json))
        })
    }

    /// If nothing has changed since `earlier` was stored, nothing is deflated again.
    pub(crate) fn follow(&self, earlier: &Self) {
        let is_same = self.manifest == earlier.manifest
            && self.given_config() == earlier.given_config()
            && self.chart.get() == earlier.chart.get();
        if let Some(packed) = earlier.packed.get().filter(|_| is_same) {
            self.packed.get_or_init(|| packed.clone());
        }
    }

    fn given_config(&self) -> Option<&str> {
        Some(self.config.get()).filter(|config| !matches!(*config, "null" | "{}"))
    }

    /// As Helm does, this leaves out what is empty.
    pub(super) fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = vec![("chart", self.chart.get().to_owned())];
        fields.extend(self.given_config().map(|config| ("config", config.to_owned())));
        if !self.manifest.is_empty() {
            fields.push(("manifest", json(&self.manifest)));
        }
        fields
    }

    pub(super) fn take(fields: &mut Fields<'_>, packed: Vec<u8>) -> serde_json::Result<Arc<Self>> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Chart {
            metadata: Value,
        }
        let [chart, config] = ["chart", "config"].map(|key| fields.remove(key).unwrap_or(RawValue::NULL).to_owned());
        let metadata = serde_json::from_str::<Option<Chart>>(chart.get())?.unwrap_or_default().metadata;
        let manifest = take(fields, "manifest")?;
        Ok(Arc::new(Self { chart, config, manifest, metadata, packed: packed.into(), deflated: OnceLock::new() }))
    }
}
