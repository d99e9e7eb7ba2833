//! Versions and constraints as the Go library Masterminds/semver 3.5 has them, which is looser than SemVer 2.

mod constraint;
mod version;

pub use constraint::Constraint;
pub use version::Version;

/// A version as it is written, split but not checked.
struct Written<'a> {
    /// One to three of them.
    numbers: Vec<&'a str>,
    prerelease: &'a str,
    metadata: &'a str,
    /// The text after it.
    rest: &'a str,
}

/// Reads the longest version that starts `text`.
fn scan(text: &str, is_numeral: fn(char) -> bool) -> Option<Written<'_>> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, rest) = dotted(text, 3, is_numeral)?;
    let labels = |text, mark| {
        let is_label = |rune: char| rune.is_ascii_alphanumeric() || rune == '-';
        str::strip_prefix(text, mark).and_then(|after| dotted(after, usize::MAX, is_label)).unwrap_or(("", text))
    };
    let (prerelease, rest) = labels(rest, '-');
    let (metadata, rest) = labels(rest, '+');
    Some(Written { numbers: numbers.split('.').collect(), prerelease, metadata, rest })
}

/// Splits off up to `most` runs of allowed characters with a dot between each two.
fn dotted(text: &str, most: usize, allowed: fn(char) -> bool) -> Option<(&str, &str)> {
    let mut rest = text.strip_prefix(allowed)?.trim_start_matches(allowed);
    for _ in 1..most {
        let Some(next) = rest.strip_prefix('.').filter(|next| next.starts_with(allowed)) else { break };
        rest = next.trim_start_matches(allowed);
    }
    Some(text.split_at(text.len() - rest.len()))
}
