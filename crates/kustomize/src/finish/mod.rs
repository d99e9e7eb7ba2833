//! What happens once, after the last layer: hashes, references to names, variables and the order.

mod hash;
mod order;
mod references;
mod variables;

pub(crate) use self::hash::add_hashes;
pub(crate) use self::order::sort;
pub(crate) use self::references::follow_names;
pub(crate) use self::variables::Variables;
use crate::object::{ANNOTATIONS, Object, stringify};
use crate::tree::{Content, Node};

const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";

/// What follows `internal.config.kubernetes.io/` in the annotations that never reach the output.
const INTERNAL: &str = "previousKinds previousNames previousNamespaces prefixes suffixes refBy generatorBehavior \
    needsHashSuffix allowNameChange allowKindChange path index seqindent id annotations-migration-resource-id \
    helm-generated";

/// Whether the object is only there for the build.
pub(crate) fn is_local(object: &Object) -> bool {
    let mark = object.root.at(&["metadata", "annotations", "config.kubernetes.io/local-config"]);
    mark.is_some_and(|mark| mark.text() != "false")
}

/// Drops the annotations that tools keep for themselves, and adds those that `buildMetadata` asks for.
pub(crate) fn annotate(object: &mut Object, with_origin: bool) {
    object.ensure_annotations();
    let history = &object.history;
    let origin = history.generator.clone().or_else(|| history.file.as_ref().map(|file| file.of_resource()));
    let transformers = Some(history.transformers.clone()).filter(|text| !text.is_empty());
    if let Some(annotations) = object.root.at_mut(&ANNOTATIONS) {
        if let Content::Map(entries) = &mut annotations.content {
            entries.retain(|entry| !is_internal(&entry.key));
        }
        for (key, text) in [(ORIGIN, origin.filter(|_| with_origin)), (TRANSFORMATIONS, transformers)] {
            if let Some(text) = text {
                annotations.insert(key, Node::string(text, annotations.origin));
            }
        }
    }
    stringify(&mut object.root, "annotations");
}

fn is_internal(key: &str) -> bool {
    let own = key.strip_prefix("internal.config.kubernetes.io/");
    own.is_some_and(|name| INTERNAL.split(' ').any(|known| known == name))
        || [ORIGIN, TRANSFORMATIONS, "config.kubernetes.io/path", "config.kubernetes.io/index", "config.k8s.io/id"]
            .contains(&key)
}
