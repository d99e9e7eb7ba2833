//! The ApplySet of one cluster.

use std::collections::HashSet;

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Cluster, Manifest, Manifests, ObjectId, Prune, Report, Request};
use rk_instances::{Rendered, holds_data, selector, set_name};

use super::input::Input;
use crate::flags::Sources;
use crate::output::Lines;
use crate::session::Session;

pub(super) struct Set {
    pub(super) cluster: String,
    pub(super) namespace: String,
    manifests: Vec<Manifest>,
    /// Namespaces that an earlier set of the same input makes. A dry run has to be told of them.
    homes: Vec<Manifest>,
    /// The kinds and names of objects that several clusters may need, and that therefore belong to none.
    shared: HashSet<(String, String)>,
}

impl Set {
    fn empty(cluster: &str, namespace: &str) -> Self {
        let (manifests, homes, shared) = Default::default();
        Self { cluster: cluster.into(), namespace: namespace.into(), manifests, homes, shared }
    }

    /// One for each cluster. The input's other objects go with the first.
    pub(super) fn all(input: &Input, rendered: &Rendered) -> Result<Vec<Self>> {
        let others = input.others(rendered);
        let identity = |it: &Manifest| (it.kind().to_owned(), it.name().unwrap_or_default().to_owned());
        let mut sets = Vec::new();
        for cluster in rendered.clusters() {
            let mut set = Self::empty(cluster.name(), cluster.namespace().unwrap_or_default());
            if rendered.clusters().len() > 1 {
                set.shared = others.iter().map(identity).collect();
            }
            if sets.is_empty() {
                set.manifests.clone_from(&others);
            } else {
                set.homes.extend(others.iter().filter(|it| it.kind() == "Namespace").cloned());
            }
            for object in cluster.objects() {
                set.manifests.push(input.manifest(object)?);
            }
            sets.push(set);
        }
        Ok(sets)
    }

    /// Makes the set hold its manifests, and nothing else.
    pub(super) fn request(&self, is_dry: bool) -> Request {
        let manifests: Manifests = self.homes.iter().filter(|_| is_dry).chain(&self.manifests).cloned().collect();
        let shared = self.shared.clone();
        let is_spared = move |id: &ObjectId| {
            holds_data(id.group(), id.kind()) || shared.contains(&(id.kind().into(), id.name().into()))
        };
        let prune = Prune::apply_set(&set_name(&self.cluster), Some(&self.namespace)).sparing(is_spared);
        let prune = prune.keeping_what_pods_use(&selector());
        Request::new(manifests).prune(if self.manifests.is_empty() { prune.dissolving() } else { prune })
    }
}

/// Runs one set's request, and adds its report to those of the sets before it. Tells whether it succeeded.
pub(super) async fn run(session: &mut Session<'_>, server: &Cluster, request: Request, lines: &Lines) -> Result<bool> {
    let mut all: Report = session.report.take().unwrap_or_default();
    let result = session.run(server, request, lines).await.map(Report::is_success);
    session.report.take().into_iter().for_each(|latest| all.append(latest));
    session.report = Some(all);
    result
}

/// Clusters by name or by their documents, which need not render.
#[derive(Args)]
pub(super) struct Choice {
    /// Clusters in the current namespace, in place of -f
    #[arg(value_name = "CLUSTER", conflicts_with_all = ["filename", "kustomize"])]
    names: Vec<String>,
    #[command(flatten)]
    sources: Sources,
}

impl Choice {
    pub(super) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.sources.is_empty()
    }

    /// Connects, and gives a set without manifests for each chosen cluster.
    pub(super) async fn open(&self, session: &mut Session<'_>) -> Result<(Cluster, Vec<Set>)> {
        let input =
            if self.sources.is_empty() { Input::default() } else { Input::read(session, &self.sources).await? };
        let server = session.connect(&self.sources).await?;
        let mut sets: Vec<Set> = Vec::new();
        for (name, namespace) in self.names.iter().map(|name| (name.as_str(), None)).chain(input.clusters()) {
            let namespace = namespace.unwrap_or(server.namespace());
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-') {
                bail!("{name:?} is not the name of a cluster, which has lower-case letters, digits and hyphens");
            }
            if let Some(chosen) = session.explicit_namespace().filter(|chosen| *chosen != namespace) {
                bail!("the cluster {name:?} is in the namespace {namespace:?}, and --namespace says {chosen:?}");
            }
            if !sets.iter().any(|set| set.cluster == name && set.namespace == namespace) {
                sets.push(Set::empty(name, namespace));
            }
        }
        Ok((server, sets))
    }
}
