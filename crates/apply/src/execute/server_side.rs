//! Sends a server-side apply, with the changes of ownership before and after it.

use rk_merge::{Handover, OwnershipError, Patch, PatchFormat, ThreeWay, Verdict};
use serde_json::{Value, json};

use crate::api::{self, Cause, Fault, Write};
use crate::decide::{Decision, ServerSideWrite, replicas};
use crate::object::Live;
use crate::run::{Run, Target};
use crate::{Validation, json, last_applied};

/// Owns the last-applied annotation once an object has moved to kubectl's server-side manager.
const ANNOTATION_MANAGER: &str = "kubectl-last-applied";

pub(super) async fn apply(run: &Run, decision: &Decision, how: &ServerSideWrite) -> Result<Live, Fault> {
    let applier = Applier { run, target: &decision.target, how, desired: run.desired(&decision.target) };
    match decision.found.live() {
        Some(live) if run.is_dry() => applier.rehearse(live).await,
        Some(live) => applier.hand_over_and_apply(live).await,
        None => applier.send().await,
    }
}

struct Applier<'a> {
    run: &'a Run,
    target: &'a Target,
    how: &'a ServerSideWrite,
    desired: Value,
}

impl Applier<'_> {
    fn write(&self) -> Write<'_> {
        Write { manager: &self.how.manager, ..self.run.write() }
    }

    async fn send(&self) -> Result<Live, Fault> {
        self.run.api.apply(self.target.address(), &self.desired, self.how.force, self.write()).await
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

    async fn hand_over_and_apply(&self, live: &Live) -> Result<Live, Fault> {
        let handed = match &self.how.handover {
            Some(entries) => Some(self.set_managed_fields(live, entries).await?),
            None => None,
        };
        let applied = self.send().await;
        if let (Err(fault), Some(handed)) = (&applied, handed)
            && !fault.leaves_doubt()
        {
            // If this fails too, the fields stay handed over, as the next apply would want them.
            let _ = self.set_managed_fields(&handed, &live.value()?["metadata"]["managedFields"]).await;
        }
        self.leave_client_side(applied?).await
    }

    /// Ends with the managed fields that kubectl's own migration leaves, so that the two can take turns.
    async fn leave_client_side(&self, mut live: Live) -> Result<Live, Fault> {
        if self.how.saves_annotation
            && let Some(record) = last_applied::text(&live.value()?)
        {
            let metadata = json!({"name": self.target.id.name(), "annotations": {last_applied::ANNOTATION: record}});
            let annotated =
                json!({"apiVersion": self.desired["apiVersion"], "kind": self.desired["kind"], "metadata": metadata});
            let write = Write { manager: ANNOTATION_MANAGER, ..self.write() };
            live = self.run.api.apply(self.target.address(), &annotated, false, write).await?;
        }
        if self.how.predecessors.is_empty() {
            return Ok(live);
        }
        let Some(entries) = adopted(self.how, live.value()?) else { return Ok(live) };
        self.set_managed_fields(&live, &entries).await?;
        // Only this apply removes what the manifest dropped.
        self.send().await
    }

    /// A dry run cannot build on an earlier one, so the outcome of several steps is worked out here and sent as one.
    async fn rehearse(&self, live: &Live) -> Result<Live, Fault> {
        let plain = match self.how.handover {
            None if self.how.predecessors.is_empty() => return self.send().await,
            None => Some(self.send().await?),
            Some(_) => None,
        };
        let stored = live.value()?;
        match (foreseen(self.run, self.how, &self.desired, &stored), plain) {
            (Ok(result), _) => self.patch(Patch::between(&stored, &result?).body()).await,
            (Err(_), Some(plain)) => Ok(plain),
            (Err(_), None) => self.send().await,
        }
    }
}

/// The managed fields once the client-side managers' fields are the applier's.
fn adopted(how: &ServerSideWrite, mut object: Value) -> Option<Value> {
    let predecessors: Vec<_> = how.predecessors.iter().map(String::as_str).collect();
    let entries = rk_merge::adopt(&object, &predecessors, &how.manager).ok()??;
    set_entries(&mut object, entries.clone());
    let mut handover = Handover::new(&how.schema, &object, &how.manager).ok()?;
    if how.spares_replicas {
        handover.release(&replicas());
    }
    handover.managed_fields().or(Some(entries))
}

fn set_entries(object: &mut Value, entries: Value) {
    json::map_at(object, &["metadata"]).insert("managedFields".into(), entries);
}

/// What all the steps would make of `live`, or the refusal that they would meet. The outer error says why only the
/// server can tell.
fn foreseen(
    run: &Run,
    how: &ServerSideWrite,
    desired: &Value,
    live: &Value,
) -> Result<Result<Value, Fault>, OwnershipError> {
    let apply = how.foresee(run, desired);
    let mut object = live.clone();
    how.handover.iter().for_each(|entries| set_entries(&mut object, entries.clone()));
    if let Verdict::Conflicts(conflicts) = apply.check(&object) {
        let cause = |conflict: &rk_merge::Conflict| Cause {
            reason: "FieldManagerConflict".into(),
            message: format!("conflict with {:?}", conflict.manager()),
            field: conflict.path().to_string(),
        };
        return Ok(Err(Fault::foreseen(409, "Conflict", String::new(), conflicts.iter().map(cause).collect())));
    }
    object = apply.merge(&object)?;
    let record = last_applied::text(&object).filter(|_| how.saves_annotation).map(str::to_owned);
    if let Some(entries) = adopted(how, object.clone()) {
        set_entries(&mut object, entries);
        object = apply.merge(&object)?;
    }
    record.into_iter().for_each(|record| last_applied::set(&mut object, record));
    Ok(Ok(object))
}

/// The result from reads alone, and what could not be known of it.
pub(super) fn merged(
    run: &Run,
    target: &Target,
    how: &ServerSideWrite,
    live: &Live,
) -> Result<(Value, Option<String>), Fault> {
    let (desired, live) = (run.desired(target), live.value()?);
    match foreseen(run, how, &desired, &live) {
        Ok(result) => Ok((result?, None)),
        Err(unfit @ OwnershipError::Unfit { .. }) => {
            Err(Fault::foreseen(400, "BadRequest", unfit.to_string(), Vec::new()))
        }
        Err(unknown) => {
            let overlaid = ThreeWay::new(&how.schema, &desired).patch_for(&live)?.apply_to(&how.schema, &live)?;
            Ok((
                overlaid,
                Some(format!("{}: conflicts and removals are unknown without the server: {unknown}", target.id)),
            ))
        }
    }
}
