use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One step of a [`Path`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Segment {
    /// A field of a struct, or a key of a map.
    Key(String),
    /// A position in a list.
    Index(usize),
}

impl From<&str> for Segment {
    fn from(key: &str) -> Self {
        Self::Key(key.to_owned())
    }
}

impl From<usize> for Segment {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The way to a field in one particular value, by keys and positions.
///
/// It displays as the API server writes paths. The alternate form, `{:#}`, quotes every key that is not a plain word.
///
/// ```
/// let path = rk_core::Path::default().key("spec").key("ports").index(0);
/// assert_eq!(path.to_string(), "spec.ports[0]");
/// assert_eq!(path.find(&serde_json::json!({"spec": {"ports": [80]}})), Some(&80.into()));
///
/// let label = rk_core::Path::default().key("labels").key("example.com/tier");
/// assert_eq!(format!("{label} {label:#}"), r#"labels[example.com/tier] labels["example.com/tier"]"#);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Path(Vec<Segment>);

impl Path {
    /// This path, followed by a key.
    #[must_use]
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.0.push(Segment::Key(key.into()));
        self
    }

    /// This path, followed by a position.
    #[must_use]
    pub fn index(mut self, index: usize) -> Self {
        self.0.push(Segment::Index(index));
        self
    }

    /// The steps, from the object's root.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    /// The value at this place in `object`.
    pub fn find<'v>(&self, object: &'v Value) -> Option<&'v Value> {
        self.0.iter().try_fold(object, |value, segment| match segment {
            Segment::Key(key) => value.get(key),
            Segment::Index(index) => value.get(index),
        })
    }
}

impl From<&[Segment]> for Path {
    fn from(segments: &[Segment]) -> Self {
        Self(segments.to_vec())
    }
}

impl FromIterator<Segment> for Path {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_word = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if f.alternate() && !is_word(key) => write!(f, "[{key:?}]")?,
                Segment::Key(key) if key.contains(['.', '/']) => write!(f, "[{key}]")?,
                Segment::Key(key) if position == 0 => f.write_str(key)?,
                Segment::Key(key) => write!(f, ".{key}")?,
                Segment::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}
