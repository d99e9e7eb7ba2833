//! What must be refused before any write: changes that cannot be made, and anything that would delete a PVC.

use std::collections::HashSet;

use rk_core::{Hint, Remedy, hint};
use serde_json::{Value, json};

use super::{Live, fields, selects};
use crate::json::{amount, items, name_of, path, text};
use crate::labels;
use crate::problem::{Error, ErrorKind, Findings, Problem};
use crate::render::{Cluster, Object};
use crate::stateful_set::{claim_names, claim_prefixes, ordinals, pod_name};

impl Live {
    /// Checks that `cluster` can be applied over what is there.
    ///
    /// # Errors
    ///
    /// For a change that a StatefulSet cannot take in place, and for a name that something else has.
    pub fn admit(&self, cluster: &Cluster) -> Result<(), Error> {
        let mut findings = Findings::default();
        for object in cluster.objects() {
            let is_set = object.kind() == "StatefulSet";
            let live = match object.kind() {
                "StatefulSet" => self.sets.get(object.name()),
                "Service" => self.services.get(object.name()),
                kind => self.other(kind, object.name()),
            };
            match live {
                Some(live) if labels::cluster_of(live) != Some(cluster.name()) => {
                    findings.refuse(taken(object, object.kind(), live));
                }
                _ if is_set => {
                    if let Some(live) = live {
                        check_in_place(live, object, self.volumes_may_grow, &mut findings);
                    }
                    self.check_new_pods(live, object, &mut findings);
                    self.check_claim_names(cluster.name(), object, &mut findings);
                }
                _ => {}
            }
        }
        findings.verdict(ErrorKind::Refused)
    }

    /// Checks that a cluster may be deleted.
    ///
    /// # Errors
    ///
    /// If it was last applied with the termination policy `DoNotTerminate`.
    pub fn admit_deletion(&self, cluster: &str) -> Result<(), Error> {
        let mut findings = Findings::default();
        let mut own =
            self.sets.values().chain(self.services.values()).filter(|it| labels::cluster_of(it) == Some(cluster));
        if own.any(|object| object["metadata"]["annotations"][labels::TERMINATION_POLICY] == "DoNotTerminate") {
            let problem =
                Problem::new(format!("the cluster {cluster:?} has the terminationPolicy DoNotTerminate"), None);
            findings.refuse(problem.with_hint("apply it with another policy first"));
        }
        findings.verdict(ErrorKind::Refused)
    }

    fn check_new_pods(&self, live: Option<&Value>, set: &Object, findings: &mut Findings) {
        let existing = live.map_or(0..0, ordinals);
        let new = ordinals(set.value()).filter(|ordinal| !existing.contains(ordinal));
        for pod in new.filter_map(|ordinal| self.pod(&pod_name(set.value(), ordinal))) {
            // Under another live StatefulSet of this name, the selector is what gets refused.
            if !selects(live.unwrap_or(set.value()), pod) {
                findings.refuse(taken(set, "Pod", pod));
            }
        }
    }

    /// Two instances must never share a PVC, nor one start on another cluster's data.
    fn check_claim_names(&self, cluster: &str, set: &Object, findings: &mut Findings) {
        let prefixes: Vec<_> = claim_prefixes(set.value()).collect();
        for other in self.sets.values().filter(|other| name_of(other) != set.name()) {
            if let Some(prefix) = claim_prefixes(other).find(|prefix| prefixes.contains(prefix)) {
                let message =
                    format!("names collide: the StatefulSet {} has the volume claim {prefix}-0 too", name_of(other));
                findings
                    .refuse(Problem::new(message, set.origin.clone()).with_hint("rename the volume claim template"));
            }
        }
        let names = ordinals(set.value()).flat_map(|ordinal| claim_names(set.value(), ordinal));
        for claim in names.filter_map(|name| self.claim(&name)) {
            if labels::cluster_of(claim).is_some_and(|owner| owner != cluster) {
                let hint =
                    format!("choose another name, or take its data over with the label {}={cluster}", labels::CLUSTER);
                findings.refuse(taken(set, "volume claim", claim).with_hint(hint));
            }
        }
    }

