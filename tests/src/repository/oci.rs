//! rk and Helm before a real registry.

use std::fs;

use serde_json::{Value, json};

use super::registry::Registry;
use super::{LOGINS, Pair, Site, archive, files, sha256, write_app};
use crate::support::{Outcome, Sandbox};

fn digest(outcome: &Outcome) -> &str {
    outcome.stderr.lines().find_map(|line| line.strip_prefix("Digest: ")).unwrap()
}

fn logins(sandbox: &Sandbox) -> Value {
    serde_json::from_slice(&fs::read(sandbox.home().join(LOGINS)).unwrap()).unwrap()
}

#[test]
fn a_push_gives_the_digest_that_helms_gives() {
    let (sandbox, registry) = (Sandbox::new(), Registry::open());
    let about = json!({
        "apiVersion": "v2", "name": "web", "version": "1.0.0+b", "type": "application", "appVersion": "2",
        "description": "<b> & é", "home": "https://a.test", "sources": ["https://b.test"], "keywords": ["k"],
        "icon": "i.png", "kubeVersion": ">=1", "deprecated": true,
        "maintainers": [{"name": "Team", "email": "team@example.com", "url": "u"}, {"name": "Other"}],
        "annotations": {"org.opencontainers.image.title": "x", "org.opencontainers.image.url": "y", "z": ""},
        "dependencies": [{"name": "db", "version": ">1", "alias": "a", "tags": ["t"]}],
    });
    sandbox.write("web/Chart.yaml", about.to_string());
    sandbox.write("web/charts/db/Chart.yaml", "{name: db, version: 2.0.0}");
    sandbox.write("web-1.0.0+b.tgz.prov", "signed");
    sandbox.helm("package web").succeeds();
    let push = |tool: &str, to: &str| {
        let script = format!("{tool} push web-1.0.0+b.tgz oci://{}/{to} --plain-http", registry.host);
        sandbox.sh(&script).succeeds().stdout_is("").stderr_has(&format!("/{to}/web:1.0.0_b\n"))
    };
    assert_eq!(digest(&push("rk chart", "rks").never_says("underscore")), digest(&push("helm", "helms")));

    for (tool, from) in [("helm", "rks"), ("rk chart", "helms")] {
        let pull = format!("{tool} pull oci://{}/{from}/web --plain-http --prov -d {from}", registry.host);
        let same = format!("cmp {from}/web-1.0.0+b.tgz web-1.0.0+b.tgz && cmp {from}/*.prov *.prov");
        sandbox.sh(&format!("mkdir {from} && {pull} && {same}")).succeeds();
    }
}

#[test]
fn tags_ranges_and_digests_choose_what_helm_chooses() {
    let (pair, registry) = (Pair::new(), Registry::open());
    let remote = format!("oci://{}/charts", registry.host);
    let [old, _, _] = ["1.2.0", "1.10.0", "2.0.0-rc.1"].map(|version| {
        let file = pair.rk.write("../web.tgz", archive("web", version));
        digest(&pair.rk.rk(format!("chart push {} {remote} --plain-http", file.display())).succeeds()).to_owned()
    });
    for rest in ["", " --devel", " --version '~1.2'", ":1.2.0", &format!("@{old}"), &format!(":1.2.0@{old}")] {
        let chart = format!("{remote}/web{rest} --plain-http");
        pair.same(0, &format!("rk chart pull {chart} 2>&1 && sha256sum * && rm *")).stdout_has("Digest: sha256:");
    }
    for rest in [" --version 3.x", ":1.2.0 --version 1.10.0", &format!(":1.10.0@{old}"), ":9.0.0", "s"] {
        pair.same(1, &format!("rk chart pull {remote}/web{rest} --plain-http"));
    }
    pair.same(0, &format!("rk chart template r {remote}/web --plain-http")).stdout_has("made: web-1.10.0");
    pair.same(1, &format!("rk chart show chart {remote}/web")).stderr_has("--plain-http");

    let web = |range: &str, alias: &str| json!({"name": "web", "version": range, "repository": remote, "alias": alias});
    pair.each(|sandbox| write_app(sandbox, json!([web("^1", "a"), web("1.2.0", "b")])));
    for verb in ["update", "build"] {
        let fetch = format!("rk chart dependency {verb} app --plain-http");
        pair.same(
            0,
            &format!("{fetch} && sha256sum app/charts/* && rm -r app/charts && grep -v generated app/Chart.lock"),
        );
    }

    let site = Site::start();
    let entry = json!({"name": "web", "version": "1.2.0", "urls": [format!("{remote}/web:1.2.0")], "digest": sha256(&archive("web", "1.2.0"))});
    site.put("/index.yaml", json!({"apiVersion": "v1", "entries": {"web": [entry]}}).to_string());
    pair.same(0, &format!("rk chart show chart web --repo {} --plain-http", site.url)).stdout_has("1.2.0");
}

