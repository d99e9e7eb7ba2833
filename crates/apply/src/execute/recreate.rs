//! Deletes an object and creates it anew, once the server has shown that it would take the new one.

use std::time::Duration;

use serde_json::{Value, json};

use super::outcome::begun;
use super::staleness::awaits_its_definition;
use super::undo;
use crate::api::{self, Address, Fault, Write, backoff, persistently};
use crate::decide::{self, Action, Decision};
use crate::gate::survey;
use crate::object::Live;
use crate::run::Run;
use crate::strategy::ROLLBACK_MANAGER;
use crate::{
    Cascade, Diagnostic, DryRun, Entry, Error, Gate, Interrupt, Kept, Occasion, Outcome, Reason, explain, json, wait,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// Metadata that belongs to one incarnation of an object.
const INCARNATION: [&str; 6] =
    ["uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"];

/// Whether a refused apply is to be followed by a recreation.
pub(super) fn is_the_way_out(run: &Run, decision: &Decision, fault: &Fault) -> bool {
    let is_refused_change =
        fault.code() == Some(422) || (fault.code() == Some(409) && fault.field_conflicts().next().is_none());
    let is_change =
        matches!(decision.action, Action::Patch { .. } | Action::ServerSide(_)) && decision.found.live().is_some();
    run.options.strategy.recreate && is_change && is_refused_change && !run.options.interrupt.is_triggered()
}

pub(super) async fn object(run: &Run, decision: &Decision, refusal: Option<&Fault>) -> Entry {
    let target = &decision.target;
    let object = reborn(decide::new_object(run, target));
    let old = decision.found.live();
    let failed = |error: Error| Entry { error: Some(error), ..begun(decision, Outcome::Failed) };
    let outcome = if old.is_some() { Outcome::Recreated } else { Outcome::Created };

    // `replace --force` has no refusal behind it: the user named the object for deletion.
    if let Some((old, refusal)) = old.zip(refusal)
        && let Some(kept) = objection(run, old).await
    {
        let error = explain::rejection(run, decision, refusal, false).await;
        return failed(error.with_details([Diagnostic::new(kept.to_string())]).with_hint(kept.hint()));
    }

    let mut checked = check(run, target.address(), &object, old).await;
    while checked.as_ref().is_err_and(|fault| awaits_its_definition(run, decision, fault)) {
        tokio::time::sleep(backoff(3)).await;
        checked = check(run, target.address(), &object, old).await;
    }
    if let Err(fault) = checked {
        // A user who may not create learns more from why the change was refused.
        let told = refusal.filter(|_| !fault.is_about_the_content()).unwrap_or(&fault);
        let error = explain::rejection(run, decision, told, false).await;
        return failed(
            error.with_hint(format!("nothing was deleted: the new object would be refused ({})", fault.reason())),
        );
    }
    let mut done = begun(decision, outcome);
    if refusal.is_some() {
        let was = if run.is_dry() { "would be" } else { "was" };
        let warning = format!("{} {was} deleted and recreated, since it cannot take the change in place", target.id);
        done.warnings.push(Diagnostic::new(warning));
    }
    if run.is_dry() {
        return Entry { after: Live::predicted(&target.resource, &object).ok(), is_predicted: true, ..done };
    }
    if let Some(old) = old
        && let Err(error) = remove(run, old).await
    {
        return Entry { is_in_doubt: true, ..failed(error.about(&target.id).at(target.start())) };
    }

    let created = match &decision.action {
        Action::ServerSide(how) => {
            persistently(|| {
                run.api.apply(target.address(), &object, how.force, Write { manager: &how.manager, ..run.write() })
            })
            .await
        }
        _ => create(run, target.address(), &object, run.write()).await,
    };
    match (created, old) {
        (Ok(live), _) => Entry { after: Some(live), ..done },
        (Err(fault), None) => {
            let is_in_doubt = fault.leaves_doubt();
            Entry { is_in_doubt, ..failed(explain::rejection(run, decision, &fault, is_in_doubt).await) }
        }
        (Err(fault), Some(old)) => {
            let restored = restore(run, old).await;
            let hint = match &restored {
                Ok(()) => "the old object was deleted, and has been created again as it was".into(),
                Err(fault) => format!("the old object was deleted, and could not be created again: {fault}"),
            };
            let error = explain::rejection(run, decision, &fault, false).await.with_hint(hint);
            Entry { is_in_doubt: restored.is_err(), ..failed(error) }
        }
    }
}

/// The gate's verdict on deleting `old` in order to create it anew.
pub(crate) async fn objection(run: &Run, old: &Live) -> Option<Kept> {
    let gate = Gate::new(Occasion::Recreate, run.owner());
    let orphans = run.options.deletion.cascade == Cascade::Orphan;
    match survey::verdict(&run.api, &gate, old).await {
        Some(kept) if orphans && *kept.reason() == Reason::OwnsPvcs => None,
        None if !orphans => survey::owner_of_pvcs(&run.api, &gate, old).await,
        verdict => verdict,
    }
}

/// A dry run that fails only because the old object is still there has passed admission and validation.
async fn check(run: &Run, at: Address<'_>, object: &Value, old: Option<&Live>) -> Result<(), Fault> {
    if run.options.dry_run == DryRun::Client {
        return Ok(());
    }
    let (api, write) = (run.api.apart(), Write { dry_run: true, ..run.write() });
    let mut object = object.clone();
    if let Some(old) = old {
        leave_out_held_ports(&mut object, &old.value()?);
    }
    match persistently(|| api.create(at, api::body(&object), write)).await {
        Err(fault) if !fault.is_already_exists() => Err(fault),
        _ => Ok(()),
    }
}

/// A Service's own node ports and addresses are taken until it is deleted, and would fail the check.
fn leave_out_held_ports(service: &mut Value, old: &Value) {
    if service["apiVersion"] != "v1" || service["kind"] != "Service" {
        return;
    }
    let held: Vec<_> = json::items(old, &["spec", "ports"]).iter().map(|port| &port["nodePort"]).collect();
    for port in service.pointer_mut("/spec/ports").and_then(Value::as_array_mut).into_iter().flatten() {
        if held.contains(&&port["nodePort"]) {
            json::remove(port, &["nodePort"]);
        }
    }
    for field in ["clusterIP", "clusterIPs", "healthCheckNodePort"] {
        if service["spec"][field] == old["spec"][field] && old["spec"]["clusterIP"] != "None" {
            json::remove(service, &["spec", field]);
        }
    }
}

/// Deletes this incarnation of the object, and waits until it is gone.
pub(super) async fn remove(run: &Run, old: &Live) -> Result<(), Error> {
    let deletion = &run.options.deletion;
    let delete = || async {
        match run.api.delete(Address::of(old), json!({"uid": old.meta.uid}), deletion, false).await {
            Err(fault) if fault.code() == Some(404) => Ok(None),
            other => other,
        }
    };
    let lingering = persistently(delete).await.map_err(|fault| explain::fault(&fault, &old.id()))?;
    // Stopping between the delete and the create would lose the object.
    let run = run.with(|options| options.interrupt = Interrupt::new());
    let timeout = deletion.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let waited = wait::until_gone(&run, lingering.into_iter().collect(), Some(timeout), &mut |_| ()).await;
    waited.map_err(|error| {
        error.with_hint("the object is being deleted, and has not been created anew: run again once it is gone")
    })
}

/// Creates an object again as it last was, with the same owners for its fields.
pub(super) async fn restore(run: &Run, old: &Live) -> Result<(), Fault> {
    let (at, mut object) = (Address::of(old), reborn(old.value()?));
    let owners = json::remove(&mut object, &["metadata", "managedFields"]).unwrap_or_default();
    leave_out_generated_selector(&mut object);
    create(run, at, &object, Write { manager: ROLLBACK_MANAGER, ..run.write() }).await?;
    let give_back = || async {
        match run.api.get(at).await? {
            Some(live) => undo::set_owners(run, &live, owners.clone()).await.map(drop),
            None => Ok(()),
        }
    };
    persistently(give_back).await
}

/// The server derives a Job's selector and some labels from its UID, and refuses those of another.
fn leave_out_generated_selector(job: &mut Value) {
    if job["apiVersion"] != "batch/v1" || job["kind"] != "Job" || job["spec"]["manualSelector"] == true {
        return;
    }
    json::remove(job, &["spec", "selector"]);
    for label in ["controller-uid", "batch.kubernetes.io/controller-uid"] {
        json::remove(job, &["metadata", "labels", label]);
        json::remove(job, &["spec", "template", "metadata", "labels", label]);
    }
}

async fn create(run: &Run, at: Address<'_>, object: &Value, write: Write<'_>) -> Result<Live, Fault> {
    let send = || run.api.create(at, api::body(object), write);
    match send().await {
        Err(fault) if fault.leaves_doubt() || (fault.code() == Some(409) && !fault.is_already_exists()) => {
            match persistently(send).await {
                Err(again) if again.is_already_exists() && fault.leaves_doubt() => run.api.get(at).await?.ok_or(again),
                other => other,
            }
        }
        other => other,
    }
}

fn reborn(mut object: Value) -> Value {
    for field in INCARNATION {
        json::remove(&mut object, &["metadata", field]);
    }
    object
}
