//! Strategic merge patches: maps and scalars.
//!
//! A patch tidies the whole object, and not only the fields that it names: keys without a value go, and so do the
//! repeated items of lists that merge.

use std::collections::HashMap;

use crate::context::Context;
use crate::error::{Fault, Result};
use crate::schema::Type;
use crate::tree::{Content, Entry, Node, Shape};

pub(super) const DIRECTIVE: &str = "$patch";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Directive {
    Merge,
    Replace,
    Delete,
}

impl Directive {
    /// That of a map.
    pub(crate) fn of(map: &Node) -> Result<Self> {
        let Some(directive) = map.get(DIRECTIVE) else { return Ok(Self::Merge) };
        match directive.spelling() {
            "merge" => Ok(Self::Merge),
            "replace" => Ok(Self::Replace),
            "delete" => Ok(Self::Delete),
            _ => Err(Fault::new(directive.origin, "$patch: expected merge, replace or delete")),
        }
    }

    pub(super) fn take(map: &mut Node) -> Result<Self> {
        let directive = Self::of(map)?;
        map.remove(DIRECTIVE);
        Ok(directive)
    }
}

/// Where a value comes from that has no counterpart to merge with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Base,
    Patch,
}

/// Each of its methods tells whether the value stays.
#[derive(Clone, Copy)]
pub(crate) struct Merger<'a>(pub(crate) &'a Context<'a>);

impl<'a> Merger<'a> {
    pub(crate) fn merge(self, base: &mut Node, mut patch: Node, schema: Option<Type<'a>>) -> Result<bool> {
        if patch.is_null() {
            return Ok(false);
        }
        if base.is_null() {
            let stays = self.tidy(&mut patch, Side::Patch, schema)?;
            base.assign(patch);
            return Ok(stays);
        }
        if base.shape() != patch.shape() {
            let message =
                format!("the patch has {} where the object has {}", patch.shape().name(), base.shape().name());
            return Err(Fault::new(patch.origin, message).see("the object's is here", base.origin));
        }
        if base.is_void() {
            base.in_brackets = patch.in_brackets;
        }
        let directive = match (base.shape(), schema.and_then(Type::merge_keys)) {
            (Shape::Map, _) => Directive::take(&mut patch)?,
            (Shape::List, Some(_)) => Directive::take_from_list(&mut patch)?,
            _ => {
                base.assign(patch);
                return Ok(true);
            }
        };
        match (directive, patch.content) {
            (Directive::Delete, _) => return Ok(false),
            (Directive::Replace, content) => {
                (base.content, base.origin) = (content, patch.origin);
                return self.tidy(base, Side::Patch, schema);
            }
            (Directive::Merge, Content::Map(entries)) => self.merge_map(base, entries, Side::Base, schema)?,
            (Directive::Merge, Content::List(items)) => self.merge_list(base, items, Side::Base, schema)?,
            (Directive::Merge, Content::Scalar(_)) => {}
        }
        Ok(true)
    }

    pub(super) fn tidy(self, node: &mut Node, side: Side, schema: Option<Type<'a>>) -> Result<bool> {
        if let Content::Scalar(scalar) = &mut node.content {
            scalar.protect();
        }
        match node.shape() {
            Shape::Scalar => return Ok(!node.is_null() || side == Side::Base && !node.spelling().is_empty()),
            Shape::Map if side == Side::Patch && Directive::take(node)? == Directive::Delete => return Ok(false),
            Shape::Map => self.merge_map(node, Vec::new(), side, schema)?,
            Shape::List => self.merge_list(node, Vec::new(), side, schema)?,
        }
        Ok(true)
    }

    fn merge_map(self, base: &mut Node, patch: Vec<Entry>, side: Side, schema: Option<Type<'a>>) -> Result<()> {
        // An object has its schema even where it is a field of another.
        let schema =
            schema.or_else(|| self.0.schemas.of_kind(base.get("apiVersion")?.text(), base.get("kind")?.text()));
        let Content::Map(entries) = &mut base.content else { return Ok(()) };
        let field = |key: &str, value: &Node| schema.filter(|_| value.shape() != Shape::Scalar)?.field(key);
        let mut positions = HashMap::new();
        for (position, entry) in patch.iter().enumerate() {
            positions.entry(entry.key.clone()).or_insert(position);
        }
        let mut patch: Vec<_> = patch.into_iter().map(Some).collect();
        let mut outcome = Ok(());
        entries.retain_mut(|Entry { key, value, .. }| {
            let stays = match positions.remove(key).and_then(|position| patch[position].take()) {
                Some(change) => {
                    let schema = field(key, &change.value);
                    self.merge(value, change.value, schema)
                }
                None => self.tidy(value, side, field(key, value)),
            };
            stays.map_err(|fault| outcome = Err(fault)).unwrap_or(true)
        });
        outcome?;
        for mut entry in patch.into_iter().flatten().filter(|entry| positions.remove(&entry.key).is_some()) {
            let schema = field(&entry.key, &entry.value);
            if self.tidy(&mut entry.value, Side::Patch, schema)? {
                entries.push(entry);
            }
        }
        Ok(())
    }
}
