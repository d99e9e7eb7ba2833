//! A Secret's values appear nowhere.

use serde_json::json;

use crate::server_side::{config_map, edit, rk, secret};
use crate::support::{Outcome, Sandbox};

/// The values in these tests all start with "hunter".
#[track_caller]
fn keeps_quiet(outcome: Outcome) -> Outcome {
    outcome.never_says("hunter").never_says("aHVudGVy")
}

#[test]
fn no_kind_of_diff_shows_a_value() {
    let sandbox = Sandbox::new();
    sandbox.program("show", "#!/bin/sh\ncat \"$1\"/* \"$2\"/*; exit 1\n");
    let each_diff = |manifest: &str, line: &str| {
        for strategy in ["", "--server-side --force-conflicts", "--server-side --field-manager ci --force-conflicts"] {
            for flags in ["-v 9 --show-managed-fields", "--read-only"] {
                keeps_quiet(rk(&sandbox, &format!("diff {strategy} {flags}"), manifest).exits(1)).stdout_has(line);
            }
        }
        keeps_quiet(rk(&sandbox, "diff", manifest).env("KUBECTL_EXTERNAL_DIFF", "show").exits(1)).stdout_has("***");
    };
    each_diff(&secret("key: hunter2"), "+  key: '***'");
    rk(&sandbox, "apply", &secret("key: hunter2")).succeeds();
    each_diff(&secret("key: hunter3"), "+  key: '*** (after)'");
    keeps_quiet(rk(&sandbox, "diff --prune --prune-allowlist core/v1/Secret", &config_map("")).exits(1))
        .stdout_has("-  key: '***'");
}

#[test]
fn copies_in_annotations_are_masked_and_other_annotations_are_not() {
    let sandbox = Sandbox::new();
    rk(&sandbox, "apply", &secret("key: hunter2")).succeeds();
    let annotations = json!({
        "quoted": "the key is hunter2",
        "encoded": "aHVudGVyMg==",
        "older": r#"{"kind":"Secret","stringData":{"key":"hunter1"}}"#,
        "packed": "H4sIhunter",
        "owner": "payments",
    });
    edit(&sandbox, "secret", "tool", json!({"metadata": {"annotations": annotations}}));
    keeps_quiet(sandbox.rk("owners secret/shop").succeeds()).stdout_has("owner: payments");
    keeps_quiet(sandbox.rk("owners secret/shop -o json").succeeds());
    sandbox.program("show", "#!/bin/sh\ncat \"$1\"/* \"$2\"/*\n");
    let diff = rk(&sandbox, "diff", &secret("key: hunter3")).env("KUBECTL_EXTERNAL_DIFF", "show");
    keeps_quiet(diff.succeeds()).stdout_has("owner: payments");
}

#[test]
fn values_in_the_wrong_place_are_masked_too() {
    let sandbox = Sandbox::new();
    let misplaced = [
        secret("key: hunter2").replace("stringData", "stringdata"),
        secret("key: hunter2").replace("stringData", "data"),
        secret("key: {nested: hunter2}"),
        secret("key: [hunter2]"),
        secret("").replace("{}", "hunter2"),
        secret("").replace("name: shop", "name: shop, stringData: {key: hunter2}"),
    ];
    for exists in [false, true] {
        if exists {
            rk(&sandbox, "apply --server-side", &secret("key: hunter1")).succeeds();
        }
        for command in ["diff", "diff --read-only", "diff --server-side", "diff --server-side --read-only"] {
            for manifest in &misplaced {
                let outcome = keeps_quiet(rk(&sandbox, command, manifest).run());
                assert!(matches!(outcome.status, Some(0..=2)), "{outcome}");
            }
        }
    }
}

#[test]
fn a_conflict_names_the_key_and_neither_value() {
    let sandbox = Sandbox::new();
    let with_data = |value: &str| secret(&format!("key: {value}")).replace("stringData", "data");
    rk(&sandbox, "apply --server-side --field-manager red", &with_data("aHVudGVyMg==")).succeeds();
    for dry_run in ["client", "none"] {
        let apply = rk(&sandbox, &format!("apply --server-side --dry-run={dry_run} -v 9"), &with_data("aHVudGVyMw=="));
        keeps_quiet(apply.fails()).stderr_has(".data.key is ***");
    }
}
