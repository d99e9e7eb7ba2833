//! Under a strategy that recreates every object, deletes the workloads first that hold on to one of its PVCs.
//!
//! A PVC does not go while a Pod uses it, and its turn comes before that of the workloads.

use futures::future::try_join_all;
use rk_client::api::Live;
use serde_json::Value;

use crate::execute::executor::Executor;
use crate::execute::recreate;
use crate::plan::Contents;
use crate::{Diagnostic, Entry, Error, json, volumes};

const POD_SPECS: [&[&str]; 3] =
    [&["spec"], &["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"]];

pub(super) fn of(plan: &Contents) -> Vec<&Live> {
    let found = || plan.steps.iter().filter_map(|step| step.decision()?.found.live());
    let is_pvc = |live: &&Live| live.id().group_kind() == ("", "PersistentVolumeClaim");
    let pvcs = if plan.policy.strategy.recreates_all() { found().filter(is_pvc).collect() } else { Vec::new() };
    let is_user = |live: &&Live| {
        let mut beside = pvcs.iter().filter(|pvc| pvc.meta.namespace == live.meta.namespace).peekable();
        beside.peek().is_some() && live.value().is_ok_and(|object| beside.any(|pvc| uses(&object, &pvc.meta.name)))
    };
    found().filter(is_user).collect()
}

fn uses(workload: &Value, pvc: &str) -> bool {
    let mut mounted = POD_SPECS.iter().flat_map(|path| json::items(json::at(workload, path), &["volumes"]));
    let name = json::text(workload, &["metadata", "name"]);
    mounted.any(|volume| volume["persistentVolumeClaim"]["claimName"] == pvc)
        || volumes::size_for(pvc, name, &volumes::sizes(workload)).is_some()
}

/// Their own steps create them again.
pub(super) async fn delete(executor: &Executor, plan: &Contents) -> Result<(), Error> {
    let remove = |user| recreate::remove(&executor.api, &executor.settings.deletion, user);
    try_join_all(of(plan).into_iter().map(remove).collect::<Vec<_>>()).await.map(drop)
}

/// For a run that has ended before their steps. Gives a warning for each that it had deleted.
pub(super) async fn bring_back(executor: &Executor, plan: &Contents, entries: &[Entry]) -> Vec<Diagnostic> {
    let (write, mut warnings) = (executor.settings.write(&plan.policy.strategy), Vec::new());
    for user in of(plan) {
        let id = user.id();
        if entries.iter().any(|entry| entry.id == id && entry.after.is_some()) {
            continue;
        }
        let fate = match recreate::restore(&executor.api, write, user).await {
            Ok(()) => "has been created again as it was".into(),
            Err(fault) if fault.is_already_exists() => continue,
            Err(fault) => format!("could not be created again: {fault}"),
        };
        warnings.push(Diagnostic::new(format!("{id} was deleted to free its PVC, and {fate}")));
    }
    warnings
}
