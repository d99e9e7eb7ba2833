//! Records which parts of the watched data the templates read.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::syntax::{Source, Span};
use crate::value::{Entry, Tag};
use crate::{Location, Map, Result, Str, Value};

/// One way in which one line used one part of the [watched](crate::Renderer::watch) data.
#[derive(Clone, Debug)]
pub struct Read {
    path: Rc<[Step]>,
    access: Access,
    location: Location,
}

/// How a part of the data was used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Access {
    /// The key was looked up by name. That says nothing about the keys below it.
    Key,
    /// The key was looked up by name, but the map lacks it.
    Missing,
    /// It is a float or a key within something that a function consumed, or within a map that `range` went through.
    Whole,
    /// Like `Whole`, but it was formatted as `%v` does, which turns 4194304 into `4.194304e+06`.
    Printed,
}

/// One step from a map or list to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    /// A map's key
    Key(Str),
    /// A list's item
    Index(usize),
}

impl Read {
    /// The way from the watched map to the part.
    pub fn path(&self) -> &[Step] {
        &self.path
    }

    /// How it was used.
    pub fn access(&self) -> Access {
        self.access
    }

    /// The expression that used it. Within a text given to `render_text`, the call that led there.
    pub fn location(&self) -> &Location {
        &self.location
    }
}

enum Origin {
    Root,
    Child(Tag, Step),
    /// Sorted, and none of them merged itself.
    Merged(Rc<[Tag]>),
}

/// An expression in one of the engine's sources.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Site {
    pub(crate) source: u32,
    pub(crate) span: Span,
}

#[derive(Default)]
pub(crate) struct Tracker {
    /// The expression being evaluated.
    pub(crate) site: Site,
    origins: Vec<Origin>,
    merged: HashMap<Rc<[Tag]>, Tag>,
    absent: HashMap<Tag, HashMap<Str, Tag>>,
    seen: HashSet<(Tag, Site, Access)>,
}

impl Tracker {
    fn add(&mut self, origin: Origin) -> Tag {
        self.origins.push(origin);
        u32::try_from(self.origins.len() - 1).map_or(Tag::NONE, Tag)
    }

    pub(crate) fn watch(&mut self, map: &Map) {
        let root = self.add(Origin::Root);
        self.label(&mut map.clone().into(), root);
    }

    pub(crate) fn watch_part(&mut self, root: &Map, keys: &[&str]) -> Result<()> {
        let Some((&last, above)) = keys.split_last() else { return Ok(()) };
        let holder = above.iter().try_fold(root.clone(), |map, key| map.get(key)?.as_map().cloned());
        let Some((holder, (mut value, known))) =
            holder.and_then(|map| Some((map.clone(), map.lookup(last.as_bytes())?)))
        else {
            return Ok(());
        };
        let root = self.add(Origin::Root);
        let tag = keys.iter().fold(root, |parent, &key| self.add(Origin::Child(parent, Step::Key(key.into()))));
        value.clone().guarded(|| {
            self.label(&mut value, tag);
            holder.put(Entry { key: last.into(), value, tag: self.merge(known, tag) });
            Ok(())
        })
    }

    fn label(&mut self, value: &mut Value, tag: Tag) {
        match value {
            Value::Float(float) => float.tag = self.merge(float.tag, tag),
            Value::List(list) => {
                let mut items = list.items().to_vec();
                for (index, item) in items.iter_mut().enumerate() {
                    let child = self.add(Origin::Child(tag, Step::Index(index)));
                    self.label(item, child);
                }
                list.replace_items(items);
            }
            Value::Map(map) => {
                map.set_tag(self.merge(map.tag(), tag));
                let mut entries = map.entries().to_vec();
                for Entry { key, value, tag: known } in &mut entries {
                    let child = self.add(Origin::Child(tag, Step::Key(key.clone())));
                    *known = self.merge(*known, child);
                    self.label(value, child);
                }
                map.replace_entries(entries);
            }
            _ => {}
        }
    }

    /// A tag that stands for both.
    pub(crate) fn merge(&mut self, a: Tag, b: Tag) -> Tag {
        if a == b || a == Tag::NONE || b == Tag::NONE {
            return a.min(b);
        }
        let mut parts = [self.parts(&a), self.parts(&b)].concat();
        parts.sort_unstable();
        parts.dedup();
        if let Some(&known) = self.merged.get(parts.as_slice()) {
            return known;
        }
        let parts = Rc::<[Tag]>::from(parts);
        let tag = self.add(Origin::Merged(Rc::clone(&parts)));
        self.merged.insert(parts, tag);
        tag
    }

    fn parts<'a>(&'a self, tag: &'a Tag) -> &'a [Tag] {
        match self.origins.get(tag.0 as usize) {
            Some(Origin::Merged(parts)) => parts,
            Some(_) => std::slice::from_ref(tag),
            None => &[],
        }
    }

    pub(crate) fn record(&mut self, tag: Tag, access: Access) {
        if tag != Tag::NONE {
            self.seen.insert((tag, self.site, access));
        }
    }

    pub(crate) fn read_key(&mut self, map: &Map, key: &[u8]) -> Option<Value> {
        let Some((value, tag)) = map.lookup(key) else {
            if map.tag() != Tag::NONE {
                let tag = self.absent_key(map.tag(), key);
                self.record(tag, Access::Missing);
            }
            return None;
        };
        self.record(tag, Access::Key);
        Some(value)
    }

    fn absent_key(&mut self, map: Tag, key: &[u8]) -> Tag {
        if let Some(&known) = self.absent.get(&map).and_then(|keys| keys.get(key)) {
            return known;
        }
        let key = Str::from(key);
        let mut tag = Tag::NONE;
        for parent in self.parts(&map).to_owned() {
            let child = self.add(Origin::Child(parent, Step::Key(key.clone())));
            tag = self.merge(tag, child);
        }
        self.absent.entry(map).or_default().insert(key, tag);
        tag
    }

    pub(crate) fn read_all(&mut self, value: &Value, access: Access) -> Result<()> {
        value.walk(&mut |tag| self.record(tag, access))
    }

    pub(crate) fn forget_reads(&mut self) {
        self.seen = HashSet::default();
    }

    pub(crate) fn report(&self, sources: &[Rc<Source>]) -> Vec<Read> {
        let each_part =
            self.seen.iter().flat_map(|(tag, site, access)| self.parts(tag).iter().map(|part| (*part, *site, *access)));
        let mut seen: Vec<_> = each_part.collect();
        seen.sort_unstable();
        seen.dedup();
        let mut reads = Vec::with_capacity(seen.len());
        for of_one_part in seen.chunk_by(|a, b| a.0 == b.0) {
            let path = self.path(of_one_part[0].0);
            reads.extend(of_one_part.iter().filter_map(|&(_, site, access)| {
                let location = sources.get(site.source as usize)?.locate(site.span);
                Some(Read { path: Rc::clone(&path), access, location })
            }));
        }
        reads
    }

    fn path(&self, mut tag: Tag) -> Rc<[Step]> {
        let mut steps = Vec::new();
        while let Some(Origin::Child(parent, step)) = self.origins.get(tag.0 as usize) {
            steps.push(step.clone());
            tag = *parent;
        }
        steps.into_iter().rev().collect()
    }
}
