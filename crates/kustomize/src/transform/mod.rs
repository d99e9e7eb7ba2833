//! The built-in transformers. Each takes its settings from a kustomization or from a plugin's file alike.

pub(crate) mod images;
pub(crate) mod labels;
pub(crate) mod names;
pub(crate) mod patches;
pub(crate) mod path;
pub(crate) mod replacements;
pub(crate) mod values;

use crate::error::{Fault, Result};
use crate::origin::Origin;
use crate::tree::{Node, Scalar, Shape};

/// Sets a field that must hold a single value.
fn set(field: &mut Node, value: Scalar, origin: Origin) -> Result<()> {
    expect(field, Shape::Scalar)?;
    field.assign(Node::scalar(value, origin));
    Ok(())
}

/// Null passes for any shape.
fn expect(field: &Node, shape: Shape) -> Result<()> {
    if field.shape() == shape || field.is_null() {
        return Ok(());
    }
    Err(Fault::new(field.origin, format!("expected {}, found {}", shape.name(), field.shape().name())))
}
