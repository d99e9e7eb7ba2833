//! Signing and verifying, in both directions with Helm. GnuPG makes the keys.

use std::fs;

use serde_json::json;

use super::{Registry, Site, files, write_app};
use crate::support::{Outcome, Sandbox};

const TOOLS: [&str; 2] = ["helm", "rk chart"];

/// Runs a script in which `key NAME ALGORITHM USES LIFETIME` makes a key, and `gpg` asks nothing.
#[track_caller]
pub(super) fn with_gpg(sandbox: &Sandbox, script: &str) -> Outcome {
    let prelude = r#"set -e; mkdir -p -m 700 ~/.gnupg; echo s2k-count 65536 > ~/.gnupg/gpg-agent.conf
        trap 'gpgconf --kill gpg-agent' EXIT
        gpg() { command gpg --batch --yes --quiet --pinentry-mode loopback --passphrase "$PASS" "$@"; }
        key() { gpg ${WHEN:+--faked-system-time $WHEN} --quick-generate-key "$1 <$1@example.com>" "${@:2}"; }
        fingerprint() { gpg --list-keys --with-colons "$1" | awk -F: '/^fpr/ && !seen++ {print $10}'; }"#;
    sandbox.sh(&format!("{prelude}\n{script}")).succeeds()
}

/// Makes `public.gpg` and `secret.gpg` with the key `team`, and `other.gpg` with a stranger's.
pub(super) fn make_keys(sandbox: &Sandbox) {
    with_gpg(
        sandbox,
        "key team ed25519 sign never; key other ed25519 sign never
         gpg --export team > public.gpg; gpg --export-secret-keys team > secret.gpg; gpg --export other > other.gpg",
    );
}

fn write_chart(sandbox: &Sandbox) {
    let about = json!({
        "apiVersion": "v2", "name": "web", "version": "1.0.0+b", "keywords": ["a", "-b"], "description": "é",
        "annotations": {"notes": "one\n...\n-----two\n"},
    });
    sandbox.write("web/Chart.yaml", about.to_string());
    sandbox.write("web/templates/a.yaml", "made: web\n");
}

fn signed_chart() -> Sandbox<'static> {
    let sandbox = Sandbox::new();
    write_chart(&sandbox);
    make_keys(&sandbox);
    sandbox.rk("chart package web --sign --key team --keyring secret.gpg -d store").succeeds();
    sandbox
}

/// Both tools must end and print alike.
#[track_caller]
fn both(sandbox: &Sandbox, status: i32, arguments: &str) -> Outcome {
    let [helm, rk] = TOOLS.map(|tool| sandbox.sh(&format!("{tool} {arguments}")).exits(status));
    rk.stdout_is(&helm.stdout)
}

#[test]
fn each_tool_verifies_what_the_other_signs() {
    let sandbox = Sandbox::new();
    write_chart(&sandbox);
    with_gpg(
        &sandbox,
        "PASS=hunter2; key rsa rsa2048 sign never; key nist nistp256 sign never; key edwards ed25519 sign 1y
         gpg --export > public.gpg; gpg --export-secret-keys > secret.gpg",
    );
    for key in ["rsa", "nist", "edwards"] {
        let signed = TOOLS.map(|tool| {
            let flags = format!("--sign --key {key} --keyring secret.gpg --passphrase-file -");
            sandbox.sh(&format!("echo hunter2 | {tool} package web {flags}")).succeeds();
            both(&sandbox, 0, "verify web-1.0.0+b.tgz --keyring public.gpg").stdout_has(&format!("Signed by: {key} <"));
            sandbox.sh("sed '/sha256:/,$d' web-1.0.0+b.tgz.prov").succeeds().stdout
        });
        assert_eq!(signed[0], signed[1]);
        with_gpg(&sandbox, "gpg --verify web-1.0.0+b.tgz.prov");
    }
    fs::remove_file(sandbox.path("web-1.0.0+b.tgz")).unwrap();
    for (flags, fault) in [
        ("--keyring secret.gpg", "--key is required"),
        ("--keyring secret.gpg --key example.com", "more than one key"),
        ("--keyring secret.gpg --key nobody", "private key not found"),
        ("--keyring public.gpg --key rsa", "not a private key"),
        ("--keyring secret.gpg --key rsa", "--passphrase-file"),
        ("--keyring secret.gpg --key rsa --passphrase-file web/Chart.yaml", "wrong passphrase"),
    ] {
        sandbox.rk(format!("chart package web --sign {flags}")).fails().stderr_has(fault);
        assert!(!sandbox.path("web-1.0.0+b.tgz").exists());
    }
}

