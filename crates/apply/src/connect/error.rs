//! Why no connection could be set up.

use std::path::Path;

use crate::transport::printable;

/// The configuration is missing or unusable. The message names the file and never holds a credential.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ConnectError {
    message: String,
    hint: Option<String>,
}

impl ConnectError {
    pub(super) fn new(message: impl AsRef<str>) -> Self {
        Self { message: printable(message.as_ref()), hint: None }
    }

    pub(super) fn in_file(file: &Path, line: Option<usize>, message: impl AsRef<str>) -> Self {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        Self::new(format!("kubeconfig {}{line}: {}", file.display(), message.as_ref()))
    }

    pub(super) fn with_hint(self, hint: impl AsRef<str>) -> Self {
        Self { hint: Some(printable(hint.as_ref())), ..self }
    }

    /// What to do about it, if there is a likely cure.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}
