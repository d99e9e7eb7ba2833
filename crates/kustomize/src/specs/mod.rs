//! Field specs: the fields that each transformer edits, by default and after `configurations` and `crds`.

mod crds;
mod defaults;
mod spec;

use std::sync::{Arc, LazyLock};

pub(crate) use self::crds::from_definitions;
pub(crate) use self::spec::{FieldSpec, Gvk, merge, read_specs, split_path};
use crate::error::Result;
use crate::setting::Setting;

/// The kinds that come before all others in the legacy order, and those that come after.
pub(crate) const FIRST_KINDS: &str = "Namespace ResourceQuota StorageClass CustomResourceDefinition ServiceAccount \
    PodSecurityPolicy Role ClusterRole RoleBinding ClusterRoleBinding ConfigMap Secret Endpoints Service LimitRange \
    PriorityClass PersistentVolume PersistentVolumeClaim Deployment StatefulSet CronJob PodDisruptionBudget";
pub(crate) const LAST_KINDS: &str = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";

/// The sections of a `configurations` file, but for `nameReference`.
#[derive(Clone, Copy)]
pub(crate) enum Section {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
}

/// In the order of [`Section`].
const SECTIONS: &str = "namePrefix nameSuffix namespace commonLabels labels templateLabels commonAnnotations \
    varReference images replicas nameReference";

#[derive(Clone, Default)]
pub(crate) struct Specs {
    sections: [Vec<FieldSpec>; 10],
    pub(crate) references: Vec<References>,
}

/// The fields that hold the name of an object of one kind.
#[derive(Clone)]
pub(crate) struct References {
    pub(crate) target: Gvk,
    pub(crate) fields: Vec<FieldSpec>,
}

impl Specs {
    pub(crate) fn defaults() -> Arc<Self> {
        static DEFAULTS: LazyLock<Arc<Specs>> = LazyLock::new(|| Arc::new(defaults::all().sorted()));
        Arc::clone(&DEFAULTS)
    }

    /// Reads a `configurations` file.
    pub(crate) fn read(file: Setting<'_>) -> Result<Self> {
        file.with_fields(SECTIONS)?;
        let mut specs = Self::default();
        for (section, name) in specs.sections.iter_mut().zip(SECTIONS.split(' ')) {
            *section = read_specs(file.field(name))?;
        }
        for item in file.field("nameReference").items()? {
            let target = Gvk::read(item.with_fields("group version kind fieldSpecs")?)?;
            specs.references.push(References { target, fields: read_specs(item.field("fieldSpecs"))? });
        }
        Ok(specs.sorted())
    }

    pub(crate) fn of(&self, section: Section) -> &[FieldSpec] {
        &self.sections[section as usize]
    }

    pub(crate) fn merged(mut self, other: &Self) -> Result<Self> {
        for (section, more) in self.sections.iter_mut().zip(&other.sections) {
            merge(section, more)?;
        }
        for more in &other.references {
            match self.references.iter_mut().find(|known| known.target == more.target) {
                Some(known) => merge(&mut known.fields, &more.fields)?,
                None => self.references.push(more.clone()),
            }
        }
        Ok(self.sorted())
    }

    /// The order decides which of two overlapping specs is kept, and which kind a name is taken to refer to.
    fn sorted(mut self) -> Self {
        let key = |gvk: &Gvk| {
            let position = |kinds: &str| kinds.split(' ').position(|kind| kind == gvk.kind);
            (
                position(FIRST_KINDS).unwrap_or(usize::MAX),
                position(LAST_KINDS),
                sort_text(&gvk.group, &gvk.version, &gvk.kind),
            )
        };
        self.sections.iter_mut().for_each(|section| section.sort_by_cached_key(|spec| key(&spec.gvk)));
        self.references.sort_by_cached_key(|references| key(&references.target));
        self
    }
}

/// What kustomize sorts kinds of the same rank by. A part that is missing comes last.
pub(crate) fn sort_text(group: &str, version: &str, kind: &str) -> String {
    [(group, "~G"), (version, "~V"), (kind, "~K")]
        .map(|(part, none)| if part.is_empty() { none } else { part })
        .join("_")
}
