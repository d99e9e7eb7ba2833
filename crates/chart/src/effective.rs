//! What a revision keeps of a chart, and how its values come back into a later rendering.

use rk_template::{Map, Numbers, Value};
use serde_json::Value as Json;

use crate::chart::base_name;
use crate::resolve::{self, Resolved};
use crate::{Chart, Definition, Dependency, Error, Layer, Metadata, Result, Values};

/// A chart as it takes part under some values: without the subcharts that those switch off.
///
/// ```
/// use rk_chart::{Chart, Set, Values};
///
/// let chart = Chart::from_files([
///     ("Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{name: db, version: '*', condition: db.up}]}"),
///     ("charts/db/Chart.yaml", "{apiVersion: v2, name: db, version: 2.0.0}"),
/// ])?;
/// let mut values = Values::new();
/// values.set(Set::Typed, "db.up=false")?;
/// assert!(chart.effective(&values)?.metadata().dependencies().is_empty());
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Effective {
    metadata: Metadata,
    defaults: Json,
    definitions: Vec<Definition>,
}

impl Effective {
    /// Its metadata, with only the dependencies that are switched on, each under its alias.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Its default values, with those of the subcharts and what it imports. Null if it has none.
    pub fn defaults(&self) -> &Json {
        &self.defaults
    }

    /// The files in `crds/` of the charts that take part.
    pub fn definitions(&self) -> &[Definition] {
        &self.definitions
    }
}

impl Chart {
    /// Works out which subcharts take part under `values`, without rendering.
    pub fn effective(&self, values: &Values) -> Result<Effective> {
        let Resolved { root, .. } = resolve::resolve(self, values, &mut Vec::new())?;
        let has_defaults = root.gathered_defaults.is_some() || self.file("values.yaml").is_some();
        Ok(Effective {
            defaults: if has_defaults { to_json(root.defaults())? } else { Json::Null },
            definitions: root.crds(root.name),
            metadata: Metadata { dependencies: Some(root.dependencies), ..self.metadata.clone() },
        })
    }

    /// The same chart with these in place of its `values.yaml`, for an upgrade that reuses a revision's values.
    #[must_use]
    pub fn with_defaults(self, defaults: Json) -> Self {
        Self { defaults: vec![Layer::stored(defaults)], ..self }
    }

    /// The same chart, in which the dependencies of these names or aliases render nothing. Their values and their
    /// named templates are still there.
    ///
    /// Which dependencies take part is settled under `values`, so that a rendering may give their conditions others.
    pub fn with_silent_dependencies(&self, keys: &[&str], values: &Values) -> Result<Self> {
        let (Resolved { root, .. }, mut chart) = (resolve::resolve(self, values, &mut Vec::new())?, self.clone());
        let mut dependencies = Vec::new();
        // What is not declared takes part as it is.
        chart.subcharts.retain(|it| self.metadata.dependencies().iter().all(|other| other.name != it.metadata.name));
        for declared in
            self.metadata.dependencies().iter().filter(|it| root.dependencies.iter().any(|on| on.key() == it.key()))
        {
            let named = |name: &str| root.children.iter().find(|child| child.name == name);
            let Some(member) = named(declared.key()).or_else(|| named(&declared.name)) else { continue };
            let mut subchart =
                if keys.contains(&declared.key()) { member.chart.silenced() } else { member.chart.clone() };
            // One chart may be there twice, and silent only once.
            subchart.metadata.name = member.name.to_owned();
            let (name, version) = (subchart.metadata.name.clone(), subchart.metadata.version.clone());
            let (condition, tags, alias) = Default::default();
            dependencies.push(Dependency { name, version, condition, tags, alias, ..declared.clone() });
            chart.subcharts.push(subchart);
        }
        chart.metadata.dependencies = Some(dependencies);
        Ok(chart)
    }

    fn silenced(&self) -> Self {
        let mut chart = Self { subcharts: self.subcharts.iter().map(Self::silenced).collect(), ..self.clone() };
        let is_heard = |name: &str| match name.split_once('/') {
            Some(("templates", _)) => !base_name(name).starts_with('_'),
            Some(("crds", _)) => true,
            _ => name == "values.schema.json",
        };
        chart.all_files.retain(|file| !is_heard(&file.name));
        chart
    }
}

impl Values {
    /// These values over the `defaults` that a revision holds, as `helm get values --all` shows them.
    pub fn over_defaults(&self, defaults: &Json) -> Result<Json> {
        let defaults = Value::from_json(defaults, Numbers::Float64).as_map().cloned().unwrap_or_default();
        to_json(resolve::over_defaults(self, defaults)?)
    }
}

fn to_json(map: Map) -> Result<Json> {
    Value::from(map).to_json().map_err(Error::limit)
}
