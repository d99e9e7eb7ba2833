//! The kinds of a server, and the API versions that took over from those it no longer has.

use rk_apply::{Manifest, Server};

use crate::manifest;

/// The kinds of these groups moved to other groups, with their objects.
const DISSOLVED_GROUPS: [&str; 1] = ["extensions"];

pub(crate) struct Served<'a> {
    kinds: Vec<(String, &'a str)>,
    unavailable: Vec<String>,
}

impl<'a> Served<'a> {
    pub(crate) fn of(server: &'a Server) -> Self {
        Self { kinds: server.kinds().collect(), unavailable: server.unavailable().collect() }
    }

    pub(crate) fn has(&self, object: &Manifest) -> bool {
        self.kinds.iter().any(|(api_version, kind)| *kind == object.kind() && api_version == object.api_version())
    }

    /// The same object under an API version that is served. `None` if its kind is gone, and its objects with it.
    pub(crate) fn current(&self, object: Manifest) -> Option<Manifest> {
        let group = manifest::group(object.api_version());
        if self.has(&object) || self.unavailable.iter().any(|down| manifest::group(down) == group) {
            return Some(object);
        }
        let is_heir = |other: &str| match DISSOLVED_GROUPS.contains(&group) {
            true => matches!(other, "apps" | "networking.k8s.io" | "policy"),
            false => other == group,
        };
        let (heir, _) = self.kinds.iter().find(|(it, kind)| *kind == object.kind() && is_heir(manifest::group(it)))?;
        object.edited(|value| value["apiVersion"] = heir.as_str().into()).ok()
    }
}
