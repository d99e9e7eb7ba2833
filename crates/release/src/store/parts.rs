//! Records that are too large for one object.
//!
//! The whole content goes into further objects. The record's own keeps what Helm needs: all but the chart's files if
//! that fits, and else a manifest that Helm refuses to act on.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Driver, Store};
use crate::record::{Content, MOST_UNPACKED_BYTES, gunzip, raw, with_annotation};
use crate::{Error, ErrorKind, MANAGER, Record, Result, blocking};

const ANNOTATION: &str = "release.rk/parts";
const FORMAT: u32 = 1;
const MOST_BYTES: usize = 1 << 20;
/// A new record leaves room for a longer description, and for Helm's compression when it rewrites the record.
const ROOM: usize = 32 << 10;
const PART_BYTES: usize = 1_000_000;
const STAND_IN: &str = "\
# The manifest is too large for this record. `rk chart get manifest` prints it.
apiVersion: release.rk/v1
kind: ManifestThatOnlyRkCanRead
metadata: {name: manifest}
";

/// Where the parts are.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    version: u32,
    /// Each part's name is this and its number, from 0.
    prefix: String,
    count: usize,
    has_manifest: bool,
}

/// What is left out of the record's own object, each with those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Omission {
    Files,
    Manifest,
    Values,
}

/// The record's text, after reducing it if need be; and then the parts to store.
pub(super) fn fit(record: &mut Record) -> Result<(String, Vec<Vec<u8>>)> {
    let text = record.encode();
    let is_new = record.object["uid"].is_null();
    if text.len() <= MOST_BYTES - if is_new { ROOM } else { 0 } {
        return Ok((text, Vec::new()));
    }
    let whole = record.content.gzipped();
    let mut sum = flate2::Crc::new();
    sum.update(&whole[..whole.len() - 8]);
    let prefix = format!("rk.part.v1.{}.v{}.{:08x}.", record.name, record.revision, sum.sum());
    for omission in [Omission::Files, Omission::Manifest, Omission::Values] {
        let (prefix, count, has_manifest) =
            (prefix.clone(), whole.len().div_ceil(PART_BYTES), omission > Omission::Files);
        let index = Index { version: FORMAT, prefix, count, has_manifest };
        record.reduced = Some(reduced(&record.content, omission, &index));
        let text = record.encode();
        if text.len() <= MOST_BYTES - ROOM {
            return Ok((text, whole.chunks(PART_BYTES).map(Into::into).collect()));
        }
    }
    Err(Error::new(ErrorKind::Chart, "the release's hooks and notes are larger than the 1 MiB that a record can hold")
        .hint("move large data out of the hooks, into an object of the release"))
}

fn reduced(content: &Content, omission: Omission, index: &Index) -> Arc<Content> {
    let metadata = with_annotation(content.metadata.clone(), ANNOTATION, json!(index).to_string());
    let metadata_json = raw(rk_yaml::to_json(&metadata));
    let mut chart: BTreeMap<&str, &RawValue> = serde_json::from_str(content.chart.get()).unwrap_or_default();
    chart.insert("metadata", &metadata_json);
    let keeps_values = omission < Omission::Values;
    chart.retain(|key, _| !matches!(*key, "templates" | "files" | "schema") && (keeps_values || *key != "values"));
    let config = if keeps_values { &content.config } else { RawValue::NULL };
    let manifest = if index.has_manifest { STAND_IN } else { &content.manifest };
    Content::new(raw(serde_json::to_string(&chart).unwrap_or_default()), config.to_owned(), manifest.into(), metadata)
}

fn index_of(content: &Content) -> Option<Result<Index, String>> {
    let index = serde_json::from_str::<Index>(content.metadata["annotations"][ANNOTATION].as_str()?).ok();
    Some(index.filter(|index| index.version == FORMAT).ok_or_else(|| "a newer rk wrote it, so use that".to_owned()))
}

impl Store {
    fn part_field(&self) -> &'static str {
        if self.driver == Driver::Secret { "data" } else { "binaryData" }
    }

    /// The record owns its parts, so that they go with it when Helm deletes it.
    pub(super) async fn create_parts(&self, record: &Record, parts: Vec<Vec<u8>>) -> Result<()> {
        let Some(Ok(index)) = record.reduced.as_deref().and_then(index_of) else { return Ok(()) };
        let kind = self.driver.kind();
        let owner =
            json!({"apiVersion": "v1", "kind": kind, "name": record.object["name"], "uid": record.object["uid"]});
        let labels = json!({"owner": "rk", "name": record.name, "version": record.revision.to_string()});
        for (number, part) in parts.into_iter().enumerate() {
            let metadata =
                json!({"name": format!("{}{number}", index.prefix), "labels": labels, "ownerReferences": [owner]});
            let mut object = json!({"apiVersion": "v1", "kind": kind, "metadata": metadata});
            object[self.part_field()]["part"] = STANDARD.encode(part).into();
            let mut stored = self.objects.create(&object, MANAGER).await;
            // It was left by an earlier release of this name, whose record it would follow.
            if stored.as_ref().is_err_and(|error| error.kind() == rk_apply::ErrorKind::AlreadyExists) {
                stored = self.objects.replace(&object, MANAGER).await;
            }
            stored.map_err(|error| Error::from(error).during("cannot store a part of the release"))?;
        }
        Ok(())
    }

    /// Brings back what the record's own object lacks. The chart's files are fetched only if they are `wanted`, and
    /// nothing fails for want of them, since nothing is rendered from them.
    pub(crate) async fn restore(&self, record: &mut Record, wants_files: bool) -> Result<()> {
        let Some(index) = index_of(&record.content) else { return Ok(()) };
        let corrupt = |why: String| match super::Head::of(record.object.clone()) {
            Some(head) => head.corrupt(self.driver, &why),
            None => Error::new(ErrorKind::Corrupt, why),
        };
        let index = index.map_err(corrupt)?;
        if !index.has_manifest && !wants_files {
            return Ok(());
        }
        match self.read_parts(&index).await? {
            Ok(whole) => record.reduced = Some(std::mem::replace(&mut record.content, whole)),
            Err(why) if index.has_manifest => return Err(corrupt(why)),
            Err(_) => {}
        }
        Ok(())
    }

    async fn read_parts(&self, index: &Index) -> Result<Result<Arc<Content>, String>> {
        let mut packed = Vec::new();
        for number in 0..index.count.min(MOST_UNPACKED_BYTES as usize / PART_BYTES) {
            let name = format!("{}{number}", index.prefix);
            let object: Value = self.objects.get(&name).await?.unwrap_or_default();
            let part = object[self.part_field()]["part"].as_str();
            if part.is_none_or(|part| STANDARD.decode_vec(part, &mut packed).is_err()) {
                return Ok(Err(format!("its part {name} is missing")));
            }
        }
        blocking(move || Ok(gunzip(&packed).and_then(|json| Content::from_json(&json)))).await
    }
}
