//! Stories of one object: what is live, what the manifest says, and what is to be sent.

use std::sync::Arc;

use rk_client::api::Live;
use rk_client::discovery::Resource;
use rk_merge::ServerSide;
use serde_json::{Value, json};

use super::{Action, Decision, decide};
use crate::admission::Mutator;
use crate::incoming::Incoming;
use crate::policy::{ChosenNamespace, Policy};
use crate::snapshot::{Answer, Autoscalers, Question, Snapshot};
use crate::target::{Found, Target};
use crate::{
    DryRun, ErrorKind, Gate, Intent, Manifest, Manifests, ObjectId, ObjectSet, Occasion, Owner, Reason, Remedy,
    Request, Step, Strategy, last_applied,
};

fn yaml(text: &str) -> Value {
    rk_yaml::read_value(text).unwrap()
}

fn map(data: &str) -> Value {
    yaml(&format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: app, namespace: shop}}\ndata: {{{data}}}"))
}

fn deployment(spec: &str) -> Value {
    yaml(&format!("apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: app, namespace: shop}}\nspec: {{{spec}}}"))
}

fn target(object: &Value) -> Target {
    let manifest = Manifest::from_value(object.clone()).unwrap();
    let resource = rk_schemas::builtin(manifest.api_version(), manifest.kind()).map_or_else(
        || Resource {
            group: "example.org".into(),
            version: "v1".into(),
            kind: "Widget".into(),
            plural: "widgets".into(),
            namespaced: true,
        },
        Into::into,
    );
    let id = ObjectId::new(manifest.api_version(), manifest.kind(), Some("shop"), "app");
    Target { id, resource: Arc::new(resource), manifest, set: None }
}

fn live(mut object: Value) -> Found {
    object["metadata"]["uid"] = "u1".into();
    object["metadata"]["resourceVersion"] = "7".into();
    Found::Present(Live::new(target(&object).resource, &object).unwrap())
}

/// The object as a client-side apply leaves it.
fn applied(mut object: Value) -> Value {
    let annotation = last_applied::prepare(&mut object);
    last_applied::set(&mut object, annotation);
    object
}

fn applied_server_side(object: &Value, manager: &str) -> Value {
    ServerSide::new(&target(object).builtin_schema().unwrap(), object, manager).merge(&json!({})).unwrap()
}

fn policy_of(request: impl FnOnce(Request) -> Request) -> Policy {
    let namespace = ChosenNamespace { name: "shop".into(), is_explicit: false };
    request(Request::new(Manifests::default())).policy(namespace, None, ObjectSet::default())
}

fn policy(strategy: Strategy) -> Policy {
    policy_of(|request| request.strategy(strategy))
}

fn knowing(answers: impl IntoIterator<Item = Answer>) -> Snapshot {
    let mut snapshot = Snapshot::default();
    answers.into_iter().for_each(|answer| snapshot.learn(answer));
    snapshot
}

fn decided(policy: &Policy, snapshot: &Snapshot, desired: &Value, found: &Found) -> Decision {
    decide(policy, snapshot, &target(desired), found).unwrap().unwrap()
}

fn question(policy: &Policy, snapshot: &Snapshot, desired: &Value, found: &Found) -> Option<Question> {
    decide(policy, snapshot, &target(desired), found).err()
}

fn body(decision: &Decision) -> Value {
    match &decision.action {
        Action::Create(body) | Action::Replace(body) | Action::Patch { body, .. } => body.value().ok().unwrap(),
        _ => Value::Null,
    }
}

#[test]
fn client_side_creates_patches_and_keeps() {
    let (policy, nothing) = (policy(Strategy::last_applied()), Snapshot::default());
    let created = decided(&policy, &nothing, &map("a: x"), &Found::Absent);
    assert_eq!(body(&created), applied(map("a: x")));

    let mut stored = applied(map("a: x, dropped: y"));
    stored["data"]["theirs"] = "z".into();
    let patched = decided(&policy, &nothing, &map("a: new"), &live(stored.clone()));
    assert_eq!(body(&patched)["data"], json!({"a": "new", "dropped": null}));
    assert!(matches!(decided(&policy, &nothing, &map("a: x, dropped: y"), &live(stored)).action, Action::Keep));
}

