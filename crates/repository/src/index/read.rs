//! What finding a chart needs of an index. Most of its bytes are annotations and the like, which are passed over.

use std::collections::BTreeMap;

use rk_template::{Constraint, Version};
use serde::de::{IgnoredAny, MapAccess};
use serde_json::Value as Json;

use crate::error::excerpt;
use crate::json::{AnyCase, Fields, items, text};
use crate::{Error, ErrorKind, Result};

pub(crate) struct Index {
    /// The newest version comes first.
    pub(crate) charts: BTreeMap<String, Vec<Entry>>,
    /// The entries that describe no valid chart.
    skipped: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) version: Version,
    pub(crate) app_version: String,
    pub(crate) description: String,
    pub(crate) keywords: Vec<String>,
    pub(crate) urls: Vec<String>,
    pub(crate) digest: String,
}

/// Which charts are needed.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    All,
    Only(&'a [&'a str]),
}

#[derive(Default)]
struct Written {
    api_version: Json,
    entries: Option<BTreeMap<String, Option<WrittenVersions>>>,
}

type WrittenVersions = Vec<Option<AnyCase<WrittenEntry>>>;

#[derive(Default)]
struct WrittenEntry {
    name: Json,
    version: Json,
    app_version: Json,
    description: Json,
    keywords: Json,
    urls: Json,
    digest: Json,
    r#type: Json,
}

const INDEX_FIELDS: [&str; 2] = ["apiversion", "entries"];
const ENTRY_FIELDS: [&str; 8] = ["name", "version", "appversion", "description", "keywords", "urls", "digest", "type"];

impl Fields for Written {
    const WHAT: &str = "an index";

    fn read_field<'de, M: MapAccess<'de>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error> {
        match key {
            "apiversion" => self.api_version = map.next_value()?,
            "entries" => self.entries = map.next_value()?,
            _ => _ = map.next_value::<IgnoredAny>()?,
        }
        Ok(())
    }
}

impl Fields for WrittenEntry {
    const WHAT: &str = "a chart's version";

    fn read_field<'de, M: MapAccess<'de>>(&mut self, key: &str, map: &mut M) -> Result<(), M::Error> {
        let field = match key {
            "name" => &mut self.name,
            "version" => &mut self.version,
            "appversion" => &mut self.app_version,
            "description" => &mut self.description,
            "keywords" => &mut self.keywords,
            "urls" => &mut self.urls,
            "digest" => &mut self.digest,
            "type" => &mut self.r#type,
            _ => return map.next_value::<IgnoredAny>().map(drop),
        };
        *field = map.next_value()?;
        Ok(())
    }
}

impl Index {
    pub(crate) fn read(bytes: &[u8], scope: Scope) -> Result<Self> {
        let written = Written::read(bytes, scope)?;
        if text(&written.api_version).is_empty() {
            return Err(broken("no API version specified"));
        }
        let mut index = Self { charts: BTreeMap::new(), skipped: Vec::new() };
        for (name, versions) in written.entries.into_iter().flatten().filter(|(name, _)| scope.has(name)) {
            let mut entries = Vec::new();
            for AnyCase(written) in versions.into_iter().flatten().map(Option::unwrap_or_default) {
                match Entry::read(&written) {
                    Some(entry) => entries.push(entry),
                    None => index.skipped.push(format!("{name:?} {:?}", text(&written.version))),
                }
            }
            entries.sort_by(|one, other| other.version.cmp(&one.version));
            index.charts.insert(name, entries);
        }
        Ok(index)
    }

    pub(crate) fn versions(&self, chart: &str) -> &[Entry] {
        self.charts.get(chart).map_or(&[], Vec::as_slice)
    }

    /// The version that is spelt as `range`, or else the newest in it. An empty range has all but pre-releases.
    pub(crate) fn find(&self, chart: &str, range: &str) -> Result<Option<&Entry>> {
        let versions = self.versions(chart);
        let constraint = parse_range(if range.is_empty() { "*" } else { range })?;
        let exact = versions.iter().find(|entry| entry.version.original() == range);
        Ok(exact.or_else(|| versions.iter().find(|entry| constraint.matches(&entry.version))))
    }

    pub(crate) fn warning(&self, source: &str) -> Option<String> {
        let more = self.skipped.len().checked_sub(1)?;
        let more = if more == 0 { String::new() } else { format!(", and {more} more") };
        Some(format!("skipping an invalid entry of {source}: {}{more}", excerpt(&self.skipped[0])))
    }
}

impl Written {
    fn read(bytes: &[u8], scope: Scope) -> Result<Self> {
        let misshapen = |cause: serde_json::Error| broken(&excerpt(&cause.to_string()));
        if bytes.trim_ascii_start().starts_with(b"{") {
            match serde_json::from_slice(bytes) {
                // It may be YAML all the same.
                Err(cause) if !cause.is_data() => {}
                outcome => return outcome.map(|AnyCase(index)| index).map_err(misshapen),
            }
        }
        let is_among = |fields: &[&str], key: &str| fields.iter().any(|field| field.eq_ignore_ascii_case(key));
        let keep = |path: &[String], key: &str| match path.len() {
            0 => is_among(&INDEX_FIELDS, key),
            1 => scope.has(key),
            _ => is_among(&ENTRY_FIELDS, key),
        };
        match rk_yaml::skim(bytes, &keep) {
            Ok(map @ Json::Object(_)) => serde_json::from_value(map).map(|AnyCase(index)| index).map_err(misshapen),
            Ok(Json::Null) => Err(broken("it is empty")),
            _ if bytes.trim_ascii_start().starts_with(b"<") => Err(broken("it is a web page, not an index")),
            Ok(_) => Err(broken("it is not a map with apiVersion and entries")),
            Err(cause) => Err(Error::yaml(ErrorKind::Answer, &cause)),
        }
    }
}

impl Entry {
    fn read(written: &WrittenEntry) -> Option<Self> {
        let name = one_line(&written.name);
        let is_chart = !matches!(name.as_str(), "" | "." | "..")
            && !name.contains('/')
            && matches!(text(&written.r#type).as_str(), "" | "application" | "library");
        is_chart.then_some(Self {
            name,
            version: one_line(&written.version).parse().ok()?,
            app_version: one_line(&written.app_version),
            description: one_line(&written.description),
            keywords: items(&written.keywords).iter().map(one_line).collect(),
            urls: items(&written.urls).iter().map(text).collect(),
            digest: text(&written.digest),
        })
    }
}

impl Scope<'_> {
    fn has(self, chart: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(charts) => charts.contains(&chart),
        }
    }
}

pub(crate) fn parse_range(range: &str) -> Result<Constraint> {
    let invalid = |_| Error::new(ErrorKind::Argument, format!("{range:?} is an invalid version/constraint format"));
    range.parse().map_err(invalid)
}

fn broken(reason: &str) -> Error {
    Error::new(ErrorKind::Answer, reason)
}

/// The text as it would be in a loaded chart: on one line, and without what a terminal would not show.
fn one_line(value: &Json) -> String {
    let text = text(value);
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) { text } else { rk_chart::sanitize_field(&text) }
}
