use rk_yaml::{MAX_DEPTH, MAX_INPUT_BYTES};

use crate::{document, refusal};

fn nested(depth: usize, inner: &str) -> String {
    format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth))
}

#[track_caller]
fn assert_refused(input: impl AsRef<[u8]>, limit: &str) {
    let cause = refusal(input).to_string();
    assert!(cause.contains(limit), "{cause}");
}

#[test]
fn nesting_is_limited() {
    for inner in ["1", "yaml"] {
        assert!(document(&nested(MAX_DEPTH, inner)).value().is_array());
        assert_refused(nested(MAX_DEPTH + 1, inner), "100 levels");
    }
    assert_refused(nested(200_000, ""), "100 levels");
    assert_refused(format!("a: {}", nested(200_000, "")), "100 levels");
    assert_refused("- ".repeat(200_000), "100 levels");
}

#[test]
fn aliases_cannot_nest_past_the_limit() {
    assert_refused(format!("a: &a {}\nb: {}", nested(60, ""), nested(60, "*a")), "100 levels");
}

#[test]
fn aliases_cannot_multiply_values() {
    let levels = (1..30).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    assert_refused(format!("a0: &a0 []\n{}", levels.collect::<String>()), "limit of 400000 values");
}

#[test]
fn copied_maps_weigh_more_than_copied_lists() {
    let copies = |item: &str| format!("a: &a [{}]\nb: [{}]", item.repeat(200), "*a,".repeat(200));
    assert!(document(&copies("[k],")).value().is_object());
    assert_refused(copies("{k},"), "limit of 400000 values");
}

#[test]
fn aliases_cannot_multiply_text() {
    let long = "y".repeat(100_000);
    let copies = |count| format!("z: [{}]\n", "*x,".repeat(count));
    assert_refused(format!("x: &x {long}\n{}", copies(50_000)), "limit of 16 MiB");
    assert_refused(format!("x: &x\n  ? {long}\n{}", copies(50_000)), "limit of 16 MiB");
    assert_refused(format!("---\nx: &x {long}\n{}", copies(100)).repeat(2), "limit of 16 MiB");
}

#[test]
fn input_size_is_limited() {
    assert_refused(vec![0; MAX_INPUT_BYTES + 1], "size limit of 128 MiB");
}

#[test]
fn a_flood_of_repeated_keys_does_not_hide_those_at_the_top() {
    let document = document(&format!("a: {{{}}}\na: 2\n", "k: 1,".repeat(1000)));
    assert_eq!(document.repeated_keys().len(), 101);
    assert_eq!(document.repeated_keys()[100].path(), ["a".into()]);
}

#[test]
fn looking_through_merges_of_merges_ends() {
    let levels = (1..5000).map(|level| format!("a{level}: &a{level} {{<<: [*a{0}, *a{0}]}}\n", level - 1));
    let document = document(&format!("a0: &a0 {{k: 1}}\n{}", levels.collect::<String>()));
    assert_eq!(document.origins().locate(&["a4999".into(), "k".into()]).value().line(), 1);
    assert!(!document.origins().locate(&["a4999".into(), "absent".into()]).is_exact());
}
