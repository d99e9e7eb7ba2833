//! Reads the objects around one that is to be deleted.

use rk_client::api::{Address, Api, Fault, Live, persistently};
use rk_client::discovery::Discovery;
use rk_core::split_api_version;
use serde_json::Value;

use crate::gate::contents::Occupant;
use crate::json;

pub(super) struct Survey {
    pub(super) api: Api,
    pub(super) discovery: Discovery,
}

impl Survey {
    /// It has a discovery of its own, since the run's may be from before someone defined a kind. Warnings about the kinds
    /// that are merely looked at are not the user's concern.
    pub(super) fn new(api: &Api) -> Self {
        Self { api: api.apart(), discovery: Discovery::new(api.connection.clone()) }
    }

    /// The object that an owner reference of `dependent` names, unless it is gone.
    pub(super) async fn owner(&self, dependent: &Occupant, reference: &Value) -> Result<Option<Occupant>, Fault> {
        let [api_version, kind, name, uid] =
            ["apiVersion", "kind", "name", "uid"].map(|key| json::text(reference, &[key]));
        let read = async {
            let resource = self.discovery.preferred(split_api_version(api_version).0, kind).await?;
            let at = Address { resource: &resource, namespace: dependent.id.namespace(), name };
            persistently(|| self.api.get(at)).await
        };
        match read.await {
            Ok(Some(live)) if live.meta.uid == uid => occupant(&live).map(Some),
            Err(fault) if !fault.is_unserved() => Err(fault),
            _ => Ok(None),
        }
    }
}

pub(super) fn occupant(live: &Live) -> Result<Occupant, Fault> {
    Ok(Occupant { id: live.id(), metadata: live.metadata()? })
}
