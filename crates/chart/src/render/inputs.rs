//! The values that go into some of a chart's templates.

use std::collections::HashSet;

use rk_core::Segment;
use rk_template::Value;
use serde_json::Value as Json;

use super::Render;
use crate::paths::{json_at, path_of};
use crate::program::Program;
use crate::resolve::{Resolved, resolve};
use crate::{Error, Result, review};

impl Render<'_> {
    /// The strings and numbers in `.Values` that are read while a template at one of `paths` renders, each with its
    /// path. A caller can learn from them which values went into a Secret. This renders the chart again.
    pub fn values_read_by(&self, paths: &HashSet<&str>) -> Result<Vec<(Vec<Segment>, Json)>> {
        let Resolved { root, values } = resolve(self.chart, self.values, &mut Vec::new())?;
        // The templates may change the values.
        let original = Value::from(values.clone()).to_json().map_err(Error::limit)?;
        let program = Program::new(&self.context, &root, &values)?;
        let mut renderer = program.renderer();
        renderer.watch(&values).map_err(Error::limit)?;

        let mut read = HashSet::<Vec<Segment>>::new();
        for (path, data) in program.calls() {
            renderer.render(path, &data).map_err(|cause| program.explain(&cause))?;
            let reads = renderer.take_reads();
            if paths.contains(path) {
                read.extend(reads.iter().map(path_of));
            }
        }
        let mut found = Vec::new();
        for mut path in read {
            if let Some(value) = json_at(&original, &path) {
                add_scalars(value, &mut path, &mut found);
            }
        }
        Ok(found)
    }

    /// The paths in `.Values` that a template reads in any of its branches, or that switch a subchart. A read of a map
    /// by name says nothing of its keys. `None` if there are too many branches to tell.
    pub fn values_in_use(&self) -> Result<Option<HashSet<Vec<Segment>>>> {
        let Resolved { root, values } = resolve(self.chart, self.values, &mut Vec::new())?;
        Ok(review::in_use(&root, &values, &Program::new(&self.context, &root, &values)?))
    }
}

/// A map's entries have reads of their own, but a list's items do not.
fn add_scalars(value: &Json, path: &mut Vec<Segment>, found: &mut Vec<(Vec<Segment>, Json)>) {
    match value {
        Json::String(_) | Json::Number(_) => found.push((path.clone(), value.clone())),
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                path.push(index.into());
                add_scalars(item, path, found);
                path.pop();
            }
        }
        _ => {}
    }
}
