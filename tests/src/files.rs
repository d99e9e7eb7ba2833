//! Each kind of file that users write, saved as people really save it, gives the clean file's result.

use std::fs;

use crate::releases::write_app;
use crate::support::{Sandbox, User};

const FOLDER: &str = "Größe und 名前";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

fn savings(text: &str) -> [(&'static str, Vec<u8>); 8] {
    [
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("a byte order mark", format!("\u{feff}{text}").into()),
        ("UTF-16, as PowerShell writes it", utf16(text, u16::to_le_bytes)),
        ("big-endian UTF-16", utf16(text, u16::to_be_bytes)),
        ("no final newline", text.trim_end().into()),
        ("a comment header", format!("# © Größe\n#\n\n---\n{text}").into()),
        ("a byte order mark before a comment", format!("\u{feff}# header\r\n{text}").into()),
        ("blank documents at the end", format!("{text}---\n# nothing\n---\n").into()),
    ]
}

/// Gives the clean file's output.
fn reads_every_saving(sandbox: &Sandbox, file: &str, clean: &str, command: &str) -> String {
    let run = |content: &[u8]| {
        sandbox.write(&format!("{FOLDER}/{file}"), content);
        let words: Vec<_> = command.split(' ').map(|word| word.replace('@', FOLDER)).collect();
        sandbox.rk(Vec::from_iter(words.iter().map(String::as_str)).as_slice()).run()
    };
    let expected = run(clean.as_bytes());
    assert_eq!(expected.status, Some(0), "{expected}");
    for (how, content) in savings(clean) {
        let outcome = run(&content);
        assert!((outcome.status, &outcome.stdout) == (Some(0), &expected.stdout), "{file} with {how}: {outcome}");
    }
    expected.stdout
}

fn with_app() -> Sandbox<'static> {
    let sandbox = Sandbox::new();
    write_app(&sandbox);
    fs::rename(sandbox.path("app"), sandbox.path(FOLDER)).unwrap();
    sandbox
}

#[test]
fn a_manifest() {
    let clean = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    é\n    名\n  last: x\n";
    let command = "apply -f @/a.yaml --dry-run=server -o jsonpath={.data.text}{.data.last}";
    assert_eq!(reads_every_saving(&Sandbox::new(), "a.yaml", clean, command), "é\n名\nx");
}

#[test]
fn a_kubeconfig() {
    let sandbox = Sandbox::new();
    let clean = rk_yaml::to_yaml(&sandbox.plane().kubeconfig_for(User::Admin, None));
    assert!(reads_every_saving(&sandbox, "config", &clean, "version --kubeconfig @/config").contains("Server Version"));
}

#[test]
fn values() {
    for (file, command) in [("values.yaml", "chart template a @"), ("own.yaml", "chart template a @ -f @/own.yaml")] {
        let output = reads_every_saving(&with_app(), file, "mq:\n  tag: 3.9.1\nqueue: größe\n", command);
        assert!(output.contains("mq:3.9.1") && output.contains("größe"), "{output}");
    }
}

#[test]
fn a_charts_metadata() {
    let clean = "apiVersion: v2\nname: app\ndescription: Größe\nversion: 1.0.0\n";
    assert!(reads_every_saving(&with_app(), "Chart.yaml", clean, "chart show chart @").contains("Größe"));
}

#[test]
fn a_sharing_file() {
    let (sandbox, clean) = (with_app(), "dependencies:\n- name: mq\n  values:\n    queue: größe-{{ .Shared.Port }}\n");
    sandbox.write(&format!("{FOLDER}/sharing.yaml"), clean);
    sandbox.rk(["chart", "install", "a", FOLDER]).succeeds();
    assert_eq!(sandbox.get("configmap", "a")["data"]["queue"], "größe-5672");
    reads_every_saving(&sandbox, "sharing.yaml", clean, "chart diff a @");
    reads_every_saving(&sandbox, "own.yaml", clean, "chart diff a @ --sharing @/own.yaml");
}
