//! Tells a first apply from one whose generated Secrets were lost. A database takes its passwords and its UID at its first
//! start, so new ones would not fit its data.

use serde_json::Value;

use crate::json::name_of;
use crate::labels;
use crate::live::Live;
use crate::problem::{Findings, Problem};
use crate::render::{Cluster, Object};

/// Whether the account may have had a password already. This is an error if a Pod is to read the Secret.
pub(super) fn password_comes_too_late(
    secret: &Object,
    account: &str,
    cluster: &Cluster,
    live: &Live,
    findings: &mut Findings,
) -> bool {
    let (name, quoted) = (secret.name(), format!("\"{}\"", secret.name()));
    let reads = |set: &&Value| set["spec"].to_string().contains(&quoted);
    // A running component that only begins to read the Secret has not stored its password.
    let mut resting_readers = sets(cluster).filter(reads).map(component_of).filter(|it| !runs(it, cluster, live));
    let claim = a_claim_of(component_of(secret.value()), cluster, live)
        .or_else(|| resting_readers.find_map(|it| a_claim_of(it, cluster, live)));
    let evidence = match (claim, live.sets_of(cluster.name()).find(reads)) {
        (Some(claim), _) => format!("the volume claim {claim}"),
        (None, Some(set)) => format!("the StatefulSet {}", name_of(set)),
        (None, None) => return false,
    };
    if sets(cluster).any(|set| reads(&set)) {
        let message = format!("{evidence} exists, but the Secret {name} with its password does not");
        let hint = format!(
            "restore that Secret, with the keys username ({account}) and password, or name another in the secretRef of the component's systemAccounts"
        );
        findings.refuse(Problem::new(message, secret.origin.clone()).with_hint(hint));
    }
    true
}

/// The name of a StatefulSet that was written with the cluster's UID, and that UID.
pub(super) fn running_uid<'l>(cluster: &'l Cluster, live: &'l Live) -> Option<(&'l str, &'l str)> {
    live.sets_of(cluster.name()).find_map(|set| {
        let uid = set["metadata"]["annotations"][labels::CLUSTER_UID].as_str().filter(|it| !it.is_empty())?;
        Some((name_of(set), uid))
    })
}

pub(super) fn check_uid_is_the_same(
    secret: &Object,
    stored: Option<&str>,
    cluster: &Cluster,
    live: &Live,
    findings: &mut Findings,
) {
    if let Some((set, running)) = running_uid(cluster, live)
        && stored.is_some_and(|stored| stored != running)
    {
        let message = format!("the Secret {} holds another UID than the StatefulSet {set} runs with", secret.name());
        let hint = format!(
            "delete the Secret to have it restored; to change the UID, remove the annotation {} from the cluster's StatefulSets",
            labels::CLUSTER_UID
        );
        findings.refuse(Problem::new(message, secret.origin.clone()).with_hint(hint));
    }
}

/// A component that runs without a UID has never had one. Of the others, only PVCs are left, and those do not say.
pub(super) fn check_no_data_has_a_uid(secret: &Object, cluster: &Cluster, live: &Live, findings: &mut Findings) {
    let mut resting = cluster.components().filter(|it| !runs(it, cluster, live));
    if let Some(claim) = resting.find_map(|it| a_claim_of(it, cluster, live)) {
        let message = format!(
            "the volume claim {claim} exists, but the Secret {} with the cluster's UID does not",
            secret.name()
        );
        let hint = "restore that Secret, with the key uid; if no data depends on the UID, any new UUID will do";
        findings.refuse(Problem::new(message, secret.origin.clone()).with_hint(hint));
    }
}

fn sets(cluster: &Cluster) -> impl Iterator<Item = &Value> {
    cluster.objects().iter().filter(|it| it.kind() == "StatefulSet").map(Object::value)
}

fn component_of(object: &Value) -> &str {
    labels::label(object, labels::COMPONENT)
}

fn runs(component: &str, cluster: &Cluster, live: &Live) -> bool {
    live.sets_of(cluster.name()).any(|set| component_of(set) == component)
}

/// A PVC that one of the component's instances will take up, or that an earlier one has left behind.
fn a_claim_of(component: &str, cluster: &Cluster, live: &Live) -> Option<String> {
    let mut own = sets(cluster).filter(|set| component_of(set) == component);
    own.find_map(|set| live.a_claim_of(set)).or_else(|| live.a_claim_labelled(cluster.name(), component))
}
