//! Label selectors, applied to objects.

use std::fmt;
use std::str::FromStr;

use rk_core::{Diagnostic, LabelSelector};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::InputError;

/// Requirements on labels, all of which must hold. The default has none, and matches everything.
///
/// A requirement is `key`, `!key`, `key=value`, `key==value`, `key!=value`, `key in (a,b)`, `key notin (a,b)`, `key>1`
/// or `key<1`. `Display` gives the canonical text, as for a `labelSelector` query.
///
/// ```
/// let selector: rk_apply::Selector = "tier in (front, back), !canary".parse()?;
/// assert_eq!(selector.to_string(), "!canary,tier in (back,front)");
/// assert!(selector.matches(Some(&serde_json::json!({"tier": "back"}))));
/// # Ok::<(), rk_apply::InputError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector(LabelSelector);

impl Selector {
    /// Whether an object's `metadata.labels` match. As in kubectl, a null label counts as an empty one.
    pub fn matches(&self, labels: Option<&Value>) -> bool {
        self.0.matches(|key| Some(labels?.get(key)?.as_str().unwrap_or_default()))
    }

    /// Whether it has no requirements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Selector {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Selector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl FromStr for Selector {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        text.parse()
            .map(Self)
            .map_err(|said: Diagnostic| InputError::new(said.message()).with_hint(said.hints().first()))
    }
}
