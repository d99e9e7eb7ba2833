//! States that a test with the real controller does not stay in for long enough.

use rk_instances::Live;

use super::*;

fn sets(settings: &str) -> Vec<Value> {
    Documents::with_component(&format!("volumeClaimTemplates: [{{name: data}}], {settings}")).all("StatefulSet")
}

fn with_metadata(fields: &str) -> Value {
    yaml(&format!("{{metadata: {{{fields}}}}}"))
}

#[test]
fn a_pod_that_is_ending_or_missing_is_not_said_to_be_kept() {
    let mut live = sets("replicas: 5");
    live[0]["metadata"]["generation"] = 1.into();
    add(&mut live[0], "status: {observedGeneration: 1, updateRevision: new}");
    let pods = [
        with_metadata("name: shop-db-0, labels: {controller-revision-hash: new}"),
        with_metadata("name: shop-db-1, labels: {controller-revision-hash: lost}"),
        with_metadata("name: shop-db-2, deletionTimestamp: now"),
        yaml("{metadata: {name: shop-db-3}, status: {phase: Failed}}"),
    ];
    let preview = Live::new(live).pods(pods).preview("shop", &[], &[]).unwrap();
    let actions: Vec<_> = preview.changes().iter().map(|change| change.action().to_string()).collect();
    assert_eq!(actions, ["keep", "recreate", "recreate", "recreate", "create"]);
}

#[test]
fn a_cause_names_fields_and_no_value() {
    let next = sets("env: [{name: PASSWORD, value: hunter2}], labels: {example.org/tier: a}");
    let preview = Live::new(sets("replicas: 1")).preview("shop", &next, &[]).unwrap();
    let cause = "labels[example.org/tier], containers[db].env[PASSWORD], containers[side].env[PASSWORD]";
    assert_eq!(preview.changes()[0].cause(), cause);
}

#[test]
fn the_owner_of_a_claim_is_not_removed() {
    let owned =
        |claim: &str| with_metadata(&format!("name: {claim}, ownerReferences: [{{kind: Pod, name: shop-db-1}}]"));
    let scale_in =
        |claim| Live::new(sets("replicas: 2")).claims([owned(claim)]).preview("shop", &sets("replicas: 1"), &[]);
    assert!(scale_in("data-shop-db-1").unwrap_err().to_string().contains("along with its owner, the Pod shop-db-1"));
    assert!(scale_in("shop-db-1-ephemeral").is_ok());
}

#[test]
fn anothers_pod_or_claim_is_not_taken() {
    let rendered = Documents::with_component("volumeClaimTemplates: [{name: data}]").render().unwrap();
    let admit = |live: Live| live.admit(&rendered.clusters()[0]).err().map(|it| it.to_string()).unwrap_or_default();
    let theirs = "labels: {app.kubernetes.io/managed-by: rk, app.kubernetes.io/instance: other}";
    assert!(admit(Live::default().pods([with_metadata("name: shop-db-0")])).contains("the Pod shop-db-0 exists"));
    let claim = |fields: &str| Live::default().claims([with_metadata(&format!("name: data-shop-db-0, {fields}"))]);
    assert!(admit(claim(theirs)).contains("belongs to the cluster \"other\""));
    assert_eq!(admit(claim("uid: restored")), "");
    let foreign = yaml("{metadata: {name: db}, spec: {volumeClaimTemplates: [{metadata: {name: data-shop}}]}}");
    assert!(admit(Live::new([foreign])).contains("has the volume claim data-shop-db-0 too"));
}
