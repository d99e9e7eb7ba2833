//! The one place that guards against values without end. Code that recurses over a value runs after [`Value::walk`].

use super::{Tag, Value};
use crate::{Result, limits};

/// What a value counts for, beside its text: one list can hold another many times over at no cost in memory.
const BYTES_PER_VALUE: usize = 16;
/// As JSON, a map with one entry takes as much memory as twenty other values.
const BYTES_PER_MAP: usize = 160;
/// YAML indents every line by its depth.
const BYTES_PER_LEVEL: usize = 2;

impl Value {
    /// Reports every tag in the value, and fails if the value is too deep or too large to recurse over.
    pub(crate) fn walk(&self, visit: &mut impl FnMut(Tag)) -> Result<()> {
        self.walk_from(0, &mut 0, visit)
    }

    /// Runs `work`, which may recurse over the value, if that is safe.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        limits::with_stack(|| self.walk(&mut |_| {}).and_then(|()| work()))
    }

    fn walk_from(&self, depth: usize, size: &mut usize, visit: &mut impl FnMut(Tag)) -> Result<()> {
        limits::check_value_depth(depth)?;
        if *size > limits::BYTES {
            return Err(limits::exceeded(format!("the value is larger than the limit of {} MiB", limits::BYTES >> 20)));
        }
        *size += BYTES_PER_VALUE + depth * BYTES_PER_LEVEL;
        match self {
            Self::Float(float) => visit(float.tag),
            Self::String(text) | Self::Bytes(text) => {
                *size += text.len() + text.iter().filter(|&&byte| byte == b'\n').count() * depth * BYTES_PER_LEVEL;
            }
            Self::List(list) => list.items().iter().try_for_each(|item| item.walk_from(depth + 1, size, visit))?,
            Self::Map(map) => {
                *size += BYTES_PER_MAP;
                for entry in map.entries().iter() {
                    *size += entry.key.len();
                    visit(entry.tag);
                    entry.value.walk_from(depth + 1, size, visit)?;
                }
            }
            Self::Object(object) => {
                object.fields().iter().try_for_each(|(_, field)| field.walk_from(depth + 1, size, visit))?;
            }
            _ => {}
        }
        Ok(())
    }
}

/// A loop can nest lists to any depth, and dropping them recurses as deep.
pub(super) fn drop_nested<T>(children: Vec<T>) {
    if !children.is_empty() {
        stacker::maybe_grow(32 << 10, 1 << 20, || drop(children));
    }
}
