use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use rk_core::MASK;

use super::{Written, scan};
use crate::{Error, Result};

/// A semantic version. It may be written with a `v`, and without its minor and patch numbers.
///
/// Versions compare by precedence, so two that differ only in their metadata are equal.
///
/// ```
/// use rk_template::Version;
///
/// let version: Version = "v1.34-gke.1".parse()?;
/// assert_eq!(version.to_string(), "1.34.0-gke.1");
/// assert!(version < "1.34".parse()?);
/// # Ok::<(), rk_template::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Version {
    pub(crate) numbers: [u64; 3],
    prerelease: String,
    metadata: String,
    original: String,
}

impl Version {
    /// Takes SemVer 2 only: three numbers without leading zeros, and no `v`.
    pub fn parse_strict(text: &str) -> Result<Self> {
        let version: Self = text.parse()?;
        if version.to_string() == text { Ok(version) } else { Err(invalid()) }
    }

    /// The first number.
    pub fn major(&self) -> u64 {
        self.numbers[0]
    }

    /// The second number.
    pub fn minor(&self) -> u64 {
        self.numbers[1]
    }

    /// The third number.
    pub fn patch(&self) -> u64 {
        self.numbers[2]
    }

    /// What follows the `-`, or nothing.
    pub fn prerelease(&self) -> &str {
        &self.prerelease
    }

    /// What follows the `+`, or nothing.
    pub fn metadata(&self) -> &str {
        &self.metadata
    }

    /// The text that was parsed.
    pub fn original(&self) -> &str {
        &self.original
    }

    /// Another version, written with a `v` if this one was.
    pub(crate) fn derive(&self, numbers: [u64; 3], prerelease: &str, metadata: &str) -> Result<Self> {
        check_labels(prerelease, metadata)?;
        let mut next =
            Self { numbers, prerelease: prerelease.to_owned(), metadata: metadata.to_owned(), original: String::new() };
        next.original = format!("{}{next}", if self.original.starts_with('v') { "v" } else { "" });
        Ok(next)
    }

    pub(super) fn from_written(written: &Written<'_>, original: &str) -> Result<Self> {
        let mut numbers = [0; 3];
        for (number, text) in numbers.iter_mut().zip(&written.numbers) {
            *number = text.parse().map_err(|_| {
                Error::new(format!(
                    "error parsing version segment: strconv.ParseUint: parsing {MASK}: value out of range"
                ))
            })?;
        }
        check_labels(written.prerelease, written.metadata)?;
        Ok(Self {
            numbers,
            prerelease: written.prerelease.to_owned(),
            metadata: written.metadata.to_owned(),
            original: original.to_owned(),
        })
    }
}

/// The longest version that the Go library takes.
const MOST_BYTES: usize = 256;

fn invalid() -> Error {
    Error::new("invalid semantic version")
}

fn check_labels(prerelease: &str, metadata: &str) -> Result<()> {
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let is_padded =
        |label: &str| label.len() > 1 && label.starts_with('0') && label.bytes().all(|byte| byte.is_ascii_digit());
    if !prerelease.is_empty() && !prerelease.split('.').all(is_label) {
        Err(Error::new("invalid prerelease string"))
    } else if prerelease.split('.').any(is_padded) {
        Err(Error::new("version segment starts with 0"))
    } else if !metadata.is_empty() && !metadata.split('.').all(is_label) {
        Err(Error::new("invalid metadata string"))
    } else {
        Ok(())
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > MOST_BYTES {
            return Err(Error::new(format!("version string is too long (max {MOST_BYTES} bytes)")));
        }
        let written = scan(text, |rune| rune.is_ascii_digit()).filter(|written| written.rest.is_empty());
        Self::from_written(&written.ok_or_else(invalid)?, text)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major(), self.minor(), self.patch())?;
        let labels = [('-', &self.prerelease), ('+', &self.metadata)];
        labels.iter().filter(|(_, text)| !text.is_empty()).try_for_each(|(mark, text)| write!(f, "{mark}{text}"))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        // `Ok` sorts before `Err`, as numbers do before words.
        fn labels(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|label| label.parse().map_err(|_| label))
        }
        let release = |version: &Self| (version.numbers, version.prerelease.is_empty());
        release(self).cmp(&release(other)).then_with(|| labels(self).cmp(labels(other)))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}
