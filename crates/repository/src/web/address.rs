//! URLs, which may hold credentials.

use percent_encoding::percent_decode_str;
pub(crate) use rk_http::{is_same_server, without_credentials as shown};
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

pub(crate) fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
