//! URLs, which may hold credentials.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use url::{Position, Url};

use crate::{Error, ErrorKind, Result};

/// Reads an `http` or `https` URL.
pub(crate) fn parse(text: &str) -> Result<Url> {
    let refuse = |reason: &str| Error::new(ErrorKind::Argument, format!("cannot use {:?}: {reason}", shown(text)));
    match text.split_once("://").map(|(scheme, _)| scheme.trim_start().to_ascii_lowercase()).as_deref() {
        Some("http" | "https") => Url::parse(text).map_err(|cause| refuse(&cause.to_string())),
        Some("oci") => Err(refuse("a registry has no index, so name its charts as oci://HOST/PATH/CHART")),
        Some(scheme) => Err(refuse(&format!("could not find protocol handler for: {scheme}"))),
        None => Err(refuse("a URL starts with https:// or http://")),
    }
}

/// A URL without its login and its query. Text that is no URL stays as it is.
pub fn shown(text: &str) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text.to_owned() };
    // A password with an unescaped `/` or `?` makes the URL malformed, and must go all the same.
    let in_authority = |at: &usize| !rest[..*at].contains(['/', '?', '#']);
    let is_malformed = || Url::parse(text).is_err();
    let host = rest.rmatch_indices('@').map(|(at, _)| at).find(|at| in_authority(at) || is_malformed());
    let rest = &rest[host.map_or(0, |at| at + 1)..];
    format!("{scheme}://{}", rest.split(['?', '#']).next().unwrap_or_default())
}

/// What a repository's index means by `reference`. The repository's query, which may be a token, goes along.
pub(crate) fn resolve(repository: &Url, reference: &str) -> Result<Url> {
    if reference.split(['?', '#']).next().is_some_and(|start| start.contains("://")) {
        return parse(reference);
    }
    let mut folder = repository.clone();
    folder.set_path(&format!("{}/", repository.path().trim_end_matches('/')));
    let malformed = |cause| Error::new(ErrorKind::Answer, format!("the index has the bad URL {reference:?}: {cause}"));
    let mut url = folder.join(reference).map_err(malformed)?;
    if repository.query().is_some() && url.origin() == repository.origin() {
        url.set_query(repository.query());
    }
    Ok(url)
}

/// Whether two URLs differ at most in slashes that mean nothing.
pub(crate) fn are_same(one: &str, other: &str) -> bool {
    let parts = |text| {
        let url = Url::parse(text).ok()?;
        let segments: Vec<_> = url.path().split('/').filter(|segment| !segment.is_empty()).collect();
        Some((url[..Position::BeforePath].to_owned(), segments.join("/"), url.query().map(str::to_owned)))
    };
    one == other || parts(one).is_some_and(|one| Some(one) == parts(other))
}

/// Whether a login for `home` may go to `target`: the same server, or the encrypted side of it.
pub(crate) fn is_same_server(home: &Url, target: &Url) -> bool {
    let is_upgrade = (home.scheme(), home.port(), target.scheme(), target.port()) == ("http", None, "https", None);
    home.origin() == target.origin() || is_upgrade && home.host() == target.host()
}

/// The query of a URL or a relative reference, as it is written.
pub(super) fn query_of(reference: &str) -> Option<&str> {
    reference.split('#').next()?.split_once('?').map(|(_, query)| query)
}

/// What a request names: `url` without its login, and with `query`. Only what a request line cannot hold is escaped.
pub(super) fn target(url: &Url, query: Option<&str>) -> String {
    const NOT_IN_PATH: &AsciiSet = &CONTROLS.add(b'|').add(b'^').add(b'`');
    const NOT_IN_QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');
    let path = utf8_percent_encode(url.path(), NOT_IN_PATH);
    let query = query.map(|query| format!("?{}", utf8_percent_encode(query, NOT_IN_QUERY))).unwrap_or_default();
    format!("{}://{}{path}{query}", url.scheme(), &url[Position::BeforeHost..Position::AfterPort])
}

pub(crate) fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_never_shown() {
        for (text, expected) in [
            ("https://me:secret@a.test/x?token=secret", "https://a.test/x"),
            ("https://me:se/cr@et@a.test/x", "https://a.test/x"),
            ("oci://me:secret@a.test/x@sha256:12", "oci://a.test/x@sha256:12"),
            ("oci://a.test/x@sha256:12", "oci://a.test/x@sha256:12"),
            ("@stable", "@stable"),
        ] {
            assert_eq!(shown(text), expected);
        }
    }

    #[test]
    fn a_repositorys_login_and_query_go_only_to_its_own_server() {
        let repository = parse("https://me:pw@a.test/charts?token=1").unwrap();
        for (reference, expected) in [
            ("web.tgz", "https://me:pw@a.test/charts/web.tgz?token=1"),
            ("../x/a b.tgz", "https://me:pw@a.test/x/a%20b.tgz?token=1"),
            ("//b.test/web.tgz", "https://b.test/web.tgz"),
            ("http://b.test/web.tgz?own=2", "http://b.test/web.tgz?own=2"),
        ] {
            assert_eq!(resolve(&repository, reference).unwrap().as_str(), expected);
        }
        assert!(resolve(&repository, "file:///etc/passwd").is_err());
    }

    #[test]
    fn a_server_is_its_scheme_host_and_port() {
        let same = |home, target| is_same_server(&parse(home).unwrap(), &parse(target).unwrap());
        assert!(same("https://a.test/x", "https://A.test:443/y") && same("http://a.test", "https://a.test"));
        assert!(!same("https://a.test", "http://a.test") && !same("https://a.test", "https://a.test:8443"));
        assert!(!same("https://a.test", "https://cdn.a.test"));
    }
}
