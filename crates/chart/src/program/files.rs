//! The methods of `.Files`.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;
use rk_template::{Element, Error, List, Map, Str, Type, Value};

use super::formats;
use crate::chart::base_name;
use crate::pattern::Pattern;

pub(super) fn named_type() -> Type {
    Type::new("engine.files")
        .method("Get", get)
        .method("GetBytes", |files: &Map, name: &[u8]| Value::Bytes(get(files, name)))
        .method("Glob", glob)
        .method("Lines", lines)
        .method("AsConfig", |files: &Map| by_base_name(files, |content| content))
        .method("AsSecrets", |files: &Map| by_base_name(files, |content| BASE64_STANDARD.encode(content).into()))
}

fn get(files: &Map, name: &[u8]) -> Str {
    if let Some(Value::Bytes(content)) = files.get(name) { content } else { Str::default() }
}

/// A malformed pattern matches every file, as in Helm.
fn glob(files: &Map, pattern: &[u8]) -> Map {
    let pattern = Pattern::glob(&pattern.to_str_lossy());
    let matching = files.iter().filter(|(name, _)| pattern.as_ref().is_none_or(|it| it.matches(&name.to_str_lossy())));
    like(files, &Map::of(Element::Bytes, matching))
}

/// `map` under the type of `model`.
pub(super) fn like(model: &Map, map: &Map) -> Map {
    model.named_type().map_or_else(|| map.clone(), |named| map.named(named))
}

fn lines(files: &Map, name: &[u8]) -> List {
    let content = get(files, name);
    if content.is_empty() {
        return List::of_strings(Vec::<Str>::new());
    }
    List::of_strings(content.strip_suffix(b"\n").unwrap_or(&content).split_str("\n"))
}

fn by_base_name(files: &Map, encode: fn(Str) -> Str) -> Result<String, Error> {
    let entry = |(name, _): (Str, Value)| (base_name(&name.to_str_lossy()).to_owned(), encode(get(files, &name)));
    formats::to_yaml(&Value::Map(files.iter().map(entry).collect()))
}
