use serde_json::{Value, json};

use super::contents::{Contents, Occupant, holds_others, holds_what_stays};
use super::*;

const OCCASIONS: [Occasion; 7] = [
    Occasion::Prune,
    Occasion::Upgrade,
    Occasion::Uninstall,
    Occasion::Undo,
    Occasion::Recreate,
    Occasion::MakeRoom,
    Occasion::CleanUp,
];

fn id(api_version: &str, kind: &str, name: &str) -> ObjectId {
    let is_namespaced = !matches!(kind, "Namespace" | "PersistentVolume" | "CustomResourceDefinition");
    ObjectId::new(api_version, kind, is_namespaced.then_some("shop"), name)
}

fn gate(occasion: Occasion) -> Gate {
    Gate::new(occasion, Owner::release("web", "shop"))
}

fn set(id: &ObjectId) -> ObjectSet {
    [id].into_iter().collect()
}

/// An object that passes every rule on every occasion, with `extra` merged into it.
fn live(extra: Value) -> Value {
    let marks = json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "shop"});
    let object = json!({"metadata": {"annotations": marks}});
    let patch = rk_merge::Patch::new(rk_merge::PatchFormat::Merge, extra);
    patch.apply_to(&rk_schemas::Schema::unknown(), &object).unwrap()
}

fn annotated(key: &str, value: impl Into<Value>) -> Value {
    live(json!({"metadata": {"annotations": {key: value.into()}}}))
}

fn reason(gate: &Gate, id: &ObjectId, live: &Value) -> Option<Reason> {
    gate.judge(id, Some(live), &Value::Null).map(|kept| kept.reason)
}

/// One letter for each of `OCCASIONS`: `K` where the object is kept.
fn verdicts(id: &ObjectId, live: &Value) -> String {
    OCCASIONS.map(|occasion| if reason(&gate(occasion), id, live).is_some() { 'K' } else { '-' }).iter().collect()
}

#[test]
fn each_keep_mark_has_the_meaning_that_its_tool_gives_it() {
    let map = id("v1", "ConfigMap", "a");
    assert_eq!(verdicts(&map, &live(json!({}))), "-------");
    for (key, value, expected) in [
        ("helm.sh/resource-policy", " Keep", "KKKKKKK"),
        ("helm.sh/resource-policy", "delete", "-------"),
        ("argocd.argoproj.io/sync-options", "Validate=false, Prune=false", "KK-K-KK"),
        ("argocd.argoproj.io/sync-options", "Prune=confirm", "KK-K-KK"),
        ("argocd.argoproj.io/sync-options", "Delete=false", "--K--KK"),
        ("argocd.argoproj.io/sync-options", "PruneLast=true", "-------"),
        ("kustomize.toolkit.fluxcd.io/prune", "disabled", "KKKK-KK"),
        ("kustomize.toolkit.fluxcd.io/prune", "enabled", "-------"),
        ("cli-utils.sigs.k8s.io/on-remove", "keep", "KKKK-KK"),
        ("client.lifecycle.config.k8s.io/deletion", "detach", "KKKK-KK"),
        ("kapp.k14s.io/delete-strategy", "orphan", "KKKK-KK"),
    ] {
        assert_eq!(verdicts(&map, &annotated(key, value)), expected, "{key}: {value}");
    }
    let labelled = live(json!({"metadata": {"labels": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}}}));
    assert_eq!(verdicts(&map, &labelled), "KKKK-KK");
}

#[test]
fn what_another_release_or_set_has_taken_is_kept() {
    let map = id("v1", "ConfigMap", "a");
    assert_eq!(verdicts(&map, &annotated("meta.helm.sh/release-name", "other")), "KKKKKKK");
    let member = live(json!({"metadata": {"labels": {"applyset.kubernetes.io/part-of": "one"}}}));
    assert_eq!(reason(&gate(Occasion::Upgrade), &map, &member), Some(Reason::Taken(Owner::ApplySet("one".into()))));

    let forced = Gate::new(Occasion::Recreate, Owner::Nobody);
    assert_eq!(reason(&forced, &map, &json!({"metadata": {"labels": member["metadata"]["labels"]}})), None);
    assert_eq!(reason(&forced, &map, &member), Some(Reason::Taken(Owner::release("web", "shop"))));

    let of_set = |id: &str| Gate::new(Occasion::Prune, Owner::ApplySet(id.into()));
    assert_eq!(reason(&of_set("one"), &map, &member), Some(Reason::Taken(Owner::release("web", "shop"))));
    let mut exported = member.clone();
    crate::last_applied::set(&mut exported, member.to_string());
    assert_eq!(reason(&of_set("one"), &map, &exported), None);
    assert_eq!(reason(&of_set("two"), &map, &exported), Some(Reason::Taken(Owner::ApplySet("one".into()))));
}

