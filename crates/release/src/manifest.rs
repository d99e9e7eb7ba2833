//! From the text of a revision's manifest to its objects.

use rk_apply::{Manifest, Manifests};
use rk_core::Place;
use serde_json::Value;

use crate::error::Result;

pub(crate) const CRD: &str = "CustomResourceDefinition";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
const NO_SOURCE: &str = "the manifest";

/// One document of a stored manifest.
#[derive(Clone, Copy)]
pub(crate) struct Piece<'a> {
    /// Its template.
    pub(crate) path: &'a str,
    pub(crate) text: &'a str,
}

impl<'a> Piece<'a> {
    /// Whether a `# Source:` line stands before it.
    pub(crate) fn has_source(self) -> bool {
        self.path != NO_SOURCE
    }

    /// The objects' places count lines from the start of the document, so they must not pass for the template's.
    pub(crate) fn parse(self) -> Result<Manifests> {
        let whole = Manifests::parse(&self.source_name(), self.text.as_bytes());
        match (whole, self.before_end_marker()) {
            (Err(_), Some(head)) => head.parse(),
            (whole, _) => Ok(whole?),
        }
    }

    /// What stands before a line of `...`, if it has one. Helm reads no further.
    pub(crate) fn before_end_marker(self) -> Option<Self> {
        let is_marker = |at: &usize| self.text[at + "\n...".len()..].chars().next().is_none_or(char::is_whitespace);
        let at = self.text.match_indices("\n...").map(|(at, _)| at).find(is_marker)?;
        Some(Self { text: &self.text[..=at], ..self })
    }

    /// Like [`parse`](Self::parse), but the items of a List get its resource policy, which Helm's uninstall goes by.
    pub(crate) fn parse_with_policy(self) -> Result<Manifests> {
        let objects = self.parse()?;
        let may_have_one = self.text.contains(RESOURCE_POLICY) && self.text.contains("items");
        let whole = may_have_one.then(|| rk_yaml::read_value(self.text).ok()).flatten().unwrap_or_default();
        let policy = &whole["metadata"]["annotations"][RESOURCE_POLICY];
        if !policy.is_string() {
            return Ok(objects);
        }
        let mark = |object: &mut Value| object["metadata"]["annotations"][RESOURCE_POLICY] = policy.clone();
        objects.into_iter().map(|object| Ok(object.edited(mark)?)).collect()
    }

    /// Whether `place` is one that [`parse`](Self::parse) gave.
    pub(crate) fn has(self, place: &Place) -> bool {
        place.file() == self.source_name() && place.source().has_text(self.text)
    }

    fn source_name(self) -> String {
        format!("{} as rendered", self.path)
    }

    /// Its text, or Helm's comment in place of a Secret.
    pub(crate) fn unless_secret(self) -> &'a str {
        let is_secret = |object: &Manifest| (object.api_version(), object.kind()) == ("v1", "Secret");
        let is_hidden = self.parse().map_or(true, |objects| objects.iter().any(is_secret));
        if is_hidden { "# HIDDEN: The Secret output has been suppressed" } else { self.text }
    }
}

/// The documents of a stored manifest, each to be read by itself, so that one that is broken hides no other.
///
/// Each keeps the newline before the next `---`, which is part of the value if a block scalar ends there.
pub(crate) fn pieces(manifest: &str) -> impl Iterator<Item = Piece<'_>> {
    let documents = manifest.strip_prefix("---\n").unwrap_or(manifest).split_inclusive("\n---\n");
    let documents = documents.map(|it| it.strip_suffix("---\n").filter(|rest| rest.ends_with('\n')).unwrap_or(it));
    documents.filter(|document| !matches!(*document, "" | "\n")).map(|document| {
        let sourced = document.strip_prefix("# Source: ").map(|rest| rest.split_once('\n').unwrap_or((rest, "")));
        let (path, text) = sourced.unwrap_or((NO_SOURCE, document));
        Piece { path, text }
    })
}

/// The objects of those documents that can be read.
pub(crate) fn readable_objects(manifest: &str) -> impl Iterator<Item = Manifest> {
    pieces(manifest).filter_map(|piece| piece.parse().ok()).flatten()
}

/// The objects that have Helm's keep policy.
pub(crate) fn kept_objects(manifest: &str) -> impl Iterator<Item = Manifest> {
    let is_kept = |object: &Manifest| {
        let policy = object.value()["metadata"]["annotations"][RESOURCE_POLICY].as_str();
        policy.is_some_and(|policy| policy.trim().to_lowercase() == "keep")
    };
    let candidates = pieces(manifest).filter(|piece| piece.text.contains("resource-policy"));
    candidates.filter_map(|piece| piece.parse_with_policy().ok()).flatten().filter(is_kept)
}

pub(crate) fn group(api_version: &str) -> &str {
    rk_core::split_api_version(api_version).0
}

/// The manifest with a comment in place of each Secret.
pub(crate) fn without_secrets(manifest: &str) -> String {
    let shown = |piece: Piece<'_>| {
        let text = piece.unless_secret();
        format!("---\n# Source: {}\n{}\n", piece.path, text.strip_suffix('\n').unwrap_or(text))
    };
    pieces(manifest).map(shown).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_belongs_to_one_document_of_its_template() {
        let document =
            |name| format!("---\n# Source: c/a.yaml\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}}}\n");
        let manifest = document("first") + &document("second");
        let place = readable_objects(&manifest).last().unwrap().place(&[]).unwrap();
        assert_eq!(place.to_string(), "c/a.yaml as rendered:1:1");
        assert_eq!(Vec::from_iter(pieces(&manifest).map(|piece| piece.has(&place))), [false, true]);
    }
}
