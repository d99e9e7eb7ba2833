//! The types of Go's `time` package that templates can hold, with their methods.

use crate::render::function::{Argument, Parameter};
use crate::text::lossy;
use crate::time::{Civil, Duration, MONTHS, Time, WEEKDAYS, Zone};
use crate::value::Native;
use crate::{Error, Object, Result, Type, Value};

thread_local! {
    static TIME: Type = with_string("time.Time")
        .method("Format", Time::format)
        .method("Unix", |time: &Time| Value::Int64(time.unix()))
        .method("UnixMilli", |time: &Time| Value::Int64(time.nanoseconds.div_euclid(1_000_000) as i64))
        .method("UnixMicro", |time: &Time| Value::Int64(time.nanoseconds.div_euclid(1_000) as i64))
        .method("UnixNano", |time: &Time| Value::Int64(time.nanoseconds as i64))
        .method("Year", |time: &Time| time.civil().year)
        .method("Month", |time: &Time| Named::wrap(&MONTH, time.civil().month, MONTHS[time.civil().month as usize - 1]))
        .method("Day", |time: &Time| time.civil().day)
        .method("Weekday", |time: &Time| {
            let weekday = time.civil().weekday();
            Named::wrap(&WEEKDAY, weekday, WEEKDAYS[weekday as usize])
        })
        .method("YearDay", |time: &Time| time.civil().day_of_year())
        .method("Hour", |time: &Time| time.civil().hour)
        .method("Minute", |time: &Time| time.civil().minute)
        .method("Second", |time: &Time| time.civil().second)
        .method("Nanosecond", |time: &Time| time.civil().nanosecond)
        .method("UTC", |time: &Time| time.in_zone(Zone::Utc))
        .method("Local", |time: &Time| time.in_zone(Zone::Local))
        .method("Location", |time: &Time| LOCATION.with(|named| Object::wrapping(named, time.zone.clone())))
        .method("In", |time: &Time, zone: &Zone| time.in_zone(zone.clone()))
        .method("IsZero", |time: &Time| time.nanoseconds == Time::ZERO.nanoseconds)
        .method("After", |a: &Time, b: &Time| a.nanoseconds > b.nanoseconds)
        .method("Before", |a: &Time, b: &Time| a.nanoseconds < b.nanoseconds)
        .method("Equal", |a: &Time, b: &Time| a.nanoseconds == b.nanoseconds)
        .method("Compare", |a: &Time, b: &Time| a.nanoseconds.cmp(&b.nanoseconds) as i64)
        .method("Sub", Time::since)
        .method("Add", |time: &Time, change: Duration| time.plus(change.0.into()))
        .method("AddDate", add_date)
        .method("Truncate", truncate)
        .method("Round", |time: &Time, step: Duration| truncate(&time.plus((step.0.max(0) / 2).into()), step));

    static DURATION: Type = with_string("time.Duration")
        .method("Hours", |length: Duration| length.in_units(3600))
        .method("Minutes", |length: Duration| length.in_units(60))
        .method("Seconds", |length: Duration| length.in_units(1))
        .method("Milliseconds", |length: Duration| Value::Int64(length.0 / 1_000_000))
        .method("Microseconds", |length: Duration| Value::Int64(length.0 / 1_000))
        .method("Nanoseconds", |length: Duration| Value::Int64(length.0))
        .method("Abs", |length: Duration| Duration(length.0.saturating_abs()))
        .method("Round", Duration::round)
        .method("Truncate", Duration::truncate);

    static MONTH: Type = with_string("time.Month");
    static WEEKDAY: Type = with_string("time.Weekday");
    static LOCATION: Type = with_string("*time.Location");
}

fn with_string(name: &'static str) -> Type {
    Type::new(name).method("String", |object: &Object| object.text().unwrap_or_default())
}

fn add_date(time: &Time, years: i64, months: i64, days: i64) -> Time {
    let civil = time.civil();
    let (year, month, day) =
        (civil.year.wrapping_add(years), civil.month.wrapping_add(months), civil.day.wrapping_add(days));
    Time::from_civil(Civil { year, month, day, ..civil }, time.zone.clone())
}

fn truncate(time: &Time, step: Duration) -> Time {
    time.plus(-(time.nanoseconds - Time::ZERO.nanoseconds).rem_euclid(step.0.max(1).into()))
}

impl Native for Time {
    fn text(&self) -> String {
        lossy(&self.format(b"2006-01-02 15:04:05.999999999 -0700 MST"))
    }

    fn json(&self) -> Result<Value> {
        if !(0..=9999).contains(&self.civil().year) {
            return Err(Error::new(
                "json: error calling MarshalJSON for type time.Time: Time.MarshalJSON: year outside of range [0,9999]",
            ));
        }
        Ok(self.format(b"2006-01-02T15:04:05.999999999Z07:00").into())
    }
}

impl Native for Duration {
    fn text(&self) -> String {
        self.to_string()
    }

    fn json(&self) -> Result<Value> {
        Ok(Value::Int64(self.0))
    }

    fn underlying(&self) -> Option<Value> {
        Some(Value::Int64(self.0))
    }
}

impl Native for Zone {
    fn text(&self) -> String {
        self.name().to_owned()
    }

    fn json(&self) -> Result<Value> {
        Ok(crate::Map::new().into())
    }
}

/// A month or a weekday.
struct Named(i64, &'static str);

impl Named {
    fn wrap(named: &'static std::thread::LocalKey<Type>, number: i64, name: &'static str) -> Object {
        named.with(|named| Object::wrapping(named, Self(number, name)))
    }
}

impl Native for Named {
    fn text(&self) -> String {
        self.1.to_owned()
    }

    fn json(&self) -> Result<Value> {
        Ok(Value::Int(self.0))
    }

    fn underlying(&self) -> Option<Value> {
        Some(Value::Int(self.0))
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        TIME.with(|named| Object::wrapping(named, time)).into()
    }
}

/// A `time.Time`, with its methods.
impl From<&jiff::Zoned> for Value {
    fn from(time: &jiff::Zoned) -> Self {
        Time::from(time).into()
    }
}

impl From<Duration> for Value {
    fn from(length: Duration) -> Self {
        DURATION.with(|named| Object::wrapping(named, length)).into()
    }
}

impl Argument for &Time {
    const PARAMETER: Parameter = Parameter::Named("time.Time");
    type Borrowed<'a> = &'a Time;

    fn take(arguments: &[Value]) -> Option<&Time> {
        arguments.first()?.downcast()
    }
}

impl Argument for &Zone {
    const PARAMETER: Parameter = Parameter::Named("*time.Location");
    type Borrowed<'a> = &'a Zone;

    fn take(arguments: &[Value]) -> Option<&Zone> {
        arguments.first()?.downcast()
    }
}

impl Argument for Duration {
    const PARAMETER: Parameter = Parameter::Integer("time.Duration");
    type Borrowed<'a> = Self;

    fn take(arguments: &[Value]) -> Option<Self> {
        arguments.first()?.integer()?.try_into().ok().map(Self)
    }
}
