//! The grammar of `--set` and its kin. Its messages name keys, but never a value, which may be secret.

use std::{fmt, io};

use rk_core::Segment;
use serde_json::Value as Json;

use super::with_floats;
use crate::limits;
use crate::paths::values_key;

/// A way to assign values on the command line. It displays as its flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Set {
    /// `--set-json`: each value is JSON, or the whole is one JSON object.
    Json,
    /// `--set`: integers, `true`, `false` and `null` get their types.
    Typed,
    /// `--set-string`: each value is a string.
    String,
    /// `--set-file`: each value names a file, and stands for its content.
    File,
    /// `--set-literal`: one string, in which commas and backslashes mean nothing.
    Literal,
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Json => "--set-json",
            Self::Typed => "--set",
            Self::String => "--set-string",
            Self::File => "--set-file",
            Self::Literal => "--set-literal",
        })
    }
}

#[derive(Default)]
pub(super) struct Assignment {
    pub(super) path: Vec<Segment>,
    /// `None` if the text ends after a dot or an index.
    pub(super) value: Option<Json>,
    pub(super) written: String,
    /// Helm adds no item to a list for `a[0]`, `a[0].` or `a[0].b=` at the very end of the text.
    pub(super) cut_short: bool,
    pub(super) binaries: Vec<(Vec<Segment>, Vec<u8>)>,
}

pub(super) struct Assignments<'a> {
    flag: Set,
    rest: &'a str,
    read: &'a mut dyn FnMut(&str) -> io::Result<Vec<u8>>,
    /// The key of the assignment before, which is all that can be said of a stray piece of its value.
    previous: Option<String>,
}

impl<'a> Assignments<'a> {
    pub(super) fn new(flag: Set, text: &'a str, read: &'a mut dyn FnMut(&str) -> io::Result<Vec<u8>>) -> Self {
        Self { flag, rest: text, read, previous: None }
    }

