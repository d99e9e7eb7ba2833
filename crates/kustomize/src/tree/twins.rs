//! Edits in place, and scalars that share their value.
//!
//! Where kustomize adds one label or annotation to several fields of an object, they all get the same node. A later
//! edit of one changes the others, the selector included. A selector cannot change once it is applied, so a build that
//! differed here could not update what kustomize had made.

use std::collections::HashMap;

use super::scalar::Twin;
use super::{Content, Node, Scalar};
use crate::origin::Origin;

impl Node {
    /// Makes it a twin of the other scalars of `group`.
    pub(crate) fn in_group(mut self, group: u32) -> Self {
        if let Content::Scalar(scalar) = &mut self.content {
            scalar.twin = Twin { group, edited: false };
        }
        self
    }

    /// Makes a copy independent of its original.
    pub(crate) fn detach(&mut self, origin: Origin) {
        self.origin = origin;
        if let Content::Scalar(scalar) = &mut self.content {
            scalar.twin = Twin::default();
        }
    }

    /// Takes another value. It keeps its quotes or brackets, and its twins.
    pub(crate) fn assign(&mut self, mut new: Self) {
        if let (Content::Scalar(old), Content::Scalar(new)) = (&self.content, &mut new.content) {
            (new.style, new.twin) = (old.style, Twin { edited: true, ..old.twin });
        }
        new.in_brackets = self.in_brackets;
        *self = new;
    }

    /// Edits a scalar in place, and gives it the origin of the edit.
    pub(crate) fn edit(&mut self, origin: Origin, edit: impl FnOnce(&mut Scalar)) {
        if let Content::Scalar(scalar) = &mut self.content {
            edit(scalar);
            scalar.twin.edited = true;
            self.origin = origin;
        }
    }

    /// Passes edits on to twins. Among several edits, that of the field which sorts last wins, as in a patch.
    pub(crate) fn update_twins(&mut self) {
        let mut edits = HashMap::new();
        self.collect_edits(&mut Vec::new(), &mut edits);
        let edits: HashMap<u32, Self> = edits.into_iter().map(|(group, (_, node))| (group, node.clone())).collect();
        if !edits.is_empty() {
            self.for_each(&mut |node| {
                if let Some((group, edit)) = node.as_scalar().and_then(|it| edits.get_key_value(&it.twin.group)) {
                    *node = edit.clone().in_group(*group);
                }
            });
        }
    }

    fn collect_edits<'n>(&'n self, path: &mut Vec<&'n str>, edits: &mut HashMap<u32, (Vec<&'n str>, &'n Self)>) {
        match &self.content {
            Content::Scalar(Scalar { twin: Twin { group: group @ 1.., edited: true }, .. }) => {
                if edits.get(group).is_none_or(|(other, _)| other <= path) {
                    edits.insert(*group, (path.clone(), self));
                }
            }
            Content::Scalar(_) => {}
            Content::List(items) => items.iter().for_each(|item| item.collect_edits(path, edits)),
            Content::Map(entries) => {
                for entry in entries {
                    path.push(&entry.key);
                    entry.value.collect_edits(path, edits);
                    path.pop();
                }
            }
        }
    }
}
