//! Apply and diff, beside kubectl and the floor.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::api::items;
use xtask::programs::KUBECTL;

use super::table::Table;
use super::track::{Lap, Track};
use super::{Bench, Contender, floor, workload};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    Create,
    NoOp,
    EmptyDiff,
    FullDiff,
    Update,
    ServerSideCreate,
    ServerSideNoOp,
}

impl Phase {
    /// Each is a story in a namespace of its own, which starts with a create.
    const CLIENT_SIDE: &[Self] = &[Self::Create, Self::NoOp, Self::EmptyDiff, Self::FullDiff, Self::Update];
    const SERVER_SIDE: &[Self] = &[Self::ServerSideCreate, Self::ServerSideNoOp];

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Create => "Create",
            Self::NoOp => "Apply, nothing to change",
            Self::EmptyDiff => "Diff, nothing to change",
            Self::FullDiff => "Diff, every object changed",
            Self::Update => "Update every object",
            Self::ServerSideCreate => "Create, server-side",
            Self::ServerSideNoOp => "Server-side, nothing to change",
        }
    }

    fn creates(self) -> bool {
        matches!(self, Self::Create | Self::ServerSideCreate)
    }
}

/// The table for `count` objects. The `smaller` one tells which runs would take too long.
pub(super) fn generated(bench: &Bench, track: &Track, count: usize, smaller: Option<&Table>) -> Result<Table> {
    let contenders = [Contender::Rk, Contender::Floor, Contender::Tuned, Contender::Kubectl];
    if smaller.is_none() {
        // The first run of kubectl fills its cache.
        for contender in contenders.into_iter().filter(|it| !bench.skip.contains(it)) {
            lap(track, contender, Phase::Create, 4, &contender.namespace("warm"))?;
        }
    }
    let is_too_slow = |contender, phase: Phase| {
        let is_kubectl = matches!(contender, Contender::Tuned | Contender::Kubectl);
        smaller.filter(|_| is_kubectl).is_some_and(|smaller| {
            let scaled = |lap: Lap| lap.time.mul_f64(count as f64 / smaller.objects as f64);
            smaller.median(phase.title(), contender).is_none_or(|lap| scaled(lap) > Duration::from_secs(bench.patience))
        })
    };
    bench.compete(Table::new(None, count), &contenders, |table, contender, round| {
        for (side, story) in [("client", Phase::CLIENT_SIDE), ("server", Phase::SERVER_SIDE)] {
            let namespace = contender.namespace(&format!("{count}-{round}-{side}"));
            for &phase in story {
                if !is_too_slow(contender, phase) {
                    table.add(phase.title(), contender, lap(track, contender, phase, count, &namespace)?);
                } else if phase.creates() {
                    break;
                }
            }
        }
        Ok(())
    })
}

/// The table that has rk with a saved plan beside rk without one.
pub(super) fn planned(bench: &Bench, track: &Track, count: usize) -> Result<Table> {
    let table = Table::new(Some("Saved plans".into()), count);
    bench.compete(table, &[Contender::Rk, Contender::Planned], |table, contender, round| {
        let namespace = contender.namespace(&format!("plans-{round}"));
        for &phase in Phase::CLIENT_SIDE {
            table.add(phase.title(), contender, lap(track, contender, phase, count, &namespace)?);
        }
        Ok(())
    })
}

/// Times one run, and checks its result on the server.
fn lap(track: &Track, contender: Contender, phase: Phase, count: usize, namespace: &str) -> Result<Lap> {
    if phase.creates() {
        track.create_namespace(namespace)?;
    }
    let version = if matches!(phase, Phase::FullDiff | Phase::Update) { "v2" } else { "v1" };
    let objects = workload::objects(count, version);
    let writes = phase.creates() || phase == Phase::Update;
    let before = (!writes).then(|| stored(track, &objects, namespace, "")).transpose()?;

    let lap = match contender {
        Contender::Floor => floor::run(track, phase, &objects, namespace),
        _ => run(track, contender, phase, &objects, namespace),
    };
    let lap = lap.with_context(|| format!("{contender:?} failed at {phase:?}"))?;

    if let Some(before) = before {
        ensure!(stored(track, &objects, namespace, "")? == before, "{phase:?} by {contender:?} changed an object");
    } else {
        let found = stored(track, &objects, namespace, &format!("version%3D{version}"))?.len();
        ensure!(found == count, "after {phase:?} by {contender:?}, the server holds {found} of {count} objects");
    }
    Ok(lap)
}