#[test]
fn a_diff_leaves_the_annotation_alone() {
    let found = live(applied(map("a: x")));
    let patched = decided(&policy_of(Request::for_diff), &Snapshot::default(), &map("a: new"), &found);
    assert_eq!(body(&patched), json!({"data": {"a": "new"}}));
}

#[test]
fn drift_is_refused_with_a_typed_remedy() {
    let mut stored = applied(map("a: x"));
    stored["data"]["a"] = "by hand".into();
    let careful = policy(Strategy::last_applied().overwrite(false));
    let error = decide(&careful, &Snapshot::default(), &target(&map("a: new")), &live(stored)).unwrap().err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_eq!(Vec::from_iter(error.hints()[0].remedies()), [Remedy::KeepDrift]);
    assert!(!error.is_transient());
}

#[test]
fn an_object_too_big_for_the_annotation_goes_server_side() {
    let big = map(&format!("a: {}", "x".repeat(last_applied::ANNOTATIONS_LIMIT)));
    let decision = decided(&policy(Strategy::last_applied()), &Snapshot::default(), &big, &Found::Absent);
    assert!(matches!(&decision.action, Action::ServerSide(write) if write.manager == "kubectl"));
    assert!(last_applied::was_applied(&decision.target.desired()) && decision.warnings.len() == 1);
}

#[test]
fn dropped_replicas_stay_if_an_autoscaler_has_them() {
    let (policy, desired) = (policy(Strategy::last_applied()), deployment("paused: true"));
    let found = live(applied(deployment("paused: true, replicas: 5")));
    assert_eq!(question(&policy, &Snapshot::default(), &desired, &found), Some(Question::Autoscalers("shop".into())));

    let removes =
        |snapshot: &Snapshot| body(&decided(&policy, snapshot, &desired, &found))["spec"] == json!({"replicas": null});
    let with = |autoscalers| knowing([Answer::Autoscalers("shop".into(), autoscalers)]);
    let scaling = |name| json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    assert!(!removes(&with(Autoscalers::Listed(vec![scaling("app")]))));
    assert!(removes(&with(Autoscalers::Listed(vec![scaling("other")]))));
    assert!(removes(&with(Autoscalers::Unlisted { is_forbidden: true, why: "forbidden".into() })));
    assert!(!removes(&with(Autoscalers::Unlisted { is_forbidden: false, why: "timed out".into() })));

    let metadata = json!({"name": "app"});
    let keda = json!({"apiVersion": "keda.sh/v1", "kind": "ScaledObject", "metadata": metadata, "spec": {"scaleTargetRef": metadata}});
    assert!(!removes(&Snapshot::new(Arc::new(Incoming::of([&Manifest::from_value(keda).unwrap()])))));
}

#[test]
fn an_idle_server_side_apply_is_sent_only_if_admission_may_change_it() {
    let (policy, desired) = (policy(Strategy::server_side("deployer")), map("a: x"));
    let found = live(applied_server_side(&desired, "deployer"));
    assert_eq!(question(&policy, &Snapshot::default(), &desired, &found), Some(Question::Mutators));

    let is_sent =
        |snapshot: Snapshot| matches!(decided(&policy, &snapshot, &desired, &found).action, Action::ServerSide(_));
    let rules = "rules: [{apiGroups: [''], operations: [UPDATE], resources: [configmaps]}]";
    let webhook = || {
        let webhook = yaml(&format!("webhooks: [{{{rules}, namespaceSelector: {{matchLabels: {{inject: 'on'}}}}}}]"));
        Answer::Mutators(Some(Mutator::all_in(&webhook)))
    };
    assert!(!is_sent(knowing([Answer::Mutators(Some(Vec::new()))])));
    assert!(is_sent(knowing([Answer::Mutators(None)])));
    assert_eq!(question(&policy, &knowing([webhook()]), &desired, &found), Some(Question::Labels("shop".into())));
    for (labels, expected) in [(Some(json!({"inject": "on"})), true), (Some(json!({})), false), (None, true)] {
        assert_eq!(is_sent(knowing([webhook(), Answer::Labels("shop".into(), labels)])), expected);
    }
}