#[test]
fn any_change_fails_the_check() {
    let sandbox = signed_chart();
    for (change, chart, fault) in [
        ("echo >> *.tgz", "*.tgz", "sha256 sum does not match"),
        ("sed -i s/1.0.0+b$/2.0.0/ *.prov", "*.tgz", "invalid signature"),
        ("mv *.tgz a.tgz; mv *.prov a.tgz.prov", "a.tgz", "does not contain a SHA for a file named \"a.tgz\""),
        ("sed -i /-----/d *.prov", "*.tgz", "signature block not found"),
        ("rm *.prov", "*.tgz", "could not load provenance file"),
        ("cp ../other.gpg keys", "*.tgz", "signature made by unknown entity"),
        ("rm keys", "*.tgz", "failed to load keyring"),
        ("true", "../web", "unpacked charts cannot be verified"),
    ] {
        sandbox.sh(&format!("rm -rf try; cp -r store try; cp public.gpg try/keys; cd try; {change}")).succeeds();
        for command in ["verify", "template r --verify", "show chart --verify"] {
            for tool in TOOLS {
                let script = format!("cd try; {tool} {command} {chart} --keyring keys");
                sandbox.sh(&script).fails().stdout_is("").stderr_has(fault);
            }
        }
    }
}

#[test]
fn a_keyring_may_be_armoured_or_gnupgs_own() {
    let sandbox = signed_chart();
    with_gpg(
        &sandbox,
        r"{ echo Our keys; gpg --armor --export other; echo; gpg --armor --comment Jörg --export team; } > KEYS
          sed 's/$/\r/' KEYS | iconv -f UTF-8 -t UTF-16 > windows.asc; head -c -60 KEYS > cut.asc
          gpg --armor --export-secret-keys team > secret.asc
          gpg --no-default-keyring --keyring gnupg-ring:./classic.gpg --import other.gpg public.gpg",
    );
    sandbox.rk("chart package web --sign --key team --keyring secret.asc").succeeds();
    let expected = sandbox.helm("verify web-1.0.0+b.tgz --keyring classic.gpg").succeeds().stdout;
    sandbox.sh(r"sed -i 's/$/ \r/' *.prov").succeeds();
    for flag in ["--keyring KEYS", "--keyring windows.asc", "--keyring classic.gpg", "--keyring secret.asc", ""] {
        sandbox.sh(&format!("rk chart verify web-1.0.0+b.tgz {flag}")).succeeds().stdout_is(&expected);
    }
    sandbox.rk("chart verify web-1.0.0+b.tgz --keyring cut.asc").fails().stderr_has("damaged or cut short");
    sandbox.rk("chart verify web-1.0.0+b.tgz --keyring web/Chart.yaml").fails().stderr_has("holds no OpenPGP key");
}

