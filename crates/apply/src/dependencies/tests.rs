use super::*;
use crate::Manifests;
use crate::plan::Open;

/// Each line is `KIND NAME ANNOTATIONS`, with `w` for a wave and `d` for a dependency. Objects are in the namespace `n`.
fn steps(lines: &[&str]) -> Vec<Step> {
    let document = |line: &&str| {
        let [kind, name, annotations] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let annotations = annotations.replace("w:", &format!("{WAVE}:")).replace("d:", &format!("{DEPENDS_ON}:"));
        format!(
            "--- # object\n{{apiVersion: v1, kind: {kind}, metadata: {{name: '{name}', annotations: {annotations}}}}}\n"
        )
    };
    let manifests = Manifests::parse("all.yaml", String::from_iter(lines.iter().map(document)).as_bytes()).unwrap();
    let step = |manifest: &crate::Manifest| {
        let namespace = (manifest.kind() != "Namespace").then_some("n");
        Step::open(&ObjectId::new("v1", manifest.kind(), namespace, manifest.name().unwrap()), manifest, Open::Spared)
    };
    manifests.iter().map(step).collect()
}

/// The rounds of writes, if every step becomes ready but those in `failing`.
fn rounds(lines: &[&str], failing: &[usize]) -> Vec<Vec<usize>> {
    let graph = Graph::of(&steps(lines), in_manifest).unwrap();
    let mut stages = vec![Stage::Unwritten; graph.len()];
    let round = || {
        let free = graph.advance(&mut stages);
        free.iter().for_each(|at| stages[*at] = if failing.contains(at) { Stage::Failed } else { Stage::Ready });
        (!free.is_empty()).then_some(free)
    };
    std::iter::from_fn(round).collect()
}

#[test]
fn without_annotations_there_is_no_graph() {
    assert!(Graph::of(&steps(&["Pod a {helm.sh/hook-weight: '1'}"]), in_manifest).is_none());
}

#[test]
fn waves_go_in_order_and_take_their_namespace_along() {
    let lines = ["Pod a {}", "Pod b {w: '-1'}", "Namespace n {w: '5'}", "Pod c {w: x, helm.sh/hook-weight: '2'}"];
    assert_eq!(rounds(&lines, &[]), [vec![1, 2], vec![0], vec![3]]);
    assert_eq!(rounds(&lines, &[1]), [vec![1, 2]]);
    assert_eq!(Graph::of(&steps(&lines), in_manifest).unwrap().warnings[0].place().unwrap().line(), 8);
}

#[test]
fn a_failure_holds_back_only_what_depends_on_it() {
    let lines = [
        "Pod a {d: /namespaces/n/Pod/b}",
        "Pod b {d: '/namespaces/n/Pod/c, apps/namespaces/n/Deployment/outside'}",
        "Pod c {}",
        "Pod d {d: /namespaces/n/Pod/e}",
        "Pod e {}",
    ];
    assert_eq!(rounds(&lines, &[]), [vec![2, 4], vec![1, 3], vec![0]]);
    assert_eq!(rounds(&lines, &[2]), [vec![2, 4], vec![3]]);
    let graph = Graph::of(&steps(&lines), in_manifest).unwrap();
    assert_eq!(graph.depths()[..5], [2, 1, 0, 1, 0]);
    assert_eq!(graph.outsiders[0].id.to_string(), "deployment.apps/outside");
}

#[test]
fn a_circle_or_a_bad_reference_has_its_lines() {
    let lines = |lines: &[&str]| {
        let error = Graph::of(&steps(lines), in_manifest).unwrap().check().unwrap_err();
        let places = error.place().into_iter().chain(error.details().iter().filter_map(Diagnostic::place));
        places.map(Place::line).collect::<Vec<_>>()
    };
    assert_eq!(lines(&["Pod a {}", "Pod b {d: Pod/a}"]), [4]);
    assert_eq!(lines(&["Pod a {d: /namespaces/n/Pod/a}"]), [2]);
    assert_eq!(lines(&["Pod a {d: /namespaces/n/Pod/b}", "Pod b {w: '1'}"]), [2, 4]);
    assert_eq!(lines(&["Pod a {}", "Namespace n {d: /namespaces/n/Pod/a}"]), [2, 4]);
}