#[test]
fn a_custom_resource_asks_for_its_schema_only_if_it_changes() {
    let widget = |size: u32| json!({"apiVersion": "example.org/v1", "kind": "Widget", "metadata": {"name": "app", "namespace": "shop"}, "size": size});
    let (policy, found) = (policy(Strategy::last_applied()), live(applied(widget(1))));
    assert_eq!(question(&policy, &Snapshot::default(), &widget(1), &found), None);
    let resource = target(&widget(2)).resource;
    assert_eq!(
        question(&policy, &Snapshot::default(), &widget(2), &found),
        Some(Question::Schema(Arc::clone(&resource)))
    );
    assert_eq!(body(&decided(&policy, &knowing([Answer::Schema(resource, Ok(None))]), &widget(2), &found))["size"], 2);
}

#[test]
fn a_merge_against_kept_manifests_removes_what_any_of_them_had() {
    let earlier = [map("a: x"), map("b: y")].map(|object| Manifest::from_value(object).unwrap());
    let policy = policy(Strategy::against(earlier.into_iter().collect(), "deployer"));
    let decision = decided(&policy, &Snapshot::default(), &map("c: z"), &live(map("a: x, b: y, theirs: t")));
    assert_eq!(body(&decision)["data"], json!({"a": null, "b": null, "c": "z"}));
}

#[test]
fn a_replace_is_for_the_version_that_was_read_unless_the_manifest_states_one() {
    let (policy, found) = (policy(Strategy::replace()), live(map("a: x")));
    let version = |desired| {
        body(&decided(&policy, &Snapshot::default(), &desired, &found))["metadata"]["resourceVersion"].clone()
    };
    let mut stated = map("a: new");
    stated["metadata"]["resourceVersion"] = "3".into();
    assert_eq!([version(map("a: new")), version(stated)], ["7", "3"]);
}

#[test]
fn a_gated_delete_keeps_what_is_marked() {
    let gate = Gate::new(Occasion::Prune, Owner::Nobody);
    let policy = policy_of(|request| request.strategy(Strategy::delete()).gate(gate));
    let mut marked = map("");
    marked["metadata"]["annotations"] = json!({"kustomize.toolkit.fluxcd.io/prune": "disabled"});
    let step = |object| Step::decided(decided(&policy, &Snapshot::default(), &map(""), &live(object)));
    assert_eq!(step(map("")).intent(), Intent::Delete);
    let kept = step(marked);
    assert!(kept.intent() == Intent::Keep && matches!(kept.kept().unwrap().reason(), Reason::Marked(_)));
}

#[test]
fn a_step_shows_its_change_and_whether_it_may_recreate() {
    let step = |strategy, desired: Value, found| {
        Step::decided(decided(&policy(strategy), &Snapshot::default(), &desired, &found))
    };
    let changed = |step: &Step| {
        let hunks = step.diff().unwrap().hunks();
        hunks.lines().filter(|line| line.starts_with(['+', '-'])).collect::<Vec<_>>().join("|")
    };
    let forced = step(Strategy::last_applied().recreate(true), map("a: new"), live(applied(map("a: old"))));
    assert_eq!((changed(&forced).as_str(), forced.may_recreate()), ("-  a: old|+  a: new", true));
    let found = live(applied_server_side(&map("a: old"), "deployer"));
    let server_side = step(Strategy::server_side("deployer"), map("a: new"), found);
    assert_eq!((changed(&server_side).as_str(), server_side.may_recreate()), ("-  a: old|+  a: new", false));
    assert!(!step(Strategy::last_applied().recreate(true), map("a: new"), Found::Absent).may_recreate());

    let secret = |password| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "app"}, "data": {"password": password}});
    let secret = step(Strategy::last_applied(), secret("bmV3"), live(applied(secret("b2xk"))));
    assert!(
        changed(&secret).starts_with("-  password: '*** (before)'|+  password: '*** (after)'"),
        "{}",
        changed(&secret)
    );
}

#[test]
fn offline_a_conflict_is_foreseen() {
    let policy = policy_of(|request| request.strategy(Strategy::server_side("deployer")).dry_run(DryRun::Client));
    let found = live(applied_server_side(&map("a: theirs"), "rival"));
    let fault = crate::predict::merged(&decided(&policy, &Snapshot::default(), &map("a: ours"), &found)).err().unwrap();
    assert_eq!(Vec::from_iter(fault.field_conflicts().map(|cause| cause.field.as_str())), [".data.a"]);
}
