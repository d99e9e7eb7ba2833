//! What an add-on gives a Pod beside its definition's `runtime`: images, files, variables and rights.

use super::{Pod, has_name, spec};
use crate::json::{items, path, text};
use crate::render::catalog::Release;
use crate::render::object::Copied;

impl Pod {
    /// Gives each container the image that `release` has for one of its name.
    pub(crate) fn set_images(&mut self, release: &Release<'_>) {
        for kind in ["containers", "initContainers"] {
            let defined = release.definition.at(&["spec", "runtime", kind]).items();
            for (index, container) in items(&self.runtime.value[kind]).iter().enumerate() {
                let name = text(&container["name"]);
                let own = defined.iter().find(|it| it.name() == name).map(|it| it.get("image"));
                if let Some(image) = release.images.get(name).or(own.as_ref()).filter(|it| it.exists()) {
                    self.fields.insert(spec(kind).index(index).key("image"), image.into());
                }
            }
        }
    }

    /// Whether a claim, or a volume that does not start empty, has this name.
    pub(crate) fn has_filled_volume(&self, name: &str) -> bool {
        let is_filled =
            |it: &Copied| it.value.as_object().into_iter().flatten().any(|(key, _)| key != "name" && key != "emptyDir");
        let mut volumes = self.lists.get(&spec("volumes")).into_iter().flatten();
        has_name(&self.claims, name) || volumes.any(|it| it.value["name"] == name && is_filled(it))
    }

    pub(crate) fn set_volume(&mut self, volume: &Copied) {
        self.set_by_name(spec("volumes"), &[volume.as_field()]);
    }

    pub(crate) fn annotate(&mut self, key: &str, value: Copied) {
        self.fields.insert(path(&["metadata", "annotations", key]), value);
    }

    pub(crate) fn run_as(&mut self, service_account: Copied) {
        self.fields.insert(spec("serviceAccountName"), service_account);
    }

    /// Adds `source` to the end of each container's `envFrom`.
    pub(crate) fn take_variables_from(&mut self, source: &Copied) {
        for kind in ["containers", "initContainers"] {
            for (index, container) in self.runtime.as_field().get(kind).items().iter().enumerate() {
                let own = container.get("envFrom").items();
                let sources = own.iter().map(Copied::from).chain([source.clone()]);
                self.lists.insert(spec(kind).index(index).key("envFrom"), sources.collect());
            }
        }
    }
}
