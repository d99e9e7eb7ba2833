//! The flags of `kustomize build` that `-k` takes too.

use clap::Args;

use super::values::Switch;

const ROOT_ONLY: &str = "LoadRestrictionsRootOnly";
const ANYWHERE: &str = "LoadRestrictionsNone";

#[derive(Args, Clone)]
pub(crate) struct Building {
    /// Render a kustomization's helmCharts
    #[arg(long, switch(false))]
    pub(crate) enable_helm: bool,
    /// With LoadRestrictionsNone, a kustomization may read files outside its folder
    #[arg(long, value_name = "MODE", value_parser = [ROOT_ONLY, ANYWHERE], default_value = ROOT_ONLY)]
    #[arg(hide_possible_values = true, hide_default_value = true)]
    load_restrictor: String,
    /// Let kustomize run a kustomization's plugins, and render its helmCharts
    #[arg(long, switch(false))]
    pub(crate) enable_alpha_plugins: bool,
    /// Let those plugins be programs on this machine
    #[arg(long, switch(false))]
    enable_exec: bool,
}

impl Building {
    pub(crate) fn restricts_loading(&self) -> bool {
        self.load_restrictor == ROOT_ONLY
    }

    /// Those that are in effect, as kustomize takes them.
    pub(crate) fn words(&self) -> Vec<String> {
        let all = [
            (self.enable_helm, "--enable-helm"),
            (!self.restricts_loading(), "--load-restrictor=LoadRestrictionsNone"),
            (self.enable_alpha_plugins, "--enable-alpha-plugins"),
            (self.enable_exec, "--enable-exec"),
        ];
        all.into_iter().filter(|(given, _)| *given).map(|(_, word)| word.to_owned()).collect()
    }
}
