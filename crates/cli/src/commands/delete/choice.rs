//! Which objects a delete is about.

use std::collections::HashSet;

use anyhow::{Result, bail};
use clap::Args;
use futures::future::{join_all, try_join_all};
use rk_apply::{Cluster, Collection, Manifest, Manifests, ObjectId, Prune};
use serde_json::json;

use crate::commands::named::kinds_and_names;
use crate::diagnostic::Diagnostic;
use crate::flags::values::Switch;
use crate::flags::{Filtering, Sources};
use crate::session::Session;

const MANIFESTS: [&str; 2] = ["filename", "kustomize"];

#[derive(Args)]
pub(super) struct Choice {
    /// KIND/NAME..., or KIND NAME..., or KIND with -l, --field-selector or --all
    #[arg(value_name = "OBJECT", conflicts_with_all = MANIFESTS)]
    words: Vec<String>,
    #[command(flatten)]
    sources: Sources,
    #[command(flatten)]
    filtering: Filtering,
    /// Only the objects whose fields match, as in status.phase=Failed
    #[arg(long, value_name = "FIELDS", default_value = "", hide_default_value = true, conflicts_with_all = MANIFESTS)]
    field_selector: String,
    /// Every object of the kind in the namespace
    #[arg(long, switch(false))]
    all: bool,
    /// With a selector or --all, look in every namespace
    #[arg(short = 'A', long, switch(false), conflicts_with_all = MANIFESTS)]
    all_namespaces: bool,
    /// Delete a whole ApplySet, and then its parent: the NAME of a Secret, or RESOURCE[.GROUP]/NAME
    #[arg(long, value_name = "PARENT", conflicts_with_all = MANIFESTS)]
    #[arg(conflicts_with_all = ["words", "selector", "field_selector", "all", "all_namespaces"])]
    pub(super) applyset: Option<String>,
    /// The namespace of the ApplySet's parent, for a set that spans namespaces
    #[arg(long, value_name = "NAME", requires = "applyset")]
    applyset_namespace: Option<String>,
}

pub(super) struct Chosen {
    pub(super) cluster: Cluster,
    pub(super) manifests: Manifests,
    /// False if a kind could not be listed, which has been reported.
    pub(super) is_complete: bool,
}

impl Choice {
    pub(super) fn selects(&self) -> bool {
        self.all || self.has_selector()
    }

    fn has_selector(&self) -> bool {
        // Unset variables in "$A,$B" leave a field selector that names no field, which the server matches with everything.
        !self.filtering.selector.is_empty() || self.field_selector.contains(char::is_alphanumeric)
    }

    pub(super) fn spans_namespaces(&self) -> bool {
        self.all_namespaces || self.applyset.is_some()
    }

    pub(super) fn whole_set(&self) -> Option<Prune> {
        let namespace = self.applyset_namespace.as_deref().filter(|name| !name.is_empty());
        Some(Prune::apply_set(self.applyset.as_ref()?, namespace).dissolving())
    }

    /// An ApplySet has no manifests, since the plan finds its members.
    pub(super) async fn find(&self, session: &mut Session<'_>) -> Result<Chosen> {
        if self.all && self.has_selector() {
            bail!("cannot set --all and a selector at the same time");
        }
        if !self.words.is_empty() {
            return session.unless_interrupted(self.by_kind(session)).await;
        }
        let manifests = match (&self.applyset, self.sources.is_empty()) {
            (Some(_), _) => Manifests::default(),
            (None, true) => {
                bail!("name what to delete: KIND/NAME, a KIND with -l or --all, or manifests with -f or -k")
            }
            (None, false) => session.read(&self.sources, &self.filtering.selector).await?,
        };
        Ok(Chosen { cluster: session.connect(&self.sources).await?, manifests, is_complete: true })
    }

    async fn by_kind(&self, session: &Session<'_>) -> Result<Chosen> {
        let wanted = kinds_and_names(&self.words, self.selects())?;
        if wanted.iter().any(|(_, name)| *name == Some("")) {
            bail!("resource name may not be empty");
        }
        if self.all_namespaces && !self.selects() {
            bail!("a resource cannot be retrieved by name across all namespaces");
        }
        let mut cluster = session.connect_alone().await?;
        if self.all_namespaces {
            cluster = cluster.in_namespace(cluster.namespace());
        }
        // Every kind is looked up first, so that a misspelt one stops the run before anything is deleted.
        let collections = try_join_all(wanted.iter().map(|(kind, _)| cluster.collections_called(kind))).await?;
        if let Some((_, (category, _))) =
            collections.iter().zip(&wanted).find(|(all, (_, name))| all.len() > 1 && name.is_some())
        {
            bail!("{category:?} stands for several kinds, so it takes no name: write KIND/NAME, or use -l or --all");
        }
        let pairs = collections.iter().zip(&wanted).flat_map(|(all, (_, name))| all.iter().map(|one| (one, *name)));
        let found = join_all(pairs.map(|(collection, name)| self.ids(collection, name))).await;

        let (mut manifests, mut is_complete, mut seen) = (Vec::new(), true, HashSet::new());
        for ids in found {
            is_complete &= ids.as_ref().inspect_err(|error| Diagnostic::from(*error).print()).is_ok();
            // A second delete of one name would fail, or hit the object that a controller has put in its place.
            for id in ids.into_iter().flatten().filter(|id| seen.insert(id.without_version())) {
                let metadata = json!({"name": id.name(), "namespace": id.namespace()});
                let object = json!({"apiVersion": id.api_version(), "kind": id.kind(), "metadata": metadata});
                manifests.push(Manifest::from_value(object)?);
            }
        }
        Ok(Chosen { cluster, manifests: manifests.into_iter().collect(), is_complete })
    }

    async fn ids(&self, collection: &Collection, name: Option<&str>) -> Result<Vec<ObjectId>, rk_apply::Error> {
        let labels = self.filtering.selector.to_string();
        match name {
            Some(name) => Ok(vec![collection.id(name)]),
            None if self.all_namespaces => collection.in_namespace(None).ids(&labels, &self.field_selector).await,
            None => collection.ids(&labels, &self.field_selector).await,
        }
    }
}
