//! Finds what a rendering's Secrets hold, and which values and random draws went into them.

use std::collections::HashSet;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use rk_apply::redact::Spellings;
use rk_core::Segment;
use rk_template::Draw;
use serde_json::Value;

use super::document::{self, Cleared, Holds};
use super::masking::Mask;
use crate::manifest::Piece;
use crate::render::Job;
use crate::render::search::occurring;

/// How the names of the keys end that are taken to hold a credential.
const CREDENTIALS: [&str; 7] = ["password", "passwd", "pass", "pwd", "token", "secret", "key"];

pub(super) struct Sources<'a> {
    job: &'a Job,
    /// The values of the Secrets that were rendered or looked up.
    values: Vec<Value>,
    /// The text of the Secrets that are not valid YAML.
    withheld: Vec<String>,
    /// The templates that write a Secret.
    templates: HashSet<String>,
    /// Every key and scalar that is no Secret's value.
    public: Vec<String>,
}

impl<'a> Sources<'a> {
    pub(super) fn of<'p>(job: &'a Job, pieces: impl Iterator<Item = Piece<'p>>) -> Self {
        let mut found =
            Self { job, values: Vec::new(), withheld: Vec::new(), templates: HashSet::new(), public: Vec::new() };
        let (mut path, mut holds) = ("", Holds::Other);
        for piece in pieces {
            if piece.has_source() {
                (path, holds) = (piece.path, Holds::Other);
            }
            let (cleared, taken) = document::clear(piece.text, holds);
            holds = cleared.holds(&taken);
            if holds == Holds::Secret {
                found.templates.insert(path.to_owned());
            }
            found.values.extend(taken);
            match cleared {
                Cleared::Parsed(objects) => objects.iter().for_each(|object| add_texts(object, &mut found.public)),
                Cleared::Broken => found.public.push(piece.text.to_owned()),
                Cleared::Withheld => found.withheld.push(piece.text.to_owned()),
            }
        }
        for secret in job.looked_up_secrets() {
            found.values.extend(secret["data"].as_object().into_iter().flat_map(|data| data.values().cloned()));
        }
        found
    }

    pub(super) fn is_empty(&self) -> bool {
        self.values.is_empty() && self.templates.is_empty() && self.job.external_dependencies.is_empty()
    }

    pub(super) fn into_mask(self, draws: &[Draw], computed: &Value, longest_text: usize) -> Mask {
        let mut spellings = Spellings::for_texts_up_to(longest_text);
        self.values.iter().for_each(|value| spellings.add(value));

        let mut inputs = Vec::new();
        if !self.templates.is_empty() {
            let read = self.job.render().values_read_by(&self.templates.iter().map(String::as_str).collect());
            // What cannot be followed may go anywhere.
            inputs = read.unwrap_or_else(|_| scalars(computed, &mut Vec::new()));
        }
        // An external dependency's Secrets are in another release, so only a value's name can tell.
        for key in &self.job.external_dependencies {
            let below = scalars(&computed[key], &mut vec![key.as_str().into()]);
            inputs.extend(below.into_iter().filter(|(path, _)| names_a_credential(path)));
        }
        inputs.extend(draws.iter().map(|draw| (Vec::new(), String::from_utf8_lossy(&draw.value).into())));

        let texts: Vec<_> = inputs.iter().map(|(_, value)| text_of(value).trim().to_owned()).collect();
        let is_public = occurring(&texts, self.public.iter().map(String::as_bytes));
        let is_in_secret = occurring(&texts, self.secret_texts().iter().map(Vec::as_slice));
        let is_withheld = occurring(&texts, self.withheld.iter().map(String::as_bytes));
        let mut paths = Vec::new();
        for (at, (path, value)) in inputs.into_iter().enumerate() {
            // A value that other objects show as well is a name or a port, unless it is known to be more.
            let is_credential = path.is_empty() || names_a_credential(&path);
            if !is_public[at] || is_credential && (is_in_secret[at] || is_withheld[at]) {
                spellings.add(&value);
            }
            if !path.is_empty() && (is_credential || spellings.is_value(&texts[at])) {
                paths.push(path);
            }
        }
        Mask { spellings, paths, templates: self.templates.into_iter().collect() }
    }

    /// The values as they are written, and decoded.
    fn secret_texts(&self) -> Vec<Vec<u8>> {
        let mut written = Vec::new();
        self.values.iter().for_each(|value| add_texts(value, &mut written));
        let decoded: Vec<_> = written.iter().filter_map(|text| STANDARD.decode(text.trim()).ok()).collect();
        written.into_iter().map(String::into_bytes).chain(decoded).collect()
    }
}

fn names_a_credential(path: &[Segment]) -> bool {
    let Some(Segment::Key(key)) = path.iter().rfind(|step| matches!(step, Segment::Key(_))) else { return false };
    let key = key.to_lowercase();
    CREDENTIALS
        .iter()
        .any(|word| key.ends_with(word) || key.strip_suffix('s').is_some_and(|singular| singular.ends_with(word)))
}

fn text_of(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| rk_yaml::to_json(scalar), str::to_owned)
}

fn add_texts(value: &Value, texts: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        Value::Object(fields) => {
            for (key, value) in fields {
                texts.push(key.clone());
                add_texts(value, texts);
            }
        }
        scalar => texts.push(text_of(scalar)),
    }
}

/// The strings and numbers in `value`, which is at `path`.
fn scalars(value: &Value, path: &mut Vec<Segment>) -> Vec<(Vec<Segment>, Value)> {
    let children: Vec<(Segment, _)> = match value {
        Value::String(_) | Value::Number(_) => return vec![(path.clone(), value.clone())],
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.into(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str().into(), value)).collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    };
    let mut found = Vec::new();
    for (step, child) in children {
        path.push(step);
        found.extend(scalars(child, path));
        path.pop();
    }
    found
}
