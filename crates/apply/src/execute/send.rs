//! From a decision to its requests.

use rk_client::api::{self, Api, Fault, Live, Write, persistently};
use serde_json::{Value, json};

use super::applier::{Applier, Protocol};
use super::writer::{Try, Written};
use super::yielding;
use crate::decide::{Action, Decision, ServerSideWrite};
use crate::{Deletion, json};

/// How the requests of one write are sent.
#[derive(Clone, Copy)]
pub(super) struct Sending<'a> {
    pub(super) write: Write<'a>,
    pub(super) deletion: &'a Deletion,
    /// The resource version that the write is for.
    pub(super) guard: Option<&'a str>,
    pub(super) server_side: Protocol,
}

impl Sending<'_> {
    pub(super) async fn send(self, attempt: Try<'_>) -> Result<Written, Fault> {
        let Try { api, decision, .. } = attempt;
        let at = decision.target.address();
        let answer = match &decision.action {
            Action::Keep | Action::Recreate(_) => return Ok(Written::new(decision.found.live().cloned())),
            Action::Delete => return self.delete(attempt).await,
            Action::ServerSide(how) => return Box::pin(self.apply(api, decision, how)).await,
            Action::Create(body) => api.create(at, body.bytes(), self.write).await,
            Action::Replace(body) => api.replace(at, body.bytes(), self.write).await,
            Action::Patch { format, body, .. } => {
                let body = match self.guard {
                    None => body.bytes(),
                    Some(version) => {
                        let mut patch = body.value()?;
                        json::set_resource_version(&mut patch, version);
                        api::body(&patch)
                    }
                };
                api.patch(at, format.content_type(), body, self.write).await
            }
        };
        Ok(Written::new(Some(answer?)))
    }

    async fn apply(self, api: &Api, decision: &Decision, how: &ServerSideWrite) -> Result<Written, Fault> {
        let (target, write) = (&decision.target, Write { manager: &how.manager, ..self.write });
        let mut applier = Applier { api, write, target, how, desired: target.desired(), guard: self.guard };
        match applier.apply(decision.found.live(), self.server_side).await {
            Err(fault) if how.yields && fault.field_conflicts().next().is_some() => {
                let Some(live) = api.get(target.address()).await? else { return Err(fault) };
                let yielded = yielding::leave_out(&mut applier.desired, &how.schema, &live.value()?, &fault);
                let answer = applier.apply(Some(&live), self.server_side).await?;
                Ok(Written::new(Some(answer)).warning(yielded.into_iter().map(|what| format!("{}: {what}", target.id))))
            }
            answer => Ok(Written::new(Some(answer?))),
        }
    }

    async fn delete(self, Try { api, policy, decision, .. }: Try<'_>) -> Result<Written, Fault> {
        let meta = decision.found.live().map(|live| &live.meta);
        // The gate's verdict holds only for the state that it saw.
        let version = policy.gate.as_ref().and(meta).map(|meta| &meta.resource_version);
        let preconditions = json!({"uid": meta.map(|meta| &meta.uid), "resourceVersion": version});
        match api.delete(decision.target.address(), preconditions, self.deletion, self.write.dry_run).await {
            Err(fault) if fault.code() == Some(404) && policy.strategy.ignore_not_found && meta.is_none() => {
                Ok(Written { was_absent: true, ..Written::new(None) })
            }
            lingering => lingering.map(Written::new),
        }
    }
}

/// Has the server dry-run the creation of `object` in the place of the live one. A dry run that fails only because the
/// old object is still there has passed admission and validation.
pub(super) async fn check_creation(
    Try { api, decision, .. }: Try<'_>,
    object: &Value,
    write: Write<'_>,
) -> Result<(), Fault> {
    let (api, write) = (api.apart(), Write { dry_run: true, ..write });
    let mut object = object.clone();
    if let Some(old) = decision.found.live().map(Live::value) {
        leave_out_held_ports(&mut object, &old?);
    }
    match persistently(|| api.create(decision.target.address(), api::body(&object), write)).await {
        Err(fault) if !fault.is_already_exists() => Err(fault),
        _ => Ok(()),
    }
}

/// A Service's own node ports and addresses are taken until it is deleted, and would fail the check.
pub(super) fn leave_out_held_ports(service: &mut Value, old: &Value) {
    if service["apiVersion"] != "v1" || service["kind"] != "Service" {
        return;
    }
    let ports = json::items(old, &["spec", "ports"]).iter().map(|port| &port["nodePort"]);
    let held: Vec<_> = ports.chain([&old["spec"]["healthCheckNodePort"]]).filter(|port| !port.is_null()).collect();
    for port in service.pointer_mut("/spec/ports").and_then(Value::as_array_mut).into_iter().flatten() {
        if held.contains(&&port["nodePort"]) {
            json::remove(port, &["nodePort"]);
        }
    }
    if held.contains(&&service["spec"]["healthCheckNodePort"]) {
        json::remove(service, &["spec", "healthCheckNodePort"]);
    }
    let addresses = json::items(old, &["spec", "clusterIPs"]);
    let is_held = |address: &Value| address != "None" && addresses.contains(address);
    if is_held(&service["spec"]["clusterIP"]) || json::items(service, &["spec", "clusterIPs"]).iter().any(is_held) {
        json::remove(service, &["spec", "clusterIP"]);
        json::remove(service, &["spec", "clusterIPs"]);
    }
}
