use rk_template::{Access, Read, Step, Value};

use crate::host;

fn all_reads(template: &str) -> Vec<Read> {
    let values = br#"{"a": {"x": 1, "y": {"z": true}}, "b": {"x": 2, "w": 3}, "list": [{"k": 4, "unused": 5}], "text": "{{ .b.w }}"}"#;
    let values = Value::decode_json(values).unwrap();
    let mut engine = host::engine();
    engine.parse("helpers", "\n\n{{ define `x` }}{{ if .x }}{{ end }}{{ end }}").unwrap();
    engine.parse("page", template).unwrap();
    let mut renderer = engine.renderer();
    renderer.watch(values.as_map().unwrap()).unwrap();
    renderer.render("page", &values).unwrap();
    renderer.reads()
}

fn path(read: &Read) -> String {
    let name = |step: &Step| match step {
        Step::Key(key) => key.to_string(),
        Step::Index(index) => index.to_string(),
    };
    read.path().iter().map(name).collect::<Vec<_>>().join(".")
}

/// The paths that were used in one way.
fn paths(template: &str, access: Access) -> String {
    let mut paths: Vec<_> = all_reads(template).iter().filter(|read| read.access() == access).map(path).collect();
    paths.sort();
    paths.dedup();
    paths.join(" ")
}

#[test]
fn a_key_is_read_by_whatever_way_leads_to_it() {
    for template in [
        "{{ if .a.x }}{{ end }}",
        "{{ $a := .a }}{{ if $a.x }}{{ end }}",
        "{{ with .a }}{{ if .x }}{{ end }}{{ end }}",
        "{{ template `x` .a }}",
        "{{ include `x` (dict `inner` .a).inner }}",
        "{{ $_ := index . `a` `x` }}",
        "{{ $_ := get .a `x` }}",
        "{{ $_ := dig `a` `x` 0 . }}",
        "{{ $_ := hasKey .a `x` }}",
        "{{ $_ := pluck `x` .a }}",
        "{{ $_ := (default dict .a | list | first).x }}",
        "{{ $_ := (deepCopy .).a.x }}",
        "{{ $_ := (omit .a `y`).x }}",
        "{{ $_ := (pick .a `x` `y`).x }}",
        "{{ $_ := (merge dict .a).x }}",
    ] {
        assert_eq!(paths(template, Access::Key), "a a.x", "{template}");
        assert_eq!(paths(template, Access::Whole), "", "{template}");
    }
}

#[test]
fn a_merged_key_counts_for_the_winner_and_the_loser() {
    assert_eq!(paths("{{ $_ := (mergeOverwrite (deepCopy .a) .b).x }}", Access::Key), "a a.x b b.x");
    assert_eq!(paths("{{ $_ := (merge dict .a .b).absent }}", Access::Missing), "a.absent b.absent");
}

#[test]
fn a_map_that_is_passed_on_whole_is_read_entirely() {
    for template in
        ["{{ toJson .a }}", "{{ keys .a }}", "{{ range .a }}{{ end }}", "{{ toJson (dict `in` (list .a)) }}"]
    {
        assert_eq!(paths(template, Access::Whole), "a.x a.y a.y.z", "{template}");
    }
    assert_eq!(paths("{{ toJson (omit .a `y`) }}", Access::Whole), "a.x");
}

#[test]
fn a_range_over_a_list_reads_only_the_keys_that_it_names() {
    let template = "{{ range .list }}{{ if or .typo .k }}{{ end }}{{ end }}";
    assert_eq!(paths(template, Access::Key), "list list.0.k");
    assert_eq!(paths(template, Access::Missing), "list.0.typo");
    assert_eq!(paths(template, Access::Whole), "");
}

#[test]
fn a_number_counts_as_printed_only_in_its_default_format() {
    for printed in [
        ".a.x",
        "quote .a.x",
        "default 1 .a.x | toString",
        "printf `%v` .a.x",
        "printf `%s` .a.x",
        "list .a.x | join ``",
    ] {
        assert_eq!(paths(&format!("{{{{ {printed} }}}}"), Access::Printed), "a.x", "{printed}");
    }
    for converted in ["int .a.x", "toJson .a.x", "printf `%.0f` .a.x", "add .a.x 1"] {
        assert_eq!(paths(&format!("{{{{ {converted} }}}}"), Access::Printed), "", "{converted}");
    }
}

#[test]
fn a_read_has_the_line_of_its_helper_or_of_the_call_to_tpl() {
    let reads = all_reads("{{ include `x` .a }}\n{{ tpl .text . }}");
    let place = |wanted: &str| {
        let at = reads.iter().find(|read| path(read) == wanted).unwrap().location();
        (at.file(), at.line())
    };
    assert_eq!([place("a"), place("a.x"), place("b.w")], [("page", 1), ("helpers", 3), ("page", 2)]);
}
