//! What `buildMetadata` records: the file or generator that made an object, and the transformers that ran on it.

/// A file or a folder, as seen from the root of the build or of a Git repository.
#[derive(Clone, Default)]
pub(crate) struct Provenance {
    pub(crate) path: String,
    pub(crate) repo: String,
    pub(crate) reference: String,
}

impl Provenance {
    pub(crate) fn join(&self, path: &str) -> Self {
        Self { path: clean(&format!("{}/{path}", if self.path.is_empty() { "." } else { &self.path })), ..self.clone() }
    }

    /// The annotation of an object from this file.
    pub(crate) fn of_resource(&self) -> String {
        lines("", &[("path", &self.path), ("repo", &self.repo), ("ref", &self.reference)])
    }

    /// The annotation for a generator or transformer that this file configures.
    pub(crate) fn of_plugin(&self, kind: &str, name: &str, namespace: &str) -> String {
        let file = lines("", &[("repo", &self.repo), ("ref", &self.reference), ("configuredIn", &self.path)]);
        let plugin =
            lines("  ", &[("apiVersion", "builtin"), ("kind", kind), ("name", name), ("namespace", namespace)]);
        format!("{file}configuredBy:\n{plugin}")
    }
}

fn lines(indent: &str, fields: &[(&str, &str)]) -> String {
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    given.map(|(key, value)| format!("{indent}{key}: {}", rk_yaml::to_yaml_pretty(&(*value).into()))).collect()
}

/// `path` without the `.` and `..` that cancel out.
pub(crate) fn clean(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    match parts.join("/") {
        cleaned if path.starts_with('/') => format!("/{cleaned}"),
        cleaned if cleaned.is_empty() => ".".to_owned(),
        cleaned => cleaned,
    }
}
