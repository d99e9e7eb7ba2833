//! What `charts/` holds, beside what the chart declares.

use std::fmt;
use std::path::{Path, PathBuf};

use rk_chart::{Chart, Dependency};
use rk_template::{Constraint, Version};

use crate::{Result, disk};

/// The state of a chart's dependencies.
///
/// ```no_run
/// for (dependency, status) in rk_repository::Inventory::of("shop")?.declared().unwrap_or_default() {
///     println!("{} is {status}", dependency.name());
/// }
/// # Ok::<(), rk_repository::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Inventory {
    declared: Option<Vec<(Dependency, Status)>>,
    undeclared: Vec<PathBuf>,
}

/// The state of one dependency. It displays in Helm's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its archive is there.
    Ok,
    /// It is there as a folder, or within the chart's own archive.
    Unpacked,
    /// It is not there.
    Missing,
    /// It is there in a version outside its range.
    WrongVersion,
    /// Its range is malformed.
    InvalidVersion,
    /// Several archives have its name.
    TooManyMatches,
    /// The archive of its name holds another chart.
    Misnamed,
    /// The archive of its name cannot be read.
    Corrupt,
}

impl Inventory {
    /// Looks at a chart's folder or archive.
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let chart = Chart::load(&path)?;
        let (metadata, files) = (chart.metadata(), disk::list(&path.as_ref().join("charts"))?);
        let declared = metadata.dependencies().iter().map(|it| (it.clone(), status(it, &chart, &files))).collect();
        let is_declared = |it: Chart| metadata.dependencies().iter().any(|one| one.name() == it.metadata().name());
        let undeclared = files.into_iter().filter(|file| Chart::load(file).is_ok_and(|it| !is_declared(it))).collect();
        Ok(Self { declared: metadata.lists_dependencies().then_some(declared), undeclared })
    }

    /// Each declared dependency, unless the chart has no list of them.
    pub fn declared(&self) -> Option<&[(Dependency, Status)]> {
        self.declared.as_deref()
    }

    /// The charts in `charts/` that no dependency names.
    pub fn undeclared(&self) -> &[PathBuf] {
        &self.undeclared
    }
}

fn status(dependency: &Dependency, parent: &Chart, files: &[PathBuf]) -> Status {
    let version_in_name = |file: &Path| {
        let rest = file.file_name()?.to_str()?.strip_prefix(dependency.name())?;
        Some(rest.strip_prefix('-')?.strip_suffix(".tgz")?.to_owned())
    };
    let mut archives: Vec<_> = files.iter().filter_map(|file| Some((file, version_in_name(file)?))).collect();
    if archives.len() > 1 {
        // `db-tools-1.0.0.tgz` is no version of `db`.
        archives.retain(|(_, version)| Version::parse_strict(version).is_ok());
    }
    let judge = |chart: &Chart, fitting| match (chart.metadata().version(), dependency.version().parse::<Constraint>())
    {
        (version, _) if version == dependency.version() => fitting,
        (version, Ok(range)) if version.parse().is_ok_and(|version| range.matches(&version)) => fitting,
        (_, Ok(_)) => Status::WrongVersion,
        (_, Err(_)) => Status::InvalidVersion,
    };
    let has_its_name = |chart: &Chart| chart.metadata().name() == dependency.name();
    match archives[..] {
        [] => {
            let unpacked = parent.subcharts().iter().rfind(|chart| has_its_name(chart));
            unpacked.map_or(Status::Missing, |chart| judge(chart, Status::Unpacked))
        }
        [(file, _)] => match Chart::load(file) {
            Ok(chart) if has_its_name(&chart) => judge(&chart, Status::Ok),
            Ok(_) => Status::Misnamed,
            Err(_) => Status::Corrupt,
        },
        _ => Status::TooManyMatches,
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::Unpacked => "unpacked",
            Self::Missing => "missing",
            Self::WrongVersion => "wrong version",
            Self::InvalidVersion => "invalid version",
            Self::TooManyMatches => "too many matches",
            Self::Misnamed => "misnamed",
            Self::Corrupt => "corrupt",
        })
    }
}
