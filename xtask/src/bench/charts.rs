//! Rendering, install and upgrade, beside Helm.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xtask::api::items;
use xtask::programs::HELM;

use super::table::Table;
use super::track::{Lap, Track};
use super::{Bench, Contender, workload};

const CONTENDERS: [Contender; 2] = [Contender::Rk, Contender::Helm];
const RELEASE: &str = "bench";
const SERVICES: usize = 50;
const GENERATED: &str = "./generated";
/// After large definitions arrive, the server spends seconds on its OpenAPI documents, on the cores of the next run.
const UNTIL_DIGESTED: Duration = Duration::from_secs(4);

pub(super) fn generated(bench: &Bench, track: &Track) -> Result<Table> {
    workload::write_chart(track, "generated", SERVICES)?;
    warm_up(track)?;
    let mut renderings = BTreeSet::new();
    let table = Table::new(Some("A generated chart".into()), 0);
    let table = bench.compete(table, &CONTENDERS, |table, contender, round| {
        let namespace = contender.namespace(&format!("chart-{round}"));
        renderings.insert(pass(table, track, contender, GENERATED, &namespace)?);
        Ok(())
    })?;
    ensure!(renderings.len() <= 1, "rk and Helm render the generated chart differently");
    Ok(table)
}

/// The user's chart may bring definitions and cluster-scoped objects, so each pass gets a new control plane. It may
/// also make passwords, so its renderings need only name the same objects.
pub(super) fn given(bench: &Bench, rk: &Path, folder: &str) -> Result<Table> {
    let file = Path::new(folder).join("Chart.yaml");
    let metadata = rk_yaml::read_value(&fs::read_to_string(&file).with_context(|| file.display().to_string())?)?;
    let [name, version] = ["name", "version"].map(|field| text(&metadata[field]));
    let mut renderings = BTreeSet::new();
    let table = Table::new(Some(format!("The chart {name} {version}")), 0);
    let table = bench.compete(table, &CONTENDERS, |table, contender, _| {
        let track = Track::start(rk)?;
        warm_up(&track)?;
        renderings.insert(identities(&pass(table, &track, contender, folder, RELEASE)?)?);
        Ok(())
    })?;
    ensure!(renderings.len() <= 1, "rk and Helm render different objects");
    Ok(table)
}

/// Fills Helm's cache.
fn warm_up(track: &Track) -> Result<()> {
    workload::write_chart(track, "warm", 1)?;
    run(track, Contender::Helm, &["install", "warm", "./warm"]).map(drop)
}

fn run(track: &Track, contender: Contender, words: &[&str]) -> Result<(Lap, String)> {
    match contender {
        Contender::Rk => track.run(&track.rk, &[&["chart"], words].concat(), 0),
        _ => track.run(&HELM.path()?, words, 0),
    }
}

/// Gives the rendering. Hooks are off, since no kubelet runs their Jobs.
fn pass(table: &mut Table, track: &Track, contender: Contender, chart: &str, namespace: &str) -> Result<String> {
    let (lap, rendering) = run(track, contender, &["template", RELEASE, chart])?;
    table.add("Render", contender, lap);
    track.create_namespace(namespace)?;
    for (work, verb, revision) in [("Install", "install", 1), ("Upgrade, nothing to change", "upgrade", 2)] {
        let (lap, _) = run(track, contender, &[verb, RELEASE, chart, "-n", namespace, "--no-hooks"])?;
        table.objects = installed(track, namespace, revision).with_context(|| format!("{verb} by {contender:?}"))?;
        table.add(work, contender, lap);
        if verb == "install" && chart != GENERATED {
            std::thread::sleep(UNTIL_DIGESTED);
        }
    }
    Ok(rendering)
}

/// Counts the objects that Helm finds in the release, which must be deployed, with all of them on the server.
fn installed(track: &Track, namespace: &str, revision: usize) -> Result<usize> {
    let selector = format!("owner%3Dhelm,status%3Ddeployed,version%3D{revision}");
    let records =
        track.api.metadata_list(&format!("/api/v1/namespaces/{namespace}/secrets?labelSelector={selector}"))?;
    ensure!(items(&records["items"]).len() == 1, "revision {revision} is not deployed");

    let objects = identities(&run(track, Contender::Helm, &["get", "manifest", RELEASE, "-n", namespace])?.1)?;
    ensure!(!objects.is_empty(), "the release is empty");
    let resources = track.api.resources()?;
    for [api_version, kind, own_namespace, name] in &objects {
        let resource = resources.iter().find(|it| it.api_version() == *api_version && it.kind == *kind);
        let resource = resource.with_context(|| format!("the server has no kind {kind}"))?;
        let collection = resource.collection(if own_namespace.is_empty() { namespace } else { own_namespace });
        track.api.get(&format!("{collection}/{name}"))?;
    }
    Ok(objects.len())
}

/// The API version, kind, namespace and name of each object.
fn identities(manifests: &str) -> Result<BTreeSet<[String; 4]>> {
    let documents = rk_yaml::read(manifests.as_bytes())?.into_documents();
    let objects = documents.iter().map(|it| it.value()).flat_map(|it| match text(&it["kind"]).ends_with("List") {
        true => items(&it["items"]),
        false => std::slice::from_ref(it),
    });
    let identity =
        |it: &Value| [&it["apiVersion"], &it["kind"], &it["metadata"]["namespace"], &it["metadata"]["name"]].map(text);
    Ok(objects.map(identity).collect())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
