//! The objects of one or more inputs.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use rk_core::{Diagnostic, Place, Source};
use rk_yaml::{Bound, Document, Origins};

use super::manifest::Content;
use super::origin::{Origin, place_of};
use super::room::{Room, SPLIT_IT};
use super::{InputError, Manifest, Selector, check, lists, repeats, secrecy};

/// Objects in input order, with Lists flattened.
///
/// ```
/// use rk_apply::Manifests;
///
/// let text = "
/// apiVersion: v1
/// kind: ConfigMapList
/// items:
/// - metadata: {name: a, labels: {tier: front}}
/// - metadata: {name: b}
/// ";
/// let manifests = Manifests::parse("maps.yaml", text.as_bytes())?;
/// let front = manifests.select(&"tier=front".parse()?);
/// assert_eq!(front.iter().map(|it| (it.kind(), it.name())).collect::<Vec<_>>(), [("ConfigMap", Some("a"))]);
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Manifests {
    manifests: Vec<Manifest>,
    notices: Vec<Diagnostic>,
}

impl Manifests {
    /// Reads YAML or JSON. `source_name` is the file that places will name.
    ///
    /// # Errors
    ///
    /// At the first fault in the text or in an object, and for two objects without a `---` between them.
    pub fn parse(source_name: &str, bytes: &[u8]) -> Result<Self, InputError> {
        Self::of_text(source_name, bytes, Reading::Tree)
    }

    /// Reads a file or a named pipe.
    ///
    /// # Errors
    ///
    /// As [`read_from`](Self::read_from), and if the file cannot be opened.
    pub fn read_file(path: &Path) -> Result<Self, InputError> {
        Self::of_input(&path.to_string_lossy(), Bound::INPUT.file(path))
    }

    /// Reads to the end of `reader`, such as standard input.
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse), if reading fails, and as soon as there is more than 128 MiB.
    pub fn read_from(source_name: &str, reader: impl Read) -> Result<Self, InputError> {
        Self::of_input(source_name, Bound::INPUT.read(reader))
    }

    /// The objects whose labels match. All notices are kept.
    pub fn select(&self, selector: &Selector) -> Self {
        let matching = self.iter().filter(|manifest| selector.matches(manifest.object()["metadata"].get("labels")));
        Self { manifests: matching.cloned().collect(), notices: self.notices.clone() }
    }

    /// Adds the objects and the notices of `other`.
    pub fn append(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.notices.extend(other.notices);
    }

    /// Warnings about the input, in its order.
    pub fn notices(&self) -> &[Diagnostic] {
        &self.notices
    }

    /// The objects in input order.
    pub fn iter(&self) -> std::slice::Iter<'_, Manifest> {
        self.manifests.iter()
    }

    /// How many objects there are.
    pub fn len(&self) -> usize {
        self.manifests.len()
    }

    /// Whether there are no objects.
    pub fn is_empty(&self) -> bool {
        self.manifests.is_empty()
    }

    /// Makes those small that nobody else holds.
    pub(crate) fn pack(&mut self) {
        self.manifests.iter_mut().for_each(Manifest::pack);
    }

    fn of_input(name: &str, read: io::Result<Vec<u8>>) -> Result<Self, InputError> {
        let bytes = read.map_err(|error| {
            let hint = (error.kind() == io::ErrorKind::FileTooLarge).then_some(SPLIT_IT);
            InputError::unreadable(name, error).with_hint(hint)
        })?;
        Self::of_text(name, &bytes, Reading::packed_if_plain)
    }

    fn of_text(name: &str, bytes: &[u8], hold: fn(Document) -> Reading) -> Result<Self, InputError> {
        let (mut readings, mut starts) = (Vec::new(), Vec::new());
        let mut room = Room::default();
        let text = rk_yaml::read_each(bytes, |document| {
            if room.admits(&document) {
                starts.push((document.bytes().start, secrecy::may_be_secret(document.value(), None)));
                let reading = hold(document);
                if let Reading::Tree(document) = &reading {
                    room.keep(document);
                }
                readings.push(reading);
            }
        });
        room.check().map_err(|error| error.at(Some(Place::new(name, 1, 1))))?;
        let text = text.map_err(|error| syntax_error(name, &error))?;
        let confidential = secrecy::confidential_documents(&text, &starts);
        let source = Source::hiding(name, text, confidential);

        let mut all = Self::default();
        for reading in readings {
            let document = match reading {
                Reading::Tree(document) => document,
                Reading::Packed(content, fields) => {
                    all.manifests.push(Manifest::checked(content, Origin { source: source.clone(), fields }));
                    continue;
                }
            };
            let (value, fields, repeated_keys) = document.into_parts();
            let mut notices = repeats::review(&value, &repeated_keys, &source)?;
            all.notices.extend_from_slice(&notices);
            lists::flatten(value, Origin { source: source.clone(), fields }, &mut |object, origin| {
                all.manifests.push(Manifest::new(object, Some(origin), std::mem::take(&mut notices))?);
                Ok(())
            })?;
        }
        Ok(all)
    }
}

/// A document, while the rest of its input is read.
enum Reading {
    Tree(Document),
    Packed(Content, Origins),
}

impl Reading {
    /// Packed at once, each tree makes room for the next. One of which something must be said has to wait until it is
    /// known what text may be shown. A CRD is needed as a tree anyway.
    fn packed_if_plain(document: Document) -> Self {
        let value = document.value();
        let is_plain = document.repeated_keys().is_empty()
            && !lists::is_list(value)
            && value["kind"] != "CustomResourceDefinition"
            && check::object(value, None).is_ok();
        if is_plain { Self::Packed(Content::packed(value), document.into_parts().1) } else { Self::Tree(document) }
    }
}

fn syntax_error(name: &str, error: &rk_yaml::Error) -> InputError {
    let place = match error.text().zip(error.span()) {
        Some((text, span)) => {
            let everything = secrecy::is_confidential_at(text, span.bytes().start).then_some(0..text.len());
            let confidential = everything.into_iter().collect();
            place_of(&Source::hiding(name, Arc::clone(text), confidential), span)
        }
        None => Place::new(name, 1, 1),
    };
    InputError::new(error.to_string())
        .at(Some(place))
        .with_hint(error.hint().or(error.lacks_memory().then_some(SPLIT_IT)))
}

impl Extend<Manifest> for Manifests {
    fn extend<I: IntoIterator<Item = Manifest>>(&mut self, manifests: I) {
        for manifest in manifests {
            self.notices.extend_from_slice(manifest.notices());
            self.manifests.push(manifest);
        }
    }
}

impl FromIterator<Manifest> for Manifests {
    fn from_iter<I: IntoIterator<Item = Manifest>>(manifests: I) -> Self {
        let mut all = Self::default();
        all.extend(manifests);
        all
    }
}

impl IntoIterator for Manifests {
    type Item = Manifest;
    type IntoIter = std::vec::IntoIter<Manifest>;

    fn into_iter(self) -> Self::IntoIter {
        self.manifests.into_iter()
    }
}

impl<'a> IntoIterator for &'a Manifests {
    type Item = &'a Manifest;
    type IntoIter = std::slice::Iter<'a, Manifest>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
