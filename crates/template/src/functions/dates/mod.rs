//! Dates and durations.

mod objects;

use super::numbers::parse_clamped;
use crate::render::Functions;
use crate::text::lossy;
use crate::time::{Duration, SECOND, Time, Zone};
use crate::{Result, Value};

const HTML_DATE: &[u8] = b"2006-01-02";

pub(super) fn register(functions: &mut Functions) {
    functions.add("now", Time::now);
    functions.add("date", |layout: &[u8], date: &Value| date_in_zone(layout, date, b"Local"));
    functions.add("dateInZone", date_in_zone);
    functions.add("date_in_zone", date_in_zone);
    functions.add("htmlDate", |date: &Value| date_in_zone(HTML_DATE, date, b"Local"));
    functions.add("htmlDateInZone", |date: &Value, zone: &[u8]| date_in_zone(HTML_DATE, date, zone));
    functions.add("unixEpoch", |time: &Time| time.unix().to_string());
    functions.add("toDate", |layout: &[u8], text: &[u8]| Time::parse(layout, text).unwrap_or(Time::ZERO));
    functions.add("mustToDate", Time::parse);
    for (name, must_name) in [("dateModify", "mustDateModify"), ("date_modify", "must_date_modify")] {
        functions.add(name, |change: &[u8], time: &Time| modify(change, time).unwrap_or_else(|_| time.clone()));
        functions.add(must_name, modify);
    }
    functions.add("ago", |date: &Value| Time::now().since(&to_time(date)).round(Duration(SECOND as i64)).to_string());
    functions.add("duration", duration);
    functions.add("durationRound", duration_round);
}

/// Anything but a time or a Unix time, even a float, stands for now.
fn to_time(date: &Value) -> Time {
    match date {
        Value::Int(seconds) | Value::Int64(seconds) => {
            Time { nanoseconds: i128::from(*seconds) * SECOND, zone: Zone::Local }
        }
        _ => date.downcast().cloned().unwrap_or_else(Time::now),
    }
}

fn date_in_zone(layout: &[u8], date: &Value, zone: &[u8]) -> Vec<u8> {
    to_time(date).in_zone(Zone::named(&lossy(zone))).format(layout)
}

fn modify(change: &[u8], time: &Time) -> Result<Time> {
    Ok(time.plus(Duration::parse(change)?.0.into()))
}

/// Sprig takes a string or an `int64`. An `int` or a float counts as 0.
fn duration(seconds: &Value) -> String {
    let seconds = match seconds {
        Value::String(text) => parse_clamped(text).unwrap_or_else(|clamped| clamped),
        Value::Int64(seconds) => *seconds,
        _ => 0,
    };
    Duration(seconds.wrapping_mul(SECOND as i64)).to_string()
}

fn duration_round(value: &Value) -> String {
    const DAY: u64 = 86_400;
    let Duration(length) = match value {
        Value::String(text) => Duration::parse(text).unwrap_or(Duration(0)),
        Value::Int64(nanoseconds) => Duration(*nanoseconds),
        _ => value.downcast().map_or(Duration(0), |time| Time::now().since(time)),
    };
    let units = [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (3600, "h"), (60, "m"), (1, "s")];
    let length = length.unsigned_abs();
    let exceeded =
        units.map(|(seconds, name)| (seconds * SECOND as u64, name)).into_iter().find(|(unit, _)| length > *unit);
    exceeded.map_or("0s".to_owned(), |(unit, name)| format!("{}{name}", length / unit))
}
