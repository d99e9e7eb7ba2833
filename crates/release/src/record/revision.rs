//! A revision, and the changes of its status.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rk_chart::{Chart, Render, Rendered, Values};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::content::Content;
use super::hook::Hook;
use super::json::fault;
use super::stand_ins::StandIns;
use super::status::Status;
use super::time::{is_blank, now, time_of};
use super::{chart, description, numbers};
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::options::ApplyMethod;

/// Helm sets these labels of a record itself.
pub(crate) const SYSTEM_LABELS: [&str; 6] = ["name", "owner", "status", "version", "createdAt", "modifiedAt"];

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
    /// The metadata of the Secret or ConfigMap that holds it, once there is one.
    pub(crate) stored: Option<ObjectMeta>,
    /// The annotation of that object that tells which values were integers.
    pub(crate) integers: Option<String>,
    /// The annotation of that object that tells in which status a dead run left the revision.
    pub(crate) abandoned: Option<Status>,
    /// The annotation of that object that tells that the revision was not deployed when its uninstall began.
    pub(crate) failed_before_uninstall: bool,
    /// What a revision that was just rendered came from, which unlike the stored chart has the subcharts.
    pub(crate) inputs: Option<Arc<Inputs>>,
    /// The computed values of a dry run, if some are masked.
    pub(crate) masked_values: Option<Arc<Value>>,
    /// Fields that a later Helm may have written.
    pub(super) unknown: BTreeMap<String, Box<RawValue>>,
}

/// A chart and the values for it.
#[derive(Clone)]
pub(crate) struct Inputs {
    pub(crate) chart: Arc<Chart>,
    pub(crate) values: Values,
}

/// When a release was first deployed.
#[derive(Clone)]
pub(crate) enum Installed {
    Now,
    At(String),
    /// Its earlier revisions do not say.
    Unknown,
}

