//! Finding the kubeconfig files, and the entries in them. The first file that has a name wins.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::PathBuf;

use rk_core::{Remedy, hint};
use rk_yaml::Bound;

use super::options::KubeconfigSource;
use super::section::{File, Section};
use super::{ConnectError, Environment};

pub(super) struct Kubeconfig {
    files: Vec<File>,
    missing: Vec<PathBuf>,
}

impl Kubeconfig {
    pub(super) fn load(explicit: Option<&KubeconfigSource>, environment: &Environment) -> Result<Self, ConnectError> {
        let paths: Vec<PathBuf> = match (explicit, environment.variable("KUBECONFIG")) {
            (Some(KubeconfigSource::Data(bytes)), _) => {
                return Ok(Self { files: vec![File::parse(None, bytes)?], missing: Vec::new() });
            }
            (Some(KubeconfigSource::File(path)), _) => vec![path.clone()],
            (None, Some(list)) => std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect(),
            (None, None) => environment.home.iter().map(|home| home.join(".kube").join("config")).collect(),
        };
        let mut config = Self { files: Vec::new(), missing: Vec::new() };
        for path in paths {
            // Token files are read again later, when the program may be in another folder.
            let path = std::path::absolute(&path).unwrap_or(path);
            match Bound::INPUT.file(&path) {
                Ok(bytes) => config.files.push(File::parse(Some(&path), &bytes)?),
                Err(error) if error.kind() == ErrorKind::NotFound && explicit.is_none() => config.missing.push(path),
                Err(error) => {
                    let unread = ConnectError::in_file(path.display(), None, format!("cannot be read: {error}"));
                    return Err(unread.caused_by(error));
                }
            }
        }
        Ok(config)
    }

    pub(super) fn current_context(&self) -> Result<Option<String>, ConnectError> {
        self.files.iter().find_map(|file| file.root().text("current-context").transpose()).transpose()
    }

    /// The `context`, `cluster` or `user` of this name.
    pub(super) fn entry(&self, kind: &str, name: &str) -> Result<Option<Section<'_>>, ConnectError> {
        for file in &self.files {
            let mut found = None;
            for item in file.root().list(&format!("{kind}s"))? {
                if item.text("name")?.as_deref() != Some(name) {
                    continue;
                }
                if found.is_some() {
                    return Err(item.error(format!("there is more than one {kind} named {name:?}")));
                }
                found = Some(item.mapping(kind)?.unwrap_or_else(|| item.field(kind)));
            }
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    pub(super) fn no_such(&self, kind: &str, name: &str) -> ConnectError {
        ConnectError::new(format!("{kind} {name:?} does not exist: {}", self.searched())).with_hint(self.choices(kind))
    }

    pub(super) fn no_server(&self, context: Option<&str>) -> ConnectError {
        match context {
            Some(name) => ConnectError::new(format!("context {name:?} names no cluster: {}", self.searched()))
                .with_hint(self.choices("cluster"))
                .with_hint(hint!["choose one with ", Remedy::Cluster]),
            None if self.names("context").is_empty() => {
                ConnectError::new(format!("no cluster is configured: {}", self.searched())).with_hint(hint![
                    "set KUBECONFIG, or pass ",
                    Remedy::Kubeconfig,
                    " or ",
                    Remedy::Server
                ])
            }
            None => ConnectError::new(format!("no current-context is set: {}", self.searched())).with_hint(hint![
                "choose one with ",
                Remedy::Context,
                "; ",
                self.choices("context")
            ]),
        }
    }

    fn searched(&self) -> String {
        let read = self.files.iter().map(|file| format!("read {}", file.name()));
        let missing = self.missing.iter().map(|path| format!("found no {}", path.display()));
        let places: Vec<_> = read.chain(missing).collect();
        if places.is_empty() { "there is no kubeconfig".to_owned() } else { places.join(", ") }
    }

    fn names(&self, kind: &str) -> BTreeSet<&str> {
        let lists = self.files.iter().filter_map(|file| file.root().value[format!("{kind}s")].as_array());
        lists.flatten().filter_map(|item| item["name"].as_str()).collect()
    }

    fn choices(&self, kind: &str) -> String {
        match Vec::from_iter(self.names(kind)).as_slice() {
            [] => format!("there are no {kind}s"),
            names => format!("the {kind}s are: {}", names.join(", ")),
        }
    }
}
