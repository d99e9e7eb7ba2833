//! The built-in types, each parsed when it is first needed.
//!
//! `table/types.txt` is the server's OpenAPI without the prose, sorted by name. A type is a line `NAME SCHEMA`,
//! followed by an indented line `NAME SCHEMA` for each of its properties.

use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use crate::model::{Definition, Reference};
use crate::openapi;

const TEXT: &str = include_str!("../table/types.txt");

static TYPES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries = Vec::new();
    let mut rest = TEXT;
    while let Some((line, after)) = rest.split_once('\n') {
        if !line.starts_with([' ', '#']) {
            let name = line.split(' ').next().unwrap_or(line);
            entries.push(Entry { name, text: rest, definition: OnceLock::new() });
        }
        rest = after;
    }
    entries
});

struct Entry {
    name: &'static str,
    /// From the type's first line to the end of the table.
    text: &'static str,
    definition: OnceLock<Box<Definition>>,
}

pub(crate) fn find(name: &str) -> Option<Reference> {
    TYPES.binary_search_by_key(&name, |entry| entry.name).ok().map(Reference::Builtin)
}

pub(crate) fn get(index: usize) -> (&'static str, &'static Definition) {
    let entry = &TYPES[index];
    (entry.name, entry.definition.get_or_init(|| Box::new(parse(entry.text))))
}

fn parse(text: &str) -> Definition {
    let mut lines = text.lines();
    let (name, mut schema) = parse_line(lines.next().unwrap_or_default());
    for (field, property) in lines.map_while(|line| line.strip_prefix("  ")).map(parse_line) {
        schema["properties"][field] = property;
    }
    openapi::read_named(name, &schema, &mut find)
}

fn parse_line(line: &str) -> (&str, Value) {
    let (name, schema) = line.split_once(' ').expect("each line of the generated table has a name");
    (name, serde_json::from_str(schema).expect("each line of the generated table ends in JSON"))
}
