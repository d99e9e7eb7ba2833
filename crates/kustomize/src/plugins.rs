//! Runs the generators and transformers of one kustomization: those of its fields, and those given as files.

use serde_json::Value;

use crate::context::Context;
use crate::error::{ErrorKind, Fault, Result};
use crate::finish::add_hashes;
use crate::generate::{Behavior, absorb, chart, data};
use crate::kustomization::Kustomization;
use crate::object::{LABELS, Object, stringify};
use crate::objects::Objects;
use crate::setting::Setting;
use crate::specs::{Section, Specs, read_specs};
use crate::transform::names::{Affix, Namespace, add_affix};
use crate::transform::{images, labels, patches, replacements, values};

pub(crate) struct Run<'r, 'a> {
    pub(crate) cx: &'r mut Context<'a>,
    pub(crate) file: &'r Kustomization,
    pub(crate) objects: &'r mut Objects,
}

impl Run<'_, '_> {
    /// `namespace` is for the charts that name none.
    pub(crate) fn generate_from_fields(&mut self, namespace: &str) -> Result<()> {
        let file = self.file;
        let shared = file.field("generatorOptions").with_fields(data::OPTIONS)?;
        for (kind, field, extra) in [("ConfigMap", "configMapGenerator", ""), ("Secret", "secretGenerator", " type")] {
            for entry in file.field(field).items()? {
                entry.with_fields(&[data::FIELDS, extra].concat())?;
                let object = data::generate(self.cx, &file.folder, kind, entry, shared)?;
                self.absorb(vec![object], Behavior::read(entry)?, self.own(&format!("{kind}Generator")))?;
            }
        }
        let globals = file.field("helmGlobals").with_fields("chartHome configHome")?;
        let older = file
            .field("helmChartInflationGenerator")
            .items()?
            .into_iter()
            .map(chart::modernize)
            .collect::<Result<Vec<_>>>()?;
        let entries = file.field("helmCharts").items()?.into_iter().map(|entry| entry.with_fields(chart::FIELDS));
        for entry in entries.chain(older.iter().map(|entry| Ok(Setting::strict(entry)))) {
            let entry = entry?;
            let objects =
                chart::render(self.cx, &file.folder, entry, if globals.is_set() { globals } else { entry }, namespace)?;
            self.absorb(objects, Behavior::Create, self.own("HelmChartInflationGenerator"))?;
        }
        Ok(())
    }

    pub(crate) fn generate_from_file(&mut self, plugin: &Object) -> Result<()> {
        let (config, folder) = (Setting::lenient(&plugin.root), &self.file.folder);
        let objects = match builtin_kind(plugin)? {
            kind @ ("ConfigMapGenerator" | "SecretGenerator") => {
                vec![data::generate(
                    self.cx,
                    folder,
                    kind.trim_end_matches("Generator"),
                    config,
                    config.field("options"),
                )?]
            }
            "HelmChartInflationGenerator" => chart::render(self.cx, folder, config, config, "")?,
            "IAMPolicyGenerator" => vec![data::service_account(self.cx, config)?],
            kind => return Err(config.field("kind").fault(format!("there is no built-in generator {kind}"))),
        };
        self.absorb(objects, Behavior::read(config)?, provenance_of(plugin))
    }

