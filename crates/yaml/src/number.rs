//! Floats as Go prints them.

use serde_json::Number;

/// The number that kubectl holds after it has printed `float` as JSON and read that back.
pub(crate) fn normalize(float: f64) -> Option<Number> {
    let number = Number::from_f64(float)?;
    // Through the shortest digits, not a cast: above 2^53 the two differ.
    let integer = (float.fract() == 0.0).then(|| Decimal::of(float).json().parse::<i64>().ok()).flatten();
    Some(integer.map_or(number, Number::from))
}

/// The fewest digits that identify a finite float.
pub(crate) struct Decimal {
    sign: &'static str,
    digits: String,
    /// The power of ten of the first digit.
    exponent: i32,
}

impl Decimal {
    /// serde_json breaks ties towards an even digit, as Go does. The standard library rounds them up.
    pub(crate) fn of(float: f64) -> Self {
        Self::parse(&serde_json::to_string(&float).unwrap_or_default())
    }

    pub(crate) fn of_single(float: f32) -> Self {
        Self::parse(&serde_json::to_string(&float).unwrap_or_default())
    }

    /// As Go's `encoding/json` prints it.
    pub(crate) fn json(&self) -> String {
        if (-6..21).contains(&self.exponent) { self.positional() } else { self.scientific(1) }
    }

    /// As Go's `%g` prints it.
    pub(crate) fn general(&self) -> String {
        if (-4..6).contains(&self.exponent) { self.positional() } else { self.scientific(2) }
    }

    fn parse(text: &str) -> Self {
        let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |unsigned| ("-", unsigned));
        let (mantissa, power) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let Some(first) = all.find(|digit| digit != '0') else { return Self { sign, digits: "0".into(), exponent: 0 } };
        let exponent = power.parse().unwrap_or(0) + whole.len() as i32 - first as i32 - 1;
        Self { sign, digits: all.trim_matches('0').to_owned(), exponent }
    }

    fn positional(&self) -> String {
        let Self { sign, digits, exponent } = self;
        let Ok(last_whole) = usize::try_from(*exponent) else {
            return format!("{sign}0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1));
        };
        match digits.split_at_checked(last_whole + 1) {
            Some((whole, fraction)) if !fraction.is_empty() => format!("{sign}{whole}.{fraction}"),
            _ => format!("{sign}{digits:0<0$}", last_whole + 1),
        }
    }

    fn scientific(&self, exponent_digits: usize) -> String {
        let (first, rest) = self.digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        format!("{}{first}{point}{rest}e{:+0width$}", self.sign, self.exponent, width = exponent_digits + 1)
    }
}