/// A new revision's place in its release.
pub(crate) struct Lineage {
    pub(crate) revision: u32,
    /// One of the pending ones.
    pub(crate) status: Status,
    pub(crate) description: String,
    pub(crate) installed: Installed,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) method: ApplyMethod,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Info {
    #[serde(skip_serializing_if = "is_blank")]
    first_deployed: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    last_deployed: Option<String>,
    #[serde(skip_serializing_if = "is_blank")]
    deleted: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    status: String,
    /// Helm 4.2 lacks this field, so rk writes it only where the description does not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rollback_revision: Option<u32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) notes: String,
    #[serde(flatten)]
    pub(super) unknown: Map<String, Value>,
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

    /// For a rollback, the revision that it went back to.
    pub fn rollback_revision(&self) -> Option<u32> {
        self.info.rollback_revision.or_else(|| description::rollback_target(self.description()))
    }

    /// When the release was installed.
    pub fn first_deployed(&self) -> Option<&str> {
        time_of(&self.info.first_deployed)
    }

    /// When this revision was made.
    pub fn last_deployed(&self) -> Option<&str> {
        time_of(&self.info.last_deployed)
    }

    /// The same moment, to compare and to sort by.
    pub fn deployed_at(&self) -> Option<jiff::Timestamp> {
        self.last_deployed()?.parse().ok()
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

    /// Those values over the chart's defaults. A shared subchart's own defaults give way to the values that stand in
    /// for it.
    pub fn computed_values(&self) -> Result<Value> {
        if let Some(masked) = &self.masked_values {
            return Ok(Value::clone(masked));
        }
        let mut computed = self.values_without_stand_ins()?;
        if let Some(stand_ins) = self.stand_ins()? {
            let given = self.values()?;
            stand_ins.omit_defaults(&mut computed, &given);
            stand_ins.put_into(&mut computed, &given);
        }
        Ok(computed)
    }

    /// The computed values with all the defaults that the templates could read.
    pub(crate) fn values_with_stand_ins(&self) -> Result<Value> {
        let mut computed = self.values_without_stand_ins()?;
        if let Some(stand_ins) = self.stand_ins()? {
            stand_ins.put_into(&mut computed, &self.values()?);
        }
        Ok(computed)
    }

    fn stand_ins(&self) -> Result<Option<StandIns>> {
        let Some(annotation) = self.annotation(StandIns::ANNOTATION) else { return Ok(None) };
        StandIns::read(annotation).map(Some).ok_or_else(|| {
            let message = format!("revision {} has values in a format that this rk does not know", self.revision);
            Error::new(ErrorKind::Corrupt, message).hint("use a newer rk")
        })
    }

    /// The computed values as Helm has them, which is what an upgrade may reuse.
    pub(crate) fn values_without_stand_ins(&self) -> Result<Value> {
        if let Some(Inputs { chart, values }) = self.inputs.as_deref() {
            return Ok(Render::new(chart, values, rk_chart::Release::new(&self.name, &self.namespace)?).values()?);
        }
        let defaults = chart::defaults(&self.content.chart).map_err(|cause| self.unreadable("defaults", &cause))?;
        let mut values = Values::new();
        values.add_beneath(self.given_values()?);
        Ok(values.over_defaults(&defaults)?)
    }

    /// A pending revision of what a chart rendered to.
    pub(crate) fn rendered(
        release: &ReleaseId,
        lineage: Lineage,
        inputs: Inputs,
        content: Content,
        rendered: &Rendered,
    ) -> Self {
        let hooks = rendered.hooks().iter().map(|hook| Hook::of(hook.document())).collect();
        Self {
            hooks,
            integers: numbers::annotation(&mut inputs.values.merged().clone()),
            inputs: Some(inputs.into()),
            ..Self::pending(&release.name, &release.namespace, lineage, content.into(), rendered.notes())
        }
    }

    /// A pending revision with this one's content, as a rollback makes it.
    pub(crate) fn revived(&self, lineage: Lineage) -> Self {
        Self {
            hooks: self.hooks.clone(),
            integers: self.integers.clone(),
            unknown: self.unknown.clone(),
            ..Self::pending(&self.name, &self.namespace, lineage, Arc::clone(&self.content), self.notes())
        }
    }

    fn pending(name: &str, namespace: &str, lineage: Lineage, content: Arc<Content>, notes: &str) -> Self {
        let now = now();
        let info = Info {
            first_deployed: match lineage.installed {
                Installed::Now => Some(now.clone()),
                Installed::At(time) => Some(time),
                Installed::Unknown => None,
            },
            last_deployed: Some(now),
            description: lineage.description,
            status: lineage.status.to_string(),
            notes: notes.into(),
            ..Info::default()
        };
        Self {
            name: name.into(),
            namespace: namespace.into(),
            revision: lineage.revision,
            info,
            hooks: Vec::new(),
            apply_method: if lineage.method == ApplyMethod::ServerSide { "ssa" } else { "csa" }.into(),
            labels: lineage.labels,
            content,
            reduced: None,
            stored: None,
            integers: None,
            abandoned: None,
            failed_before_uninstall: false,
            inputs: None,
            masked_values: None,
            unknown: BTreeMap::new(),
        }
    }

    /// When the release was installed, for a later revision's [`Lineage`].
    pub(crate) fn installed(&self) -> Installed {
        self.first_deployed().map_or(Installed::Unknown, |time| Installed::At(time.into()))
    }

    pub(crate) fn chart_name(&self) -> &str {
        self.chart_metadata()["name"].as_str().unwrap_or_default()
    }

    /// The values that the user gave, with the types that the templates saw.
    pub(crate) fn given_values(&self) -> Result<Map<String, Value>> {
        let mut values = self.values()?;
        numbers::restore(&mut values, self.integers.as_deref());
        Ok(if let Value::Object(values) = values { values } else { Map::new() })
    }

    pub(crate) fn method(&self) -> ApplyMethod {
        if self.apply_method == "ssa" { ApplyMethod::ServerSide } else { ApplyMethod::ClientSide }
    }

    pub(crate) fn set_status(&mut self, status: Status, description: &str) {
        self.info.status = status.to_string();
        self.info.description = description[..description.floor_char_boundary(description::LONGEST)].into();
        self.abandoned = None;
    }

    /// The description stays, since it tells what the revision was.
    pub(crate) fn supersede(&mut self) {
        self.info.status = Status::Superseded.to_string();
    }

    /// For a pending revision.
    pub(crate) fn fail(&mut self, error: &Error) {
        self.set_status(Status::Failed, &description::of_failure(&self.name, self.status(), error));
    }

    /// Marks a revision as failed that a dead run left as `unfinished`.
    pub(crate) fn abandon(&mut self, unfinished: Status) {
        self.set_status(Status::Failed, &description::of_abandoned(&self.name, unfinished));
        self.abandoned = Some(unfinished);
        self.info.deleted = None;
    }

    pub(crate) fn begin_uninstall(&mut self) {
        if !self.is_half_uninstalled() {
            self.failed_before_uninstall = !matches!(self.status(), Status::Deployed | Status::Superseded);
        }
        self.set_status(Status::Uninstalling, "Deletion in progress (or silently failed)");
        self.info.deleted = Some(now());
    }

    /// The status in which a dead run left it, if it was marked as failed for that.
    pub(crate) fn abandoned(&self) -> Option<Status> {
        self.abandoned.or_else(|| description::abandoned_as(self.description(), &self.name))
    }

    pub(crate) fn is_half_uninstalled(&self) -> bool {
        self.status().is_half_uninstalled(self.abandoned())
    }

    /// Whether it was uninstalled, and then superseded by a new install.
    pub(crate) fn was_uninstalled(&self) -> bool {
        self.status() == Status::Superseded && time_of(&self.info.deleted).is_some()
    }

    /// Whether it failed, though it may have been superseded since.
    pub(crate) fn has_failed(&self) -> bool {
        self.abandoned.is_some() || description::is_of_failure(self.description(), &self.name)
    }

    /// A rollback counts, since it has the manifest of the revision that it went back to.
    pub(crate) fn may_be_an_install(&self) -> bool {
        let is_first = self.revision == 1 || self.first_deployed() == self.last_deployed();
        is_first || self.info.rollback_revision.is_some() || description::is_of_rollback(self.description())
    }

    /// One of rk's own entries among the chart's annotations. There they outlast Helm's rewriting of the record.
    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.chart_metadata()["annotations"][key].as_str()
    }

    fn unreadable(&self, part: &str, cause: &serde_json::Error) -> Error {
        let Self { name, revision, .. } = self;
        Error::new(ErrorKind::Corrupt, format!("the {part} of {name:?}, revision {revision}: {}", fault(cause)))
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Record");
        fields.field("name", &self.name).field("revision", &self.revision).field("status", &self.status());
        fields.finish_non_exhaustive()
    }
}