    pub(crate) fn transform_from_fields(&mut self, specs: &Specs) -> Result<()> {
        let (file, folder) = (self.file, &self.file.folder);
        let strategic = file.field("patchesStrategicMerge").items()?;
        if !strategic.is_empty() {
            patches::strategic(self.cx, folder, self.objects, &strategic)?;
            self.ran("PatchStrategicMergeTransformer")?;
        }
        for entry in file.field("patches").items()? {
            patches::any(self.cx, folder, self.objects, entry.with_fields("path patch target options")?)?;
            self.ran("PatchTransformer")?;
        }
        if !file.field("namespace").text()?.is_empty() {
            Namespace::new(file.field("namespace"), specs.of(Section::Namespace))?.apply(self.cx, self.objects)?;
            self.ran("NamespaceTransformer")?;
        }
        for (field, affix, section, kind) in [
            ("namePrefix", Affix::Prefix, Section::NamePrefix, "PrefixTransformer"),
            ("nameSuffix", Affix::Suffix, Section::NameSuffix, "SuffixTransformer"),
        ] {
            if !file.field(field).text()?.is_empty() {
                add_affix(self.cx, self.objects, affix, file.field(field), specs.of(section))?;
                self.ran(kind)?;
            }
        }
        self.label(specs)?;
        for entry in file.field("patchesJson6902").items()? {
            patches::json(
                self.cx,
                folder,
                self.objects,
                entry.with_fields("path patch target options")?,
                entry.field("patch"),
            )?;
            self.ran("PatchJson6902Transformer")?;
        }
        for entry in file.field("replicas").items()? {
            values::set_replicas(self.cx, self.objects, entry, specs.of(Section::Replicas))?;
            self.ran("ReplicaCountTransformer")?;
        }
        let entries = file.items(&["images", "imageTags"])?;
        images::apply(self.cx, self.objects, &entries, specs.of(Section::Images))?;
        entries.iter().try_for_each(|_| self.ran("ImageTagTransformer"))?;
        if !file.field("replacements").items()?.is_empty() {
            replacements::apply(self.cx, folder, self.objects, file.field("replacements"))?;
            self.ran("ReplacementTransformer")?;
        }
        Ok(())
    }

    pub(crate) fn transform_from_file(&mut self, plugin: &Object) -> Result<()> {
        let (config, kind) = (Setting::lenient(&plugin.root), builtin_kind(plugin)?);
        let (cx, folder, objects) = (&mut *self.cx, &self.file.folder, &mut *self.objects);
        let specs = &read_specs(config.field("fieldSpecs"))?;
        match kind {
            "AnnotationsTransformer" => labels::add(cx, objects, &config.field("annotations").pairs()?, specs),
            "LabelTransformer" => labels::add(cx, objects, &config.field("labels").pairs()?, specs),
            "HashTransformer" => add_hashes(cx, objects),
            "ImageTagTransformer" => images::apply(cx, objects, &[config.field("imageTag")], specs),
            "NamespaceTransformer" => {
                let mode = config.field("setRoleBindingSubjects");
                let namespace = Namespace::new(config.field("metadata").field("namespace"), specs)?;
                let subjects = match mode.text()? {
                    "" | "defaultOnly" => namespace.subjects,
                    "allServiceAccounts" => Some(("kind", "ServiceAccount")),
                    "none" => None,
                    _ => {
                        return Err(
                            mode.fault("setRoleBindingSubjects: expected defaultOnly, allServiceAccounts or none")
                        );
                    }
                };
                Namespace { subjects, unset_only: config.field("unsetOnly").flag()?, ..namespace }.apply(cx, objects)
            }
            "PatchTransformer" => patches::any(cx, folder, objects, config),
            "PatchJson6902Transformer" => patches::json(cx, folder, objects, config, config.field("jsonOp")),
            "PatchStrategicMergeTransformer" => patches::strategic(
                cx,
                folder,
                objects,
                &[config.field("paths").items()?, vec![config.field("patches")]].concat(),
            ),
            "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer"
                if !config.field("fieldSpecs").is_set() =>
            {
                Err(config.fault(format!("a {kind} needs fieldSpecs")))
            }
            "PrefixTransformer" => add_affix(cx, objects, Affix::Prefix, config.field("prefix"), specs),
            "SuffixTransformer" => add_affix(cx, objects, Affix::Suffix, config.field("suffix"), specs),
            "PrefixSuffixTransformer" => add_affix(cx, objects, Affix::Prefix, config.field("prefix"), specs)
                .and_then(|()| add_affix(cx, objects, Affix::Suffix, config.field("suffix"), specs)),
            "ReplacementTransformer" => replacements::apply(cx, folder, objects, config.field("replacements")),
            "ReplicaCountTransformer" => values::set_replicas(cx, objects, config.field("replica"), specs),
            "ValueAddTransformer" => values::add_value(cx, folder, objects, config),
            _ => Err(config.field("kind").fault(format!("there is no built-in transformer {kind}"))),
        }?;
        self.record(provenance_of(plugin))
    }

