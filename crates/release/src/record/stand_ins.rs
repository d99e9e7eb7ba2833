//! The values that a revision was rendered with in place of its shared subcharts.

use rk_chart::merge_values;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const FORMAT: u32 = 1;

/// They are kept apart from the given values and the defaults, since Helm would reuse those for a private copy.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct StandIns {
    version: u32,
    /// Over the chart's defaults, and beneath what the user gave.
    pub(crate) beneath: Map<String, Value>,
    /// Over both.
    pub(crate) above: Map<String, Value>,
}

impl StandIns {
    pub(crate) const ANNOTATION: &str = "release.rk/stand-ins";

    pub(crate) fn new(beneath: Map<String, Value>, above: Map<String, Value>) -> Self {
        Self { version: FORMAT, beneath, above }
    }

    /// `None` for a format that this rk does not know.
    pub(super) fn read(annotation: &str) -> Option<Self> {
        serde_json::from_str(annotation).ok().filter(|read: &Self| read.version == FORMAT)
    }

    /// Puts them into the values that were `computed` from the `given` ones.
    pub(super) fn put_into(self, computed: &mut Value, given: &Value) {
        let mut beneath = self.beneath;
        remove_given(&mut beneath, given);
        merge_values(computed, &beneath.into());
        merge_values(computed, &self.above.into());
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
