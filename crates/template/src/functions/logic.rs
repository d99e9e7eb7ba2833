//! Defaults, emptiness and reflection.

use crate::render::Functions;
use crate::text::lossy;
use crate::{Error, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add_forwarding("default", |fallback: &Value, given: &[Value]| {
        given.first().filter(|given| given.is_true()).unwrap_or(fallback).clone()
    });
    functions.add_forwarding("empty", |value: &Value| !value.is_true());
    functions.add_forwarding("coalesce", |values: &[Value]| {
        values.iter().find(|value| value.is_true()).cloned().unwrap_or_default()
    });
    functions.add_forwarding("all", |values: &[Value]| values.iter().all(Value::is_true));
    functions.add_forwarding("any", |values: &[Value]| values.iter().any(Value::is_true));
    functions
        .add_forwarding("ternary", |yes: &Value, no: &Value, condition: bool| if condition { yes } else { no }.clone());
    functions.add("fail", |message: &[u8]| Err::<Value, _>(Error::raised(lossy(message))));

    functions.add_forwarding("typeOf", |value: &Value| Value::from(&*value.type_name()));
    functions.add_forwarding("typeIs", |name: &[u8], value: &Value| value.type_name().as_bytes() == name);
    functions.add_forwarding("typeIsLike", type_is_like);
    functions.add_forwarding("kindOf", |value: &Value| value.kind());
    functions.add_forwarding("kindIs", |name: &[u8], value: &Value| value.kind().as_bytes() == name);
    functions.add("deepEqual", Value::deep_equal);
}

fn type_is_like(name: &[u8], value: &Value) -> bool {
    let actual = value.type_name();
    actual.as_bytes() == name || actual.as_bytes().strip_prefix(b"*") == Some(name)
}
