use crate::options::setters;
use crate::spec::Assumptions;

/// How revisions are compared. The defaults are the helm-diff plugin's.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Comparison {
    pub(super) tests: bool,
    pub(super) crds: bool,
    pub(super) normalize: bool,
    pub(super) live: bool,
    pub(super) strip_trailing_cr: bool,
    pub(super) secrets: SecretValues,
    pub(super) renames: f32,
    skip_validation: bool,
    kube_version: String,
    api_versions: Vec<String>,
}

/// What a [`Difference`](super::Difference) shows of a Secret's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SecretValues {
    /// Only which of them change.
    #[default]
    Masked,
    /// The values as the manifest has them.
    Shown,
    /// The values as text, under `stringData`.
    Decoded,
}

impl Comparison {
    setters! {
        /// Compares the test hooks too.
        tests: bool,
        /// Shows the CRDs of `crds/` that would be written. Unless set, they are shown only if nothing else differs.
        crds: bool,
        /// Writes each object anew, so that comments and style make no difference.
        normalize: bool,
        /// Shows each object as the server has it. Unless set, only one that has drifted from its manifest is.
        live: bool,
        /// Takes CRLF for LF.
        strip_trailing_cr: bool,
        /// What is shown of a Secret's values.
        secrets: SecretValues,
        /// Takes a removed and an added object of one kind for one, if less than this share of their lines differs.
        renames: f32,
        /// Lets a chart have kinds that the cluster does not serve, and lets the next two settings count.
        skip_validation: bool,
        /// Without validation or without a cluster: the version that the templates see.
        kube_version: String,
        /// Without validation or without a cluster: further API versions that the templates see.
        api_versions: Vec<String>,
    }

    pub(crate) fn assumptions(&self) -> Assumptions {
        let (kube_version, api_versions) = (self.kube_version.clone(), self.api_versions.clone());
        Assumptions { kube_version, api_versions, are_trusted: self.skip_validation }
    }
}
