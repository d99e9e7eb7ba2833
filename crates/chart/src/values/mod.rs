//! The values that a user gives, in layers.

mod assign;
mod grammar;
mod layer;

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use rk_core::{Remedy, Segment, hint};
use rk_template::{Map, Numbers, Value};
use rk_yaml::Bound;
use serde_json::Value as Json;

use self::grammar::Assignments;
pub use self::grammar::Set;
use self::layer::Provenance;
pub use self::layer::{Layer, Origin};
use crate::{Error, ErrorKind, Result};

/// The values that a user gives. Each layer goes over those before it: maps merge, and anything else replaces.
///
/// Helm adds the files first, and then the assignments in the order of [`Set`]'s variants.
///
/// ```
/// use rk_chart::{Set, Values};
///
/// let mut values = Values::new();
/// values.add_file("prod.yaml", b"image: {name: shop, tag: old}")?;
/// values.set(Set::Typed, "image.tag=new,ports={80,443}")?;
/// assert_eq!(values.merged(), &serde_json::json!({"image": {"name": "shop", "tag": "new"}, "ports": [80, 443]}));
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone)]
pub struct Values {
    layers: Vec<Layer>,
    /// Shared, as the layers' values are, since a deployment clones its values many times.
    merged: Arc<Json>,
    /// The files of `--set-file` that are not UTF-8. JSON cannot hold them, but a template must get them whole.
    binaries: Vec<(Vec<Segment>, Vec<u8>)>,
    exempt: Vec<Vec<Segment>>,
}

impl Values {
    /// No values.
    pub fn new() -> Self {
        Self {
            layers: Vec::new(),
            merged: Arc::new(Json::Object(Default::default())),
            binaries: Vec::new(),
            exempt: Vec::new(),
        }
    }

    /// Adds each document of a values file. Messages call it `name`.
    pub fn add_file(&mut self, name: &str, content: &[u8]) -> Result<()> {
        Layer::read(name, content, true).map_err(Error::confidential)?.into_iter().for_each(|layer| self.push(layer));
        Ok(())
    }

    /// Adds values as they are. Templates see an integer as `int64`, where one from a file is a `float64`.
    pub fn add_json(&mut self, values: serde_json::Map<String, Json>) {
        self.push(Layer { root: Vec::new(), value: Arc::new(values.into()), source: Provenance::Program });
    }

    /// Like [`add_json`](Self::add_json), but beneath all others, as an upgrade reuses a release's values. A null above
    /// one of them removes it, so that the chart's default shows again.
    pub fn add_beneath(&mut self, values: serde_json::Map<String, Json>) {
        let layer = Layer { root: Vec::new(), value: Arc::new(values.into()), source: Provenance::Program };
        underlay(Arc::make_mut(&mut self.merged), &layer.value);
        self.layers.insert(0, layer);
    }

    /// Adds the assignments of one flag, such as `a.b=1,c[0]=x`. [`Set::File`] reads the files that it names.
    pub fn set(&mut self, flag: Set, assignments: &str) -> Result<()> {
        self.set_with(flag, assignments, &mut |path| Bound::INPUT.file(path))
    }

    /// Like [`set`](Self::set), but [`Set::File`] gets its files from `read`.
    ///
    /// A failure of `read` is told under the key, and not under the file's name, which may be a URL with a login.
    pub fn set_with(
        &mut self,
        flag: Set,
        assignments: &str,
        read: &mut dyn FnMut(&str) -> std::io::Result<Vec<u8>>,
    ) -> Result<()> {
        let malformed = |problem| Error::new(ErrorKind::Values, format!("cannot read {flag}: {problem}"));
        if flag == Set::Json && assignments.trim_start().starts_with('{') {
            let object =
                serde_json::from_str(assignments).map_err(|cause| malformed(format!("invalid JSON: {cause}")))?;
            let source = Provenance::Flag { flag, written: assignments.to_owned() };
            self.push(Layer { root: Vec::new(), value: with_floats(object).into(), source });
            return Ok(());
        }
        let mut parser = Assignments::new(flag, assignments, read);
        while let Some(assignment) = parser.next().map_err(malformed)? {
            assign::apply(Arc::make_mut(&mut self.merged), &assignment).map_err(malformed)?;
            self.binaries.extend(assignment.binaries);
            if let Some(value) = assignment.value {
                let source = Provenance::Flag { flag, written: assignment.written };
                self.layers.push(Layer { root: assignment.path, value: value.into(), source });
            }
        }
        Ok(())
    }

    /// Turns the [value warnings](crate::Rendered::value_warnings) off for `key` and all below it, as for a file that
    /// several charts share. It is spelt as in an assignment, such as `global.region`.
    pub fn exempt(&mut self, key: &str) -> Result<()> {
        self.exempt.push(Self::parse_key(key)?);
        Ok(())
    }