    /// Refuses to remove StatefulSets and Pods that Kubernetes would delete PVCs along with.
    pub(super) fn check_claims_survive(&self, removed: &[Value], gone: &HashSet<String>) -> Result<(), Error> {
        let mut findings = Findings::default();
        for set in removed.iter().filter(|set| claim_prefixes(set).next().is_some()) {
            if set["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete" {
                let name = name_of(set);
                let message = format!(
                    "deleting the StatefulSet {name} would delete its volume claims: its persistentVolumeClaimRetentionPolicy says so"
                );
                let patch = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain"}}});
                let hint =
                    format!("keep them with: kubectl patch statefulset {name}{} -p '{patch}'", namespace_flag(set));
                findings.refuse(Problem::new(message, None).with_hint(hint));
            }
        }
        findings.verdict(ErrorKind::Refused)?;

        for (name, claim) in self.claims.iter().flatten() {
            let goes = |owner: &&Value| match (text(&owner["kind"]), text(&owner["name"])) {
                ("StatefulSet", set) => removed.iter().any(|it| name_of(it) == set),
                // An ephemeral volume's claim, POD-VOLUME, is meant to go with its Pod.
                ("Pod", pod) => gone.contains(pod) && name.ends_with(pod),
                _ => false,
            };
            if let Some(owner) = items(&claim["metadata"]["ownerReferences"]).iter().find(goes) {
                let (kind, owner) = (text(&owner["kind"]), text(&owner["name"]));
                let message =
                    format!("the volume claim {name} would be deleted along with its owner, the {kind} {owner}");
                findings
                    .refuse(Problem::new(message, None).with_hint("remove its metadata.ownerReferences to keep it"));
            }
        }
        findings.verdict(ErrorKind::Refused)
    }
}

fn taken(object: &Object, kind: &str, live: &Value) -> Problem {
    let owner = match labels::cluster_of(live) {
        Some(cluster) => format!("belongs to the cluster {cluster:?}"),
        None => "is not one of rk's instances".to_owned(),
    };
    let message = format!("names collide: the {kind} {} exists, and {owner}", name_of(live));
    Problem::new(message, object.origin.clone()).with_hint("choose another name")
}

fn namespace_flag(object: &Value) -> String {
    object["metadata"]["namespace"].as_str().map(|name| format!(" -n {name}")).unwrap_or_default()
}

fn check_in_place(live: &Value, set: &Object, volumes_may_grow: bool, findings: &mut Findings) {
    let name = set.name();
    let mut refuse = |changed: Vec<String>, place, way_out: Hint| {
        if !changed.is_empty() {
            let message = format!(
                "the StatefulSet {name} cannot take this change in place: {} cannot be changed",
                changed.join(", ")
            );
            findings.refuse(Problem::new(message, set.origin(&place)).with_hint(way_out));
        }
    };
    let (old, new) = (&live["spec"], &set.value()["spec"]);
    if old["selector"] != new["selector"] {
        let way_out = "another component or template had this name: choose a new one, or apply once without either";
        return refuse(vec!["selector".into()], path(&["spec", "selector"]), way_out.into());
    }

    let way_out = format!(
        "`kubectl delete statefulset {name}{} --cascade=orphan` keeps its Pods and claims; then apply again",
        namespace_flag(live)
    );
    for field in ["serviceName", "podManagementPolicy"] {
        refuse(fields::between(field, &old[field], &new[field]), path(&["spec", field]), Hint::from(&way_out));
    }
    let (old, new) = (claim_templates(old), claim_templates(new));
    let first_changed = items(&new).iter().position(|claim| !items(&old).contains(claim));
    let place = match first_changed {
        Some(index) => path(&["spec", CLAIMS]).index(index),
        None => path(&["spec", CLAIMS]),
    };
    let way_out = match only_grow(&old, &new) {
        true if volumes_may_grow => return,
        true => hint!["to expand its PVCs and replace it while its Pods run on, pass ", Remedy::GrowVolumes],
        false => format!("{way_out}. Claims that exist stay as they are: resize each itself").into(),
    };
    refuse(fields::between(CLAIMS, &old, &new), place, way_out);
}

/// Whether claim templates differ in nothing but larger sizes.
fn only_grow(old: &Value, new: &Value) -> bool {
    let grows = |(old, new): (&Value, &Value)| {
        let (size, mut grown) = ("/spec/resources/requests/storage", old.clone());
        if let Some((from, to)) = grown.pointer_mut(size).zip(new.pointer(size))
            && from.as_f64() < to.as_f64()
        {
            *from = to.clone();
        }
        grown == *new
    };
    items(old).len() == items(new).len() && items(old).iter().zip(items(new)).all(grows)
}

const CLAIMS: &str = "volumeClaimTemplates";

/// A StatefulSet's claim templates in a form that can be compared: without the server's defaults, and with sizes as
/// numbers, since the server takes `1024Mi` and `1Gi` for the same.
fn claim_templates(spec: &Value) -> Value {
    let essence = |claim: &Value| {
        let mut spec = labels::merged(&json!({"volumeMode": "Filesystem"}), &claim["spec"]);
        for bound in ["limits", "requests"] {
            if let Some(size) = spec.pointer_mut(&format!("/resources/{bound}/storage")) {
                *size = amount(size).map_or_else(|| size.clone(), |bytes| bytes.round().into());
            }
        }
        json!({"metadata": claim["metadata"], "spec": spec})
    };
    items(&fields::stored(CLAIMS, &spec[CLAIMS])).iter().map(essence).collect()
}
