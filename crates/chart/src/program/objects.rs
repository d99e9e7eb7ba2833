//! `.Chart`, and the Go types that give `.Values` and `.Files` their methods.

use rk_template::{Element, Error, Map, Numbers, Renderer, Str, Type, Value};
use serde_json::Value as Json;

use super::failure::unknown;
use super::files::{self, like};
use super::formats;
use crate::resolve::Member;
use crate::{Chart, Dependency, Maintainer};

pub(super) struct Types {
    values: Type,
    files: Type,
}

impl Types {
    pub(super) fn new() -> Self {
        let values = Type::new("common.Values")
            .method("AsMap", |values: &Map| values.unnamed())
            .method("PathValue", path_value)
            .method("Table", |renderer: &mut Renderer, values: &Map, path: &Str| {
                let found = follow(renderer, values, path).and_then(|found| found.as_map().cloned());
                found
                    .map(|map| like(values, &map))
                    .ok_or_else(|| unknown(path, |path| format!("{path} is not a table")))
            })
            .method("YAML", |renderer: &mut Renderer, values: &Value| {
                renderer.read_whole(values)?;
                formats::yaml_document(values)
            });
        Self { values, files: files::named_type() }
    }

    pub(super) fn values(&self, map: &Map) -> Value {
        map.named(&self.values).into()
    }

    pub(super) fn files(&self, chart: &Chart) -> Value {
        let files: Vec<_> = chart.files().cloned().collect();
        let copy =
            move || Map::of(Element::Bytes, files.iter().map(|file| (file.name(), Value::Bytes(file.data().into()))));
        Map::lazy(Element::Bytes, copy).named(&self.files).into()
    }
}

fn follow(renderer: &mut Renderer, values: &Map, path: &[u8]) -> Option<Value> {
    path.split(|&byte| byte == b'.')
        .try_fold(values.clone().into(), |at: Value, key| renderer.read_key(at.as_map()?, key))
}

fn path_value(renderer: &mut Renderer, values: &Map, path: &Str) -> Result<Value, Error> {
    let found = follow(renderer, values, path).filter(|found| found.as_map().is_none());
    found.ok_or_else(|| unknown(path, |path| format!("{path} is not a value")))
}

pub(super) fn chart(member: &Member, is_root: bool) -> Value {
    let about = &member.chart.metadata;
    let annotations = about.annotations.as_ref().map_or_else(
        || Map::nil_of(Element::String),
        |all| Map::of(Element::String, all.iter().map(|(key, value)| (key.as_str(), value.as_str()))),
    );
    Value::Map(Map::from_iter([
        ("APIVersion", Value::from(about.api_version())),
        ("Annotations", annotations.into()),
        ("AppVersion", about.app_version().into()),
        ("Condition", about.condition.as_str().into()),
        ("Dependencies", list(&member.dependencies, dependency)),
        ("Deprecated", about.deprecated.into()),
        ("Description", about.description().into()),
        ("Home", about.home.as_str().into()),
        ("Icon", about.icon.as_str().into()),
        ("IsRoot", is_root.into()),
        ("Keywords", texts(&about.keywords)),
        ("KubeVersion", about.kube_version().into()),
        ("Maintainers", list(&about.maintainers, maintainer)),
        ("Name", member.name.into()),
        ("Sources", texts(&about.sources)),
        ("Tags", about.tags.as_str().into()),
        ("Type", about.kind.as_str().into()),
        ("Version", about.version().into()),
    ]))
}

fn maintainer(entry: &Maintainer) -> Value {
    Map::from_iter([("Email", entry.email()), ("Name", entry.name()), ("URL", entry.url())]).into()
}

fn dependency(entry: &Dependency) -> Value {
    Value::Map(Map::from_iter([
        ("Alias", Value::from(entry.alias.as_str())),
        ("Condition", entry.condition().into()),
        ("Enabled", entry.enabled.into()),
        ("ImportValues", list(&entry.import_values, |import: &Json| Value::from_json(import, Numbers::Float64))),
        ("Name", entry.name().into()),
        ("Repository", entry.repository().into()),
        ("Tags", texts(&entry.tags)),
        ("Version", entry.version().into()),
    ]))
}

fn texts(items: &[String]) -> Value {
    list(items, |text| text.as_str().into())
}

fn list<T>(items: &[T], convert: impl Fn(&T) -> Value) -> Value {
    Vec::from_iter(items.iter().map(convert)).into()
}
