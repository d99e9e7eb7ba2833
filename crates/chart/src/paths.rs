//! Paths into a chart's values.

use rk_template::{Read, Step};
use rk_yaml::Segment;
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
