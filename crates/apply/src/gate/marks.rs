//! The marks by which users tell deploy tools to keep an object.

use serde_json::Value;

use super::Occasion;
use crate::json;

const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";

/// What a mark protects against in the tool that it comes from.
#[derive(Clone, Copy)]
enum Against {
    Anything,
    /// Leaving the app, and the app's own removal. These tools recreate a marked object when asked to.
    Removal,
    Pruning,
    Uninstalling,
}

/// The place in the metadata, the key, the value, and the meaning.
const MARKS: [(&str, &str, &str, Against); 10] = [
    ("annotations", "helm.sh/resource-policy", "keep", Against::Anything),
    ("annotations", ARGO_OPTIONS, "Prune=false", Against::Pruning),
    ("annotations", ARGO_OPTIONS, "Prune=confirm", Against::Pruning),
    ("annotations", ARGO_OPTIONS, "Delete=false", Against::Uninstalling),
    ("annotations", ARGO_OPTIONS, "Delete=confirm", Against::Uninstalling),
    ("annotations", FLUX_PRUNE, "disabled", Against::Removal),
    ("labels", FLUX_PRUNE, "disabled", Against::Removal),
    ("annotations", "cli-utils.sigs.k8s.io/on-remove", "keep", Against::Removal),
    ("annotations", "client.lifecycle.config.k8s.io/deletion", "detach", Against::Removal),
    ("annotations", "kapp.k14s.io/delete-strategy", "orphan", Against::Removal),
];

impl Against {
    fn covers(self, occasion: Occasion) -> bool {
        match (self, occasion) {
            (Self::Anything, _) => true,
            (_, Occasion::Recreate) => false,
            (Self::Removal, _) | (_, Occasion::MakeRoom | Occasion::CleanUp) => true,
            (Self::Pruning, _) => occasion != Occasion::Uninstall,
            (Self::Uninstalling, _) => occasion == Occasion::Uninstall,
        }
    }
}

/// The first mark in `metadata` that holds on this occasion, as `KEY: VALUE`.
pub(super) fn find(metadata: &Value, occasion: Occasion) -> Option<String> {
    let (_, key, value, _) = MARKS.into_iter().find(|(place, key, value, against)| {
        let mut given = json::text(metadata, &[place, key]).split(',');
        against.covers(occasion) && given.any(|given| given.trim().eq_ignore_ascii_case(value))
    })?;
    Some(format!("{key}: {value}"))
}
