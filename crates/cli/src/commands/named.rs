//! Live objects that a command line names, by kind and name or through manifests.

use anyhow::{Result, bail, ensure};
use clap::Args;
use rk_apply::{Cluster, LiveObject, Manifests};

use crate::diagnostic::Diagnostic;
use crate::flags::values::Switch;
use crate::flags::{Filtering, Sources};
use crate::session::Session;

#[derive(Args)]
pub(super) struct Named {
    /// KIND/NAME..., or KIND NAME..., or KIND with -l or --all
    #[arg(value_name = "OBJECT", conflicts_with_all = ["filename", "kustomize"])]
    words: Vec<String>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    /// Every object of the kind in the namespace
    #[arg(long, switch(false))]
    all: bool,
}

/// How far a command looks beyond what all commands take.
#[derive(Default)]
pub(super) struct Reach<'a> {
    pub(super) all_namespaces: bool,
    /// A field selector.
    pub(super) fields: &'a str,
    /// A kind by itself stands for all of its objects.
    pub(super) kind_means_all: bool,
}

type Found = Result<LiveObject, rk_apply::Error>;

/// Gives the objects that were found, and whether all were.
pub(super) fn print_failures(found: Vec<Found>) -> (Vec<LiveObject>, bool) {
    let asked = found.len();
    let objects: Vec<_> =
        found.into_iter().filter_map(|it| it.inspect_err(|error| Diagnostic::from(error).print()).ok()).collect();
    let is_all = objects.len() == asked;
    (objects, is_all)
}

impl Named {
    pub(super) async fn get(&self, session: &mut Session<'_>) -> Result<(Cluster, Vec<LiveObject>)> {
        let (cluster, manifests) = self.open(session).await?;
        let found = session.unless_interrupted(self.find(&cluster, manifests.as_ref(), &Reach::default())).await?;
        Ok((cluster, found.into_iter().collect::<Result<_, _>>()?))
    }

    /// Reads the manifests, if those name the objects, and connects.
    pub(super) async fn open(&self, session: &mut Session<'_>) -> Result<(Cluster, Option<Manifests>)> {
        let manifests = match (self.words.is_empty(), self.sources.is_empty()) {
            (true, true) => bail!("name an object as KIND/NAME, or pass manifests with -f"),
            (true, false) => Some(session.read(&self.sources, &self.filtering.selector).await?),
            (false, _) => None,
        };
        Ok((session.connect(&self.sources).await?, manifests))
    }

    pub(super) async fn find(
        &self,
        cluster: &Cluster,
        manifests: Option<&Manifests>,
        reach: &Reach<'_>,
    ) -> Result<Vec<Found>> {
        let selector = &self.filtering.selector;
        if let Some(manifests) = manifests {
            ensure!(reach.fields.is_empty(), "--field-selector cannot be used with -f");
            return Ok(cluster.get(manifests).await);
        }
        let is_a_kind = matches!(self.words.as_slice(), [word] if !word.contains('/'));
        // As in `kubectl wait`, names narrow `--all` down.
        let selects =
            (is_a_kind && (self.all || reach.kind_means_all)) || !selector.is_empty() || !reach.fields.is_empty();
        let (namespace, mut found) = ((!reach.all_namespaces).then(|| cluster.namespace()), Vec::new());
        for (kind, name) in kinds_and_names(&self.words, selects)? {
            match name {
                Some(_) if reach.all_namespaces && is_namespaced(cluster, kind).await? => {
                    bail!("a resource cannot be retrieved by name across all namespaces")
                }
                Some(name) => found.push(cluster.get_named(kind, name).await),
                None => {
                    found.extend(cluster.list_in(namespace, kind, selector, reach.fields).await?.into_iter().map(Ok))
                }
            }
        }
        Ok(found)
    }
}

async fn is_namespaced(cluster: &Cluster, kind: &str) -> Result<bool> {
    Ok(cluster.collections_called(kind).await?.iter().any(|objects| objects.id("").namespace().is_some()))
}

/// Reads `KIND/NAME...` or `KIND,KIND NAME...`. If a flag `selects` the objects, there are only kinds.
pub(super) fn kinds_and_names(words: &[String], selects: bool) -> Result<Vec<(&str, Option<&str>)>> {
    match words {
        [kinds] if selects && !kinds.contains('/') => Ok(kinds.split(',').map(|kind| (kind, None)).collect()),
        _ if selects => bail!("a name cannot be given together with a selector or --all"),
        [kinds, names @ ..] if !kinds.contains('/') && !names.is_empty() => {
            if let Some(word) = names.iter().find(|name| name.contains('/')) {
                bail!("{word:?} has a kind of its own: write either KIND NAME... or KIND/NAME...");
            }
            Ok(kinds.split(',').flat_map(|kind| names.iter().map(move |name| (kind, Some(name.as_str())))).collect())
        }
        _ => Result::from_iter(words.iter().map(|word| match word.split_once('/') {
            Some((kind, name)) if !kind.is_empty() && !name.is_empty() => Ok((kind, Some(name))),
            _ => bail!("{word:?} names no object: write KIND/NAME, or add a name, -l or --all"),
        })),
    }
}
