//! The rules for what the templates write, and for `crds/`.

use bstr::ByteSlice;
use serde_json::Value as Json;

use super::Severity::{Error, Warning};
use super::{LintReport, deprecations, names};
use crate::chart::base_name;
use crate::fields::{Field, FieldError};
use crate::output::{Outputs, Spot};
use crate::{Chart, Render};

/// What the rules look at in one document.
struct Object {
    api_version: String,
    kind: String,
    name: String,
    has_item_with_policy: bool,
}

/// Why a file is not a series of objects, and on which line, from 1.
type Unreadable = (String, usize);

/// Like Helm, this leaves the subcharts' output alone, and stops at the first file that does not parse.
pub(super) fn check_templates(
    chart: &Chart,
    render: &Render,
    outputs: &Outputs,
    release: (u64, u64),
    report: &mut LintReport,
) {
    for name in chart.templates().map(|file| file.name()) {
        let extension = base_name(name).rfind('.').map_or("", |dot| &base_name(name)[dot..]);
        if ![".yaml", ".yml", ".tpl", ".txt"].contains(&extension) {
            let problem =
                format!("file extension '{extension}' not valid. Valid extensions are .yaml, .yml, .tpl, or .txt");
            report.add(Error, name, problem);
        }
        let path = format!("{}/{name}", chart.metadata.name());
        let is_yaml = [".yaml", ".yml"].iter().any(|yaml| extension.eq_ignore_ascii_case(yaml));
        let Some(output) = outputs.get(&path).filter(|output| is_yaml && !output.trim_ascii().is_empty()) else {
            continue;
        };
        report.add_any(Warning, name, indented_start(output));
        let objects = match objects(output) {
            Ok(objects) => objects,
            Err((cause, line)) => {
                let writer =
                    render.trace_leniently(&Spot { path, line: line.saturating_sub(1), column: usize::MAX / 2 });
                let writer = writer.map(|place| format!(", written by {}:{}", place.file(), place.line()));
                let place = format!("line {line} of its output{}", writer.unwrap_or_default());
                return report.add(Error, name, format!("unable to parse YAML: {place}: {cause}"));
            }
        };
        for object in objects {
            report.add_any(Warning, name, names::problem(&object.kind, &object.name));
            report.add_any(Warning, name, deprecations::problem(&object.api_version, &object.kind, release));
            report.add_any(Error, name, missing_selector(&object, output));
            if object.kind == "List" && object.has_item_with_policy {
                report.add(Error, name, "annotation 'helm.sh/resource-policy' within List objects are ignored");
            }
        }
    }
}

pub(super) fn check_crds(chart: &Chart, report: &mut LintReport) {
    for file in chart.definitions().into_iter().map(|crd| crd.file) {
        let objects = match objects(file.data()) {
            Ok(objects) => objects,
            Err((cause, line)) => {
                return report.add(Error, file.name(), format!("unable to parse YAML: line {line}: {cause}"));
            }
        };
        for object in objects {
            if !object.api_version.starts_with("apiextensions.k8s.io") {
                report.add(Error, file.name(), "apiVersion is not in 'apiextensions.k8s.io'");
            }
            if object.kind != "CustomResourceDefinition" {
                report.add(Error, file.name(), "object kind is not 'CustomResourceDefinition'");
            }
        }
    }
}

fn objects(text: &[u8]) -> Result<Vec<Object>, Unreadable> {
    let documents = rk_yaml::read(text).map_err(|cause| (cause.to_string(), cause.line()))?.into_documents();
    let each = |document: &rk_yaml::Document| {
        object(document.value())
            .map_err(|invalid| (invalid.message, document.origins().locate(&invalid.path).value().line()))
    };
    documents.iter().filter(|document| !document.value().is_null()).map(each).collect()
}

fn object(json: &Json) -> Result<Object, FieldError> {
    let root = Field::root(json);
    let metadata = root.get("metadata")?;
    metadata.get("namespace")?.text()?;
    let has_policy = |item: &Json| item["metadata"]["annotations"].get("helm.sh/resource-policy").is_some();
    Ok(Object {
        api_version: root.get("apiVersion")?.text()?,
        kind: root.get("kind")?.text()?,
        name: metadata.get("name")?.text()?,
        has_item_with_policy: json["items"].as_array().is_some_and(|items| items.iter().any(has_policy)),
    })
}

fn indented_start(output: &[u8]) -> Option<String> {
    let first = output.lines().find(|line| !line.trim_ascii().is_empty())?;
    matches!(first.first(), Some(b' ' | b'\t')).then(|| {
        // What follows a key may be a Secret's value.
        let first = first.to_str_lossy();
        let is_safe = ["apiVersion:", "kind:", "#", "---"].iter().any(|start| first.trim_start().starts_with(start));
        let shown = if is_safe { &first } else { first.split_inclusive(':').next().unwrap_or_default() };
        format!("document starts with an illegal indent: {shown:?}, which may cause parsing problems")
    })
}

fn missing_selector(Object { kind, name, .. }: &Object, output: &[u8]) -> Option<String> {
    let needs_one = ["Deployment", "ReplicaSet", "DaemonSet", "StatefulSet"].contains(&kind.as_str());
    (needs_one && !output.contains_str("matchLabels") && !output.contains_str("matchExpressions"))
        .then(|| format!("a {kind} must contain matchLabels or matchExpressions, and {name:?} does not"))
}
