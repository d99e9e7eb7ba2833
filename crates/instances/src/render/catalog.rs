//! What an add-on offers: definitions, their versions and images, topologies, and the templates of files.

use std::collections::BTreeMap;

use regex::Regex;
use rk_core::{Remedy, hint};
use rk_template::Version;

use crate::document::Field;
use crate::json::{items, name_of};
use crate::problem::{Findings, Problem};

/// The documents of the input that Clusters draw on.
pub(crate) struct Catalog<'d> {
    pub(crate) definitions: Vec<Field<'d>>,
    pub(crate) versions: Vec<Field<'d>>,
    pub(crate) cluster_definitions: Vec<Field<'d>>,
    /// What it defines for backups, parameters and other operations.
    pub(crate) operations: Vec<Field<'d>>,
    pub(crate) config_maps: Vec<Field<'d>>,
}

/// One definition in one version of its database.
pub(crate) struct Release<'d> {
    /// The whole document.
    pub(crate) definition: Field<'d>,
    pub(crate) version: &'d str,
    /// By container. They go before the definition's own.
    pub(crate) images: BTreeMap<&'d str, Field<'d>>,
}

/// Whether `pattern` is a prefix of `name`, or a regular expression that is found in it.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let as_regex = || Regex::new(&rk_template::translate_regex(pattern).ok()?).ok();
    let has_operators = pattern.contains(|c| r"\.+*?()|[]{}^$".contains(c));
    name.starts_with(pattern) || (has_operators && as_regex().is_some_and(|regex| regex.is_match(name)))
}

/// A version without a suffix also stands for those with one, so `8.0.30` finds `8.0.30-r1`.
fn satisfies(offered: &str, wanted: &str) -> bool {
    let (offered, wanted) = (offered.trim_start_matches('v'), wanted.trim_start_matches('v'));
    let is_suffix = |rest: &str| rest.is_empty() || (rest.starts_with(['-', '+']) && !wanted.contains('-'));
    wanted.is_empty() || offered.strip_prefix(wanted).is_some_and(is_suffix)
}

fn containers<'d>(definition: &Field<'d>) -> Vec<Field<'d>> {
    ["containers", "initContainers"].iter().flat_map(|it| definition.at(&["spec", "runtime", it]).items()).collect()
}

impl Release<'_> {
    pub(crate) fn warn_unless_it_has(&self, wanted: &Field<'_>, findings: &mut Findings) {
        if !satisfies(self.version, wanted.text()) {
            let message = format!("{} is not acted on: the input has no ComponentVersion for it", wanted.origin.path);
            findings.warn(wanted.problem(message).about_key().with_hint("the images are those of the definition"));
        }
    }
}

impl<'d> Catalog<'d> {
    /// The latest release of the definitions that `reference` names, in the version `wanted` if that is given.
    pub(crate) fn release(&self, reference: &Field<'_>, wanted: &Field<'_>) -> Result<Release<'d>, Box<Problem>> {
        let named = |it: &&Field<'d>| name_of(it.value) == reference.text();
        let exact = self.definitions.iter().find(named);
        if let Some(definition) = exact
            && containers(definition).iter().all(|it| !it.get("image").text().is_empty())
            && (wanted.text().is_empty() || self.releases_for(definition).is_empty())
        {
            // It is complete, and no table says otherwise: a newer release must not replace its images unasked.
            let version = definition.at(&["spec", "serviceVersion"]).text();
            return Ok(Release { definition: definition.clone(), version, images: BTreeMap::new() });
        }
        let candidates: Vec<_> = match exact {
            Some(definition) => vec![definition],
            None => self.definitions.iter().filter(|it| matches(reference.text(), name_of(it.value))).collect(),
        };
        if candidates.is_empty() {
            return Err(self.missing(reference).into());
        }

        let offers: Vec<_> =
            candidates.into_iter().flat_map(|it| self.versions_of(it).into_iter().map(move |own| (own, it))).collect();
        let rank = |(version, definition): &&(&'d str, &Field<'d>)| {
            let name = name_of(definition.value);
            let own_version = name.rsplit_once('-').and_then(|(_, it)| it.parse::<Version>().ok());
            let family = own_version.as_ref().and(name.rsplit_once('-')).map_or(name, |(family, _)| family);
            (!version.is_empty() && *version == wanted.text(), version.parse::<Version>().ok(), family, own_version)
        };
        let fitting = offers.iter().filter(|(version, _)| version.is_empty() || satisfies(version, wanted.text()));
        let Some(&(version, definition)) = fitting.max_by_key(rank) else {
            let mut known: Vec<_> = offers.iter().map(|(version, _)| *version).collect();
            known.sort_unstable();
            known.dedup();
            let problem = wanted.problem(format!("{:?} has no serviceVersion {}", reference.text(), wanted.text()));
            return Err(problem.with_hint(format!("the input has {}", known.join(", "))).into());
        };
        let mut releases = self.releases_for(definition);
        releases.retain(|release| release.get("serviceVersion").text() == version);
        releases.sort_by_key(Field::name);
        let images = releases.iter().flat_map(|release| release.get("images").entries()).collect();
        Ok(Release { definition: definition.clone(), version, images })
    }

    /// The versions that a definition can run. One that has none has the empty version.
    fn versions_of(&self, definition: &Field<'d>) -> Vec<&'d str> {
        let mut versions: Vec<_> =
            self.releases_for(definition).iter().map(|it| it.get("serviceVersion").text()).collect();
        let own = definition.at(&["spec", "serviceVersion"]).text();
        let is_complete = containers(definition).iter().all(|it| !it.get("image").text().is_empty());
        if versions.is_empty() || (is_complete && !own.is_empty()) {
            versions.push(own);
        }
        versions
    }

    fn releases_for(&self, definition: &Field<'d>) -> Vec<Field<'d>> {
        let covers = |rule: &Field<'_>| {
            rule.get("compDefs").items().iter().any(|pattern| matches(pattern.text(), name_of(definition.value)))
        };
        let mut found = Vec::new();
        for table in self.versions.iter().map(|it| it.get("spec")) {
            let mut rules = table.get("compatibilityRules").items();
            rules.retain(covers);
            let is_listed =
                |it: &Field<'_>| rules.iter().any(|rule| items(&rule.value["releases"]).contains(&it.value["name"]));
            found.extend(table.get("releases").items().into_iter().filter(is_listed));
        }
        found
    }

    fn missing(&self, reference: &Field<'_>) -> Problem {
        let hint = match self.definitions.iter().map(|it| name_of(it.value)).collect::<Vec<_>>().as_slice() {
            [] => hint!["pass its file with ", Remedy::MoreInput],
            known => hint!["pass its file with ", Remedy::MoreInput, ", or name one of ", known.join(", ")],
        };
        let message = format!("the ComponentDefinition {:?} is missing from the input", reference.text());
        reference.problem(message).with_hint(hint)
    }

    /// A chart often leaves the namespace of its ConfigMaps to the installer, so that only decides among namesakes.
    pub(crate) fn config_map(&self, name: &str, namespace: &str) -> Option<&Field<'d>> {
        let named = self.config_maps.iter().filter(|it| name_of(it.value) == name);
        named.max_by_key(|it| it.value["metadata"]["namespace"] == namespace)
    }
}
