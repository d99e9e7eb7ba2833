//! Which of a record's values were integers.
//!
//! `--set` gives templates an `int64`, and a file a `float64`. JSON forgets that, so Helm's next upgrade prints
//! 8388608 as 8.388608e+06. rk notes the integers beside the record, and a reused value keeps its type.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) const ANNOTATION: &str = "release.rk/integers";
const FORMAT: u32 = 1;
/// All of an object's annotations have to fit in 256 KiB.
const LONGEST: usize = 64 << 10;

#[derive(Deserialize, Serialize)]
struct Integers {
    version: u32,
    pointers: Vec<String>,
}

/// The annotation for these values, if they need one.
pub(crate) fn annotation(values: &mut Value) -> Option<String> {
    let mut pointers = Vec::new();
    each_number(values, "", &mut |pointer, number| pointers.extend((!number.is_f64()).then(|| pointer.to_owned())));
    let text = (!pointers.is_empty()).then(|| serde_json::to_string(&Integers { version: FORMAT, pointers }).ok())?;
    text.filter(|text| text.len() <= LONGEST)
}

/// Makes a float of each number that `annotation` does not name.
pub(super) fn restore(values: &mut Value, annotation: Option<&str>) {
    let noted = annotation.and_then(|text| serde_json::from_str::<Integers>(text).ok());
    let integers = noted.filter(|noted| noted.version == FORMAT).map(|noted| noted.pointers).unwrap_or_default();
    each_number(values, "", &mut |pointer, number| {
        if integers.iter().all(|integer| integer != pointer) {
            *number = number.as_f64().into();
        }
    });
}

fn each_number(value: &mut Value, pointer: &str, visit: &mut dyn FnMut(&str, &mut Value)) {
    let mut descend = |step: &str, inner| each_number(inner, &format!("{pointer}/{step}"), visit);
    match value {
        Value::Object(map) => {
            map.iter_mut().for_each(|(key, it)| descend(&key.replace('~', "~0").replace('/', "~1"), it))
        }
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(at, item)| descend(&at.to_string(), item)),
        Value::Number(_) => visit(pointer, value),
        _ => {}
    }
}
