//! Searching the cached indexes.

use std::collections::HashSet;

use regex::Regex;

use crate::client::side_by_side;
use crate::index::{Entry, Scope, parse_range};
use crate::{Client, Error, ErrorKind, Result};

/// Helm searches one line for each version, with this between the fields. A regular expression can tell.
const BETWEEN_FIELDS: &str = "\u{b}";

/// What to look for in the names, descriptions and keywords of charts.
///
/// ```no_run
/// use rk_repository::{Client, Locations, Search};
///
/// for found in Client::new(Locations::from_environment()).search(&Search::new("postgres").version("^12"))? {
///     println!("{} {}", found.name(), found.version());
/// }
/// # Ok::<(), rk_repository::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Search {
    text: String,
    is_pattern: bool,
    range: String,
    all_versions: bool,
}

/// One version of a chart.
#[derive(Clone, Debug)]
pub struct Found {
    name: String,
    version: String,
    app_version: String,
    description: String,
}

impl Search {
    /// The newest release of each chart that has this text, in any case.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_pattern: false, range: ">0.0.0".to_owned(), all_versions: false }
    }

    /// Takes the text for a regular expression in Go's syntax.
    #[must_use]
    pub fn pattern(self, is_pattern: bool) -> Self {
        Self { is_pattern, ..self }
    }

    /// Finds only versions in this range.
    #[must_use]
    pub fn version(self, range: impl Into<String>) -> Self {
        Self { range: range.into(), ..self }
    }

    /// Finds every version, not only the newest.
    #[must_use]
    pub fn all_versions(self, all_versions: bool) -> Self {
        Self { all_versions, ..self }
    }

    fn compile(&self) -> Result<Regex> {
        let invalid = |cause: String| Error::new(ErrorKind::Argument, cause);
        let source = match self.is_pattern {
            true => rk_template::translate_regex(&self.text).map_err(|cause| invalid(cause.to_string()))?,
            false => format!("(?i){}", regex::escape(&self.text)),
        };
        Regex::new(&source).map_err(|_| invalid("the text to search for is too long".to_owned()))
    }
}

impl Found {
    /// The repository's name, a slash, and the chart's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The chart's version.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The version of what it installs.
    pub fn app_version(&self) -> &str {
        &self.app_version
    }

    /// What it is for.
    pub fn description(&self) -> &str {
        &self.description
    }
}

impl Client {
    /// Matches in names come first, then those in descriptions and keywords. A broken index only gets a warning.
    pub fn search(&self, search: &Search) -> Result<Vec<Found>> {
        let repositories = self.repositories()?;
        if repositories.is_empty() {
            return Err(Error::new(ErrorKind::UnknownRepository, "no repositories configured"));
        }
        let (pattern, range) = (search.compile()?, parse_range(&search.range)?);
        let mut matches = Vec::new();
        let indexes = side_by_side(&repositories, |repository| self.cached_index(repository, Scope::All));
        for (repository, index) in repositories.iter().zip(indexes) {
            let Ok(index) = index.map_err(|cause| self.warn(format!("repo is corrupt or missing: {cause}"))) else {
                continue;
            };
            index.warning(&repository.name).into_iter().for_each(|warning| self.warn(warning));
            for (chart, versions) in index.charts {
                for entry in versions.into_iter().filter(|entry| range.matches(&entry.version)) {
                    let field = matching_field(&pattern, &repository.name, &entry);
                    matches.extend(field.map(|field| (field, format!("{}/{chart}", repository.name), entry)));
                }
            }
        }
        // The sort is stable, and each chart's versions are in order.
        matches.sort_by(|one, other| (one.0, &one.1).cmp(&(other.0, &other.1)));
        let mut seen = HashSet::new();
        let found = matches.into_iter().filter_map(|(_, name, Entry { version, app_version, description, .. })| {
            let version = version.original().to_owned();
            let is_new = seen.insert((name.clone(), search.all_versions.then(|| version.clone())));
            is_new.then_some(Found { name, version, app_version, description })
        });
        Ok(found.collect())
    }
}

fn matching_field(pattern: &Regex, repository: &str, entry: &Entry) -> Option<usize> {
    let (name, keywords) = (&entry.name, entry.keywords.join(" "));
    let line = [name.as_str(), &format!("{repository}/{name}"), &entry.description, &keywords].join(BETWEEN_FIELDS);
    Some(line[..pattern.find(&line)?.start()].matches(BETWEEN_FIELDS).count())
}
