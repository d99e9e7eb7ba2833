//! `Readiness::of`, kind by kind.

use rk_apply::Readiness;

/// Each line is a verdict, a part of its reason, and the object's fields in YAML.
#[track_caller]
fn check(api_version: &str, kind: &str, table: &str) {
    for row in table.lines().map(str::trim).filter(|row| !row.is_empty()) {
        let [verdict, reason, fields] = row.splitn(3, '|').map(str::trim).collect::<Vec<_>>()[..] else {
            panic!("not a row: {row}");
        };
        let text = format!("--- # object\n{{apiVersion: {api_version}, kind: {kind}, {fields}}}");
        let actual = Readiness::of(&rk_yaml::read_value(&text).unwrap());
        let holds = match (verdict, &actual) {
            ("ready", Readiness::Ready) => true,
            ("not yet", Readiness::Progressing(why)) | ("failed", Readiness::Failed(why)) => why.contains(reason),
            _ => false,
        };
        assert!(holds, "{kind} is {actual:?}, and not: {row}");
    }
}

#[test]
fn custom_resources() {
    let table = "
        not yet | reported | spec: {}
        ready   |          | status: [not, a, map]
        not yet | deleted  | metadata: {deletionTimestamp: now}
        not yet | not seen | metadata: {generation: 2}, status: {observedGeneration: 1}
        ready   |          | metadata: {generation: 1}, status: {observedGeneration: 2}
        ready   |          | status: {conditions: [{type: Ready, status: 'True'}]}
        not yet | A: b     | status: {conditions: [{type: Ready, status: 'False', reason: A, message: b}]}
        not yet | Unknown  | status: {conditions: [{type: Ready, status: Unknown}]}
        not yet | busy     | status: {conditions: [{type: Reconciling, status: 'True', message: busy}]}
        failed  | stuck    | status: {conditions: [{type: Stalled, status: 'True', message: stuck}]}
        not yet | not seen | metadata: *second, status: {conditions: [{type: Ready, status: 'True', *of_first}]}
        not yet | not seen | metadata: *second, status: {conditions: [{type: Stalled, status: 'True', *of_first}]}";
    let table = table.replace("*second", "{generation: 2}").replace("*of_first", "observedGeneration: 1");
    check("example.org/v1", "Deployment", &table);
}

/// Each of `rows` is as for `check`, with `NAME=STATUS` for a condition.
fn check_conventions(kind: &str, rows: &[(&str, &str, &str)]) {
    for (verdict, conditions, fields) in rows {
        let condition =
            |text: &str| text.split_once('=').map(|(name, rest)| format!("{{type: {name}, status: {rest}}}"));
        let conditions = Vec::from_iter(conditions.split(';').filter_map(condition)).join(", ");
        let conditions = if conditions.is_empty() { conditions } else { format!("conditions: [{conditions}], ") };
        check("example.org/v1", kind, &format!("{verdict} | | status: {{{conditions}{fields}}}"));
    }
}

#[test]
fn conditions_count_by_their_names() {
    let rows = [
        ("not yet", "Available='False'", ""),
        ("not yet", "Ready='True';Synced='False'", ""),
        ("not yet", "Ready='True';Degraded='True'", ""),
        ("not yet", "RemoteSynced=false", ""),
        ("not yet", "NotReady='True'", ""),
        ("not yet", "Available='True';Progressing='True', reason: Reconciling", ""),
        ("ready", "Available='True';Progressing='True', reason: NewReplicaSetAvailable", ""),
        ("ready", "Available='True';Degraded='False';Paused='False';Active='False'", ""),
        ("ready", "Ready='True';BackupAvailable='False'", ""),
        ("ready", "Ready='False';Ready='True'", ""),
        ("not yet", "", "parents: [{conditions: [{type: Accepted, status: 'False'}]}]"),
        ("ready", "", "parents: [{conditions: [{type: Accepted, status: 'True'}]}]"),
    ];
    check_conventions("Widget", &rows);
}

#[test]
fn phases_flags_and_counts_count_by_their_names() {
    let rows = [
        ("not yet", "Ready='True'", "phase: Provisioning"),
        ("not yet", "", "health: {status: Degraded}"),
        ("not yet", "", "clusterState: UpdateFailed"),
        ("not yet", "", "ready: false"),
        ("not yet", "", "replicas: 3, readyReplicas: 2"),
        ("ready", "", "phase: Running, lastBackupStatus: Failed"),
        ("ready", "", "phase: Hibernated"),
    ];
    check_conventions("Widget", &rows);
    check_conventions("TestRun", &[("not yet", "", "phase: Running"), ("ready", "", "phase: Succeeded")]);
}

#[test]
fn the_table_knows_what_the_conventions_cannot() {
    check("networking.istio.io/v1", "VirtualService", "ready | | spec: {}");
    let table = "
        not yet | Running | status: {phase: Running}
        failed  | Error   | status: {phase: Error}";
    check("argoproj.io/v1alpha1", "Workflow", table);
}

