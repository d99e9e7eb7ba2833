//! The URL of a server, a proxy or a file to download.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::uri::Authority;
use http::{HeaderValue, Uri};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What people leave unescaped in a path although a request line cannot hold it.
const UNSENDABLE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// An absolute URL. `Display` leaves out the login and the query, which may both be credentials.
#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) scheme: String,
    /// Host and port as they were written.
    pub(crate) authority: Authority,
    /// In lower case, and without the brackets of an IPv6 address.
    pub(crate) host: String,
    pub(crate) port: u16,
    pub(crate) path: String,
    pub(crate) query: Option<String>,
    pub(crate) login: Option<Login>,
}

#[derive(Clone)]
pub(crate) struct Login {
    pub(crate) name: Vec<u8>,
    pub(crate) password: Vec<u8>,
}

impl Address {
    /// Parses a URL with one of the given schemes. The error never quotes the text.
    pub(crate) fn parse(text: &str, schemes: &[&str]) -> Result<Self, String> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        if !schemes.contains(&scheme.as_str()) {
            return Err(format!("it must start with {}://", schemes.join(":// or ")));
        }
        let rest = rest.split_once('#').map_or(rest, |(rest, _fragment)| rest);
        let (rest, query) = rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query)));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (login, authority) =
            authority.rsplit_once('@').map_or((None, authority), |(login, rest)| (Some(Login::parse(login)), rest));
        let authority = Authority::try_from(authority).map_err(|_| "its host is missing or malformed")?;
        let host = authority.host().trim_matches(['[', ']']).to_ascii_lowercase();
        if host.is_empty() {
            return Err("its host is missing".to_owned());
        }
        let port = match (authority.as_str().strip_prefix(authority.host()).unwrap_or_default(), scheme.as_str()) {
            ("" | ":", "https") => 443,
            ("" | ":", "http") => 80,
            ("" | ":", _) => 1080,
            _ => authority.port_u16().ok_or("its port is not a number up to 65535")?,
        };
        let escape = |text| utf8_percent_encode(text, UNSENDABLE).to_string();
        let address = Self { scheme, authority, host, port, path: escape(path), query: query.map(escape), login };
        address.target()?;
        Ok(address)
    }

    /// Parses an `http` or `https` URL.
    pub(crate) fn parse_web(text: &str) -> Result<Self, String> {
        Self::parse(text, &["https", "http"])
    }

    pub(crate) fn is_https(&self) -> bool {
        self.scheme == "https"
    }

    pub(super) fn host_and_port(&self) -> String {
        format!("{}:{}", self.authority.host(), self.port)
    }

    /// The path and query, as a request names them.
    pub(super) fn target(&self) -> Result<Uri, String> {
        let path = if self.path.is_empty() { "/" } else { &self.path };
        let target = self.query.as_ref().map_or_else(|| path.to_owned(), |query| format!("{path}?{query}"));
        target.try_into().map_err(|error| format!("its path is malformed: {error}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme, self.authority, self.path)
    }
}

impl Login {
    pub(crate) fn new(name: &str, password: &str) -> Self {
        Self { name: name.into(), password: password.into() }
    }

    fn parse(text: &str) -> Self {
        let (name, password) = text.split_once(':').unwrap_or((text, ""));
        Self { name: percent_decode_str(name).collect(), password: percent_decode_str(password).collect() }
    }

    /// The value of an `Authorization` header.
    pub(crate) fn basic(&self) -> HeaderValue {
        let encoded = STANDARD.encode([&self.name[..], b":", &self.password[..]].concat());
        let mut value = HeaderValue::try_from(format!("Basic {encoded}")).expect("base64 is valid in a header");
        value.set_sensitive(true);
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_kept_but_not_shown() {
        let address = Address::parse_web("HTTPS://me:p%40ss@[::1]/a b?token=secret#part").unwrap();
        assert_eq!(address.to_string(), "https://[::1]/a%20b");
        assert_eq!((address.host.as_str(), address.port), ("::1", 443));
        assert_eq!(address.target().unwrap(), "/a%20b?token=secret");
        assert_eq!(address.login.unwrap().password, b"p@ss");
    }

    #[test]
    fn malformed_urls_are_refused_without_being_quoted() {
        for text in ["secret", "ftp://secret", "https://", "https://:1", "https://a:99999", "https://me:secret/x@a"] {
            assert!(!Address::parse_web(text).err().expect(text).contains("secret"));
        }
    }
}
