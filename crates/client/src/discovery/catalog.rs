//! Searching all that a server serves: by the names people type, and for what they may have meant.

use std::collections::HashSet;
use std::sync::Arc;

use super::Resource;
use super::documents::{Entry, GroupVersion};

/// In the server's order of preference, the core group first.
pub(super) struct Catalog(pub(super) Vec<Arc<GroupVersion>>);

impl Catalog {
    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().flat_map(|served| &served.entries)
    }

    pub(super) fn unavailable(&self) -> impl Iterator<Item = &Arc<GroupVersion>> {
        self.0.iter().filter(|served| !served.available)
    }

    /// Reads `NAME`, `NAME.GROUP` or `NAME.VERSION.GROUP`, where the name is a plural, singular, kind or short name.
    pub(super) fn by_user_name(&self, text: &str) -> Option<Arc<Resource>> {
        let (name, rest) = text.split_once('.').unwrap_or((text, ""));
        let versioned = rest.split_once('.').and_then(|(version, group)| self.best(name, Some(version), group));
        versioned.or_else(|| self.best(name, None, rest))
    }

    /// Each kind at the version that the server prefers.
    pub(super) fn in_category(&self, category: &str) -> Vec<Arc<Resource>> {
        let mut seen = HashSet::new();
        let members = self.entries().filter(|entry| entry.categories.iter().any(|it| it == category));
        members.map(|entry| &entry.resource).filter(|it| seen.insert((&it.group, &it.kind))).cloned().collect()
    }

    /// A whole group beats the start of one, and a full name beats a short one. Ties go to the server's preference.
    fn best(&self, name: &str, version: Option<&str>, group: &str) -> Option<Arc<Resource>> {
        let rank = |entry: &Entry| {
            let resource = &entry.resource;
            let is_full = entry.is_called(name);
            let fits = (is_full || entry.short_names.iter().any(|short| short == name))
                && version.is_none_or(|version| resource.version == version)
                && resource.group.starts_with(group);
            fits.then_some((!group.is_empty() && resource.group != group, !is_full))
        };
        let ranked = self.entries().filter_map(|entry| Some((rank(entry)?, entry)));
        ranked.min_by_key(|(rank, _)| *rank).map(|(_, entry)| entry.resource.clone())
    }

    /// What the author of a manifest may have meant by a kind that is not served.
    pub(super) fn hint(&self, group: &str, kind: &str) -> String {
        let of_kind = || self.entries().map(|entry| &entry.resource).filter(|resource| resource.kind == kind);
        let versions = |resources: Vec<&Arc<Resource>>| {
            let versions: Vec<_> = resources.iter().map(|resource| resource.api_version()).collect();
            (!versions.is_empty()).then(|| format!("the server has {kind} in {}", versions.join(", ")))
        };
        let misspelt = || {
            let in_group = self.entries().filter(|entry| entry.resource.group == group);
            let likeness = |entry: &Entry| match entry.is_called(kind) {
                true => 100,
                false => (100.0 * strsim::normalized_damerau_levenshtein(kind, &entry.resource.kind)) as u32,
            };
            let closest = in_group.filter(|_| kind.len() < 100).max_by_key(|entry| likeness(entry))?;
            (likeness(closest) >= 70).then(|| format!("did you mean the kind {}?", closest.resource.kind))
        };
        let is_builtin = rk_schemas::builtins().any(|known| known.group() == group) || !group.contains('.');
        let missing = match is_builtin {
            true => "this version of Kubernetes does not serve it: it may be removed, too new or switched off",
            false => "its CustomResourceDefinition is not installed; apply that first, or in the same run",
        };
        // Unrelated projects share kinds such as Certificate, so only a built-in group suggests another group.
        versions(of_kind().filter(|resource| resource.group == group).collect())
            .or_else(|| versions(of_kind().filter(|_| is_builtin).collect()))
            .or_else(misspelt)
            .or_else(|| versions(of_kind().collect()).map(|elsewhere| format!("{missing} ({elsewhere})")))
            .unwrap_or_else(|| missing.to_owned())
    }
}

impl Entry {
    fn is_called(&self, name: &str) -> bool {
        let names = [&self.resource.plural, &self.singular, &self.resource.kind];
        !name.is_empty() && names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}
