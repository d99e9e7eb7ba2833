//! The built-in types, each parsed when it is first needed.
//!
//! `table/types.txt` is the server's OpenAPI without the prose, sorted by name. A type is a line `NAME SCHEMA`,
//! followed by an indented line `NAME SCHEMA` for each of its properties.

use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use crate::model::{Reference, TypeInfo};
use crate::openapi;

const OBJECT_META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta";
const TEXT: &str = include_str!("../table/types.txt");

static TYPES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let lines = memchr::memchr_iter(b'\n', TEXT.as_bytes()).map(|end| &TEXT[end + 1..]);
    let types = lines.filter(|text| !text.starts_with([' ', '#']));
    types.filter_map(|text| Some(Entry { name: text.split_once(' ')?.0, text, info: OnceLock::new() })).collect()
});

struct Entry {
    name: &'static str,
    /// From the type's first line to the end of the table.
    text: &'static str,
    info: OnceLock<Box<TypeInfo>>,
}

pub(crate) fn find(name: &str) -> Option<Reference> {
    TYPES.binary_search_by_key(&name, |entry| entry.name).ok().map(Reference::Builtin)
}

pub(crate) fn object_meta() -> Option<Reference> {
    find(OBJECT_META)
}

pub(crate) fn len() -> usize {
    TYPES.len()
}

pub(crate) fn get(index: usize) -> (&'static str, &'static TypeInfo) {
    let entry = &TYPES[index];
    (entry.name, entry.info.get_or_init(|| Box::new(parse(entry.text))))
}

fn parse(text: &str) -> TypeInfo {
    let mut lines = text.lines();
    let (name, mut schema) = parse_line(lines.next().unwrap_or_default());
    for (field, property) in lines.map_while(|line| line.strip_prefix("  ")).map(parse_line) {
        schema["properties"][field] = property;
    }
    openapi::read_named(name, &schema, &mut openapi::Names { resolve: &mut find, object_meta: object_meta() })
}

fn parse_line(line: &str) -> (&str, Value) {
    let (name, schema) = line.split_once(' ').expect("each line of the generated table has a name");
    (name, serde_json::from_str(schema).expect("each line of the generated table ends in JSON"))
}
