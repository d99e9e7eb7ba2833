//! Why an operation failed.

use std::fmt;
use std::sync::Arc;

use rk_core::{Diagnostic, Hint, ObjectId, Remedy};

use crate::report::Report;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options, or a file that was given, cannot be used as they are.
    Input,
    /// The chart cannot be rendered with these values.
    Chart,
    /// There is no such release or revision.
    NotFound,
    /// Another run holds the release, or has taken it over.
    Busy,
    /// The release's state, or something in the cluster that is not the release's, rules this out.
    Refused,
    /// A stored record cannot be read.
    Corrupt,
    /// The user lacks a right.
    Forbidden,
    /// The server could not be reached, or did not accept the credentials.
    Connection,
    /// The server does not take an object as it is, or does not serve its kind.
    Invalid,
    /// Another manager owns a field.
    Conflict,
    /// The release or its objects are no longer as they were when the change was reviewed.
    Stale,
    /// An object or a hook failed, and will not become ready.
    NotReady,
    /// The time to wait ran out.
    Timeout,
    /// Any other failure of a request or an object.
    Cluster,
    /// The run was interrupted.
    Interrupted,
}

/// Why an operation failed.
///
/// It holds a Secret's values only in [`unchecked_output`](Self::unchecked_output) and in the objects of its
/// [`report`](Self::report). `Display`, `Debug` and `source` show neither.
#[derive(Clone)]
pub struct Error(Box<Parts>);

#[derive(Clone)]
struct Parts {
    kind: ErrorKind,
    headline: Diagnostic,
    others: Vec<(ErrorKind, Diagnostic)>,
    output: Option<String>,
    report: Report,
    /// The error of rk-apply or rk-chart that the headline was made from.
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// What its first cause is about.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Each thing that went wrong, the first cause first. The place of a rendered object is its template's line.
    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.causes().map(|(_, diagnostic)| diagnostic)
    }

    /// The same, each with what it is about.
    pub fn causes(&self) -> impl Iterator<Item = (ErrorKind, &Diagnostic)> {
        [(self.0.kind, &self.0.headline)].into_iter().chain(self.0.others.iter().map(|(kind, other)| (*kind, other)))
    }

    /// What the operation did before it failed, and what it undid. It is empty after a failure to prepare.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// If the templates wrote something that is not a manifest: all that they wrote, Secrets included.
    pub fn unchecked_output(&self) -> Option<&str> {
        self.0.output.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, headline: impl Into<Diagnostic>) -> Self {
        let (headline, report) = (headline.into(), Report::default());
        Self(Box::new(Parts { kind, headline, others: Vec::new(), output: None, report, source: None }))
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted")
    }

    /// For a plan that no longer holds.
    pub(crate) fn stale(why: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Stale, format!("the plan is stale: {why}")).hint("make a new plan, and review it")
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        Self(Box::new(Parts { kind, ..*self.0 }))
    }

    /// Fails with all of `errors`, if there are any.
    pub(crate) fn unless_none(errors: impl IntoIterator<Item = impl Into<Self>>) -> Result<()> {
        errors.into_iter().map(Into::into).reduce(Self::and).map_or(Ok(()), Err)
    }

    pub(crate) fn and(mut self, later: Self) -> Self {
        self.0.others.push((later.0.kind, later.0.headline));
        self.0.others.extend(later.0.others);
        self
    }

    /// Adds the failure of what was done about this error, unless that succeeded.
    pub(crate) fn and_unless(self, remedial: Result<()>) -> Self {
        match remedial {
            Ok(()) => self,
            Err(later) => self.and(later),
        }
    }

    /// Says what was being done.
    pub(crate) fn during(self, what: impl fmt::Display) -> Self {
        Self(Box::new(Parts { headline: self.0.headline.during(what), ..*self.0 }))
    }

    pub(crate) fn hint(self, hint: impl Into<Hint>) -> Self {
        Self(Box::new(Parts { headline: self.0.headline.with_hint(hint), ..*self.0 }))
    }

    pub(crate) fn with_report(self, report: Report) -> Self {
        Self(Box::new(Parts { report, ..*self.0 }))
    }

    pub(crate) fn map_output(self, change: impl FnOnce(&str) -> String) -> Self {
        Self(Box::new(Parts { output: self.0.output.as_deref().map(change), ..*self.0 }))
    }

    pub(crate) fn diagnostics_mut(&mut self) -> impl Iterator<Item = &mut Diagnostic> {
        [&mut self.0.headline].into_iter().chain(self.0.others.iter_mut().map(|(_, other)| other))
    }

    fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self(Box::new(Parts { source: Some(Arc::new(source)), ..*self.0 }))
    }
}

impl From<&rk_apply::Error> for Error {
    fn from(error: &rk_apply::Error) -> Self {
        use rk_apply::ErrorKind as Cause;
        let kind = match error.kind() {
            Cause::Interrupted => ErrorKind::Interrupted,
            Cause::Forbidden => ErrorKind::Forbidden,
            Cause::Connection => ErrorKind::Connection,
            Cause::Invalid | Cause::Immutable | Cause::UnknownKind => ErrorKind::Invalid,
            Cause::Conflict => ErrorKind::Conflict,
            Cause::Stale => ErrorKind::Stale,
            Cause::NotReady => ErrorKind::NotReady,
            Cause::Timeout => ErrorKind::Timeout,
            _ => ErrorKind::Cluster,
        };
        let mut diagnostic = error.diagnostic().clone();
        // The engine's way out is to recreate the object, which a release cannot ask for.
        if let (Cause::Immutable, Some(id)) = (error.kind(), error.object()) {
            let about_volumes = error.hints().iter().filter(|hint| hint.remedies().any(|it| it == Remedy::GrowVolumes));
            diagnostic = diagnostic.without_hints().with_hints(about_volumes).with_hints(ways_around_immutability(id));
        }
        Self::new(kind, diagnostic).caused_by(error.clone())
    }
}

fn ways_around_immutability(id: &ObjectId) -> Vec<String> {
    let mut hints = vec!["go back to the live value, or give the object a new name".to_owned()];
    let command = id.delete_command();
    match id.kind() {
        "PersistentVolumeClaim" | "PersistentVolume" | "Namespace" | "CustomResourceDefinition" => {}
        "StatefulSet" => {
            hints.push(format!("or delete it without its Pods, and run again: {command} --cascade=orphan"))
        }
        _ => hints.push(format!("or delete it with all that it owns, and run again: {command}")),
    }
    hints
}

impl From<rk_apply::Error> for Error {
    fn from(error: rk_apply::Error) -> Self {
        (&error).into()
    }
}

impl From<rk_apply::InputError> for Error {
    fn from(error: rk_apply::InputError) -> Self {
        Self::new(ErrorKind::Chart, error.diagnostic().clone()).caused_by(error)
    }
}

impl From<rk_chart::Error> for Error {
    fn from(error: rk_chart::Error) -> Self {
        let kind = if error.kind() == rk_chart::ErrorKind::Argument { ErrorKind::Input } else { ErrorKind::Chart };
        let converted = Self::new(kind, error.diagnostic().clone());
        match error.unchecked_output() {
            // Such an error is no source, since its output would get past the masking.
            Some(output) => Self(Box::new(Parts { output: Some(output.into()), ..*converted.0 })),
            None => converted.caused_by(error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, diagnostic) in self.diagnostics().enumerate() {
            write!(f, "{}{diagnostic}", if position == 0 { "" } else { "; " })?;
            for detail in diagnostic.details() {
                write!(f, ": {detail}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error").field("kind", &self.kind()).field("says", &Vec::from_iter(self.diagnostics())).finish()
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}
