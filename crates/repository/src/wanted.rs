//! The description of a chart to fetch.

use std::fmt;

use rk_core::without_credentials;

use crate::{Access, Keyring};

/// A chart to fetch.
///
/// ```
/// use rk_repository::Wanted;
///
/// Wanted::new("shop/web").version("~1.2");
/// Wanted::new("web").repository("https://charts.example.com");
/// Wanted::new("https://charts.example.com/web-1.2.0.tgz");
/// Wanted::new("oci://registry.example.com/charts/web:1.2.0");
/// ```
#[derive(Clone)]
pub struct Wanted {
    pub(crate) reference: String,
    pub(crate) version: String,
    prereleases: bool,
    pub(crate) repository: String,
    pub(crate) access: Access,
    pub(crate) checks: Checks,
}

/// What becomes of a chart's provenance file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Checks {
    /// It is fetched even without a keyring.
    pub(crate) provenance: bool,
    pub(crate) keyring: Option<Keyring>,
}

impl Checks {
    pub(crate) fn need_provenance(&self) -> bool {
        self.provenance || self.keyring.is_some()
    }
}

impl Wanted {
    /// The newest release of `REPOSITORY/CHART`, or what a URL or an `oci://` reference names.
    pub fn new(reference: impl AsRef<str>) -> Self {
        let (version, repository, access) = Default::default();
        let reference = reference.as_ref().trim().to_owned();
        Self { reference, version, prereleases: false, repository, access, checks: Checks::default() }
    }

    /// Takes this version, or the newest in this range.
    #[must_use]
    pub fn version(self, range: impl AsRef<str>) -> Self {
        Self { version: range.as_ref().trim().to_owned(), ..self }
    }

    /// Without a version, takes the newest even if it is a pre-release.
    #[must_use]
    pub fn prereleases(self, prereleases: bool) -> Self {
        Self { prereleases, ..self }
    }

    /// Looks the chart up in the repository at this URL, which need not be in the list.
    #[must_use]
    pub fn repository(self, url: impl Into<String>) -> Self {
        Self { repository: url.into(), ..self }
    }

    /// Sets the login and the certificates. Saved settings fill in what these leave open.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    /// Also fetches the provenance file, if there is one.
    #[must_use]
    pub fn provenance(self, provenance: bool) -> Self {
        Self { checks: Checks { provenance, ..self.checks }, ..self }
    }

    /// Refuses the chart unless a key of this keyring has signed it.
    #[must_use]
    pub fn verify(self, keyring: Keyring) -> Self {
        Self { checks: Checks { keyring: Some(keyring), ..self.checks }, ..self }
    }

    pub(crate) fn checks(self, checks: &Checks) -> Self {
        Self { checks: checks.clone(), ..self }
    }

    pub(crate) fn range(&self) -> &str {
        if self.version.is_empty() && self.prereleases { ">0.0.0-0" } else { &self.version }
    }
}

impl fmt::Debug for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reference = without_credentials(&self.reference);
        f.debug_struct("Wanted").field("reference", &reference).field("version", &self.version).finish_non_exhaustive()
    }
}