    pub(crate) fn exempt_keys(&self) -> impl Iterator<Item = &[Segment]> {
        self.exempt.iter().map(Vec::as_slice)
    }

    pub(crate) fn parse_key(key: &str) -> Result<Vec<Segment>> {
        let mut probe = Self::new();
        let parsed = probe.set(Set::String, &format!("{}=", key.strip_prefix(".Values.").unwrap_or(key)));
        match probe.layers() {
            [only] if parsed.is_ok() && !key.contains('=') && !only.root().contains(&"".into()) => {
                Ok(only.root().to_vec())
            }
            _ => Err(Error::new(ErrorKind::Argument, "the key is malformed").hint(hint![
                "write it as for ",
                Remedy::Set,
                r", without a value: image.tag, hosts[0].name, labels.example\.com/team"
            ])),
        }
    }

    /// The layers, the weakest first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// All layers in one map. Its nulls have not yet deleted anything.
    pub fn merged(&self) -> &Json {
        &self.merged
    }

    /// A fresh copy for templates.
    pub(crate) fn to_map(&self) -> Map {
        self.convert(&self.merged, &mut Vec::new()).as_map().cloned().unwrap_or_default()
    }

    fn convert(&self, json: &Json, path: &mut Vec<Segment>) -> Value {
        let Some((_, bytes)) = self.binaries.iter().rfind(|(binary, _)| binary.starts_with(path)) else {
            return Value::from_json(json, Numbers::Int64OrFloat64);
        };
        let mut child = |step, json| {
            path.push(step);
            let value = self.convert(json, path);
            path.pop();
            value
        };
        match json {
            Json::Object(map) => {
                Value::Map(map.iter().map(|(key, it)| (&**key, child(Segment::from(&**key), it))).collect())
            }
            Json::Array(list) => Vec::from_iter(list.iter().enumerate().map(|(at, it)| child(at.into(), it))).into(),
            Json::String(text) if *text == String::from_utf8_lossy(bytes) => bytes.as_slice().into(),
            _ => Value::from_json(json, Numbers::Int64OrFloat64),
        }
    }

    fn push(&mut self, layer: Layer) {
        merge_values(Arc::make_mut(&mut self.merged), &layer.value);
        self.layers.push(layer);
    }
}

/// The layers of one file, as a fresh map for templates.
pub(crate) fn file_to_map(layers: &[Layer]) -> Map {
    Value::from_json(&merged(layers), Numbers::Float64).as_map().cloned().unwrap_or_default()
}

/// The layers of one file, as one map.
pub(crate) fn merged(layers: &[Layer]) -> Cow<'_, Json> {
    if let [only] = layers {
        return Cow::Borrowed(&only.value);
    }
    let mut merged = Json::Object(Default::default());
    layers.iter().for_each(|layer| merge_values(&mut merged, &layer.value));
    Cow::Owned(merged)
}

/// Lays `top` over `base`, as one values file goes over another: maps merge key by key, and anything else replaces.
///
/// ```
/// use serde_json::json;
///
/// let mut values = json!({"image": {"name": "shop", "tag": "old"}, "ports": [80]});
/// rk_chart::merge_values(&mut values, &json!({"image": {"tag": "new"}, "ports": [443]}));
/// assert_eq!(values, json!({"image": {"name": "shop", "tag": "new"}, "ports": [443]}));
/// ```
pub fn merge_values(base: &mut Json, top: &Json) {
    match (base, top) {
        (Json::Object(base), Json::Object(top)) => {
            top.iter().for_each(|(key, value)| merge_values(base.entry(key).or_insert(Json::Null), value));
        }
        (base, top) => *base = top.clone(),
    }
}

fn underlay(top: &mut Json, beneath: &Json) {
    let (Json::Object(top), Json::Object(beneath)) = (top, beneath) else { return };
    for (key, weaker) in beneath {
        match top.get_mut(key) {
            None => drop(top.insert(key.clone(), weaker.clone())),
            Some(Json::Null) if !weaker.is_null() => drop(top.remove(key)),
            Some(stronger) => underlay(stronger, weaker),
        }
    }
}

/// Go decodes every number of a file as a `float64`.
fn with_floats(mut json: Json) -> Json {
    fn convert(json: &mut Json) {
        match json {
            Json::Number(number) => *json = number.as_f64().into(),
            Json::Array(items) => items.iter_mut().for_each(convert),
            Json::Object(map) => map.values_mut().for_each(convert),
            _ => {}
        }
    }
    convert(&mut json);
    json
}

impl Default for Values {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Values").field("layers", &self.layers).finish_non_exhaustive()
    }
}
