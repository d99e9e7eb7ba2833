//! A plan is data: it can be stored, it runs where it was made, and it deletes only what it showed.

use std::time::Duration;

use rk_apply::{Cluster, ErrorKind, Intent, Interrupt, ObjectId, Plan, Prune, Report, Strategy, Until};
use serde_json::json;

use super::{MAP, connect, request};
use crate::server_side::grant;
use crate::support::{Sandbox, User, plane_with_controllers};

fn maps(names: &[&str]) -> String {
    Vec::from_iter(names.iter().map(|name| MAP.replace("name: map", &format!("name: {name}")))).join("\n---\n")
}

fn outcomes(report: &Report) -> Vec<String> {
    report.entries().iter().map(|entry| format!("{} {}", entry.id().name(), entry.outcome())).collect()
}

async fn run(cluster: &Cluster, request: rk_apply::Request) -> Report {
    cluster.execute(cluster.plan(request).await.unwrap(), |_| ()).await.into_result().unwrap()
}

#[tokio::test]
async fn a_stored_plan_runs_through_a_new_connection_and_its_report_can_be_stored() {
    let sandbox = Sandbox::new();
    let kubeconfig = sandbox.kubeconfig(User::Admin);
    let service =
        |ports| format!("{{apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{ports: [{ports}]}}}}");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: s3cret}}";
    let in_set = |text: String| request(&text).prune(Prune::apply_set("shop", Some(sandbox.namespace())));
    let planning = connect(&kubeconfig).await;
    let _ = run(&planning, in_set(format!("{}\n---\n{MAP}", service("{name: a, port: 1}, {name: b, port: 2}")))).await;

    let plan = planning.plan(in_set(format!("{}\n---\n{secret}", service("{name: b, port: 2}")))).await.unwrap();
    let stored = serde_json::to_string(&plan).unwrap();
    let read: Plan = serde_json::from_str(&stored).unwrap();
    let shown = |plan: &Plan| {
        Vec::from_iter(plan.steps().iter().chain(plan.prune_steps()).map(|it| it.diff().unwrap().hunks()))
    };
    assert_eq!(shown(&read), shown(&plan));
    assert!(shown(&read)[0].contains("-  - name: a\n") && !shown(&read)[1].contains("s3cret"), "{:?}", shown(&read));

    let report = connect(&kubeconfig).await.execute(read, |_| ()).await;
    assert_eq!(outcomes(&report), ["web configured", "login created", "map pruned"]);
    assert_eq!(sandbox.get("service", "web")["spec"]["ports"].as_array().unwrap().len(), 1);
    let text = serde_json::to_string(&report).unwrap();
    assert!(!text.contains("s3cret") && !text.contains("czNjcmV0"), "{text}");
    let read: Report = serde_json::from_str(&text).unwrap();
    assert_eq!((outcomes(&read), read.entries()[1].place()), (outcomes(&report), report.entries()[1].place()));
    assert_eq!(Vec::from_iter(read.entries().iter().map(|it| it.may_have_created())), [false, true, false]);

    let waited = planning.wait(read.entries(), Until::Ready, Duration::ZERO, &Interrupt::new(), |_| ()).await;
    assert_eq!(waited.unwrap_err().kind(), ErrorKind::Input);

    let other = serde_json::from_str::<Plan>(&stored.replace("rk-apply ", "rk-apply 0.0.0-")).unwrap_err();
    assert!(other.to_string().contains("make it again"), "{other}");
}

#[tokio::test]
async fn a_plan_writes_nothing_on_another_cluster() {
    let staging = Sandbox::new();
    let production = Sandbox::named(plane_with_controllers(), staging.namespace());
    let plan = connect(&staging.kubeconfig(User::Admin)).await.plan(request(MAP)).await.unwrap();
    let report = connect(&production.kubeconfig(User::Admin)).await.execute(plan, |_| ()).await;
    assert_eq!(outcomes(&report), ["map skipped"]);
    assert!(report.into_result().unwrap_err().to_string().contains("made for another cluster"));
    assert!(staging.find("configmap", "map").is_none() && production.find("configmap", "map").is_none());
}

