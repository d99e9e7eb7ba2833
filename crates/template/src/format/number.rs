//! The verbs of numbers.

use super::{Options, Printer};
use crate::quote::write_escaped;
use crate::text::is_printable;

impl Printer<'_> {
    fn sign(&self, negative: bool) -> &'static str {
        match self.options {
            _ if negative => "-",
            options if options.plus => "+",
            options if options.space => " ",
            _ => "",
        }
    }

    /// The length to which the flag `0` fills the digits after `sign`.
    fn zero_filled_width(&self, sign: &str) -> usize {
        match self.options {
            Options { width: Some(width), zero: true, minus: false, .. } => width.saturating_sub(sign.len()),
            _ => 0,
        }
    }

    pub(super) fn integer(&mut self, number: i128, signed: bool, verb: char) -> Option<()> {
        let options = self.options;
        let magnitude = number.unsigned_abs() as u64;
        let rune = u32::try_from(number).ok().and_then(char::from_u32);
        let character = || rune.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        let alternate = |prefix| if options.sharp { prefix } else { "" };
        let (prefix, digits) = match verb {
            'v' if options.go_syntax && !signed => ("0x", format!("{magnitude:x}")),
            'v' | 'd' => ("", magnitude.to_string()),
            'b' => (alternate("0b"), format!("{magnitude:b}")),
            'o' => ("", format!("{magnitude:o}")),
            'O' => ("0o", format!("{magnitude:o}")),
            'x' => (alternate("0x"), format!("{magnitude:x}")),
            'X' => (alternate("0X"), format!("{magnitude:X}")),
            'c' => {
                self.pad(character().as_bytes());
                return Some(());
            }
            'q' => {
                let mut literal = Vec::new();
                write_escaped(&mut literal, character().as_bytes(), '\'', options.plus);
                self.pad(&literal);
                return Some(());
            }
            'U' => {
                let digits = format!("{:X}", number as u64);
                let shown = rune.filter(|&rune| options.sharp && is_printable(rune)).map(|rune| format!(" '{rune}'"));
                let zeros = zeros(options.precision.unwrap_or(0).max(4), &digits);
                self.pad_with(b' ', format!("U+{zeros}{digits}{}", shown.unwrap_or_default()).as_bytes());
                return Some(());
            }
            _ => return None,
        };
        if options.precision == Some(0) && number == 0 {
            self.pad_with(b' ', b"");
            return Some(());
        }
        let sign = self.sign(number < 0);
        let mut zeros = zeros(options.precision.unwrap_or(self.zero_filled_width(sign)), &digits);
        if options.sharp && matches!(verb, 'o' | 'O') && zeros.is_empty() && number != 0 {
            zeros.push('0');
        }
        self.pad_with(b' ', [sign, prefix, &zeros, &digits].concat().as_bytes());
        Some(())
    }

    /// `[104 105]`. A template that prints its whole context prints every byte of the chart's files this way.
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.out.push(b'[');
        for &byte in bytes {
            let digits = [b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10, b' '];
            match byte {
                100.. => self.out.extend_from_slice(&digits),
                10.. => self.out.extend_from_slice(&digits[1..]),
                _ => self.out.extend_from_slice(&digits[2..]),
            }
            if self.out.len() > crate::limits::BYTES {
                break;
            }
        }
        self.out.pop_if(|last| *last == b' ');
        self.out.push(b']');
    }

    pub(super) fn float(&mut self, number: f64, verb: char) -> Option<()> {
        let options = self.options;
        if !"vbeEfFgGxX".contains(verb) {
            return None;
        }
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if !number.is_finite() {
            let text = if number.is_nan() { [sign, "NaN"] } else { [if sign.is_empty() { "+" } else { sign }, "Inf"] };
            self.pad_with(b' ', text.concat().as_bytes());
            return Some(());
        }
        let magnitude = number.abs();
        let mut text = match verb {
            'b' => binary(magnitude),
            'e' | 'E' => scientific(magnitude, options.precision.unwrap_or(6)),
            'f' | 'F' => fixed(magnitude, options.precision.unwrap_or(6)),
            'x' | 'X' => hexadecimal(magnitude, options.precision),
            _ => general(magnitude, options.precision),
        };
        if options.sharp && verb != 'b' {
            let significant = if "vgGx".contains(verb) { options.precision.unwrap_or(6) } else { 0 };
            text = with_point(&text, significant);
        }
        if verb.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        self.pad_with(b' ', [sign, &zeros(self.zero_filled_width(sign), &text), &text].concat().as_bytes());
        Some(())
    }

    pub(super) fn complex(&mut self, real: f64, imaginary: f64, verb: char) -> Option<()> {
        if !"vbeEfFgGxX".contains(verb) {
            return None;
        }
        self.push("(");
        self.float(real, verb);
        let plus = std::mem::replace(&mut self.options.plus, true);
        self.float(imaginary, verb);
        self.options.plus = plus;
        self.push("i)");
        Some(())
    }
}

