//! Splits a layout into the parts of Go's reference time and the text between them.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    /// One byte that stands for itself.
    Literal,
    Year,
    ShortYear,
    MonthName {
        short: bool,
    },
    WeekdayName {
        short: bool,
    },
    Number(Unit, Padding),
    Meridiem {
        upper: bool,
    },
    ZoneName,
    /// `fields` counts hours, minutes and seconds. With `zulu`, UTC is `Z`.
    Offset {
        zulu: bool,
        colons: bool,
        fields: usize,
    },
    /// With `trimmed`, zeros at the end are left out.
    Fraction {
        digits: usize,
        trimmed: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Month,
    Day,
    DayOfYear,
    Hour,
    Hour12,
    Minute,
    Second,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Padding {
    None,
    Zeros,
    Spaces,
}

impl Unit {
    pub(super) fn width(self) -> usize {
        if self == Self::DayOfYear { 3 } else { 2 }
    }
}

/// Each part with its text.
pub(super) fn parts(mut layout: &[u8]) -> impl Iterator<Item = (Part, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let (part, length) = first_part(layout);
        let text;
        (text, layout) = layout.split_at_checked(length)?;
        Some((part, text))
    })
}

fn first_part(layout: &[u8]) -> (Part, usize) {
    let numbered =
        |digit: u8| [Unit::Month, Unit::Day, Unit::Hour12, Unit::Minute, Unit::Second][usize::from(digit - b'1')];
    let ends_word = |rest: &[u8]| !rest.first().is_some_and(u8::is_ascii_lowercase);
    match layout {
        _ if layout.starts_with(b"January") => (Part::MonthName { short: false }, 7),
        _ if layout.starts_with(b"Monday") => (Part::WeekdayName { short: false }, 6),
        [b'J', b'a', b'n', rest @ ..] if ends_word(rest) => (Part::MonthName { short: true }, 3),
        [b'M', b'o', b'n', rest @ ..] if ends_word(rest) => (Part::WeekdayName { short: true }, 3),
        [b'M', b'S', b'T', ..] => (Part::ZoneName, 3),
        [b'2', b'0', b'0', b'6', ..] => (Part::Year, 4),
        [b'0', b'6', ..] => (Part::ShortYear, 2),
        [b'0', digit @ b'1'..=b'5', ..] => (Part::Number(numbered(*digit), Padding::Zeros), 2),
        [b'0', b'0', b'2', ..] => (Part::Number(Unit::DayOfYear, Padding::Zeros), 3),
        [b'1', b'5', ..] => (Part::Number(Unit::Hour, Padding::Zeros), 2),
        [digit @ b'1'..=b'5', ..] => (Part::Number(numbered(*digit), Padding::None), 1),
        [b'_', b'2', rest @ ..] if !rest.starts_with(b"006") => (Part::Number(Unit::Day, Padding::Spaces), 2),
        [b'_', b'_', b'2', ..] => (Part::Number(Unit::DayOfYear, Padding::Spaces), 3),
        [b'P', b'M', ..] => (Part::Meridiem { upper: true }, 2),
        [b'p', b'm', ..] => (Part::Meridiem { upper: false }, 2),
        [sign @ (b'-' | b'Z'), b'0', b'7', rest @ ..] => {
            let colons = rest.starts_with(b":00");
            let field: &[u8] = if colons { b":00" } else { b"00" };
            let more = rest.chunks(field.len()).take(2).take_while(|chunk| *chunk == field).count();
            (Part::Offset { zulu: *sign == b'Z', colons, fields: 1 + more }, 3 + more * field.len())
        }
        [b'.' | b',', digit @ (b'0' | b'9'), ..] => {
            let digits = layout[1..].iter().take_while(|byte| *byte == digit).count();
            match layout.get(1 + digits) {
                Some(b'0'..=b'9') => (Part::Literal, 1),
                _ => (Part::Fraction { digits, trimmed: *digit == b'9' }, 1 + digits),
            }
        }
        _ => (Part::Literal, 1),
    }
}
