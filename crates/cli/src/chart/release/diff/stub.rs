//! A `plugin.yaml` for the built-in diff. helmfile reads helm-diff's version from that file, and never asks Helm.

use std::{env, fs};

use anyhow::{Context, Result, bail};
use rk_repository::Plugins;

use crate::chart::settings::Settings;
use crate::terminal::print_line;

/// The release of helm-diff whose flags and formats rk has.
pub(in crate::chart) const HELM_DIFF_VERSION: &str = "3.15.11";
const FOLDER: &str = "rk-diff";

pub(super) fn install(settings: &Settings) -> Result<()> {
    let (listed, locations) = (env::var_os("HELM_PLUGINS").unwrap_or_default(), settings.locations.resolve());
    let plugins = env::split_paths(&listed).find(|path| !path.as_os_str().is_empty());
    let plugins = plugins.unwrap_or_else(|| locations.data_home().join("plugins"));
    // Helm refuses a folder with two plugins of one name.
    if let Some(other) = Plugins::find(&locations).named("diff")?.filter(|it| it.folder() != plugins.join(FOLDER)) {
        bail!("{} has a plugin named diff already, whose version tools will read", other.folder().display());
    }

    // With this command the stub also works for a real Helm that shares the folder.
    let manifest = format!(
        "name: diff\nversion: {HELM_DIFF_VERSION}\nusage: Preview a change of a release\ndescription: Stands for rk's built-in diff\n\
         platformCommand:\n- command: rk\n  args: [chart, diff]\n"
    );
    let file = plugins.join(FOLDER).join("plugin.yaml");
    let written = fs::create_dir_all(plugins.join(FOLDER)).and_then(|()| fs::write(&file, manifest));
    written.with_context(|| format!("cannot write {}", file.display()))?;
    print_line(format!("Wrote {}", file.display()));
    Ok(())
}
