//! URLs, which may hold credentials.

use percent_encoding::percent_decode_str;
pub(crate) use rk_core::without_credentials as shown;
use url::{Position, Url};

use crate::{Error, ErrorKind, Result};

/// Reads a URL of any scheme but `oci`. Those other than `http` and `https` need a plugin.
pub(crate) fn parse(text: &str) -> Result<Url> {
    let refuse = |reason: &str| Error::new(ErrorKind::Argument, format!("cannot use {:?}: {reason}", shown(text)));
    match text.split_once("://").map(|(scheme, _)| scheme.trim_start().to_ascii_lowercase()).as_deref() {
        Some("oci") => Err(refuse("a registry has no index, so name its charts as oci://HOST/PATH/CHART")),
        Some(_) => Url::parse(text).map_err(|cause| refuse(&cause.to_string())),
        None => Err(refuse("a URL starts with https:// or http://")),
    }
}

pub(crate) fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Whether the login for `home` may go to `target`.
pub(crate) fn is_same_server(home: &Url, target: &Url) -> bool {
    if is_web(home) { rk_http::is_same_server(home, target) } else { server(home) == server(target) }
}

/// Unlike [`Url::origin`], this can be compared for a plugin's scheme too.
fn server(url: &Url) -> (&str, Option<&str>, Option<u16>) {
    (url.scheme(), url.host_str(), url.port())
}

/// Where the provenance file of an archive is.
pub(crate) fn of_provenance(archive: &Url) -> Url {
    let mut url = archive.clone();
    url.set_path(&format!("{}.prov", archive.path()));
    url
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
    if repository.query().is_some() && server(&url) == server(repository) {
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
    }

    #[test]
    fn a_plugins_url_keeps_its_form() {
        for (repository, index) in [
            ("s3://Bucket", "s3://Bucket/index.yaml"),
            (
                "git+ssh://git@a.test/shop@charts?ref=v1&sparse=0",
                "git+ssh://git@a.test/shop@charts/index.yaml?ref=v1&sparse=0",
            ),
            ("git+file:///srv/shop@?ref=main", "git+file:///srv/shop@/index.yaml?ref=main"),
        ] {
            assert_eq!(resolve(&parse(repository).unwrap(), "index.yaml").unwrap().as_str(), index);
        }
    }
}
