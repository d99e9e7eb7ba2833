//! URLs as messages show them.

/// A URL without its login and its query, even if it is malformed. Text that is no URL stays as it is.
///
/// ```
/// assert_eq!(rk_core::without_credentials("oci://me:secret@example.com/web?token=1"), "oci://example.com/web");
/// ```
pub fn without_credentials(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    // A password with an unescaped `/` or `?` ends the authority early, and must go all the same.
    let is_whole = authority.is_empty() || is_server(authority.rsplit('@').next().unwrap_or(authority));
    let login_end = if is_whole { authority } else { rest }.rfind('@');
    let rest = &rest[login_end.map_or(0, |at| at + 1)..];
    format!("{scheme}://{}", rest.split(['?', '#']).next().unwrap_or_default())
}

/// What another program said, with each URL in it [`without_credentials`].
pub fn without_credentials_in(said: &str) -> String {
    let cleaned = |word: &str| {
        let url = word.trim_end_matches(|last: char| last.is_whitespace() || matches!(last, '\'' | ':'));
        without_credentials(url) + &word[url.len()..]
    };
    said.split_inclusive(char::is_whitespace).map(cleaned).collect()
}

/// Whether `text` is a host, with or without a port.
fn is_server(text: &str) -> bool {
    let (host, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "0"));
    let is_name = !host.is_empty() && host.chars().all(|it| it.is_alphanumeric() || "-._".contains(it));
    (is_name || host.starts_with('[') && host.ends_with(']')) && port.parse::<u16>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_never_shown() {
        for (text, expected) in [
            ("https://me:secret@a.test/x?token=secret", "https://a.test/x"),
            ("https://secret@a.test/x#secret", "https://a.test/x"),
            ("https://me:se/cr@et@a.test/x", "https://a.test/x"),
            ("https://me:/secret@a.test/x", "https://a.test/x"),
            ("https://me:se@/cret@a.test/x", "https://a.test/x"),
            ("https://se+c/ret@a.test/x", "https://a.test/x"),
            ("oci://me:secret@a.test/x@sha256:12", "oci://a.test/x@sha256:12"),
            ("oci://a.test:5000/x@sha256:12", "oci://a.test:5000/x@sha256:12"),
            ("oci://[::1]/x@sha256:12", "oci://[::1]/x@sha256:12"),
            ("file:///srv/a@b", "file:///srv/a@b"),
            ("@stable", "@stable"),
        ] {
            assert_eq!(without_credentials(text), expected);
        }
    }

    #[test]
    fn what_git_says_loses_logins_and_queries() {
        for url in ["https://example.com/a.git?token=hunter2/", "https://me:hunter2@example.com/a.git"] {
            let said = without_credentials_in(&format!("fatal: unable to access '{url}': refused\n"));
            assert_eq!(said, "fatal: unable to access 'https://example.com/a.git': refused\n");
        }
    }
}
