//! From the name of a chart to its archive.

use url::Url;

use crate::archive::check_whole;
use crate::digest::Digest;
use crate::index::{Entry, Index, Scope};
use crate::repository::not_a_repository;
use crate::wanted::Checks;
use crate::web::address;
use crate::{Access, Archive, Client, Error, ErrorKind, Repository, Result, Wanted, limits, registry};

impl Client {
    /// Gets a chart from the cache, or else downloads it.
    pub fn fetch(&self, wanted: &Wanted) -> Result<Archive> {
        if !wanted.repository.is_empty() {
            self.fetch_by_index(wanted)
        } else if registry::is_reference(&wanted.reference) {
            self.pull(wanted).map(|(archive, _)| archive)
        } else if wanted.reference.contains("://") {
            self.fetch_url(wanted)
        } else {
            self.fetch_listed(wanted)
        }
    }

    fn fetch_listed(&self, wanted: &Wanted) -> Result<Archive> {
        let Some((name, chart)) = wanted.reference.split_once('/') else {
            let form = "non-absolute URLs should be in form of repo_name/path_to_chart";
            return Err(Error::new(ErrorKind::Argument, format!("{form}, got: {}", wanted.reference)));
        };
        let repository = self.repositories()?.into_iter().find(|repository| repository.name == name);
        let mut repository =
            repository.ok_or_else(|| Error::new(ErrorKind::UnknownRepository, format!("repo {name} not found")))?;
        repository.access = wanted.access.over(&repository.access);
        let index = self.cached_index(&repository, Scope::Only(&[chart]))?;
        let absent = |what| Error::new(ErrorKind::StaleIndex, format!("{what} not found in {name} index"));
        let matching = |range: &str| format!("matching {range}");
        self.fetch_entry(&repository, find(&index, chart, wanted.range(), matching, absent)?, &wanted.checks)
    }

    fn fetch_by_index(&self, wanted: &Wanted) -> Result<Archive> {
        // This needs no list of repositories, so a broken one does not stop it.
        let listed = self.repositories().unwrap_or_default();
        let saved = listed.into_iter().find(|it| address::are_same(&it.url, &wanted.repository));
        let access = wanted.access.over(&saved.map(|it| it.access).unwrap_or_default());
        let repository = Repository { access, ..Repository::unlisted(&wanted.repository) };
        let downloaded = self.download_index(&repository).map_err(|it| it.context(not_a_repository(&repository)))?;
        let absent = |what| Error::new(ErrorKind::NotFound, format!("{what} not found in {repository} repository"));
        let version = |range: &str| format!("version {range:?}");
        let entry = find(&downloaded.index, &wanted.reference, wanted.range(), version, absent)?;
        self.fetch_entry(&repository, entry, &wanted.checks)
    }

    /// A URL gets the settings of the repository whose index has it.
    fn fetch_url(&self, wanted: &Wanted) -> Result<Archive> {
        let url = address::parse(&wanted.reference)?;
        let owns = |repository: &Repository| {
            let (home, index) =
                (address::parse(&repository.url).ok()?, self.cached_index(repository, Scope::All).ok()?);
            let mut urls = index.charts.values().flatten().flat_map(|entry| &entry.urls);
            urls.any(|it| address::resolve(&home, it).is_ok_and(|it| it == url)).then_some(home)
        };
        let mut candidates = self.repositories()?.into_iter().filter(|it| it.access != Access::new());
        let (home, access) = match candidates.find_map(|repository| Some((owns(&repository)?, repository.access))) {
            Some((home, saved)) if !wanted.access.has_login() => (home, wanted.access.over(&saved)),
            Some((_, saved)) => (url.clone(), wanted.access.over(&saved)),
            None => (url.clone(), wanted.access.clone()),
        };
        self.download(&url, &home, &access, None, &wanted.checks)
    }

    pub(crate) fn fetch_entry(&self, repository: &Repository, entry: &Entry, checks: &Checks) -> Result<Archive> {
        let chart = format!("chart {:?} version {:?}", entry.name, entry.version.original());
        let unlocated = || Error::new(ErrorKind::NotFound, format!("{chart} has no downloadable URLs"));
        let (location, home) = (entry.urls.first().ok_or_else(unlocated)?, address::parse(&repository.url)?);
        // The helm-git plugin packs a chart anew for each request, so its index never has the archive's digest.
        let is_packed_anew = home.scheme().starts_with("git+");
        let announced = if self.skips_digest_check || is_packed_anew { "" } else { &entry.digest };
        let digest = Digest::parse(announced);
        if digest.is_none() && !announced.is_empty() {
            self.warn(format!("{chart} cannot be checked: its digest in the index is not a SHA-256 sum"));
        }
        if !registry::is_reference(location) {
            let url = address::resolve(&home, location)?;
            return self.download(&url, &home, &repository.access, digest.as_ref(), checks);
        }

        let mut access = repository.access.clone();
        let as_web = address::parse(&location.replacen("oci", if access.plain_http { "http" } else { "https" }, 1));
        if !access.pass_credentials && !as_web.is_ok_and(|registry| address::is_same_server(&home, &registry)) {
            access = access.login("", "");
        }
        let is_pinned = location.rsplit('/').next().is_some_and(|last| last.contains([':', '@']));
        let version = if is_pinned { "" } else { entry.version.original() };
        let (archive, manifest) = self.pull(&Wanted::new(location).version(version).access(access).checks(checks))?;
        // An index may give the digest of the archive or that of the manifest.
        let announced = digest.filter(|digest| *digest != manifest);
        announced.map_or(Ok(()), |digest| digest.check(&archive.bytes, location)).map(|()| archive)
    }

    /// `home` is where the login of `access` belongs.
    fn download(
        &self,
        url: &Url,
        home: &Url,
        access: &Access,
        digest: Option<&Digest>,
        checks: &Checks,
    ) -> Result<Archive> {
        let name = address::shown(url.as_str());
        let may_know = access.pass_credentials || address::is_same_server(home, url);
        let access = if may_know { access.clone() } else { access.clone().login("", "") };
        let get = |url: &Url, limit| {
            self.get(url, &access, &[("accept", "application/gzip,application/octet-stream")], limit)
        };
        let bytes = match digest.and_then(|digest| self.recall(digest)) {
            Some(bytes) => bytes,
            None => {
                let bytes = get(url, limits::ARCHIVE_BYTES)?;
                digest.map_or_else(|| check_whole(&bytes, &name), |digest| digest.check(&bytes, &name))?;
                self.remember(&bytes);
                bytes
            }
        };
        let archive = Archive::new(&address::decoded(url.path()), bytes);
        if !checks.need_provenance() {
            return Ok(archive);
        }
        let (signed_as, fetched) =
            (archive.file_name.clone(), get(&address::of_provenance(url), limits::DOCUMENT_BYTES));
        archive.attested(self, checks, (&name, &signed_as), fetched)
    }
}

/// `absent` gets the words for what is missing. Programs match on Helm's, which has two ways to word a range.
fn find<'i>(
    index: &'i Index,
    chart: &str,
    range: &str,
    worded: fn(&str) -> String,
    absent: impl Fn(String) -> Error,
) -> Result<&'i Entry> {
    index.find(chart, range)?.ok_or_else(|| {
        let matching = if range.is_empty() { String::new() } else { format!(" {}", worded(range)) };
        let error = absent(format!("chart {:?}{matching}", address::shown(chart)));
        match index.versions(chart).first() {
            Some(newest) => {
                Error::new(error.kind(), format!("{error}; its newest version is {}", newest.version.original()))
            }
            None => error,
        }
    })
}
