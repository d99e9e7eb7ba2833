//! From a folder, an archive or a list of files to a [`Chart`].

mod archive;
mod budget;
mod folder;
mod ignore;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use rk_core::Source;

use self::budget::Budget;
use crate::fields::{self, Field, FieldError};
use crate::{Chart, Dependency, Error, ErrorKind, File, Layer, Metadata, Result, Warning, WarningKind, limits};

impl Chart {
    /// Loads a folder, less what its `.helmignore` names, or a `.tgz`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let shown = path.display().to_string();
        if !path.is_dir() {
            return Self::from_archive(&shown, std::fs::File::open(path).map_err(|cause| Error::io(path, cause))?);
        }
        let mut loader = Loader::default();
        let files = folder::read(path, &mut loader.budget, &mut loader.warnings)?;
        let location = format!("{}/", shown.trim_end_matches('/'));
        loader.finish(location.trim_start_matches("./"), files)
    }

    /// Loads a gzipped tar archive. Messages call it `name`.
    pub fn from_archive(name: &str, archive: impl Read) -> Result<Self> {
        let mut loader = Loader::default();
        let files = archive::read(name, archive, &mut loader.budget)?;
        loader.finish(&format!("{name}/"), files)
    }

    /// Makes a chart of files, each with its path within the chart.
    pub fn from_files(files: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Vec<u8>>)>) -> Result<Self> {
        let checked = files.into_iter().map(|(name, data)| {
            let name = name.as_ref();
            let outside = || Error::new(ErrorKind::Chart, format!("the path {name:?} is outside the chart's folder"));
            Ok(File::new(archive::within_chart(&format!("chart/{name}")).ok_or_else(outside)?, data.into()))
        });
        Loader::default().finish("", checked.collect::<Result<_>>()?)
    }
}

#[derive(Default)]
struct Loader {
    budget: Budget,
    warnings: Vec<Warning>,
}

impl Loader {
    fn finish(mut self, location: &str, files: Vec<File>) -> Result<Chart> {
        let chart = self.assemble(location.to_owned(), files, 0)?;
        let api_version = chart.metadata.api_version();
        if !matches!(api_version, "v1" | "v2") {
            let message = format!("{} has the apiVersion {api_version:?}", chart.display_path("Chart.yaml"));
            return Err(Error::new(ErrorKind::Chart, message).hint("the versions of the format are v1 and v2"));
        }
        Ok(Chart { warnings: self.warnings, ..chart })
    }

    fn assemble(&mut self, location: String, all_files: Vec<File>, depth: usize) -> Result<Chart> {
        if depth > limits::SUBCHART_DEPTH {
            let message = format!("subcharts nest deeper than the limit of {}: {location}", limits::SUBCHART_DEPTH);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let (defaults, subcharts, warnings) = Default::default();
        let mut chart = Chart { location, metadata: Metadata::default(), all_files, defaults, subcharts, warnings };
        chart.metadata = self.metadata(&chart)?;
        if let Some(file) = chart.file("values.yaml") {
            chart.defaults = Layer::read_defaults(&chart.display_path(&file.name), file.data())?;
        }
        chart.subcharts = self.subcharts(&chart, depth)?;
        Ok(chart)
    }

    fn metadata(&mut self, chart: &Chart) -> Result<Metadata> {
        let main = chart.file("Chart.yaml").ok_or_else(|| no_chart(&chart.location))?;
        let mut metadata = decode(chart, main, Metadata::read)?;
        if let Some(file) = chart.file("requirements.yaml") {
            if metadata.api_version() != "v1" {
                let message =
                    format!("{}: since apiVersion v2, dependencies go in Chart.yaml", chart.display_path(&file.name));
                self.warnings.push(Warning::new(WarningKind::RequirementsFile, message));
            }
            metadata.dependencies = decode(chart, file, Dependency::read_all)?.or(metadata.dependencies);
        }
        Ok(metadata)
    }

    fn subcharts(&mut self, parent: &Chart, depth: usize) -> Result<Vec<Chart>> {
        let mut entries = BTreeMap::<&str, Vec<File>>::new();
        for file in parent.all_files.iter().filter(|file| !file.name.ends_with(".prov")) {
            let Some(path) = file.name.strip_prefix("charts/").filter(|path| !path.starts_with(['_', '.'])) else {
                continue;
            };
            let (entry, name) = path.split_once('/').unwrap_or((path, ""));
            entries.entry(entry).or_default().push(File { name: name.to_owned(), data: file.data.clone() });
        }
        let load = |(entry, mut files): (&str, Vec<File>)| {
            let location = parent.display_path(&format!("charts/{entry}"));
            if let Some(packed) = files.first().filter(|file| file.name.is_empty() && entry.ends_with(".tgz")) {
                files = archive::read(&location, packed.data(), &mut self.budget)?;
            }
            self.assemble(location + "/", files, depth + 1)
        };
        entries.into_iter().map(load).collect()
    }
}

/// The files of an archive, whether or not they make a chart. Messages call it `name`.
pub fn unpack(name: &str, packed: impl Read) -> Result<Vec<File>> {
    archive::read(name, packed, &mut Budget::default())
}

pub(crate) fn decode<T>(chart: &Chart, file: &File, read: fn(&Field) -> Result<T, FieldError>) -> Result<T> {
    let name = chart.display_path(&file.name);
    let stream =
        rk_yaml::read_first_of_file(file.data()).map_err(|cause| Error::yaml(ErrorKind::Chart, &name, cause))?;
    let text = stream.text().clone();
    let source = Source::new(&name, text.clone());
    let document = stream.into_documents().pop();
    let json = document.as_ref().map(|document| fields::with_floats_as_written(document, &text)).unwrap_or_default();
    read(&Field::root(&json)).map_err(|invalid| {
        let found = document.as_ref().map(|it| it.origins().locate(&invalid.path)).filter(rk_yaml::Location::is_exact);
        let place = found.map(|found| source.place(found.value().bytes()));
        let error = Error::new(ErrorKind::Chart, format!("{name} is not valid: {}", invalid.message)).at(place);
        if document.is_none() { error.hint("the file is empty") } else { error }
    })
}

fn no_chart(location: &str) -> Error {
    let location = Some(location.trim_end_matches('/')).filter(|name| !name.is_empty()).unwrap_or("this");
    Error::new(ErrorKind::Chart, format!("{location} is not a chart: its Chart.yaml is missing"))
}
