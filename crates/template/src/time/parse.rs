use bstr::ByteSlice;
use rk_core::MASK;

use super::layout::{self, Padding, Part, Unit};
use super::{Civil, MONTHS, Time, WEEKDAYS, Zone};
use crate::text::lossy;
use crate::{Error, Result};

impl Time {
    /// Reads a time, which is local unless the text says otherwise.
    pub(crate) fn parse(layout: &[u8], text: &[u8]) -> Result<Self> {
        let fail = |problem: &str| Error::new(format!("parsing time {MASK}{problem}"));
        let mismatch = || fail(&format!(" as {MASK}: cannot parse {MASK} as {MASK}"));
        let mut reader = Reader { rest: text, ..Reader::default() };
        let mut parts = layout::parts(layout).peekable();
        while let Some((part, wanted)) = parts.next() {
            if part == Part::Literal {
                let more =
                    std::iter::from_fn(|| parts.next_if(|(part, _)| *part == Part::Literal)).map(|(_, text)| text);
                let literal = bstr::concat([wanted].into_iter().chain(more));
                reader.literal(&literal).ok_or_else(mismatch)?;
                continue;
            }
            let matched = reader.part(part);
            if let Some(what) = reader.out_of_range {
                return Err(fail(&format!(": {what} out of range")));
            }
            matched.ok_or_else(mismatch)?;
            // Seconds may have a fraction that the layout does not show.
            let mut following = parts.clone().map(|(part, _)| part).filter(|part| *part != Part::Literal);
            if matches!(part, Part::Number(Unit::Second, _)) && !matches!(following.next(), Some(Part::Fraction { .. }))
            {
                reader.fraction(None);
            }
        }
        if !reader.rest.is_empty() {
            return Err(fail(&format!(": extra text: {MASK}")));
        }
        reader.finish().map_err(|problem| fail(&format!(": {problem}")))
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a [u8],
    civil: Civil,
    month: Option<i64>,
    day: Option<i64>,
    day_of_year: Option<i64>,
    afternoon: Option<bool>,
    utc: bool,
    offset: Option<i64>,
    abbreviation: String,
    out_of_range: Option<&'static str>,
}

impl Reader<'_> {
    fn accept(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text.as_bytes()).inspect(|rest| self.rest = rest).is_some()
    }

    /// A run of spaces matches any run of spaces, and the end of the text.
    fn literal(&mut self, wanted: &[u8]) -> Option<()> {
        for &byte in wanted.chunk_by(|a, b| (a, b) == (&b' ', &b' ')).map(|run| &run[0]) {
            if byte != b' ' || !self.rest.is_empty() {
                self.rest = self.rest.strip_prefix(&[byte])?;
            }
            if byte == b' ' {
                self.rest = self.rest.trim_start_with(|rune| rune == ' ');
            }
        }
        Some(())
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<i64> {
        let count = self.rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let digits;
        (digits, self.rest) = self.rest.split_at(count);
        if count >= least { lossy(digits).parse().ok() } else { None }
    }

    fn within(&mut self, number: i64, range: std::ops::RangeInclusive<i64>, what: &'static str) -> i64 {
        if !range.contains(&number) {
            self.out_of_range = Some(what);
        }
        number
    }

    fn name(&mut self, names: &[&str], short: bool) -> Option<i64> {
        names.iter().zip(0..).find_map(|(name, index)| {
            let name = if short { &name[..3] } else { name };
            let (start, rest) = self.rest.split_at_checked(name.len())?;
            start.eq_ignore_ascii_case(name.as_bytes()).then(|| self.rest = rest).map(|()| index)
        })
    }

    fn part(&mut self, part: Part) -> Option<()> {
        match part {
            Part::Literal => {}
            Part::Year => self.civil.year = self.digits(4, 4)?,
            Part::ShortYear => {
                self.civil.year = self.digits(2, 2).map(|year| year + if year >= 69 { 1900 } else { 2000 })?
            }
            Part::MonthName { short } => self.month = Some(self.name(&MONTHS, short)? + 1),
            Part::WeekdayName { short } => drop(self.name(&WEEKDAYS, short)?),
            Part::Number(unit, padding) => self.number(unit, padding)?,
            Part::Meridiem { upper } => {
                let names = if upper { ["AM", "PM"] } else { ["am", "pm"] };
                self.afternoon = Some(names.iter().position(|name| self.accept(name))? == 1);
            }
            Part::ZoneName if self.accept("UTC") => self.utc = true,
            Part::ZoneName => {
                let name;
                (name, self.rest) = self.rest.split_at(abbreviation_length(self.rest)?);
                self.abbreviation = lossy(name);
            }
            Part::Offset { zulu: true, .. } if self.accept("Z") => self.utc = true,
            Part::Offset { colons, fields, .. } => self.offset(colons, fields)?,
            Part::Fraction { trimmed: true, .. } => self.fraction(None).unwrap_or_default(),
            Part::Fraction { digits, .. } => self.fraction(Some(digits))?,
        }
        Some(())
    }

    fn number(&mut self, unit: Unit, padding: Padding) -> Option<()> {
        if padding == Padding::Spaces {
            for _ in 1..unit.width() {
                self.accept(" ");
            }
        }
        let least = if padding == Padding::Zeros && unit != Unit::Hour { unit.width() } else { 1 };
        let number = self.digits(least, unit.width())?;
        match unit {
            Unit::Month => self.month = Some(self.within(number, 1..=12, "month")),
            Unit::Day => self.day = Some(number),
            Unit::DayOfYear => self.day_of_year = Some(number),
            Unit::Hour => self.civil.hour = self.within(number, 0..=23, "hour"),
            Unit::Hour12 => self.civil.hour = self.within(number, 0..=12, "hour"),
            Unit::Minute => self.civil.minute = self.within(number, 0..=59, "minute"),
            Unit::Second => self.civil.second = self.within(number, 0..=59, "second"),
        }
        Some(())
    }

    fn offset(&mut self, colons: bool, fields: usize) -> Option<()> {
        let sign = [("+", 1), ("-", -1)].into_iter().find(|(sign, _)| self.accept(sign))?.1;
        let units = [
            (3600, 24, "time zone offset hour"),
            (60, 60, "time zone offset minute"),
            (1, 60, "time zone offset second"),
        ];
        let mut offset = 0;
        for (index, (seconds, most, what)) in units.into_iter().take(fields).enumerate() {
            if colons && index > 0 && !self.accept(":") {
                return None;
            }
            let number = self.digits(2, 2)?;
            offset += seconds * self.within(number, 0..=most, what);
        }
        self.offset = Some(sign * offset);
        Some(())
    }

    fn fraction(&mut self, exactly: Option<usize>) -> Option<()> {
        let [b'.' | b',', after @ ..] = self.rest else { return None };
        let available = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) =
            after.split_at(Some(exactly.unwrap_or(available)).filter(|count| (1..=available).contains(count))?);
        self.civil.nanosecond = format!("{:0<9.9}", lossy(digits)).parse().ok()?;
        self.rest = rest;
        Some(())
    }

    fn finish(self) -> Result<Time, &'static str> {
        let mut civil = Civil { month: self.month.unwrap_or(1), day: self.day.unwrap_or(1), ..self.civil };
        match self.afternoon {
            Some(true) if civil.hour < 12 => civil.hour += 12,
            Some(false) if civil.hour == 12 => civil.hour = 0,
            _ => {}
        }
        let normalized = |civil| Time::from_civil(civil, Zone::Utc).civil();
        if let Some(day) = self.day_of_year {
            civil = normalized(Civil { month: 1, day, ..civil });
            if civil.year != self.civil.year {
                return Err("day-of-year out of range");
            } else if self.month.is_some_and(|month| month != civil.month) {
                return Err("day-of-year does not match month");
            } else if self.day.is_some_and(|day| day != civil.day) {
                return Err("day-of-year does not match day");
            }
        }
        if normalized(civil).day != civil.day {
            return Err("day out of range");
        }
        Ok(self.place(civil))
    }

    /// An offset or abbreviation that the local zone uses stands for the local zone.
    fn place(self, civil: Civil) -> Time {
        let name = self.abbreviation;
        let at_offset = |offset| Time::from_civil(civil, Zone::Fixed(offset, name.clone()));
        match self.offset {
            _ if self.utc => Time::from_civil(civil, Zone::Utc),
            Some(offset) => {
                let time = at_offset(offset);
                let (local_offset, local_name) = Zone::Local.at(time.unix());
                if local_offset == offset && (name.is_empty() || name == local_name) {
                    time.in_zone(Zone::Local)
                } else {
                    time
                }
            }
            None if name.is_empty() => Time::from_civil(civil, Zone::Local),
            None => {
                let time = at_offset(0);
                let seasons = [0, 1, 2, 3].map(|quarter| Zone::Local.at(time.unix() + quarter * 91 * 86_400));
                if let Some((offset, _)) = seasons.into_iter().find(|(_, local_name)| *local_name == name) {
                    return at_offset(offset).in_zone(Zone::Local);
                }
                let hours: i64 = name.strip_prefix("GMT").and_then(|hours| hours.parse().ok()).unwrap_or(0);
                time.in_zone(Zone::Fixed(hours * 3600, name))
            }
        }
    }
}

/// Go has no list of abbreviations, and takes what looks like one.
fn abbreviation_length(text: &[u8]) -> Option<usize> {
    let signed_hours = |text: &[u8]| {
        let [b'+' | b'-', after @ ..] = text else { return None };
        let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
        lossy(&after[..digits]).parse::<u64>().is_ok_and(|hours| hours <= 23).then_some(1 + digits)
    };
    let capitals = text.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    match capitals {
        _ if text.len() < 3 => None,
        _ if text.starts_with(b"ChST") || text.starts_with(b"MeST") => Some(4),
        _ if text.starts_with(b"GMT") => Some(3 + signed_hours(&text[3..]).unwrap_or(0)),
        0 => signed_hours(text),
        3 => Some(3),
        4 | 5 if text[capitals - 1] == b'T' || &text[..capitals] == b"WITA" => Some(capitals),
        _ => None,
    }
}
