//! Paths and queries in which users' text stays text.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::TransportError;

/// Everything but the unreserved characters of RFC 3986.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// RBAC names are full of colons, which mean nothing in a path.
const RESERVED_IN_SEGMENT: &AsciiSet = &RESERVED.remove(b':');

/// A path and query on the API server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Url {
    path: String,
    query: String,
    /// The first segment that would address something else. It makes the request fail before it is sent.
    refused: Option<String>,
}

impl Url {
    /// The server's root.
    pub fn root() -> Self {
        Self::default()
    }

    /// Appends one segment to the path, escaped.
    pub fn segment(mut self, segment: impl AsRef<str>) -> Self {
        let segment = segment.as_ref();
        // The server decodes a path before it splits it, so even an encoded slash would reach a subresource.
        if matches!(segment, "" | "." | "..") || segment.contains('/') {
            self.refused.get_or_insert_with(|| segment.to_owned());
        }
        self.path.push('/');
        self.path.extend(utf8_percent_encode(segment, RESERVED_IN_SEGMENT));
        self
    }

    /// Appends a parameter, escaped.
    pub fn query(mut self, key: &str, value: impl AsRef<str>) -> Self {
        self.query.push(if self.query.is_empty() { '?' } else { '&' });
        self.query.extend(utf8_percent_encode(key, RESERVED));
        self.query.push('=');
        self.query.extend(utf8_percent_encode(value.as_ref(), RESERVED));
        self
    }

    /// A path and query that are escaped already.
    pub(super) fn verbatim(uri: &http::Uri) -> Self {
        let query = uri.query().filter(|query| !query.is_empty()).map(|query| format!("?{query}"));
        Self { path: uri.path().to_owned(), query: query.unwrap_or_default(), refused: None }
    }

    /// The value of a parameter, still escaped.
    pub(super) fn parameter(&self, key: &str) -> Option<&str> {
        self.query.split(['?', '&']).find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }

    /// The text for the wire.
    pub(super) fn target(&self) -> Result<String, TransportError> {
        match &self.refused {
            None => Ok(self.to_string()),
            Some(segment) => Err(TransportError::invalid(format!(
                "{segment:?} cannot be a name: it may not be empty, \".\" or \"..\", or contain \"/\""
            ))),
        }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.path.is_empty() { "/" } else { &self.path }, self.query)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let url = Url::root().segment("system:foo bar?#é%").query("labelSelector", "a=b&c in (d)+").query("x", "");
        assert_eq!(
            url.target().unwrap(),
            "/system:foo%20bar%3F%23%C3%A9%25?labelSelector=a%3Db%26c%20in%20%28d%29%2B&x="
        );
    }

    #[test]
    fn a_segment_that_would_address_something_else_is_refused() {
        for name in ["", ".", "..", "web/status"] {
            assert!(Url::root().segment("pods").segment(name).segment("log").target().is_err(), "{name:?}");
        }
    }
}
