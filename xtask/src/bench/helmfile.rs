//! A helmfile project, with rk and with Helm as its `helm`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use xtask::api::items;
use xtask::programs::{HELM, HELMFILE};

use super::table::Table;
use super::track::Track;
use super::{Bench, Contender, workload};

const RELEASES: usize = 30;
const SERVICES: usize = 2;
const OBJECTS_PER_SERVICE: usize = 4;
const PLUGIN: &str = ".local/share/helm/plugins/diff";

/// A `helm` that does nothing, so that only helmfile's own work is left.
const IDLE_HELM: &str = r#"#!/bin/sh
case $1 in
  version) echo v4.2.0 ;;
  list) printf 'NAME\tCHART\n' ;;
esac
"#;

/// conda-forge has no helm-diff. This makes those of its calls of Helm that reach the cluster, and no others.
const DIFF_PLUGIN: &str = r#"#!/usr/bin/env bash
shift; flags=()
for word; do
  case $word in --allow-unreleased | --detailed-exitcode | --reset-values) ;; *) flags+=("$word") ;; esac
done
old=$("$HELM_BIN" get manifest "${flags[0]}" && "$HELM_BIN" get hooks "${flags[0]}") || exit 1
new=$("$HELM_BIN" template "${flags[@]}" --is-upgrade --dry-run=server) || exit 1
[ "$old" = "$new" ] || exit 2
"#;

pub(super) fn project(bench: &Bench, track: &Track) -> Result<Table> {
    prepare(track)?;
    let table = Table::new(
        Some(format!("A helmfile project of {RELEASES} releases")),
        RELEASES * SERVICES * OBJECTS_PER_SERVICE,
    );
    bench.compete(table, &[Contender::Rk, Contender::Floor, Contender::Helm], |table, contender, round| {
        let namespace = contender.namespace(&format!("helmfile-{round}"));
        track.create_namespace(&namespace)?;
        let helm = track.plane.folder().join(helm_of(contender));
        let common = ["--helm-binary", &helm.to_string_lossy(), "--namespace", &namespace, "--quiet"];
        // With this flag, an apply that finds a change exits with 2.
        for (work, command) in
            [("Sync", &["sync"][..]), ("Apply, nothing to change", &["apply", "--detailed-exitcode"])]
        {
            let (lap, _) = track.run(&HELMFILE.path()?, &[&common[..], command].concat(), 0)?;
            if contender != Contender::Floor {
                check(track, &namespace)?;
            }
            table.add(work, contender, lap);
        }
        Ok(())
    })
}

fn helm_of(contender: Contender) -> String {
    format!("{contender:?}/helm")
}

fn prepare(track: &Track) -> Result<()> {
    let home = track.plane.folder();
    for (contender, program) in [(Contender::Rk, track.rk.clone()), (Contender::Helm, HELM.path()?)] {
        fs::create_dir_all(home.join(format!("{contender:?}")))?;
        symlink(program, home.join(helm_of(contender)))?;
    }
    for (file, script) in [(helm_of(Contender::Floor), IDLE_HELM), (format!("{PLUGIN}/run"), DIFF_PLUGIN)] {
        track.write(&file, script)?;
        fs::set_permissions(home.join(file), Permissions::from_mode(0o755))?;
    }
    track.write(&format!("{PLUGIN}/plugin.yaml"), "{name: diff, version: 3.15.11, command: $HELM_PLUGIN_DIR/run}\n")?;

    workload::write_chart(track, "app", SERVICES)?;
    let release = |number: usize| json!({"name": format!("app-{number}"), "chart": "./app", "values": [{"defaults": {"replicas": 1 + number % 3}}]});
    let project = json!({"releases": (0..RELEASES).map(release).collect::<Value>()});
    track.write("helmfile.yaml", &rk_yaml::to_yaml(&project))?;
    // This fills Helm's cache.
    track.run(&HELM.path()?, &["install", "warm-helmfile", "./app"], 0).map(drop)
}

/// Each release must have one revision, which is deployed, and all of its objects.
fn check(track: &Track, namespace: &str) -> Result<()> {
    let records = track.api.metadata_list(&format!("/api/v1/namespaces/{namespace}/secrets"))?;
    let records = items(&records["items"]);
    let is_deployed = |record: &Value| record["metadata"]["labels"]["status"] == "deployed";
    ensure!(records.len() == RELEASES && records.iter().all(is_deployed), "not each release has one deployed revision");
    for collection in workload::collections(&workload::objects(OBJECTS_PER_SERVICE, ""), namespace) {
        let found = items(&track.api.metadata_list(&collection)?["items"]).len();
        ensure!(found == RELEASES * SERVICES, "{collection} has {found} objects");
    }
    Ok(())
}
