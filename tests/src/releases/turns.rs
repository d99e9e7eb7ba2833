//! Helm and rk take turns on one release. `RK_TURNS_CHART` names another chart to do it with, which must take
//! `commonLabels`. One with cluster-wide objects needs `--test-threads=1`, since the tests share a server.

use xtask::programs::{HELM, HELM_3, Program};

use super::*;

fn take_turns(helm: Program, flags: &str, first: usize) {
    let sandbox = Sandbox::new();
    sandbox.program("other", &format!("#!/bin/sh\nexec '{}' \"$@\"\n", helm.path().unwrap().display()));
    write_shop(&sandbox);
    let chart = std::env::var("RK_TURNS_CHART").unwrap_or_else(|_| "shop --set migrate=true".into());
    let tools = ["rk chart", "other"];
    let steps = [
        (format!("install web {chart} --set commonLabels.turn=a,extra=first {flags}"), "a"),
        (format!("upgrade web {chart} --reuse-values --set commonLabels.turn=b,extra=second"), "b"),
        (format!("upgrade web {chart} --set commonLabels.turn=c"), "c"),
        ("rollback web 1".into(), "a"),
        ("rollback web 2".into(), "b"),
    ];
    let live = |manifest: &str| {
        let found = sandbox.kubectl("get --ignore-not-found -o json -f -").stdin(manifest).succeeds();
        if found.stdout.is_empty() { Vec::new() } else { items(&found.json()["items"]).to_vec() }
    };

    let mut manifests = Vec::<String>::new();
    for (turn, (step, label)) in steps.iter().enumerate() {
        with_kubelet(&sandbox, || sandbox.sh(&format!("{} {step}", tools[(turn + first) % 2])).succeeds());
        let read = |what: &str| tools.map(|tool| sandbox.sh(&format!("{tool} {what}")).succeeds().stdout);
        let [manifest, theirs] = read("get manifest web");
        assert_eq!(manifest, theirs, "after {step}");
        let [ours, theirs] = read("get values web -o json");
        assert_eq!(ours, theirs, "after {step}");
        // Helm 3 merges nulls otherwise, so Helm 4 is the reference for this.
        let all = "get values web --all";
        sandbox.rk(format!("chart {all}")).succeeds().stdout_is(&sandbox.helm(all).succeeds().stdout);
        assert_eq!(statuses(&sandbox, "web"), [vec!["superseded"; turn], vec!["deployed"]].concat());

        let objects = live(&manifest);
        assert_eq!(objects.len(), manifest.lines().filter(|line| line.starts_with("kind: ")).count(), "after {step}");
        let labels: Vec<_> =
            objects.iter().filter_map(|object| object["metadata"]["labels"]["turn"].as_str()).collect();
        assert!(!labels.is_empty() && labels.iter().all(|own| own == label), "{labels:?} after {step}");
        let uids: Vec<_> = objects.iter().map(|object| &object["metadata"]["uid"]).collect();
        let earlier = manifests.last().map(|earlier| live(earlier)).unwrap_or_default();
        assert!(earlier.iter().all(|object| uids.contains(&&object["metadata"]["uid"])), "an orphan after {step}");
        let mut managers = objects.iter().flat_map(|object| items(&object["metadata"]["managedFields"]));
        assert!(managers.all(|entry| entry["manager"] == "helm"), "after {step}");
        manifests.push(manifest);
    }
    with_kubelet(&sandbox, || sandbox.sh(&format!("{} uninstall web", tools[(steps.len() + first) % 2])).succeeds());
    // No controller lifts the finalizer of a claim.
    assert!(manifests.iter().flat_map(|it| live(it)).all(|object| object["metadata"]["deletionTimestamp"].is_string()));
    assert_eq!([statuses(&sandbox, "web"), names(&sandbox, LEASES)].concat(), [""; 0]);
}

#[test]
fn server_side_from_rk() {
    take_turns(HELM, "", 0);
}

#[test]
fn server_side_from_helm() {
    take_turns(HELM, "", 1);
}

#[test]
fn client_side_from_rk() {
    take_turns(HELM, "--server-side=false", 0);
}

#[test]
fn client_side_from_helm() {
    take_turns(HELM, "--server-side=false", 1);
}

#[test]
fn with_helm_3_from_rk() {
    take_turns(HELM_3, "", 0);
}

#[test]
fn with_helm_3_from_helm() {
    take_turns(HELM_3, "", 1);
}
