//! `cargo xtask schemas`: writes `schemas/table` from what a real API server says and does.

mod catalog;
mod render;
mod zero_values;

use std::fs;

use anyhow::{Context, Result, ensure};
use xtask::{Audit, ControlPlane, Options, User, cargo};

use catalog::Catalog;

pub(crate) fn run(check: bool) -> Result<()> {
    let plane = ControlPlane::start(Options { audit: Some(Audit::Request), ..Options::default() })?;
    let mut catalog = Catalog::read(&plane.api(User::Manager))?;
    for (type_name, field) in zero_values::omitted(&plane, &catalog)? {
        let definition = catalog.types.get_mut(&type_name).context("a probe strayed from the catalog")?;
        definition.fields.entry(field).or_default()["x-rk-omits-zero"] = true.into();
    }

    for (name, text) in [("kinds.txt", render::kinds(&catalog)), ("types.txt", render::types(&catalog))] {
        let path = cargo::workspace().join("schemas/table").join(name);
        if check {
            let current = fs::read_to_string(&path).is_ok_and(|stored| stored == text);
            ensure!(current, "schemas/table/{name} is out of date: run `cargo xtask schemas`");
        } else {
            fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    let state = if check { "is current" } else { "is written" };
    println!("schemas/table {state}: {} kinds, {} types", catalog.kinds.len(), catalog.types.len());
    Ok(())
}