/// The zeros that bring `digits` to `length`.
fn zeros(length: usize, digits: &str) -> String {
    "0".repeat(length.saturating_sub(digits.len()))
}

/// No float has more digits than this. Rust panics on a precision that is much greater.
const EXACT_DIGITS: usize = 1100;

fn split_exponent(scientific: &str) -> (String, i32) {
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
}

/// The fewest digits that identify the number, and the power of ten of the first.
pub(crate) fn shortest_digits(magnitude: f64) -> (String, i32) {
    split_exponent(&format!("{magnitude:e}"))
}

fn rounded_digits(magnitude: f64, decimals: usize) -> (String, i32) {
    split_exponent(&format!("{magnitude:.*e}", decimals.min(EXACT_DIGITS)))
}

fn with_exponent(digits: &str, exponent: i32) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." })
}

fn scientific(magnitude: f64, decimals: usize) -> String {
    let (digits, exponent) = rounded_digits(magnitude, decimals);
    with_exponent(&[digits.as_str(), &zeros(decimals + 1, &digits)].concat(), exponent)
}

fn fixed(magnitude: f64, decimals: usize) -> String {
    format!("{magnitude:.*}", decimals.min(EXACT_DIGITS)) + &"0".repeat(decimals.saturating_sub(EXACT_DIGITS))
}

fn general(magnitude: f64, precision: Option<usize>) -> String {
    let (digits, exponent) = match precision {
        Some(precision) => rounded_digits(magnitude, precision.max(1) - 1),
        None => shortest_digits(magnitude),
    };
    let digits = &digits[..digits.trim_end_matches('0').len().max(1)];
    let whole = usize::try_from(exponent + 1).unwrap_or(0);
    if exponent < -4 || whole > precision.map_or(6, |precision| precision.max(1)) {
        with_exponent(digits, exponent)
    } else if whole == 0 {
        format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() as usize - 1))
    } else if digits.len() <= whole {
        [digits, &zeros(whole, digits)].concat()
    } else {
        format!("{}.{}", &digits[..whole], &digits[whole..])
    }
}

/// The flag `#`: always a point, and zeros up to the number of significant digits.
fn with_point(text: &str, significant: usize) -> String {
    let exponent_mark = if text.starts_with("0x") { 'p' } else { 'e' };
    let (mantissa, exponent) = text.split_at(text.find(exponent_mark).unwrap_or(text.len()));
    let digits = if mantissa == "0" { 1 } else { mantissa.trim_start_matches(['0', '.']).replace('.', "").len() };
    let point = if mantissa.contains('.') { "" } else { "." };
    format!("{mantissa}{point}{}{exponent}", "0".repeat(significant.saturating_sub(digits)))
}

/// The integer and the power of two whose product is the number.
fn decompose(magnitude: f64) -> (u64, i32) {
    let (bits, implicit) = (magnitude.to_bits(), 1 << 52);
    match (bits >> 52) as i32 {
        0 => (bits, -1074),
        biased => (bits % implicit + implicit, biased - 1075),
    }
}

fn binary(magnitude: f64) -> String {
    let (mantissa, exponent) = decompose(magnitude);
    format!("{mantissa}p{exponent:+}")
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    let (mut mantissa, mut exponent) = decompose(magnitude);
    let shift = mantissa.leading_zeros() - 11;
    mantissa <<= shift;
    exponent = if mantissa == 0 { 0 } else { exponent + 52 - shift as i32 };
    if let Some(precision @ ..13) = precision {
        let unit = 1u64 << (52 - 4 * precision);
        mantissa = (mantissa as f64 / unit as f64).round_ties_even() as u64 * unit;
        if mantissa >> 53 != 0 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let fraction = format!("{:013x}", mantissa % (1 << 52));
    let fraction = fraction.trim_end_matches('0');
    let fraction = [fraction, &zeros(precision.unwrap_or(0), fraction)].concat();
    format!("0x{}{}{fraction}p{exponent:+03}", mantissa >> 52, if fraction.is_empty() { "" } else { "." })
}
