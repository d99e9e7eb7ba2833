//! Walks from a kustomization through its bases and components.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::finish::Variables;
use crate::kustomization::Kustomization;
use crate::limits::{MAX_NESTING, MAX_REPEATS};
use crate::load::{Address, is_url};
use crate::object::Object;
use crate::objects::Objects;
use crate::plugins::Run;
use crate::provenance::Provenance;
use crate::setting::Setting;
use crate::specs::{self, Specs};
use crate::tree::Dialect;

/// What a kustomization hands to the one that includes it.
#[derive(Default)]
pub(crate) struct Layer {
    pub(crate) objects: Objects,
    pub(crate) variables: Variables,
    specs: Option<Arc<Specs>>,
}

impl Layer {
    pub(crate) fn specs(&self) -> Arc<Specs> {
        self.specs.clone().unwrap_or_else(Specs::defaults)
    }

    /// Even the first specs are merged, into none. That is how a configured spec for some kinds displaces the default
    /// one for all kinds.
    fn add_specs(&mut self, more: Arc<Specs>) -> Result<()> {
        self.specs = Some(match self.specs.take() {
            known if Arc::ptr_eq(&more, &Specs::defaults()) => known.unwrap_or(more),
            known => Arc::new(known.map(Arc::unwrap_or_clone).unwrap_or_default().merged(&more)?),
        });
        Ok(())
    }
}

pub(crate) struct Walk<'w, 'a> {
    cx: &'w mut Context<'a>,
    /// The folders from the root down to the present one, each with the namespace that holds for its charts.
    trail: Vec<(PathBuf, String)>,
    visited: HashSet<PathBuf>,
    repeats: usize,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub(crate) fn new(cx: &'w mut Context<'a>) -> Self {
        Self { cx, trail: Vec::new(), visited: HashSet::new(), repeats: 0 }
    }

    /// Does all that `file` says. A base starts with an empty layer, and a component with that of its user.
    pub(crate) fn build(&mut self, file: &Kustomization, layer: &mut Layer) -> Result<()> {
        let inherited = self.trail.last().map_or("", |(_, namespace)| namespace);
        let namespace =
            Some(file.field("namespace").text()?).filter(|it| !it.is_empty()).unwrap_or(inherited).to_owned();
        self.trail.push((file.folder.path.clone(), namespace.clone()));

        file.items(&["resources", "bases"])?.into_iter().try_for_each(|entry| self.include(file, entry, layer))?;
        self.configure(file, layer)?;
        self.run(file, layer).generate_from_fields(&namespace)?;
        for plugin in self.plugins(file, "generators")? {
            self.run(file, layer).generate_from_file(&plugin)?;
        }
        for entry in file.field("components").items()? {
            let component = self.enter(file, entry, true)?;
            self.build(&component, layer)?;
            // A component hands its specs back as a base does.
            layer.specs.take().map_or(Ok(()), |specs| layer.add_specs(specs))?;
        }
        let specs = layer.specs();
        self.run(file, layer).transform_from_fields(&specs)?;
        for plugin in self.plugins(file, "transformers")? {
            self.run(file, layer).transform_from_file(&plugin)?;
        }
        for plugin in self.plugins(file, "validators")? {
            self.run(file, layer).validate(&plugin)?;
        }
        for entry in file.field("vars").items()? {
            layer.variables.declare(self.cx, &mut layer.objects, entry)?;
        }
        self.trail.pop();
        Ok(())
    }

