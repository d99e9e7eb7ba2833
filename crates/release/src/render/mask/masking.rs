//! Takes known values out of documents, values, notes and chart files.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::redact::Spellings;
use rk_core::{MASK, Segment};
use serde_json::Value;

use super::document::{self, Cleared, Holds};
use crate::manifest;

const WITHHELD: &str = "# HIDDEN: this is not valid YAML and may be a Secret";

pub(super) struct Mask {
    pub(super) spellings: Spellings,
    /// The values that go into a Secret, also in an older state, such as the defaults that reusing all values makes.
    pub(super) paths: Vec<Vec<Segment>>,
    /// The templates that write a Secret.
    pub(super) templates: Vec<String>,
}

/// What becomes of a small number that equals a Secret's value. In an object it is far more often a count than a copy.
#[derive(Clone, Copy, PartialEq)]
enum SmallNumbers {
    Masked,
    Shown,
}

impl Mask {
    /// Every byte outside the documents that change stays as it is.
    pub(super) fn stream(&self, stream: &str) -> String {
        let (mut masked, mut copied, mut previous) = (String::new(), 0, Holds::Other);
        for piece in manifest::pieces(stream).filter(|piece| !piece.text.is_empty()) {
            let shown;
            (shown, previous) = self.document(piece.text, if piece.has_source() { Holds::Other } else { previous });
            if let Some(shown) = shown {
                let start = piece.text.as_ptr().addr() - stream.as_ptr().addr();
                masked.extend([&stream[copied..start], &shown]);
                copied = start + piece.text.len();
            }
        }
        masked + &stream[copied..]
    }

    /// The text to show if that is another, and what it holds.
    pub(super) fn document(&self, text: &str, previous: Holds) -> (Option<String>, Holds) {
        let (cleared, taken) = document::clear(text, previous);
        let holds = cleared.holds(&taken);
        let ending = &text[text.trim_end_matches('\n').len()..];
        let shown = match cleared {
            Cleared::Withheld => format!("{WITHHELD}{ending}"),
            Cleared::Broken => self.spellings.masked(text),
            Cleared::Parsed(objects) => {
                let masked: Vec<_> = objects.iter().map(|object| self.object(object.clone())).collect();
                if holds == Holds::Secret || masked != objects {
                    // Written anew, since `***` needs quotes, and a value may be folded or hide behind an anchor.
                    let documents = Vec::from_iter(masked.iter().map(rk_yaml::to_yaml)).join("---\n");
                    format!("{}{ending}", documents.trim_end_matches('\n'))
                } else {
                    text.split_inclusive('\n').map(|line| self.comment(line)).collect()
                }
            }
        };
        ((shown != text).then_some(shown), holds)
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
        self.tree(&mut object, SmallNumbers::Shown);
        for (field, original) in IDENTITY.into_iter().zip(identity) {
            if let Some((masked, original)) = object.pointer_mut(field).zip(original) {
                *masked = original;
            }
        }
        object
    }

    pub(super) fn values(&self, values: &mut Value) {
        for path in &self.paths {
            let found = path.iter().try_fold(&mut *values, |value, step| match step {
                Segment::Key(key) => value.get_mut(key),
                Segment::Index(index) => value.get_mut(index),
            });
            if let Some(value) = found.filter(|value| !value.is_null() && **value != "") {
                *value = MASK.into();
            }
        }
        self.tree(values, SmallNumbers::Masked);
    }

    fn tree(&self, value: &mut Value, small: SmallNumbers) {
        match value {
            Value::String(text) if self.spellings.is_value(text) => *text = MASK.into(),
            Value::String(text) => *text = self.spellings.masked(text),
            Value::Number(_) => {
                let digits = rk_yaml::to_json(value);
                if self.spellings.is_value(&digits)
                    && (small == SmallNumbers::Masked || self.spellings.masked(&digits) == MASK)
                {
                    *value = MASK.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.tree(item, small)),
            Value::Object(fields) => {
                // YAML reads an unquoted password in braces as a key without a value.
                let before = fields.len();
                fields.retain(|key, value| !value.is_null() || !self.spellings.is_value(key));
                if fields.len() < before {
                    fields.insert(MASK.into(), Value::Null);
                }
                fields.values_mut().for_each(|value| self.tree(value, small));
            }
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// A value that is too short to be looked for is masked where it stands as a word.
    pub(super) fn prose(&self, text: &str) -> String {
        let is_separator = |it: char| !it.is_alphanumeric();
        let mask_word = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            if self.spellings.is_value(word) { format!("{MASK}{}", &piece[word.len()..]) } else { piece.to_owned() }
        };
        self.spellings.masked(text).split_inclusive(is_separator).map(mask_word).collect()
    }

    /// The copy of the chart in a record, whose files are in base64.
    pub(super) fn chart(&self, chart: &mut Value) {
        let Value::Object(fields) = chart else { return };
        for (field, value) in fields {
            match (field.as_str(), value) {
                ("values", values) => self.values(values),
                ("metadata", metadata) => self.metadata(metadata),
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

    /// rk's own annotations hold the values that stand in for shared subcharts.
    pub(super) fn metadata(&self, metadata: &mut Value) {
        let annotations = metadata.get_mut("annotations").and_then(Value::as_object_mut).into_iter().flatten();
        for (_, text) in annotations.filter(|(key, _)| key.starts_with("release.rk/")) {
            if let Some(mut stored) = text.as_str().and_then(|json| serde_json::from_str::<Value>(json).ok()) {
                self.tree(&mut stored, SmallNumbers::Shown);
                *text = stored.to_string().into();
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
