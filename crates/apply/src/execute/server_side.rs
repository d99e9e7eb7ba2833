//! Sends a server-side apply, with the changes of ownership before and after it.
//!
//! Whichever request is the last to arrive, the next run sees from the managed fields what is left to do.

use std::borrow::Cow;

use rk_merge::{Handover, OwnershipError, Patch, PatchFormat, ServerSide, ThreeWay, Verdict};
use serde_json::{Value, json};

use super::yielding;
use crate::api::{self, Cause, Fault, Write, backoff};
use crate::decide::{self, Decision, ServerSideWrite, cause_of};
use crate::object::Live;
use crate::run::Run;
use crate::target::Target;
use crate::{Validation, json, last_applied};

/// Owns the last-applied annotation once an object has moved to kubectl's server-side manager.
const ANNOTATION_MANAGER: &str = "kubectl-last-applied";
/// A controller often answers the first apply with a write of its own, and so spoils the adoption that follows.
const ADOPTION_ATTEMPTS: u32 = 8;
const VERSION: [&str; 2] = ["metadata", "resourceVersion"];
const MANAGED_FIELDS: [&str; 2] = ["metadata", "managedFields"];

/// The server's answer, and a warning for each field that was yielded.
pub(super) async fn apply(
    run: &Run,
    decision: &Decision,
    how: &ServerSideWrite,
    guard: Option<&str>,
) -> Result<(Live, Vec<String>), Fault> {
    let mut applier = Applier { guard, ..Applier::new(run, &decision.target, how) };
    match applier.apply(decision.found.live()).await {
        Err(fault) if run.options.strategy.yield_conflicts && fault.field_conflicts().next().is_some() => {
            let Some(live) = run.api.get(decision.target.address()).await? else { return Err(fault) };
            let yielded = yielding::leave_out(&mut applier.desired, &how.schema, &live.value()?, &fault);
            let answer = applier.apply(Some(&live)).await?;
            let warnings = yielded.into_iter().map(|what| format!("{}: {what}", decision.target.id));
            Ok((answer, warnings.collect()))
        }
        answer => Ok((answer?, Vec::new())),
    }
}

/// The result from reads alone, and what could not be known of it.
pub(super) fn merged(run: &Run, decision: &Decision, how: &ServerSideWrite) -> Result<(Value, Option<String>), Fault> {
    let target = &decision.target;
    let applier = Applier::new(run, target, how);
    let live = decision.found.live().map(Live::value).transpose()?;
    if live.is_none() && run.options.strategy.subresource.is_some() {
        return Err(Fault::not_found(&target.resource, target.id.name()));
    }
    match (applier.foreseen(live.as_ref().unwrap_or(&json!({})), Defaults::Stay), live) {
        (Err(Unforeseen::Refused(fault)), _) => Err(fault),
        (_, None) => Ok((decide::new_object(run, target), None)),
        (Ok(object), _) => match rk_merge::displaced_fields(&how.schema, &applier.desired, &object).first() {
            Some(path) => {
                let message = "Forbidden: the manifest rules it out".into();
                Err(Fault::invalid(vec![Cause { field: path.to_string(), message, ..Cause::default() }]))
            }
            None => Ok((object, None)),
        },
        (Err(Unforeseen::Unknown(why)), Some(live)) => {
            let patch = ThreeWay::new(&how.schema, &applier.desired).patch_for(&live)?;
            let caveat = format!("{}: conflicts and removals are unknown without the server: {why}", target.id);
            Ok((patch.apply_to(&how.schema, &live)?, Some(caveat)))
        }
    }
}

/// Why an apply has no result that can be worked out here.
enum Unforeseen {
    Refused(Fault),
    Unknown(OwnershipError),
}

impl From<OwnershipError> for Unforeseen {
    fn from(error: OwnershipError) -> Self {
        match error {
            OwnershipError::Unfit { .. } => {
                Self::Refused(Fault::foreseen(400, "BadRequest", error.to_string(), Vec::new()))
            }
            _ => Self::Unknown(error),
        }
    }
}

/// A client-side manager owns the defaults that its writes brought, so leaving client-side apply removes them.
#[derive(Clone, Copy, PartialEq)]
enum Defaults {
    /// The server will put them back.
    Go,
    Stay,
}

