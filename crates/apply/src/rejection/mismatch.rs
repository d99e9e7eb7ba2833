//! Finds what in a manifest the server could not decode. The server seldom says where it is.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_merge::{Path, Segment};
use rk_schemas::{Node, Shape};
use serde_json::Value;

use crate::json;

pub(super) struct Mismatch {
    pub(super) path: Path,
    pub(super) problem: Problem,
}

pub(super) enum Problem {
    UnknownField,
    /// Holds what the value should be.
    WrongType(&'static str),
    NotBase64,
    NotAQuantity,
}

pub(super) fn find(root: Node<'_>, manifest: &Value) -> Vec<Mismatch> {
    let mut found = Vec::new();
    walk(root, manifest, &Path::default(), &mut found);
    found
}

fn walk(node: Node<'_>, value: &Value, path: &Path, found: &mut Vec<Mismatch>) {
    let problem = match (node.shape(), value) {
        (Shape::Struct | Shape::Map, Value::Object(fields)) => {
            for (key, value) in fields {
                match node.field(key) {
                    Some(field) => walk(field, value, &path.clone().key(key), found),
                    None => found.push(Mismatch { path: path.clone().key(key), problem: Problem::UnknownField }),
                }
            }
            return;
        }
        (Shape::List, Value::Array(items)) => {
            return items
                .iter()
                .enumerate()
                .for_each(|(at, item)| walk(node.item(), item, &path.clone().index(at), found));
        }
        (Shape::Bytes, Value::String(text)) if STANDARD.decode(text.replace(['\r', '\n'], "")).is_err() => {
            Problem::NotBase64
        }
        (Shape::Quantity, Value::String(text)) if rk_merge::amount_of(text).is_none() => Problem::NotAQuantity,
        (shape, value) => match accepted(shape) {
            Some((wanted, types)) if !value.is_null() && !types.contains(&json::type_name(value)) => {
                Problem::WrongType(wanted)
            }
            _ => return,
        },
    };
    found.push(Mismatch { path: path.clone(), problem });
}

fn accepted(shape: Shape) -> Option<(&'static str, &'static [&'static str])> {
    Some(match shape {
        Shape::Struct | Shape::Map => ("a map", &["object"]),
        Shape::List => ("a list", &["array"]),
        Shape::String | Shape::Bytes | Shape::Time => ("a string", &["string"]),
        Shape::Integer => ("an integer", &["integer"]),
        Shape::Number => ("a number", &["integer", "number"]),
        Shape::Boolean => ("a boolean", &["boolean"]),
        Shape::IntOrString => ("an integer or a string", &["integer", "string"]),
        Shape::Quantity => ("a quantity", &["integer", "number", "string"]),
        _ => return None,
    })
}

/// What the author of an unknown field probably meant: a similar name, or the same name a level up or down.
pub(super) fn likely_intent(root: Node<'_>, path: &Path) -> Option<String> {
    let (Segment::Key(name), parents) = path.segments().split_last()? else { return None };
    let mut ancestors = vec![root];
    for segment in parents {
        let node = *ancestors.last()?;
        ancestors.push(match segment {
            Segment::Key(key) => node.field(key)?,
            Segment::Index(_) => node.item(),
        });
    }
    let parent = ancestors.pop()?;
    let distance = |field: &str| strsim::osa_distance(&field.to_lowercase(), &name.to_lowercase());
    let similar = parent.fields().map(|(field, _)| (distance(field), field)).min();
    if let Some((_, field)) = similar.filter(|(distance, _)| *distance <= 2.min(name.len() / 3)) {
        return Some(format!("did you mean {field:?}?"));
    }
    let declares = |node: Node<'_>| node.declared_field(name).or_else(|| node.item().declared_field(name)).is_some();
    if ancestors.into_iter().rev().find(|node| node.shape() == Shape::Struct).is_some_and(declares) {
        return Some(format!("{name:?} belongs one level further out: check its indentation"));
    }
    let (home, _) = parent.fields().find(|(_, field)| declares(*field))?;
    Some(format!("{name:?} may belong under {home:?}: check its indentation"))
}
