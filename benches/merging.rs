//! Patches and ownership.

use criterion::{BenchmarkId, Criterion};
use rk_merge::{FieldSet, ServerSide, ThreeWay, Verdict};
use rk_schemas::Schema;

use crate::deployment;

fn schema() -> Schema {
    rk_schemas::builtin("apps/v1", "Deployment").expect("a built-in kind").schema()
}

pub(crate) fn three_way(criterion: &mut Criterion, size: usize) {
    let (schema, previous, desired) = (schema(), deployment(size, 1), deployment(size, 2));
    let live = previous.clone();
    let merge = ThreeWay::new(&schema, &desired).previous(&previous);
    let patch = merge.patch_for(&live).expect("a patch");
    assert_eq!(patch.apply_to(&schema, &live).expect("a result"), desired);

    let mut group = criterion.benchmark_group("merge");
    group.bench_function(BenchmarkId::new("patch", size), |bench| bench.iter(|| merge.patch_for(&live)));
    group.bench_function(BenchmarkId::new("apply", size), |bench| bench.iter(|| patch.apply_to(&schema, &live)));
}

pub(crate) fn field_sets(criterion: &mut Criterion, size: usize) {
    let (schema, first, second) = (schema(), deployment(size, 1), deployment(size, 2));
    let [ours, theirs] = [&first, &second].map(|it| FieldSet::claimed_by(&schema, it).expect("a claim"));
    let stored = ours.to_fields_v1();
    let (repeat, rival) = (ServerSide::new(&schema, &first, "owner"), ServerSide::new(&schema, &second, "rival"));
    let live = repeat.merge(&serde_json::json!({})).expect("a new object");
    assert!(repeat.changes_nothing(&live) && matches!(rival.check(&live), Verdict::Conflicts(_)));

    let (mut group, id) = (criterion.benchmark_group("fields"), |name| BenchmarkId::new(name, size));
    group.bench_function(id("claim"), |bench| bench.iter(|| FieldSet::claimed_by(&schema, &first)));
    group.bench_function(id("read"), |bench| bench.iter(|| FieldSet::from_fields_v1(&stored)));
    group.bench_function(id("union"), |bench| bench.iter(|| ours.union(&theirs)));
    group.bench_function(id("no-op"), |bench| bench.iter(|| repeat.changes_nothing(&live)));
    group.bench_function(id("conflicts"), |bench| bench.iter(|| rival.check(&live)));
}
