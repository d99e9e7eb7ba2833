//! `rk chart plugin list`.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use rk_repository::{Plugin, PluginKind, PluginProvenance};

use crate::chart::installed_plugins::{installed, own_name_as_helm};
use crate::chart::release::HELM_DIFF_VERSION;
use crate::chart::settings::Settings;
use crate::chart::table::print_table;
use crate::terminal::print_line;

#[derive(Args)]
pub(in crate::chart) struct List {
    /// Only those of this type: cli/v1, getter/v1 or postrenderer/v1
    #[arg(long = "type", value_name = "TYPE", default_value = "", hide_default_value = true)]
    kind: String,
}

impl List {
    pub(super) fn run(&self, settings: &Settings) -> Result<()> {
        let (plugins, usual_folder) = (installed(settings), settings.locations.resolve().data_home().join("plugins"));
        let mut rows = Vec::new();
        for plugin in plugins.all()? {
            let source = if plugin.source_url().is_empty() { "unknown" } else { plugin.source_url() };
            let (kind, provenance) = (plugin.kind().name(), provenance(plugin, &usual_folder));
            rows.push([plugin.name(), plugin.version(), kind, plugin.api_version(), provenance, source]);
        }
        rows.retain(|row| self.kind.is_empty() || row[2] == self.kind);
        rows.insert(0, ["NAME", "VERSION", "TYPE", "APIVERSION", "PROVENANCE", "SOURCE"]);
        print_table(&rows, 0);

        // Programs such as Ansible look here before they call `helm diff`. Those written for Helm 3 fail on a row of
        // more than three cells.
        let kind = PluginKind::Command.name();
        if own_name_as_helm().is_some() && plugins.named("diff")?.is_none() && ["", kind].contains(&&*self.kind) {
            let [names, versions] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
            print_line(format!("{:names$}\t{HELM_DIFF_VERSION:versions$}\t{kind} (built in)", "diff"));
        }
        Ok(())
    }
}

fn provenance(plugin: &Plugin, usual_folder: &Path) -> &'static str {
    // Helm looks only in its usual folder, under the plugin's name.
    let is_in_place = plugin.folder() == usual_folder.join(plugin.name());
    match plugin.provenance() {
        PluginProvenance::Signed => "signed",
        PluginProvenance::Mismatched => "mismatched provenance",
        PluginProvenance::Invalid => "invalid provenance",
        PluginProvenance::Linked if is_in_place => "local dev",
        PluginProvenance::Unsigned if is_in_place => "unsigned",
        _ => "unknown",
    }
}
