//! Takes a Service's Endpoints through its recreation.
//!
//! The control plane deletes them a moment after the Service. Without a selector, nothing would make them again.

use std::time::Duration;

use rk_client::api::{Address, Api, Fault, Live, Write, persistently};
use rk_client::discovery::Resource;

use super::recreate;
use crate::report::{Displaced, SavedEndpoints};
use crate::strategy::CONTROL_PLANE;
use crate::{Error, Interrupt, explain, json, wait};

/// Nothing tells when the controller has seen the new Service. Until then it may delete the Endpoints more than once.
const QUIET_TIME: Duration = Duration::from_secs(2);
const MOST_DELETES: usize = 10;

/// Those of `old`, if that is a Service.
pub(super) async fn save(api: &Api, old: Option<&Live>) -> Result<SavedEndpoints, Fault> {
    let Some(service) = old.filter(|it| it.id().group_kind() == ("", "Service")) else {
        return Ok(SavedEndpoints::Unneeded);
    };
    let Some(resource) = Resource::builtin("v1", "Endpoints") else { return Ok(SavedEndpoints::Unneeded) };
    // The warnings that the kind is deprecated are not about the user's manifest.
    let (api, object) = (api.apart(), service.value()?);
    let at = Address { resource: &resource.into(), ..Address::of(service) };
    let has_selector = json::entries(&object, &["spec", "selector"]).next().is_some();
    Ok(match persistently(|| api.get(at)).await {
        Err(fault) if fault.code() != Some(403) => return Err(fault),
        Err(fault) if !has_selector && object["spec"]["type"] != "ExternalName" => {
            let loss = format!("any Endpoints of {} went with the old Service, and could not be saved: ", service.id());
            SavedEndpoints::Forbidden(explain::about(&fault, &loss))
        }
        // A run that takes the selector away has written its own Endpoints just before.
        Ok(Some(endpoints)) if !(has_selector && is_the_controllers(&endpoints)) => SavedEndpoints::Read(endpoints),
        _ => SavedEndpoints::Unneeded,
    })
}

/// For when the Service is there again: creates them as they were, each time that they go.
pub(super) async fn put_back(api: &Api, write: Write<'_>, saved: &SavedEndpoints) -> Result<(), Error> {
    let saved = match saved {
        SavedEndpoints::Unneeded => return Ok(()),
        SavedEndpoints::Forbidden(error) => return Err(error.clone()),
        SavedEndpoints::Read(saved) => saved,
    };
    let failed = |fault: Fault| {
        explain::about(&fault, &format!("{} goes with the old Service, and could not be created again: ", saved.id()))
    };
    let (api, never) = (api.apart(), Interrupt::new());
    for _ in 0..MOST_DELETES {
        if let Some(now) = persistently(|| api.get(Address::of(saved))).await.map_err(failed)?
            && wait::until_gone(&api, &never, vec![now], Some(QUIET_TIME), &mut |_| ()).await.is_err()
        {
            break;
        }
        match recreate::restore(&api, write, saved).await {
            Err(fault) if !fault.is_already_exists() => return Err(failed(fault)),
            _ => {}
        }
    }
    Ok(())
}

/// Creates a Service again that gave up its ports, and then its Endpoints.
pub(super) async fn bring_back(api: &Api, write: Write<'_>, displaced: &Displaced) -> Result<(), Error> {
    let Displaced { service, endpoints } = displaced;
    let failed = |fault| explain::about(&fault, &format!("{} could not be created again: ", service.id()));
    recreate::restore(api, write, service).await.map_err(failed)?;
    put_back(api, write, endpoints).await
}

fn is_the_controllers(endpoints: &Live) -> bool {
    let object = endpoints.value().unwrap_or_default();
    json::items(&object, json::MANAGED_FIELDS).iter().all(|it| CONTROL_PLANE.contains(&json::text(it, &["manager"])))
}
