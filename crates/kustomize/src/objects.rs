//! The objects of one layer in their order, with indexes, so that a step which names one does not look at them all.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::error::{Fault, Result};
use crate::facets::{Clue, Facets};
use crate::object::{Id, Object};
use crate::schema::Schemas;

#[derive(Default)]
pub(crate) struct Objects {
    /// A deleted object leaves a gap, so that positions stay valid.
    slots: Vec<Option<Object>>,
    /// From the hash of an id to the objects that have or had it. What it gives must still be compared.
    index: HashMap<u64, Vec<usize>>,
    hasher: RandomState,
    /// A position for each time that an object was added or edited.
    changes: Vec<usize>,
    /// How many of those [`visit_changed`](Self::visit_changed) has seen.
    changes_visited: usize,
    facets: RefCell<Facets>,
}

impl Objects {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &Object)> {
        self.slots.iter().enumerate().filter_map(|(position, slot)| Some((position, slot.as_ref()?)))
    }

    /// For edits that leave the ids alone.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Object> {
        self.changes.extend(0..self.slots.len());
        self.slots.iter_mut().flatten()
    }

    /// Visits what was added or edited since the last call. `visit` must leave alone all that selectors see.
    pub(crate) fn visit_changed(&mut self, mut visit: impl FnMut(&mut Object)) {
        let mut changed = self.changes[self.changes_visited..].to_vec();
        self.changes_visited = self.changes.len();
        changed.sort_unstable();
        changed.dedup();
        for position in changed {
            self.slots[position].iter_mut().for_each(&mut visit);
        }
    }

    pub(crate) fn get(&self, position: usize) -> Option<&Object> {
        self.slots.get(position)?.as_ref()
    }

    pub(crate) fn into_vec(self) -> Vec<Object> {
        self.slots.into_iter().flatten().collect()
    }

    /// Adds an object, unless there is one with its id.
    pub(crate) fn push(&mut self, object: Object) -> Result<()> {
        self.check_unique(&object, self.slots.len())?;
        self.slots.push(Some(object));
        self.enter(self.slots.len() - 1);
        Ok(())
    }

    pub(crate) fn append(&mut self, other: Self) -> Result<()> {
        if self.slots.is_empty() {
            *self = other;
            return self.check_all_unique();
        }
        other.into_vec().into_iter().try_for_each(|object| self.push(object))
    }

    pub(crate) fn check_all_unique(&self) -> Result<()> {
        self.iter().try_for_each(|(position, object)| self.check_unique(object, position))
    }

    /// The objects that fit all of `clues`, and perhaps others.
    pub(crate) fn fitting<'c>(&self, clues: impl IntoIterator<Item = Clue<'c>>) -> Vec<(usize, &Object)> {
        match self.facets.borrow_mut().narrow(clues, &self.slots, &self.changes) {
            Some(positions) => positions.into_iter().filter_map(|at| Some((at, self.get(at)?))).collect(),
            None => self.iter().collect(),
        }
    }

    /// The objects that have or had this id.
    pub(crate) fn with_id(&self, api_version: &str, id: &Id) -> Vec<(usize, &Object)> {
        let mut found = self.lookup(self.hasher.hash_one(id));
        found.retain(|(_, object)| object.api_version == api_version && object.ids().any(|known| known == id));
        found
    }

    /// Edits one object in any way. One that is left null or empty is deleted.
    pub(crate) fn edit(
        &mut self,
        position: usize,
        schemas: &Schemas,
        edit: impl FnOnce(&mut Object) -> Result<()>,
    ) -> Result<()> {
        let Some(object) = &mut self.slots[position] else { return Ok(()) };
        self.changes.push(position);
        edit(object)?;
        if object.root.is_void() {
            self.slots[position] = None;
            return Ok(());
        }
        let before = std::mem::take(&mut object.id);
        object.refresh(schemas);
        if object.id != before {
            self.index.entry(self.hasher.hash_one(&object.id)).or_default().push(position);
        }
        Ok(())
    }

    pub(crate) fn edit_all(
        &mut self,
        schemas: &Schemas,
        mut edit: impl FnMut(&mut Object) -> Result<()>,
    ) -> Result<()> {
        (0..self.slots.len()).try_for_each(|position| self.edit(position, schemas, &mut edit))
    }

    fn enter(&mut self, position: usize) {
        self.changes.push(position);
        for id in self.slots[position].iter().flat_map(Object::ids) {
            self.index.entry(self.hasher.hash_one(id)).or_default().push(position);
        }
    }

    fn lookup(&self, key: u64) -> Vec<(usize, &Object)> {
        let mut positions = self.index.get(&key).cloned().unwrap_or_default();
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().filter_map(|position| Some((position, self.get(position)?))).collect()
    }

    fn check_unique(&self, object: &Object, position: usize) -> Result<()> {
        let earlier =
            self.index.get(&self.hasher.hash_one(&object.id)).into_iter().flatten().filter(|it| **it < position);
        let mut earlier = earlier.filter_map(|position| self.get(*position));
        let Some(first) = earlier.find(|it| it.id == object.id && it.api_version == object.api_version) else {
            return Ok(());
        };
        let fault = Fault::new(object.root.origin, format!("{object} is in the build twice"));
        Err(match first.root.origin == object.root.origin {
            true => fault.advice("its file is included twice: give each copy its own namespace or prefix, or drop one"),
            false => fault.see("the first is here", first.root.origin).advice("to change an object, use `patches`"),
        })
    }
}
