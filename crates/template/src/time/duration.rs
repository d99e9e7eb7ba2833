use std::fmt;

use rk_core::MASK;

use crate::{Error, Result};

/// Nanoseconds.
#[derive(Clone, Copy)]
pub(crate) struct Duration(pub(crate) i64);

const SECOND: u64 = 1_000_000_000;

impl Duration {
    /// Reads texts like `1h30m` and `-1.5s`.
    pub(crate) fn parse(text: &[u8]) -> Result<Self> {
        let fail = |problem: &str| Error::new(format!("time: {problem} duration {MASK}"));
        let mut rest = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        if rest == b"0" {
            return Ok(Self(0));
        }
        let mut total = 0i128;
        loop {
            let whole = take_while(&mut rest, u8::is_ascii_digit);
            let fraction = rest.strip_prefix(b".").map_or(&[][..], |after| {
                rest = after;
                take_while(&mut rest, u8::is_ascii_digit)
            });
            if whole.is_empty() && fraction.is_empty() {
                return Err(fail("invalid"));
            }
            let unit = match take_while(&mut rest, |byte| *byte != b'.' && !byte.is_ascii_digit()) {
                b"" => return Err(fail("missing unit in")),
                name => unit(name).ok_or_else(|| fail(&format!("unknown unit {MASK} in")))?,
            };
            let fraction = &fraction[..fraction.len().min(18)];
            let part = number(fraction) as f64 * (unit as f64 / 10f64.powi(fraction.len() as i32));
            total = total.saturating_add(i128::from(number(whole)) * i128::from(unit) + part as i128);
            if rest.is_empty() {
                let signed = if text.starts_with(b"-") { -total } else { total };
                return signed.try_into().map(Self).map_err(|_| fail("invalid"));
            }
        }
    }

    /// Towards zero, to a multiple of `step`.
    pub(crate) fn truncate(self, step: Self) -> Self {
        Self(self.0 - self.0 % step.0.max(1))
    }

    /// As a number of units of this many seconds.
    pub(crate) fn in_units(self, seconds: i64) -> f64 {
        let unit = seconds * SECOND as i64;
        (self.0 / unit) as f64 + (self.0 % unit) as f64 / unit as f64
    }

    /// To the nearest multiple of `step`, and away from zero from halfway.
    pub(crate) fn round(self, step: Self) -> Self {
        if step.0 <= 0 {
            return self;
        }
        let (length, step) = (i128::from(self.0), i128::from(step.0));
        let rounded = (length.abs() + step / 2) / step * step * length.signum();
        Self(rounded.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }
}

fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    taken
}

fn number(digits: &[u8]) -> u64 {
    digits.iter().fold(0, |sum: u64, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
}

fn unit(name: &[u8]) -> Option<u64> {
    Some(match std::str::from_utf8(name).ok()? {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => 60 * SECOND,
        "h" => 3600 * SECOND,
        _ => return None,
    })
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = self.0.unsigned_abs();
        f.write_str(if self.0 < 0 { "-" } else { "" })?;
        match length / (60 * SECOND) {
            0 => {}
            minutes @ ..60 => write!(f, "{minutes}m")?,
            minutes => write!(f, "{}h{}m", minutes / 60, minutes % 60)?,
        }
        let (places, unit) = match length {
            1..1_000 => (0, "ns"),
            1_000..1_000_000 => (3, "\u{b5}s"),
            1_000_000..SECOND => (6, "ms"),
            _ => (9, "s"),
        };
        let (rest, scale) = (length % (60 * SECOND), 10u64.pow(places as u32));
        let fraction = format!(".{:0places$}", rest % scale);
        write!(f, "{}{}{unit}", rest / scale, fraction.trim_end_matches('0').trim_end_matches('.'))
    }
}
