//! What in the input is an add-on's material or a chart's test, and no object to apply.

use std::collections::HashSet;

use serde_json::Value;

use super::catalog::Catalog;
use super::files;
use crate::document::Field;
use crate::json::{items, name_of, text};
use crate::labels::label;

const CHART: &str = "helm.sh/chart";
pub(crate) const HOOK: &str = "helm.sh/hook";

/// A rendering of a chart has its tests, which Helm runs only on request. One of them may be a benchmark.
pub(crate) fn is_chart_test(document: &Value) -> bool {
    let mut events = text(&document["metadata"]["annotations"][HOOK]).split(',');
    events.all(|event| matches!(event.trim(), "test" | "test-success"))
}

/// Takes those ConfigMaps out of `others` that are templates of files, scripts of operations, or come with the
/// definitions' chart, unless one of the `rendered` objects or of the others refers to them.
pub(crate) fn leave_out<'v>(
    others: &mut Vec<Field<'_>>,
    catalog: &Catalog<'_>,
    clusters: &[Field<'_>],
    rendered: impl Iterator<Item = &'v Value>,
) {
    let declared = |it: &Field<'_>| -> Vec<String> {
        let files = ["configs", "scripts"].iter().flat_map(|key| it.at(&["spec", key]).items());
        files.map(|file| files::template_of(&file).text().into()).collect()
    };
    let mut templates: HashSet<_> = catalog.definitions.iter().flat_map(declared).collect();
    let components = clusters.iter().flat_map(|it| it.at(&["spec", "componentSpecs"]).items());
    templates.extend(components.flat_map(|it| it.get("configs").items()).map(|it| it.get("configMap").name().into()));
    catalog.operations.iter().for_each(|it| collect_scripts(it.value, &mut templates));

    // A chart that also has a Cluster is the user's own, and so are its ConfigMaps.
    let mut add_ons: HashSet<_> = catalog.definitions.iter().map(|it| label(it.value, CHART)).collect();
    add_ons.retain(|chart| !chart.is_empty() && clusters.iter().all(|it| label(it.value, CHART) != *chart));

    let mut used = HashSet::new();
    rendered.for_each(|object| collect_references(object, &mut used));
    others.iter().for_each(|object| collect_references(object.value, &mut used));
    others.retain(|other| {
        let name = name_of(other.value);
        let is_material = templates.contains(name) || add_ons.contains(label(other.value, CHART));
        !(is_config_map(other) && is_material) || used.contains(name)
    });
}

pub(crate) fn is_config_map(document: &Field<'_>) -> bool {
    document.value["apiVersion"] == "v1" && document.value["kind"] == "ConfigMap"
}

fn collect_references(value: &Value, names: &mut HashSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_references(item, names)),
        Value::Object(fields) => {
            for (key, inner) in fields {
                if matches!(key.as_str(), "configMap" | "configMapRef" | "configMapKeyRef") {
                    names.insert(text(&inner["name"]).into());
                }
                collect_references(inner, names);
            }
        }
        _ => {}
    }
}

fn collect_scripts(value: &Value, names: &mut HashSet<String>) {
    names.extend(value["scriptConfigMapRef"].as_str().map(Into::into));
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(items(value)).for_each(|inner| collect_scripts(inner, names));
}
