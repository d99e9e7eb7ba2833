//! Random values: awkward ones for the encoders, and colliding ones for the merging.

use fastrand::Rng;
use serde_json::{Map, Value, json};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "word", "two words", " ", "  ", "\n", "\n\n", "\t", ": ", " #", "-", "- ", "'", "\"", "\\", "é", "😀", "{{ x }}", "*",
    "yes", "null", "~", "1", "007", "1e3", "0x1F", "0o17", "1_000", "1:30", ".5", "2020-01-01", "<<", "=", "<&>", "---", "?", "%",
    "a line that is long enough to pass the column where Helm folds", "\r", "\u{a0}", "\u{1}", "\u{2028}",
];
/// None has digits after a letter: Helm's order of such keys varies from run to run.
const KEYS: &[&str] = &["a", "B", "_z", "10", "9", "a-b", "a.b", "aB", "with space", "yes", "", "é", "1.5", "k: v"];
const FEW_KEYS: [&str; 5] = ["a", "b", "global", "on", "use"];
const SUBCHARTS: [&str; 3] = ["one", "two", "three"];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A value whose strings and numbers need care in YAML, JSON or TOML.
pub(super) fn awkward(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 7 } else { 14 }) {
        0 => pick(rng, &[None, Some(true), Some(false)]).into(),
        1 => pick(rng, &[0.0, 1.0, -7.0, 0.5, 999_999.0, 1e6, 123_456_789.0, 1e19, 1e21, 1.5e-7, 1e-5]).into(),
        2..7 => (0..rng.usize(..5)).map(|_| pick(rng, PIECES)).collect::<String>().into(),
        7..10 => (0..rng.usize(..3)).map(|_| awkward(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..5)).map(|_| (pick(rng, KEYS), awkward(rng, depth - 1))).collect(),
    }
}

/// A map with so few keys that any two of them overlap, and that often has values for subcharts.
pub(super) fn colliding(rng: &mut Rng, depth: usize) -> Value {
    let mut map = Map::new();
    for _ in 0..rng.usize(..6) {
        let key = pick(rng, &[&FEW_KEYS[..], &SUBCHARTS, &["alias", "tags"]].concat());
        let holds_map = matches!(key, "global" | "alias" | "tags") || SUBCHARTS.contains(&key);
        let value = match rng.u8(..8) {
            _ if holds_map && depth == 0 => continue,
            _ if holds_map => colliding(rng, depth - 1),
            0 | 1 => Value::Null,
            _ if matches!(key, "on" | "use") => rng.bool().into(),
            2..6 if depth > 0 => colliding(rng, depth - 1),
            6 => json!([null, rng.u8(..)]),
            _ => rng.u8(..).into(),
        };
        map.insert(key.to_owned(), value);
    }
    map.into()
}

/// The files of a chart with subcharts, each of which prints its values.
pub(super) fn family(rng: &mut Rng, folder: &str, name: &str, depth: usize) -> Vec<(String, String)> {
    let (mut files, mut dependencies) = (Vec::new(), Vec::new());
    for subchart in &SUBCHARTS[..if depth == 0 { 0 } else { rng.usize(1..=3) }] {
        files.extend(family(rng, &format!("{folder}/charts/{subchart}"), subchart, depth - 1));
        let aliases = [Some(""), (*subchart == "one").then_some("alias")];
        for alias in aliases.into_iter().flatten() {
            let key = if alias.is_empty() { *subchart } else { alias };
            let entry = json!({
                "name": subchart,
                "alias": alias,
                "version": pick(rng, &["1.x", "1.x", "1.x", "2.x"]),
                "condition": pick(rng, &["", &format!("{key}.use"), &format!("{key}.a.use,global.use")]),
                "tags": pick(rng, &[&[][..], &["use"], &["use", "a"]]),
                "import-values": pick(rng, &[&json!([]), &json!([{"child": "a", "parent": "b"}, {"child": "b", "parent": "a.a"}])]),
            });
            dependencies.extend((rng.u8(..4) > 0).then_some(entry));
        }
    }
    let dependencies = Some(dependencies).filter(|all| !all.is_empty());
    let metadata = json!({"apiVersion": "v2", "name": name, "version": "1.0.0", "dependencies": dependencies});
    let template = "values: {{ toJson .Values }}\nuses: {{ toJson .Chart.Dependencies }}\n";
    files.push((format!("{folder}/Chart.yaml"), metadata.to_string()));
    files.push((format!("{folder}/values.yaml"), colliding(rng, 4).to_string()));
    files.push((format!("{folder}/templates/out.yaml"), template.to_owned()));
    files
}

/// One of the `--set` flags with its text, which is sometimes malformed.
pub(super) fn assignment(rng: &mut Rng) -> [String; 2] {
    let flag = pick(rng, &["--set", "--set", "--set-string", "--set-json", "--set-literal"]);
    let values: &[&str] = match flag {
        "--set-json" => &["1", "null", "\"a,b\"", " [1, {\"a\": 2}] ", "{}", ""],
        _ => &["1", "-5", "007", "1.5", "TRUE", "null", "", "a\\,b", "{1,a}", "{}", "a=b", "99999999999999999999"],
    };
    let one = |rng: &mut Rng| {
        let steps = [".a", ".b", ".c", "[0]", "[2]", "\\.x"];
        let path: String = (0..rng.usize(..4)).map(|_| pick(rng, &steps)).collect();
        format!("{}{path}={}", pick(rng, &["a", "b", "c", "d", "e"]), pick(rng, values))
    };
    let mut text = (0..rng.usize(1..3)).map(|_| one(rng)).collect::<Vec<_>>().join(",");
    if rng.u8(..4) == 0 {
        let at = rng.usize(..text.len());
        text.replace_range(at..pick(rng, &[at, text.len()]), pick(rng, &["", ".", ",", "[", "]", "=", "\\", "{"]));
    }
    // Helm drops an assignment with an unclosed index, and rk refuses it.
    let unescaped = text.replace("\\]", "");
    if unescaped.rfind('[') > unescaped.rfind(']') { assignment(rng) } else { [flag.to_owned(), text] }
}
