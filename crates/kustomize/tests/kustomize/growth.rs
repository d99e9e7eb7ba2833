//! Ten times the objects take about ten times as long, however the steps select them.

use std::time::Duration;

use rk_kustomize::Build;

use crate::folder_with;

/// What this thread has had of a CPU, which other tests do not change.
fn cpu_time() -> Duration {
    // The kernel brings the figure up to date when the thread sleeps.
    std::thread::sleep(Duration::from_millis(1));
    let figures = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    Duration::from_nanos(figures.split(' ').next().unwrap().parse().unwrap())
}

/// `object` and `step` are repeated, with a number for each `#`. Each repetition must leave `mark` in the output.
fn assert_linear(object: &str, head: &str, step: &str, mark: &str) {
    let time = |count: usize| {
        let repeated = |text: &str| (0..count).map(|at| text.replace('#', &at.to_string())).collect::<String>();
        let kustomization = format!("resources: [a.yaml]\n{head}\n{}", repeated(step));
        let folder = folder_with(&[("kustomization.yaml", &kustomization), ("a.yaml", &repeated(object))]);
        let start = cpu_time();
        let built = Build::new().run(folder.path()).unwrap();
        let taken = cpu_time() - start;
        assert_eq!(built.to_yaml().matches(mark).count(), count, "{step}");
        taken
    };
    // A shared core only ever adds time, so one good try is enough.
    let mut ratios = (0..3).map(|_| time(2000).div_duration_f64(time(200)));
    assert!(ratios.any(|ratio| ratio < 20.0), "{head}\n{step}");
}

const MAP: &str =
    "---\n{apiVersion: v1, kind: Kind#, metadata: {name: map#.example, namespace: n#, labels: {app: a#}}}\n";

#[test]
fn many_patches() {
    let step = |target| format!("- {{target: {{{target}}}, patch: '- {{op: add, path: /hit, value: 1}}'}}\n");
    for target in ["name: map#.example", "namespace: n#", "labelSelector: app=a#"] {
        assert_linear(MAP, "patches:", &step(target), "hit: 1");
    }
    assert_linear(MAP, "buildMetadata: [originAnnotations]\npatches:", &step("kind: Kind#"), "hit: 1");
}

#[test]
fn many_replacements() {
    let step = "- {source: {kind: Kind#}, targets: [{select: {namespace: n#}, fieldPaths: [metadata.labels.app]}]}\n";
    assert_linear(MAP, "replacements:", step, "app: map");
}

#[test]
fn many_references_to_one_name() {
    let objects = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: n#}}\n---\n\
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b#}, \
        subjects: [{kind: ServiceAccount, name: app, namespace: n#}]}\n";
    assert_linear(objects, "namePrefix: x-", "", "- kind: ServiceAccount\n  name: x-app\n");
}
