//! Publishing a chart. The manifest has the very bytes that Helm would write, and so the same digest.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use http::Method;
use rk_chart::helm_json::{self, METADATA};
use rk_chart::{Chart, Maintainer, Metadata};
use serde_json::json;

use super::{CHART_LAYER, CONFIG, MANIFEST, PROVENANCE_LAYER, Reference, Session, is_reference};
use crate::digest::Digest;
use crate::json::text;
use crate::web::{Call, address};
use crate::{Access, Artifact, Client, Error, ErrorKind, Result, disk};

struct Blob<'a> {
    digest: Digest,
    media_type: &'static str,
    bytes: &'a [u8],
}

impl<'a> Blob<'a> {
    fn new(media_type: &'static str, bytes: &'a [u8]) -> Self {
        Self { digest: Digest::of(bytes), media_type, bytes }
    }

    fn descriptor(&self) -> String {
        format!(r#"{{"mediaType":"{}","digest":"{}","size":{}}}"#, self.media_type, self.digest, self.bytes.len())
    }
}

impl Client {
    /// Uploads an archive below `oci://HOST/PATH`, under the chart's name and version, with any `.prov` beside it.
    pub fn push(&self, file: &Path, remote: &str, access: &Access) -> Result<Artifact> {
        if !is_reference(remote) {
            let message = format!("cannot push to {:?}: the remote must start with oci://", address::shown(remote));
            return Err(Error::new(ErrorKind::Argument, message));
        }
        if file.is_dir() {
            return Err(Error::new(ErrorKind::Argument, "cannot push directory, must provide chart archive (.tgz)"));
        }
        let archive = disk::read(file, disk::ARCHIVE)?;
        let provenance = disk::read_optional(&file.with_added_extension("prov"), disk::DOCUMENT)?;
        let chart = Chart::from_archive(&file.to_string_lossy(), archive.as_slice())?;
        let (metadata, remote) = (chart.metadata(), remote.trim_end_matches('/'));
        let reference = Reference::parse(&format!("{remote}/{}:{}", metadata.name(), metadata.version()))?;

        let about = helm_json::encode(&metadata.to_json(), METADATA);
        let config = Blob::new(CONFIG, about.as_bytes());
        let mut layers = vec![Blob::new(CHART_LAYER, &archive)];
        layers.extend(provenance.as_deref().map(|bytes| Blob::new(PROVENANCE_LAYER, bytes)));
        layers.sort_by(|one, other| one.digest.cmp(&other.digest));
        let modified = file.metadata().and_then(|it| it.modified()).map_err(|cause| Error::io("read", file, cause))?;
        let manifest = format!(
            r#"{{"schemaVersion":2,"config":{},"layers":[{}],"annotations":{}}}"#,
            config.descriptor(),
            Vec::from_iter(layers.iter().map(Blob::descriptor)).join(","),
            rk_yaml::to_json(&json!(annotations(metadata, modified))),
        );

        let mut session = Session::about(self, &reference, "pull,push", access)?;
        let failed = |cause: Error| cause.context(format_args!("cannot push {reference}"));
        layers.iter().chain([&config]).try_for_each(|blob| upload(&mut session, &reference, blob)).map_err(failed)?;
        let url = session.url(&format!("{}/manifests/{}", reference.path, reference.stored_tag().unwrap_or_default()));
        let headers = &[("content-type", MANIFEST)];
        let body = manifest.as_bytes();
        session.expect(Call { method: Method::PUT, headers, body, ..Call::get(url) }).map_err(failed)?;
        Ok(Artifact { reference: reference.to_string(), digest: Digest::of(body).to_string() })
    }
}

fn upload(session: &mut Session, reference: &Reference, blob: &Blob) -> Result<()> {
    let known = session.url(&format!("{}/blobs/{}", reference.path, blob.digest));
    if session.send(Call { method: Method::HEAD, ..Call::get(known) })?.status.is_success() {
        return Ok(());
    }
    let uploads = session.url(&format!("{}/blobs/uploads/", reference.path));
    let opened = session.expect(Call { method: Method::POST, ..Call::get(uploads) })?;
    let nowhere = || Error::new(ErrorKind::Answer, "the registry did not say where to upload");
    let mut url = opened.link(opened.header("location").ok_or_else(nowhere)?)?;
    url.query_pairs_mut().append_pair("digest", &blob.digest.to_string());
    let headers = &[("content-type", "application/octet-stream")];
    session.expect(Call { method: Method::PUT, headers, body: blob.bytes, ..Call::get(url) }).map(drop)
}

fn annotations(metadata: &Metadata, modified: SystemTime) -> BTreeMap<String, String> {
    let about = metadata.to_json();
    let author = |it: &Maintainer| match it.email() {
        "" => it.name().to_owned(),
        email => format!("{} ({email})", it.name()),
    };
    let created = jiff::Zoned::try_from(modified).map(|time| time.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string());
    let standard = |(name, value): (&str, String)| {
        (!value.trim().is_empty()).then(|| (format!("org.opencontainers.image.{name}"), value))
    };
    let derived = [
        ("description", text(&about["description"])),
        ("url", text(&about["home"])),
        ("source", text(&about["sources"][0])),
        ("authors", Vec::from_iter(metadata.maintainers().iter().map(author)).join(", ")),
        ("created", created.unwrap_or_default().replace("+00:00", "Z")),
    ];
    let own = about["annotations"].as_object().into_iter().flatten().map(|(key, value)| (key.clone(), text(value)));
    // The chart's own annotations win, except over its name and version.
    let fixed = [("title", text(&about["name"])), ("version", text(&about["version"]))];
    derived.into_iter().filter_map(standard).chain(own).chain(fixed.into_iter().filter_map(standard)).collect()
}
