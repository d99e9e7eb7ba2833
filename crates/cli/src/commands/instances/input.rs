//! The documents that `-f` names, and the way from a rule's finding back to their lines.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use rk_apply::{Manifest, Place, Selector};
use rk_instances::{Object, Origin, Problem, Rendered};

use crate::diagnostic::Diagnostic;
use crate::flags::Sources;
use crate::session::Session;

#[derive(Clone, Default)]
pub(super) struct Input(Arc<[Manifest]>);

impl Input {
    pub(super) async fn read(session: &mut Session<'_>, sources: &Sources) -> Result<Self> {
        let input = Self(session.read(sources, &Selector::default()).await?.into_iter().collect());
        if input.clusters().is_empty() {
            let error = Diagnostic::error("the input has no Cluster of apps.kubeblocks.io");
            bail!(error.hint("pass its file with another -f; `rk apply` takes plain manifests"));
        }
        Ok(input)
    }

    /// The name and namespace of each Cluster.
    pub(super) fn clusters(&self) -> Vec<(&str, Option<&str>)> {
        rk_instances::clusters_in(self.0.iter().map(Manifest::value))
    }

    /// Prints the warnings.
    pub(super) fn render(&self, namespace: Option<&str>) -> Result<Rendered> {
        let rendered = rk_instances::render(self.0.iter().map(Manifest::value), namespace);
        let rendered = rendered.map_err(|error| self.refusal(&error))?;
        rendered.warnings().iter().for_each(|problem| self.warn(problem));
        Ok(rendered)
    }

    /// The objects that are applied along.
    pub(super) fn others(&self, rendered: &Rendered) -> Vec<Manifest> {
        rendered.others().iter().filter_map(|position| self.0.get(*position)).cloned().collect()
    }

    /// A manifest whose errors, the server's too, point into the input.
    pub(super) fn manifest(&self, object: &Object) -> Result<Manifest> {
        let (input, source) = (self.clone(), object.clone());
        Ok(Manifest::generated(object.value().clone(), move |path| input.place(&source.origin(&path.into()), false))?)
    }

    /// Without the source line, so that each warning is short and names its field once.
    pub(super) fn warn(&self, problem: &Problem) {
        let location = self.place_of(problem).map(|place| place.without_excerpt());
        Diagnostic::warning(problem).at(location).hints(problem.hint()).print();
    }

    /// Prints all problems but the last, which is the error that ends the command.
    pub(super) fn refusal(&self, error: &rk_instances::Error) -> anyhow::Error {
        let diagnostic = |problem: &Problem| {
            let diagnostic = Diagnostic::error(problem).at(self.place_of(problem).as_ref()).hints(problem.hint());
            let rival = problem.rival().and_then(|rival| self.place(rival, false));
            rival.iter().fold(diagnostic, |diagnostic, place| diagnostic.detail("the other one", Some(place)))
        };
        let Some((last, earlier)) = error.problems().split_last() else { return anyhow!("{error}") };
        earlier.iter().for_each(|problem| diagnostic(problem).print());
        diagnostic(last).into()
    }

    fn place_of(&self, problem: &Problem) -> Option<Place> {
        self.place(problem.origin()?, problem.is_about_key())
    }

    fn place(&self, origin: &Origin, of_key: bool) -> Option<Place> {
        let path = origin.path().segments();
        let document = self.0.get(origin.document())?;
        if of_key { document.key_place(path) } else { document.place(path) }
    }
}
