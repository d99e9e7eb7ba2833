//! Conversions, integer arithmetic and sequences. What is not a number counts as 0, and integers wrap.

use super::runtime_error;
use crate::render::Functions;
use crate::syntax::literal;
use crate::{Element, List, Result, Value, format, limits};

pub(super) fn register(functions: &mut Functions) {
    functions.add("int", to_integer);
    functions.add("int64", |value: &Value| Value::Int64(to_integer(value)));
    functions.add("float64", to_float);
    functions.add("atoi", |text: &[u8]| parse_clamped(text).unwrap_or_else(|clamped| clamped));
    functions.add("toDecimal", from_octal);

    functions.add("add", |terms: &[Value]| fold(&Value::Nil, terms, i64::wrapping_add));
    functions.add("add1", |value: &Value| Value::Int64(to_integer(value).wrapping_add(1)));
    functions.add("sub", |a: &Value, b: &Value| Value::Int64(to_integer(a).wrapping_sub(to_integer(b))));
    functions.add("mul", |first: &Value, rest: &[Value]| fold(first, rest, i64::wrapping_mul));
    functions.add("div", |a: &Value, b: &Value| divide(a, b, i64::wrapping_div));
    functions.add("mod", |a: &Value, b: &Value| divide(a, b, i64::wrapping_rem));
    functions.add("max", |first: &Value, rest: &[Value]| fold(first, rest, i64::max));
    functions.add("biggest", |first: &Value, rest: &[Value]| fold(first, rest, i64::max));
    functions.add("min", |first: &Value, rest: &[Value]| fold(first, rest, i64::min));

    functions.add("maxf", |first: &Value, rest: &[Value]| rest.iter().map(to_float).fold(to_float(first), greater));
    functions.add("minf", |first: &Value, rest: &[Value]| {
        rest.iter().map(to_float).fold(to_float(first), |a, b| -greater(-a, -b))
    });
    functions.add("floor", |value: &Value| to_float(value).floor());
    functions.add("ceil", |value: &Value| to_float(value).ceil());
    functions.add("round", round);

    functions.add("until", |count: i64| until_step(0, count, count.signum()));
    functions.add("untilStep", until_step);
    functions.add("seq", seq);
}

/// Sprig converts months and weekdays, but not durations.
fn convertible_integer(value: &Value) -> Option<i128> {
    match value {
        Value::Bool(value) => Some((*value).into()),
        Value::Object(_) if value.type_name() == "time.Duration" => None,
        _ => value.integer(),
    }
}

pub(super) fn to_integer(value: &Value) -> i64 {
    match value {
        Value::Float(float) if float.get().abs() < i64::MAX as f64 => float.get() as i64,
        // Go leaves this to the processor, and this is what amd64 gives.
        Value::Float(_) => i64::MIN,
        Value::String(text) => {
            let text = std::str::from_utf8(text).unwrap_or_default();
            let whole = text.strip_suffix('0').and_then(|text| text.trim_end_matches('0').strip_suffix('.'));
            literal::integer(whole.unwrap_or(text)).and_then(|number| number.try_into().ok()).unwrap_or(0)
        }
        _ => convertible_integer(value).unwrap_or(0) as i64,
    }
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(float) => float.get(),
        Value::String(text) => std::str::from_utf8(text).ok().and_then(literal::float).unwrap_or(0.0),
        _ => convertible_integer(value).unwrap_or(0) as f64,
    }
}

/// A decimal integer, or else what Go returns beside its error: the nearest limit on overflow, otherwise 0.
pub(super) fn parse_clamped(text: &[u8]) -> Result<i64, i64> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    std::str::from_utf8(text).unwrap_or_default().parse::<i64>().map_err(|error| match error.kind() {
        PosOverflow => i64::MAX,
        NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn from_octal(value: &Value) -> Value {
    Value::Int64(i64::from_str_radix(&format::text_of(value).to_string(), 8).unwrap_or(0))
}

fn fold(first: &Value, rest: &[Value], combine: fn(i64, i64) -> i64) -> Value {
    Value::Int64(rest.iter().map(to_integer).fold(to_integer(first), combine))
}

fn divide(a: &Value, b: &Value, operation: fn(i64, i64) -> i64) -> Result<Value> {
    match to_integer(b) {
        0 => Err(runtime_error("integer divide by zero")),
        divisor => Ok(Value::Int64(operation(to_integer(a), divisor))),
    }
}

/// `math.Max`, where NaN beats everything but infinity.
fn greater(a: f64, b: f64) -> f64 {
    if (a.is_nan() || b.is_nan()) && a.max(b) != f64::INFINITY {
        f64::NAN
    } else if a == b && a.is_sign_negative() {
        b
    } else {
        a.max(b)
    }
}

/// Rounds up from the threshold on, so a negative number always rounds down.
fn round(value: &Value, places: i64, threshold: Vec<f64>) -> f64 {
    let scale = 10f64.powi(places.clamp(-400, 400) as i32);
    let scaled = to_float(value) * scale;
    (if scaled.fract() >= threshold.first().copied().unwrap_or(0.5) { scaled.ceil() } else { scaled.floor() }) / scale
}

fn steps(start: i64, stop: i64, step: i64) -> Result<impl Iterator<Item = i64>> {
    let arrives = step != 0 && (stop < start) == (step < 0);
    let count = if arrives { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    limits::check_items(usize::try_from(count).unwrap_or(usize::MAX))?;
    Ok((0..count as i64).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn until_step(start: i64, stop: i64, step: i64) -> Result<List> {
    Ok(List::new(Element::Int, steps(start, stop, step)?.map(Value::Int).collect()))
}

fn seq(bounds: Vec<i64>) -> Result<String> {
    let (first, step, last) = match bounds[..] {
        [last] => (1, None, last),
        [first, last] => (first, None, last),
        [first, step, last] => (first, Some(step), last),
        _ => return Ok(String::new()),
    };
    let direction = if last < first { -1 } else { 1 };
    let numbers = steps(first, last.saturating_add(direction), step.unwrap_or(direction))?;
    Ok(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" "))
}
