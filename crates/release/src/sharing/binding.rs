//! What a consumer's revision says of the providers that it uses.

use serde::{Deserialize, Serialize};

use super::declaration::{Declaration, Needs};
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::record::{Record, Status};

/// Among the stored chart's annotations: Helm's rollback copies it along, and Helm's upgrade drops it.
pub(super) const ANNOTATION: &str = "release.rk/shared";
pub(super) const FORMAT: u32 = 1;

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Binding {
    /// The dependency's name or alias.
    pub(super) dependency: String,
    pub(super) chart: String,
    /// Of the chart's versions.
    pub(super) range: String,
    pub(super) declaration: Declaration,
    /// The declaration is not the chart's own, and holds for later upgrades too.
    pub(super) is_remembered: bool,
    pub(super) provider: ReleaseId,
    /// The host and port that the app was pointed at.
    pub(super) address: String,
    /// The provider's, any of which the app may refer to.
    pub(super) secrets: Vec<String>,
    /// If rk made the provider.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) supply: Option<Supply>,
}

/// What a revision of an app brings to a provider, and how it leaves it.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Supply {
    /// The offer's, which tells the provider from others of its name.
    pub(super) since: String,
    /// The provider's revision that goes with the app's.
    pub(super) revision: u32,
    /// The provider's revision since which only this app has changed it.
    pub(super) base: u32,
    /// Of the app's own copy of the chart.
    pub(super) version: String,
    pub(super) digest: String,
    /// The keys of the values that the app sets for it.
    pub(super) paths: Vec<Vec<String>>,
    #[serde(default, rename = "hasPostRenderer")]
    pub(super) has_post_renderer: bool,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Bindings {
    pub(super) version: u32,
    pub(super) bindings: Vec<Binding>,
    /// The providers that this revision gives up, in case its run is killed before it has told them.
    pub(super) left: Vec<ReleaseId>,
}

impl Binding {
    pub(super) fn needs(&self) -> Needs<'_> {
        Needs { chart: &self.chart, range: &self.range, declaration: &self.declaration }
    }
}

impl Bindings {
    pub(super) fn of(record: &Record) -> Result<Self> {
        let Some(text) = record.annotation(ANNOTATION) else { return Ok(Self::default()) };
        serde_json::from_str(text).ok().filter(|read: &Self| read.version == FORMAT).ok_or_else(|| {
            let message = format!(
                "revision {} of {:?} shares dependencies in a format that this rk does not know",
                record.revision, record.name
            );
            Error::new(ErrorKind::Corrupt, message).hint("use a newer rk")
        })
    }

    /// The bindings of some revisions, the oldest first.
    pub(super) fn in_all(records: &[Record]) -> Result<Vec<Binding>> {
        let mut all = Vec::new();
        for record in records {
            all.extend(Self::of(record)?.bindings);
        }
        Ok(all)
    }
}

/// What a release has used for one dependency so far.
pub(super) enum Prior {
    Nothing,
    Private,
    Shared(Box<Binding>),
}

impl Prior {
    /// The deployed revision has the say, since that is where the data is; and without one the latest.
    pub(super) fn of(dependency: &str, in_effect: &[Record]) -> Result<Self> {
        let deployed = in_effect.iter().filter(|record| record.status() == Status::Deployed);
        for record in deployed.chain(in_effect.iter().rev()) {
            if let Some(binding) = Bindings::of(record)?.bindings.into_iter().find(|it| it.dependency == dependency) {
                return Ok(Self::Shared(binding.into()));
            }
            if dependencies(record).any(|key| key == dependency) {
                return Ok(Self::Private);
            }
        }
        Ok(Self::Nothing)
    }
}

/// Whether `record` shares a dependency of which the release has had a copy of its own.
pub(super) fn gives_up_private_copy(record: &Record, in_effect: &[Record]) -> Result<bool> {
    let was_private = |binding: &Binding| matches!(Prior::of(&binding.dependency, in_effect), Ok(Prior::Private));
    Ok(Bindings::of(record)?.bindings.iter().any(was_private))
}

/// The names or aliases of the dependencies that were switched on, shared or not.
pub(super) fn dependencies(record: &Record) -> impl Iterator<Item = &str> {
    record.chart_metadata()["dependencies"].as_array().into_iter().flatten().filter_map(|it| it["name"].as_str())
}
