//! Go's own functions, less the comparisons and the escapers. The renderer has `and`, `or` and `len`.

use rk_core::MASK;

use crate::render::Functions;
use crate::{Access, Error, Renderer, Result, Value, format, limits};

pub(super) fn register(functions: &mut Functions) {
    functions.add_forwarding("not", |value: &Value| !value.is_true());
    functions.add_forwarding("index", index);
    functions.add_forwarding("slice", slice);
    functions.add_forwarding("call", call);
    functions.add_printing("print", format::sprint);
    functions.add_printing("println", println);
    functions.add("printf", printf);
}

fn index(renderer: &mut Renderer, value: &Value, keys: &[Value]) -> Result<Value> {
    if value.is_nil() {
        return Err(Error::new("index of untyped nil"));
    }
    keys.iter().try_fold(value.clone(), |value, key| match (&value, key) {
        (Value::Map(map), Value::String(key)) => {
            Ok(renderer.read_key(map, key).unwrap_or_else(|| map.element().zero()))
        }
        (Value::Map(_), Value::Nil) => Err(Error::new("value is nil; should be of type string")),
        (Value::Map(_), _) => Err(Error::new(format!("value has type {}; should be string", key.type_name()))),
        (Value::List(list), _) => item(key, list.len(), "slice", |at| list.get(at)),
        (Value::Bytes(bytes), _) => item(key, bytes.len(), "slice", |at| bytes.get(at).copied().map(Value::Uint8)),
        (Value::String(text), _) => item(key, text.len(), "string", |at| text.get(at).copied().map(Value::Uint8)),
        (Value::Nil, _) => Err(Error::new("index of nil pointer")),
        _ => Err(Error::new(format!("can't index item of type {}", value.type_name().trim_start_matches('*')))),
    })
}

fn item(key: &Value, length: usize, kind: &str, get: impl Fn(usize) -> Option<Value>) -> Result<Value> {
    let Some(position) = key.integer() else {
        let given = if key.is_nil() { "nil".to_owned() } else { format!("type {}", key.type_name()) };
        return Err(Error::new(format!("cannot index slice/array with {given}")));
    };
    match usize::try_from(position) {
        Ok(at) if at <= length => get(at).ok_or_else(|| Error::new(format!("reflect: {kind} index out of range"))),
        _ => Err(Error::new(format!("index out of range: {MASK}"))),
    }
}

/// Sprig has another function of this name, which takes no strings.
fn slice(value: &Value, bounds: &[Value]) -> Result<Value> {
    let range = |length: usize| {
        let bound = |index: usize, default| match bounds.get(index) {
            None => Some(default),
            Some(bound) => usize::try_from(bound.integer()?).ok().filter(|at| *at <= length),
        };
        let range = bound(0, 0).zip(bound(1, length)).filter(|(start, end)| start <= end && bounds.len() <= 3);
        range.map(|(start, end)| start..end).ok_or_else(|| Error::new("slice index out of range"))
    };
    match value {
        Value::String(text) => Ok(Value::String(text[range(text.len())?].into())),
        Value::Bytes(bytes) => Ok(Value::Bytes(bytes[range(bytes.len())?].into())),
        Value::List(list) => Ok(list.with_items(list.items()[range(list.len())?].to_vec()).into()),
        Value::Nil => Err(Error::new("slice of untyped nil")),
        _ => Err(Error::new(format!("can't slice item of type {}", value.type_name()))),
    }
}

/// No value is a function, so there is never anything to call.
fn call(callee: &Value, _arguments: &[Value]) -> Result<Value> {
    Err(Error::new(match callee {
        Value::Nil => "call of nil".to_owned(),
        _ => format!("non-function of type {}", callee.type_name()),
    }))
}

fn println(arguments: &[Value]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for argument in arguments {
        format::write(&mut out, argument);
        limits::check_bytes(out.len())?;
        out.push(b' ');
    }
    out.pop();
    out.push(b'\n');
    Ok(out)
}

fn printf(renderer: &mut Renderer, format: &[u8], arguments: &[Value]) -> Result<Vec<u8>> {
    format::printf(format, arguments, |tag| renderer.tracker.record(tag, Access::Printed))
}
