//! Plans of each released version still open, whole.

use std::path::{Path, PathBuf};

use rk_plan::{Change, ErrorKind, Key, PlanFile};
use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/version-1").join(name)
}

fn json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(name)).unwrap()).unwrap()
}

/// Today's form may have more fields than the stored one.
fn assert_holds(today: &Value, stored: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| assert_holds(&today[key], it, &format!("{path}.{key}")))
        }
        Value::Array(items) if today.as_array().is_some_and(|today| today.len() == items.len()) => {
            items.iter().enumerate().for_each(|(at, it)| assert_holds(&today[at], it, &format!("{path}[{at}]")));
        }
        _ => assert_eq!(today, stored, "{path}"),
    }
}

fn assert_opens_whole(name: &str, keys: &[Key], change: &Value) -> Change {
    let file = PlanFile::read(fixture(name)).unwrap();
    let opened = file.open(keys).unwrap();
    assert_holds(&serde_json::to_value(file.summary().unwrap()).unwrap(), &json(name)["summary"], "summary");
    assert_holds(&serde_json::to_value(&opened).unwrap(), change, "change");
    opened
}

#[test]
fn a_plan_of_manifests() {
    for name in ["set.plan", "labelled.plan"] {
        assert!(matches!(assert_opens_whole(name, &[], &json(name)["change"]), Change::Manifests(_)));
    }
}

/// `release.json` is what the real `age` finds in it.
#[test]
fn a_sealed_plan_of_a_release() {
    let key = Key::identities(fixture("throw-away.key")).unwrap();
    assert!(matches!(assert_opens_whole("release.plan", &[key], &json("release.json")), Change::Release(_)));
    assert_eq!(PlanFile::read(fixture("release.plan")).unwrap().open(&[]).unwrap_err().kind(), ErrorKind::Key);
}
