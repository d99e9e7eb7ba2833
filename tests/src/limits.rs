//! Input past a limit is refused by name, within a cap on memory.

use crate::releases::write_app;
use crate::support::Sandbox;

const CAP: &str = "ulimit -d 1048576";

fn assert_refused(sandbox: &Sandbox, scripts: &[&str]) {
    for script in scripts {
        let outcome = sandbox.sh(&format!("{CAP}; set +o pipefail; {script}")).run();
        assert!(outcome.status == Some(1) && outcome.stderr.contains("limit"), "{outcome}");
    }
}

#[test]
fn endless_input() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    sandbox.write("map.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: map}}");
    sandbox.program("endless", "#!/bin/sh\nexec cat /dev/zero");
    sandbox
        .write("kustomization.yaml", "generators: ['{apiVersion: example.com/v1, kind: Plugin, metadata: {name: a}}']");
    sandbox.write("zero/kustomization.yaml", "resources: [/dev/zero]");
    sandbox.program("kustomize", "#!/bin/sh\nexec cat /dev/zero");
    assert_refused(
        &sandbox,
        &[
            "endless | rk apply -f -",
            "rk apply -f <(endless)",
            "rk apply -k .",
            "rk apply -k zero --load-restrictor LoadRestrictionsNone",
            "rk apply -f map.yaml --kubeconfig /dev/zero",
            "rk apply -f map.yaml --certificate-authority /dev/zero",
            "rk apply -f map.yaml -o jsonpath-file=/dev/zero",
            "rk chart template a app -f /dev/zero",
            "rk chart template a app --set-file a=/dev/zero",
            "rk chart template a app --post-renderer endless",
            "rk chart install a app --sharing /dev/zero",
            "rk chart repo list --repository-config /dev/zero",
            "endless | rk chart repo add a http://127.0.0.1:1 --username a --password-stdin",
        ],
    );
}

#[test]
fn small_input_that_grows() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    let level = |number: usize| format!("a{number}: &a{number} [{}]\n", format!("*a{},", number - 1).repeat(9));
    sandbox.write("laughs.yaml", format!("a0: &a0 {{k: v}}\n{}", String::from_iter((1..30).map(level))));
    sandbox.write("deep.yaml", "[".repeat(1_000_000));
    for (name, template) in [
        ("recursion", r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#),
        ("doubling", r#"{{ $s := "ab" }}{{ range until 99 }}{{ $s = print $s $s }}{{ end }}"#),
        ("repeat", r#"{{ repeat 99999999999 "ab" }}"#),
        ("list", "{{ until 99999999999 }}"),
        ("nesting", &format!("{{{{ {} }}}}", "(".repeat(100_000))),
    ] {
        sandbox.write(&format!("{name}/Chart.yaml"), "{apiVersion: v2, name: c, version: 1.0.0}");
        sandbox.write(&format!("{name}/templates/a.yaml"), template);
        assert_refused(&sandbox, &[&format!("rk chart template a {name}")]);
    }
    assert_refused(
        &sandbox,
        &[
            "rk apply -f laughs.yaml",
            "rk apply -f deep.yaml",
            "rk chart template a app -f laughs.yaml",
            "rk chart template a app -f deep.yaml",
            "truncate -s 200M app/big && rk chart template a app",
            "tar -czf bomb.tgz app && rk chart template a bomb.tgz",
        ],
    );
}

#[test]
fn input_whose_values_would_not_fit() {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    let maps = format!("[{}0]", r#"{"a":0},"#.repeat(1_000_000));
    sandbox.write("big.json", format!(r#"{{"apiVersion":"v1","kind":"Pod","metadata":{{"name":"a"}},"spec":{maps}}}"#));
    sandbox.write("many.json", format!("[{}0]\n", r#"{"a":0},"#.repeat(1000)).repeat(1000));
    assert_refused(&sandbox, &["rk apply -f big.json", "rk apply -f many.json", "rk chart template a app -f big.json"]);
    for (name, template) in [
        ("json", r#"{{ printf "{\"a\":[%s0]}" (repeat 3000000 "0,") | fromJson | len }}"#),
        ("yaml", r#"{{ printf "a: [%s0]" (repeat 1000000 "{a: 0},") | fromYaml | len }}"#),
        ("documents", r#"{{ repeat 100001 "{}\n---\n" }}"#),
        ("output", r#"a: [{{ repeat 1000000 "{a: 0}," }}]"#),
    ] {
        sandbox.write(&format!("{name}/Chart.yaml"), "{apiVersion: v2, name: c, version: 1.0.0}");
        sandbox.write(&format!("{name}/templates/a.yaml"), template);
        assert_refused(&sandbox, &[&format!("rk chart template a {name}")]);
    }
}
