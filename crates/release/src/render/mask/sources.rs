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
use crate::credentials::{
    ends_in_a_credential, is_credential_variable, names_a_credential, scalars, spells_out_a_credential, text_of,
};
use crate::manifest::Piece;
use crate::render::Job;
use crate::render::search::occurring;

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
            inputs =
                read.unwrap_or_else(|_| scalars(computed).into_iter().map(|(path, it)| (path, it.clone())).collect());
        }
        let first_external = inputs.len();
        inputs.extend(self.external_credentials(computed));
        inputs.extend(draws.iter().map(|draw| (Vec::new(), String::from_utf8_lossy(&draw.value).into())));

        let texts: Vec<_> = inputs.iter().map(|(_, value)| text_of(value).trim().to_owned()).collect();
        let is_public = occurring(&texts, self.public.iter().map(String::as_bytes));
        let is_in_secret = occurring(&texts, self.secret_texts().iter().map(Vec::as_slice));
        let is_withheld = occurring(&texts, self.withheld.iter().map(String::as_bytes));
        let mut paths = Vec::new();
        for (at, (path, value)) in inputs.into_iter().enumerate() {
            // A value that other objects show as well is a name or a port, unless it is known to be more.
            let is_credential = at >= first_external || keys(&path).next().is_none_or(names_a_credential);
            let is_held = is_in_secret[at] || is_withheld[at] || self.job.external_secrets.contains(&texts[at]);
            if !is_public[at] || is_credential && is_held {
                spellings.add(&value);
            }
            if !path.is_empty() && (is_credential || spellings.is_value(&texts[at])) {
                paths.push(path);
            }
        }
        Mask { spellings, paths, templates: self.templates.into_iter().collect() }
    }

    /// An external dependency's Secrets are in another release, so no rendering here shows what goes into them.
    fn external_credentials(&self, computed: &Value) -> Vec<(Vec<Segment>, Value)> {
        let Job { external_dependencies, external_secrets, .. } = self.job;
        let mut found = Vec::new();
        let global = (!external_dependencies.is_empty()).then_some("global");
        for key in external_dependencies.iter().map(String::as_str).chain(global) {
            for (mut path, value) in scalars(&computed[key]) {
                let text = text_of(value).trim().to_owned();
                if external_secrets.contains(&text) || looks_like_a_credential(&computed[key], &path, &text) {
                    path.insert(0, key.into());
                    found.push((path, value.clone()));
                }
            }
        }
        found
    }

    /// The values as they are written, and decoded.
    fn secret_texts(&self) -> Vec<Vec<u8>> {
        let mut written = Vec::new();
        self.values.iter().for_each(|value| add_texts(value, &mut written));
        let decoded: Vec<_> = written.iter().filter_map(|text| STANDARD.decode(text.trim()).ok()).collect();
        written.into_iter().map(String::into_bytes).chain(decoded).collect()
    }
}

/// The keys on `path`, the last first.
fn keys(path: &[Segment]) -> impl Iterator<Item = &str> {
    path.iter().rev().filter_map(|step| if let Segment::Key(key) = step { Some(key.as_str()) } else { None })
}

/// Whether the scalar at `path` in `values` looks like a credential, by itself or by what it stands in.
fn looks_like_a_credential(values: &Value, path: &[Segment], text: &str) -> bool {
    let parent = path[..path.len().saturating_sub(1)].iter().fold(values, |value, step| match step {
        Segment::Key(key) => &value[key],
        Segment::Index(index) => &value[*index],
    });
    keys(path).next().is_some_and(|key| names_a_credential(key) || (key == "value" && is_credential_variable(parent)))
        || keys(path).nth(1).is_some_and(ends_in_a_credential)
        || spells_out_a_credential(text)
}

/// Keys count too.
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
