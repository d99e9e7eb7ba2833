//! The objects of one or more inputs.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rk_yaml::MAX_INPUT_BYTES;

use super::place::{Origin, Source};
use super::{InputError, Manifest, Notice, Selector, lists, repeats, secrecy};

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
    notices: Vec<Notice>,
}

impl Manifests {
    /// Reads YAML or JSON. `source_name` is the file that places will name.
    ///
    /// # Errors
    ///
    /// At the first fault in the text or in an object, and for two objects without a `---` between them.
    pub fn parse(source_name: &str, bytes: &[u8]) -> Result<Self, InputError> {
        Self::from_stream(source_name, rk_yaml::read(bytes))
    }

    /// Reads a file or a named pipe.
    ///
    /// # Errors
    ///
    /// As [`read_from`](Self::read_from), and if the file cannot be opened.
    pub fn read_file(path: &Path) -> Result<Self, InputError> {
        let name = path.to_string_lossy();
        let file = File::open(path).map_err(|error| InputError::unreadable(path, &error))?;
        match file.metadata().map_or(Ok(0), |metadata| usize::try_from(metadata.len())) {
            Ok(length @ ..=MAX_INPUT_BYTES) => Self::read_into(Vec::with_capacity(length), &name, file),
            _ => Err(too_large(&name)),
        }
    }

    /// Reads to the end of `reader`, such as standard input.
    ///
    /// # Errors
    ///
    /// As [`parse`](Self::parse), if reading fails, and as soon as there is more than 128 MiB.
    pub fn read_from(source_name: &str, reader: impl Read) -> Result<Self, InputError> {
        Self::read_into(Vec::new(), source_name, reader)
    }

    /// The objects whose labels match. All notices are kept.
    pub fn select(&self, selector: &Selector) -> Self {
        let matching = self.iter().filter(|manifest| selector.matches(manifest.value()["metadata"].get("labels")));
        Self { manifests: matching.cloned().collect(), notices: self.notices.clone() }
    }

    /// Adds the objects and the notices of `other`.
    pub fn append(&mut self, other: Self) {
        self.manifests.extend(other.manifests);
        self.notices.extend(other.notices);
    }

    /// Warnings about the input, in its order.
    pub fn notices(&self) -> &[Notice] {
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

    fn read_into(mut bytes: Vec<u8>, name: &str, reader: impl Read) -> Result<Self, InputError> {
        let mut limited = reader.take(MAX_INPUT_BYTES as u64 + 1);
        if limited.read_to_end(&mut bytes).map_err(|error| InputError::unreadable(name, &error))? > MAX_INPUT_BYTES {
            return Err(too_large(name));
        }
        let stream = rk_yaml::read(&bytes);
        drop(bytes);
        Self::from_stream(name, stream)
    }

    fn from_stream(name: &str, stream: Result<rk_yaml::Stream, rk_yaml::Error>) -> Result<Self, InputError> {
        let stream = stream.map_err(|error| syntax_error(name, &error))?;
        let text = Arc::clone(stream.text());
        let documents = stream.into_documents();
        let confidential = secrecy::confidential_documents(&text, &documents);
        let source = Arc::new(Source { name: name.to_owned(), text, confidential });

        let mut all = Self::default();
        for document in documents {
            let (value, fields, repeated_keys) = document.into_parts();
            let mut notices = repeats::review(&value, &repeated_keys, &source)?;
            all.notices.extend_from_slice(&notices);
            lists::flatten(value, Origin { source: Arc::clone(&source), fields }, &mut |object, origin| {
                all.manifests.push(Manifest::new(object, Some(origin), std::mem::take(&mut notices))?);
                Ok(())
            })?;
        }
        Ok(all)
    }
}

fn too_large(name: &str) -> InputError {
    InputError::new(format!("{name:?} is larger than the size limit of {} MiB", MAX_INPUT_BYTES >> 20))
        .with_hint(Some("split it into several files"))
}

fn syntax_error(name: &str, error: &rk_yaml::Error) -> InputError {
    let place = match error.text().zip(error.span()) {
        Some((text, span)) => {
            let everything = secrecy::is_confidential_at(text, span.bytes().start).then_some(0..text.len());
            let confidential = everything.into_iter().collect();
            Arc::new(Source { name: name.to_owned(), text: Arc::clone(text), confidential }).place(span)
        }
        None => Source::start_of(name),
    };
    InputError::new(error.to_string()).at(Some(place)).with_hint(error.hint())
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
