//! What a consumer's revision says of the providers that it uses.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::declaration::Declaration;
use super::provider::Needs;
use crate::run::Run;
use crate::{Driver, Error, ErrorKind, Record, Result, Status};

/// Among the stored chart's annotations: Helm's rollback copies it along, and Helm's upgrade drops it.
pub(super) const ANNOTATION: &str = "release.rk/shared";
pub(super) const FORMAT: u32 = 1;

/// A release, wherever it is.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Reference {
    pub(super) name: String,
    pub(super) namespace: String,
    pub(super) driver: Driver,
}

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
    pub(super) provider: Reference,
    /// The host and port that the app was pointed at.
    pub(super) address: String,
    /// The provider's, any of which the app may refer to.
    pub(super) secrets: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Bindings {
    pub(super) version: u32,
    pub(super) bindings: Vec<Binding>,
    /// The providers that this revision gives up, in case its run is killed before it has told them.
    pub(super) left: Vec<Reference>,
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
        records.iter().try_fold(Vec::new(), |all, record| Ok([all, Self::of(record)?.bindings].concat()))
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
            if has_dependency(record, dependency) {
                return Ok(Self::Private);
            }
        }
        Ok(Self::Nothing)
    }
}

/// Whether `record` shares a dependency of which the release has had a copy of its own.
pub(crate) fn gives_up_private_copy(record: &Record, in_effect: &[Record]) -> Result<bool> {
    let was_private = |binding: &Binding| matches!(Prior::of(&binding.dependency, in_effect), Ok(Prior::Private));
    Ok(Bindings::of(record)?.bindings.iter().any(was_private))
}

/// Whether the dependency was switched on, shared or not.
pub(super) fn has_dependency(record: &Record, dependency: &str) -> bool {
    record.chart_metadata()["dependencies"].as_array().into_iter().flatten().any(|it| it["name"] == dependency)
}

impl Reference {
    pub(super) fn of(run: &Run) -> Self {
        Self { name: run.name.clone(), namespace: run.namespace().into(), driver: run.driver }
    }

    /// The operation of `run`, on this release.
    pub(super) fn run(&self, run: &Run) -> Result<Run> {
        run.on(&self.namespace, &self.name, self.driver)
    }
}

impl PartialEq for Reference {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.namespace) == (&other.name, &other.namespace)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
