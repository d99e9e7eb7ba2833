//! Go's comparisons. Integers of all types compare with each other, and with nothing else.

use rk_core::MASK;

use crate::render::Functions;
use crate::{Error, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add_forwarding("eq", equals_any);
    functions.add_forwarding("ne", |a: &Value, b: &Value| equal(a, b).map(|equal| !equal));
    functions.add_forwarding("lt", less);
    functions.add_forwarding("le", less_or_equal);
    functions.add_forwarding("gt", |a: &Value, b: &Value| less_or_equal(a, b).map(|holds| !holds));
    functions.add_forwarding("ge", |a: &Value, b: &Value| less(a, b).map(|holds| !holds));
}

#[derive(PartialEq)]
enum Basic<'a> {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Complex(f64, f64),
    String(&'a [u8]),
}

fn basic(value: &Value) -> Option<Basic<'_>> {
    Some(match value {
        Value::Bool(value) => Basic::Bool(*value),
        Value::Float(float) => Basic::Float(float.get()),
        Value::Complex(real, imaginary) => Basic::Complex(*real, *imaginary),
        Value::String(text) => Basic::String(text),
        _ => Basic::Integer(value.integer()?),
    })
}

fn same_kind(a: &Basic<'_>, b: &Basic<'_>) -> bool {
    std::mem::discriminant(a) == std::mem::discriminant(b)
}

fn incompatible(a: &Value, b: &Value) -> Error {
    Error::new(format!("incompatible types for comparison: {} and {}", a.type_name(), b.type_name()))
}

fn equals_any(value: &Value, candidates: &[Value]) -> Result<bool> {
    if candidates.is_empty() {
        return Err(Error::new("missing argument for comparison"));
    }
    for candidate in candidates {
        if equal(value, candidate)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal(a: &Value, b: &Value) -> Result<bool> {
    match (basic(a), basic(b)) {
        (Some(a), Some(b)) if same_kind(&a, &b) => Ok(a == b),
        (None, None) => identical(a, b),
        _ if a.is_nil() || b.is_nil() => Ok(false),
        _ => Err(incompatible(a, b)),
    }
}

/// Lists and maps compare with nil only.
fn identical(a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |value: &Value| match value {
        Value::List(list) => list.is_nil(),
        Value::Map(map) => map.is_nil(),
        _ => value.is_nil(),
    };
    match (a, b) {
        _ if a.kind() != b.kind() && !a.is_nil() && !b.is_nil() => {
            Err(Error::new(format!("non-comparable types {MASK}: {}, {}: {MASK}", a.type_name(), b.type_name())))
        }
        _ if is_nil(a) || is_nil(b) => Ok(is_nil(a) == is_nil(b)),
        (Value::Object(a), Value::Object(b)) if a.is_pointer() => Ok(a.is(b)),
        (Value::Object(_), _) => a.guarded(|| Ok(a.deep_equal(b))),
        _ => Err(Error::new(format!("non-comparable type {MASK}: {}", b.type_name()))),
    }
}

fn less(a: &Value, b: &Value) -> Result<bool> {
    match (basic(a), basic(b)) {
        (Some(Basic::Integer(a)), Some(Basic::Integer(b))) => Ok(a < b),
        (Some(Basic::Float(a)), Some(Basic::Float(b))) => Ok(a < b),
        (Some(Basic::String(a)), Some(Basic::String(b))) => Ok(a < b),
        (Some(first), Some(second)) if !same_kind(&first, &second) => Err(incompatible(a, b)),
        _ => Err(Error::new("invalid type for comparison")),
    }
}

fn less_or_equal(a: &Value, b: &Value) -> Result<bool> {
    Ok(less(a, b)? || equal(a, b)?)
}
