//! The documents as manifests, so that a problem can point at its line.

use std::sync::Arc;

use rk_apply::{Manifest, Manifests};
use rk_core::{Diagnostic, Place, Remedy, hint};

use crate::problem::{Error, ErrorKind, Origin, Problem};
use crate::render::{self, Content, Object, Rendered};

/// Clusters, their ComponentDefinitions, and any ordinary objects that are applied with them. Clones share them.
#[derive(Clone, Debug)]
pub struct Input(Arc<[Manifest]>);

/// What an [`Input`] renders to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Workloads {
    /// The input's ordinary objects, then each cluster's, without its generated Secrets. Their places are in the input.
    pub manifests: Manifests,
    /// What is ignored, or is likely a mistake.
    pub warnings: Vec<Diagnostic>,
}

impl Input {
    /// Takes the documents.
    ///
    /// # Errors
    ///
    /// If none of them is a Cluster.
    pub fn new(manifests: Manifests) -> Result<Self, Error> {
        let input = Self(manifests.into_iter().collect());
        if input.clusters().is_empty() {
            let hint = hint!["pass its file with ", Remedy::MoreInput, "; ", Remedy::Apply, " takes plain manifests"];
            let said = Diagnostic::new("the input has no Cluster of apps.kubeblocks.io").with_hint(hint);
            return Err(Error::new(ErrorKind::Input, said));
        }
        Ok(input)
    }

    /// The name and namespace of each Cluster, whether or not it would render.
    pub fn clusters(&self) -> Vec<(&str, Option<&str>)> {
        render::clusters_in(self.0.iter().map(Manifest::value))
    }

    /// The objects that an apply would write. `namespace` is for the Clusters that name none.
    ///
    /// # Errors
    ///
    /// As for [`render`](crate::render()), with the place of each problem.
    pub fn render(&self, namespace: Option<&str>) -> Result<Workloads, Error> {
        let rendered = self.render_clusters(namespace, &[])?;
        let mut warnings = self.warnings(&rendered);
        let mut manifests: Manifests = self.ordinary_objects(&rendered).into_iter().collect();
        for cluster in rendered.clusters() {
            manifests.extend(self.manifests_of(cluster.objects())?);
            let secrets = cluster.generated_secrets().collect::<Vec<_>>().join(", ");
            if !secrets.is_empty() {
                let said = Diagnostic::new(format!(
                    "these Secrets are left out, since only an apply generates them: {secrets}"
                ));
                let has_uid = cluster.generated.iter().any(|it| matches!(it.content, Content::Uid));
                warnings.push(if has_uid {
                    said.with_hint("until then, the cluster's UID is all zeros")
                } else {
                    said
                });
            }
        }
        Ok(Workloads { manifests, warnings })
    }

    pub(crate) fn render_clusters(&self, namespace: Option<&str>, uids: &[Option<String>]) -> Result<Rendered, Error> {
        render::render_with_uids(self.0.iter().map(Manifest::value), namespace, uids)
            .map_err(|error| self.locate_all(error))
    }

    pub(crate) fn warnings(&self, rendered: &Rendered) -> Vec<Diagnostic> {
        rendered.warnings().iter().map(|problem| self.locate(problem.clone()).diagnostic().clone()).collect()
    }

    pub(crate) fn ordinary_objects(&self, rendered: &Rendered) -> Vec<Manifest> {
        rendered.others().iter().filter_map(|position| self.0.get(*position)).cloned().collect()
    }

    /// A cluster's objects as manifests whose errors, the server's too, point into the input.
    pub(crate) fn manifests_of(&self, objects: &[Object]) -> Result<Vec<Manifest>, Error> {
        let manifest = |object: &Object| {
            let (input, source) = (self.clone(), object.clone());
            Manifest::generated(object.value().clone(), move |path| input.place(&source.origin(&path.into())))
                .map_err(|error| Error::new(ErrorKind::Input, error.diagnostic().clone()))
        };
        objects.iter().map(manifest).collect()
    }

    /// Gives each of the error's problems its place.
    pub(crate) fn locate_all(&self, error: Error) -> Error {
        error.map_problems(|problem| self.locate(problem))
    }

    fn locate(&self, problem: Problem) -> Problem {
        let place = match problem.origin() {
            Some(origin) if problem.is_about_key() => self.key_place(origin),
            Some(origin) => self.place(origin),
            None => None,
        };
        let rival = problem.rival().and_then(|rival| self.place(rival));
        problem.at(place, rival)
    }

    fn place(&self, origin: &Origin) -> Option<Place> {
        self.0.get(origin.document())?.place(origin.path().segments())
    }

    fn key_place(&self, origin: &Origin) -> Option<Place> {
        self.0.get(origin.document())?.key_place(origin.path().segments())
    }
}
