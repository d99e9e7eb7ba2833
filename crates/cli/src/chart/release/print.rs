//! A release as Helm prints it.

use std::fmt::Write;

use anstyle::Style;
use anyhow::Result;
use rk_release::{Record, Resources, Status};
use serde_json::Value as Json;

use super::time;
use crate::chart::table::Format;
use crate::terminal::{self, CYAN, GREEN, RED, YELLOW, for_output};

pub(super) struct Summary<'a> {
    record: &'a Record,
    chart: bool,
    values: bool,
    notes: bool,
    resources: Option<&'a Resources>,
}

/// Prints text that a chart or a server wrote.
pub(super) fn text(text: &str) {
    terminal::print(for_output(Style::new(), text).as_bytes());
}

/// Prints compact JSON as it is, or as YAML.
pub(super) fn data(format: Format, json: &str) -> Result<()> {
    text(&if format == Format::Yaml { rk_yaml::to_yaml(&serde_json::from_str(json)?) } else { format!("{json}\n") });
    Ok(())
}

/// A field of the chart's metadata.
pub(super) fn of_chart<'r>(record: &'r Record, field: &str) -> &'r str {
    record.chart_metadata()[field].as_str().unwrap_or_default()
}

pub(super) fn hooks(record: &Record) -> String {
    record.hooks().iter().map(|hook| format!("---\n# Source: {}\n{}\n", hook.path(), hook.manifest())).collect()
}

impl<'a> Summary<'a> {
    pub(super) fn of(record: &'a Record) -> Self {
        Self { record, chart: false, values: false, notes: true, resources: None }
    }

    pub(super) fn chart(self) -> Self {
        Self { chart: true, ..self }
    }

    /// With the values come the hooks and the manifest.
    pub(super) fn values(self, values: bool) -> Self {
        Self { values, ..self }
    }

    pub(super) fn notes(self, notes: bool) -> Self {
        Self { notes, ..self }
    }

    pub(super) fn resources(self, tables: &'a Resources) -> Self {
        Self { resources: Some(tables), ..self }
    }

    pub(super) fn print(&self) -> Result<()> {
        let record = self.record;
        let colour = match record.status() {
            Status::Deployed => GREEN,
            Status::Failed | Status::Unknown => RED,
            Status::Superseded | Status::Uninstalled => Style::new(),
            _ => YELLOW,
        };
        let deployed = record.last_deployed().map(|at| format!("LAST DEPLOYED: {}\n", time::ansic(Some(at))));
        let (namespace, status) = (for_output(CYAN, record.namespace()), record.status().to_string());
        let (name, status) = (for_output(Style::new(), record.name()), for_output(colour, &status));
        terminal::print(format!(
            "NAME: {name}\n{}NAMESPACE: {namespace}\nSTATUS: {status}\n",
            deployed.unwrap_or_default()
        ));
        text(&self.body()?);
        Ok(())
    }

    fn body(&self) -> Result<String> {
        let record = self.record;
        let mut out = format!("REVISION: {}\n", record.revision());
        if self.chart {
            let [name, version, app] = ["name", "version", "appVersion"].map(|field| of_chart(record, field));
            writeln!(out, "CHART: {name}\nVERSION: {version}\nAPP_VERSION: {app}")?;
        }
        writeln!(out, "DESCRIPTION: {}", record.description())?;
        let groups = self.resources.into_iter().flat_map(Resources::groups);
        let groups: String = groups.map(|(name, tables)| format!("==> {name}\n{}\n", rows(tables))).collect();
        if !groups.is_empty() {
            writeln!(out, "RESOURCES:\n{groups}")?;
        }

        let tests: Vec<_> = record.hooks().iter().filter(|hook| hook.runs_at("test")).collect();
        if tests.is_empty() {
            out += "TEST SUITE: None\n";
        }
        for test in tests.into_iter().filter(|test| test.started().is_some()) {
            let [started, completed] = [test.started(), test.completed()].map(time::ansic);
            writeln!(out, "TEST SUITE:     {}\nLast Started:   {started}", test.name())?;
            writeln!(out, "Last Completed: {completed}\nPhase:          {}", test.phase())?;
        }
        if self.values {
            let [given, computed] = [record.values()?, record.computed_values()?].map(|it| rk_yaml::to_yaml(&it));
            writeln!(out, "USER-SUPPLIED VALUES:\n{given}\nCOMPUTED VALUES:\n{computed}")?;
        }
        if self.values || record.description().eq_ignore_ascii_case("Dry run complete") {
            writeln!(out, "HOOKS:\n{}MANIFEST:\n{}", hooks(record), record.manifest())?;
        }
        if self.notes && !record.notes().is_empty() {
            writeln!(out, "NOTES:\n{}", record.notes().trim())?;
        }
        Ok(out)
    }
}

/// The server's tables of one kind as one, laid out as kubectl does it.
fn rows(tables: &[Json]) -> String {
    let items = |list: &Json| list.as_array().cloned().unwrap_or_default();
    let columns = tables.first().map(|table| items(&table["columnDefinitions"])).unwrap_or_default();
    let shown: Vec<_> = (0..columns.len()).filter(|&at| columns[at]["priority"].as_u64().unwrap_or(0) == 0).collect();
    let cell = |cell: &Json| match cell {
        Json::String(text) => text.clone(),
        Json::Null => String::new(),
        other => other.to_string(),
    };
    let mut lines = vec![Vec::from_iter(shown.iter().map(|&at| cell(&columns[at]["name"]).to_uppercase()))];
    let all = tables.iter().flat_map(|table| items(&table["rows"]));
    lines.extend(all.map(|row| shown.iter().map(|&at| cell(&row["cells"][at])).collect()));

    let width = |column: usize| lines.iter().map(|line| line[column].chars().count() + 3).max().unwrap_or(0).max(6);
    let widths: Vec<_> = (0..shown.len()).map(width).collect();
    let padded =
        |line: &Vec<String>| line.iter().zip(&widths).map(|(cell, &to)| format!("{cell:to$}")).collect::<String>();
    lines.iter().map(|line| format!("{}\n", padded(line).trim_end())).collect()
}
