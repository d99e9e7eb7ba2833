//! Live objects that a command line names, by kind and name or through manifests.

use anyhow::{Result, bail};
use clap::Args;
use rk_apply::{Cluster, LiveObject};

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

impl Named {
    pub(super) async fn get(&self, session: &mut Session<'_>) -> Result<(Cluster, Vec<LiveObject>)> {
        let selector = &self.filtering.selector;
        let manifests = match (self.words.is_empty(), self.sources.is_empty()) {
            (true, true) => bail!("name an object as KIND/NAME, or pass manifests with -f"),
            (true, false) => Some(session.read(&self.sources, selector).await?),
            (false, _) => None,
        };
        let cluster = session.connect(&self.sources).await?;
        let objects = session.unless_interrupted(async {
            match &manifests {
                Some(manifests) => Ok(cluster.get(manifests).await.into_iter().collect::<Result<_, _>>()?),
                None => self.by_name(&cluster).await,
            }
        });
        let objects = objects.await?;
        Ok((cluster, objects))
    }

    async fn by_name(&self, cluster: &Cluster) -> Result<Vec<LiveObject>> {
        let mut objects = Vec::new();
        for (kind, name) in kinds_and_names(&self.words, self.all || !self.filtering.selector.is_empty())? {
            match name {
                Some(name) => objects.push(cluster.get_named(kind, name).await?),
                None => objects.extend(cluster.list(kind, &self.filtering.selector).await?),
            }
        }
        Ok(objects)
    }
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
