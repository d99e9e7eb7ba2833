//! When a request may be sent again, and after how long.

use std::time::Duration;

use super::error::Progress;
use super::{Reply, TransportError};

const MAX_AFTER_THROTTLING: u32 = 15;
const MAX_AFTER_SERVER_ERRORS: u32 = 10;
const MAX_AFTER_LOST_CONNECTIONS: u32 = 8;

/// The retries that one request has used.
#[derive(Default)]
pub(super) struct Retries {
    throttled: u32,
    server_errors: u32,
    lost_connections: u32,
}

impl Retries {
    pub(super) fn after_reply(&mut self, reply: &Reply) -> Option<Duration> {
        let asked = || rk_http::retry_after(&reply.headers);
        match reply.status {
            429 => spend(&mut self.throttled, MAX_AFTER_THROTTLING).map(|used| asked().unwrap_or(back_off(used + 1))),
            // Any other fault without the header is a lasting one, such as a dead aggregated API or an oversized object.
            500.. => {
                let used = spend(&mut self.server_errors, MAX_AFTER_SERVER_ERRORS)?;
                asked().or_else(|| is_etcd_election(reply).then(|| back_off(used + 1)))
            }
            _ => None,
        }
    }

    pub(super) fn has_resent_after_failure(&self) -> bool {
        self.server_errors > 0
    }

    pub(super) fn after_error(&mut self, error: &TransportError) -> Option<Duration> {
        if error.may_have_arrived() || !matches!(error.progress, Progress::NotSent | Progress::Dropped) {
            return None;
        }
        spend(&mut self.lost_connections, MAX_AFTER_LOST_CONNECTIONS).map(back_off)
    }
}

/// Whether etcd turned the request down because it was between two leaders. The server sends no `Retry-After` then.
fn is_etcd_election(reply: &Reply) -> bool {
    let status: serde_json::Value = serde_json::from_slice(&reply.body).unwrap_or_default();
    let message = status["message"].as_str().unwrap_or_default();
    ["etcdserver: leader changed", "raft proposal dropped"].iter().any(|cause| message.ends_with(cause))
}

/// Takes one retry, and returns how many were used before it.
fn spend(used: &mut u32, allowed: u32) -> Option<u32> {
    (*used < allowed).then(|| std::mem::replace(used, *used + 1))
}

/// Nothing, 50 ms, 150 ms and so on, up to a second.
fn back_off(used: u32) -> Duration {
    Duration::from_millis(50 * ((1 << used) - 1)).min(Duration::from_secs(1))
}
