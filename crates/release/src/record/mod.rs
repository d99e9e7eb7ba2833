//! One revision of a release, as Helm stores it.

mod chart;
mod codec;
mod content;
mod crds;
mod gzip;
mod hook;
pub(crate) mod numbers;
mod status;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rk_chart::{Chart, Release, Render, Values};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(crate) use self::chart::{stored_chart, with_annotation};
pub(crate) use self::codec::raw;
pub(crate) use self::content::Content;
pub(crate) use self::gzip::{MOST_UNPACKED_BYTES, gunzip};
pub use self::hook::Hook;
pub(crate) use self::hook::Phase;
pub use self::status::Status;
use crate::{Error, ErrorKind, Result};

/// Helm sets these labels of a record itself.
pub(crate) const SYSTEM_LABELS: [&str; 6] = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];
/// A description may quote any number of errors, and the record has to stay storable.
const LONGEST_DESCRIPTION: usize = 8 << 10;

/// One revision of a release. Times are RFC 3339 text, in the zone of whoever wrote them. `Debug` shows no values.
#[derive(Clone)]
pub struct Record {
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) revision: u32,
    pub(crate) info: Info,
    pub(crate) hooks: Vec<Hook>,
    pub(crate) apply_method: String,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) content: Arc<Content>,
    /// What its own object holds in place of `content`, if that is too large for one.
    pub(crate) reduced: Option<Arc<Content>>,
    /// The `metadata` of that object, once there is one.
    pub(crate) object: Value,
    /// The annotation of that object that tells which values were integers.
    pub(crate) integers: Option<String>,
    /// What a revision that was just rendered came from, which unlike the stored chart has the subcharts.
    pub(crate) source: Option<Arc<(Arc<Chart>, Values)>>,
    /// The computed values of a dry run, if some are masked.
    pub(crate) masked_values: Option<Arc<Value>>,
    /// Fields that a later Helm may have written.
    unknown: BTreeMap<String, Box<RawValue>>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Info {
    #[serde(skip_serializing_if = "is_blank")]
    pub(crate) first_deployed: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    pub(crate) last_deployed: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    pub(crate) deleted: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    status: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) notes: String,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// Helm 3 writes an empty text for no time.
fn is_blank(time: &Option<String>) -> bool {
    time.as_deref().is_none_or(str::is_empty)
}

fn time_of(time: &Option<String>) -> Option<&str> {
    time.as_deref().filter(|time| !time.is_empty())
}

/// The time as Go writes it.
pub(crate) fn now() -> String {
    jiff::Zoned::now().strftime("%Y-%m-%dT%H:%M:%S%.f%:z").to_string().replace("+00:00", "Z")
}

impl Record {
    /// The release's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The release's namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Its number, from 1.
    pub fn revision(&self) -> u32 {
        self.revision
    }

    /// What became of it.
    pub fn status(&self) -> Status {
        Status::named(&self.info.status)
    }

    /// What the history says of it.
    pub fn description(&self) -> &str {
        &self.info.description
    }

    /// When the release was installed.
    pub fn first_deployed(&self) -> Option<&str> {
        time_of(&self.info.first_deployed)
    }

    /// When this revision was made.
    pub fn last_deployed(&self) -> Option<&str> {
        time_of(&self.info.last_deployed)
    }

    /// What `NOTES.txt` rendered to.
    pub fn notes(&self) -> &str {
        &self.info.notes
    }

    /// The rendered objects, Secrets included, without the hooks.
    pub fn manifest(&self) -> &str {
        &self.content.manifest
    }

    /// The hooks and tests.
    pub fn hooks(&self) -> &[Hook] {
        &self.hooks
    }

    /// `ssa` for server-side apply, `csa` for the three-way merge, and nothing if Helm 3 wrote it.
    pub fn apply_method(&self) -> &str {
        &self.apply_method
    }

