//! Go's times, durations and layouts.

mod duration;
mod layout;
mod parse;
mod print;
mod zone;

use std::time::SystemTime;

pub(crate) use duration::Duration;
pub(crate) use zone::Zone;

use crate::text::lossy;

pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(crate) const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

pub(crate) const SECOND: i128 = 1_000_000_000;
const SECONDS_PER_DAY: i128 = 86_400;

/// Writes `time` in a layout that shows how `Mon Jan 2 15:04:05 MST 2006` would be written.
pub fn format_time(time: &jiff::Zoned, layout: &str) -> String {
    lossy(&Time::from(time).format(layout.as_bytes()))
}

/// An instant, and the zone in which it is shown. Its range is far wider than the years that `jiff` covers.
#[derive(Clone)]
pub(crate) struct Time {
    /// Since 1970.
    pub(crate) nanoseconds: i128,
    pub(crate) zone: Zone,
}

/// What the calendar and the clock on the wall show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Civil {
    pub(crate) year: i64,
    pub(crate) month: i64,
    pub(crate) day: i64,
    pub(crate) hour: i64,
    pub(crate) minute: i64,
    pub(crate) second: i64,
    pub(crate) nanosecond: i64,
}

impl From<&jiff::Zoned> for Time {
    fn from(time: &jiff::Zoned) -> Self {
        let zone = match time.time_zone().to_fixed_offset() {
            Ok(offset) if !offset.is_zero() => Zone::Fixed(offset.seconds().into(), String::new()),
            _ => Zone::Named(time.time_zone().clone()),
        };
        Self { nanoseconds: time.timestamp().as_nanosecond(), zone }
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let nanoseconds = match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        Self { nanoseconds, zone: Zone::Local }
    }
}

impl Time {
    /// The start of the year 1.
    pub(crate) const ZERO: Self = Self { nanoseconds: -62_135_596_800 * SECOND, zone: Zone::Utc };

    pub(crate) fn now() -> Self {
        SystemTime::now().into()
    }

    /// Fields out of their range carry over. A time that a change of offset skips or repeats is resolved as in Go.
    pub(crate) fn from_civil(civil: Civil, zone: Zone) -> Self {
        let wall = civil.seconds();
        let first_guess = zone.at(wall as i64).0;
        let offset = zone.at((wall - i128::from(first_guess)) as i64).0;
        Self { nanoseconds: (wall - i128::from(offset)) * SECOND + i128::from(civil.nanosecond), zone }
    }

    pub(crate) fn in_zone(&self, zone: Zone) -> Self {
        Self { nanoseconds: self.nanoseconds, zone }
    }

    pub(crate) fn plus(&self, nanoseconds: i128) -> Self {
        Self { nanoseconds: self.nanoseconds + nanoseconds, zone: self.zone.clone() }
    }

    pub(crate) fn since(&self, earlier: &Self) -> Duration {
        Duration((self.nanoseconds - earlier.nanoseconds).clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    pub(crate) fn unix(&self) -> i64 {
        self.nanoseconds.div_euclid(SECOND) as i64
    }

    pub(crate) fn civil(&self) -> Civil {
        let wall = i128::from(self.unix()) + i128::from(self.zone.at(self.unix()).0);
        let (days, seconds) = (wall.div_euclid(SECONDS_PER_DAY), wall.rem_euclid(SECONDS_PER_DAY) as i64);
        // 400 years have 146,097 days, so this guess is at most a year off.
        let guess = 1970 + (days * 400).div_euclid(146_097);
        let year = (guess - 1..=guess + 1).rfind(|&year| days_before(year, 1) <= days).unwrap_or(guess);
        let month = (1..=12).rfind(|&month| days_before(year, month) <= days).unwrap_or(1);
        Civil {
            year: year as i64,
            month: month as i64,
            day: (days - days_before(year, month)) as i64 + 1,
            hour: seconds / 3600,
            minute: seconds / 60 % 60,
            second: seconds % 60,
            nanosecond: self.nanoseconds.rem_euclid(SECOND) as i64,
        }
    }
}

impl Civil {
    fn days(&self) -> i128 {
        days_before(self.year.into(), self.month.into()) + i128::from(self.day) - 1
    }

    fn seconds(&self) -> i128 {
        self.days() * SECONDS_PER_DAY + i128::from(self.hour * 3600 + self.minute * 60 + self.second)
    }

    /// From 0 for Sunday.
    pub(crate) fn weekday(&self) -> i64 {
        (self.days() + 4).rem_euclid(7) as i64
    }

    pub(crate) fn day_of_year(&self) -> i64 {
        (self.days() - days_before(self.year.into(), 1)) as i64 + 1
    }
}

/// The days from 1970 to the start of a month. Counting years from March puts the leap day last.
fn days_before(year: i128, month: i128) -> i128 {
    let months = year * 12 + month - 3;
    let (year, month) = (months.div_euclid(12), months.rem_euclid(12));
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 - 719_468
}
