use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::prelude::*;
use rk_chart::{Chart, Error, ErrorKind, limits};
use tar::{EntryType, Header};

use crate::METADATA;

/// One entry with its padding. The name goes in unchecked, which the tar crate's builder would refuse.
fn entry(kind: EntryType, name: &str, size: u64, data: &[u8]) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    let mut bytes = [header.as_bytes().as_slice(), data].concat();
    bytes.resize(bytes.len().next_multiple_of(512), 0);
    bytes
}

fn file(name: &str, data: &[u8]) -> Vec<u8> {
    entry(EntryType::Regular, name, data.len() as u64, data)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A chart's archive that goes on with `rest`, which is gzipped already.
fn packed(rest: &[u8]) -> Vec<u8> {
    [gzip(&file("shop/Chart.yaml", METADATA.as_bytes())).as_slice(), rest].concat()
}

fn load(rest: &[u8]) -> Result<Chart, Error> {
    Chart::from_archive("shop.tgz", packed(rest).as_slice())
}

#[test]
fn a_path_may_not_leave_the_charts_folder() {
    for path in
        ["shop/../x", "shop/a/../../x", "../x", "/etc/x", "shop//etc/x", "shop\\..\\x", "c:/x", "shop/c:/x", "x"]
    {
        let error = load(&gzip(&file(path, b"x"))).unwrap_err();
        assert!(error.to_string().contains("outside the chart's folder"), "{path}: {error}");
    }
    assert!(load(&gzip(&file("shop/a/../b", b"x"))).unwrap().file("b").is_some());
    assert!(Chart::from_files([("Chart.yaml", METADATA), ("../x", "")]).is_err());
}

#[test]
fn a_link_is_not_followed() {
    let chart = load(&gzip(&entry(EntryType::Symlink, "shop/link", 0, b""))).unwrap();
    assert_eq!(chart.file("link").unwrap().data(), b"");
}

#[test]
fn an_oversize_file_is_refused_by_its_header() {
    let error = load(&gzip(&entry(EntryType::Regular, "shop/big", 1 << 40, b""))).unwrap_err();
    assert_eq!(error.to_string(), "\"shop/big\" in shop.tgz is larger than the size limit of 5 MiB for a file");
}

#[test]
fn archives_within_an_archive_share_its_limit() {
    let inner = packed(&gzip(&file("shop/zeroes", &vec![0; limits::FILE_BYTES as usize])));
    let subcharts: Vec<_> = (0..21).flat_map(|number| file(&format!("shop/charts/{number}.tgz"), &inner)).collect();
    let error = load(&gzip(&subcharts)).unwrap_err();
    assert_eq!(error.to_string(), "the chart is larger than the size limit of 100 MiB");
}

#[test]
fn an_endless_name_ends_at_the_limit() {
    let header = gzip(&entry(EntryType::GNULongName, "././@LongLink", 1 << 40, b""));
    let error = load(&[header, gzip(&[b'a'; 1 << 20]).repeat(101)].concat()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn subcharts_nest_no_deeper_than_the_limit() {
    let nest = |inner: Vec<u8>, _| gzip(&file("shop/charts/shop.tgz", &packed(&inner)));
    assert!(load(&(0..limits::SUBCHART_DEPTH).fold(Vec::new(), nest)).is_ok());
    assert_eq!(load(&(0..=limits::SUBCHART_DEPTH).fold(Vec::new(), nest)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_cut_download_and_a_stray_file_are_named_as_such() {
    let whole = gzip(&file("shop/templates/a.yaml", "kind: Service\n".repeat(99).as_bytes()));
    assert!(load(&whole[..whole.len() / 2]).unwrap_err().to_string().starts_with("the archive shop.tgz is damaged"));
    let error = Chart::from_archive("values.yaml", b"a: 1".as_slice()).unwrap_err();
    assert_eq!(error.to_string(), "values.yaml is not a gzipped archive");
}

proptest! {
    #[test]
    fn a_changed_byte_is_an_error_or_leaves_the_names_intact(at in 0..1024_usize, byte: u8) {
        let mut bytes = file("shop/notes", b"text");
        bytes[at] = byte;
        if let Ok(chart) = load(&gzip(&bytes)) {
            prop_assert_eq!(chart.files().map(rk_chart::File::name).collect::<Vec<_>>(), ["notes"]);
        }
    }
}