    /// The labels of the object that holds it: the user's, and Helm's own.
    pub fn labels(&self) -> &BTreeMap<String, String> {
        &self.labels
    }

    /// Only the user's labels.
    pub fn user_labels(&self) -> BTreeMap<String, String> {
        let mut labels = self.labels.clone();
        labels.retain(|key, _| !SYSTEM_LABELS.contains(&key.as_str()));
        labels
    }

    /// The chart's `Chart.yaml`, with only the dependencies that were switched on.
    pub fn chart_metadata(&self) -> &Value {
        &self.content.metadata
    }

    /// The values that the user gave; null if there were none.
    pub fn values(&self) -> Result<Value> {
        serde_json::from_str(self.content.config.get()).map_err(|cause| self.unreadable("values", &cause))
    }

    /// Those values over the chart's defaults.
    pub fn computed_values(&self) -> Result<Value> {
        if let Some(masked) = &self.masked_values {
            return Ok(Value::clone(masked));
        }
        if let Some((chart, values)) = self.source.as_deref() {
            return Ok(Render::new(chart, values, Release::new(&self.name, &self.namespace)?).values()?);
        }
        let defaults = chart::defaults(&self.content.chart).map_err(|cause| self.unreadable("defaults", &cause))?;
        let mut values = Values::new();
        values.add_beneath(self.given_values()?);
        Ok(values.over_defaults(&defaults)?)
    }

    pub(crate) fn new(name: &str, namespace: &str, revision: u32, content: Arc<Content>) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            revision,
            info: Info { last_deployed: Some(now()), ..Info::default() },
            hooks: Vec::new(),
            apply_method: String::new(),
            labels: BTreeMap::new(),
            content,
            reduced: None,
            object: Value::Null,
            integers: None,
            source: None,
            masked_values: None,
            unknown: BTreeMap::new(),
        }
    }

    /// A new revision with this one's content, as a rollback makes it.
    pub(crate) fn revived_as(&self, revision: u32) -> Self {
        let mut revived = Self::new(&self.name, &self.namespace, revision, Arc::clone(&self.content));
        revived.info.notes.clone_from(&self.info.notes);
        revived.integers.clone_from(&self.integers);
        Self { hooks: self.hooks.clone(), labels: self.user_labels(), unknown: self.unknown.clone(), ..revived }
    }

    /// Starts on the slow part of its next write.
    pub(crate) fn deflate_meanwhile(&self) {
        let content = Arc::clone(self.reduced.as_ref().unwrap_or(&self.content));
        tokio::task::spawn_blocking(move || _ = content.deflate());
    }

    /// The values that the user gave, with the types that the templates saw.
    pub(crate) fn given_values(&self) -> Result<Map<String, Value>> {
        let mut values = self.values()?;
        numbers::restore(&mut values, self.integers.as_deref());
        Ok(if let Value::Object(values) = values { values } else { Map::new() })
    }

    pub(crate) fn is_server_side(&self) -> bool {
        self.apply_method == "ssa"
    }

    pub(crate) fn set_server_side(&mut self, is_server_side: bool) {
        self.apply_method = if is_server_side { "ssa" } else { "csa" }.into();
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        self.info.status = status.to_string();
    }

    pub(crate) fn conclude(&mut self, status: Status, description: &str) {
        self.set_status(status);
        self.info.description = description[..description.floor_char_boundary(LONGEST_DESCRIPTION)].into();
    }

    /// One of rk's own entries among the chart's annotations. There they outlast Helm's rewriting of the record.
    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.chart_metadata()["annotations"][key].as_str()
    }

    fn unreadable(&self, part: &str, cause: &serde_json::Error) -> Error {
        let Self { name, revision, .. } = self;
        Error::new(ErrorKind::Corrupt, format!("the {part} of {name:?}, revision {revision}: {}", codec::fault(cause)))
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Record");
        fields.field("name", &self.name).field("revision", &self.revision).field("status", &self.status());
        fields.finish_non_exhaustive()
    }
}
