//! What is wrong with the input or odd about it, and where.

use std::fmt;

use rk_merge::Path;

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
    message: String,
    origin: Option<Origin>,
    is_about_key: bool,
    rival: Option<Origin>,
    hint: Option<String>,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>, origin: impl Into<Option<Origin>>) -> Self {
        Self { message: message.into(), origin: origin.into(), is_about_key: false, rival: None, hint: None }
    }

    pub(crate) fn about_key(self) -> Self {
        Self { is_about_key: true, ..self }
    }

    pub(crate) fn with_rival(self, rival: Origin) -> Self {
        Self { rival: Some(rival), ..self }
    }

    pub(crate) fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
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
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The reasons why nothing may be written.
#[derive(Clone, Debug)]
pub struct Error(Vec<Problem>);

impl Error {
    /// Each of them. There is at least one.
    pub fn problems(&self) -> &[Problem] {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Error {}

/// Collects problems, each once: a definition is read again for every component that uses it.
#[derive(Default)]
pub(crate) struct Findings {
    errors: Vec<Problem>,
    pub(crate) warnings: Vec<Problem>,
}

/// More would only bury the first.
const MOST_PROBLEMS: usize = 100;

impl Findings {
    pub(crate) fn refuse(&mut self, problem: Problem) {
        add(&mut self.errors, problem);
    }

    pub(crate) fn warn(&mut self, problem: Problem) {
        add(&mut self.warnings, problem);
    }

    pub(crate) fn verdict(&self) -> Result<(), Error> {
        if self.errors.is_empty() { Ok(()) } else { Err(Error(self.errors.clone())) }
    }
}

fn add(problems: &mut Vec<Problem>, problem: Problem) {
    if problems.len() < MOST_PROBLEMS && !problems.contains(&problem) {
        problems.push(problem);
    }
}
