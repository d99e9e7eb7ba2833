//! Holds deletes back until the objects are gone that must go first.

use std::time::Duration;

use rk_client::api::Live;
use serde_json::Value;

use super::executor::Executor;
use super::order::{Turn, may_be_an_operators};
use crate::report::Sink;
use crate::{Diagnostic, Error, ErrorKind, Event, Intent, Step, crd, json, wait};

const FOR_OWN_OPERATOR: Duration = Duration::from_secs(300);
/// For a run that does not wait, and shows no sign of deleting the operator.
pub(super) const FOR_ANY_OPERATOR: Duration = Duration::from_secs(30);

/// Waits for those of `lingering` that must be gone before `turn`, and takes them out. Each comes with its depth.
pub(super) async fn before(
    turn: &Turn,
    executor: &Executor,
    steps: &[Step],
    lingering: &mut Vec<(usize, Live)>,
    sink: Sink<'_>,
) -> Result<(), Error> {
    let deletion = &executor.settings.deletion;
    let ends_operator = turn.positions.iter().any(|position| may_be_an_operators(steps[*position].id()));
    let must_go = |(depth, live): &mut (usize, Live)| {
        let resource = live.resource();
        // A volume stays for as long as a Pod uses it, whatever the order.
        let is_dependent = deletion.wait && *depth > turn.depth && !resource.kind.starts_with("PersistentVolume");
        is_dependent || (ends_operator && crd::is_custom(&resource.api_version(), &resource.kind))
    };
    let first: Vec<_> = lingering.extract_if(.., must_go).map(|(_, live)| live).collect();
    if first.is_empty() {
        return Ok(());
    }
    let insists = deletion.wait || steps.iter().any(|step| first.iter().any(|live| belongs_to_operator(step, live)));
    let timeout = match (deletion.wait, insists) {
        (true, _) => deletion.timeout,
        (false, true) => Some(deletion.timeout.unwrap_or(FOR_OWN_OPERATOR)),
        (false, false) => Some(deletion.timeout.unwrap_or(Duration::MAX).min(FOR_ANY_OPERATOR)),
    };
    match wait::until_gone(&executor.api, &executor.interrupt, first, timeout, sink).await {
        Err(error) if error.kind() == ErrorKind::Timeout && !insists => {
            let warning = Diagnostic::new("some custom resources are not gone yet, and the deletes go on without them");
            sink(Event::Warning(&warning.with_details(error.details().to_vec())));
            Ok(())
        }
        waited => waited,
    }
}

/// Whether the step deletes the CRD of the object's kind, or the rights to handle it.
fn belongs_to_operator(step: &Step, object: &Live) -> bool {
    let resource = object.resource();
    let grants = |rule: &Value| json::items(rule, &["apiGroups"]).iter().any(|it| *it == *resource.group || it == "*");
    step.intent() == Intent::Delete
        && match step.id().group() {
            "apiextensions.k8s.io" => step.id().name() == format!("{}.{}", resource.plural, resource.group),
            "rbac.authorization.k8s.io" => step.live().is_some_and(|live| {
                live["roleRef"]["name"] == "cluster-admin" || json::items(&live, &["rules"]).iter().any(grants)
            }),
            _ => false,
        }
}
