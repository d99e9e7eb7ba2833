use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use rk_core::{Segment, Source};
use rk_yaml::Origins;
use serde_json::Value as Json;

use super::{Set, with_floats};
use crate::paths::json_at;
use crate::{Error, ErrorKind, Place, Result};

/// One document of a values file, or one assignment, and where it was written. `Debug` leaves out the values.
///
/// ```
/// use rk_chart::{Origin, Values};
///
/// let mut values = Values::new();
/// values.add_file("prod.yaml", b"image:\n  tag: 1.20\n")?;
/// let (layer, path) = (&values.layers()[0], ["image".into(), "tag".into()]);
/// assert_eq!(layer.value()["image"]["tag"], 1.2);
/// assert_eq!(layer.written(&path), Some("1.20"));
/// assert!(matches!(layer.origin(&path), Some(Origin::File(place)) if place.line() == 2));
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone)]
pub struct Layer {
    pub(super) root: Vec<Segment>,
    pub(super) value: Arc<Json>,
    pub(super) source: Provenance,
}

#[derive(Clone)]
pub(super) enum Provenance {
    File { name: String, text: Arc<str>, origins: Origins, confidential: bool, aliases: Aliases },
    Flag { flag: Set, written: String },
    Program,
}

/// The names of the anchors that a file uses, found when they are first needed.
type Aliases = Arc<OnceLock<HashSet<String>>>;

/// Where a value was given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// In a file, from its key to the end of a scalar.
    File(Place),
    /// In an assignment.
    Flag(Set),
    /// In a call of [`Values::add_json`](crate::Values::add_json).
    Program,
}

impl Layer {
    /// The path that an assignment sets. For a file it is empty.
    pub fn root(&self) -> &[Segment] {
        &self.root
    }

    /// The value at the [`root`](Self::root). Only [`Set::Typed`] makes integers: any other number is a float.
    pub fn value(&self) -> &Json {
        &self.value
    }

    /// The value that the layer has at `path`, which must be at or below the root.
    pub(crate) fn get(&self, path: &[Segment]) -> Option<&Json> {
        json_at(self.value(), path.strip_prefix(self.root.as_slice())?)
    }

    /// Where the layer sets `path` or something below it, if it does.
    pub fn origin(&self, path: &[Segment]) -> Option<Origin> {
        let value = if self.root.starts_with(path) { self.value() } else { self.get(path)? };
        Some(match &self.source {
            Provenance::Program => Origin::Program,
            Provenance::Flag { flag, .. } => Origin::Flag(*flag),
            Provenance::File { name, text, origins, confidential, .. } => {
                let found = origins.locate(path);
                let (key, whole) = (found.key().unwrap_or(found.value()).bytes(), found.value().bytes());
                // The value of an alias is found at its anchor, before the key.
                let end = if value.is_object() || value.is_array() { key.end } else { key.end.max(whole.end) };
                let place = Source::new(name, Arc::clone(text)).place(key.start..end);
                Origin::File(if *confidential { place.without_excerpt() } else { place })
            }
        })
    }

    /// How the value at `path` is spelled, with its quotes. In an assignment only the whole value has a spelling.
    pub fn written(&self, path: &[Segment]) -> Option<&str> {
        self.get(path)?;
        match &self.source {
            Provenance::File { text, origins, .. } => text.get(origins.below(path).bytes()),
            Provenance::Flag { written, .. } => (path == self.root).then_some(written),
            Provenance::Program => None,
        }
    }

    /// Whether the value at `path` holds an anchor that the file uses, which may be all that it is there for.
    pub(crate) fn lends_anchor(&self, path: &[Segment]) -> bool {
        let Provenance::File { text, origins, aliases, .. } = &self.source else { return false };
        let entry = origins.below(path).entry_bytes();
        let used = aliases.get_or_init(|| names_after('*', text).map(str::to_owned).collect());
        names_after('&', text.get(entry).unwrap_or_default()).any(|name| used.contains(name))
    }

    /// Values that come back from a revision, where every number is a float.
    pub(crate) fn stored(value: Json) -> Self {
        Self { root: Vec::new(), value: with_floats(value).into(), source: Provenance::Program }
    }

    pub(crate) fn read_defaults(name: &str, bytes: &[u8]) -> Result<Vec<Self>> {
        Self::read(name, bytes, false)
    }

    pub(super) fn read(name: &str, bytes: &[u8], confidential: bool) -> Result<Vec<Self>> {
        let stream = rk_yaml::read_values_file(bytes).map_err(|cause| Error::yaml(ErrorKind::Values, name, cause))?;
        let text = Arc::clone(stream.text());
        let aliases = Aliases::default();
        let layer = |document: rk_yaml::Document| {
            if !document.value().is_object() {
                return Err(Error::new(ErrorKind::Values, format!("cannot read {name}: values must be a map"))
                    .at([Source::new(name, Arc::clone(&text)).place(document.bytes())])
                    .hint("write them as `key: value`, with a space after the colon"));
            }
            let (value, origins, _) = document.into_parts();
            let source = Provenance::File {
                name: name.to_owned(),
                text: Arc::clone(&text),
                origins,
                confidential,
                aliases: Arc::clone(&aliases),
            };
            Ok(Self { root: Vec::new(), value: with_floats(value).into(), source })
        };
        stream.into_documents().into_iter().map(layer).collect()
    }
}

fn names_after(sign: char, text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|it: char| it.is_whitespace() || "[]{},".contains(it));
    words.filter_map(move |word| word.strip_prefix(sign)).filter(|name| !name.is_empty())
}

impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Layer").field("root", &self.root).field("origin", &self.origin(&[])).finish_non_exhaustive()
    }
}
