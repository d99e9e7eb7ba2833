use super::layout::{self, Padding, Part, Unit};
use super::{Civil, MONTHS, Time, WEEKDAYS};

impl Time {
    pub(crate) fn format(&self, layout: &[u8]) -> Vec<u8> {
        let civil = self.civil();
        let (offset, abbreviation) = self.zone.at(self.unix());
        let name = |name: &str, short: bool| (if short { &name[..3] } else { name }).to_owned();
        let mut out = Vec::new();
        for (part, text) in layout::parts(layout) {
            let shown = match part {
                Part::Literal => {
                    out.extend_from_slice(text);
                    continue;
                }
                Part::Year => format!("{}{:04}", if civil.year < 0 { "-" } else { "" }, civil.year.abs()),
                Part::ShortYear => format!("{:02}", civil.year.max(0) % 100),
                Part::MonthName { short } => name(MONTHS[civil.month as usize - 1], short),
                Part::WeekdayName { short } => name(WEEKDAYS[civil.weekday() as usize], short),
                Part::Number(unit, Padding::None) => number(&civil, unit).to_string(),
                Part::Number(unit, Padding::Zeros) => format!("{:01$}", number(&civil, unit), unit.width()),
                Part::Number(unit, Padding::Spaces) => format!("{:1$}", number(&civil, unit), unit.width()),
                Part::Meridiem { upper } => {
                    [["am", "pm"], ["AM", "PM"]][usize::from(upper)][usize::from(civil.hour >= 12)].to_owned()
                }
                Part::ZoneName if abbreviation.is_empty() => offset_text(offset, false, 2),
                Part::ZoneName => abbreviation.clone(),
                Part::Offset { zulu: true, .. } if offset == 0 => "Z".to_owned(),
                Part::Offset { colons, fields, .. } => offset_text(offset, colons, fields),
                Part::Fraction { digits, trimmed } => {
                    let all = format!("{}{:09}", char::from(text[0]), civil.nanosecond);
                    let wanted = &all[..=digits.min(9)];
                    if trimmed { wanted.trim_end_matches('0').trim_end_matches(['.', ',']) } else { wanted }.to_owned()
                }
            };
            out.extend(shown.bytes());
        }
        out
    }
}

fn number(civil: &Civil, unit: Unit) -> i64 {
    match unit {
        Unit::Month => civil.month,
        Unit::Day => civil.day,
        Unit::DayOfYear => civil.day_of_year(),
        Unit::Hour => civil.hour,
        Unit::Hour12 => (civil.hour + 11) % 12 + 1,
        Unit::Minute => civil.minute,
        Unit::Second => civil.second,
    }
}

fn offset_text(offset: i64, colons: bool, fields: usize) -> String {
    let numbers = [offset.abs() / 3600, offset.abs() / 60 % 60, offset.abs() % 60].map(|number| format!("{number:02}"));
    format!("{}{}", if offset / 60 < 0 { '-' } else { '+' }, numbers[..fields].join(if colons { ":" } else { "" }))
}
