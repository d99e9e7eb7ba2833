//! The functions on durations that Helm has added to Sprig's. Each takes a duration, its text, or a number of seconds.

use crate::render::Functions;
use crate::time::{Duration, SECOND};
use crate::{Error, Result, Value};

pub(crate) fn register(functions: &mut Functions) {
    functions.add("mustToDuration", to_duration);
    for (name, unit) in
        [("durationNanoseconds", 1), ("durationMicroseconds", 1_000), ("durationMilliseconds", 1_000_000)]
    {
        functions.add(name, move |value: &Value| Value::Int64(or_zero(value).0 / unit));
    }
    for (name, seconds) in [("durationSeconds", 1), ("durationMinutes", 60), ("durationHours", 3600)] {
        functions.add(name, move |value: &Value| or_zero(value).in_units(seconds));
    }
    functions.add("durationDays", days);
    functions.add("durationWeeks", |value: &Value| days(value) / 7.0);
    functions.add("durationRoundTo", |value: &Value, step: &Value| or_zero(value).round(or_zero(step)));
    functions.add("durationTruncateTo", |value: &Value, step: &Value| or_zero(value).truncate(or_zero(step)));
}

fn days(value: &Value) -> f64 {
    or_zero(value).in_units(3600) / 24.0
}

fn or_zero(value: &Value) -> Duration {
    to_duration(value).unwrap_or(Duration(0))
}

fn to_duration(value: &Value) -> Result<Duration> {
    let of_seconds = |seconds: f64| {
        let nanoseconds = seconds * SECOND as f64;
        (nanoseconds.abs() <= i64::MAX as f64).then_some(Duration(nanoseconds as i64))
    };
    let duration = match value {
        Value::String(text) => {
            let text = text.trim_ascii();
            Duration::parse(text).ok().or_else(|| of_seconds(str::from_utf8(text).ok()?.parse().ok()?))
        }
        Value::Float(seconds) => of_seconds(seconds.get()),
        _ => value.downcast().copied().or_else(|| (value.integer()? * SECOND).try_into().ok().map(Duration)),
    };
    duration.ok_or_else(|| Error::new("invalid duration: give one such as 1h30m, or a number of seconds"))
}
