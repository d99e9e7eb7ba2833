mod files;
mod lists;
mod objects;
mod places;
mod selector;

use super::{InputError, Manifest, Manifests};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\n";

fn parse(text: &str) -> Manifests {
    Manifests::parse("in.yaml", text.as_bytes()).unwrap()
}

fn first(text: &str) -> Manifest {
    parse(text).into_iter().next().unwrap()
}

#[track_caller]
fn refusal(text: &str) -> InputError {
    Manifests::parse("in.yaml", text.as_bytes()).expect_err(text)
}

/// Each object as `apiVersion kind name`.
fn identities(manifests: &Manifests) -> Vec<String> {
    manifests.iter().map(|it| format!("{} {} {}", it.api_version(), it.kind(), it.name().unwrap_or("-"))).collect()
}

/// Checks the error as a user would see it: `line:column cause (hint)`.
#[track_caller]
fn assert_refused(text: &str, expected: &str) {
    let error = refusal(text);
    let place = error.place().unwrap();
    let shown = format!(
        "{}:{} {error} ({})",
        place.line(),
        place.column(),
        error.hint().map(ToString::to_string).unwrap_or_default()
    );
    assert!(shown.starts_with(expected), "{text:?}: {shown}");
}
