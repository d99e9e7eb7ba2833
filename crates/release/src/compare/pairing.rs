//! Pairs the documents of two sides, and keeps the pairs that differ.

use std::collections::BTreeMap;

use super::difference::{Alteration, Difference, Version};
use super::document::Document;
use super::secrets;
use super::settings::{Comparison, SecretValues};

/// What makes two documents a pair.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Key {
    Object,
    Template,
}

/// Under a title, and the number of documents of one side that had it before.
type Pairs = BTreeMap<(String, usize), (Option<Document>, Option<Document>)>;

/// The changed objects, then the removed ones and the added ones, each in the order of their titles.
pub(super) fn differences(old: Vec<Document>, new: Vec<Document>, key: Key, how: &Comparison) -> Vec<Difference> {
    let (mut found, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
    for ((title, occurrence), pair) in paired(old, new, key) {
        let title = if key == Key::Template && occurrence > 0 { format!("{title} {}", occurrence + 1) } else { title };
        match pair {
            (Some(old), None) => removed.push((title, old)),
            (None, Some(new)) => added.push((title, new)),
            (old, new) => found.extend(difference(&title, old.as_ref(), new.as_ref(), how)),
        }
    }
    if how.renames > 0.0 {
        removed.retain(|(title, old)| {
            let Some((position, renamed)) = successor(title, old, &added, how) else { return true };
            added.remove(position);
            found.push(renamed);
            false
        });
    }
    found.extend(removed.iter().filter_map(|(title, old)| difference(title, Some(old), None, how)));
    found.extend(added.iter().filter_map(|(title, new)| difference(title, None, Some(new), how)));
    found
}

pub(super) fn paired(old: Vec<Document>, new: Vec<Document>, key: Key) -> Pairs {
    let mut pairs = Pairs::new();
    for (title, document) in titled(old, key) {
        pairs.entry(title).or_default().0 = Some(document);
    }
    for (title, document) in titled(new, key) {
        pairs.entry(title).or_default().1 = Some(document);
    }
    pairs
}

fn titled(mut documents: Vec<Document>, key: Key) -> impl Iterator<Item = ((String, usize), Document)> {
    if key == Key::Template {
        documents.sort_by_cached_key(title);
    }
    let mut counts = BTreeMap::<String, usize>::new();
    documents.into_iter().map(move |document| {
        let title = match &document.template {
            Some(template) if key == Key::Template => template.clone(),
            _ => title(&document),
        };
        let count = counts.entry(title.clone()).or_default();
        *count += 1;
        ((title, *count - 1), document)
    })
}

pub(super) fn title(document: &Document) -> String {
    let id = document.shown_id();
    let api = if id.group().is_empty() { id.version() } else { id.group() };
    format!("{}, {}, {} ({api})", id.namespace().unwrap_or_default(), id.name(), id.kind())
}

/// The added document that is most like `old`, if it is alike enough.
fn successor(
    title: &str,
    old: &Document,
    added: &[(String, Document)],
    how: &Comparison,
) -> Option<(usize, Difference)> {
    let of_its_kind = added.iter().enumerate().filter(|(_, (_, new))| new.id.group_kind() == old.id.group_kind());
    let candidates = of_its_kind.filter_map(|(position, (_, new))| {
        let renamed = difference(title, Some(old), Some(new), how)?;
        let lines = renamed.lines();
        let share = lines.iter().filter(|line| line.is_change()).count() as f32 / lines.len() as f32;
        (share < how.renames).then_some((share, position, renamed))
    });
    candidates.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, position, renamed)| (position, renamed))
}

fn difference(title: &str, old: Option<&Document>, new: Option<&Document>, how: &Comparison) -> Option<Difference> {
    let (id, alteration) = match (old, new) {
        (Some(old), Some(_)) => (old.shown_id(), Alteration::Changed),
        (Some(old), None) => (old.shown_id(), Alteration::Removed),
        (None, new) => (new?.shown_id(), Alteration::Added),
    };
    let (mut old, mut new) = (old.cloned(), new.cloned());
    if how.secrets != SecretValues::Shown {
        let [old, new] = [&mut old, &mut new].map(|side| {
            let secret = side.as_mut().filter(|document| document.id.is_secret())?;
            // Its comments could hold a value too.
            secret.text = None;
            Some(&mut secret.object)
        });
        secrets::respell(old, new, how.secrets);
    }
    let [before, after] = [old, new].map(|side| side.map(|document| version(document, how)));
    let [old_text, new_text] = [&before, &after].map(|side| side.as_ref().map(Version::text));
    (old_text != new_text).then(|| Difference { id, title: title.into(), alteration, before, after })
}

fn version(Document { template, text, object, .. }: Document, how: &Comparison) -> Version {
    let (template, text) = if how.normalize { (None, None) } else { (template, text) };
    let body = text.unwrap_or_else(|| {
        let written = rk_yaml::to_yaml(&object);
        written.strip_suffix('\n').unwrap_or(&written).to_owned()
    });
    let source = template.map(|path| format!("# Source: {path}\n"));
    let text = source.unwrap_or_default() + &body;
    Version { text: if how.strip_trailing_cr { text.replace("\r\n", "\n") } else { text }, object }
}
