//! Answers and files that Helm takes, although they are not the usual ones.

use std::sync::Mutex;

use serde_json::json;

use super::{BASIC, Pair, Site, archive, publish, sha256};
use crate::site::reply;
use crate::support::Sandbox;

/// Serves `web:1.0.0` as a registry does. Before it gives the manifest, `refusal` may answer.
fn registry(refusal: impl Fn(Option<&str>) -> Option<u16> + Send + Sync + 'static) -> Site {
    as_registry(Site::start(), refusal)
}

pub(super) fn as_registry(site: Site, refusal: impl Fn(Option<&str>) -> Option<u16> + Send + Sync + 'static) -> Site {
    let blob = |kind: &str, bytes: Vec<u8>| {
        let (digest, size) = (format!("sha256:{}", sha256(&bytes)), bytes.len());
        site.put(&format!("/v2/web/blobs/{digest}"), bytes);
        json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest, "size": size})
    };
    let layer = blob("chart.content.v1.tar+gzip", archive("web", "1.0.0"));
    let manifest = json!({"config": blob("config.v1+json", b"{}".into()), "layers": [layer]}).to_string();
    site.on("/v2/web/manifests/1.0.0", move |seen, stream| match refusal(seen.header("authorization")) {
        Some(status) => reply(stream, status, "Retry-After: 0\r\nWWW-Authenticate: Basic", b""),
        None => reply(stream, 200, "", manifest.as_bytes()),
    });
    site
}

fn pull(site: &Site) -> String {
    format!("chart pull --plain-http oci://{}/web:1.0.0", site.host)
}

#[test]
fn a_failing_registry_is_asked_six_times() {
    let failing = |statuses: &[u16]| {
        let left = Mutex::new(statuses.to_vec());
        registry(move |_| left.lock().unwrap().pop())
    };
    Sandbox::new().rk(pull(&failing(&[408, 429, 500, 503, 520]))).succeeds();
    Sandbox::new().rk(pull(&failing(&[500; 6]))).fails().stderr_has("answered 500");
    Sandbox::new().rk(pull(&failing(&[400]))).fails().stderr_has("answered 400");
}

#[test]
fn a_saved_login_is_read_in_each_form_that_go_reads() {
    let (sandbox, site) = (Sandbox::new(), registry(|login| (login != Some(BASIC)).then_some(401)));
    sandbox.program(
        "docker-credential-own",
        r#"#!/bin/sh
echo '{"username": "me", "secret": "hunter2"}'"#,
    );
    sandbox.rk(pull(&site)).fails();
    for config in [
        json!({"auths": {&site.host: {"auth": "bWU6aHVu\r\ndGVyMg==\n"}}}),
        json!({"auths": {&site.host: {"Username": "me", "Password": "hunter2"}}}),
        json!({"credsStore": "own"}),
    ] {
        sandbox.write("../home/.docker/config.json", config.to_string());
        sandbox.rk(pull(&site)).succeeds();
    }
}

#[test]
fn an_index_is_read_in_each_form_that_go_reads() {
    let (pair, site) = (Pair::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    let capitalised = json!({"APIVersion": "v1", "Entries": {"web": [{"Name": "web", "Version": "1.0.0", "URLs": ["web-1.0.0.tgz"]}]}});
    for index in [
        "\u{feff}apiVersion: v1\r\nentries:\r\n  web: [{name: web, version: 1.0.0, urls: [web-1.0.0.tgz]}]\r\n".into(),
        rk_yaml::to_yaml(&capitalised),
        capitalised.to_string(),
        format!("\u{feff}{capitalised}"),
    ] {
        site.put("/index.yaml", index);
        pair.same(0, &format!("rk chart template r web --repo {}", site.url)).stdout_has("made: web-1.0.0");
    }
}

#[test]
fn a_missing_version_is_named_in_helms_words() {
    let (pair, site) = (Pair::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    let missing = pair.same(1, &format!("rk chart --repo {} --version 2.0.0 show chart web", site.url));
    missing.stderr_matches(r#"^Error: chart "web" version "2.0.0" not found in "#);
}

#[test]
fn a_redirect_is_followed_as_it_is_written() {
    let (pair, site) = (Pair::new(), Site::start());
    let query = "disposition=filename*=UTF-8''web.tgz&scope=a|b^c&signature=%2f";
    site.answer("/web.tgz", 302, &format!("Location: /café/web.tgz?{query}"), "");
    site.put("/caf%C3%A9/web.tgz", archive("web", "1.0.0"));
    pair.same(0, &format!("rk chart template r {}/web.tgz", site.url));
    let targets = Vec::from_iter(site.take().into_iter().map(|seen| seen.target).filter(|it| it != "/web.tgz"));
    assert_eq!(targets, vec![format!("/caf%C3%A9/web.tgz?{query}"); 2]);
}

#[test]
fn a_stale_digest_is_passed_over_only_on_request() {
    let (sandbox, site) = (Sandbox::new(), Site::start());
    publish(&site, "", &["1.0.0"]);
    site.put("/web-1.0.0.tgz", archive("web", "1.0.1"));
    let template = format!("rk chart template web --repo {}", site.url);
    let with_variable = |script: &str| sandbox.sh(script).env("RK_SKIP_DIGEST_CHECK", "true");
    sandbox.sh(&format!("{template} --skip-digest-check")).succeeds().stdout_has("web-1.0.1");
    with_variable(&template).succeeds().stdout_has("web-1.0.1");
    with_variable(&format!("{template} --skip-digest-check=false")).fails();
    sandbox.sh(&template).fails().stderr_has("--skip-digest-check or RK_SKIP_DIGEST_CHECK");
    site.put("/web-1.0.0.tgz", &archive("web", "1.0.1")[..100]);
    with_variable(&template).fails().stderr_has("not a whole gzipped archive");
}
