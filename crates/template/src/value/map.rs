use std::cell::{Cell, Ref, RefCell};
use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use super::{Element, Str, Tag, Type, Value, walk};
use crate::memory::{Held, OVERHEAD};

/// A Go map with string keys. Clones are references to one map, and each sees what the others change.
///
/// ```
/// let map = rk_template::Map::new();
/// map.clone().insert("port", 80);
/// assert_eq!(map.len(), 1);
/// ```
#[derive(Clone)]
pub struct Map {
    shared: Rc<Shared>,
    named: Option<Type>,
}

struct Shared {
    /// Sorted by key: templates read and print maps far more often than they add to them.
    entries: RefCell<Vec<Entry>>,
    /// Makes the entries, until they are first needed.
    pending: Cell<Option<Box<dyn FnOnce() -> Map>>>,
    tag: Cell<Tag>,
    element: Element,
    nil: bool,
    held: Held,
}

fn weight(entries: &Vec<Entry>) -> usize {
    size_of::<Shared>() + OVERHEAD + entries.capacity() * size_of::<Entry>()
}

/// The tag travels with the entry into copies, so that a read of the copy counts for the original.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) key: Str,
    pub(crate) value: Value,
    pub(crate) tag: Tag,
}

impl Map {
    /// An empty `map[string]interface {}`.
    pub fn new() -> Self {
        Self::from_sorted(Element::Any, Vec::new())
    }

    /// A map of `element`, which the values must be. Of two equal keys the later wins.
    pub fn of(element: Element, pairs: impl IntoIterator<Item = (impl Into<Str>, impl Into<Value>)>) -> Self {
        let entry = |(key, value)| Entry { key: Into::into(key), value: Into::into(value), tag: Tag::NONE };
        let mut entries: Vec<Entry> = pairs.into_iter().map(entry).collect();
        if !entries.is_sorted_by(|a, b| compare(&a.key, &b.key).is_lt()) {
            entries.reverse();
            entries.sort_by(|a, b| compare(&a.key, &b.key));
            entries.dedup_by(|a, b| a.key == b.key);
        }
        Self::from_sorted(element, entries)
    }

    /// A map of `element` that gets its entries from `make` when it is first used, for content that is costly to copy.
    pub fn lazy(element: Element, make: impl FnOnce() -> Self + 'static) -> Self {
        let map = Self::from_sorted(element, Vec::new());
        map.shared.pending.set(Some(Box::new(make)));
        map
    }

    /// A nil `map[string]interface {}`: empty, `null` in JSON, and closed to `set`.
    pub fn nil() -> Self {
        Self::nil_of(Element::Any)
    }

    /// A nil map of `element`.
    pub fn nil_of(element: Element) -> Self {
        let shared = Shared {
            held: Held::of(weight(&Vec::new())),
            entries: RefCell::default(),
            pending: Cell::new(None),
            tag: Cell::new(Tag::NONE),
            element,
            nil: true,
        };
        Self { shared: Rc::new(shared), named: None }
    }

    /// The same map under a type name, with that type's methods.
    #[must_use]
    pub fn named(&self, named: &Type) -> Self {
        Self { shared: Rc::clone(&self.shared), named: Some(named.clone()) }
    }

    /// The same map without a type name.
    #[must_use]
    pub fn unnamed(&self) -> Self {
        Self { shared: Rc::clone(&self.shared), named: None }
    }

    /// The type given by [`named`](Self::named).
    pub fn named_type(&self) -> Option<&Type> {
        self.named.as_ref()
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries().len()
    }

