//! What a diff prints, and what an external program gets.

use crate::server_side::{SHOP, config_map, rk};
use crate::support::{Sandbox, assert_same_text};

fn role(name: &str, rules: &[usize]) -> String {
    let rule = |number: &usize| {
        let verbs = ["get", "get, list", "list, watch"][number % 3];
        format!("{{apiGroups: [g{}], resources: [r{number}], verbs: [{verbs}]}}", number % 2)
    };
    let rules = rules.iter().map(rule).collect::<Vec<_>>().join(", ");
    format!(
        "---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: {name:?}}}, rules: [{rules}]}}\n"
    )
}

/// Needs GNU diff, which is what kubectl runs.
#[test]
fn files_and_hunks_are_those_of_gnu_diff() {
    let sandbox = Sandbox::new();
    let edits: [(&str, &[usize]); 9] = [
        ("first", &[6, 0, 1, 2, 3, 4, 5]),
        ("middle", &[0, 1, 2, 8, 3, 4, 5]),
        ("last", &[0, 1, 2, 3, 4, 5, 11]),
        ("Removed", &[0, 2, 3, 5]),
        ("a b", &[0, 1, 3, 2, 4, 5]),
        ("é", &[1, 2, 3, 4, 5, 0]),
        ("sys:\"x\"", &[0, 7, 2, 3, 10, 5]),
        ("same", &[0, 1, 2, 3, 4, 5]),
        ("none", &[]),
    ];
    let live: String = edits.iter().map(|(name, _)| role(name, &[0, 1, 2, 3, 4, 5])).collect();
    rk(&sandbox, "apply", &live).succeeds();
    let edited: String = edits.iter().map(|(name, rules)| role(name, rules)).collect();

    let script = "#!/bin/sh\ncp -r \"$1\" LIVE; cp -r \"$2\" MERGED\ndiff -u -N LIVE MERGED | sed 's/\t.*//'\n";
    sandbox.program("gnu", script);
    let expected = rk(&sandbox, "diff", &edited).env("KUBECTL_EXTERNAL_DIFF", "gnu").succeeds().stdout;
    assert_same_text("the diff", &expected, &rk(&sandbox, "diff", &edited).exits(1).stdout);
}

#[test]
fn the_last_entry_for_an_object_stands() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &config_map("mode: fast")).succeeds();
    let twice = |first, second| format!("---\n{}\n---\n{}", config_map(first), config_map(second));
    rk(&sandbox, "diff", &twice("mode: safe", "mode: fast")).succeeds().stdout_is("");
    rk(&sandbox, "diff", &twice("mode: safe", "mode: slow")).exits(1).stdout_has("+  mode: slow").never_says("safe");
}

#[test]
fn a_change_of_ownership_shows_only_with_managed_fields() {
    let (sandbox, manifest) = (Sandbox::new(), config_map("mode: fast"));
    rk(&sandbox, "apply --server-side", &manifest).succeeds();
    rk(&sandbox, "diff --server-side --field-manager blue", &manifest).succeeds();
    for flags in ["", "--read-only"] {
        let command = format!("diff --server-side --field-manager blue --show-managed-fields {flags}");
        rk(&sandbox, &command, &manifest).exits(1).stdout_has("+    manager: blue\n");
    }
}

#[test]
fn a_pruned_object_is_removed_without_its_managed_fields() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &format!("{SHOP}---\n{}", config_map("mode: fast"))).succeeds();
    let command = "diff --prune --prune-allowlist core/v1/ConfigMap";
    rk(&sandbox, command, SHOP).exits(1).stdout_matches(r"^@@ -1,\d+ \+0,0 @@$").never_says("managedFields");
    sandbox.program("list", "#!/bin/sh\nls \"$1\" | wc -l; ls \"$2\" | wc -l; stat -c %a \"$1\"\n");
    rk(&sandbox, command, SHOP).env("KUBECTL_EXTERNAL_DIFF", "list").succeeds().stdout_is("2\n1\n700\n");
    assert_eq!(std::fs::read_dir(sandbox.root().join("tmp")).unwrap().count(), 0);
}

#[test]
fn no_diff_program_is_needed_and_colour_can_be_forced() {
    let sandbox = Sandbox::new();
    let diff = || rk(&sandbox, "diff", &config_map("mode: fast")).env("PATH", "");
    diff().exits(1).stdout_has("\n+  mode: fast\n").never_says("\x1b");
    diff().env("CLICOLOR_FORCE", "1").exits(1).stdout_has("\x1b[32m+  mode: fast\x1b[0m\n");
}