    fn run<'r>(&'r mut self, file: &'r Kustomization, layer: &'r mut Layer) -> Run<'r, 'a> {
        Run { cx: self.cx, file, objects: &mut layer.objects }
    }

    /// Adds a file or a base. A URL may be either, and is tried as a file first.
    fn include(&mut self, file: &Kustomization, entry: Setting<'_>, layer: &mut Layer) -> Result<()> {
        let name = entry.text()?;
        let (path, is_repository) = (file.folder.path.join(name), Address::parse(name).is_some());
        let mut as_file = None;
        if is_url(name) || !path.is_dir() && (!is_repository || path.exists()) {
            match self.cx.documents(&file.folder, entry).and_then(|all| Object::from_documents(all, &self.cx.schemas)) {
                Ok(objects) => return self.add(objects, file.folder.provenance.join(name), &mut layer.objects),
                Err(fault) if is_url(name) && is_repository => as_file = Some(fault),
                Err(fault) => return Err(fault),
            }
        }
        let base = self.enter(file, entry, false).map_err(|fault| match as_file {
            Some(first) if [".yaml", ".yml", ".json"].iter().any(|ending| name.ends_with(ending)) => first,
            Some(first) => fault.hint(format!("nor is it a file of objects: {}", first.message())),
            None => fault,
        })?;
        let mut below = Layer::default();
        self.build(&base, &mut below)?;
        layer.add_specs(below.specs())?;
        layer
            .objects
            .append(below.objects)
            .map_err(|fault| fault.see("it comes in through this base", entry.origin))?;
        layer.variables.append(below.variables)
    }

    fn add(&self, objects: Vec<Object>, provenance: Provenance, to: &mut Objects) -> Result<()> {
        objects.into_iter().try_for_each(|mut object| {
            if self.cx.records_provenance {
                object.history.file = Some(provenance.clone());
                object.ensure_annotations();
            }
            to.push(object)
        })
    }

    fn enter(&mut self, parent: &Kustomization, entry: Setting<'_>, as_component: bool) -> Result<Kustomization> {
        if entry.text()?.is_empty() {
            return Err(entry.fault("this entry is empty").advice("name a file or a folder, or remove the line"));
        }
        let folder = self.cx.loader.folder(&parent.folder, entry.text()?, entry.origin)?;
        if let Some((inner, _)) = self.trail.iter().find(|(path, _)| path.starts_with(&folder.path)) {
            let problem = if *inner == folder.path { "includes itself" } else { "holds a folder that includes it" };
            return Err(entry.fault(format!("the bases form a circle: {:?} {problem}", folder.show("."))));
        }
        self.repeats += usize::from(!self.visited.insert(folder.path.clone()));
        let past = |message: String| Err(entry.fault(message).of_kind(ErrorKind::Limit));
        if self.trail.len() >= MAX_NESTING {
            return past(format!("bases are nested deeper than the limit of {MAX_NESTING}"));
        }
        if self.repeats > MAX_REPEATS {
            return past(format!("bases are included again more often than the limit of {MAX_REPEATS} times"));
        }
        let file = Kustomization::read(self.cx, folder, Some(entry.origin))?;
        let wrong = |what: &str, field: &str| {
            Err(entry.fault(format!("this is {what}")).hint(format!("list it under `{field}`")))
        };
        match (file.is_component, as_component) {
            (true, false) => wrong("a Component", "components"),
            (false, true) => wrong("not a Component", "resources"),
            _ => Ok(file),
        }
    }

    fn configure(&mut self, file: &Kustomization, layer: &mut Layer) -> Result<()> {
        let mut custom: Option<Specs> = None;
        for entry in file.field("configurations").items()? {
            let specs = Specs::read(Setting::strict(&self.cx.settings(&file.folder, entry)?))?;
            custom = Some(custom.unwrap_or_default().merged(&specs)?);
        }
        let own = custom.map(|custom| Specs::clone(&Specs::defaults()).merged(&custom)).transpose()?;
        layer.add_specs(own.map_or_else(Specs::defaults, Arc::new))?;
        for entry in file.field("crds").items()? {
            let definitions = self.cx.settings(&file.folder, entry)?;
            layer.add_specs(Arc::new(specs::from_definitions(&definitions.to_value()?, definitions.origin)?))?;
        }
        Ok(())
    }

    /// The plugins' configurations: first those written in place, then those in files and folders.
    fn plugins(&mut self, file: &Kustomization, field: &str) -> Result<Vec<Object>> {
        let (mut found, mut paths) = (Layer::default(), Vec::new());
        for entry in file.field(field).items()? {
            match self.cx.inline_objects(entry)? {
                Some(inline) => self.add(inline, file.provenance.clone(), &mut found.objects)?,
                None => paths.push(entry),
            }
        }
        paths.into_iter().try_for_each(|entry| self.include(file, entry, &mut found))?;
        let mut plugins = found.objects.into_vec();
        plugins.iter_mut().try_for_each(|plugin| plugin.root.settle(Dialect::Objects)).map(|()| plugins)
    }
}
