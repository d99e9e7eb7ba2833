//! What a push or a pull reports about a chart in a registry.

/// A chart in a registry.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub(crate) reference: String,
    pub(crate) digest: String,
}

impl Artifact {
    /// Its host, its path, and its tag or digest. A tag has `_` where the version has `+`.
    pub fn reference(&self) -> &str {
        &self.reference
    }

    /// The digest of its manifest, which pins it.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}
