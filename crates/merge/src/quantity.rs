//! The API server's spelling of quantities: `1000m` is stored as `1`, and `1024Mi` as `1Gi`.

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANOS_PER_UNIT: u128 = 1_000_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

/// How the server spells `text`, or `None` if it is no quantity or would be rounded or capped.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let number_ends = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(number_ends);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let (notation, factor, power) = read_suffix(suffix)?;
    let shift = power.checked_sub(i32::try_from(fraction.len()).ok()?)?;
    if digits == 0 {
        return Some("0".into());
    }

    let nanos = scaled(digits.checked_mul(factor)?, shift.checked_add(9)?)?;
    if nanos / NANOS_PER_UNIT > i64::MAX as u128 {
        return None;
    }
    // The server keeps the user's text whenever it looks reduced, as `1.500` does.
    let looks_reduced = match notation {
        Notation::Binary => fraction.is_empty() && !digits.is_multiple_of(8),
        _ => shift % 3 == 0 && !digits.is_multiple_of(1000) && !whole.trim_start_matches('0').is_empty(),
    };
    if looks_reduced {
        return Some(text.into());
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    Some(format!("{sign}{}", spell(nanos, notation)?))
}

/// The approximate value of a quantity, for comparing sizes. `None` if the text is not a quantity.
///
/// ```
/// assert_eq!(rk_merge::amount_of("500m"), Some(0.5));
/// assert_eq!(rk_merge::amount_of("2Ki"), Some(2048.0));
/// assert_eq!(rk_merge::amount_of("2KB"), None);
/// ```
pub fn amount_of(text: &str) -> Option<f64> {
    let binary = BINARY.into_iter().zip((0..).map(|power| 1024f64.powi(power)));
    let decimal = DECIMAL.into_iter().zip((-3..).map(|power| 1000f64.powi(power)));
    let read = |(suffix, factor): (&str, f64)| Some(text.trim().strip_suffix(suffix)?.parse::<f64>().ok()? * factor);
    binary.chain(decimal).find_map(read).filter(|amount| amount.is_finite())
}

/// A suffix's notation, and its value as a factor and a power of ten.
fn read_suffix(suffix: &str) -> Option<(Notation, u128, i32)> {
    if let Some((power, _)) = (-9..).step_by(3).zip(DECIMAL).find(|(_, known)| *known == suffix) {
        return Some((Notation::Decimal, 1, power));
    }
    if let Some(position) = BINARY.iter().position(|known| *known == suffix) {
        return Some((Notation::Binary, 1 << (10 * position), 0));
    }
    Some((Notation::Exponent, 1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
}

/// `value` times ten to the `power`, if that is a whole number.
fn scaled(value: u128, power: i32) -> Option<u128> {
    let factor = 10u128.checked_pow(power.unsigned_abs())?;
    if power >= 0 { value.checked_mul(factor) } else { value.is_multiple_of(factor).then(|| value / factor) }
}

fn spell(nanos: u128, notation: Notation) -> Option<String> {
    let units = nanos / NANOS_PER_UNIT;
    if notation == Notation::Binary && units >= 1024 && nanos.is_multiple_of(NANOS_PER_UNIT) {
        let (amount, steps) = reduce(units, 1024);
        return Some(format!("{amount}{}", BINARY.get(steps)?));
    }
    let (amount, steps) = reduce(nanos, 1000);
    Some(match (notation, steps) {
        (Notation::Exponent, 3) => amount.to_string(),
        (Notation::Exponent, _) => format!("{amount}e{}", 3 * steps as i32 - 9),
        _ => format!("{amount}{}", DECIMAL.get(steps)?),
    })
}

fn reduce(mut amount: u128, base: u128) -> (u128, usize) {
    let mut steps = 0;
    while amount >= base && amount.is_multiple_of(base) {
        amount /= base;
        steps += 1;
    }
    (amount, steps)
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn quantities_are_spelt_as_the_server_stores_them() {
        for (written, stored) in [
            ("1000m", "1"),
            ("0.5", "500m"),
            (".5", "500m"),
            ("1.5", "1500m"),
            ("1.500", "1.500"),
            ("2000", "2k"),
            ("1024Mi", "1Gi"),
            ("1000Mi", "1000Mi"),
            ("1.5Gi", "1536Mi"),
            ("0.5Ki", "512"),
            ("0.1Gi", "107374182400m"),
            ("1073741824", "1073741824"),
            ("129e6", "129e6"),
            ("1e4", "10e3"),
            ("10e-1", "1"),
            ("0Gi", "0"),
            ("-0.25", "-250m"),
        ] {
            assert_eq!(canonical(written).as_deref(), Some(stored), "{written}");
        }
    }

    #[test]
    fn what_the_server_would_round_or_refuse_has_no_spelling() {
        for text in ["", "m", "1K", "1.2.3", "1 Gi", "0.1n", "1e2147483647", "1e-2147483648", "9Ei", "--1"] {
            assert_eq!(canonical(text), None, "{text}");
        }
    }
}
