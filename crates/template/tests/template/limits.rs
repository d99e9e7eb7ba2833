//! Where Go would run out of memory, stack or patience.

use rk_template::ErrorKind;

use crate::host;

/// On a small stack, to show that no limit depends on the thread.
fn render(template: &str) -> Result<String, rk_template::Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(128 << 10);
        thread.spawn_scoped(scope, || host::render(template).map(|output| output.to_string())).unwrap().join().unwrap()
    })
}

#[track_caller]
fn assert_stopped(template: &str, words: &str) {
    let error = render(template).map(|output| output.len()).expect_err(template);
    assert_eq!(error.kind(), ErrorKind::Limit, "{template}: {}", error.message());
    assert!(error.message().contains(words), "{template}: {}", error.message());
    assert!(error.location().is_some(), "{template}");
}

#[test]
fn endless_recursion_is_stopped() {
    for call in [r#"template "a" ."#, r#"include "a" ."#, r#"tpl "{{ include `a` . }}" ."#] {
        assert_stopped(
            &format!(r#"{{{{ define "a" }}}}{{{{ {call} }}}}{{{{ end }}}}{{{{ {call} }}}}"#),
            "deeper than the limit of 2000",
        );
    }
}

#[test]
fn recursion_as_deep_as_helm_allows_works() {
    let template = r#"{{ define "a" }}{{ if . }}{{ include "a" (sub . 1) }}{{ else }}done{{ end }}{{ end }}{{ include "a" 1000 }}"#;
    assert_eq!(render(template).unwrap(), "done");
}

#[test]
fn deep_syntax_is_refused_but_a_long_chain_of_else_is_not() {
    assert_stopped(&format!("{{{{ {}", "(".repeat(10_000)), "nest deeper");
    assert_stopped(&"{{ if 1 }}".repeat(10_000), "nest deeper");
    assert_eq!(render(&format!("{{{{ {}1{} }}}}", "(".repeat(200), ")".repeat(200))).unwrap(), "1");
    assert_eq!(
        render(&format!("{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}", "{{ else if 0 }}".repeat(5_000))).unwrap(),
        "last"
    );
}

#[test]
fn a_map_that_contains_itself_can_be_read_but_not_consumed() {
    let cyclic = |action: &str| {
        format!(
            r#"{{{{ $a := dict }}}}{{{{ $_ := set $a "a" $a }}}}{{{{ $b := dict }}}}{{{{ $_ := set $b "a" $b }}}}{action}"#
        )
    };
    assert_eq!(
        render(&cyclic("{{ len $a.a.a }} {{ keys $a }} {{ range $k, $v := $a }}{{ $k }}{{ end }}")).unwrap(),
        "1 [a] a"
    );
    for action in ["$a", "toJson $a", "deepCopy $a", "merge $a $b", "deepEqual $a $b", "dict $a 1", "printf `%v` $a"] {
        assert_stopped(&cyclic(&format!("{{{{ {action} }}}}")), "contains itself");
    }
}

#[test]
fn deep_and_doubled_lists_are_neither_printed_nor_a_danger_to_drop() {
    assert_stopped("{{ $l := list }}{{ range 50000 }}{{ $l = list $l }}{{ end }}{{ $l }}", "nests deeper");
    assert_stopped("{{ $l := repeat 1000 `x` }}{{ range 64 }}{{ $l = list $l $l }}{{ end }}{{ $l }}", "larger than");
    assert_eq!(render("{{ $l := list }}{{ range 200 }}{{ $l = list $l }}{{ end }}{{ toJson $l | fromJson | deepCopy | print | len }}").unwrap(), "402");
}

#[test]
fn runaway_lists_are_stopped() {
    for call in ["until 9223372036854775807", "untilStep 0 -9223372036854775807 -2", "seq 100000000000"] {
        assert_stopped(&format!("{{{{ {call} }}}}"), "2000000 items");
    }
    assert_stopped("{{ $l := list 1 }}{{ range 64 }}{{ $l = concat $l $l }}{{ end }}", "2000000 items");
}

#[test]
fn runaway_text_is_stopped() {
    for call in [
        "repeat 9223372036854775807 `ab`",
        "indent 9223372036854775807 `a`",
        "nindent 1000000 (repeat 100 \"\\n\")",
        "randAlpha 100000000000",
        "randBytes 100000000000",
        "printf `%9000000v` (until 100000)",
        "replace `a` (repeat 100000 `b`) (repeat 100000 `a`)",
        "regexReplaceAll `a` (repeat 1000 `a`) (repeat 1000000 `b`)",
        "join (repeat 100000 `a`) (until 100000)",
        "wrapWith 1 (repeat 100000 `b`) (repeat 100000 `a`)",
        "$s := `a` }}{{ range 64 }}{{ $s = print $s $s }}{{ end",
        "$s := repeat 1000000 `a` }}{{ range 1000 }}{{ $s }}{{ end",
    ] {
        assert_stopped(&format!("{{{{ {call} }}}}"), "64 MiB");
    }
}

#[test]
fn runaway_loops_are_stopped() {
    assert_stopped("{{ range 9223372036854775807 }}{{ end }}", "10000000 steps");
    assert_stopped("{{ $s := repeat 10000000 `a` }}{{ range 1000000 }}{{ $s = toString $s }}{{ end }}", "4 GiB");
}

#[test]
fn values_that_pile_up_are_stopped_and_those_that_go_are_not() {
    for template in [
        "{{ $d := dict }}{{ range 200 }}{{ $_ := set $d (toString .) (until 2000000) }}{{ end }}",
        "{{ $l := list }}{{ range 200 }}{{ $l = append $l (repeat 9000000 `a`) }}{{ end }}",
        "{{ define `a` }}{{ $s := repeat 9000000 `a` }}{{ template `a` }}{{ end }}{{ template `a` }}",
        &format!("{{{{ list {} }}}}", "(repeat 9000000 `a`) ".repeat(200)),
        "{{ tpl (repeat 3000000 `{{1}}`) . }}",
    ] {
        assert_stopped(template, "more memory than the limit of 256 MiB");
    }
    assert_stopped("{{ printf `[%s0]` (repeat 2000000 `0,`) | fromJson }}", "2000000 values");
    assert_eq!(render("{{ range 100 }}{{ $s := repeat 9000000 `a` }}{{ end }}done").unwrap(), "done");
}

#[test]
fn a_trace_counts_as_memory() {
    let mut engine = host::engine();
    engine.parse("page", "{{ range 9000000 }}a{{ end }}").unwrap();
    let error = engine.renderer().trace("page", &rk_template::Value::Nil).map(drop).unwrap_err();
    assert!(error.message().contains("more memory"), "{error}");
}
