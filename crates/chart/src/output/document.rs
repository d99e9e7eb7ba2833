use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;

use super::Spot;
use crate::fields::{Field, FieldError};

/// One YAML document that a template wrote. `Debug` leaves out the text.
#[derive(Clone)]
pub struct Document {
    pub(super) start: Spot,
    pub(super) text: String,
    pub(super) head: Head,
}

/// What Helm reads of a document.
#[derive(Clone)]
pub(super) struct Head {
    api_version: String,
    kind: String,
    name: String,
    annotations: BTreeMap<String, String>,
}

/// A document that is no part of the release, but is applied at some of its events.
#[derive(Clone, Debug)]
pub struct Hook {
    pub(super) document: Document,
    pub(super) events: Vec<Event>,
}

/// A moment in the life of a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// `pre-install`
    PreInstall,
    /// `post-install`
    PostInstall,
    /// `pre-upgrade`
    PreUpgrade,
    /// `post-upgrade`
    PostUpgrade,
    /// `pre-rollback`
    PreRollback,
    /// `post-rollback`
    PostRollback,
    /// `pre-delete`
    PreDelete,
    /// `post-delete`
    PostDelete,
    /// `test`, or the older `test-success`
    Test,
}

impl Document {
    /// Its template, as `# Source:` names it: `shop/charts/db/templates/service.yaml`.
    pub fn path(&self) -> &str {
        &self.start.path
    }

    /// Its text, which may be no more than a comment.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Its `apiVersion`, or nothing.
    pub fn api_version(&self) -> &str {
        &self.head.api_version
    }

    /// Its `kind`, or nothing.
    pub fn kind(&self) -> &str {
        &self.head.kind
    }

    /// Its `metadata.name`, or nothing.
    pub fn name(&self) -> &str {
        &self.head.name
    }

    /// One of its annotations.
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.head.annotations.get(key).map(String::as_str)
    }

    pub(crate) fn spot(&self, offset: usize) -> Spot {
        self.start.after(&self.text.as_bytes()[..offset.min(self.text.len())])
    }
}

impl Head {
    pub(super) fn read(document: &Json) -> Result<Self, FieldError> {
        let root = Field::root(document);
        let metadata = root.get("metadata")?;
        Ok(Self {
            api_version: root.get("apiVersion")?.text()?,
            kind: root.get("kind")?.text()?,
            name: metadata.get("name")?.text()?,
            annotations: metadata.get("annotations")?.text_map()?,
        })
    }
}

impl Hook {
    /// What is applied. Its annotations hold the hook's weight and policies.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// When it is applied.
    pub fn events(&self) -> &[Event] {
        &self.events
    }
}

impl Event {
    pub(super) fn parse(name: &str) -> Option<Self> {
        Some(match name.trim().to_lowercase().as_str() {
            "pre-install" => Self::PreInstall,
            "post-install" => Self::PostInstall,
            "pre-upgrade" => Self::PreUpgrade,
            "post-upgrade" => Self::PostUpgrade,
            "pre-rollback" => Self::PreRollback,
            "post-rollback" => Self::PostRollback,
            "pre-delete" => Self::PreDelete,
            "post-delete" => Self::PostDelete,
            "test" | "test-success" => Self::Test,
            _ => return None,
        })
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("path", &self.path())
            .field("kind", &self.kind())
            .field("name", &self.name())
            .finish_non_exhaustive()
    }
}
