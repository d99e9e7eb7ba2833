//! Why no connection could be set up.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use rk_core::{Diagnostic, Hint};

use crate::transport::printable;

/// The configuration is missing or unusable. The message names the file and never holds a credential.
#[derive(Clone, Debug)]
pub struct ConnectError {
    said: Box<Diagnostic>,
    source: Option<Arc<dyn Error + Send + Sync>>,
}

impl ConnectError {
    pub(super) fn new(message: impl AsRef<str>) -> Self {
        Self { said: Diagnostic::new(printable(message.as_ref())).into(), source: None }
    }

    pub(super) fn in_file(file: impl fmt::Display, line: Option<usize>, message: impl AsRef<str>) -> Self {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Self::new(format!("kubeconfig {file}{line}: {}", message.as_ref()))
    }

    pub(super) fn with_hint(mut self, hint: impl Into<Hint>) -> Self {
        *self.said = self.said.with_hint(hint);
        // A hint may quote names from the kubeconfig.
        for text in self.said.texts_mut() {
            *text = printable(text);
        }
        self
    }

    pub(super) fn caused_by(self, cause: impl Error + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(cause)), ..self }
    }

    /// All that it says: the cause, and its hints.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.said
    }

    /// What to do about it, if there is a likely cure.
    pub fn hint(&self) -> Option<&Hint> {
        self.said.hints().first()
    }
}

impl fmt::Display for ConnectError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.said.fmt(f)
    }
}

impl Error for ConnectError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.source.as_deref().map(|cause| cause as _)
    }
}
