//! Tells the API server's own 404 from that of a gateway in front of it.
//!
//! The server reports a missing object with a Status. For a kind that it does not serve it has only Go's plain page,
//! which many gateways send too. So a 404 without a Status stands only if discovery does not list the kind.

use std::time::Instant;

use tokio::sync::Mutex;

use super::{Api, Fault};
use crate::discovery::{DiscoveryError, Listing, Resource};
use crate::transport::Reply;

/// The latest answer of `/api` and of `/apis`, with the time at which it was asked for.
#[derive(Default)]
pub(super) struct Listings([Mutex<Option<(Instant, Listing)>>; 2]);

impl Api {
    /// The fault for a reply other than success, to a request about `resource` that was made at `asked`.
    pub async fn refusal(&self, resource: &Resource, reply: &Reply, asked: Instant) -> Fault {
        if reply.status != 404 || reply.is_status() {
            return Fault::refusal(reply);
        }
        match Box::pin(self.may_serve(resource, asked)).await {
            Ok(false) => Fault::refusal(reply),
            Err(DiscoveryError::Transport(error)) => error.into(),
            Ok(true) | Err(_) => Fault::foreign(reply.status),
        }
    }

    /// Requests that are under way together share one look at discovery. An older look proves nothing.
    async fn may_serve(&self, resource: &Resource, asked: Instant) -> Result<bool, DiscoveryError> {
        let mut latest = self.listings.0[usize::from(resource.group.is_empty())].lock().await;
        let (_, listing) = match latest.take_if(|(time, _)| *time >= asked) {
            Some(fresh) => latest.insert(fresh),
            None => latest.insert((Instant::now(), Listing::with_group(&self.connection, &resource.group).await?)),
        };
        listing.may_have(&self.connection, resource).await
    }
}
