//! A login goes to its own server, and to no other.

use serde_json::json;

use super::{BASIC, Site, archive, publish, write_app};
use crate::site::reply;
use crate::support::Sandbox;

const LOGIN: &str = "--username me --password hunter2";

/// Forgets the downloaded charts first, so that each run has to ask.
fn show(sandbox: &Sandbox, arguments: &str) {
    let script = format!("rm -rf ~/.cache/helm/content; rk chart show chart {arguments}");
    sandbox.sh(&script).succeeds().never_says("hunter2");
}

#[test]
fn a_host_that_the_index_names_gets_the_login_only_on_request() {
    let (sandbox, home, other) = (Sandbox::new(), Site::start(), Site::start());
    publish(&home, &format!("{}/", other.url), &["1.0.0"]);
    publish(&other, "", &["1.0.0"]);
    show(&sandbox, &format!("web --repo {} {LOGIN}", home.url));
    sandbox.rk(format!("chart repo add shop {} {LOGIN}", home.url)).succeeds();
    write_app(&sandbox, json!([{"name": "web", "version": "*", "repository": "@shop"}]));
    sandbox.sh("rm -r ~/.cache/helm/content; rk chart dependency update app").succeeds();
    show(&sandbox, "shop/web");
    show(&sandbox, &format!("{}/web-1.0.0.tgz", other.url));
    assert_eq!(home.logins(), [BASIC; 3]);
    assert_eq!(other.logins(), [""; 4]);

    show(&sandbox, "shop/web --pass-credentials");
    sandbox.rk(format!("chart repo add shop {} {LOGIN} --pass-credentials --force-update", home.url)).succeeds();
    show(&sandbox, "shop/web");
    assert_eq!(other.logins(), [BASIC; 2]);
}

#[test]
fn a_redirect_takes_the_login_only_within_its_server() {
    let (sandbox, home, other) = (Sandbox::new(), Site::start(), Site::start());
    publish(&home, "", &["1.0.0"]);
    publish(&other, "", &["1.0.0"]);
    home.answer("/web-1.0.0.tgz", 302, "Location: moved", "");
    home.answer("/moved", 307, &format!("Location: {}/web-1.0.0.tgz", other.url), "");
    show(&sandbox, &format!("web --repo {} {LOGIN}", home.url));
    show(&sandbox, &format!("web --repo http://me:hunter2@{}", home.host));
    assert_eq!(home.logins(), [BASIC; 6]);
    assert_eq!(other.logins(), [""; 2]);
}

#[test]
fn saved_settings_serve_a_url_of_the_repository_and_flags_go_over_them() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    sandbox.helm(format!("repo add shop {} {LOGIN}", site.url)).succeeds();
    show(&sandbox, &format!("{}/web-1.0.0.tgz", site.url));
    show(&sandbox, &format!("web --repo {}/", site.url));
    show(&sandbox, "shop/web --username a --password b");
    assert_eq!(site.logins(), [BASIC, BASIC, BASIC, BASIC, "Basic YTpi"]);
}

#[test]
fn credentials_in_a_url_are_not_repeated() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    let url = format!("http://me:hunter2@{}?token=hunter2", site.host);
    sandbox.rk(format!("chart repo add shop {url}")).fails().stderr_has("404").never_says("hunter2");
    publish(&site, "", &["1.0.0"]);
    sandbox.rk(format!("chart repo add shop {url}")).succeeds();
    write_app(&sandbox, json!([{"name": "web", "version": "*", "repository": "@shop"}]));
    sandbox.rk("chart dependency update app").succeeds().never_says("hunter2");
    assert_eq!(site.take().last().unwrap().target, "/web-1.0.0.tgz?token=hunter2");
    site.answer("/index.yaml", 401, "", "");
    sandbox.rk("chart repo update").fails().stdout_has("401").never_says("hunter2");
}

#[test]
fn a_registrys_storage_neither_gets_the_login_nor_can_ask_for_it() {
    let (sandbox, registry, storage) = (Sandbox::new(), Site::start(), Site::start());
    let moved = format!("Location: {}/manifest", storage.url);
    registry.on("/v2/web/manifests/1.0.0", move |seen, stream| match seen.header("authorization") {
        Some(BASIC) => reply(stream, 307, &moved, b""),
        _ => reply(stream, 401, "WWW-Authenticate: Basic realm=\"r\"", b""),
    });
    storage.answer("/manifest", 401, &format!("WWW-Authenticate: Bearer realm=\"{}/token\"", storage.url), "");
    sandbox.rk(format!("chart pull oci://{}/web:1.0.0 --plain-http {LOGIN}", registry.host)).fails();
    assert_eq!(storage.logins(), [""]);

    registry.answer("/v2/web/blobs/uploads/", 202, &format!("Location: {}/upload", storage.url), "");
    sandbox.write("web.tgz", archive("web", "1.0.0"));
    storage.answer("/upload", 401, "WWW-Authenticate: Basic realm=\"s\"", "");
    sandbox.rk(format!("chart push web.tgz oci://{} --plain-http {LOGIN}", registry.host)).fails().stderr_has("401");
    assert_eq!(storage.logins(), [""]);
}

#[test]
fn a_token_is_asked_for_the_chart_even_if_the_challenge_names_none() {
    let (sandbox, registry) = (Sandbox::new(), Site::start());
    registry.answer("/v2/a/web/manifests/1.0.0", 401, "WWW-Authenticate: Bearer realm=\"/token\"", "");
    sandbox.rk(format!("chart pull oci://{}/a/web:1.0.0 --plain-http", registry.host)).fails();
    assert_eq!(registry.take()[1].target, "/token?scope=repository%3Aa%2Fweb%3Apull");
}

#[test]
fn one_login_is_not_tried_at_two_registries() {
    let (sandbox, one, other) = (Sandbox::new(), Site::start(), Site::start());
    let from =
        |name: &str, site: &Site| json!({"name": name, "version": "*", "repository": format!("oci://{}", site.host)});
    write_app(&sandbox, json!([from("a", &one), from("b", &other)]));
    sandbox.rk(format!("chart dependency update app --plain-http {LOGIN}")).fails().stderr_has("one login was given");
    assert!(one.take().is_empty() && other.take().is_empty());
}
