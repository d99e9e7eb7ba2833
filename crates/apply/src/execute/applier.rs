//! The requests that a server-side apply is made of.

use std::borrow::Cow;

use futures::future::BoxFuture;
use rk_client::api::{self, Api, Fault, Live, Validation, Write};
use rk_merge::PatchFormat;
use serde_json::{Value, json};

use crate::decide::ServerSideWrite;
use crate::json;
use crate::target::Target;

const VERSION: [&str; 2] = ["metadata", "resourceVersion"];

/// The order in which the apply and the changes of ownership around it are sent, given the live object.
pub(super) type Protocol = for<'a> fn(&'a Applier<'a>, Option<&'a Live>) -> BoxFuture<'a, Result<Live, Fault>>;

/// The latest state of the object that was seen before an apply.
#[derive(Clone, Copy)]
pub(super) enum Basis<'a> {
    Unknown,
    Read(&'a Live),
    /// The answer to an earlier write of the same step.
    Written(&'a Live),
}

pub(super) struct Applier<'a> {
    pub(super) api: &'a Api,
    pub(super) write: Write<'a>,
    pub(super) target: &'a Target,
    pub(super) how: &'a ServerSideWrite,
    pub(super) desired: Value,
    /// The resource version that the first write is for.
    pub(super) guard: Option<&'a str>,
}

impl Applier<'_> {
    pub(super) async fn apply(&self, live: Option<&Live>, protocol: Protocol) -> Result<Live, Fault> {
        let stated = json::text(&self.desired, &VERSION);
        match live {
            // The server will refuse it, and nothing must change hands before that.
            Some(live) if !stated.is_empty() && stated != live.meta.resource_version => {
                self.send(Basis::Read(live)).await
            }
            _ => protocol(self, live).await,
        }
    }

    /// The apply itself. A resource version in the manifest moves on to that of this step's latest write.
    pub(super) async fn send(&self, basis: Basis<'_>) -> Result<Live, Fault> {
        let has_version = !json::text(&self.desired, &VERSION).is_empty();
        let version = match basis {
            Basis::Written(written) => has_version.then_some(written.meta.resource_version.as_str()),
            _ => self.guard,
        };
        let answer = self.send_for(version, self.how.force).await;
        if !self.needs_force(&answer)? {
            return answer;
        }
        // Force would also overwrite what someone writes after that refusal. So it is sent for a resource version from
        // before the refusal, and the step is planned again if the object has moved on.
        match basis {
            _ if has_version || version.is_some() || self.write.dry_run => self.send_for(version, true).await,
            Basis::Read(seen) | Basis::Written(seen) => self.send_for(Some(&seen.meta.resource_version), true).await,
            Basis::Unknown => {
                // An empty patch tells the version to a user who may not read.
                let seen = self.patch(&json!({})).await?;
                let answer = self.send_for(None, false).await;
                if !self.needs_force(&answer)? {
                    return answer;
                }
                self.send_for(Some(&seen.meta.resource_version), true).await
            }
        }
    }

    async fn send_for(&self, version: Option<&str>, force: bool) -> Result<Live, Fault> {
        let mut desired = Cow::Borrowed(&self.desired);
        if let Some(version) = version {
            json::set_resource_version(desired.to_mut(), version);
        }
        self.api.apply(self.target.address(), &desired, force, self.write).await
    }

    /// Whether the apply was refused only for conflicts with the applier's own past.
    fn needs_force(&self, answer: &Result<Live, Fault>) -> Result<bool, Fault> {
        match answer {
            Err(fault) if fault.field_conflicts().any(|conflict| self.how.is_with_own_past(conflict)) => {
                self.how.refuse_for_others(fault.field_conflicts().cloned()).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    pub(super) async fn patch(&self, body: &Value) -> Result<Live, Fault> {
        let write = Write { validation: Validation::Ignore, ..self.write };
        self.api.patch(self.target.address(), PatchFormat::Merge.content_type(), api::body(body), write).await
    }
}
