//! From the layers' changes to one Pod template.

use rk_core::Path;
use serde_json::{Value, json};

use super::{Pod, first_container, has_name, spec};
use crate::json::{drop_empty, path, text};
use crate::problem::{Findings, Origin, Problem};
use crate::render::object::Copied;

impl Pod {
    /// The Pod template without rk's labels, and where its parts came from.
    pub(crate) fn finish(mut self, findings: &mut Findings) -> (Value, Vec<(Path, Origin)>) {
        self.settle_volumes(findings);
        let mut template = json!({"metadata": {}, "spec": self.runtime.value});
        let mut copies = vec![(path(&["spec"]), self.runtime.origin)];
        copies.extend(self.resources.map(|origin| (first_container().key("resources"), origin)));
        for (place, field) in self.fields {
            *slot(&mut template, &place) = field.value;
            copies.push((place, field.origin));
        }
        for (place, list) in self.lists {
            let is_env = self.containers.iter().any(|container| container.clone().key("env") == place);
            let mut values = if is_env { self.system_variables.clone() } else { Vec::new() };
            for item in list {
                copies.push((place.clone().index(values.len()), item.origin));
                values.push(item.value);
            }
            *slot(&mut template, &place) = values.into();
        }
        for container in &self.containers {
            drop_empty(slot(&mut template, container), &["volumeMounts"]);
        }
        drop_empty(&mut template["spec"], &["affinity", "tolerations", "topologySpreadConstraints", "volumes"]);
        (template, copies)
    }

    /// A claim takes the place of the volume of its name, and a mount that has neither gets an empty folder.
    fn settle_volumes(&mut self, findings: &mut Findings) {
        let mut volumes = self.lists.remove(&spec("volumes")).unwrap_or_default();
        volumes.retain(|volume| !has_name(&self.claims, text(&volume.value["name"])));
        let mounts = self.containers.iter().filter_map(|it| self.lists.get(&it.clone().key("volumeMounts")));
        for mount in mounts.flatten() {
            let name = text(&mount.value["name"]);
            if !has_name(&volumes, name) && !has_name(&self.claims, name) {
                let message = format!("no volume or claim is named {name:?}, so this mount gets an emptyDir");
                let hint = "its files go with the Pod; add a volume claim template of that name to keep them";
                findings.warn(Problem::new(message, mount.origin.clone()).with_hint(hint));
                volumes.push(Copied { value: json!({"name": name, "emptyDir": {}}), origin: mount.origin.clone() });
            }
        }
        self.lists.insert(spec("volumes"), volumes);
    }
}

/// The value at `place`, made if need be. The document's types were checked, and every index is a container's.
fn slot<'v>(template: &'v mut Value, place: &Path) -> &'v mut Value {
    place.segments().iter().fold(template, |value, segment| match segment {
        rk_core::Segment::Key(key) => &mut value[key],
        rk_core::Segment::Index(index) => &mut value[index],
    })
}
