//! Helm's checks of a chart.

mod addresses;
mod deprecations;
mod manifests;
mod metadata;
mod names;
mod report;
mod tree;

use std::path::Path;

pub use self::report::{Finding, LintReport, Severity};
use self::tree::Tree;
use crate::{Capabilities, Chart, Layer, Release, Render, Result, Values, resolve, schema};

/// The checks of `helm lint`, for any number of charts.
///
/// ```
/// use rk_chart::{Lint, Severity, Values};
///
/// let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("Chart.yaml"), "{apiVersion: v2, name: shop, version: soon}")?;
/// let report = Lint::new(&Values::new(), "default").run(folder.path())?;
/// assert_eq!(report.worst(), Some(Severity::Error));
/// assert_eq!(report.findings()[0].to_string(), "[ERROR] Chart.yaml: version 'soon' is not a valid SemVer");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Lint<'a> {
    values: &'a Values,
    namespace: &'a str,
    capabilities: Capabilities,
    check_schema: bool,
}

impl<'a> Lint<'a> {
    /// Checks that render each chart with `values`, as the release `test-release`.
    pub fn new(values: &'a Values, namespace: &'a str) -> Self {
        Self { values, namespace, capabilities: Capabilities::new(), check_schema: true }
    }

    /// Sets what templates see of the cluster, and the version by which an API counts as deprecated.
    #[must_use]
    pub fn capabilities(self, capabilities: Capabilities) -> Self {
        Self { capabilities, ..self }
    }

    /// Whether the values are checked against each `values.schema.json`, as they are by default.
    #[must_use]
    pub fn check_schema(self, check_schema: bool) -> Self {
        Self { check_schema, ..self }
    }

    /// Checks a folder or an archive. This fails only if there is no `Chart.yaml` to start from.
    pub fn run(&self, path: impl AsRef<Path>) -> Result<LintReport> {
        let path = path.as_ref();
        let tree = Tree::open(path)?;
        let loaded = Chart::load(path);
        let mut report = LintReport::default();
        report.warnings.extend(loaded.iter().flat_map(Chart::warnings).cloned());

        metadata::check(tree.read("Chart.yaml"), &mut report);
        self.check_values(&tree, loaded.as_ref().ok(), &mut report);
        if tree.is_folder("templates").is_none() {
            report.add(Severity::Warning, "templates/", "directory does not exist");
        }
        if let Some(chart) = usable(&tree, "templates/", &loaded, &mut report) {
            self.check_templates(chart, &mut report)?;
        }
        match &loaded {
            Ok(chart) => check_dependencies(chart, &tree.shown(path), &mut report),
            Err(error) => report.add(Severity::Error, "", format!("unable to load chart\n\t{error}")),
        }
        if let Some(chart) = usable(&tree, "crds/", &loaded, &mut report) {
            manifests::check_crds(chart, &mut report);
        }
        Ok(report)
    }

    fn check_values(&self, tree: &Tree, chart: Option<&Chart>, report: &mut LintReport) {
        const FILE: &str = "values.yaml";
        if tree.is_folder(FILE).is_none() {
            return report.add(Severity::Info, FILE, "file does not exist");
        }
        let problem = match chart {
            Some(chart) if self.check_schema => {
                let alone = resolve::alone(chart, self.values);
                schema::check(&alone.root, &alone.values, self.values).err().map(|error| error.to_string())
            }
            Some(_) => None,
            None => {
                let parsed = tree.read(FILE).and_then(|file| Layer::read_defaults(FILE, file.data()));
                parsed.err().map(|error| format!("unable to parse YAML: {error}"))
            }
        };
        report.add_any(Severity::Error, FILE, problem);
    }

    fn check_templates(&self, chart: &Chart, report: &mut LintReport) -> Result<()> {
        let render = Render::new(chart, self.values, Release::new("test-release", self.namespace)?)
            .capabilities(self.capabilities.clone())
            .check_schema(self.check_schema);
        match render.run_leniently(&mut report.warnings) {
            Ok((outputs, value_warnings)) => {
                report.value_warnings = value_warnings;
                manifests::check_templates(chart, &render, &outputs, self.capabilities.release(), report);
            }
            Err(error) => report.add(Severity::Error, "templates/", error.to_string()),
        }
        Ok(())
    }
}

/// The chart, if it has `folder` and could be loaded.
fn usable<'c>(tree: &Tree, folder: &str, loaded: &'c Result<Chart>, report: &mut LintReport) -> Option<&'c Chart> {
    match (tree.is_folder(folder.trim_end_matches('/'))?, loaded) {
        (true, Ok(chart)) => return Some(chart),
        (true, Err(error)) => report.add(Severity::Error, folder, error.to_string()),
        (false, _) => report.add(Severity::Error, folder, "not a directory"),
    }
    None
}

fn check_dependencies(chart: &Chart, shown: &str, report: &mut LintReport) {
    let declared: Vec<_> = chart.metadata.dependencies().iter().map(|dependency| dependency.name()).collect();
    let present: Vec<_> = chart.subcharts.iter().map(|subchart| subchart.metadata.name()).collect();
    for (severity, lacking, all, known) in
        [(Severity::Error, "metadata", &present, &declared), (Severity::Warning, "directory", &declared, &present)]
    {
        let missing: Vec<_> = all.iter().copied().filter(|name| !known.contains(name)).collect();
        if !missing.is_empty() {
            report.add(
                severity,
                shown,
                format!("chart {lacking} is missing these dependencies: {}", missing.join(",")),
            );
        }
    }
}
