//! One object of a revision, with the text that its template wrote.

use rk_core::ObjectId;
use serde_json::Value;

use crate::error::Result;
use crate::manifest::{self, Piece};
use crate::record::{Hook, Record};

/// It pairs objects whose names have a random part.
const BASE_NAME: &str = "helm-diff/base-name";
const EVENTS: [&str; 8] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
];

#[derive(Clone)]
pub(super) struct Document {
    /// Under its own name, and in the release's namespace if it names none.
    pub(super) id: ObjectId,
    pub(super) template: Option<String>,
    /// `None` if the object has no text of its own.
    pub(super) text: Option<String>,
    pub(super) object: Value,
}

impl Document {
    pub(super) fn of(object: Value, namespace: &str) -> Self {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let [api_version, kind] = ["apiVersion", "kind"].map(|field| text(&object[field]).unwrap_or_default());
        let [own_namespace, name, prefix] =
            ["namespace", "name", "generateName"].map(|it| text(&object["metadata"][it]));
        let name = name.or(prefix).unwrap_or_default();
        let id = ObjectId::new(&api_version, &kind, Some(own_namespace.as_deref().unwrap_or(namespace)), &name);
        Self { id, template: None, text: None, object }
    }

    pub(super) fn shown_id(&self) -> ObjectId {
        let name = self.object["metadata"]["annotations"][BASE_NAME].as_str().unwrap_or(self.id.name());
        ObjectId::new(&self.id.api_version(), self.id.kind(), self.id.namespace(), name)
    }
}

pub(super) fn of_manifest(record: &Record) -> Result<Vec<Document>> {
    let pieces = manifest::pieces(record.manifest()).map(|piece| of_piece(piece, record.namespace()));
    Ok(pieces.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// For a revision whose broken documents have had their warning.
pub(super) fn readable_of_manifest(record: &Record) -> Vec<Document> {
    manifest::pieces(record.manifest()).flat_map(|piece| of_piece(piece, record.namespace())).flatten().collect()
}

/// A hook that cannot be read has no object. It fails the run that comes to it.
pub(super) fn of_hooks(record: &Record, with_tests: bool) -> Vec<Document> {
    let is_wanted = |hook: &&Hook| with_tests || EVENTS.iter().any(|event| hook.runs_at(event));
    let pieces = record.hooks().iter().filter(is_wanted).map(|hook| Piece { path: hook.path(), text: hook.manifest() });
    pieces.flat_map(|piece| of_piece(piece, record.namespace())).flatten().collect()
}

fn of_piece(piece: Piece<'_>, namespace: &str) -> Result<Vec<Document>> {
    let objects = piece.parse()?;
    // The text of a List is not that of its item.
    let is_list = || rk_yaml::read_value(piece.text).map_or(true, |it| it["items"].is_array());
    let has_own_text = objects.len() == 1 && !(piece.text.contains("items") && is_list());
    let documents = objects.iter().map(|object| Document {
        template: piece.has_source().then(|| piece.path.to_owned()),
        text: has_own_text.then(|| piece.text.trim_end().to_owned()),
        ..Document::of(object.value().clone(), namespace)
    });
    Ok(documents.collect())
}
