//! The settings of a write and of a delete.

use serde::{Deserialize, Serialize};

use crate::transport::{Call, Url};

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

/// The settings that go with a write.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    /// The field manager.
    pub manager: &'a str,
    /// What the server does about unknown fields.
    pub validation: Validation,
    /// The server checks the write and stores nothing.
    pub dry_run: bool,
    /// The subresource to write, such as `status`.
    pub subresource: Option<&'a str>,
    /// The answer need only have the metadata.
    pub is_brief: bool,
}

impl Write<'_> {
    pub(super) fn added_to(&self, url: Url) -> Url {
        let validation = match self.validation {
            Validation::Strict => "Strict",
            Validation::Warn => "Warn",
            Validation::Ignore => "Ignore",
        };
        let url = url.query("fieldManager", self.manager).query("fieldValidation", validation);
        if self.dry_run { url.query("dryRun", "All") } else { url }
    }

    pub(super) fn answered(&self, call: Call) -> Call {
        if self.is_brief { call.accept(METADATA_ONLY) } else { call }
    }
}

/// What the server does about fields that a kind does not have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Validation {
    /// It rejects the object.
    #[default]
    Strict,
    /// It drops them, with a warning.
    Warn,
    /// It drops them.
    Ignore,
}

/// The settings that go with a delete.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeleteOptions {
    /// What happens to the object's dependents.
    pub cascade: Cascade,
    /// The seconds that the object has to shut down, in place of its own setting.
    pub grace_period: Option<u32>,
}

/// What happens to the dependents of a deleted object, such as a Deployment's Pods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Cascade {
    /// They are deleted after it.
    #[default]
    Background,
    /// They are deleted before it.
    Foreground,
    /// They stay.
    Orphan,
}
