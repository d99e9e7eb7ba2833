//! New passwords and UIDs.

use aws_lc_rs::rand;

use crate::problem::{Error, ErrorKind};
use crate::render::Policy;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    rand::fill(&mut bytes).map_err(|_| Error::new(ErrorKind::Refused, "the system gives no random numbers"))?;
    Ok(bytes)
}

/// A number below `bound`. With 128 bits, the remainder's bias is too small to matter.
fn below(bound: usize) -> Result<usize, Error> {
    Ok((u128::from_le_bytes(random()?) % bound.max(1) as u128) as usize)
}

pub(super) fn password(policy: &Policy) -> Result<String, Error> {
    let both = [LOWER, UPPER].concat();
    let one_of_each = u64::from(policy.letters >= 2);
    let letters: &[(&str, u64)] = match policy.letter_case.as_str() {
        "LowerCases" => &[(LOWER, policy.letters)],
        "UpperCases" => &[(UPPER, policy.letters)],
        _ => &[(LOWER, one_of_each), (UPPER, one_of_each), (&both, policy.letters - 2 * one_of_each)],
    };
    let mut password = Vec::new();
    for (alphabet, count) in
        letters.iter().chain(&[("0123456789", policy.digits), (&policy.symbol_characters, policy.symbols)])
    {
        for _ in 0..*count {
            if let Some(character) = alphabet.chars().nth(below(alphabet.chars().count())?) {
                password.insert(below(password.len() + 1)?, character);
            }
        }
    }
    Ok(password.into_iter().collect())
}

/// A random UUID, as Kubernetes gives its objects. Some add-ons make a secret of it, so it is not derived from names.
pub(super) fn uid() -> Result<String, Error> {
    let mut bytes = random::<16>()?;
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    Ok([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
