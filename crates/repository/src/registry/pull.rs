//! From a reference to the archive of a chart or a plugin.

use rk_chart::Package;
use rk_template::Version;
use serde_json::Value as Json;

use super::reference::is_tag;
use super::{CHART_LAYER, CONFIG, PROVENANCE_LAYER, Reference, Session};
use crate::digest::Digest;
use crate::index::parse_range;
use crate::json::{items, text};
use crate::web::Call;
use crate::{Access, Archive, Artifact, Client, Error, ErrorKind, Event, Result, Wanted, limits};

const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
                        application/vnd.docker.distribution.manifest.v2+json";
/// What Helm wrote before 3.7.
const OLD_CHART_LAYER: &str = "application/tar+gzip";
const PLUGIN: &str = "application/vnd.helm.plugin.v1+json";
const MOST_MANIFESTS_IN_INDEX: usize = 32;

impl Client {
    /// The archive, and the digest of its manifest.
    pub(crate) fn pull(&self, wanted: &Wanted) -> Result<(Archive, Digest)> {
        let reference = Reference::parse(&wanted.reference)?;
        let doing = format!("cannot pull {reference}");
        let mut puller = Puller { session: Session::about(self, &reference, "pull", &wanted.access)?, reference };
        self.pull_with(&mut puller, wanted).map_err(|cause| cause.context(doing))
    }

    /// The archive of a plugin, with its provenance file if it has one.
    pub(crate) fn pull_plugin(&self, wanted: &Wanted) -> Result<Archive> {
        let reference = Reference::parse(&wanted.reference)?;
        let doing = format!("failed to pull plugin from {reference}");
        let mut puller = Puller { session: Session::about(self, &reference, "pull", &wanted.access)?, reference };
        let (archive, digest) = puller.plugin(wanted).map_err(|cause| cause.context(doing))?;
        self.tell(Event::PulledPlugin(&Artifact {
            reference: puller.reference.to_string(),
            digest: digest.to_string(),
        }));
        Ok(archive)
    }

    /// The versions that a chart's tags spell, the newest first.
    pub(crate) fn tags(&self, reference: Reference, access: &Access) -> Result<Vec<Version>> {
        let doing = format!("could not retrieve list of tags for repository {reference}");
        let mut puller = Puller { session: Session::about(self, &reference, "pull", access)?, reference };
        puller.versions().map_err(|cause| cause.context(doing))
    }

    fn pull_with(&self, puller: &mut Puller, wanted: &Wanted) -> Result<(Archive, Digest)> {
        puller.choose_tag(wanted)?;
        let (manifest, digest) = puller.find_manifest("chart", CONFIG)?;
        let layer = |kind: &str| items(&manifest["layers"]).iter().find(|layer| layer["mediaType"] == kind);
        let Some(chart) = layer(CHART_LAYER).or(layer(OLD_CHART_LAYER)) else {
            return Err(Error::new(ErrorKind::Answer, format!("its manifest has no layer of type {CHART_LAYER}")));
        };
        let bytes = match self.recall(&digest_in(chart)?) {
            Some(bytes) => bytes,
            None => puller.blob(chart, limits::ARCHIVE_BYTES).inspect(|bytes| self.remember(bytes))?,
        };
        let reference = puller.reference.clone();
        let name = match &reference.digest {
            Some(digest) => format!("{}@sha256-{}.tgz", reference.path, digest.hex()),
            None => format!("{}-{}.tgz", reference.path, reference.tag.as_deref().unwrap_or_default()),
        };
        let mut archive = Archive::new(&name, bytes);
        if wanted.checks.need_provenance() {
            let provenance = layer(PROVENANCE_LAYER).map(|it| puller.blob(it, limits::DOCUMENT_BYTES)).transpose()?;
            let absent = || Error::new(ErrorKind::Signature, "it was pushed without provenance");
            // A tag must be the version that was signed, or a registry could pass an old release off as a new one.
            let signed_as = match (&reference.tag, &wanted.checks.keyring) {
                (Some(tag), _) => format!("{}-{}.tgz", reference.name(), tag.replace('_', "+")),
                (None, Some(_)) => Package::new(&archive.load()?).file_name(),
                (None, None) => String::new(),
            };
            let names = (&*reference.to_string(), &*signed_as);
            archive = archive.attested(self, &wanted.checks, names, provenance.ok_or_else(absent))?;
        }
        self.tell(Event::Pulled(&Artifact { reference: reference.to_string(), digest: digest.to_string() }));
        Ok((archive, digest))
    }
}

struct Puller<'c> {
    session: Session<'c>,
    reference: Reference,
}