/// The latest state of the object that was seen before an apply.
#[derive(Clone, Copy)]
enum Basis<'a> {
    Unknown,
    Read(&'a Live),
    /// The answer to an earlier write of the same step.
    Written(&'a Live),
}

struct Applier<'a> {
    run: &'a Run,
    target: &'a Target,
    how: &'a ServerSideWrite,
    desired: Value,
    /// The resource version that the first write is for.
    guard: Option<&'a str>,
}

impl<'a> Applier<'a> {
    fn new(run: &'a Run, target: &'a Target, how: &'a ServerSideWrite) -> Self {
        Self { run, target, how, desired: run.desired(target), guard: None }
    }

    async fn apply(&self, live: Option<&Live>) -> Result<Live, Fault> {
        let guard = json::text(&self.desired, &VERSION);
        match live {
            // The server will refuse it, and nothing must change hands before that.
            Some(live) if !guard.is_empty() && guard != live.meta.resource_version => {
                self.send(Basis::Read(live)).await
            }
            Some(live) if self.run.is_dry() => self.rehearse(live).await,
            None if self.run.is_dry() => self.send(Basis::Unknown).await,
            _ => self.leave_client_side(self.hand_over_and_send(live).await?).await,
        }
    }

    fn write(&self) -> Write<'_> {
        Write { manager: &self.how.manager, ..self.run.write() }
    }

    /// The apply itself. A resource version in the manifest moves on to that of this step's latest write.
    async fn send(&self, basis: Basis<'_>) -> Result<Live, Fault> {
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
            _ if has_version || version.is_some() || self.run.is_dry() => self.send_for(version, true).await,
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
            set(desired.to_mut(), VERSION, version.into());
        }
        self.run.api.apply(self.target.address(), &desired, force, self.write()).await
    }

    /// Whether the apply was refused only for conflicts with the applier's own past.
    fn needs_force(&self, answer: &Result<Live, Fault>) -> Result<bool, Fault> {
        match answer {
            Err(fault) if fault.field_conflicts().any(|cause| self.how.is_with_own_past(cause)) => {
                self.refuse_for_others(fault.field_conflicts().cloned()).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// Fails with those of the conflicts that are not with the applier's own past.
    fn refuse_for_others(&self, conflicts: impl Iterator<Item = Cause>) -> Result<(), Fault> {
        let others: Vec<_> = conflicts.filter(|cause| !self.how.is_with_own_past(cause)).collect();
        if others.is_empty() { Ok(()) } else { Err(Fault::foreseen(409, "Conflict", String::new(), others)) }
    }

    async fn patch(&self, body: &Value) -> Result<Live, Fault> {
        let write = Write { validation: Validation::Ignore, ..self.write() };
        self.run.api.patch(self.target.address(), PatchFormat::Merge.content_type(), api::body(body), write).await
    }

    /// Fails with a conflict if the object is no longer `live`.
    async fn set_managed_fields(&self, live: &Live, entries: &Value) -> Result<Live, Fault> {
        self.patch(&json!({"metadata": {"managedFields": entries, "resourceVersion": live.meta.resource_version}}))
            .await
    }

    async fn hand_over_and_send(&self, live: Option<&Live>) -> Result<Live, Fault> {
        let Some(live) = live else { return self.send(Basis::Unknown).await };
        let Some(entries) = &self.how.handover else { return self.send(Basis::Read(live)).await };
        let handed = self.set_managed_fields(live, entries).await?;
        let applied = self.send(Basis::Written(&handed)).await;
        if applied.as_ref().is_err_and(|fault| !fault.leaves_doubt()) {
            // If this fails too, the fields stay handed over, as the next apply would want them.
            let _ = self.set_managed_fields(&handed, json::at(&live.value()?, &MANAGED_FIELDS)).await;
        }
        applied
    }

    /// Ends with the managed fields that kubectl's own migration leaves, so that the two can take turns. It goes by
    /// the server's answers, and so needs no right to read.
    async fn leave_client_side(&self, mut live: Live) -> Result<Live, Fault> {
        let mut object = live.value()?;
        if let Some(annotated) = self.record_alone(&object) {
            let write = Write { manager: ANNOTATION_MANAGER, ..self.write() };
            live = self.run.api.apply(self.target.address(), &annotated, false, write).await?;
            object = live.value()?;
        }
        let mut attempt = 0;
        while let Some(entries) = self.how.adopted(self.run, &self.desired, &object) {
            attempt += 1;
            match self.set_managed_fields(&live, &entries).await {
                // Only this apply removes what the manifest dropped.
                Ok(adopted) => return self.send(Basis::Written(&adopted)).await,
                Err(fault) if fault.code() == Some(409) && attempt < ADOPTION_ATTEMPTS => {
                    tokio::time::sleep(backoff(attempt)).await;
                    live = self.patch(&json!({})).await?;
                    object = live.value()?;
                }
                Err(fault) => return Err(fault),
            }
        }
        Ok(live)
    }

    /// What the annotation's own manager is to apply, if anything.
    fn record_alone(&self, object: &Value) -> Option<Value> {
        let record = self.how.record_to_save(object)?;
        let metadata = json!({"name": self.target.id.name(), "annotations": {last_applied::ANNOTATION: record}});
        Some(json!({"apiVersion": self.desired["apiVersion"], "kind": self.desired["kind"], "metadata": metadata}))
    }

    /// A dry run cannot build on an earlier one, so the outcome of several steps is worked out here and sent as one
    /// patch. Where the other steps make no difference to the object, the answer to the plain apply stands.
    async fn rehearse(&self, live: &Live) -> Result<Live, Fault> {
        let plain = self.send(Basis::Read(live)).await;
        let is_all = |plain: &Live| {
            let adopts = |object| self.how.adopted(self.run, &self.desired, &object).is_some();
            self.how.handover.is_none() && !plain.value().is_ok_and(adopts)
        };
        // Only an object that is invalid can be cured by a handover.
        let is_final = |fault: &Fault| self.how.handover.is_none() || fault.code() != Some(422);
        if plain.as_ref().map_or_else(is_final, is_all) {
            return plain;
        }
        let mut stored = live.value()?;
        let Ok(mut result) = self.foreseen(&stored, Defaults::Go) else { return plain };
        json::remove(&mut stored, &MANAGED_FIELDS);
        let entries = json::remove(&mut result, &MANAGED_FIELDS).unwrap_or_default();
        let mut patched = self.patch(Patch::between(&stored, &result).body()).await?.value()?;

        let content = json::content(patched.clone());
        if plain.as_ref().is_ok_and(|plain| plain.value().is_ok_and(|plain| json::content(plain) == content)) {
            return plain;
        }
        set(&mut patched, MANAGED_FIELDS, entries);
        Live::predicted(&self.target.resource, &patched)
    }

    /// What all the steps would make of `live`.
    fn foreseen(&self, live: &Value, defaults: Defaults) -> Result<Value, Unforeseen> {
        let (schema, apply) = (&self.how.schema, self.how.foresee(self.run, &self.desired));
        let mut object = live.clone();
        self.how.handover.iter().for_each(|entries| set(&mut object, MANAGED_FIELDS, entries.clone()));
        match apply.check(&object) {
            Verdict::Conflicts(conflicts) => {
                self.refuse_for_others(conflicts.iter().map(cause_of)).map_err(Unforeseen::Refused)?;
            }
            Verdict::Unknown(why) => return Err(why.into()),
            _ => {}
        }
        let apply = apply.force(true);
        object = apply.merge(&object)?;
        if let Some(annotated) = self.record_alone(&object).filter(|_| self.write().subresource.is_none()) {
            object = ServerSide::new(schema, &annotated, ANNOTATION_MANAGER).merge(&object)?;
        }
        let Some(entries) = self.how.adopted(self.run, &self.desired, &object) else { return Ok(object) };
        set(&mut object, MANAGED_FIELDS, entries);
        if let (Defaults::Stay, Ok(Some(mut record))) = (defaults, last_applied::manifest(live)) {
            last_applied::set(&mut record, "");
            let mut handover = Handover::new(schema, &object, &self.how.manager)?;
            handover.release_all_but(&rk_merge::as_stored(schema, &record));
            handover.managed_fields().into_iter().for_each(|entries| set(&mut object, MANAGED_FIELDS, entries));
        }
        Ok(apply.merge(&object)?)
    }
}

fn set(object: &mut Value, [parent, field]: [&str; 2], value: Value) {
    json::map_at(object, &[parent]).insert(field.into(), value);
}
