use std::fmt;
use std::ops::Deref;

use rk_core::{Diagnostic, Path};

use crate::error::write_with_place;

/// Something odd that did not stop a chart from loading or rendering. It dereferences to its [`Diagnostic`].
///
/// ```
/// use rk_chart::{Chart, Release, Render, Values, WarningKind};
///
/// let chart = Chart::from_files([
///     ("Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"),
///     ("templates/job.yaml", "kind: Job\nmetadata: {annotations: {helm.sh/hook: soon}}"),
/// ])?;
/// let rendered = Render::new(&chart, &Values::new(), Release::new("blue", "default")?).run()?;
/// assert_eq!(rendered.warnings()[0].kind(), &WarningKind::UnknownHook("soon".into()));
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    diagnostic: Diagnostic,
}

/// What a [`Warning`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// A symbolic link leads out of the chart's folder.
    LinkLeavesChart,
    /// A chart of `apiVersion: v2` has a `requirements.yaml`.
    RequirementsFile,
    /// No subchart has a version in a dependency's range.
    DependencyOutOfRange,
    /// A dependency's condition or tag is not a boolean.
    InvalidCondition,
    /// `import-values` names a map that the subchart lacks.
    MissingImport,
    /// A value is a map, but its default is not.
    TypeMismatch,
    /// A subchart renders with a sibling's named template, which differs from its own.
    TemplateCollision,
    /// A document is left out, since its `helm.sh/hook` names no event. This is the annotation, trimmed.
    UnknownHook(String),
    /// A lint went on past a `required` or a `fail`.
    InstallWouldFail,
    /// No template reads the value at this path.
    UnusedValue(Path),
    /// The number at this path is printed otherwise than it was written.
    ChangedNumber(Path),
    /// The null at this path deletes nothing.
    IneffectiveNull(Path),
}

impl Warning {
    /// What it is about.
    pub fn kind(&self) -> &WarningKind {
        &self.kind
    }

    /// What it says.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }

    /// For one of the [value warnings](crate::Rendered::value_warnings), the path from the root chart's values.
    pub fn value_path(&self) -> Option<&Path> {
        match &self.kind {
            WarningKind::UnusedValue(path) | WarningKind::ChangedNumber(path) | WarningKind::IneffectiveNull(path) => {
                Some(path)
            }
            _ => None,
        }
    }

    pub(crate) fn new(kind: WarningKind, diagnostic: impl Into<Diagnostic>) -> Self {
        Self { kind, diagnostic: diagnostic.into() }
    }
}

impl Deref for Warning {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_with_place(&self.diagnostic, f)
    }
}
