//! Notes whose post-renderer a provider's revision went through, so that no other app renders its patches away.

use super::offer::LABEL;
use crate::deploy::{Overrides, Start};
use crate::id::ReleaseId;
use crate::record::Record;
use crate::spec::Spec;

/// Among the stored chart's annotations. It has the release, as `NAMESPACE/NAME`, whose run brought the post-renderer.
const ANNOTATION: &str = "release.rk/post-rendered-for";

/// For a provider's revision that a run on `release` renders by `spec`.
pub(super) fn noted(release: &ReleaseId, spec: &Spec) -> Overrides {
    let annotations = spec.post_renderer.iter().map(|_| (ANNOTATION, release.to_string())).collect();
    Overrides { annotations, ..Overrides::default() }
}

/// The same for a run on a release that may be a provider itself.
pub(super) fn own_annotations(start: &Start) -> Vec<(&'static str, String)> {
    let is_provider = start.in_effect.iter().any(|record| record.labels.contains_key(LABEL));
    if is_provider { noted(start.release(), start.spec()).annotations } else { Vec::new() }
}

pub(super) fn supplier(provider: &Record) -> Option<&str> {
    provider.annotation(ANNOTATION)
}
