//! The file of `--report`. Under one version it may gain fields, but none may go or change.

use std::mem::discriminant;

use super::*;

/// The fields that differ from run to run or are meant for people, so that only their type is promised.
const FREE: [&str; 4] = ["seconds", "startedAt", "message", "hints"];

fn assert_covers(today: &Value, earlier: &Value, path: &str) {
    match (today, earlier) {
        (Value::Object(today), Value::Object(earlier)) => {
            for (key, earlier) in earlier {
                let today = today.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
                if FREE.contains(&key.as_str()) {
                    assert_eq!(discriminant(today), discriminant(earlier), "{path}.{key} is {today}");
                } else {
                    assert_covers(today, earlier, &format!("{path}.{key}"));
                }
            }
        }
        (Value::Array(today), Value::Array(earlier)) if today.len() == earlier.len() => {
            for (index, (today, earlier)) in today.iter().zip(earlier).enumerate() {
                assert_covers(today, earlier, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(today, earlier, "{path}"),
    }
}

#[test]
fn the_same_commands_report_the_same_fields() {
    let sandbox = empty_scene("reports");
    let prune = "-n stored-reports --prune --applyset set";
    sandbox.rk(format!("apply -f reports/before.yaml {prune}")).succeeds();
    for (name, flags, status) in [
        ("prune", &*format!("{prune} --validate=warn"), 0),
        ("invalid", "", 1),
        ("timeout", "--atomic --wait=ready --timeout 1s", 1),
    ] {
        sandbox.rk(format!("apply -f reports/{name}.yaml --report report.json {flags}")).exits(status);
        let [today, earlier] = [sandbox.path("report.json"), fixture(&format!("reports/{name}.json"))]
            .map(|path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap());
        assert_covers(&today, &earlier, name);
    }
}
