//! The URL of a server, a proxy or a file, which may hold credentials.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, Uri};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::{Position, Url};

use crate::{Error, ErrorKind};

const WEB: &[&str] = &["https", "http"];
const SOCKS_PORT: u16 = 1080;

/// An absolute URL. `Display` and `Debug` leave out the login and the query, which may both be credentials.
#[derive(Clone)]
pub struct Address {
    url: Url,
    /// As it was written. A CDN signs that text, and `Url` would escape the apostrophes in it.
    query: Option<String>,
}

impl Address {
    /// Parses an `http` or `https` URL. The error never quotes the text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::parse_as(text, WEB)
    }

    /// Parses the URL of a proxy, which may also be `socks5`.
    pub fn parse_proxy(text: &str) -> Result<Self, Error> {
        Self::parse_as(text, &["http", "https", "socks5", "socks5h"])
    }

    fn parse_as(text: &str, schemes: &[&str]) -> Result<Self, Error> {
        let text = text.trim();
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        if !schemes.iter().any(|known| known.eq_ignore_ascii_case(scheme)) {
            return Err(wrong_scheme(schemes));
        }
        // `Url` would take the first segment of the path for the host.
        if rest.is_empty() || rest.starts_with(['/', '?', '#']) {
            return Err(malformed(url::ParseError::EmptyHost));
        }
        let address = Self { url: Url::parse(text).map_err(malformed)?, query: query_of(text) };
        address.target()?;
        Ok(address)
    }

    /// Where a link or a redirect from here leads. It must be an `http` or `https` URL.
    pub fn join(&self, reference: &str) -> Result<Self, Error> {
        let url = self.url.join(reference).map_err(malformed)?;
        if !WEB.contains(&url.scheme()) {
            return Err(wrong_scheme(WEB));
        }
        Ok(Self { query: query_of(reference).or_else(|| url.query().map(str::to_owned)), url })
    }

    /// The whole URL, with its login and its query.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Whether its scheme is `https`.
    pub fn is_https(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// The host, without the brackets of an IPv6 address.
    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    /// The port, or else the usual one of its scheme.
    pub fn port(&self) -> u16 {
        self.url.port_or_known_default().unwrap_or(SOCKS_PORT)
    }

    /// The user and password in it.
    pub fn login(&self) -> Option<Login> {
        let (name, password) = (self.url.username(), self.url.password().unwrap_or_default());
        if name.is_empty() && password.is_empty() {
            return None;
        }
        Some(Login { name: percent_decode_str(name).collect(), password: percent_decode_str(password).collect() })
    }

    pub(crate) fn is_socks(&self) -> bool {
        self.url.scheme().starts_with("socks5")
    }

    /// The host, and the port unless it is the usual one.
    pub(crate) fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::AfterPort]
    }

    pub(crate) fn host_and_port(&self) -> String {
        format!("{}:{}", self.url.host_str().unwrap_or_default(), self.port())
    }

    /// The form in which hyper's connectors take a host and a port.
    pub(crate) fn socket_uri(&self) -> Result<Uri, Error> {
        let uri = Uri::try_from(format!("http://{}", self.host_and_port()));
        uri.map_err(|cause| Error::new(ErrorKind::Invalid, "its host is malformed").caused_by(cause))
    }

    /// The path and query, as a request names them. Only what a request line cannot hold is escaped.
    pub(crate) fn target(&self) -> Result<Uri, Error> {
        const NOT_IN_PATH: &AsciiSet = &CONTROLS.add(b'|').add(b'^').add(b'`');
        const NOT_IN_QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');
        let path = if self.url.path().is_empty() { "/" } else { self.url.path() };
        let mut target = utf8_percent_encode(path, NOT_IN_PATH).to_string();
        if let Some(query) = &self.query {
            target.push('?');
            target.extend(utf8_percent_encode(query, NOT_IN_QUERY));
        }
        Uri::try_from(target)
            .map_err(|cause| Error::new(ErrorKind::Invalid, format!("its path is malformed: {cause}")).caused_by(cause))
    }
}

impl From<Url> for Address {
    fn from(url: Url) -> Self {
        Self { query: url.query().map(str::to_owned), url }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.url.scheme(), &self.url[Position::BeforeHost..Position::AfterPath])
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn query_of(reference: &str) -> Option<String> {
    reference.split('#').next()?.split_once('?').map(|(_, query)| query.to_owned())
}

fn wrong_scheme(schemes: &[&str]) -> Error {
    Error::new(ErrorKind::Invalid, format!("it must start with {}://", schemes.join(":// or ")))
}

fn malformed(cause: url::ParseError) -> Error {
    let reason = match cause {
        url::ParseError::EmptyHost => "its host is missing".to_owned(),
        url::ParseError::InvalidPort => "its port is not a number up to 65535".to_owned(),
        other => format!("it is malformed: {other}"),
    };
    Error::new(ErrorKind::Invalid, reason).caused_by(cause)
}

/// Whether a login for `home` may go to `target`: the same server, or the encrypted side of it.
pub fn is_same_server(home: &Url, target: &Url) -> bool {
    let is_upgrade = (home.scheme(), home.port(), target.scheme(), target.port()) == ("http", None, "https", None);
    home.origin() == target.origin() || is_upgrade && home.host() == target.host()
}

/// A user name and a password.
#[derive(Clone)]
pub struct Login {
    pub(crate) name: Vec<u8>,
    pub(crate) password: Vec<u8>,
}

impl Login {
    /// Takes both as they are, without decoding.
    pub fn new(name: &str, password: &str) -> Self {
        Self { name: name.into(), password: password.into() }
    }

    /// The value of an `Authorization` header.
    pub fn basic(&self) -> HeaderValue {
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
        let address = Address::parse("HTTPS://me:p%40ss@[::1]/a b?token=secret#part").unwrap();
        assert_eq!(format!("{address} {address:?}"), "https://[::1]/a%20b https://[::1]/a%20b");
        assert_eq!((address.host(), address.port()), ("::1", 443));
        assert_eq!(address.target().unwrap(), "/a%20b?token=secret");
        assert_eq!(address.login().unwrap().password, b"p@ss");
    }

    #[test]
    fn malformed_urls_are_refused_without_being_quoted() {
        for text in [
            "secret",
            "ftp://secret",
            "https://",
            "https:///secret",
            "https://:1",
            "https://a:99999",
            "https://me:secret/x@a",
        ] {
            assert!(!Address::parse(text).expect_err(text).to_string().contains("secret"));
        }
    }

    #[test]
    fn a_query_is_sent_as_it_is_written() {
        let query = "name*=UTF-8''web&scope=a|b^c&signature=%2f";
        let start = Address::parse(&format!("https://a.test/x/y?{query}")).unwrap();
        assert_eq!(start.target().unwrap().query(), Some(query));
        assert_eq!(start.join(&format!("../z?{query}#part")).unwrap().target().unwrap(), *format!("/z?{query}"));
        assert!(start.join("file:///etc/passwd").is_err());
    }

    #[test]
    fn a_server_is_its_scheme_host_and_port() {
        let same = |home: &str, target: &str| is_same_server(&home.parse().unwrap(), &target.parse().unwrap());
        assert!(same("https://a.test/x", "https://A.test:443/y") && same("http://a.test", "https://a.test"));
        assert!(!same("https://a.test", "http://a.test") && !same("https://a.test", "https://a.test:8443"));
        assert!(!same("https://a.test", "https://cdn.a.test"));
    }
}
