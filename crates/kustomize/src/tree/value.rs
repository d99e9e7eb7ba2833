//! From a tree to JSON, and back.

use std::collections::HashMap;

use rk_yaml::Plain;
use serde_json::{Map, Value};

use super::{Content, Dialect, Entry, Node, Scalar, Tag};
use crate::error::{Fault, Result};

impl Node {
    /// The value that kustomize would print.
    pub(crate) fn to_value(&self) -> Result<Value> {
        self.value_within(false)
    }

    fn value_within(&self, in_brackets: bool) -> Result<Value> {
        let in_brackets = in_brackets || self.in_brackets;
        Ok(match &self.content {
            Content::Scalar(scalar) => {
                scalar.value(Dialect::Objects, in_brackets).map_err(|cause| Fault::new(self.origin, cause))?
            }
            Content::List(items) => {
                Value::Array(items.iter().map(|item| item.value_within(in_brackets)).collect::<Result<_>>()?)
            }
            Content::Map(entries) => {
                let mut map = Map::new();
                for entry in entries {
                    entry.check_key()?;
                    if map.insert(entry.key.clone(), entry.value.value_within(in_brackets)?).is_some() {
                        return Err(entry.repeated());
                    }
                }
                Value::Object(map)
            }
        })
    }

    /// At the top of an object, kustomize takes a key that looks like a number or a boolean as it is spelled.
    pub(crate) fn take_keys_as_text(&mut self) {
        for entry in self.entries_mut() {
            entry.plain_key &= Plain::of(&entry.key) == Plain::Null;
        }
    }

    /// Leaves what a trip through JSON would: each scalar has its final type and usual spelling, and no key repeats.
    pub(crate) fn settle(&mut self, dialect: Dialect) -> Result<()> {
        self.settle_within(dialect, false)
    }

    fn settle_within(&mut self, dialect: Dialect, in_brackets: bool) -> Result<()> {
        let in_brackets = in_brackets || self.in_brackets;
        self.in_brackets = self.is_void() && !self.is_null();
        match &mut self.content {
            Content::Scalar(scalar) => {
                *scalar = match scalar.value(dialect, in_brackets).map_err(|cause| Fault::new(self.origin, cause))? {
                    Value::String(text) => Scalar::string(text),
                    Value::Null => Scalar::new("null", Tag::Null),
                    Value::Bool(flag) => Scalar::new(flag.to_string(), Tag::Bool),
                    number => {
                        Scalar::new(rk_yaml::to_json(&number), if number.is_f64() { Tag::Float } else { Tag::Integer })
                    }
                };
            }
            Content::List(items) => items.iter_mut().try_for_each(|item| item.settle_within(dialect, in_brackets))?,
            Content::Map(entries) => {
                for entry in entries.iter_mut() {
                    entry.settle_key(dialect)?;
                    entry.value.settle_within(dialect, in_brackets)?;
                }
                if entries.len() > 1 {
                    keep_last_of_each_key(entries, dialect)?;
                }
            }
        }
        Ok(())
    }
}

fn keep_last_of_each_key(entries: &mut Vec<Entry>, dialect: Dialect) -> Result<()> {
    let last: HashMap<&str, usize> = entries.iter().enumerate().map(|(at, entry)| (entry.key.as_str(), at)).collect();
    if last.len() == entries.len() {
        return Ok(());
    }
    let is_last: Vec<bool> = entries.iter().enumerate().map(|(at, entry)| last[entry.key.as_str()] == at).collect();
    if let (Dialect::Objects, Some(first)) = (dialect, is_last.iter().position(|is_last| !is_last)) {
        return Err(entries[last[entries[first].key.as_str()]].repeated());
    }
    let mut is_last = is_last.into_iter();
    entries.retain(|_| is_last.next() == Some(true));
    Ok(())
}

impl Entry {
    fn check_key(&self) -> Result<()> {
        if self.plain_key && Tag::of(&self.key, &Plain::of(&self.key)) != Tag::String {
            return Err(Fault::new(self.value.origin, format!("the key {} is not a string", self.key))
                .advice("put it in quotes"));
        }
        Ok(())
    }

    fn settle_key(&mut self, dialect: Dialect) -> Result<()> {
        match dialect {
            Dialect::Objects => self.check_key()?,
            Dialect::Settings if self.plain_key => match Plain::of(&self.key) {
                Plain::Bool(flag) => self.key = flag.to_string(),
                Plain::Integer(number) | Plain::Float(Some(number)) => self.key = number.to_string(),
                _ => {}
            },
            Dialect::Settings => {}
        }
        self.plain_key = false;
        Ok(())
    }

    fn repeated(&self) -> Fault {
        Fault::new(self.value.origin, format!("the key {:?} is given twice", self.key))
            .advice("remove one, or put a `---` line between two objects")
    }
}
