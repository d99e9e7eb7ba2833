use std::net::TcpListener;

use rk_chart::{ErrorKind, Render, Values};

use crate::{chart, lines, release, render};

#[test]
fn a_schema_is_never_fetched() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "true").unwrap();
    for url in [format!("http://{}/a.json", server.local_addr().unwrap()), format!("file://{}", file.path().display())]
    {
        let error = render(&[("values.schema.json", &format!(r#"{{"$ref": "{url}"}}"#))]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Schema);
        assert!(error.to_string().contains(&url), "{error}");
    }
    assert!(server.accept().is_err());
}

#[test]
fn a_violation_names_the_users_line_but_not_the_value() {
    let schema = r#"{"properties": {"password": {"pattern": "^.{12,}$"}, "port": {"type": "integer"}}}"#;
    let chart =
        chart(&[("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"), ("charts/db/values.schema.json", schema)]);
    let mut values = Values::new();
    values.add_file("prod.yaml", b"db:\n  port: 80\n  password: hunter2\n").unwrap();
    let error = Render::new(&chart, &values, release()).run().unwrap_err();
    assert!(error.to_string().ends_with("\n  db.password: must match the pattern ^.{12,}$"), "{error}");
    assert_eq!(lines(&error), ["prod.yaml:3"]);
    assert!(error.diagnostic().place().unwrap().excerpt().is_none());
}

#[test]
fn the_schema_judges_the_values_before_any_template_changed_them() {
    let schema = ("values.schema.json", r#"{"properties": {"port": {"type": "integer"}}}"#);
    let spoils = ("templates/a.yaml", r#"{{ $_ := set .Values "port" "text" }}"#);
    assert!(render(&[schema, ("values.yaml", "port: 80"), spoils]).is_ok());
    let fails = ("templates/a.yaml", r#"{{ $_ := set .Values "port" 80 }}{{ fail "no" }}"#);
    assert_eq!(render(&[schema, ("values.yaml", "port: text"), fails]).unwrap_err().kind(), ErrorKind::Schema);
}

#[test]
fn values_that_the_schema_refuses_reach_no_cluster() {
    let chart = chart(&[("values.schema.json", "false"), ("templates/a.yaml", r#"{{ lookup "v1" "Pod" "" "" }}"#)]);
    let error = Render::new(&chart, &Values::new(), release()).lookup(|_| panic!("looked up")).run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Schema);
}
