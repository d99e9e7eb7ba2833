//! Paths into a chart's values.

use rk_core::Segment;
use rk_template::{Read, Step};
use serde_json::Value as Json;

/// The path of the value that a template read.
pub(crate) fn path_of(read: &Read) -> Vec<Segment> {
    let segment = |step: &Step| match step {
        Step::Key(key) => Segment::Key(key.to_string()),
        Step::Index(index) => Segment::Index(*index),
    };
    read.path().iter().map(segment).collect()
}

pub(crate) fn json_at<'j>(json: &'j Json, path: &[Segment]) -> Option<&'j Json> {
    path.iter().try_fold(json, |json, step| match step {
        Segment::Key(key) => json.get(key),
        Segment::Index(index) => json.get(index),
    })
}

/// A path into values, as [`Values::set`](crate::Values::set) spells a key.
///
/// ```
/// use rk_chart::{Segment, values_key};
///
/// assert_eq!(values_key(&["hosts".into(), Segment::Index(0), "example.com".into()]), r"hosts[0].example\.com");
/// ```
pub fn values_key(path: &[Segment]) -> String {
    let mut text = String::new();
    for step in path {
        match step {
            Segment::Index(index) => text += &format!("[{index}]"),
            Segment::Key(key) => {
                if !text.is_empty() {
                    text.push('.');
                }
                text += &key.replace('.', "\\.");
            }
        }
    }
    text
}
