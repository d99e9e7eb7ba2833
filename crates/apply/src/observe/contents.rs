//! Reads what a Namespace or CRD holds.

use std::collections::HashSet;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::try_join_all;
use rk_client::api::{Api, Fault, Filter, Live};
use rk_client::discovery::Resource;
use serde_json::Value;

use super::survey::{Survey, occupant};
use crate::crd::{self, defined_kind};
use crate::gate::contents::{Contents, Occupant, holds_others, holds_what_stays};
use crate::gate::{Gate, Kept, Reason};
use crate::{ObjectId, json};

/// The verdict on a Namespace or CRD by what it holds now. `None` for any other object.
pub(crate) async fn container(api: &Api, gate: &Gate, live: &Live) -> Option<Kept> {
    let id = live.id();
    if !id.is_container() || live.meta.deletion_timestamp.is_some() {
        return None;
    }
    let container = Container { survey: Survey::new(api), gate, id: &id };
    let reason = container.objection(live).boxed().await;
    reason.unwrap_or_else(|fault| Some(Reason::Unknown(fault.to_string()))).map(|reason| gate.keep(&id, reason))
}

struct Container<'a> {
    survey: Survey,
    gate: &'a Gate,
    id: &'a ObjectId,
}

impl Container<'_> {
    async fn objection(&self, live: &Live) -> Result<Option<Reason>, Fault> {
        let object = live.value()?;
        let is_inside = |other: &ObjectId| match self.id.is_namespace() {
            true => other.namespace() == Some(self.id.name()),
            false => other.group_kind() == defined_kind(&object),
        };
        if let Some(reason) = holds_what_stays(self.gate, is_inside) {
            return Ok(Some(reason));
        }
        let objects = match (self.id.is_namespace(), resource_of(&object)) {
            (true, _) => self.in_namespace().await?,
            // No object can be stored under a CRD that the server never took into service.
            (false, _) if !is_established(&object) => Vec::new(),
            (false, Some(resource)) => self.list(&resource, None).await?,
            (false, None) => return Ok(Some(Reason::Unknown("none of its versions is served".into()))),
        };

        let mut contents = Contents { objects, owners: Vec::new() };
        let mut known: HashSet<String> = contents.all().map(|it| it.uid().into()).collect();
        loop {
            if let Some(reason) = holds_others(self.gate, self.id, &contents) {
                return Ok(Some(reason));
            }
            // So far, every owner that was not read has counted as gone.
            let references = contents.all().flat_map(|it| it.owner_references().iter().map(move |to| (it, to)));
            let unknown = references.filter(|(_, to)| known.insert(json::text(to, &["uid"]).into()));
            let reads: Vec<_> = unknown.map(|(dependent, to)| self.survey.owner(dependent, to)).collect();
            let owners: Vec<_> = try_join_all(reads).await?.into_iter().flatten().collect();
            if owners.is_empty() {
                return Ok(None);
            }
            contents.owners.extend(owners);
        }
    }

    async fn in_namespace(&self) -> Result<Vec<Occupant>, Fault> {
        let resources = self.survey.discovery.stored_in_namespaces().await?;
        // Events never count, and there may be many.
        let is_event = |it: &Resource| matches!((it.group.as_str(), it.kind.as_str()), ("" | "events.k8s.io", "Event"));
        let lists = resources.iter().filter(|resource| !is_event(resource)).map(|resource| async move {
            match self.list(resource, Some(self.id.name())).await {
                // Its CRD has gone since the discovery, as one of this very run may have.
                Err(fault) if fault.is_unserved() => Ok(Vec::new()),
                listed => listed,
            }
        });
        Ok(try_join_all(lists.collect::<Vec<_>>()).await?.into_iter().flatten().collect())
    }

    async fn list(&self, resource: &Arc<Resource>, namespace: Option<&str>) -> Result<Vec<Occupant>, Fault> {
        let filter = Filter::all(resource, namespace).metadata_only();
        self.survey.api.list(&filter).await?.items.iter().map(occupant).collect()
    }
}

fn is_established(crd: &Value) -> bool {
    let conditions = json::items(crd, &["status", "conditions"]);
    conditions.iter().any(|condition| condition["type"] == "Established" && condition["status"] == "True")
}

/// In the version that objects are stored in if that is served, since it needs no conversion webhook.
fn resource_of(crd: &Value) -> Option<Arc<Resource>> {
    let served = json::items(crd, &["spec", "versions"]).iter().filter(|version| version["served"] == true);
    let version = served.min_by_key(|version| version["storage"] != true)?;
    Some(Arc::new(crd::resource(crd, version)))
}
