//! Unless a test says otherwise, what it expects is what kubectl 1.34.3 prints for this object.

use serde_json::Value;

use super::{Error, Template};

const OBJECT: &str = r#"
apiVersion: example.com/v1
kind: Sample
metadata:
  name: one
  labels: {app.kubernetes.io/name: shop}
pods:
- {name: a, port: 80, load: 0.5, ready: true, tags: [x, z], limit: 80}
- {name: b, port: 443, load: 1.5, ready: false, tags: [w], limit: 100, note: "it's (fine)"}
- {name: c, port: 8080, ready: true}
digits: [0, 1, 2, 3, 4]
grid: [[1, 2], [], [3]]
floats: [0.1, -2.5, 1234567.5, 0.00001, 1e19, 1e21]
big: 9007199254740993
html: {tag: <b>}
nested: {name: outer, inner: {name: deep}}
holes: [1, null]
none: null
empty: []
é 日: odd
"#;

fn object() -> Value {
    rk_yaml::read_value(OBJECT).unwrap()
}

fn render(template: &str, allow_missing_keys: bool) -> Result<String, Error> {
    Template::parse(template).unwrap().render(&object(), allow_missing_keys)
}

#[track_caller]
fn assert_rendered(table: &[(&str, &str)]) {
    for (template, expected) in table {
        assert_eq!(render(template, true).unwrap(), *expected, "{template}");
    }
}

