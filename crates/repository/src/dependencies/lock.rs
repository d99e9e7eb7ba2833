//! What a chart declares, and `Chart.lock`, which pins it.

use std::path::{Path, PathBuf};

use rk_chart::Chart;
use rk_chart::helm_json::{self, DEPENDENCY};
use rk_yaml::Bound;
use serde_json::{Value as Json, json};

use crate::digest::Digest;
use crate::json::{items, now, text};
use crate::{Error, ErrorKind, Result, disk};

/// A chart's folder, without a look into `charts/`: what is broken there may be just what is to be replaced.
pub(super) struct Project<'a> {
    pub(super) folder: &'a Path,
    is_v1: bool,
    /// A list as Helm would encode it, or null.
    pub(super) declared: Json,
}

pub(super) struct Lock {
    file: PathBuf,
    content: Json,
}

impl<'a> Project<'a> {
    pub(super) fn open(folder: &'a Path) -> Result<Self> {
        if !folder.metadata().map_err(|cause| Error::io("find", folder, cause))?.is_dir() {
            return Err(Error::new(ErrorKind::Argument, "only unpacked charts can be updated"));
        }
        let mut files = Vec::new();
        for name in ["Chart.yaml", "requirements.yaml"] {
            files.extend(disk::read_optional(&folder.join(name), Bound::INPUT)?.map(|bytes| (name, bytes)));
        }
        // Loading it all finds the same fault, and names the folder too.
        let chart = Chart::from_files(files).map_err(|cause| Chart::load(folder).err().unwrap_or(cause))?;
        let metadata = chart.metadata();
        let declared = metadata.lists_dependencies().then(|| items(&metadata.to_json()["dependencies"]).to_vec());
        Ok(Self { folder, is_v1: metadata.api_version() == "v1", declared: json!(declared) })
    }

    fn lock_files(&self) -> [PathBuf; 2] {
        let names = if self.is_v1 { ["requirements.lock", "Chart.lock"] } else { ["Chart.lock", "requirements.lock"] };
        names.map(|name| self.folder.join(name))
    }

    pub(super) fn read_lock(&self) -> Result<Option<Lock>> {
        let Some(file) = self.lock_files().into_iter().find(|file| file.exists()) else { return Ok(None) };
        let broken = |cause: Error| cause.context(format_args!("cannot read {}", file.display()));
        let content = rk_yaml::skim(&disk::read(&file, Bound::INPUT)?, &|_, _| true);
        let content = content.map_err(|cause| broken(Error::yaml(ErrorKind::OutOfSync, &cause)))?;
        Ok((!content.is_null()).then_some(Lock { file, content }))
    }

    /// Refuses to write through a link, as Helm does, before anything has changed.
    pub(super) fn check_writable(&self) -> Result<()> {
        let [file, _] = self.lock_files();
        if file.is_symlink() {
            return Err(Error::new(ErrorKind::Argument, format!("the file {} is a symlink", file.display())));
        }
        Ok(())
    }

    /// A lock that says the same keeps its time. `resolved` is what is declared, with URLs for the aliases.
    pub(super) fn write_lock(&self, resolved: &Json, pinned: Vec<Json>) -> Result<()> {
        let pinned = Json::from(pinned);
        let digest = digest(resolved, &pinned);
        let old = self.read_lock().ok().flatten();
        if old.as_ref().is_some_and(|old| old.content["digest"] == digest && old.pinned() == pinned) {
            return Ok(());
        }
        let mut content = old.map(|old| old.content).filter(Json::is_object).unwrap_or_default();
        content["dependencies"] = pinned;
        content["digest"] = digest.into();
        content["generated"] = now();
        disk::replace(&self.lock_files()[0], rk_yaml::to_yaml(&content).as_bytes())
    }

    pub(super) fn check_in_sync(&self, resolved: &Json, lock: &Lock) -> Result<()> {
        let recorded = text(&lock.content["digest"]);
        let of_helm_2 = || {
            let encoded = helm_json::encode(&json!({"dependencies": self.declared}), &["dependencies"]);
            Digest::of(encoded.as_bytes()).to_string()
        };
        if recorded == digest(resolved, &lock.pinned()) || self.is_v1 && recorded == of_helm_2() {
            return Ok(());
        }
        let lock = lock.file.file_name().unwrap_or_default().display();
        let source = if self.is_v1 { "requirements.yaml" } else { "Chart.yaml" };
        let message = format!("the lock file ({lock}) is out of sync with the dependencies file ({source})");
        Err(Error::new(ErrorKind::OutOfSync, message))
    }
}

impl Lock {
    /// A list as Helm would encode it, or null.
    pub(super) fn pinned(&self) -> Json {
        let encode = |entry: &Json| {
            let mut fields = entry.as_object().cloned().unwrap_or_default();
            fields.extend(["name", "version", "repository"].map(|key| (key.to_owned(), text(&entry[key]).into())));
            let is_empty = |value: &Json| [json!(null), json!(false), json!(""), json!([])].contains(value);
            fields.retain(|key, value| key == "name" || key == "repository" || !is_empty(value));
            Json::from(fields)
        };
        self.content["dependencies"].as_array().map_or(Json::Null, |all| all.iter().map(encode).collect())
    }
}

fn digest(declared: &Json, pinned: &Json) -> String {
    Digest::of(helm_json::encode(&json!([declared, pinned]), DEPENDENCY).as_bytes()).to_string()
}
