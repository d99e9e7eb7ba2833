use std::fmt;

use crate::Warning;

/// What a [`Lint`](crate::Lint) found in one chart.
#[derive(Clone, Debug, Default)]
pub struct LintReport {
    findings: Vec<Finding>,
    pub(super) warnings: Vec<Warning>,
    pub(super) value_warnings: Vec<Warning>,
}

/// One broken rule. It displays as Helm prints it.
#[derive(Clone, Debug)]
pub struct Finding {
    severity: Severity,
    path: String,
    message: String,
}

/// How much a [`Finding`] matters, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Advice.
    Info,
    /// It breaks a convention, or a cluster may refuse it.
    Warning,
    /// The chart cannot be installed or published as it is.
    Error,
}

impl LintReport {
    /// The broken rules, in Helm's order.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The highest severity among the findings.
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(Finding::severity).max()
    }

    /// What was odd but breaks no rule, such as each `required` and `fail` that would have stopped an install.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The same as [`Rendered::value_warnings`](crate::Rendered::value_warnings).
    pub fn value_warnings(&self) -> &[Warning] {
        &self.value_warnings
    }

    pub(super) fn add(&mut self, severity: Severity, path: &str, message: impl Into<String>) {
        self.findings.push(Finding { severity, path: path.to_owned(), message: message.into() });
    }

    pub(super) fn add_any(&mut self, severity: Severity, path: &str, problem: Option<String>) {
        problem.into_iter().for_each(|message| self.add(severity, path, message));
    }
}

impl Finding {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The file or folder that it is about.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Info => "INFO",
            Severity::Warning => "WARNING",
            Severity::Error => "ERROR",
        };
        write!(f, "[{severity}] {}: {}", self.path, self.message)
    }
}