#[tokio::test]
async fn a_plan_prunes_no_object_that_it_could_not_list_or_showed_as_kept() {
    let sandbox = Sandbox::new();
    let admin = connect(&sandbox.kubeconfig(User::Admin)).await;
    let by_label = |text: &str| {
        let labelled = text.replace("metadata: {", "metadata: {labels: {app: shop}, ");
        let prune = Prune::labelled("app=shop".parse().unwrap(), &[("v1", "ConfigMap")]);
        request(&labelled).prune(prune.keeping_what_pods_use("app=user"))
    };
    let _ = run(&admin, by_label(&maps(&["a", "b"]))).await;

    grant(&sandbox, &["get"]);
    let limited = connect(&sandbox.kubeconfig(User::Limited)).await;
    let plan = limited.plan(by_label(&maps(&["a"]))).await.unwrap();
    assert_eq!(plan.prunes(), []);
    // By the time it runs, the list would work.
    let report = admin.execute(plan, |_| ()).await;
    assert_eq!((outcomes(&report), report.errors()[0].status()), (vec!["a unchanged".to_owned()], Some(403)));

    let pod = json!({"metadata": {"labels": {"app": "user"}}, "spec": {"volumes": [{"name": "b", "configMap": {"name": "b"}}],
        "containers": [{"name": "main", "image": "none"}]}});
    let user = json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "user", "labels": {"app": "user"}},
        "spec": {"selector": {"matchLabels": {"app": "user"}}, "template": pod}});
    sandbox.kubectl("create -f -").stdin(user.to_string()).succeeds();
    let plan = admin.plan(by_label(&maps(&["a"]))).await.unwrap();
    assert!(plan.prunes().is_empty() && plan.prune_steps()[0].kept().is_some());
    sandbox.kubectl("delete statefulset user").succeeds();
    assert_eq!(admin.execute(plan, |_| ()).await.kept().len(), 1);
    assert_eq!(outcomes(&run(&admin, by_label(&maps(&["a"]))).await), ["a unchanged", "b pruned"]);
}

#[tokio::test]
async fn a_plan_recreates_no_object_that_appeared_after_it_was_made() {
    let sandbox = Sandbox::new();
    let cluster = connect(&sandbox.kubeconfig(User::Admin)).await;
    let frozen = |word| MAP.replace("}}", &format!("}}, immutable: true, data: {{word: {word}}}}}"));
    let plan = cluster.plan(request(&frozen("ours")).strategy(Strategy::last_applied().recreate(true))).await.unwrap();
    assert!(plan.steps()[0].intent() == Intent::Create && !plan.steps()[0].may_recreate());
    sandbox.kubectl("create -f -").stdin(frozen("theirs")).succeeds();
    let error = cluster.execute(plan, |_| ()).await.into_result().unwrap_err();
    assert!(error.hints().iter().any(|hint| hint.to_string().contains("appeared after the plan")), "{error:?}");
    assert_eq!(sandbox.get("configmap", "map")["data"]["word"], "theirs");
}

#[tokio::test]
async fn a_prune_from_a_list_deletes_what_left_it_and_writes_no_label() {
    let sandbox = Sandbox::new();
    let cluster = connect(&sandbox.kubeconfig(User::Admin)).await;
    let first = run(&cluster, request(&maps(&["a", "b", "c", "d"])).prune(Prune::listed([]))).await;
    sandbox.kubectl("create configmap stranger --from-literal=whose=theirs").succeeds();
    sandbox.kubectl("annotate configmap c helm.sh/resource-policy=keep").succeeds();
    sandbox.kubectl("delete configmap d").succeeds();

    let unserved = ObjectId::new("absent.test/v1", "Thing", Some(sandbox.namespace()), "a");
    // As after a write that failed on someone else's object.
    let stranger = ObjectId::new("v1", "ConfigMap", Some(sandbox.namespace()), "stranger");
    let inventory = first.inventory().unwrap().into_iter().chain([unserved, stranger]);
    let plan = cluster.plan(request(&maps(&["a"])).prune(Prune::listed(inventory))).await.unwrap();
    let names = |ids: Vec<ObjectId>| Vec::from_iter(ids.iter().map(|id| id.name().to_owned())).concat();
    assert_eq!([names(plan.prunes()), names(plan.inventory())], ["b", "abcstrangerda"]);
    let report = cluster.execute(plan, |_| ()).await;
    assert_eq!(outcomes(&report), ["a unchanged", "b pruned"]);
    assert_eq!(names(report.inventory().unwrap()), "ac");
    assert_eq!(
        Vec::from_iter(sandbox.list("configmap").iter().map(|it| it["metadata"]["name"].clone())),
        ["a", "c", "stranger"]
    );
    assert!(sandbox.get("configmap", "a")["metadata"]["labels"].is_null());
}

#[tokio::test]
async fn a_wait_needs_no_plan() {
    let sandbox = Sandbox::new();
    let cluster = connect(&sandbox.kubeconfig(User::Admin)).await;
    sandbox.kubectl("create job once --image none").succeeds();
    let job = |name| [ObjectId::new("batch/v1", "Job", Some(sandbox.namespace()), name)];
    let wait =
        async |name, timeout| cluster.wait_for(&job(name), Until::Running, timeout, &Interrupt::new(), |_| ()).await;
    let (short, long) = (Duration::from_millis(50), Duration::from_secs(60));
    assert_eq!(wait("absent", long).await.unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(wait("once", short).await.unwrap_err().kind(), ErrorKind::Timeout);

    let start = async {
        tokio::time::sleep(short).await;
        let status = json!({"status": {"startTime": "2026-01-01T00:00:00Z", "active": 1}}).to_string();
        sandbox.kubectl(["patch", "job", "once", "--subresource=status", "--type=merge", "-p", &status]).succeeds();
    };
    tokio::join!(wait("once", long), start).0.unwrap();
}
