//! Indexes of objects by what selectors ask for, so that many patches do not each look at all objects.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use crate::object::{ANNOTATIONS, LABELS, Object, or_default};
use crate::tree::Node;

/// Each index takes a pass over all objects, and a pattern may ask for any part of a name.
const MAX_NAME_PARTS: usize = 64;

/// Testing this many objects is cheaper than making another index.
const FEW: usize = 4;

/// A side of an object. Those of its id also cover the ids that it has had.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Facet {
    Name,
    /// These bytes of the name.
    NamePart(Range<usize>),
    Namespace,
    Kind,
    Labels,
    Annotations,
}

/// A text, or a key of a map with or without its value.
type Term<'a> = (&'a [u8], Option<&'a str>);

/// Something that all wanted objects have: one of these terms in that facet.
pub(crate) struct Clue<'a>(Facet, Vec<Term<'a>>);

impl<'a> Clue<'a> {
    /// An empty text tells nothing.
    pub(crate) fn text(facet: Facet, text: &'a str) -> Option<Self> {
        (!text.is_empty()).then(|| Self(facet, vec![(text.as_bytes(), None)]))
    }

    /// The parts of an id that are given.
    pub(crate) fn of_id(kind: &'a str, name: &'a str, namespace: &'a str) -> impl Iterator<Item = Self> {
        let parts = [(Facet::Name, name), (Facet::Namespace, namespace), (Facet::Kind, kind)];
        parts.into_iter().filter_map(|(facet, text)| Self::text(facet, text))
    }

    /// A key with one of `values`, or with any value if there are none.
    pub(crate) fn entry(facet: Facet, key: &'a str, values: &[&'a str]) -> Self {
        let values = values.iter().copied().map(Some).chain(values.is_empty().then_some(None));
        Self(facet, values.map(|value| (key.as_bytes(), value)).collect())
    }
}

impl Facet {
    fn terms<'o>(&self, object: &'o Object) -> Vec<Term<'o>> {
        let text = |text: &'o str| (text.as_bytes(), None);
        let entries = |path: &[&str]| {
            let all = object.root.at(path).map_or(&[][..], Node::entries).iter();
            all.flat_map(|it| [text(&it.key), (it.key.as_bytes(), Some(it.value.spelling()))]).collect()
        };
        match self {
            Self::Name => object.ids().map(|id| text(&id.name)).collect(),
            Self::NamePart(bytes) => {
                object.ids().filter_map(|id| Some((id.name.as_bytes().get(bytes.clone())?, None))).collect()
            }
            Self::Namespace => {
                object.ids().map(|id| id.scope.as_str()).chain([or_default(object.namespace())]).map(text).collect()
            }
            Self::Kind => object.ids().map(|id| text(&id.kind)).collect(),
            Self::Labels => entries(&LABELS),
            Self::Annotations => entries(&ANNOTATIONS),
        }
    }
}

/// An index is made when it is first asked, and catches up with later changes when it is asked again.
#[derive(Default)]
pub(crate) struct Facets {
    indexes: HashMap<Facet, Index>,
    hasher: RandomState,
}

#[derive(Default)]
struct Index {
    /// By the hash of a term, the objects that have or had it.
    positions: HashMap<u64, BTreeSet<usize>>,
    changes_seen: usize,
}

impl Facets {
    /// The positions of the objects that fit the best clue, and perhaps of others. `None` if no clue helps.
    ///
    /// `changes` has a position for each time that an object in `slots` was added or edited.
    pub(crate) fn narrow<'c>(
        &mut self,
        clues: impl IntoIterator<Item = Clue<'c>>,
        slots: &[Option<Object>],
        changes: &[usize],
    ) -> Option<BTreeSet<usize>> {
        let mut best: Option<(usize, Facet, Vec<u64>)> = None;
        for Clue(facet, terms) in clues {
            let fewest = best.as_ref().map_or(slots.len(), |(count, ..)| *count);
            if fewest <= FEW {
                break;
            }
            let keys: Vec<_> = terms.iter().map(|term| self.hasher.hash_one(term)).collect();
            let Some(index) = self.current(&facet, slots, changes) else { continue };
            let count = index.holders(&keys).map(BTreeSet::len).sum();
            if count < fewest {
                best = Some((count, facet, keys));
            }
        }
        let (_, facet, keys) = best?;
        Some(self.indexes.get(&facet)?.holders(&keys).flatten().copied().collect())
    }

    fn current(&mut self, facet: &Facet, slots: &[Option<Object>], changes: &[usize]) -> Option<&Index> {
        if matches!(facet, Facet::NamePart(_))
            && self.indexes.len() >= MAX_NAME_PARTS
            && !self.indexes.contains_key(facet)
        {
            return None;
        }
        let index = self.indexes.entry(facet.clone()).or_default();
        let changed: BTreeSet<usize> = changes[index.changes_seen..].iter().copied().collect();
        index.changes_seen = changes.len();
        for position in changed {
            for term in slots[position].iter().flat_map(|object| facet.terms(object)) {
                index.positions.entry(self.hasher.hash_one(term)).or_default().insert(position);
            }
        }
        Some(index)
    }
}

impl Index {
    fn holders(&self, keys: &[u64]) -> impl Iterator<Item = &BTreeSet<usize>> {
        keys.iter().filter_map(|key| self.positions.get(key))
    }
}
