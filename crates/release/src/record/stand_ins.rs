//! The values that a revision was rendered with in place of its shared subcharts.

use rk_chart::merge_values;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const FORMAT: u32 = 1;

/// They are kept apart from the given values and the defaults, since Helm would reuse those for a private copy.
///
/// The subcharts' conditions, which the templates saw as false, are not among them: computed values are often fed to
/// the next upgrade, which would then leave the providers.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct StandIns {
    version: u32,
    values: Map<String, Value>,
}

impl StandIns {
    pub(crate) const ANNOTATION: &str = "release.rk/stand-ins";

    pub(crate) fn new(values: Map<String, Value>) -> Self {
        Self { version: FORMAT, values }
    }

    /// `None` for a format that this rk does not know.
    pub(super) fn read(annotation: &str) -> Option<Self> {
        serde_json::from_str(annotation).ok().filter(|read: &Self| read.version == FORMAT)
    }

    /// Puts them into the `computed` values, beneath the `given` ones.
    pub(super) fn put_into(mut self, computed: &mut Value, given: &Value) {
        remove_given(&mut self.values, given);
        merge_values(computed, &self.values.into());
    }
}

fn remove_given(values: &mut Map<String, Value>, given: &Value) {
    values.retain(|key, value| match (value, given.get(key)) {
        (Value::Object(inner), Some(given @ Value::Object(_))) => {
            remove_given(inner, given);
            true
        }
        (_, given) => given.is_none(),
    });
}