#[test]
fn each_uses_the_others_login() {
    let sandbox = Sandbox::new();
    let registry = Registry::with_password(&sandbox);
    let host = &registry.host;
    let run = |script: String| sandbox.sh(&format!("{script} --ca-file server.pem"));
    let login = |tool: &str, password: &str| {
        run(format!("echo {password} | {tool} registry login {host} -u me --password-stdin"))
    };
    let push = |tool: &str| run(format!("{tool} push web.tgz oci://{host}"));
    sandbox.write("web.tgz", archive("web", "1.0.0"));
    let others = json!({"auths": {"other.test": {"auth": "YTpi", "email": "a@example.com"}}, "psFormat": "x"});
    sandbox.write(&format!("../home/{LOGINS}"), others.to_string());

    push("rk chart").fails().stderr_has("401").stderr_has("registry login");
    login("rk chart", "hunter3").fails().stderr_has("401").never_says("hunter3");
    assert_eq!(logins(&sandbox), others);
    login("rk chart", "hunter2").succeeds().stdout_is("").stderr_is("Login Succeeded\n");
    let written = fs::read(sandbox.home().join(LOGINS)).unwrap();
    push("helm").succeeds();
    sandbox.rk(format!("chart registry logout {host}")).succeeds();
    assert_eq!(logins(&sandbox), others);
    run(format!("rk chart pull oci://{host}/web")).fails();
    run(format!("rk chart pull oci://{host}/web --username me --password hunter2")).succeeds();

    login("helm", "hunter2").succeeds();
    assert_eq!(fs::read(sandbox.home().join(LOGINS)).unwrap(), written);
    push("rk chart").succeeds();
    sandbox.rk(format!("chart show chart oci://{host}/web")).fails().stderr_has("unknown authority");
    sandbox.rk(format!("chart show chart oci://{host}/web --insecure-skip-tls-verify")).succeeds();
}

#[test]
fn logins_come_from_helpers_and_from_docker() {
    const HELPER: &str = "#!/bin/sh\ncase $1 in\n  store) cat > kept;;\n  erase) rm kept;;\n  \
                          get) cat kept 2> /dev/null || { echo credentials not found in native keychain; exit 1; };;\nesac\n";
    let sandbox = Sandbox::new();
    let registry = Registry::with_password(&sandbox);
    let host = &registry.host;
    let push = || sandbox.rk(format!("chart push web.tgz oci://{host} --ca-file server.pem"));
    let docker = |config: Value| sandbox.write("../home/.docker/config.json", config.to_string());
    sandbox.write("web.tgz", archive("web", "1.0.0"));
    sandbox.program("docker-credential-test", HELPER);

    docker(json!({"auths": {format!("https://{host}/v1/"): {"auth": "bWU6aHVudGVyMg=="}}}));
    push().succeeds();
    docker(json!({"credsStore": "absent"}));
    push().fails().stderr_has("docker-credential-absent").stderr_has("401");

    let own = json!({"credHelpers": {host: "test"}});
    sandbox.write(&format!("../home/{LOGINS}"), own.to_string());
    sandbox.rk(format!("chart registry login {host} -u me -p hunter2 --insecure")).succeeds().never_says("hunter2");
    assert_eq!(logins(&sandbox), own);
    push().succeeds();
    docker(json!({}));
    sandbox.helm(format!("pull oci://{host}/web --ca-file server.pem")).succeeds();
    sandbox.rk(format!("chart registry logout {host}")).succeeds();
    assert!(!files(&sandbox, "").contains(&"kept".to_owned()));
    push().fails().stderr_has("401");
}

#[test]
fn tokens_are_fetched_for_nobody_for_a_login_and_for_an_identity_token() {
    let (sandbox, issuer) = (Sandbox::new(), Site::start());
    let registry = Registry::with_tokens(&sandbox, &issuer);
    let host = &registry.host;
    let push = |version: &str| {
        sandbox.write("web.tgz", archive("web", version));
        sandbox.rk(format!("chart push web.tgz oci://{host} --plain-http"))
    };
    push("1.0.0").fails().stderr_has("401");
    sandbox.rk(format!("chart registry login {host} -u me -p wrong --plain-http")).fails();
    sandbox.rk(format!("chart registry login {host} -u me -p hunter2 --plain-http")).succeeds();
    push("1.0.0").succeeds();
    sandbox.write(&format!("../home/{LOGINS}"), json!({"auths": {host: {"identitytoken": "lasting"}}}).to_string());
    push("1.1.0").succeeds();

    sandbox.rk(format!("chart registry logout {host}")).succeeds();
    issuer.take();
    sandbox.rk(format!("chart template oci://{host}/web --plain-http")).succeeds().stdout_has("made: web-1.1.0");
    assert_eq!(issuer.logins(), [""]);
}
