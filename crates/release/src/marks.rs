//! The label and annotations that tie an object to a release.

use rk_apply::Manifests;
use serde_json::{Value, json};

use crate::error::Result;
use crate::id::ReleaseId;
use crate::options::ApplyMethod;
use crate::{manifest, writable};

/// The field manager of everything that is written, so that Helm finds it to be its own.
pub(crate) const MANAGER: &str = "helm";
pub(crate) const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub(crate) const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
const INSTANCE_LABELS: [&str; 2] = ["app.kubernetes.io/instance", "release"];

/// The label by which charts commonly name their release.
pub(crate) fn instance_label(metadata: &Value) -> Option<&Value> {
    INSTANCE_LABELS.iter().find_map(|key| metadata["labels"].get(key))
}

/// Whether an object that no revision names was left by a hook of an earlier install of `release`. Helm puts no marks
/// on a hook, so this goes by the chart's labels. Without those, it goes by the name.
pub(crate) fn is_left_by_a_hook(metadata: &Value, release: &ReleaseId) -> bool {
    let rest = metadata["name"].as_str().and_then(|name| name.strip_prefix(&release.name));
    let is_named_after_it = rest.is_some_and(|it| it.is_empty() || it.starts_with('-'));
    metadata["annotations"]["helm.sh/hook"].is_string()
        && metadata["namespace"].as_str().is_none_or(|namespace| namespace == release.namespace)
        && instance_label(metadata).map_or(is_named_after_it, |label| *label == *release.name)
}

fn marks(release: &ReleaseId) -> [(&str, &str, &str); 3] {
    [
        ("label", MANAGED_BY, "Helm"),
        ("annotation", RELEASE_NAME, &release.name),
        ("annotation", RELEASE_NAMESPACE, &release.namespace),
    ]
}

pub(crate) fn mark(object: &mut Value, release: &ReleaseId) {
    for (kind, key, value) in marks(release) {
        // A manifest's metadata is a map or null, and so are these within it.
        object["metadata"][format!("{kind}s")][key] = json!(value);
    }
}

/// The objects of a stored manifest, as they are to be written.
pub(crate) fn marked(stored: &str, release: &ReleaseId, method: ApplyMethod) -> Result<Manifests> {
    let edit = |object: &mut Value| {
        writable::prepare(object, method);
        // Helm reads a null label or annotation as an empty text.
        for field in ["labels", "annotations"] {
            let values = object["metadata"][field].as_object_mut().into_iter().flat_map(|map| map.values_mut());
            values.filter(|value| value.is_null()).for_each(|value| *value = json!(""));
        }
        mark(object, release);
    };
    let mut marked = Vec::new();
    for piece in manifest::pieces(stored) {
        for object in piece.parse()? {
            marked.push(object.edited(edit)?);
        }
    }
    Ok(marked.into_iter().collect())
}

/// Each mark that a live object's `metadata` lacks, in Helm's words.
pub(crate) fn missing(metadata: &Value, release: &ReleaseId) -> Vec<String> {
    let missing = |(kind, key, wanted): (&str, &str, &str)| match metadata[format!("{kind}s")][key].as_str() {
        None => Some(format!("{kind} validation error: missing key {key:?}: must be set to {wanted:?}")),
        Some(found) if found == wanted => None,
        Some(found) => {
            Some(format!("{kind} validation error: key {key:?} must equal {wanted:?}: current value is {found:?}"))
        }
    };
    marks(release).into_iter().filter_map(missing).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::id::Driver;

    #[test]
    fn marks_go_over_whatever_the_template_wrote() {
        let stored = "---\n# Source: c/a.yaml\n# nothing\n---\n# Source: c/b.yaml\napiVersion: v1\nkind: Pod\n\
            metadata: {name: a, annotations: null, labels: {app.kubernetes.io/managed-by: Tiller, kept: x}}\n";
        let release = ReleaseId::new("web", "shop", Driver::Secret).unwrap();
        let marked = marked(stored, &release, ApplyMethod::ServerSide).unwrap();
        let metadata = &marked.iter().next().unwrap().value()["metadata"];
        assert_eq!((marked.len(), missing(metadata, &release).len()), (1, 0));
        assert_eq!(metadata["labels"]["kept"], "x");
        assert_eq!(rk_apply::Owner::Nobody.rival(metadata), Some(release.owner()));
    }
}
