//! From what the templates wrote to sorted manifests, hooks and notes.

mod document;
mod order;
mod post_rendered;
mod rendered;
mod split;

use std::collections::BTreeMap;

use bstr::ByteSlice;
use rk_template::Str;
use serde_json::Value as Json;

use self::document::Head;
pub use self::document::{Document, Event, Hook};
pub use self::rendered::{Rendered, Selection};
use crate::{Error, ErrorKind, Warning, WarningKind, limits};

/// What each template wrote, by its path.
pub(crate) type Outputs = BTreeMap<String, Str>;

/// A position in what a template wrote. Lines and bytes count from 0.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(crate) path: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Spot {
    fn after(&self, text: &[u8]) -> Self {
        let column = text.rfind_byte(b'\n').map_or(self.column + text.len(), |newline| text.len() - newline - 1);
        Self { path: self.path.clone(), line: self.line + text.iter().filter(|&&byte| byte == b'\n').count(), column }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Sorted {
    manifests: Vec<Document>,
    hooks: Vec<Hook>,
    unknown_hooks: Vec<Document>,
}

/// Removes all notes from `outputs`, and returns those that are wanted.
pub(crate) fn take_notes(outputs: &mut Outputs, chart: &str, of_subcharts: bool) -> String {
    let own = format!("{chart}/templates/NOTES.txt");
    let notes = outputs.extract_if(.., |path, _| path.ends_with("NOTES.txt"));
    let wanted: Vec<_> = notes.filter(|(path, _)| of_subcharts || *path == own).map(|(_, text)| text).collect();
    bstr::join("\n", wanted).to_str_lossy().into_owned()
}

/// Checks each document, and orders them by kind, then by path, then as they were written.
pub(crate) fn sort(outputs: &Outputs, warnings: &mut Vec<Warning>) -> Result<Sorted, (Error, Spot)> {
    let mut documents = Vec::new();
    for (path, output) in outputs {
        let (mut start, mut offset) = (Spot { path: path.clone(), line: 0, column: 0 }, 0);
        for range in split::split(output) {
            (start, offset) = (start.after(&output[offset..range.start]), range.start);
            if documents.len() == limits::DOCUMENTS {
                let message = format!("the templates write more than the limit of {} documents", limits::DOCUMENTS);
                return Err((Error::new(ErrorKind::Limit, message), start));
            }
            documents.push(read(&output[range], &start)?);
        }
    }
    documents.sort_by_cached_key(|document| order::rank(document.kind()));

    let mut sorted = Sorted::default();
    for document in documents {
        let Some(names) = document.annotation("helm.sh/hook") else {
            sorted.manifests.push(document);
            continue;
        };
        if let Some(events) = names.split(',').map(Event::parse).collect() {
            sorted.hooks.push(Hook { document, events });
        } else {
            let message = format!("{}: skipping the unknown hook {names:?}", document.path());
            warnings.push(Warning::new(WarningKind::UnknownHook(names.trim().to_owned()), message));
            sorted.unknown_hooks.push(document);
        }
    }
    Ok(sorted)
}

fn read(bytes: &[u8], start: &Spot) -> Result<Document, (Error, Spot)> {
    let broken = |offset: usize, cause: &str, hint: Option<&str>| {
        let spot = start.after(bytes.get(..offset).unwrap_or(bytes));
        let message = format!("YAML parse error on {}, line {} of its output: {cause}", spot.path, spot.line + 1);
        let error = Error::new(ErrorKind::Output, message);
        (if let Some(hint) = hint { error.hint(hint) } else { error }, spot)
    };
    let text = str::from_utf8(bytes).map_err(|cause| {
        broken(cause.valid_up_to(), "found a byte that is not valid UTF-8", Some("encode binary data with b64enc"))
    })?;
    let parsed = rk_yaml::read_first(text).map_err(|cause| {
        broken(
            cause.span().map_or(0, |span| span.bytes().start),
            cause.to_string().trim_start_matches("invalid YAML: "),
            cause.hint(),
        )
    })?;
    let head = Head::read(parsed.as_ref().map_or(&Json::Null, rk_yaml::Document::value)).map_err(|invalid| {
        let offset = parsed.as_ref().map_or(0, |it| it.origins().locate(&invalid.path).value().bytes().start);
        broken(offset, &invalid.message, None)
    })?;
    Ok(Document { start: start.clone(), text: text.to_owned(), head })
}

/// Each file as it was written.
pub(crate) fn unchecked(outputs: &Outputs) -> String {
    let mut stream = Vec::new();
    for (path, output) in outputs.iter().filter(|(_, output)| !split::trim_start(output).is_empty()) {
        rendered::append(&mut stream, path, output);
    }
    format!("{}\n", stream.to_str_lossy().trim())
}
