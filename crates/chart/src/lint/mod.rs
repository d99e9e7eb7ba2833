//! Helm's checks of a chart.

mod addresses;
mod deprecations;
mod manifests;
mod metadata;
mod names;

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{Capabilities, Chart, Diagnostic, Error, ErrorKind, File, Layer, Release, Render, Result, Values};
use crate::{limits, load, resolve, schema};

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

/// What a [`Lint`] found in one chart.
#[derive(Clone, Debug, Default)]
pub struct LintReport {
    findings: Vec<Finding>,
    warnings: Vec<Diagnostic>,
    value_warnings: Vec<Diagnostic>,
}

/// One broken rule. It displays as Helm prints it.
#[derive(Clone, Debug)]
pub struct Finding {
    severity: Severity,
    path: String,
    message: String,
}

/// How much a [`Finding`] matters, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Advice.
    Info,
    /// It breaks a convention, or a cluster may refuse it.
    Warning,
    /// The chart cannot be installed or published as it is.
    Error,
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
            manifests::check_definitions(chart, &mut report);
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

/// A chart's files, which can be looked at even if they make no chart.
enum Tree {
    Folder(PathBuf),
    Archive(Vec<File>),
}

impl Tree {
    fn open(path: &Path) -> Result<Self> {
        let shown = path.display().to_string();
        let is_archive = !path.is_dir() && [".tgz", ".tar.gz"].iter().any(|ending| shown.ends_with(ending));
        let failed = |action: &str, cause: &dyn fmt::Display| {
            Error::new(ErrorKind::Chart, format!("unable to {action}: {shown}: {cause}"))
        };
        let tree = if is_archive {
            let archive = std::fs::File::open(path).map_err(|cause| failed("open tarball", &cause))?;
            Self::Archive(load::unpack(&shown, archive).map_err(|cause| failed("extract tarball", &cause))?)
        } else {
            Self::Folder(path.to_owned())
        };
        tree.is_folder("Chart.yaml")
            .map(|_| tree)
            .ok_or_else(|| failed("check Chart.yaml file in chart", &"it has none"))
    }

    /// `None` if there is nothing of that name.
    fn is_folder(&self, name: &str) -> Option<bool> {
        match self {
            Self::Folder(root) => root.join(name).metadata().ok().map(|found| found.is_dir()),
            Self::Archive(files) => files.iter().find_map(|file| match file.name.strip_prefix(name)? {
                "" => Some(false),
                rest => rest.starts_with('/').then_some(true),
            }),
        }
    }

    fn read(&self, name: &str) -> Result<File> {
        let unfit = || Error::new(ErrorKind::Chart, format!("{name} is not a regular file within the size limit"));
        match self {
            Self::Archive(files) => files.iter().rfind(|file| file.name == name).cloned().ok_or_else(unfit),
            Self::Folder(root) => {
                let path = root.join(name);
                path.metadata().ok().filter(|it| it.is_file() && it.len() <= limits::FILE_BYTES).ok_or_else(unfit)?;
                Ok(File::new(name.to_owned(), std::fs::read(&path).map_err(|cause| Error::io(&path, &cause))?))
            }
        }
    }

    /// Helm names a folder by its absolute path.
    fn shown(&self, path: &Path) -> String {
        let absolute = std::path::absolute(path).ok().filter(|_| matches!(self, Self::Folder(_)));
        absolute.as_deref().unwrap_or(path).components().collect::<PathBuf>().display().to_string()
    }
}

impl LintReport {
    /// The broken rules, in Helm's order.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The highest severity among the findings.
    pub fn worst(&self) -> Option<Severity> {
        self.findings.iter().map(Finding::severity).max()
    }

    /// What was odd but breaks no rule, such as each `required` and `fail` that would have stopped an install.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The same as [`Rendered::value_warnings`](crate::Rendered::value_warnings).
    pub fn value_warnings(&self) -> &[Diagnostic] {
        &self.value_warnings
    }

    fn add(&mut self, severity: Severity, path: &str, message: impl Into<String>) {
        self.findings.push(Finding { severity, path: path.to_owned(), message: message.into() });
    }

    fn add_any(&mut self, severity: Severity, path: &str, problem: Option<String>) {
        problem.into_iter().for_each(|message| self.add(severity, path, message));
    }
}

impl Finding {
    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The file or folder that it is about.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Info => "INFO",
            Severity::Warning => "WARNING",
            Severity::Error => "ERROR",
        };
        write!(f, "[{severity}] {}: {}", self.path, self.message)
    }
}
