//! What rk does beyond Helm. That it does the same otherwise is tested beside Helm, in the end-to-end tests.

mod archives;
mod folders;
mod rendering;
mod schemas;
mod tracing;
mod values;

use rk_chart::{Chart, Diagnostic, Error, Release, Render, Rendered, Values};

const METADATA: &str = "{apiVersion: v2, name: shop, version: 1.0.0}";

/// A chart named shop, unless the files have a `Chart.yaml` of their own.
fn chart(files: &[(&str, &str)]) -> Chart {
    Chart::from_files([("Chart.yaml", METADATA)].iter().chain(files).copied()).unwrap()
}

fn release() -> Release {
    Release::new("blue", "prod").unwrap()
}

fn render(files: &[(&str, &str)]) -> Result<Rendered, Error> {
    Render::new(&chart(files), &Values::new(), release()).run()
}

/// Each place of the error, as `file:line`.
fn lines(error: &Error) -> Vec<String> {
    let said = error.diagnostic();
    [said]
        .into_iter()
        .chain(said.details())
        .filter_map(Diagnostic::place)
        .map(|place| format!("{}:{}", place.file(), place.line()))
        .collect()
}
