//! Keeps a Secret's values out of what a dry run prints, wherever they are repeated and whatever they were made of.

mod document;
mod masking;
mod sources;

use std::sync::Arc;

use rk_template::Draw;
use serde_json::Value;

use self::document::Holds;
use self::sources::Sources;
use crate::error::Result;
use crate::manifest::{self, Piece};
use crate::record::{Content, Hook, Record, raw};
use crate::render::Job;
use crate::spec::ShownSecrets;

/// Masks the record of a dry run. One that has nothing to do with a Secret stays as it is. It blocks.
pub(super) fn record(record: &mut Record, job: &Job, draws: &[Draw]) -> Result<()> {
    let omits_secrets = job.spec.secrets == ShownSecrets::Omitted;
    let content = Arc::clone(&record.content);
    let hooks = record.hooks.iter().map(|hook| Piece { path: hook.path(), text: hook.manifest() });
    let sources = Sources::of(job, manifest::pieces(&content.manifest).chain(hooks));
    let manifest = if omits_secrets { manifest::without_secrets(&content.manifest) } else { content.manifest.clone() };
    if omits_secrets {
        record.hooks.iter_mut().for_each(Hook::hide_if_secret);
    }
    if sources.is_empty() {
        record.content = Content { manifest, ..Content::clone(&content) }.into();
        return Ok(());
    }

    let (mut given, mut computed) = (record.values()?, record.computed_values()?);
    let texts =
        [content.chart.get(), content.config.get(), &manifest, record.notes(), &computed.to_string()].map(str::len);
    let longest = record.hooks.iter().map(|hook| hook.manifest().len()).chain(texts).max().unwrap_or(0);
    let mask = sources.into_mask(draws, &record.values_with_stand_ins()?, longest);

    let mut chart: Value = serde_json::from_str(content.chart.get()).unwrap_or_default();
    mask.chart(&mut chart);
    mask.values(&mut given);
    mask.values(&mut computed);
    let [chart, given] = [chart, given].map(|it| raw(rk_yaml::to_json(&it)));
    let mut metadata = content.metadata.clone();
    mask.metadata(&mut metadata);
    record.content = Content { chart, config: given, manifest: mask.stream(&manifest), metadata }.into();
    (record.inputs, record.masked_values) = (None, Some(computed.into()));
    record.info.notes = mask.prose(record.notes());
    for hook in &mut record.hooks {
        if let Some(masked) = mask.document(hook.manifest(), Holds::Other).0 {
            hook.set_manifest(masked);
        }
    }
    Ok(())
}

/// Masks what the templates wrote when some of it is not valid YAML. It blocks.
pub(super) fn unchecked_output(output: &str, job: &Job) -> String {
    let sources = Sources::of(job, manifest::pieces(output));
    if sources.is_empty() {
        output.to_owned()
    } else {
        sources.into_mask(&[], &Value::Null, output.len()).stream(output)
    }
}
