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
    /// What the app's chart sets for each shared subchart.
    subcharts: Map<String, Value>,
}

impl StandIns {
    pub(crate) const ANNOTATION: &str = "release.rk/stand-ins";

    pub(crate) fn new(values: Map<String, Value>, subcharts: Map<String, Value>) -> Self {
        Self { version: FORMAT, values, subcharts }
    }

    /// As a chart's default, such a value is a place for one, and asks nothing of a provider.
    pub(crate) fn is_blank(value: &Value) -> bool {
        value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
    }

    /// Leaves in `computed` only what the app does ask of its providers. A subchart's own defaults are not the
    /// provider's values, and the next upgrade that is given them would take them for wishes.
    pub(super) fn omit_defaults(&self, computed: &mut Value, given: &Value) {
        let Value::Object(computed) = computed else { return };
        let global = if self.subcharts.is_empty() { None } else { computed.get("global").cloned() };
        for (key, mut set) in self.subcharts.clone().into_iter().chain(global.map(|it| ("global".into(), it))) {
            remove_blanks(&mut set);
            if !set.is_object() {
                set = Map::new().into();
            }
            if given[&key].is_object() {
                merge_values(&mut set, &given[&key]);
            }
            computed.insert(key, set);
        }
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

fn remove_blanks(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, inner| !StandIns::is_blank(inner));
        fields.values_mut().for_each(remove_blanks);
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
