#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use rk_chart::{Chart, ErrorKind, limits};
use tempfile::TempDir;

use crate::METADATA;

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("Chart.yaml"), METADATA).unwrap();
    folder
}

#[test]
fn a_cycle_of_links_ends_in_an_error() {
    let chart = folder();
    symlink(".", chart.path().join("again")).unwrap();
    assert_eq!(Chart::load(chart.path()).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn only_a_link_that_leaves_the_chart_gets_a_warning() {
    let (chart, elsewhere) = (folder(), folder());
    symlink("Chart.yaml", chart.path().join("inner")).unwrap();
    symlink(elsewhere.path().join("Chart.yaml"), chart.path().join("outer")).unwrap();
    let chart = Chart::load(chart.path()).unwrap();
    let [warning] = chart.warnings() else { panic!("{:?}", chart.warnings()) };
    assert!(warning.message().contains("outer is a link that leaves the chart"));
}

#[test]
fn what_cannot_be_loaded_can_be_ignored() {
    let chart = folder();
    let _socket = UnixListener::bind(chart.path().join("socket")).unwrap();
    fs::File::create(chart.path().join("video")).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    assert!(Chart::load(chart.path()).unwrap_err().to_string().ends_with("socket is not a regular file"));
    fs::write(chart.path().join(".helmignore"), "socket").unwrap();
    assert_eq!(Chart::load(chart.path()).unwrap_err().kind(), ErrorKind::Limit);
    fs::write(chart.path().join(".helmignore"), "socket\nvideo").unwrap();
    assert!(Chart::load(chart.path()).is_ok());
}

#[test]
fn an_invalid_byte_in_the_metadata_is_refused_at_its_place() {
    let chart = folder();
    fs::write(chart.path().join("Chart.yaml"), b"name: shop\nversion: 1.0.0\ndescription: caf\xe9\n").unwrap();
    let error = Chart::load(chart.path()).unwrap_err();
    assert!(error.to_string().ends_with("found a byte that is not valid UTF-8"), "{error}");
    assert_eq!(error.diagnostic().place().map(|place| (place.line(), place.column())), Some((3, 17)));
}

#[test]
fn an_ignore_file_may_be_utf16() {
    let chart = folder();
    let rules: Vec<u8> = "\u{feff}*.key\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(chart.path().join(".helmignore"), rules).unwrap();
    fs::write(chart.path().join("server.key"), "").unwrap();
    assert!(Chart::load(chart.path()).unwrap().file("server.key").is_none());
}

#[test]
fn empty_metadata_is_called_empty() {
    let error = Chart::from_files([("Chart.yaml", "")]).unwrap_err();
    assert_eq!(error.diagnostic().hints(), ["the file is empty".into()]);
}
