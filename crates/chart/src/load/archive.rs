//! The files of a `.tgz`. Nothing is written to disk, and a link is read as an empty file.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use super::budget::Budget;
use crate::{Error, ErrorKind, File, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(super) fn read(name: &str, packed: impl Read, budget: &mut Budget) -> Result<Vec<File>> {
    let mut packed = BufReader::new(packed);
    if !packed.fill_buf().map_err(|cause| Error::io(name.as_ref(), cause))?.starts_with(&GZIP_MAGIC) {
        return Err(Error::new(ErrorKind::Chart, format!("{name} is not a gzipped archive"))
            .hint("a chart is a folder with a Chart.yaml, or a .tgz of such a folder"));
    }
    // The tar reader keeps a long name in memory before any entry is seen, so the stream itself needs an end.
    let allowed = budget.bytes_left() + 1;
    let mut archive = tar::Archive::new(MultiGzDecoder::new(packed).take(allowed));
    let files = entries(name, &mut archive, budget);
    let unpacked = allowed - archive.into_inner().limit();
    let counted = allowed - 1 - budget.bytes_left();
    if unpacked == allowed || files.is_ok() {
        budget.spend(unpacked.saturating_sub(counted))?;
    }
    files
}

fn entries(name: &str, archive: &mut tar::Archive<impl Read>, budget: &mut Budget) -> Result<Vec<File>> {
    let damaged = |cause: io::Error| {
        Error::new(ErrorKind::Chart, format!("the archive {name} is damaged: {cause}")).caused_by(cause)
    };
    let mut files = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        budget.admit(&format_args!("{path:?} in {name}"), entry.size())?;
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() || path.ends_with('/') {
            continue;
        }
        let inner = within_chart(&path).ok_or_else(|| {
            Error::new(ErrorKind::Chart, format!("the archive {name} has a path outside the chart's folder: {path:?}"))
                .hint("all files of a chart's archive lie in one folder, such as shop/Chart.yaml")
        })?;
        let mut data = Vec::with_capacity(entry.size() as usize);
        if entry.read_to_end(&mut data).map_err(damaged)? as u64 != entry.size() {
            return Err(damaged(io::ErrorKind::UnexpectedEof.into()));
        }
        files.push(File::new(inner, data));
    }
    Ok(files)
}

/// The path below the archive's top folder, if it stays there.
pub(super) fn within_chart(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let (top, inner) = path.split_once('/')?;
    let has_drive = |path: &str| matches!(path.as_bytes(), [letter, b':', b'/', ..] if letter.is_ascii_alphabetic());
    if matches!(top, "" | "..") || inner.starts_with('/') || has_drive(&path) {
        return None;
    }
    let mut parts = Vec::new();
    for part in inner.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/")).filter(|inner| !inner.is_empty() && !has_drive(inner))
}
