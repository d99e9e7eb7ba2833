//! From a record to the text that its object holds, within the 1 MiB that an object can.
//!
//! A record that is too large is stored whole in further objects, its parts. Its own object keeps what Helm needs: all
//! but the chart's files if that fits, and else a manifest that Helm refuses to act on.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::error::{Error, ErrorKind, Result};
use crate::record::{Content, Record, gzip, raw, with_annotation};
use crate::task::Task;

const ANNOTATION: &str = "release.rk/parts";
const FORMAT: u32 = 1;
const MOST_BYTES: usize = 1 << 20;
/// A new record leaves room for a longer description, and for Helm's compression when it rewrites the record.
const ROOM: usize = 32 << 10;
pub(super) const PART_BYTES: usize = 1_000_000;
const STAND_IN: &str = "\
# The manifest is too large for this record. `rk chart get manifest` prints it.
apiVersion: release.rk/v1
kind: ManifestThatOnlyRkCanRead
metadata: {name: manifest}
";

/// Where the parts are.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Index {
    version: u32,
    prefix: String,
    pub(super) count: usize,
    /// Whether the manifest is only in the parts.
    pub(super) has_manifest: bool,
}

impl Index {
    /// `None` for a content that is whole. The error says why the index cannot be read.
    pub(super) fn of(content: &Content) -> Option<Result<Self, &'static str>> {
        match serde_json::from_str::<Self>(content.metadata["annotations"][ANNOTATION].as_str()?) {
            Ok(index) if index.version == FORMAT => Some(Ok(index)),
            _ => Some(Err("a newer rk wrote it, so use that")),
        }
    }

    pub(super) fn name_of_part(&self, number: usize) -> String {
        format!("{}{number}", self.prefix)
    }
}

/// What is left out of the record's own object, each with those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Omission {
    Files,
    Manifest,
    Values,
}

pub(super) struct Encoded {
    pub(super) text: String,
    /// If the record has only now turned out to be too large.
    pub(super) split: Option<Split>,
}

pub(super) struct Split {
    /// What the text has in place of the record's content.
    pub(super) reduced: Arc<Content>,
    /// Each with its name.
    pub(super) parts: Vec<(String, Vec<u8>)>,
}

/// A record that is being encoded on a blocking thread, since a large chart takes longer than a request.
pub(super) struct Encoding {
    state: String,
    content: Arc<Content>,
    task: Task<Encoded>,
}

impl Encoding {
    pub(super) fn start(record: Record) -> Self {
        let (state, content) = (record.state(), Arc::clone(own_content(&record)));
        Self { state, content, task: Task::start(move || encode(&record)) }
    }

    /// Whether it gives the text of `record` as that is now.
    pub(super) fn is_of(&self, record: &Record) -> bool {
        Arc::ptr_eq(&self.content, own_content(record)) && self.state == record.state()
    }

    pub(super) async fn result(self) -> Result<Encoded> {
        self.task.result().await
    }
}

fn own_content(record: &Record) -> &Arc<Content> {
    record.reduced.as_ref().unwrap_or(&record.content)
}

fn encode(record: &Record) -> Result<Encoded> {
    let limit = if record.stored.is_some() { MOST_BYTES } else { MOST_BYTES - ROOM };
    if let Some(text) = record.encode(own_content(record), limit) {
        return Ok(Encoded { text, split: None });
    }
    let whole = gzip::compress(&record.content.to_json());
    // The sum in their names keeps the parts of two contents apart. It leaves out the gzip trailer.
    let mut sum = flate2::Crc::new();
    sum.update(&whole[..whole.len().saturating_sub(8)]);
    for omission in [Omission::Files, Omission::Manifest, Omission::Values] {
        let index = Index {
            version: FORMAT,
            prefix: format!("rk.part.v1.{}.v{}.{:08x}.", record.name, record.revision, sum.sum()),
            count: whole.len().div_ceil(PART_BYTES),
            has_manifest: omission > Omission::Files,
        };
        let reduced = reduced(&record.content, omission, &index);
        if let Some(text) = record.encode(&reduced, MOST_BYTES - ROOM) {
            let parts = whole.chunks(PART_BYTES).enumerate().map(|(at, part)| (index.name_of_part(at), part.into()));
            return Ok(Encoded { text, split: Some(Split { reduced: reduced.into(), parts: parts.collect() }) });
        }
    }
    Err(Error::new(ErrorKind::Chart, "the release's hooks and notes are larger than the 1 MiB that a record can hold")
        .hint("move large data out of the hooks, into an object of the release"))
}

fn reduced(content: &Content, omission: Omission, index: &Index) -> Content {
    let metadata = with_annotation(content.metadata.clone(), ANNOTATION, json!(index).to_string());
    let metadata_json = raw(rk_yaml::to_json(&metadata));
    let mut chart: BTreeMap<&str, &RawValue> = serde_json::from_str(content.chart.get()).unwrap_or_default();
    chart.insert("metadata", &metadata_json);
    let keeps_values = omission < Omission::Values;
    chart.retain(|key, _| !matches!(*key, "templates" | "files" | "schema") && (keeps_values || *key != "values"));
    Content {
        chart: raw(serde_json::to_string(&chart).unwrap_or_default()),
        config: if keeps_values { &content.config } else { RawValue::NULL }.to_owned(),
        manifest: if index.has_manifest { STAND_IN } else { &content.manifest }.into(),
        metadata,
    }
}