impl Puller<'_> {
    /// A plugin's layers are told apart by their titles, which are the names of files.
    fn plugin(&mut self, wanted: &Wanted) -> Result<(Archive, Digest)> {
        self.choose_tag(wanted)?;
        let (manifest, digest) = self.find_manifest("plugin", PLUGIN)?;
        let (layers, start) = (items(&manifest["layers"]), format!("{}-", self.reference.name()));
        let title = |layer: &Json| text(&layer["annotations"]["org.opencontainers.image.title"]);
        let find = |end: &str| layers.iter().find(|it| title(it).starts_with(&start) && title(it).ends_with(end));
        let absent = || Error::new(ErrorKind::Answer, format!("its manifest has no layer titled {start}VERSION.tgz"));
        let layer = find(".tgz").ok_or_else(absent)?;
        let archive = Archive::new(&title(layer), self.blob(layer, limits::PLUGIN_BYTES)?);
        let provenance = find(".tgz.prov").map(|layer| self.blob(layer, limits::DOCUMENT_BYTES)).transpose()?;
        Ok((Archive { provenance, ..archive }, digest))
    }

    /// After this, the reference has a tag or a digest.
    fn choose_tag(&mut self, wanted: &Wanted) -> Result<()> {
        let version = wanted.version.as_str();
        match self.reference.stored_tag() {
            Some(tag) if version.is_empty() || version.replace('+', "_") == tag => {}
            Some(tag) => {
                let message = format!("chart reference and version mismatch: {version} is not {tag}");
                return Err(Error::new(ErrorKind::Argument, message));
            }
            None if version.parse::<Version>().is_ok() && is_tag(version) => self.reference.tag = Some(version.into()),
            None if self.reference.digest.is_some() => {}
            None => {
                let range = Some(wanted.range()).filter(|range| !range.is_empty()).unwrap_or("*");
                let (constraint, versions) = (parse_range(range)?, self.versions()?);
                let Some(found) = versions.iter().find(|version| constraint.matches(version)) else {
                    let newest =
                        versions.first().map_or("no tag is a version".into(), |it| format!("the newest is {it}"));
                    return Err(Error::new(
                        ErrorKind::NotFound,
                        format!("it has no version matching {range}; {newest}"),
                    ));
                };
                self.reference.tag = Some(found.to_string());
            }
        }
        Ok(())
    }

    fn versions(&mut self) -> Result<Vec<Version>> {
        let mut versions = Vec::new();
        let mut url = self.session.url(&format!("{}/tags/list", self.reference.path));
        for _ in 0..limits::TAG_PAGES {
            let answer = self.session.expect(Call::get(url))?;
            let tags = items(&parse(&answer.body, "list of tags")?["tags"]).iter().map(text).collect::<Vec<_>>();
            versions.extend(tags.iter().filter_map(|tag| Version::parse_strict(&tag.replace('_', "+")).ok()));
            let Some((next, _)) = answer.header("link").and_then(|link| link.strip_prefix('<')?.split_once('>')) else {
                versions.sort_by(|one, other| other.cmp(one));
                return Ok(versions);
            };
            url = answer.link(next)?;
        }
        Err(Error::new(ErrorKind::Limit, format!("its tags fill more than the limit of {} pages", limits::TAG_PAGES)))
    }

    /// The digest is that of what the reference names, which may be an index with the wanted manifest in it.
    fn find_manifest(&mut self, what: &str, kind: &str) -> Result<(Json, Digest)> {
        let (mut manifest, digest) = match (self.reference.digest.clone(), self.reference.stored_tag()) {
            (Some(pinned), tag) => {
                // The digest decides. A tag beside it may be gone, but may not say something else.
                if let Some((_, tagged)) = tag.and_then(|tag| self.manifest(&tag).ok()).filter(|it| it.1 != pinned) {
                    let message = format!("chart reference digest mismatch: {tagged} is not {pinned}");
                    return Err(Error::new(ErrorKind::Argument, message));
                }
                self.manifest(&pinned.to_string())?
            }
            (None, tag) => self.manifest(&tag.unwrap_or_default())?,
        };
        let fits = |manifest: &Json| manifest["config"]["mediaType"] == kind || manifest["artifactType"] == kind;
        for member in items(&manifest["manifests"].clone()).iter().take(MOST_MANIFESTS_IN_INDEX) {
            if !fits(&manifest) {
                manifest = self.manifest(&digest_in(member)?.to_string())?.0;
            }
        }
        if !fits(&manifest) {
            return Err(Error::new(ErrorKind::Answer, format!("it is not a {what}: it has no config of type {kind}")));
        }
        Ok((manifest, digest))
    }

    fn manifest(&mut self, tag_or_digest: &str) -> Result<(Json, Digest)> {
        let url = self.session.url(&format!("{}/manifests/{tag_or_digest}", self.reference.path));
        let answer = self.session.expect(Call { headers: &[("accept", ACCEPTED)], ..Call::get(url) })?;
        let announced =
            if tag_or_digest.contains(':') { Some(tag_or_digest) } else { answer.header("docker-content-digest") };
        announced.and_then(Digest::parse).map_or(Ok(()), |digest| digest.check(&answer.body, "its manifest"))?;
        Ok((parse(&answer.body, "manifest")?, Digest::of(&answer.body)))
    }

    fn blob(&mut self, layer: &Json, limit: u64) -> Result<Vec<u8>> {
        let digest = digest_in(layer)?;
        let url = self.session.url(&format!("{}/blobs/{digest}", self.reference.path));
        let bytes = self.session.expect(Call { limit, ..Call::get(url) })?.body;
        digest.check(&bytes, "its layer").map(|()| bytes)
    }
}

fn parse(bytes: &[u8], what: &str) -> Result<Json> {
    serde_json::from_slice(bytes)
        .map_err(|cause| Error::new(ErrorKind::Answer, format!("its {what} is broken: {cause}")))
}

fn digest_in(descriptor: &Json) -> Result<Digest> {
    let unusable = || Error::new(ErrorKind::Answer, "its manifest has a digest that is not a SHA-256 sum");
    Digest::parse(&text(&descriptor["digest"])).ok_or_else(unusable)
}
