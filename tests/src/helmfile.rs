//! The real helmfile, with rk linked as `helm` and no plugin installed.

use std::os::unix::fs::symlink;

use xtask::programs::HELMFILE;

use crate::support::{Run, Sandbox, rk_path};

const TEMPLATES: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  text: {{ required "text is needed" .Values.text }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
stringData:
  word: {{ .Values.word }}
"#;

const PROJECT: &str = "helmDefaults: {historyMax: 5, timeout: 60, syncArgs: [--force-conflicts]}
releases:
- {name: first, chart: ./note, values: [{text: alpha}]}
- {name: second, chart: ./note, needs: [first], set: [{name: text, value: beta}, {name: word, value: quince}]}
";

fn project() -> Sandbox<'static> {
    let sandbox = Sandbox::new();
    sandbox.write("note/Chart.yaml", "{apiVersion: v2, name: note, version: 1.0.0}");
    sandbox.write("note/values.yaml", "{word: unset}");
    sandbox.write("note/templates/all.yaml", TEMPLATES);
    sandbox.write("helmfile.yaml", PROJECT);
    symlink(HELMFILE.path().unwrap(), sandbox.root().join("bin/helmfile")).unwrap();
    symlink(rk_path(), sandbox.path("helm")).unwrap();
    sandbox
}

fn helmfile<'s>(sandbox: &'s Sandbox, command: &str) -> Run<'s> {
    let run = sandbox.sh(&format!("helmfile --no-color --helm-binary $PWD/helm --namespace $NS {command}"));
    run.env("HELMFILE_UPGRADE_NOTICE_DISABLED", "1")
}

fn revisions(sandbox: &Sandbox) -> usize {
    sandbox.list("Secret").iter().filter(|secret| secret["type"] == "helm.sh/release.v1").count()
}

#[test]
fn helmfile_upgrades_only_what_has_changed() {
    let sandbox = project();
    helmfile(&sandbox, "template").succeeds().stdout_has("text: alpha").stdout_has("text: beta");
    let preview = helmfile(&sandbox, "diff --detailed-exitcode --context 3").exits(2);
    preview
        .stdout_has("+   text: alpha")
        .stdout_has("+   text: beta")
        .never_says("cXVpbmNl")
        .never_says("word: quince");
    assert_eq!(revisions(&sandbox), 0);

    helmfile(&sandbox, "apply --suppress-secrets").succeeds();
    helmfile(&sandbox, "apply --detailed-exitcode").succeeds();
    assert_eq!(revisions(&sandbox), 2);

    sandbox.sh(r#"kubectl patch configmap second -p '{"data": {"text": "by hand"}}'"#).succeeds();
    helmfile(&sandbox, "apply --detailed-exitcode").exits(2).stdout_has("-   text: by hand\n+   text: beta\n");
    assert_eq!((revisions(&sandbox), &sandbox.get("ConfigMap", "second")["data"]["text"]), (3, &"beta".into()));

    helmfile(&sandbox, "destroy").succeeds();
    assert_eq!((revisions(&sandbox), sandbox.find("ConfigMap", "first")), (0, None));
}

#[test]
fn helmfile_takes_a_failed_diff_for_an_error_and_not_for_a_change() {
    let sandbox = project();
    sandbox.write("helmfile.yaml", "releases: [{name: first, chart: ./note}]");
    helmfile(&sandbox, "apply").exits(1).stderr_has("text is needed");
    assert_eq!(revisions(&sandbox), 0);
}

#[test]
fn the_stub_lets_helmfile_pass_the_flags_of_a_recent_helm_diff() {
    let sandbox = project();
    sandbox.write("helmfile.yaml", PROJECT.replace("timeout: 60", "suppressOutputLineRegex: [alpha]"));
    sandbox.rk("chart diff install-stub").succeeds();
    let preview = helmfile(&sandbox, "diff").succeeds().stdout_has("+   text: beta");
    preview.stdout_never_matches("text: alpha");
}
