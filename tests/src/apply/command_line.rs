//! Flags, input and output.

use std::io::{Read, Write};
use std::net::TcpListener;

use super::{config_maps, deployment};
use crate::support::{Proxy, Sandbox};

#[test]
fn flags_are_taken_in_every_spelling_and_place() {
    let sandbox = Sandbox::new();
    sandbox.write("app.yaml", config_maps(1, "a"));
    for line in [
        "-f app.yaml -o name apply",
        "apply -f=app.yaml -o=name -R=false --validate --dry-run=none",
        "apply -fapp.yaml -o yaml -oname --overwrite=True --grace-period -1 --cascade=false --timeout 1m30s",
        "--v=0 --request-timeout 30 apply --filename app.yaml --output name --context= --wait",
    ] {
        sandbox.rk(line).succeeds().stdout_is("configmap/c0\n");
    }
}

#[test]
fn groups_on_both_sides_of_the_verb_are_all_impersonated() {
    let sandbox = Sandbox::new();
    let proxy = Proxy::recording(&sandbox);
    sandbox.rk("--as ada --as-group a apply -f - --as-group b").stdin(config_maps(1, "a")).through(&proxy).fails();
    let groups: Vec<_> = proxy.requests()[0]
        .headers
        .iter()
        .filter(|(name, _)| name == "impersonate-group")
        .map(|(_, value)| value.clone())
        .collect();
    assert_eq!(groups, ["a", "b"]);
}

#[test]
fn a_flag_that_rk_lacks_is_refused_before_any_write() {
    let sandbox = Sandbox::new();
    for (flags, said) in [
        ("--record", "change-cause"),
        ("-o go-template={{.kind", "error parsing template"),
        ("-o jsonpath={.kind", "jsonpath"),
        ("--kuberc x", "kuberc"),
        ("--concurrency 0", "--concurrency"),
    ] {
        sandbox.rk(format!("apply -f - {flags}")).stdin(config_maps(1, "a")).fails().stderr_has(said);
    }
    assert!(sandbox.list("configmaps").is_empty());
}

#[test]
fn only_the_servers_warnings_count_as_errors() {
    let sandbox = Sandbox::new();
    let repeated = config_maps(1, "a, v: b");
    sandbox.rk("apply -f - --warnings-as-errors").stdin(repeated).succeeds().stderr_has("Warning:");
    let hidden = deployment("", "env: [{name: A}, {name: A}]");
    let outcome = sandbox.rk("apply -f - --warnings-as-errors").stdin(hidden).fails();
    outcome.stdout_is("deployment.apps/shop created\n").stderr_has("STDIN:12:").stderr_has("1 warning received");
}

#[test]
fn a_deprecation_is_told_once_even_when_nothing_is_written() {
    let sandbox = Sandbox::new();
    let mut definition = super::widget_definition(sandbox.namespace(), &super::free_form());
    definition["spec"]["versions"][0]["deprecated"] = true.into();
    sandbox.define(&definition);
    let version = format!("{}.example.org/v1", sandbox.namespace());
    let widgets = ["a", "b"].map(|name| format!("{{apiVersion: {version}, kind: Widget, metadata: {{name: {name}}}}}"));
    for _ in 0..2 {
        let outcome = sandbox.rk("apply -f -").stdin(widgets.join("\n---\n")).succeeds();
        assert_eq!(outcome.stderr.matches("deprecated").count(), 1, "{outcome}");
    }
}

#[test]
fn output_that_cannot_be_written_fails_the_run_after_it_is_done() {
    let sandbox = Sandbox::new();
    sandbox.sh("rk apply -f - > /dev/full").stdin(config_maps(3, "a")).fails().stderr_has("output was lost");
    assert_eq!(sandbox.list("configmaps").len(), 3);
}

#[test]
fn a_manifest_is_read_from_a_url() {
    let sandbox = Sandbox::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        let (mut request, body) =
            ([0; 4096], config_maps(1, "a") + "{apiVersion: v1, kind: ConfigMap, metadata: {name: Bad}}");
        let length = client.read(&mut request).unwrap();
        write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        String::from_utf8_lossy(&request[..length]).to_lowercase()
    });
    let outcome = sandbox.rk(format!("apply -f http://{address}/app.yaml?token=private")).fails();
    outcome.stdout_is("configmap/c0 created\n").stderr_has("/app.yaml:3:").never_says("private");
    assert!(!server.join().unwrap().contains("authorization"));
}

#[test]
fn without_configuration_no_server_is_tried() {
    let sandbox = Sandbox::new();
    let outcome =
        sandbox.rk("apply -f - -v=6").env("KUBECONFIG", sandbox.path("absent")).stdin(config_maps(1, "a")).fails();
    outcome.stderr_matches("(?i)no .*config").never_says("GET");
}

#[test]
fn a_terminal_gets_colour_and_a_summary() {
    let sandbox = Sandbox::new();
    sandbox.write("app.yaml", config_maps(2, "a"));
    let on_a_terminal = r#"python3 -c 'import pty; pty.spawn(["rk", "apply", "-f", "app.yaml"])'"#;
    sandbox
        .sh(on_a_terminal)
        .env("TERM", "xterm")
        .succeeds()
        .stdout_has("configmap/c0 \u{1b}[32mcreated")
        .stdout_has("2 created");
}
