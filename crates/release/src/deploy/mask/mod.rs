//! Keeps a Secret's values out of what a dry run prints, wherever they are repeated and whatever they were made of.

mod document;
mod sources;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_apply::redact::{MASK, Spellings};
use rk_template::Draw;
use rk_yaml::Segment;
use serde_json::Value;

use self::document::Cleared;
use self::sources::Sources;
use super::Job;
use crate::objects::{self, Piece};
use crate::record::{Content, raw};
use crate::{Record, Result};

const WITHHELD: &str = "# HIDDEN: this is not valid YAML and may be a Secret; --hide-secret=false prints it";

struct Mask {
    spellings: Spellings,
    /// The values that go into a Secret, also in an older state, such as the defaults that `--reuse-values` makes.
    paths: Vec<Vec<Segment>>,
    /// The templates that write a Secret.
    templates: Vec<String>,
}

/// Masks the record of a dry run. One that has nothing to do with a Secret stays as it is. It blocks.
pub(super) fn record(record: &mut Record, job: &Job, draws: &[Draw], omits_secrets: bool) -> Result<()> {
    let content = std::sync::Arc::clone(&record.content);
    let hooks = record.hooks.iter().map(|hook| Piece { path: hook.path(), text: hook.manifest() });
    let sources = Sources::of(job, objects::pieces(&content.manifest).chain(hooks));
    let manifest = if omits_secrets { objects::without_secrets(&content.manifest) } else { content.manifest.clone() };
    if omits_secrets {
        record.hooks.iter_mut().for_each(crate::Hook::hide_if_secret);
    }
    if sources.is_empty() {
        record.content =
            Content::new(content.chart.clone(), content.config.clone(), manifest, content.metadata.clone());
        return Ok(());
    }

    let (mut given, mut computed) = (record.values()?, record.computed_values()?);
    let texts =
        [content.chart.get(), content.config.get(), &manifest, record.notes(), &computed.to_string()].map(str::len);
    let longest = record.hooks.iter().map(|hook| hook.manifest().len()).chain(texts).max().unwrap_or(0);
    let mask = sources.into_mask(draws, &computed, longest);

    let mut chart: Value = serde_json::from_str(content.chart.get()).unwrap_or_default();
    mask.chart(&mut chart);
    mask.values(&mut given);
    mask.values(&mut computed);
    let [chart, given] = [chart, given].map(|it| raw(rk_yaml::to_json(&it)));
    record.content = Content::new(chart, given, mask.stream(&manifest), content.metadata.clone());
    (record.source, record.masked_values) = (None, Some(computed.into()));
    record.info.notes = mask.prose(record.notes());
    for hook in &mut record.hooks {
        if let Some(masked) = mask.document(hook.manifest(), false).0 {
            hook.set_manifest(masked);
        }
    }
    Ok(())
}

/// Masks what the templates wrote when some of it is not valid YAML. It blocks.
pub(super) fn unchecked_output(output: &str, job: &Job) -> String {
    let sources = Sources::of(job, objects::pieces(output));
    if sources.is_empty() {
        output.to_owned()
    } else {
        sources.into_mask(&[], &Value::Null, output.len()).stream(output)
    }
}

impl Mask {
    /// Every byte outside the documents that change stays as it is.
    fn stream(&self, stream: &str) -> String {
        let (mut masked, mut copied, mut was_secret) = (String::new(), 0, false);
        for piece in objects::pieces(stream).filter(|piece| !piece.text.is_empty()) {
            let shown;
            (shown, was_secret) = self.document(piece.text, was_secret && !piece.has_source());
            if let Some(shown) = shown {
                let start = piece.text.as_ptr().addr() - stream.as_ptr().addr();
                masked.extend([&stream[copied..start], &shown]);
                copied = start + piece.text.len();
            }
        }
        masked + &stream[copied..]
    }

