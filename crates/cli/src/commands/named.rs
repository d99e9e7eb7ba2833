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
    #[arg(value_name = "OBJECT")]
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
            (false, false) => bail!("name objects as KIND/NAME or with -f, and not both"),
            (true, false) => Some(session.read(&self.sources, selector).await?),
            (false, true) => None,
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
        let lists = self.all || !self.filtering.selector.is_empty();
        let mut objects = Vec::new();
        match self.words.as_slice() {
            [kinds] if lists && !kinds.contains('/') => {
                for kind in kinds.split(',') {
                    objects.extend(cluster.list(kind, &self.filtering.selector).await?);
                }
            }
            _ if lists => bail!("a name cannot be given together with -l or --all"),
            [kinds, names @ ..] if !kinds.contains('/') && !names.is_empty() => {
                for (kind, name) in kinds.split(',').flat_map(|kind| names.iter().map(move |name| (kind, name))) {
                    objects.push(cluster.get_named(kind, name).await?);
                }
            }
            words => {
                for word in words {
                    match word.split_once('/').filter(|(kind, name)| !kind.is_empty() && !name.is_empty()) {
                        Some((kind, name)) => objects.push(cluster.get_named(kind, name).await?),
                        None => bail!("{word:?} names no object: write KIND/NAME, or add a name, -l or --all"),
                    }
                }
            }
        }
        Ok(objects)
    }
}