#[test]
fn text_fields_and_literals() {
    assert_rendered(&[
        ("plain } text", "plain } text"),
        ("{.kind}", "Sample"),
        ("kind={ .kind }, {$.metadata.name}{@.metadata.name}.", "kind=Sample, oneone."),
        (r"{.metadata.labels.app\.kubernetes\.io/name}", "shop"),
        (r"{.metadata.labels['app\.kubernetes\.io/name']}", "shop"),
        ("{.metadata.labels['app.kubernetes.io/name']}", ""),
        ("{['metadata']['name']} {['metadata.name']}", "one one"),
        (r"{.é\ 日}", "odd"),
        ("{.absent}|{.absent.deeper[3]}|{.kind.x}|{.}|{.digits.0}|{.digits.[0]}", "|||||"),
        ("{.metadata.labels.*} {.digits.*} {.html['*']}", "shop 0 1 2 3 4 <b>"),
        (r#"{"a\tb\n"}{'}'}{"\"\u00e9\x41\101\xc3\xa9"}{'it\'s'}"#, "a\tb\n}\"éAAéit's"),
        (r#"{1} {-2.50} {true} {.absent "x"}"#, "1 -2.5 true x"),
    ]);
}

#[test]
fn how_values_are_printed() {
    assert_rendered(&[
        ("{.html} {.html.tag} {.grid} {.empty}", r#"{"tag":"\u003cb\u003e"} <b> [[1,2],[],[3]] []"#),
        ("{.none} {.holes[*]} {.none.x}{.none[0]}", "null 1 null "),
        ("{.floats[*]}", "0.1 -2.5 1.2345675e+06 1e-05 1e+19 1e+21"),
        (
            "{.floats} {.big} {.pods[0].ready}",
            "[0.1,-2.5,1234567.5,0.00001,10000000000000000000,1e+21] 9007199254740993 true",
        ),
    ]);
}

#[test]
fn indexes_slices_unions_and_descent() {
    assert_rendered(&[
        ("{.digits[0]} {.digits[-1]} {.digits[-5]} {.digits[]}", "0 4 0 0"),
        ("{.digits[*]}|{.digits[:]}|{.empty[*]}", "0 1 2 3 4|0 1 2 3 4|"),
        ("{.digits[1:3]}|{.digits[:2]}|{.digits[3:]}|{.digits[-2:]}|{.digits[:-3]}", "1 2|0 1|3 4|3 4|0 1"),
        ("{.digits[::2]}|{.digits[1:4:2]}|{.digits[1::]}", "0 2 4|1 3|1 2 3 4"),
        ("{.digits[2:2]}|{.digits[5:]}|{.digits[9:9]}|{.digits[:0]}", "|||"),
        ("{.digits[4,0, -1,1:3]}", "4 0 4 1 2"),
        ("{.pods[*]['name','port']}", "a b c 80 443 8080"),
        ("{.pods[*].tags[0]} {.pods[*].load}", "x w 0.5 1.5"),
        ("{.pods..name} {.nested..name}", "a b c outer deep"),
        ("{..tags[*]} {..inner.name}", "x z w deep"),
        ("{.grid..}|{.pods[1].tags..}", r#"[[1,2],[],[3]] [1,2] [3]|["w"] w"#),
    ]);
}

#[test]
fn filters() {
    assert_rendered(&[
        (r#"{.pods[?(@.name=="b")].port} {.pods[?(@.name == 'c')].port}"#, "443 8080"),
        (r#"{.pods[?(@.name!="b")].name}|{.pods[?(@.name>"a")].name}"#, "a c|b c"),
        ("{.pods[?(@.port<443)].name}|{.pods[?(@.port<=443)].name}", "a|a b"),
        ("{.pods[?(@.port>443)].name}|{.pods[?(@.port >= 443)].name}", "c|b c"),
        ("{.pods[?(@.load>1.0)].name}|{.pods[?(@.load!=0.5)].name}", "b|b"),
        ("{.pods[?(@.ready==true)].name}|{.pods[?(@.ready!=true)].name}", "a c|b"),
        ("{.pods[?(@.port==@.limit)].name}|{.pods[?(443==@.port)].name}", "a|b"),
        ("{.pods[?(@.note)].name}|{.pods[?(@.ready)].name}|{.pods[?(@.absent)].name}", "b|a b c|"),
        (
            r#"{.pods[?(@.note=="it's (fine)")].name}|{.pods[?(@.tags[0]=="w")].name}|{.pods[?(@['name']=="a")].port}"#,
            "b|b|80",
        ),
        ("{.digits[?(@>2)]}|{.digits[?(@>-1)]}", "3 4|0 1 2 3 4"),
        (r#"{.pods[?(@.name=="a")]['name','port']}"#, "a 80"),
    ]);
}

#[test]
fn ranges() {
    assert_rendered(&[
        (r#"{range .pods[*]}{.name}:{.port}{"\n"}{end}done {.kind}"#, "a:80\nb:443\nc:8080\ndone Sample"),
        ("{range .pods[:2]}{.name}[{range .tags[*]}{@},{end}]{end}", "a[x,z,]b[w,]"),
        ("{range .pods[*]}{.name}[{range .tags[*]}{@},{end}]{end}", "a[x,z,]b[w,]c[]"),
        ("{ range.digits[:2] }{}{$}{ end }{range .digits[3:]}{@}{end}", "001134"),
        ("{range .empty[*]}x{end}{range .absent}x{end}y", "y"),
        ("{range .digits}<{@}>{end}", "<[0,1,2,3,4]>"),
        ("{range .pods[*]}{.name}{$.kind},{end}", "a,b,c,"),
        ("{range .pods[*]}{.name},", "a,b,c,,"),
        ("{range .pods[:2]}{.name}{range .tags[*]}-{end},", "a--,b-,,"),
        ("{range .pods[:2]}{range .tags[*]}-", "------"),
    ]);
}

/// kubectl stops at the empty list, lets an index out of bounds pass a filter, prints the bytes of a string, prints
/// `<no value>`, and takes the values of a map in a random order.
#[test]
fn results_that_kubectl_gets_wrong() {
    assert_rendered(&[
        ("{.grid[*][*]}", "1 2 3"),
        ("{.grid[?(@[1])]}", "[1,2]"),
        ("{.metadata.name.*}", ""),
        ("{range .holes[*]}{@},{end}", "1,null,"),
        ("{.nested.*}", r#"{"name":"deep"} outer"#),
    ]);
}

#[test]
fn sound_templates_that_kubectl_refuses() {
    assert_rendered(&[
        ("{.pods[?(@.load>1)].name}", "b"),
        ("{.none[?(@.a)]}", ""),
        ("{.nested.inner..*}", "deep"),
        (r#"{"\\"}"#, r"\"),
        (r#"{.pods[?(@.tags[?(@=="w")])].name}"#, "b"),
        ("{.digits[ 1 ]}", "1"),
    ]);
}

#[test]
fn a_missing_key_is_an_error_on_request_and_only_if_no_value_has_it() {
    assert_eq!(render("{.metadata.absent}", false).unwrap_err().to_string(), "absent is not found");
    assert_eq!(render("{.pods[*].load}|{.empty[*].a}|{.pods[?(@.note)].name}", false).unwrap(), "0.5 1.5||b");
}

#[test]
fn as_json_prints_an_array_for_each_piece() {
    let printed = Template::parse("{.digits[:2]}<{.absent}").unwrap().render_as_json(&object(), true).unwrap();
    assert_eq!(printed, "[\n    0,\n    1\n]\n[\n    \"\\u003c\"\n]\n[]\n");
}

#[test]
fn templates_that_do_not_fit_the_object_fail_without_quoting_it() {
    for (template, cause) in [
        ("{.digits[5]}", "array index out of bounds: index 5"),
        ("{.digits[-6]}", "array index out of bounds: index -6"),
        ("{.empty[0]}", "array index out of bounds: index 0"),
        ("{.empty[-1]}", "array index out of bounds: index -1"),
        ("{.digits[1:9]}", "array index out of bounds: index 9"),
        ("{.digits[6:]}", "array index out of bounds: index 6"),
        ("{.digits[3:1]}", "starting index 3 is greater than ending index 1"),
        ("{.html[*]}", "a map is not a list"),
        ("{.kind[0]}", "a string is not a list"),
        ("{.html[?(@.a)]}", "a map is not a list"),
        (r#"{.pods[?(@.port=="80")]}"#, "cannot compare a number with a string in this way"),
        ("{.pods[?(@.ready<true)]}", "cannot compare a boolean with a boolean in this way"),
        (r#"{.pods[?(@.tags[*]=="x")]}"#, "a filter can only compare one value at a time"),
        ("{.holes[?(@==1)]}", "cannot compare null with a number in this way"),
        ("{..[0]}", "a map is not a list"),
    ] {
        let error = render(template, true).unwrap_err().to_string();
        assert!(error.starts_with(cause) && !error.contains("<b>") && !error.contains("Sample"), "{template}: {error}");
    }
}

#[test]
fn malformed_templates_fail_to_parse() {
    for template in [
        "{.kind",
        "{kind}",
        "{end}",
        "{.digits[0}",
        "{.digits[a]}",
        r#"{.metadata["name"]}"#,
        "{.digits[::0]}",
        "{.digits[::-1]}",
        "{.digits[99999999999999999999]}",
        r#"{"a}"#,
        r#"{"\q"}"#,
        "{....a}",
        r#"{.pods[?(@.name="a")]}"#,
        r#"{.pods[?(@.name=="a" && @.port==80)]}"#,
        "{.pods[?(@.name==a)]}",
        r#"{.pods[?(@.name=="a"]}"#,
        "{.kind,.big}",
        "{1.2.3}",
        "{.pods[?(@.name==)].name}",
        "{.pods[?(!@.note)].name}",
        "{['pods[0].name']}",
    ] {
        assert!(Template::parse(template).is_err(), "{template}");
    }
    assert_eq!(Template::parse("é{.a[0}").unwrap_err().to_string(), "expected `]`, at character 7");
}

#[test]
fn nesting_is_limited() {
    for template in ["{range .a}".repeat(100_000), format!("{{{}", "[?(@".repeat(100_000))] {
        assert!(Template::parse(&template).unwrap_err().to_string().contains("nested deeper"));
    }
}