#[test]
fn only_a_key_in_force_counts() {
    let sandbox = signed_chart();
    with_gpg(
        &sandbox,
        r#"gpg --decrypt store/*.prov > text
           sign() { cp -r store $1; gpg "${@:2}" --clearsign -o $1/*.prov text; }
           WHEN=20200101T000000 key old ed25519 sign 1d; sign expired -u old --faked-system-time 20200101T010000
           key split ed25519 cert never; gpg --quick-add-key $(fingerprint split) ed25519 sign; sign subkey -u split
           key weak rsa2048 sign never; sign sha1 -u weak --digest-algo SHA1
           gpg --export-secret-keys > secret.gpg; gpg --export-secret-subkeys split > subkeys.gpg
           sed 's/^://' ~/.gnupg/openpgp-revocs.d/$(fingerprint team).rev | gpg --import
           gpg --export > all.gpg; cat public.gpg all.gpg > appended.gpg"#,
    );
    both(&sandbox, 0, "verify subkey/*.tgz --keyring all.gpg");
    both(&sandbox, 1, "verify expired/*.tgz --keyring all.gpg").stderr_has("has expired");
    both(&sandbox, 1, "verify store/*.tgz --keyring all.gpg").stderr_has("has been revoked");
    sandbox.sh("rk chart verify store/*.tgz --keyring appended.gpg").fails().stderr_has("has been revoked");
    sandbox.sh("rk chart verify sha1/*.tgz --keyring all.gpg").fails().stderr_has("SHA1");

    sandbox.rk("chart package web --sign --key old --keyring secret.gpg").fails().stderr_has("has expired");
    for keyring in ["secret.gpg", "subkeys.gpg"] {
        sandbox.rk(format!("chart package web --sign --key split --keyring {keyring}")).succeeds();
        both(&sandbox, 0, "verify *.tgz --keyring all.gpg");
    }
}

#[test]
fn a_download_is_verified_before_it_is_used() {
    let (sandbox, site, registry) = (signed_chart(), Site::start(), Registry::open());
    let remote = format!("oci://{}/charts", registry.host);
    sandbox.sh(&format!("rk chart repo index store; rk chart push store/*.tgz {remote} --plain-http")).succeeds();
    for file in files(&sandbox, "store") {
        site.put(&format!("/{file}"), fs::read(sandbox.path("store").join(&file)).unwrap());
    }
    sandbox.rk(format!("chart repo add shop {}", site.url)).succeeds();
    for chart in ["shop/web".to_owned(), format!("{remote}/web --version 1.0.0+b --plain-http")] {
        sandbox.rk(format!("chart pull {chart} --verify --keyring other.gpg")).fails().stderr_has("unknown entity");
        assert!(!sandbox.path("web-1.0.0+b.tgz").exists());
        for command in ["template r", "install r", "upgrade r", "show values"] {
            both(&sandbox, 1, &format!("{command} {chart} --verify --keyring other.gpg")).stderr_has("unknown entity");
        }
        both(&sandbox, 0, &format!("template r {chart} --verify --keyring public.gpg")).stdout_has("made: web");
        both(&sandbox, 0, &format!("pull {chart} --verify --keyring public.gpg && ls web-* && rm web-*"));
    }

    for repository in [&site.url, &remote] {
        write_app(&sandbox, json!([{"name": "web", "version": "1.0.0+b", "repository": repository}]));
        let update = "chart dependency update app --plain-http --verify --keyring";
        sandbox.rk(format!("{update} other.gpg")).fails().stderr_has("unknown entity");
        assert!(files(&sandbox, "app/charts").is_empty());
        sandbox.rk(format!("{update} public.gpg")).succeeds();
        sandbox.sh("rm app/charts/web-1.0.0+b.tgz && rmdir app/charts").succeeds();
    }

    let unsigned = format!("rm store/*.prov; rk chart push store/*.tgz {remote} --plain-http");
    sandbox.sh(&unsigned).succeeds();
    let build = "chart dependency build app --plain-http --verify --keyring public.gpg";
    sandbox.rk(build).fails().stderr_has("failed to fetch provenance");
}

#[test]
fn a_chart_that_is_pinned_by_digest_can_be_verified() {
    let (sandbox, registry) = (signed_chart(), Registry::open());
    let pushed = sandbox.sh(&format!("rk chart push store/*.tgz oci://{} --plain-http", registry.host)).succeeds();
    let digest = pushed.stderr.lines().find_map(|line| line.strip_prefix("Digest: ")).unwrap();
    let chart = format!("oci://{}/web@{digest} --plain-http", registry.host);
    sandbox.rk(format!("chart pull {chart} --verify --keyring public.gpg")).succeeds().stdout_has("Signed by: team");
}
