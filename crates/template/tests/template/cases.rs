//! Runs every file in `tests/cases`.
//!
//! A case is a template on lines that start with `> `, then its output after `= ` as a Go literal, or its error after
//! `! `. To add one, write the template and a blank line, and let `examples/record.rs` ask Helm for the rest.

use std::fs;

use crate::host;

pub(crate) struct Case {
    place: String,
    pub(crate) template: String,
    expected: String,
}

pub(crate) fn all() -> Vec<Case> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let mut files: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let mut cases = Vec::new();
    for file in files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "txt")) {
        let (text, mut template) = (fs::read_to_string(file).unwrap(), Vec::new());
        for (line, number) in text.lines().chain([""]).zip(1..) {
            if let Some(text) = line.strip_prefix("> ") {
                template.push(text);
            } else if !template.is_empty() {
                let template = std::mem::take(&mut template).join("\n");
                cases.push(Case { place: format!("{}:{number}", file.display()), template, expected: line.to_owned() });
            }
        }
    }
    assert!(!cases.is_empty());
    cases
}

/// Whether `ours` is Helm's error with `***` for some parts of it.
fn is_masked_form(ours: &str, helms: &str) -> bool {
    let Some((start, rest)) = ours.split_once("***") else { return ours == helms };
    let Some(tail) = helms.strip_prefix(start) else { return false };
    (1..=tail.len()).any(|masked| tail.get(masked..).is_some_and(|tail| is_masked_form(rest, tail)))
}

#[test]
fn every_case_renders_as_in_helm() {
    let differs = |case: &Case| {
        let actual = match host::render(&case.template) {
            Ok(output) => format!("= {}", output.quoted()),
            Err(error) => format!("! {}", error.to_string().replace('\n', "\\n")),
        };
        (actual != case.expected && !(actual.starts_with("! ") && is_masked_form(&actual, &case.expected)))
            .then(|| format!("{}\n{}\nHelm {}\nhere {actual}", case.place, case.template, case.expected))
    };
    let differences: Vec<_> = all().iter().filter_map(differs).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