fn run(track: &Track, contender: Contender, phase: Phase, objects: &[Value], namespace: &str) -> Result<Lap> {
    track.write("input.yaml", &objects.iter().map(rk_yaml::to_yaml).collect::<Vec<_>>().join("---\n"))?;
    let is_diff = matches!(phase, Phase::EmptyDiff | Phase::FullDiff);
    if contender == Contender::Planned {
        return with_a_plan(track, phase, objects.len(), namespace);
    }
    let (verb, tuning) = if is_diff { ("diff", "--concurrency=16") } else { ("apply", "--openapi-patch=false") };
    let mut words = vec![verb, "-n", namespace, "-f", "input.yaml"];
    words.extend(Phase::SERVER_SIDE.contains(&phase).then_some("--server-side"));
    words.extend((contender == Contender::Tuned).then_some(tuning));

    let program = if contender == Contender::Rk { track.rk.clone() } else { KUBECTL.path()? };
    let (lap, output) = track.run(&program, &words, i32::from(phase == Phase::FullDiff))?;
    let named = output.lines().filter(|line| !is_diff || line.starts_with("diff -u")).count();
    let expected = if phase == Phase::EmptyDiff { 0 } else { objects.len() };
    ensure!(named == expected, "it printed {named} objects, and not {expected}");
    Ok(lap)
}

/// The plan that an apply needs is made beforehand, and does not count.
fn with_a_plan(track: &Track, phase: Phase, count: usize, namespace: &str) -> Result<Lap> {
    let (lap, summary) =
        track.run(&track.rk, &["plan", "-n", namespace, "-f", "input.yaml", "--out", "saved.plan"], 0)?;
    let changes = !matches!(phase, Phase::NoOp | Phase::EmptyDiff);
    let expected = if changes { format!("{count} to ") } else { "No changes".into() };
    ensure!(summary.starts_with(&expected), "the plan does not start with {expected:?}");
    if matches!(phase, Phase::EmptyDiff | Phase::FullDiff) {
        return Ok(lap);
    }
    let (lap, output) = track.run(&track.rk, &["apply", "--plan", "saved.plan"], 0)?;
    ensure!(output.lines().count() == count, "it did not apply all {count} objects");
    Ok(lap)
}

/// The UID and resource version of each object of these kinds whose labels match.
fn stored(track: &Track, objects: &[Value], namespace: &str, selector: &str) -> Result<BTreeSet<String>> {
    let mut versions = BTreeSet::new();
    for path in workload::collections(objects, namespace) {
        versions.extend(versions_in(&track.api.metadata_list(&format!("{path}?labelSelector={selector}"))?));
    }
    Ok(versions)
}

fn versions_in(list: &Value) -> impl Iterator<Item = String> {
    items(&list["items"]).iter().map(|it| format!("{} {}", it["metadata"]["uid"], it["metadata"]["resourceVersion"]))
}

/// The table for the user's manifests, which may bring definitions, and so get a control plane of their own.
pub(super) fn given(bench: &Bench, rk: &Path, folder: &str) -> Result<Table> {
    let (track, kubectl) = (Track::start(rk)?, KUBECTL.path()?);
    let apply = ["apply", "--server-side", "-R", "-f", folder];
    let count = track.run(rk, &apply, 0)?.1.lines().count();
    // This also fills kubectl's cache.
    let found = track.run(&kubectl, &["get", "-R", "-f", folder, "-o", "json"], 0)?.1;
    let found = versions_in(&serde_json::from_str(&found)?).count();
    ensure!(found == count, "the server holds {found} of {count} objects");

    let name = Path::new(folder).iter().rev().find(|part| *part != "manifests").unwrap_or_default();
    let table = Table::new(Some(format!("The manifests of {}", name.display())), count);
    bench.compete(table, &[Contender::Rk, Contender::Kubectl], |table, contender, _| {
        let (lap, output) = track.run(if contender == Contender::Rk { rk } else { &kubectl }, &apply, 0)?;
        ensure!(output.lines().count() == count, "{contender:?} did not apply all {count} objects");
        table.add(Phase::ServerSideNoOp.title(), contender, lap);
        Ok(())
    })
}
