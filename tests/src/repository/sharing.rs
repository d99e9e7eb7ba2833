//! rk prints what Helm prints, and each works on with the files that the other left.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::{Pair, REPOSITORIES, Site, archive, files, publish, write_app};
use crate::support::Sandbox;

const VERSIONS: [&str; 4] = ["1.2.0", "2.0.0-rc.1", "1.10.0", "1.0.0"];

#[test]
fn a_repository_is_added_and_pulled_from_as_in_helm() {
    let (pair, site) = (Pair::new(), Site::start());
    let url = &site.url;
    publish(&site, "", &VERSIONS);
    site.put("/web-1.2.0.tgz.prov", "signed");
    pair.same(0, &format!("rk chart repo add shop {url} && rk chart repo add shop {url} && rk chart repo up"));
    pair.same(1, &format!("rk chart repo add shop {url}/")).stderr_has("already exists");
    pair.same(1, &format!("rk chart repo add a/b {url}")).stderr_has("contains '/'");
    pair.same(1, &format!("rk chart repo add other {url}/absent")).stderr_has("404");
    pair.same(1, "rk chart repo update absent");
    pair.same(0, &format!("echo pw | rk chart repo add shop {url}/ --force-update --username me --password-stdin"));
    pair.same(0, &format!("cd ~ && cat {REPOSITORIES} .cache/helm/repository/* && stat -c %a {REPOSITORIES}"));

    pair.same(
        0,
        "rk chart pull shop/web && rk chart fetch shop/web --devel && rk chart pull shop/web --version '~1.2' --prov",
    );
    pair.same(0, &format!("mkdir to && rk chart pull web --repo {url} --version 1.0.0 -d to --untar --untardir in"));
    pair.same(0, "find . -type f | LC_ALL=C sort | xargs sha256sum");
    pair.same(1, "rk chart pull shop/web --untar --untardir to/in").stderr_has("already exists");
    pair.same(1, "rk chart pull shop/web -d absent");
    pair.same(1, "rk chart pull shop/web --version 3.x").stderr_has("its newest version is 2.0.0-rc.1");
    pair.same(0, &format!("rk chart template shop/web && rk chart show chart {url}/web-1.0.0.tgz"));
}

#[test]
fn dependencies_are_locked_as_in_helm() {
    let (pair, listed, unlisted) = (Pair::new(), Site::start(), Site::start());
    publish(&listed, "", &VERSIONS);
    publish(&unlisted, "", &["0.5.0"]);
    pair.each(|sandbox| {
        let dependencies = json!([
            {"name": "web", "version": ">=1.0.0", "repository": "@shop"},
            {"name": "web", "version": "1.10.0", "repository": listed.url, "alias": "same"},
            {"name": "web", "version": "~1.2", "repository": "alias:shop", "alias": "older"},
        ]);
        write_app(sandbox, dependencies);
    });
    let lock = "ls app/charts && grep -v generated app/Chart.lock";
    pair.same(0, &format!("rk chart repo add shop {} && rk chart dependency update app && {lock}", listed.url));
    publish(&listed, "", &["1.11.0", "1.10.0", "1.2.0"]);
    pair.same(0, &format!("rk chart dependency update app --skip-refresh && {lock}"));
    pair.same(0, &format!("rm -r app/charts && rk chart dependency build app && {lock}")).never_says("1.11.0");

    pair.each(|sandbox| write_app(sandbox, json!([{"name": "web", "version": "*", "repository": unlisted.url}])));
    pair.same(0, &format!("rk chart dependency update app && {lock} && ls ~/.cache/helm/repository"));
    pair.same(1, "rk chart dependency build app").stderr_has("no repository definition");
}

#[test]
fn each_uses_what_the_other_cached() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &VERSIONS);
    sandbox.helm(format!("repo add helms {}", site.url)).succeeds();
    sandbox.rk(format!("chart repo add rks {}", site.url)).succeeds();
    sandbox.helm("show chart rks/web --version 1.0.0").succeeds();
    sandbox.rk("chart show chart helms/web --version 1.2.0").succeeds();
    site.take();
    sandbox.rk("chart show chart rks/web --version 1.0.0").succeeds().stdout_has("version: 1.0.0");
    sandbox.helm("show chart helms/web --version 1.2.0").succeeds().stdout_has("version: 1.2.0");
    assert_eq!(site.take().len(), 0);
}

#[test]
fn a_cached_chart_that_helm_did_not_check_is_fetched_again() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    site.put("/web-1.0.0.tgz", archive("other", "6.6.6"));
    sandbox.helm(format!("repo add shop {}", site.url)).succeeds();
    sandbox.helm("show chart shop/web").succeeds().stdout_has("6.6.6");
    publish(&site, "", &["1.0.0"]);
    sandbox.rk("chart show chart shop/web").succeeds().stdout_has("version: 1.0.0");
}

#[test]
fn unknown_fields_permissions_and_a_link_survive() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    let list =
        "owner: team\nrepositories:\n- {name: a, url: old, note: kept}\n- {name: b, url: x, note: too}\n- {name: c}";
    let real = sandbox.write("dotfiles/list.yaml", list);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path("list.yaml")).unwrap();
    sandbox.rk(format!("chart repo add a {} --force-update --repository-config list.yaml", site.url)).succeeds();
    sandbox.rk("chart repo remove c").env("HELM_REPOSITORY_CONFIG", "list.yaml").succeeds();

    let list = rk_yaml::read_value(&fs::read_to_string(&real).unwrap()).unwrap();
    let entries = list["repositories"].as_array().unwrap();
    assert_eq!(
        (&list["owner"], &entries[0]["note"], &entries[0]["url"]),
        (&json!("team"), &json!("kept"), &json!(site.url))
    );
    assert_eq!(entries[1..], [json!({"name": "b", "url": "x", "note": "too"})]);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(files(&sandbox, "dotfiles"), ["list.yaml"]);
}

#[test]
fn writers_of_both_kinds_take_turns() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    let list = sandbox.home().join(REPOSITORIES);
    fs::create_dir_all(list.parent().unwrap()).unwrap();
    let held = File::create(list.with_extension("lock")).unwrap();
    held.lock().unwrap();
    thread::scope(|scope| {
        for (number, tool) in ["rk chart"; 6].into_iter().chain(["helm"; 2]).enumerate() {
            let run = sandbox.sh(&format!("{tool} repo add r{number} {}", site.url));
            scope.spawn(|| run.succeeds());
        }
        thread::sleep(Duration::from_millis(500));
        assert!(!list.exists());
        drop(held);
    });
    assert_eq!(sandbox.helm("repo list -o json").succeeds().json().as_array().unwrap().len(), 8);
}

#[test]
fn a_local_chart_reads_no_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("web.tgz", archive("web", "1.0.0"));
    let broken = sandbox.write("broken.yaml", "repositories: {");
    sandbox.rk("chart template web.tgz").env("HELM_REPOSITORY_CONFIG", &broken).succeeds().stderr_is("");
    sandbox.rk("chart repo list").env("HELM_REPOSITORY_CONFIG", &broken).fails().stderr_has("broken.yaml: line 1");
    assert_eq!(fs::read_dir(sandbox.home()).unwrap().count(), 0);
}