#[test]
fn bound_storage_goes_only_where_its_removal_is_the_point() {
    let [bound, pending] = ["Bound", "Pending"].map(|phase| live(json!({"status": {"phase": phase}})));
    for kind in ["PersistentVolumeClaim", "PersistentVolume"] {
        assert_eq!(verdicts(&id("v1", kind, "a"), &bound), "-K--KK-");
        assert_eq!(verdicts(&id("v1", kind, "a"), &pending), "-------");
    }
    let spec = json!({"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}, "volumeClaimTemplates": [{}]});
    assert_eq!(verdicts(&id("apps/v1", "StatefulSet", "a"), &live(json!({"spec": spec}))), "----KK-");
}

#[test]
fn the_callers_facts_keep_the_objects_that_they_name_and_no_others() {
    let ([a, b], unmarked) = (["a", "b"].map(|name| id("v1", "Secret", name)), json!({}));
    let undo = gate(Occasion::Undo).only_created(set(&b));
    assert_eq!([&a, &b].map(|id| reason(&undo, id, &unmarked)), [Some(Reason::NotCreated), None]);

    let confined = Gate { is_confined: true, ..gate(Occasion::Prune) };
    let verdicts = [&id("v1", "Namespace", "a"), &a].map(|id| reason(&confined, id, &unmarked));
    assert_eq!(verdicts, [Some(Reason::ClusterScoped), None]);
}

#[test]
fn a_callers_rules_come_before_and_after_the_marks_and_keep_all_once_they_are_lost() {
    let (map, marked) = (id("v1", "ConfigMap", "a"), annotated("helm.sh/resource-policy", "keep"));
    let own = || Some(Reason::Other("it is ours".into()));
    let protecting = gate(Occasion::Prune).protecting(move |_| own());
    assert_eq!(reason(&protecting, &map, &json!({})), own());
    assert!(matches!(reason(&protecting, &map, &marked), Some(Reason::Marked(_))));
    assert_eq!(reason(&gate(Occasion::Prune).recognising(move |_| own()), &map, &marked), own());

    let stored = |gate: Gate| serde_json::from_value::<Gate>(json!(gate)).unwrap();
    assert_eq!(reason(&stored(gate(Occasion::Prune)), &map, &json!({})), None);
    let lost = stored(gate(Occasion::Prune).protecting(|_| None));
    assert!(matches!(reason(&lost, &map, &json!({})), Some(Reason::Unknown(_))));
}

#[test]
fn what_is_being_deleted_is_past_keeping() {
    let mut object = annotated("helm.sh/resource-policy", "keep");
    object["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    assert_eq!(verdicts(&id("v1", "ConfigMap", "a"), &object), "-------");
}

#[test]
fn what_cannot_be_read_goes_only_where_that_was_asked_for_and_never_if_it_may_hold_data() {
    let kept = |kind| OCCASIONS.map(|it| gate(it).judge(&id("v1", kind, "a"), None, &Value::Null).is_some());
    assert_eq!(kept("ConfigMap"), [true, true, false, true, true, false, false]);
    assert_eq!([kept("Namespace"), kept("PersistentVolumeClaim")], [[true; 7]; 2]);
}

#[test]
fn every_way_in_which_a_pod_refers_to_a_secret_or_config_map_keeps_it() {
    let container = json!({
        "env": [{"valueFrom": {"secretKeyRef": {"name": "s1"}}}, {"valueFrom": {"configMapKeyRef": {"name": "c1"}}}],
        "envFrom": [{"secretRef": {"name": "s2"}}, {"configMapRef": {"name": "c2"}}],
    });
    let projected = json!({"sources": [{"secret": {"name": "s4"}}, {"configMap": {"name": "c4"}}]});
    let volumes = json!([{"secret": {"secretName": "s3"}}, {"configMap": {"name": "c3"}}, {"projected": projected}]);
    let spec = json!({"initContainers": [container], "volumes": volumes, "imagePullSecrets": [{"name": "s5"}]});
    let (mut gate, user) = (gate(Occasion::Prune), id("apps/v1", "StatefulSet", "db"));
    gate.references.add(&user, &json!({"spec": {"template": {"spec": spec}}}));

    let is_kept = |kind, name| reason(&gate, &id("v1", kind, name), &json!({})) == Some(Reason::UsedBy(user.clone()));
    assert!(["s1", "s2", "s3", "s4", "s5"].into_iter().all(|name| is_kept("Secret", name)));
    assert!(["c1", "c2", "c3", "c4"].into_iter().all(|name| is_kept("ConfigMap", name)));
    assert!(!is_kept("ConfigMap", "s1") && !is_kept("Secret", "other"));
}

/// Its UID is its name.
fn occupant(kind: &str, name: &str, owners: &[&str]) -> Occupant {
    let owners: Vec<_> = owners.iter().map(|uid| json!({"uid": uid})).collect();
    Occupant { id: id("v1", kind, name), metadata: json!({"uid": name, "ownerReferences": owners}) }
}

fn held(gate: &Gate, objects: Vec<Occupant>, owners: Vec<Occupant>) -> Option<String> {
    let reason = holds_others(gate, &id("v1", "Namespace", "shop"), &Contents { objects, owners });
    reason.map(|reason| reason.to_string().replace("it still holds ", ""))
}

#[test]
fn a_namespace_goes_only_if_all_that_it_holds_is_going() {
    let going =
        gate(Occasion::Prune).going([&id("v1", "App", "app"), &id("v1", "Service", "web")].into_iter().collect());
    let usual = || {
        vec![
            occupant("ServiceAccount", "default", &[]),
            occupant("ConfigMap", "kube-root-ca.crt", &[]),
            occupant("Endpoints", "web", &[]),
            occupant("Pod", "grandchild", &["child"]),
            occupant("Set", "child", &["app"]),
            occupant("App", "app", &[]),
            occupant("Pod", "garbage", &["gone"]),
        ]
    };
    let with = |extra: Vec<Occupant>| usual().into_iter().chain(extra).collect::<Vec<_>>();
    assert_eq!(held(&going, usual(), vec![]), None);
    assert_eq!(held(&gate(Occasion::Prune), usual(), vec![]).unwrap(), "app/app");
    assert_eq!(held(&going, with(vec![occupant("Secret", "theirs", &[])]), vec![]).unwrap(), "secret/theirs");

    assert_eq!(held(&going, with(vec![occupant("Endpoints", "manual", &[])]), vec![]).unwrap(), "endpoints/manual");

    let shared = || vec![occupant("Secret", "shared", &["app", "far"])];
    assert_eq!(held(&going, with(shared()), vec![occupant("Node", "far", &[])]).unwrap(), "secret/shared");
    let circle = vec![occupant("Pod", "a", &["b"]), occupant("Pod", "b", &["a"])];
    assert_eq!(held(&going, with(circle), vec![]).unwrap(), "pod/a");

    let mut orphaning = occupant("App", "old", &[]);
    orphaning.metadata["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    orphaning.metadata["finalizers"] = json!(["orphan"]);
    assert_eq!(held(&going, vec![orphaning, occupant("Pod", "orphan", &["old"])], vec![]).unwrap(), "pod/orphan");
}

#[test]
fn an_object_that_a_dry_run_did_not_create_keeps_its_namespace() {
    let map = id("v1", "ConfigMap", "a");
    let gate = gate(Occasion::Upgrade).staying(vec![map.clone()]);
    assert_eq!(holds_what_stays(&gate, |id| id.namespace() == Some("shop")), Some(Reason::Holds(map)));
    assert_eq!(holds_what_stays(&gate, |id| id.namespace() == Some("blog")), None);
}

#[test]
fn the_command_that_deletes_an_object_keeps_its_name_one_word() {
    let role = ObjectId::new("rbac.authorization.k8s.io/v1", "Role", Some("shop"), "a b;$(c)");
    assert_eq!(role.delete_command(), "kubectl delete 'role.rbac.authorization.k8s.io/a b;$(c)' -n shop");
    assert_eq!(id("v1", "Namespace", "shop").delete_command(), "kubectl delete namespace/shop");
}