    /// The text to show if that is another, and whether it is a Secret's.
    fn document(&self, text: &str, follows_secret: bool) -> (Option<String>, bool) {
        let (cleared, taken) = document::clear(text, follows_secret);
        let is_secret = !taken.is_empty() || matches!(cleared, Cleared::Withheld);
        let ending = &text[text.trim_end_matches('\n').len()..];
        let shown = match cleared {
            Cleared::Withheld => format!("{WITHHELD}{ending}"),
            Cleared::Broken => self.spellings.masked(text),
            Cleared::Parsed(objects) => {
                let masked: Vec<_> = objects.iter().map(|object| self.object(object.clone())).collect();
                if is_secret || masked != objects {
                    // Written anew, since `***` needs quotes, and a value may be folded or hide behind an anchor.
                    let documents = Vec::from_iter(masked.iter().map(rk_yaml::to_yaml)).join("---\n");
                    format!("{}{ending}", documents.trim_end_matches('\n'))
                } else {
                    text.split_inclusive('\n').map(|line| self.comment(line)).collect()
                }
            }
        };
        ((shown != text).then_some(shown), is_secret)
    }

    fn comment(&self, line: &str) -> String {
        match line.split_once('#') {
            Some((code, comment)) => format!("{code}#{}", self.spellings.masked(comment)),
            None => line.to_owned(),
        }
    }

    /// What an object is called stays, since anyone who can list it sees that.
    fn object(&self, mut object: Value) -> Value {
        const IDENTITY: [&str; 4] = ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"];
        let identity = IDENTITY.map(|field| object.pointer(field).cloned());
        self.tree(&mut object, false);
        for (field, original) in IDENTITY.into_iter().zip(identity) {
            if let Some((masked, original)) = object.pointer_mut(field).zip(original) {
                *masked = original;
            }
        }
        object
    }

    fn values(&self, values: &mut Value) {
        for path in &self.paths {
            let found = path.iter().try_fold(&mut *values, |value, step| match step {
                Segment::Key(key) => value.get_mut(key),
                Segment::Index(index) => value.get_mut(index),
            });
            if let Some(value) = found.filter(|value| !value.is_null() && **value != "") {
                *value = MASK.into();
            }
        }
        self.tree(values, true);
    }

    /// In an object, a small number that equals a Secret's value is far more often a count than a copy.
    fn tree(&self, value: &mut Value, masks_small_numbers: bool) {
        match value {
            Value::String(text) if self.spellings.is_value(text) => *text = MASK.into(),
            Value::String(text) => *text = self.spellings.masked(text),
            Value::Number(_) => {
                let digits = rk_yaml::to_json(value);
                if self.spellings.is_value(&digits) && (masks_small_numbers || self.spellings.masked(&digits) == MASK) {
                    *value = MASK.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.tree(item, masks_small_numbers)),
            Value::Object(fields) => {
                // YAML reads an unquoted password in braces as a key without a value.
                let before = fields.len();
                fields.retain(|key, value| !value.is_null() || !self.spellings.is_value(key));
                if fields.len() < before {
                    fields.insert(MASK.into(), Value::Null);
                }
                fields.values_mut().for_each(|value| self.tree(value, masks_small_numbers));
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// A value that is too short to be looked for is masked where it stands as a word.
    fn prose(&self, text: &str) -> String {
        let is_separator = |it: char| !it.is_alphanumeric();
        let mask_word = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            if self.spellings.is_value(word) { format!("{MASK}{}", &piece[word.len()..]) } else { piece.to_owned() }
        };
        self.spellings.masked(text).split_inclusive(is_separator).map(mask_word).collect()
    }

    /// The copy of the chart in a record, whose files are in base64.
    fn chart(&self, chart: &mut Value) {
        let Value::Object(fields) = chart else { return };
        for (field, value) in fields {
            match (field.as_str(), value) {
                ("values", values) => self.values(values),
                ("schema", schema) => self.file(schema),
                ("templates" | "files", Value::Array(files)) => {
                    for file in files {
                        let is_it = |path: &String| path.split_once('/').is_some_and(|(_, name)| file["name"] == name);
                        if self.templates.iter().any(is_it) {
                            file["data"] = STANDARD.encode(MASK).into();
                        } else {
                            self.file(&mut file["data"]);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn file(&self, data: &mut Value) {
        let Value::String(encoded) = data else { return };
        let content = STANDARD.decode(&encoded).unwrap_or_default();
        let text = String::from_utf8_lossy(&content);
        let masked = if self.spellings.is_value(encoded) { MASK.into() } else { self.spellings.masked(&text) };
        if masked != text {
            *encoded = STANDARD.encode(masked);
        }
    }
}