    /// Whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value of `key`. Unlike [`Renderer::read_key`](crate::Renderer::read_key), this does not count as a read.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.lookup(key.as_ref()).map(|(value, _)| value)
    }

    /// Sets `key`, for every holder of this map.
    pub fn insert(&self, key: impl Into<Str>, value: impl Into<Value>) {
        let (key, value) = (key.into(), value.into());
        let mut entries = self.filled().borrow_mut();
        match search(&entries, &key) {
            Ok(index) => entries[index].value = value,
            Err(index) => entries.insert(index, Entry { key, value, tag: Tag::NONE }),
        }
        self.shared.held.set(weight(&entries));
    }

    /// Removes `key`, for every holder of this map.
    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        let mut entries = self.filled().borrow_mut();
        let index = search(&entries, key.as_ref()).ok()?;
        Some(entries.remove(index).value)
    }

    /// The keys and values, in the byte order of the keys.
    pub fn iter(&self) -> impl Iterator<Item = (Str, Value)> {
        (0..).map_while(|index| self.entries().get(index).map(|entry| (entry.key.clone(), entry.value.clone())))
    }

    #[inline]
    fn filled(&self) -> &RefCell<Vec<Entry>> {
        if let Some(make) = self.shared.pending.take() {
            self.fill(make);
        }
        &self.shared.entries
    }

    #[cold]
    fn fill(&self, make: Box<dyn FnOnce() -> Self>) {
        self.shared.entries.replace(make().entries().to_vec());
    }

    fn from_sorted(element: Element, entries: Vec<Entry>) -> Self {
        let shared = Shared {
            held: Held::of(weight(&entries)),
            entries: RefCell::new(entries),
            pending: Cell::new(None),
            tag: Cell::new(Tag::NONE),
            element,
            nil: false,
        };
        Self { shared: Rc::new(shared), named: None }
    }

    /// A new map of the same type and origin, from entries in order.
    pub(crate) fn with_entries(&self, entries: Vec<Entry>) -> Self {
        let copy = Self { named: self.named.clone(), ..Self::from_sorted(self.element(), entries) };
        copy.set_tag(self.tag());
        copy
    }

    pub(crate) fn lookup(&self, key: &[u8]) -> Option<(Value, Tag)> {
        let entries = self.entries();
        let entry = entries.get(search(&entries, key).ok()?)?;
        Some((entry.value.clone(), entry.tag))
    }

    pub(crate) fn put(&self, entry: Entry) {
        let mut entries = self.filled().borrow_mut();
        match search(&entries, &entry.key) {
            Ok(index) => entries[index] = entry,
            Err(index) => entries.insert(index, entry),
        }
        self.shared.held.set(weight(&entries));
    }

    pub(crate) fn entries(&self) -> Ref<'_, [Entry]> {
        Ref::map(self.filled().borrow(), Vec::as_slice)
    }

    pub(crate) fn replace_entries(&self, entries: Vec<Entry>) {
        self.filled().replace(entries);
    }

    pub(crate) fn element(&self) -> Element {
        self.shared.element
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared)
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.shared.nil && self.is_empty()
    }

    pub(crate) fn tag(&self) -> Tag {
        self.shared.tag.get()
    }

    pub(crate) fn set_tag(&self, tag: Tag) {
        self.shared.tag.set(tag);
    }
}

/// Keys differ within a few bytes, too few to be worth a call to `memcmp`.
#[inline]
fn compare(a: &[u8], b: &[u8]) -> Ordering {
    a.iter().zip(b).find(|(a, b)| a != b).map_or_else(|| a.len().cmp(&b.len()), |(a, b)| a.cmp(b))
}

fn search(entries: &[Entry], key: &[u8]) -> Result<usize, usize> {
    // Unlike the standard search, this one stops at a match, which is the slowest comparison and is not made twice.
    let (mut low, mut high) = (0, entries.len());
    while low < high {
        let middle = low + (high - low) / 2;
        match compare(&entries[middle].key, key) {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return Ok(middle),
            Ordering::Greater => high = middle,
        }
    }
    Err(low)
}

impl Default for Map {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Into<Str>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self::of(Element::Any, pairs)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        walk::drop_nested(self.entries.take());
    }
}

/// Leaves out the values, which may be secret or contain the map.
impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map").field("len", &self.len()).finish_non_exhaustive()
    }
}
