//! Where a value was written, in twelve bytes, and the files that turn that into a place.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rk_core::{Place, Source};

/// Some bytes of one of the build's [`Files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    file: u32,
    start: u32,
    end: u32,
}

impl Origin {
    /// Other bytes of the same file. The limit on a file's size keeps them within 32 bits.
    pub(crate) fn at(self, bytes: Range<usize>) -> Self {
        Self { start: bytes.start as u32, end: bytes.end as u32, ..self }
    }

    pub(crate) fn bytes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The texts that a build has read.
#[derive(Default)]
pub(crate) struct Files(Vec<File>);

struct File {
    name: String,
    text: Arc<str>,
    concealed: bool,
    /// Most builds never ask for a place.
    index: OnceLock<(Source, Vec<usize>)>,
}

impl Files {
    /// Gives the start of the file.
    pub(crate) fn add(&mut self, name: String, text: Arc<str>) -> Origin {
        self.0.push(File { name, text, concealed: false, index: OnceLock::new() });
        Origin { file: self.0.len() as u32 - 1, start: 0, end: 0 }
    }

    /// Keeps the lines of a file out of every message.
    pub(crate) fn conceal(&mut self, origin: Origin) {
        self.0[origin.file as usize].concealed = true;
    }

    pub(crate) fn text(&self, origin: Origin) -> Arc<str> {
        Arc::clone(&self.0[origin.file as usize].text)
    }

    pub(crate) fn place(&self, origin: Origin) -> Place {
        let File { name, text, concealed, index } = &self.0[origin.file as usize];
        let (source, line_starts) = index.get_or_init(|| {
            let hidden = if *concealed { Some(0..text.len()) } else { confidential(text) };
            let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
            (Source::hiding(name, Arc::clone(text), Vec::from_iter(hidden)), line_starts.collect())
        });
        let bytes = origin.bytes();
        let line = line_starts.partition_point(|&start| start <= bytes.start);
        let column = text.get(line_starts[line - 1]..bytes.start).map_or(0, |before| before.chars().count()) + 1;
        source.place_at(line, column, bytes)
    }
}

/// The part of `text` that may hold a Secret's values. When in doubt, that is all of it.
fn confidential(text: &str) -> Option<Range<usize>> {
    const GENERATOR: &str = "secretgenerator";
    let lower = text.to_ascii_lowercase();
    let names_secret =
        |(at, _)| lower[at..].split(['\n', ',']).next().is_some_and(|kind: &str| kind.contains("secret"));
    let has_login = |(at, _)| {
        lower[at + 3..]
            .split(char::is_whitespace)
            .next()
            .is_some_and(|rest: &str| rest.contains('@') || rest.contains("token"))
    };
    if lower.match_indices("://").any(has_login)
        || lower.contains("stringdata")
        || lower.contains("/data")
        || lower.match_indices("kind").any(names_secret)
    {
        return Some(0..text.len());
    }
    let start = lower.find(GENERATOR)?;
    let is_one_section = lower.rfind(GENERATOR) == Some(start) && (start == 0 || lower[..start].ends_with('\n'));
    if !is_one_section || text.contains('*') {
        return Some(0..text.len());
    }
    let mut line_ends = text[start..].match_indices('\n').map(|(at, _)| start + at);
    let end = line_ends.find(|at| text[at + 1..].starts_with(|first: char| first.is_ascii_alphabetic()));
    Some(start..end.unwrap_or(text.len()))
}
