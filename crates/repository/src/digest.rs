use std::fmt;

use aws_lc_rs::digest::{SHA256, digest};

use crate::{Error, ErrorKind, Result};

/// A SHA-256 sum. It displays with `sha256:` before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Digest(String);

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// The name of the algorithm may be left out, as it is in an index.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let hex = text.strip_prefix("sha256:").unwrap_or(text);
        (hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| Self(hex.to_ascii_lowercase()))
    }

    pub(crate) fn hex(&self) -> &str {
        &self.0
    }

    pub(crate) fn check(&self, bytes: &[u8], name: &str) -> Result<()> {
        let actual = Self::of(bytes);
        if actual == *self {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Digest, format!("{name} has the digest {actual}, but {self} was announced")))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}
