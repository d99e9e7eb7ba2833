//! Takes a Service's Endpoints through its recreation.
//!
//! The control plane deletes them a moment after the Service. Without a selector, nothing would make them again.

use std::time::Duration;

use rk_client::api::{Address, Api, Fault, Live, Write, persistently};
use rk_client::discovery::Resource;

use super::recreate;
use crate::strategy::CONTROL_PLANE;
use crate::{Error, Interrupt, explain, json, wait};

/// Nothing tells when the controller has seen the new Service. Until then it may delete the Endpoints more than once.
const QUIET_TIME: Duration = Duration::from_secs(2);
const MOST_DELETES: usize = 10;

pub(super) struct Endpoints {
    /// Its warnings, that the kind is deprecated, are not about the user's manifest.
    api: Api,
    saved: Option<Live>,
}

impl Endpoints {
    /// Those of `old`, if that is a Service, the user may read them, and they are not just the controller's.
    pub(super) async fn of(api: &Api, old: Option<&Live>) -> Result<Self, Fault> {
        let (api, mut saved) = (api.apart(), None);
        if let Some(service) = old.filter(|it| it.id().group_kind() == ("", "Service"))
            && let Some(resource) = Resource::builtin("v1", "Endpoints")
        {
            let at = Address { resource: &resource.into(), ..Address::of(service) };
            saved = match persistently(|| api.get(at)).await {
                Err(fault) if fault.code() == Some(403) => None,
                read => read?,
            };
            // A run that takes the selector away has written its own Endpoints just before.
            let has_selector = json::entries(&service.value()?, &["spec", "selector"]).next().is_some();
            saved.take_if(|it| has_selector && is_the_controllers(it));
        }
        Ok(Self { api, saved })
    }

    /// For when the Service is there again: creates them as they were, each time that they go.
    pub(super) async fn put_back(&self, write: Write<'_>) -> Result<(), Error> {
        let Some(saved) = &self.saved else { return Ok(()) };
        let failed = |fault: Fault| {
            explain::about(
                &fault,
                &format!("{} goes with the old Service, and could not be created again: ", saved.id()),
            )
        };
        let never = Interrupt::new();
        for _ in 0..MOST_DELETES {
            if let Some(now) = persistently(|| self.api.get(Address::of(saved))).await.map_err(failed)?
                && wait::until_gone(&self.api, &never, vec![now], Some(QUIET_TIME), &mut |_| ()).await.is_err()
            {
                break;
            }
            match recreate::restore(&self.api, write, saved).await {
                Err(fault) if !fault.is_already_exists() => return Err(failed(fault)),
                _ => {}
            }
        }
        Ok(())
    }
}

fn is_the_controllers(endpoints: &Live) -> bool {
    let object = endpoints.value().unwrap_or_default();
    json::items(&object, json::MANAGED_FIELDS).iter().all(|it| CONTROL_PLANE.contains(&json::text(it, &["manager"])))
}
