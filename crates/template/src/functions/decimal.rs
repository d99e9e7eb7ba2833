//! Arithmetic on floats, done in decimal so that `addf 0.1 0.2` is 0.3.

use num_bigint::{BigInt, Sign};

use super::numbers::to_float;
use crate::format::{shortest_digits, text_of};
use crate::render::Functions;
use crate::{Error, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("addf", |terms: &[Value]| fold(&Value::Nil, terms, Decimal::add));
    functions.add("add1f", |value: &Value| fold(value, &[Value::Int(1)], Decimal::add));
    functions.add("subf", |first: &Value, rest: &[Value]| fold(first, rest, Decimal::subtract));
    functions.add("mulf", |first: &Value, rest: &[Value]| fold(first, rest, Decimal::multiply));
    functions.add("divf", |first: &Value, rest: &[Value]| fold(first, rest, Decimal::divide));
}

fn fold(first: &Value, rest: &[Value], combine: fn(Decimal, Decimal) -> Result<Decimal>) -> Result<f64> {
    let result = rest.iter().try_fold(Decimal::of(first)?, |result, next| combine(result, Decimal::of(next)?))?;
    Ok(format!("{}e{}", result.digits, result.exponent).parse().unwrap_or(f64::NAN))
}

/// `digits` times ten to the `exponent`.
struct Decimal {
    digits: BigInt,
    exponent: i64,
}

/// The decimal places to which a quotient is rounded.
const QUOTIENT_PLACES: i64 = 16;

impl Decimal {
    fn of(value: &Value) -> Result<Self> {
        let number = to_float(value);
        let (digits, exponent) = shortest_digits(number.abs());
        let Ok(magnitude) = digits.parse::<BigInt>() else {
            return Err(Error::new(format!("Cannot create a Decimal from {}", text_of(&number.into()))));
        };
        let exponent = i64::from(exponent) + 1 - digits.len() as i64;
        Ok(Self { digits: if number < 0.0 { -magnitude } else { magnitude }, exponent })
    }

    /// The digits for an exponent that is no greater than its own.
    fn digits_at(&self, exponent: i64) -> BigInt {
        &self.digits * BigInt::from(10).pow((self.exponent - exponent) as u32)
    }

    fn add(self, other: Self) -> Result<Self> {
        let exponent = self.exponent.min(other.exponent);
        Ok(Self { digits: self.digits_at(exponent) + other.digits_at(exponent), exponent })
    }

    fn subtract(self, other: Self) -> Result<Self> {
        self.add(Self { digits: -other.digits, ..other })
    }

    fn multiply(self, other: Self) -> Result<Self> {
        Ok(Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent })
    }

    /// Halves round away from zero.
    fn divide(mut self, other: Self) -> Result<Self> {
        if other.digits.sign() == Sign::NoSign {
            return Err(Error::new("decimal division by 0"));
        }
        self.exponent += QUOTIENT_PLACES;
        let exponent = self.exponent.min(other.exponent);
        let (dividend, divisor) = (self.digits_at(exponent), other.digits_at(exponent));
        let rounded = (dividend.magnitude() * 2u8 + divisor.magnitude()) / (divisor.magnitude() * 2u8);
        Ok(Self { digits: BigInt::from_biguint(dividend.sign() * divisor.sign(), rounded), exponent: -QUOTIENT_PLACES })
    }
}
