//! The fields that a manifest asks to own.

use std::collections::BTreeMap;

use rk_schemas::{Node, Schema, Shape};
use serde_json::Value;

use super::error::limit_depth;
use super::parts::{self, item_step};
use super::scope::Scope;
use super::step::Step;
use super::{FieldSet, OwnershipError};
use crate::path::Trail;

impl FieldSet {
    /// The fields that the server records for a manager who applies `manifest`.
    ///
    /// Nobody owns an object's identity, nor through this route a `status` that has its own subresource.
    ///
    /// ```
    /// use serde_json::json;
    ///
    /// let schema = rk_schemas::builtin("v1", "Service").unwrap().schema();
    /// let manifest = json!({"metadata": {"name": "shop"}, "spec": {"selector": {"app": "shop"}}});
    /// let claim = rk_merge::FieldSet::claimed_by(&schema, &manifest)?;
    /// assert_eq!(claim.to_fields_v1(), json!({"f:spec": {"f:selector": {}}}));
    /// # Ok::<(), rk_merge::OwnershipError>(())
    /// ```
    pub fn claimed_by(schema: &Schema, manifest: &Value) -> Result<Self, OwnershipError> {
        Ok(Scope::of_main_resource(schema).ownable(all_fields(schema, manifest)?))
    }
}

/// Every field that the manifest sets. This also checks it against the schema, as the server does before it merges.
pub(super) fn all_fields(schema: &Schema, manifest: &Value) -> Result<FieldSet, OwnershipError> {
    limit_depth(manifest)?;
    if !manifest.is_object() {
        return Err(unfit(Trail::Root, "expected a map of fields"));
    }
    let mut claim = claim(schema.root(), manifest, Trail::Root)?;
    claim.member = false;
    Ok(claim)
}

fn claim(node: Node<'_>, value: &Value, trail: Trail<'_>) -> Result<FieldSet, OwnershipError> {
    if let Some(fields) = parts::fields(node, value) {
        let mut children = Vec::with_capacity(fields.len());
        for (name, value) in fields {
            let trail = Trail::Key(&trail, name);
            let mut inner = claim(field(node, name, trail)?, value, trail)?;
            // A declared struct exists for the sake of its fields. An entry of a map is the manager's own doing.
            inner.member |= node.declared_field(name).is_none();
            children.push((Step::Field(name.clone()), inner));
        }
        return Ok(FieldSet::new(fields.is_empty(), children));
    }
    if let Some(items) = parts::items(node, value) {
        let mut children = BTreeMap::new();
        for (index, item) in items.iter().enumerate() {
            let trail = Trail::Index(&trail, index);
            let mut inner = claim(node.item(), item, trail)?;
            inner.member = true;
            if children.insert(identity(node, item, trail)?, inner).is_some() {
                return Err(unfit(trail, "an earlier item of the list has the same key"));
            }
        }
        return Ok(FieldSet::new(false, children.into_iter().collect()));
    }
    check_whole(node, value, trail)?;
    Ok(FieldSet::new(true, Vec::new()))
}

fn identity(list: Node<'_>, item: &Value, trail: Trail<'_>) -> Result<Step, OwnershipError> {
    match item_step(list, item) {
        Step::Key(key) if !item.is_object() || key == "{}" => Err(unfit(trail, "the item lacks its key")),
        Step::Value(_) if item.is_object() || item.is_array() || item.is_null() => {
            Err(unfit(trail, "a set holds only strings, numbers and booleans"))
        }
        step => Ok(step),
    }
}

/// Checks a value that is owned as a whole.
fn check_whole(node: Node<'_>, value: &Value, trail: Trail<'_>) -> Result<(), OwnershipError> {
    match (node.shape(), value) {
        (Shape::Struct | Shape::Map, Value::Object(fields)) => fields.iter().try_for_each(|(name, value)| {
            let trail = Trail::Key(&trail, name);
            check_whole(field(node, name, trail)?, value, trail)
        }),
        (Shape::List, Value::Array(items)) => (items.iter().enumerate())
            .try_for_each(|(index, item)| check_whole(node.item(), item, Trail::Index(&trail, index))),
        (Shape::Unknown, _)
        | (_, Value::Null)
        | (Shape::Boolean, Value::Bool(_))
        | (Shape::Integer | Shape::Number | Shape::Quantity | Shape::IntOrString, Value::Number(_))
        | (Shape::String | Shape::Bytes | Shape::Time | Shape::Quantity | Shape::IntOrString, Value::String(_)) => {
            Ok(())
        }
        _ => Err(unfit(trail, "the value has the wrong type")),
    }
}

fn field<'s>(node: Node<'s>, name: &str, trail: Trail<'_>) -> Result<Node<'s>, OwnershipError> {
    node.field(name).ok_or_else(|| unfit(trail, "the schema does not declare this field"))
}

fn unfit(trail: Trail<'_>, problem: &'static str) -> OwnershipError {
    OwnershipError::Unfit { path: trail.to_path(), problem }
}
