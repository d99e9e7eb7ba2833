//! One repository, and how to reach it.

use std::fmt;

use rk_core::without_credentials;

use crate::Access;
use crate::digest::Digest;

/// Helm caches the index of a repository that only a chart's dependencies name under this prefix.
const UNLISTED: &str = "helm-manager-";

/// A web server with an `index.yaml`. It displays as its URL without credentials.
///
/// ```
/// let repository = rk_repository::Repository::new("shop", "https://me:hunter2@charts.example.com");
/// assert_eq!(repository.to_string(), "https://charts.example.com");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Repository {
    pub(crate) name: String,
    pub(crate) url: String,
    pub(crate) access: Access,
}

impl Repository {
    /// One that needs no login.
    pub fn new(name: impl Into<String>, url: impl Into<String>) -> Self {
        Self { name: name.into(), url: url.into(), access: Access::new() }
    }

    /// Sets its login and its certificates.
    #[must_use]
    pub fn access(self, access: Access) -> Self {
        Self { access: access.plain_http(false), ..self }
    }

    /// What stands before the slash in the names of its charts.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its URL as it was given, with any credentials in it.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether it is in the list, and not only named by a chart's dependencies.
    pub fn is_listed(&self) -> bool {
        !self.name.starts_with(UNLISTED)
    }

    pub(crate) fn unlisted(url: &str) -> Self {
        Self::new(format!("{UNLISTED}{}", Digest::of(url.as_bytes()).hex()), url)
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_credentials(&self.url))
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Repository").field("name", &self.name).field("url", &self.to_string()).finish_non_exhaustive()
    }
}

pub(crate) fn not_a_repository(repository: &Repository) -> String {
    format!("looks like \"{repository}\" is not a valid chart repository or cannot be reached")
}
