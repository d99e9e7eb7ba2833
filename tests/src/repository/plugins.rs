//! Installing plugins from archives, a registry and Git, beside Helm.

use std::fs;

use serde_json::{Value, json};

use super::signatures::make_keys;
use super::{Pair, Registry, Site, files, sha256};
use crate::support::Sandbox;

const ARCHIVE: &str = "greet-1.0.0.tgz";
const PLUGINS: &str = "~/.local/share/helm/plugins";

/// A sandbox in which `packer` has packed and signed the plugin `greet`, and a pair that has its public key.
fn packed(packer: &str) -> (Sandbox<'static>, Pair) {
    let (sandbox, pair) = (Sandbox::new(), Pair::new());
    make_keys(&sandbox);
    sandbox.write("source/plugin.yaml", "{name: greet, version: 1.0.0, command: $HELM_PLUGIN_DIR/bin/run}");
    sandbox.write("source/bin/run", "#!/bin/sh\necho hello\n");
    let script = format!("chmod +x source/bin/run && {packer} plugin package source --key team --keyring secret.gpg");
    sandbox.sh(&script).succeeds().stdout_is(&format!(
        "Successfully signed. Signature written to: {ARCHIVE}.prov\nSuccessfully packaged plugin and saved it to: {ARCHIVE}\n"
    ));
    pair.each(|side| {
        for file in ["public.gpg", "other.gpg"] {
            side.write(file, fs::read(sandbox.path(file)).unwrap());
        }
    });
    (sandbox, pair)
}

fn install_and_remove(pair: &Pair, source: &str) {
    pair.same(1, &format!("rk chart plugin install {source} --keyring other.gpg")).stderr_has("unknown entity");
    pair.same(0, &format!("rk chart plugin install {source} --keyring public.gpg")).stdout_has("Signed by: team");
    pair.same(0, &format!("rk chart greet && rk chart plugin list && ls -A {PLUGINS}")).stdout_has("\tsigned");
    pair.same(0, &format!("echo >> {PLUGINS}/{ARCHIVE}; rk chart plugin list")).stdout_has("mismatched");
    pair.same(0, &format!("rk chart plugin uninstall greet && ls -A {PLUGINS}"));
}

#[test]
fn an_archive_is_verified_whichever_tool_packed_it() {
    for packer in ["helm", "rk chart"] {
        let ((sandbox, pair), site) = (packed(packer), Site::start());
        let file = sandbox.path(ARCHIVE).display().to_string();
        pair.same(0, &format!("rk chart plugin verify {file} --keyring public.gpg"));
        install_and_remove(&pair, &file);

        let url = format!("{}/{ARCHIVE}", site.url);
        site.put(&format!("/{ARCHIVE}"), fs::read(&file).unwrap());
        pair.same(1, &format!("rk chart plugin install {url}")).stderr_has("no provenance file");
        site.put(&format!("/{ARCHIVE}.prov"), fs::read(format!("{file}.prov")).unwrap());
        install_and_remove(&pair, &url);
    }
}

/// Neither tool can push a plugin. This does what `oras push` would.
const PUSH: &str = r#"
import hashlib, sys, urllib.request as web
root = sys.argv[1]
for file in sys.argv[2:]:
    blob = open(file, "rb").read()
    place = web.urlopen(web.Request(f"{root}/blobs/uploads/", method="POST")).headers["Location"]
    headers = {"Content-Type": "application/octet-stream"}
    web.urlopen(web.Request(f"{place}&digest=sha256:{hashlib.sha256(blob).hexdigest()}", blob, headers, method="PUT"))
headers = {"Content-Type": "application/vnd.oci.image.manifest.v1+json"}
web.urlopen(web.Request(f"{root}/manifests/1.0.0", sys.stdin.buffer.read(), headers, method="PUT"))
"#;

#[test]
fn a_registry_serves_a_plugin() {
    let ((sandbox, pair), registry) = (packed("rk chart"), Registry::open());
    sandbox.write("config", "{}");
    sandbox.write("push.py", PUSH);
    let descriptor = |file: &str, kind: &str| -> Value {
        let bytes = fs::read(sandbox.path(file)).unwrap();
        json!({
            "mediaType": format!("application/vnd.oci.{kind}"), "digest": format!("sha256:{}", sha256(&bytes)),
            "size": bytes.len(), "annotations": {"org.opencontainers.image.title": file},
        })
    };
    let manifest = json!({
        "schemaVersion": 2, "artifactType": "application/vnd.helm.plugin.v1+json",
        "config": descriptor("config", "empty.v1+json"),
        "layers": ([ARCHIVE, &format!("{ARCHIVE}.prov")].map(|file| descriptor(file, "image.layer.v1.tar"))),
    });
    let push = format!("python3 push.py http://{}/v2/tools/greet config {ARCHIVE}*", registry.host);
    sandbox.sh(&push).stdin(manifest.to_string()).succeeds();

    let remote = format!("oci://{}/tools/greet", registry.host);
    for side in [&pair.helm, &pair.rk] {
        let install = format!("rk chart plugin install {remote}:1.0.0 --plain-http --keyring");
        side.sh(&format!("{install} other.gpg")).fails().stderr_has("unknown entity");
        side.sh(&format!("{install} public.gpg")).succeeds().stdout_has("Signed by: team");
    }
    pair.same(0, "rk chart greet && rk chart plugin list").stdout_has("\tsigned");
    sandbox.rk(format!("chart plugin install {remote} --version 1.x --plain-http --verify=false")).succeeds();
    sandbox.rk(format!("chart pull {remote} --plain-http")).fails().stderr_has("it is not a chart");
}

#[test]
fn git_gives_the_version_that_helm_takes() {
    let (origin, pair) = (Sandbox::new(), Pair::new());
    let release = |version: &str| {
        origin.write(
            "greet.git/plugin.yaml",
            format!("{{name: greet, version: {version}, hooks: {{update: echo hook}}}}"),
        );
        let commit = "git add . && git -c user.name=Team -c user.email=team@example.com commit -qm Release";
        origin.sh(&format!("cd greet.git && git init -q -b main && {commit} && git tag v{version}")).succeeds();
    };
    ["1.2.0", "1.10.0", "2.0.0"].into_iter().for_each(release);
    let install = format!("rk chart plugin install file://{}", origin.path("greet.git").display());
    pair.same(1, &install).stderr_has("--verify=false");
    pair.same(1, &format!("{install} --verify=false --version 3.x")).stderr_has("does not exist");
    assert!(files(&pair.rk, "../home/.local/share/helm/plugins").is_empty());
    for (version, found) in [("v1.2.0", "1.2.0"), ("^1", "1.10.0"), ("main", "2.0.0")] {
        let script = format!("{install} --verify=false --version {version} && rk chart plugin list && ls {PLUGINS}");
        pair.same(0, &format!("{script} && rk chart plugin uninstall greet")).stdout_has(found);
    }

    pair.same(0, &format!("{install} --verify=false"));
    release("2.1.0");
    pair.same(0, "rk chart plugin update greet && rk chart plugin list").stdout_has("hook\n").stdout_has("2.1.0");
    pair.same(1, &format!("echo >> {PLUGINS}/*/plugin.yaml; rk chart plugin update greet")).stderr_has("was modified");
}
