//! Sets of fields, as trees.

use std::cmp::Ordering;
use std::{fmt, iter};

use serde_json::{Map, Value};

use super::error::limit_depth;
use super::step::Step;
use super::{FieldPath, OwnershipError};

pub(super) static EMPTY: FieldSet = FieldSet { member: false, children: Vec::new() };

/// A set of fields. A field and the fields inside it are separate members.
///
/// ```
/// use rk_merge::{FieldPath, FieldSet};
/// use serde_json::json;
///
/// let ours = FieldSet::from_fields_v1(&json!({"f:data": {"f:mode": {}, "f:level": {}}}))?;
/// let theirs = FieldSet::from_fields_v1(&json!({"f:data": {".": {}, "f:mode": {}}}))?;
///
/// assert!(ours.intersection(&theirs).contains(&FieldPath::through(["data", "mode"])));
/// assert_eq!(ours.difference(&theirs).to_fields_v1(), json!({"f:data": {"f:level": {}}}));
/// # Ok::<(), rk_merge::OwnershipError>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FieldSet {
    /// Whether the field that leads here is in the set. The object itself never is.
    pub(super) member: bool,
    /// Sorted, and none is empty, so that equal sets are equal trees.
    children: Vec<(Step, FieldSet)>,
}

impl FieldSet {
    /// The steps must differ from each other.
    pub(super) fn new(member: bool, mut children: Vec<(Step, Self)>) -> Self {
        children.retain(|(_, child)| !child.is_empty());
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        Self { member, children }
    }

    /// The set of the one field at the end of these names.
    pub(super) fn of_field(names: &[&str]) -> Self {
        let enclose = |inner, name: &&str| Self::new(false, vec![(Step::Field((*name).to_owned()), inner)]);
        names.iter().rev().fold(Self::new(true, Vec::new()), enclose)
    }

    /// Reads the `fieldsV1` of an entry of managed fields.
    pub fn from_fields_v1(fields: &Value) -> Result<Self, OwnershipError> {
        limit_depth(fields)?;
        Self::read(fields).map_err(|problem| OwnershipError::Malformed(problem.to_owned()))
    }

    /// The caller has limited the depth.
    pub(super) fn read(fields: &Value) -> Result<Self, &'static str> {
        Ok(Self { member: false, ..Self::read_node(fields)? })
    }

    fn read_node(fields: &Value) -> Result<Self, &'static str> {
        let fields = fields.as_object().ok_or("fieldsV1 holds something other than a map")?;
        let mut member = fields.is_empty();
        let mut children = Vec::with_capacity(fields.len());
        for (key, inner) in fields {
            let inner = Self::read_node(inner)?;
            if key == "." {
                member = true;
            } else {
                children.push((Step::parse(key).ok_or("fieldsV1 has a key that names no field or item")?, inner));
            }
        }
        let set = Self::new(member, children);
        if set.children.array_windows().any(|[(a, _), (b, _)]| a == b) {
            return Err("fieldsV1 names an item twice");
        }
        Ok(set)
    }

    /// Writes the `fieldsV1` of an entry of managed fields.
    pub fn to_fields_v1(&self) -> Value {
        let own = (self.member && self.has_children()).then(|| (".".to_owned(), Map::new().into()));
        let children = self.children.iter().map(|(step, child)| (step.to_key(), child.to_fields_v1()));
        own.into_iter().chain(children).collect::<Map<_, _>>().into()
    }

    /// Whether it has no member.
    pub fn is_empty(&self) -> bool {
        !self.member && !self.has_children()
    }

    /// Whether this very field is a member. A field around it or inside it does not count.
    pub fn contains(&self, path: &FieldPath) -> bool {
        path.0.iter().fold(self, Self::at).member
    }

    /// The members, sorted, each before the fields inside it.
    pub fn iter(&self) -> impl Iterator<Item = FieldPath> + use<'_> {
        let mut pending = vec![(Vec::new(), self)];
        iter::from_fn(move || {
            loop {
                let (path, set) = pending.pop()?;
                let extended = |step: &Step| path.iter().chain([step]).cloned().collect();
                pending.extend(set.children.iter().rev().map(|(step, child)| (extended(step), child)));
                if set.member {
                    return Some(FieldPath(path));
                }
            }
        })
    }

    /// The fields in either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours || theirs)
    }

    /// The fields in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours && theirs)
    }

    /// The fields in this set and not in the other.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours && !theirs)
    }

    fn combine(&self, other: &Self, keep: fn(bool, bool) -> bool) -> Self {
        let mut children = Vec::new();
        let mut add = |step: &Step, child: Self| children.extend((!child.is_empty()).then(|| (step.clone(), child)));
        for (step, ours) in &self.children {
            match other.at(step) {
                theirs if !theirs.is_empty() => add(step, ours.combine(theirs, keep)),
                _ if keep(true, false) => add(step, ours.clone()),
                _ => {}
            }
        }
        if keep(false, true) {
            let only_theirs = other.children.iter().filter(|(step, _)| self.at(step).is_empty());
            children.extend(only_theirs.cloned());
        }
        Self::new(keep(self.member, other.member), children)
    }

    pub(super) fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub(super) fn children(&self) -> &[(Step, Self)] {
        &self.children
    }

    pub(super) fn at(&self, step: &Step) -> &Self {
        self.search(|candidate| candidate.cmp(step))
    }

    pub(super) fn field(&self, name: &str) -> &Self {
        self.search(|step| if let Step::Field(field) = step { field.as_str().cmp(name) } else { Ordering::Greater })
    }

    fn search(&self, compare: impl Fn(&Step) -> Ordering) -> &Self {
        self.children.binary_search_by(|(step, _)| compare(step)).map_or(&EMPTY, |index| &self.children[index].1)
    }

    /// Changes the part at the end of these steps in place, so that many small edits do not each copy the set.
    pub(super) fn edit_at(&mut self, steps: &[Step], change: fn(&mut Self)) {
        let Some((step, rest)) = steps.split_first() else { return change(self) };
        let position = self.children.binary_search_by(|(candidate, _)| candidate.cmp(step)).unwrap_or_else(|gap| {
            self.children.insert(gap, (step.clone(), Self::default()));
            gap
        });
        self.children[position].1.edit_at(rest, change);
        if self.children[position].1.is_empty() {
            self.children.remove(position);
        }
    }

    /// Removes the field at the end of these names, with everything inside it.
    pub(super) fn cut(&mut self, names: &[&str]) {
        self.edit(names, |field| *field = Self::default());
    }

    /// Removes the field at the end of these names, and keeps what is inside it.
    pub(super) fn remove(&mut self, names: &[&str]) {
        self.edit(names, |field| field.member = false);
    }

    fn edit(&mut self, names: &[&str], change: fn(&mut Self)) {
        let Some((name, rest)) = names.split_first() else { return change(self) };
        self.children.retain_mut(|(step, child)| {
            if matches!(step, Step::Field(field) if field == name) {
                child.edit(rest, change);
            }
            !child.is_empty()
        });
    }
}

impl fmt::Debug for FieldSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
