//! The file: one line of JSON, with the summary in the clear and the change beside it.
//!
//! `sha256` covers both. A sealed change starts with the digest of its summary, so that nobody without the key can give it
//! another summary and make up a new `sha256`.

use std::io::{self, Write};
use std::path::Path;
use std::{fmt, fs};

use aws_lc_rs::digest::{Context, SHA256};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rk_apply::summary::Summary;
use rk_core::{Remedy, hint};
use rk_yaml::Bound;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::change::Change;
use crate::error::{Error, ErrorKind};
use crate::seal::{self, Key, Seal};

const FORMAT: &str = "rk-plan";
/// Fields that have defaults may be added under one version. Any other change takes the next.
const VERSION: u64 = 1;

/// A saved plan. Its summary can be read without a key. `Debug` shows none of its content.
pub struct PlanFile {
    /// For messages.
    name: String,
    stored: Stored,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u64,
    sha256: String,
    summary: Box<RawValue>,
    /// The change, or if it is sealed a string: age's bytes in base64.
    change: Box<RawValue>,
}

/// What every version has.
#[derive(Deserialize)]
struct Head {
    format: String,
    version: u64,
}

impl PlanFile {
    /// `summary` is that of the review which gave `change`. A change that holds a Secret or a release needs a `seal`.
    pub fn new(summary: &Summary, change: &Change, seal: Option<&Seal>) -> Result<Self, Error> {
        if let (None, Some(part)) = (seal, change.confidential_part()) {
            return Err(Self::needs_a_seal(part));
        }
        let unsavable = |cause| Error::new(ErrorKind::Unsavable, format!("the plan cannot be saved: {cause}"));
        let (summary, mut change) =
            (to_raw_value(summary).map_err(unsavable)?, to_raw_value(change).map_err(unsavable)?);
        if let Some(seal) = seal {
            let sealed = seal.close([digest([&summary]).as_bytes(), change.get().as_bytes()])?;
            change = to_raw_value(&STANDARD.encode(sealed)).map_err(unsavable)?;
        }
        let sha256 = digest([&summary, &change]);
        Ok(Self {
            name: "in memory".into(),
            stored: Stored { format: FORMAT.into(), version: VERSION, sha256, summary, change },
        })
    }

    /// The error for a plan that holds `what`, such as "a Secret", for a caller that finds out before it plans.
    pub fn needs_a_seal(what: &str) -> Error {
        Error::new(ErrorKind::Key, format!("a plan that holds {what} is saved only sealed"))
            .hint(hint!["give ", Remedy::Seal])
    }

    /// Replaces the file at `path` whole or not at all, with one that only its owner can read.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let write = || {
            // Renaming would put a plain file in the place of a device or a pipe.
            if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
                return Err(io::Error::other("it is not a plain file"));
            }
            let text = serde_json::to_vec(&self.stored)?;
            Bound::INPUT.check(text.len() + 1)?;
            let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
            file.write_all(&text)?;
            file.write_all(b"\n")?;
            file.persist(&target).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|cause| Error::io(format!("cannot write the plan {}", path.display()), cause))
    }

    /// Fails for a file that is damaged, altered, or of a later version.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().display().to_string();
        let bytes =
            Bound::INPUT.file(path).map_err(|cause| Error::io(format!("cannot read the plan {name}"), cause))?;
        let text = rk_yaml::decode_text(&bytes).map_err(|_| no_plan(&name))?;
        Self::parse(name, &text)
    }

    fn parse(name: String, text: &str) -> Result<Self, Error> {
        match serde_json::from_str::<Stored>(text) {
            Ok(stored) if (stored.format.as_str(), stored.version) == (FORMAT, VERSION) => {
                let is_whole = stored.sha256 == digest([&stored.summary, &stored.change]);
                if is_whole { Ok(Self { name, stored }) } else { Err(damaged(&name)) }
            }
            _ => Err(match serde_json::from_str::<Head>(text) {
                Ok(Head { format, version }) if format == FORMAT && version > VERSION => {
                    let message =
                        format!("the plan {name} is newer than this rk: its version is {version}, not {VERSION}");
                    Error::new(ErrorKind::Newer, message).hint("use the rk that made it, or make a new plan")
                }
                _ if text.contains(&format!("\"{FORMAT}\"")) => damaged(&name),
                _ => no_plan(&name),
            }),
        }
    }

    /// What was reviewed. It holds no value of a Secret.
    pub fn summary(&self) -> Result<Summary, Error> {
        serde_json::from_str(self.stored.summary.get()).map_err(|_| damaged(&self.name))
    }

    /// Whether [`open`](Self::open) needs a key.
    pub fn is_sealed(&self) -> bool {
        self.stored.change.get().starts_with('"')
    }

    /// The change that the summary is of.
    pub fn open(&self, keys: &[Key]) -> Result<Change, Error> {
        let (Self { name, stored }, damaged) = (self, || damaged(&self.name));
        if !self.is_sealed() {
            return serde_json::from_str(stored.change.get()).map_err(|_| damaged());
        }
        let sealed = STANDARD.decode(stored.change.get().trim_matches('"')).map_err(|_| damaged())?;
        let plain = seal::open(&sealed, keys, name)?.ok_or_else(damaged)?;
        let change = plain.strip_prefix(digest([&stored.summary]).as_bytes()).ok_or_else(damaged)?;
        serde_json::from_slice(change).map_err(|_| damaged())
    }
}

fn digest<const N: usize>(parts: [&RawValue; N]) -> String {
    let mut context = Context::new(&SHA256);
    parts.into_iter().for_each(|part| context.update(part.get().as_bytes()));
    context.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn no_plan(name: &str) -> Error {
    Error::new(ErrorKind::Damaged, format!("{name} is not a plan, or it is damaged"))
}

fn damaged(name: &str) -> Error {
    Error::new(ErrorKind::Damaged, format!("the plan {name} is damaged, or has been altered since it was made"))
        .hint("use the file exactly as it was written, or make a new plan")
}

impl fmt::Debug for PlanFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PlanFile")
            .field("name", &self.name)
            .field("is_sealed", &self.is_sealed())
            .finish_non_exhaustive()
    }
}