#[test]
fn a_crd_tells_whether_a_status_will_come_and_what_in_it_matters() {
    let is_ready = |version: &str, status: &str| {
        let crd = rk_yaml::read_value(&format!("spec: {{versions: [{{name: v1, {version}}}]}}")).unwrap();
        let object =
            rk_yaml::read_value(&format!("apiVersion: example.org/v1\nkind: Widget\nstatus: {status}")).unwrap();
        Readiness::defined_by(&object, &crd) == Readiness::Ready
    };
    let declaring =
        |field| format!("schema: {{openAPIV3Schema: {{properties: {{status: {{properties: {{{field}: {{}}}}}}}}}}}}");
    assert!(is_ready("", "null") && is_ready(&declaring("addresses"), "null"));
    assert!(!is_ready(&declaring("conditions"), "null"));
    let column = "additionalPrinterColumns: [{name: Ready, jsonPath: .status.members}]";
    assert_eq!(
        ["{id: 1}", "{members: 2/3}", "{members: 3/3}"].map(|status| is_ready(column, status)),
        [false, false, true]
    );
}

#[test]
fn deployments() {
    let table = "
        not yet | 0 of 1 Pods are created | spec: {}
        not yet | 0 of 1 Pods are updated | status: {replicas: 1}
        not yet | 0 of 1 Pods are ready   | status: {replicas: 1, updatedReplicas: 1}
        not yet | 1 old Pods              | status: {replicas: 2, *up}
        not yet | not available           | status: {replicas: 1, *up}
        ready   |                         | status: {replicas: 1, *up, conditions: [*available]}
        not yet | new ReplicaSet | spec: {progressDeadlineSeconds: 9}, status: {replicas: 1, *up, conditions: [*available]}
        not yet | quota          | status: {conditions: [{type: ReplicaFailure, status: 'True', message: quota}]}
        failed  | Deadline       | status: {conditions: [*overdue]}
        not yet | not seen       | metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [*overdue]}";
    let table = table
        .replace("*up", "updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1")
        .replace("*available", "{type: Available, status: 'True'}")
        .replace("*overdue", "{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}");
    check("apps/v1", "Deployment", &table);
}

#[test]
fn stateful_sets() {
    let table = "
        not yet | created   | spec: {updateStrategy: {type: OnDelete}}
        ready   |           | spec: {updateStrategy: {type: OnDelete}}, status: {*up}
        not yet | ready     | status: {replicas: 1}
        not yet | under way | status: {*up, currentReplicas: 1, currentRevision: a, updateRevision: b}
        ready   |           | status: {*up, currentReplicas: 1, currentRevision: b, updateRevision: b}
        not yet | updated   | spec: {updateStrategy: {rollingUpdate: {partition: 0}}}, status: {*up}
        ready   |           | spec: {updateStrategy: {rollingUpdate: {partition: 1}}}, status: {*up}";
    check("apps/v1", "StatefulSet", &table.replace("*up", "replicas: 1, readyReplicas: 1"));
}

#[test]
fn daemon_sets_and_replica_sets() {
    let table = "
        not yet | not seen | status: {desiredNumberScheduled: 0}
        ready   |          | status: {observedGeneration: 1, desiredNumberScheduled: 0}
        not yet | updated  | status: {observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1}";
    check("apps/v1", "DaemonSet", table);
    let table = "
        not yet | available | status: {replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1}
        ready   |           | status: {replicas: 1, fullyLabeledReplicas: 1, readyReplicas: 1, availableReplicas: 1}";
    check("apps/v1", "ReplicaSet", table);
}

#[test]
fn a_job_must_complete() {
    let table = "
        not yet | 1 Pods active | status: {active: 1, startTime: '2026-01-01T00:00:00Z'}
        not yet | cannot be read | status: {active: many}
        ready   |               | status: {conditions: [{type: Complete, status: 'True'}]}
        failed  | Backoff       | status: {conditions: [{type: Failed, status: 'True', reason: Backoff}]}
        failed  | Backoff       | status: {conditions: [{type: FailureTarget, status: 'True', reason: Backoff}]}
        ready   |               | spec: {suspend: true}
        not yet | not complete  | spec: {suspend: false}, status: {conditions: [{type: Suspended, status: 'True'}]}";
    check("batch/v1", "Job", table);
}

#[test]
fn a_pod_must_not_have_failed() {
    let table = "
        not yet | pending   | status: {}
        not yet | not ready | status: {phase: Running}
        ready   |           | status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
        ready   |           | status: {phase: Succeeded}
        failed  | code 3    | status: {phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 3}}}]}
        failed  | CrashLoop | status: {containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}
        not yet | CrashLoop | status: {initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}
        not yet | ErrImage  | status: {initContainerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]}
        not yet | no nodes  | status: {conditions: [{type: PodScheduled, status: 'False', message: no nodes}]}";
    check("v1", "Pod", table);
}

#[test]
fn claims_services_and_definitions() {
    check("v1", "PersistentVolumeClaim", "not yet | not bound | status: {} \n ready | | status: {phase: Bound}");
    let table = "
        not yet | cluster IP | spec: {type: LoadBalancer}
        ready   |            | spec: {type: LoadBalancer, clusterIP: 10.0.0.1}";
    check("v1", "Service", table);
    let table = "
        not yet | not established | status: {conditions: [{type: Established, status: 'False', reason: Installing}]}
        ready   |                 | status: {conditions: [{type: Established, status: 'True'}]}
        failed  | in use          | status: {conditions: [{type: NamesAccepted, status: 'False', message: in use}]}";
    check("apiextensions.k8s.io/v1", "CustomResourceDefinition", table);
}