    pub(super) fn next(&mut self) -> Result<Option<Assignment>, String> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let mut assignment = Assignment::default();
        if !self.path(&mut assignment.path)? {
            return Ok(Some(Assignment { cut_short: true, ..assignment }));
        }
        let start = self.rest;
        assignment.value = Some(self.value(&mut assignment)?);
        let written = &start[..start.len() - self.rest.len()];
        assignment.written = if self.flag == Set::Literal { written } else { written.trim_end_matches(',') }.to_owned();
        self.previous = Some(values_key(&assignment.path));
        Ok(Some(assignment))
    }

    /// Returns whether the path ends in `=`.
    fn path(&mut self, path: &mut Vec<Segment>) -> Result<bool, String> {
        let stops: &[char] = if self.flag == Set::Literal { &['=', '[', '.'] } else { &['=', '[', '.', ','] };
        loop {
            let (key, mut stop) = self.until(stops);
            if stop.is_none() && key.is_empty() {
                return Ok(false);
            }
            path.push(Segment::Key(key));
            if matches!(stop, None | Some(',')) {
                return Err(self.no_value(path));
            }
            while stop == Some('[') && path.len() <= 2 * limits::SET_DEPTH + 1 {
                stop = self.index(path)?;
            }
            let keys = path.iter().filter(|step| matches!(step, Segment::Key(_))).count();
            if (keys - 1).max(path.len() - keys) > limits::SET_DEPTH {
                return Err(format!("a key nests deeper than the limit of {} levels", limits::SET_DEPTH));
            }
            if stop != Some('.') {
                return Ok(stop.is_some());
            }
        }
    }

    fn no_value(&self, path: &[Segment]) -> String {
        match &self.previous {
            None => format!("the key {:?} has no value: write key=value", values_key(path)),
            Some(key) => format!("the key after the value of {key} has no value: write a comma within a value as \\,"),
        }
    }

    /// Reads what follows a `[`, and returns the sign after the `]`.
    fn index(&mut self, path: &mut Vec<Segment>) -> Result<Option<char>, String> {
        let (digits, closed) = self.until(&[']']);
        let index = closed.and_then(|_| usize::try_from(digits.parse::<i64>().ok()?).ok());
        let Some(index) = index.filter(|&index| index <= limits::SET_INDEX) else {
            return Err(format!("the index after {:?} must be from [0] to [{}]", values_key(path), limits::SET_INDEX));
        };
        path.push(Segment::Index(index));
        match self.until(&['=', '[', '.']) {
            (stray, stop) if stray.is_empty() => Ok(stop),
            _ => Err(format!("expected `=`, `.` or `[` after {}", values_key(path))),
        }
    }

    fn value(&mut self, assignment: &mut Assignment) -> Result<Json, String> {
        match self.flag {
            Set::Literal => return Ok(std::mem::take(&mut self.rest).into()),
            Set::Json => return self.json().map_err(|cause| format!("{}: {cause}", values_key(&assignment.path))),
            Set::Typed | Set::String | Set::File => {}
        }
        if self.rest.is_empty() {
            assignment.cut_short = matches!(assignment.path.last(), Some(Segment::Key(_)));
            return Ok("".into());
        }
        if !self.skip('{') {
            let (text, _) = self.until(&[',']);
            return self.scalar(text, assignment, None);
        }
        let mut items = Vec::new();
        loop {
            let (text, Some(stop)) = self.until(&[',', '}']) else {
                return Err(format!("the list of {} must end with `}}`", values_key(&assignment.path)));
            };
            items.push(self.scalar(text, assignment, Some(items.len()))?);
            if stop == '}' {
                self.skip(',');
                return Ok(items.into());
            }
        }
    }

    fn json(&mut self) -> Result<Json, String> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.skip(',') {
            return Ok(Json::Null);
        }
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = stream.next().transpose().map_err(|cause| format!("invalid JSON: {cause}"))?;
        self.rest = self.rest.get(stream.byte_offset()..).unwrap_or_default().trim_start();
        self.skip(',');
        Ok(with_floats(value.unwrap_or_default()))
    }

    fn scalar(&mut self, text: String, assignment: &mut Assignment, item: Option<usize>) -> Result<Json, String> {
        match self.flag {
            Set::Typed => Ok(typed(text)),
            Set::File => {
                // The file's name may be a URL with a login, so only the reader can tell how to show it.
                let content =
                    (self.read)(&text).map_err(|cause| format!("{}: {cause}", values_key(&assignment.path)))?;
                Ok(String::from_utf8(content).map_or_else(
                    |invalid| {
                        let readable = String::from_utf8_lossy(invalid.as_bytes()).into();
                        let path = assignment.path.iter().cloned().chain(item.map(Segment::Index)).collect();
                        assignment.binaries.push((path, invalid.into_bytes()));
                        readable
                    },
                    Json::String,
                ))
            }
            _ => Ok(text.into()),
        }
    }

    fn skip(&mut self, sign: char) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    /// The text up to the next of `stops` that is not escaped, and that stop.
    fn until(&mut self, stops: &[char]) -> (String, Option<char>) {
        let mut characters = self.rest.chars();
        let mut text = String::new();
        let stop = loop {
            match characters.next() {
                Some('\\') if self.flag != Set::Literal => text.extend(characters.next()),
                Some(character) if !stops.contains(&character) => text.push(character),
                stop => break stop,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }
}

fn typed(text: String) -> Json {
    match text.to_ascii_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Json::Null,
        digits if digits == "0" || !digits.starts_with('0') => digits.parse::<i64>().map_or(text.into(), Json::from),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_read_is_told_by_its_key() {
        let mut read = |_: &str| Err(io::Error::other("refused"));
        let mut parser = Assignments::new(Set::File, "tls.key=vault://me:hunter2@store/key", &mut read);
        assert_eq!(parser.next().err().as_deref(), Some("tls.key: refused"));
    }
}