    /// A validator is a transformer that may only mark objects as validated.
    pub(crate) fn validate(&mut self, plugin: &Object) -> Result<()> {
        let before = self.objects.iter().map(|(at, object)| Ok((at, object.to_string(), as_validated(object)?)));
        let before = before.collect::<Result<Vec<_>>>()?;
        self.transform_from_file(plugin)?;
        for (position, name, value) in before {
            if self.objects.get(position).map(as_validated).transpose()? != Some(value) {
                let fault = Fault::new(plugin.root.origin, format!("this validator changes {name}"));
                return Err(fault.advice("list it under `transformers`"));
            }
        }
        Ok(())
    }

    fn label(&mut self, specs: &Specs) -> Result<()> {
        let (entries, common) = (self.file.field("labels").items()?, self.file.field("commonLabels").pairs()?);
        for entry in &entries {
            let pairs = entry.with_fields("pairs includeSelectors includeTemplates fields")?.field("pairs").pairs()?;
            labels::add(self.cx, self.objects, &pairs, &labels::specs_of(*entry, specs)?)?;
            self.ran("LabelTransformer")?;
        }
        if !entries.is_empty() || !common.is_empty() {
            labels::add(self.cx, self.objects, &common, specs.of(Section::CommonLabels))?;
            self.ran("LabelTransformer")?;
        }
        let annotations = self.file.field("commonAnnotations").pairs()?;
        if !annotations.is_empty() {
            labels::add(self.cx, self.objects, &annotations, specs.of(Section::CommonAnnotations))?;
            self.ran("AnnotationsTransformer")?;
        }
        Ok(())
    }

    fn absorb(&mut self, objects: Vec<Object>, behavior: Behavior, provenance: Option<String>) -> Result<()> {
        objects.into_iter().try_for_each(|object| absorb(self.cx, self.objects, object, behavior, provenance.clone()))
    }

    /// The provenance of what one of the kustomization's own fields does, if the build records that.
    fn own(&self, kind: &str) -> Option<String> {
        self.cx.records_provenance.then(|| self.file.provenance.of_plugin(kind, "", ""))
    }

    fn ran(&mut self, kind: &str) -> Result<()> {
        self.record(self.own(kind))
    }

    /// Notes a transformer on every object, whether or not it changed that one.
    fn record(&mut self, provenance: Option<String>) -> Result<()> {
        let Some(provenance) = provenance else { return Ok(()) };
        let is_untraced = |object: &Object| object.history.file.is_none() && object.history.generator.is_none();
        if self.cx.records_transformers {
            let item = format!("- {}\n", provenance.trim_end().replace('\n', "\n  "));
            for object in self.objects.iter_mut().filter(|object| !is_untraced(object)) {
                self.cx.spend(item.len(), object.root.origin)?;
                object.history.transformers.push_str(&item);
            }
        }
        self.objects.visit_changed(|object| {
            if is_untraced(object) {
                object.history.generator = Some(provenance.clone());
            }
            object.tidy_annotations();
        });
        Ok(())
    }
}

/// An object without what a validator may change: its own label, and maps that were made but left empty.
fn as_validated(object: &Object) -> Result<Value> {
    let mut root = object.root.clone();
    if let Some(labels) = root.at_mut(&LABELS) {
        labels.remove("validated-by");
    }
    stringify(&mut root, "labels");
    stringify(&mut root, "annotations");
    root.to_value()
}

fn builtin_kind(plugin: &Object) -> Result<&str> {
    if plugin.api_version == "builtin" {
        return Ok(&plugin.id.kind);
    }
    let message = format!("{} ({}) is a plugin, which only kustomize can run", plugin.id.kind, plugin.api_version);
    Err(Fault::new(plugin.root.get("kind").unwrap_or(&plugin.root).origin, message).of_kind(ErrorKind::NeedsKustomize))
}

fn provenance_of(plugin: &Object) -> Option<String> {
    Some(plugin.history.file.as_ref()?.of_plugin(&plugin.id.kind, &plugin.id.name, plugin.namespace()))
}
