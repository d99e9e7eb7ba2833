//! What is wrong with the input or odd about it, and where.

use std::fmt;

use rk_core::{Diagnostic, Hint, Path, Place};

/// A field of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub(crate) document: usize,
    pub(crate) path: Path,
}

impl Origin {
    /// The position of its document in the input, from 0.
    pub fn document(&self) -> usize {
        self.document
    }

    /// The way to it in that document. The end of it may be a field that is missing.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// One error or warning. `Display` gives the cause, which names things but quotes no setting's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    said: Diagnostic,
    origin: Option<Origin>,
    is_about_key: bool,
    rival: Option<Origin>,
}

impl Problem {
    pub(crate) fn new(said: impl Into<Diagnostic>, origin: impl Into<Option<Origin>>) -> Self {
        Self { said: said.into(), origin: origin.into(), is_about_key: false, rival: None }
    }

    pub(crate) fn about_key(self) -> Self {
        Self { is_about_key: true, ..self }
    }

    pub(crate) fn with_rival(self, rival: Origin) -> Self {
        Self { rival: Some(rival), ..self }
    }

    pub(crate) fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self { said: self.said.with_hint(hint), ..self }
    }

    /// Adds the places of its origin and its rival to what it says.
    pub(crate) fn at(self, place: Option<Place>, rival: Option<Place>) -> Self {
        let rival = rival.map(|place| Diagnostic::new("the other one").at(place));
        Self { said: self.said.at(place).with_details(rival), ..self }
    }

    /// All that it says. It has a place if the documents came from an [`Input`](crate::Input).
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.said
    }

    /// The field that causes it, unless the cause is in the live objects alone.
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// Whether it is about the field as such, and not about its value.
    pub fn is_about_key(&self) -> bool {
        self.is_about_key
    }

    /// For a name that is used twice, its first use.
    pub fn rival(&self) -> Option<&Origin> {
        self.rival.as_ref()
    }

    /// What to do about it.
    pub fn hint(&self) -> Option<&Hint> {
        self.said.hints().first()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.said.fmt(f)
    }
}

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The documents, or a cluster's name, cannot be used.
    Input,
    /// The change would collide with live objects or lose data, or a StatefulSet cannot take it.
    Refused,
    /// The cluster to delete does not exist.
    NotFound,
    /// The dry run before the first write failed.
    CheckFailed,
    /// The run was interrupted while it was only reading.
    Interrupted,
    /// Reading or planning failed. The error's `source` is the [`rk_apply::Error`].
    Request,
}

/// Why a cluster was not rendered, or not written.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    problems: Vec<Problem>,
    source: Option<rk_apply::Error>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, said: impl Into<Diagnostic>) -> Self {
        Self::of(kind, vec![Problem::new(said, None)])
    }

    pub(crate) fn of(kind: ErrorKind, problems: Vec<Problem>) -> Self {
        Self { kind, problems, source: None }
    }

    pub(crate) fn map_problems(self, change: impl FnMut(Problem) -> Problem) -> Self {
        Self { problems: self.problems.into_iter().map(change).collect(), ..self }
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Each reason. There is at least one.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl From<rk_apply::Error> for Error {
    fn from(error: rk_apply::Error) -> Self {
        let problems = vec![Problem::new(error.diagnostic().clone(), None)];
        Self { kind: ErrorKind::Request, problems, source: Some(error) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problems.iter().map(|problem| problem.said.message()).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.source.as_ref()?)
    }
}

/// Collects problems, each once: a definition is read again for every component that uses it.
#[derive(Default)]
pub(crate) struct Findings {
    errors: Vec<Problem>,
    refusals: usize,
    pub(crate) warnings: Vec<Problem>,
}

/// A longer list would scroll the first problems, which often cause the rest, off the screen.
const MOST_PROBLEMS: usize = 100;

impl Findings {
    pub(crate) fn refuse(&mut self, problem: Problem) {
        self.refusals += 1;
        add(&mut self.errors, problem);
    }

    /// How often something was refused so far, repeats included.
    pub(crate) fn errors(&self) -> usize {
        self.refusals
    }

    pub(crate) fn warn(&mut self, problem: Problem) {
        add(&mut self.warnings, problem);
    }

    pub(crate) fn verdict(&self, kind: ErrorKind) -> Result<(), Error> {
        if self.errors.is_empty() { Ok(()) } else { Err(Error::of(kind, self.errors.clone())) }
    }
}

fn add(problems: &mut Vec<Problem>, problem: Problem) {
    if problems.len() < MOST_PROBLEMS && !problems.contains(&problem) {
        problems.push(problem);
    }
}
