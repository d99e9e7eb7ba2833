//! Unless a test says that kubectl differs, what it expects is what kubectl 1.34.3 does.

mod errors;
mod keys;
mod limits;
mod origins;
mod properties;
mod streams;
mod values;
mod writing;

use rk_yaml::{Document, Error};

/// Every document as compact JSON, joined by spaces.
fn as_json(input: impl AsRef<[u8]>) -> String {
    let documents = rk_yaml::read(input.as_ref()).unwrap().into_documents();
    documents.iter().map(|document| rk_yaml::to_json(document.value())).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_reads(table: &[(&str, &str)]) {
    for (input, expected) in table {
        assert_eq!(as_json(input), *expected, "{input:?}");
    }
}

#[track_caller]
fn refusal(input: impl AsRef<[u8]>) -> Error {
    let input = input.as_ref();
    match rk_yaml::read(input) {
        Ok(_) => panic!("{:?} was read", String::from_utf8_lossy(input)),
        Err(error) => error,
    }
}

fn document(text: &str) -> Document {
    rk_yaml::read(text.as_bytes()).unwrap().into_documents().remove(0)
}
