//! The ways to write a folder in a Git repository.

use std::time::Duration;

use percent_encoding::percent_decode_str;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(27);

#[derive(Debug, PartialEq)]
pub(crate) struct Address {
    /// As `git` takes it.
    pub(super) url: String,
    pub(super) folder: String,
    /// A branch, tag or commit. Empty for the default branch.
    pub(super) reference: String,
    pub(super) submodules: bool,
    /// For each run of `git`.
    pub(super) timeout: Duration,
}

impl Address {
    /// `None` for anything else, such as a local path.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (location, query) = text.split_once('?').unwrap_or((text, ""));
        let (host, path) = split_host(strip(location, "git::").unwrap_or(location))?;
        let end = repository_end(path, host == "file://").filter(|end| *end > 0)?;
        let parameter = |name: &str| {
            let value = query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
            Some(percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned())
                .filter(|it| !it.is_empty())
        };
        Some(Self {
            url: host + &path[..end],
            folder: path[end..].trim_start_matches('/').to_owned(),
            reference: parameter("ref").or_else(|| parameter("version")).unwrap_or_default(),
            submodules: !parameter("submodules").is_some_and(|it| matches!(&*it.to_lowercase(), "false" | "f" | "0")),
            timeout: parameter("timeout").and_then(|it| duration(&it)).unwrap_or(DEFAULT_TIMEOUT),
        })
    }

    /// The URL as messages and annotations have it. The user of an SSH address is no secret.
    pub(super) fn shown(&self) -> String {
        if is_url(&self.url) { rk_core::without_credentials(&self.url) } else { self.url.clone() }
    }
}

pub(crate) fn is_url(text: &str) -> bool {
    strip(text, "http://").or_else(|| strip(text, "https://")).is_some()
}

fn strip<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    text.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

/// All that stands before the repository's path, and the rest.
fn split_host(text: &str) -> Option<(String, &str)> {
    let mut schemes = ["ssh://", "https://", "http://", "file://"].into_iter();
    let (scheme, rest) = schemes.find_map(|scheme| Some((scheme, strip(text, scheme)?))).unwrap_or(("", text));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (user, rest) = rest.split_at(rest.find('@').filter(|at| is_user(&rest[..*at])).map_or(0, |at| at + 1));
    if let Some(path) = strip(rest, "github.com").and_then(|path| path.strip_prefix(['/', ':'])) {
        let by_ssh = scheme == "ssh://" || !user.is_empty();
        return Some((if by_ssh { format!("{user}github.com:") } else { "https://github.com/".to_owned() }, path));
    }
    let end = match (scheme, user) {
        ("", "") => None,
        ("", _) => rest.find([':', '/']),
        _ => rest.find('/'),
    }?;
    Some((format!("{scheme}{user}{}", &rest[..=end]), &rest[end + 1..]))
}

/// Where the repository ends in `path`: at a marker, or else after an owner and a name.
fn repository_end(path: &str, is_local: bool) -> Option<usize> {
    let segment_end = |start: usize| path[start..].find('/').map_or(path.len(), |length| start + length);
    let azure = path.find("_git/").map(|at| segment_end(at + "_git/".len()));
    let marked = azure.or_else(|| path.find("//")).or_else(|| path.find(".git").map(|at| at + ".git".len()));
    marked.or_else(|| if is_local { Some(path.len()) } else { path.find('/').map(|at| segment_end(at + 1)) })
}

/// Seconds, or a duration such as `1m30s`.
fn duration(text: &str) -> Option<Duration> {
    let (mut seconds, mut rest) = (0.0, text);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        let (_, scale) =
            [("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find(|it| it.0 == unit)?;
        seconds += number.parse::<f64>().ok()? * scale;
        rest = after;
    }
    Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_its_repository_and_folder() {
        for (text, url, folder, reference) in [
            ("github.com/a/b/c/d?ref=v1", "https://github.com/a/b", "c/d", "v1"),
            ("git::https://example.com/a/b/c//d?version=x%2Fy", "https://example.com/a/b/c", "d", "x/y"),
            ("git@example.com:a/b.git/c", "git@example.com:a/b.git", "c", ""),
            ("ssh://git@github.com/a/b", "git@github.com:a/b", "", ""),
            ("ssh://git@example.com:22/a/b/c", "ssh://git@example.com:22/a/b", "c", ""),
            ("https://example.com/org/project/_git/b/c", "https://example.com/org/project/_git/b", "c", ""),
            ("file:///srv/a/b//c", "file:///srv/a/b", "c", ""),
        ] {
            let address = Address::parse(text).unwrap();
            assert_eq!((&*address.url, &*address.folder, &*address.reference), (url, folder, reference), "{text}");
        }
        for text in ["base", "../a/b", "/a/b/c", "example.com/a/b", "https://example.com/a", "ext::sh -c x/y/z"] {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }

    #[test]
    fn the_query_sets_the_timeout_and_submodules() {
        let address = Address::parse("github.com/a/b?timeout=1m30s&submodules=false").unwrap();
        assert_eq!((address.timeout.as_secs(), address.submodules), (90, false));
    }
}
