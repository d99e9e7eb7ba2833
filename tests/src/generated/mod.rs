//! A sample of the objects that `rk_merge`'s properties are checked on, held against the real server's merge.

mod history;

use std::collections::BTreeMap;

use rk_generator::{Generator, Style, Subject};
use serde_json::{Value, json};

use crate::ownership::judge::Tally;
use crate::support::api::items;
use crate::support::{Sandbox, number_from};
use history::History;

const HISTORIES: u64 = 24;
const STEPS_PER_HISTORY: usize = 40;

/// What the server has accepted, and rk has predicted.
#[derive(Debug, Default)]
struct Accepted {
    situations: BTreeMap<&'static str, u64>,
    applies: Tally,
}

/// `RK_MERGE_HISTORIES` sets the length of the run, and `RK_MERGE_SEED` the seed of its first history.
#[test]
fn generated_writes_go_as_predicted() {
    let (first, count) = (number_from("RK_MERGE_SEED", 0), number_from("RK_MERGE_HISTORIES", HISTORIES));
    let sandbox = Sandbox::new();
    let seeds = rk_yaml::read_value(include_str!("seeds.yaml")).unwrap();
    let builtins = &items(&seeds)[1..];

    let (mut accepted, mut faults) = (Accepted::default(), Vec::new());
    for seed in first..first + count {
        let mut generator = Generator::new(seed);
        let (subject, mut manifest) = match builtins.get((seed % HISTORIES) as usize) {
            Some(object) => {
                let kind = rk_schemas::builtin(text(&object["apiVersion"]), text(&object["kind"])).unwrap();
                (Subject::builtin(kind), object.clone())
            }
            None => custom(&sandbox, seed, &mut generator),
        };
        manifest["metadata"]["name"] = format!("seed-{seed}").into();
        let mut history = History::begin(&sandbox, &subject, generator, manifest);
        if let Err(fault) = (0..STEPS_PER_HISTORY).try_for_each(|_| history.step(&mut accepted)) {
            faults.push(format!("RK_MERGE_SEED={seed} RK_MERGE_HISTORIES=1: {fault}"));
        }
    }

    println!("{accepted:?}");
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    if count >= HISTORIES {
        let Accepted { situations, applies } = &accepted;
        let times = |situation| situations.get(situation).copied().unwrap_or_default();
        assert!(times("a patch") > times("a refused patch"), "most patches are invalid: {accepted:?}");
        for situation in ["$retainKeys", "$setElementOrder", "a list sent whole", "a null", "a hand-over", "an undo"] {
            assert!(times(situation) >= 2, "too few accepted writes have {situation}: {accepted:?}");
        }
        assert!(applies.conflicts >= 10 && applies.merges_compared >= 100, "the applies are too tame: {accepted:?}");
    }
}

/// Defines a kind with a random schema, and finds an object of it that the server takes.
fn custom(sandbox: &Sandbox, seed: u64, generator: &mut Generator) -> (Subject, Value) {
    let group = format!("{}.example.org", sandbox.namespace());
    let subject = Subject::custom(&group, seed);
    let plural = subject.kind.to_lowercase() + "s";
    let subresources =
        if subject.schema.has_status_subresource() == Some(true) { json!({"status": {}}) } else { json!({}) };
    let schema = json!({"openAPIV3Schema": subject.crd_schema});
    sandbox.define(&json!({
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": subject.kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "subresources": subresources, "schema": schema}],
        },
    }));
    let dry_run = sandbox.collection(&format!("{plural}.{group}")) + "?dryRun=All";
    let mut candidates = std::iter::repeat_with(|| generator.object(&subject, Style::PLAIN)).take(100);
    let valid = candidates.find(|object| sandbox.api().post(&dry_run, object).unwrap().status == 201);
    (subject.clone(), valid.expect("one of a hundred objects is valid"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
