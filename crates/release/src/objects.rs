//! From the text of a manifest to objects, and the marks that tie them to a release.

use std::hash::{DefaultHasher, Hash, Hasher};

use rk_apply::{Manifest, Manifests};
use serde_json::{Value, json};

use crate::Result;

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const RELEASE_NAME: &str = "meta.helm.sh/release-name";
const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
/// Ends the path in the name under which a rendered document is read.
pub(crate) const RENDERED: &str = " as rendered";
const NO_SOURCE: &str = "the manifest";

/// One document of a stored manifest.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    pub(crate) path: &'a str,
    pub(crate) text: &'a str,
}

impl<'a> Piece<'a> {
    /// It tells the documents of one template apart, so that a place in one can be traced to its template's line.
    pub(crate) fn source_name(self) -> String {
        let mut hasher = DefaultHasher::new();
        self.text.trim_end().hash(&mut hasher);
        format!("{}{RENDERED}{:x}", self.path, hasher.finish())
    }

    /// Whether a `# Source:` line stands before it.
    pub(crate) fn has_source(self) -> bool {
        self.path != NO_SOURCE
    }

    pub(crate) fn parse(self) -> Result<Manifests> {
        Ok(Manifests::parse(&self.source_name(), self.text.as_bytes())?)
    }

    /// Its text as `--hide-secret` shows it.
    pub(crate) fn unless_secret(self) -> &'a str {
        let is_secret = |object: &Manifest| (object.api_version(), object.kind()) == ("v1", "Secret");
        let is_hidden = self.parse().map_or(true, |objects| objects.iter().any(is_secret));
        if is_hidden { "# HIDDEN: The Secret output has been suppressed" } else { self.text }
    }
}

/// The documents of a stored manifest, each to be read by itself, so that one that is broken hides no other.
pub(crate) fn pieces(manifest: &str) -> impl Iterator<Item = Piece<'_>> {
    let documents = manifest.strip_prefix("---\n").unwrap_or(manifest).split("\n---\n");
    documents.filter(|document| !document.is_empty()).map(|document| {
        let sourced = document.strip_prefix("# Source: ").map(|rest| rest.split_once('\n').unwrap_or((rest, "")));
        let (path, text) = sourced.unwrap_or((NO_SOURCE, document));
        Piece { path, text }
    })
}

/// The release that objects belong to.
#[derive(Clone)]
pub(crate) struct Owner {
    pub(crate) name: String,
    pub(crate) namespace: String,
}

impl Owner {
    pub(crate) fn new(name: &str, namespace: &str) -> Self {
        Self { name: name.into(), namespace: namespace.into() }
    }

    fn marks(&self) -> [(&str, &str, &str); 3] {
        [
            ("label", MANAGED_BY, "Helm"),
            ("annotation", RELEASE_NAME, &self.name),
            ("annotation", RELEASE_NAMESPACE, &self.namespace),
        ]
    }

    pub(crate) fn mark(&self, object: &mut Value) {
        for (kind, key, value) in self.marks() {
            // A manifest's metadata is a map or null, and so are these within it.
            object["metadata"][format!("{kind}s")][key] = json!(value);
        }
    }

    /// The objects of `manifest`, as they are to be written.
    pub(crate) fn marked(&self, manifest: &str, is_server_side: bool) -> Result<Manifests> {
        let mark = |object: &mut Value| {
            crate::writable::prepare(object, is_server_side);
            // Helm reads a null among them as an empty text.
            for field in ["labels", "annotations"] {
                let values = object["metadata"][field].as_object_mut().into_iter().flat_map(|map| map.values_mut());
                values.filter(|value| value.is_null()).for_each(|value| *value = json!(""));
            }
            self.mark(object);
        };
        let mut marked = Vec::new();
        for piece in pieces(manifest) {
            for object in piece.parse()? {
                marked.push(object.edited(mark)?);
            }
        }
        Ok(marked.into_iter().collect())
    }

    /// Each mark that a live object's `metadata` lacks, in Helm's words.
    pub(crate) fn missing_marks(&self, metadata: &Value) -> Vec<String> {
        let missing = |(kind, key, wanted): (&str, &str, &str)| match metadata[format!("{kind}s")][key].as_str() {
            None => Some(format!("{kind} validation error: missing key {key:?}: must be set to {wanted:?}")),
            Some(found) if found == wanted => None,
            Some(found) => {
                Some(format!("{kind} validation error: key {key:?} must equal {wanted:?}: current value is {found:?}"))
            }
        };
        self.marks().into_iter().filter_map(missing).collect()
    }
}

/// The `helm.sh/resource-policy` in an object's `metadata`.
pub(crate) fn policy(metadata: &Value) -> Option<String> {
    Some(metadata["annotations"][RESOURCE_POLICY].as_str()?.trim().to_lowercase())
}

pub(crate) fn is_kept(metadata: &Value) -> bool {
    policy(metadata).is_some_and(|policy| policy == "keep")
}

pub(crate) fn group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The manifest as `--hide-secret` shows it.
pub(crate) fn without_secrets(manifest: &str) -> String {
    let shown = |piece: Piece<'_>| format!("---\n# Source: {}\n{}\n", piece.path, piece.unless_secret());
    pieces(manifest.strip_suffix('\n').unwrap_or(manifest)).map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_go_over_whatever_the_template_wrote() {
        let manifest = "---\n# Source: c/a.yaml\n# nothing\n---\n# Source: c/b.yaml\napiVersion: v1\nkind: Pod\n\
            metadata: {name: a, annotations: null, labels: {app.kubernetes.io/managed-by: Tiller, kept: x}}\n";
        let owner = Owner { name: "web".into(), namespace: "shop".into() };
        let marked = owner.marked(manifest, true).unwrap();
        let metadata = &marked.iter().next().unwrap().value()["metadata"];
        assert_eq!((marked.len(), owner.missing_marks(metadata).len()), (1, 0));
        assert_eq!(metadata["labels"]["kept"], "x");
        assert_eq!(rk_apply::Owner::Nobody.rival(metadata), Some(rk_apply::Owner::release("web", "shop")));
    }
}
