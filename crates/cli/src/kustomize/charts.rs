//! Pulls and renders a kustomization's charts, as `helm pull` and `helm template` would.

use rk_apply::ConnectOptions;
use rk_chart::{Capabilities, Release, Render, Selection, Values, WarningKind};
use rk_core::{Diagnostic as Said, Hint, Remedy};
use rk_kustomize::{Chart, ChartStep};
use rk_repository::{Client, LoadError, Loader, Locations, Wanted};

use crate::diagnostic::Diagnostic;
use crate::terminal;

/// What holds for each chart that does not say otherwise.
#[derive(Default)]
pub(crate) struct Helm {
    pub(crate) kube_version: String,
    pub(crate) api_versions: Vec<String>,
    /// Whether to show what the templates wrote, if it is not valid YAML.
    pub(crate) debug: bool,
}

impl Helm {
    pub(super) fn run(&self, step: ChartStep, chart: &Chart) -> Result<Vec<u8>, Said> {
        match step {
            ChartStep::Pull => pull(chart).map(|()| Vec::new()).map_err(|error| failed_pull(chart, &error)),
            ChartStep::Render => {
                let (loaded, _) = Loader::new(&chart.folder).load(&client(chart)).map_err(|error| match error {
                    LoadError::Chart(error) => error.diagnostic().clone(),
                    other => other.to_string().into(),
                })?;
                if chart.is_remote && loaded.warnings().iter().any(|it| *it.kind() == WarningKind::LinkLeavesChart) {
                    return Err("a link leads out of the chart of a remote base".to_owned().into());
                }
                self.render(&loaded, chart).map_err(|error| {
                    if let Some(output) = error.unchecked_output().filter(|_| self.debug) {
                        terminal::say(&terminal::harmless(output));
                    }
                    error.diagnostic().clone()
                })
            }
        }
    }

    fn render(&self, loaded: &rk_chart::Chart, chart: &Chart) -> Result<Vec<u8>, rk_chart::Error> {
        let mut values = Values::new();
        chart.values.iter().try_for_each(|(name, content)| values.add_file(name, content))?;
        let namespace = if chart.namespace.is_empty() { default_namespace() } else { chart.namespace.clone() };
        let release = match (chart.release_name.as_str(), chart.name_template.as_str()) {
            ("", "") => Release::new("release-name", &namespace)?,
            ("", template) => Release::from_name_template(template, &namespace)?,
            (name, _) => Release::new(name, &namespace)?,
        };
        let api_versions = if chart.api_versions.is_empty() { &self.api_versions } else { &chart.api_versions };
        let mut capabilities = Capabilities::new().add_api_versions(api_versions.iter().flat_map(|it| it.split(',')));
        if let Some(version) = [&chart.kube_version, &self.kube_version].into_iter().find(|it| !it.is_empty()) {
            capabilities = capabilities.kube_version(version)?;
        }
        let rendered = Render::new(loaded, &values, release).capabilities(capabilities).run()?;
        loaded.warnings().iter().chain(rendered.warnings()).for_each(|it| Diagnostic::warning_of(it).print());
        let selection =
            Selection::new().definitions(chart.include_crds).hooks(!chart.skip_hooks).tests(!chart.skip_tests);
        rendered.print(&selection)
    }
}

fn pull(chart: &Chart) -> Result<(), rk_repository::Error> {
    let wanted = match chart.repo.starts_with("oci://") {
        true => Wanted::new(format!("{}/{}", chart.repo.trim_end_matches('/'), chart.name)),
        false => Wanted::new(&chart.name).repository(&chart.repo),
    };
    let archive = client(chart).fetch(&wanted.version(&chart.version).prereleases(chart.devel))?;
    archive.unpack(chart.folder.parent().unwrap_or(&chart.folder)).map(drop)
}

/// The library's hint about logins names flags of `rk chart`, and so is not shown here.
fn failed_pull(chart: &Chart, error: &rk_repository::Error) -> Said {
    let said = error.diagnostic();
    let needs_login = said.hints().iter().flat_map(Hint::remedies).any(|remedy| remedy == Remedy::RegistryLogin);
    let hint = match chart.config_home {
        None => "log in with `rk chart registry login`",
        Some(_) => "log in with `rk chart registry login`, and HELM_CONFIG_HOME set to the folder in `configHome`",
    };
    said.with_hints((needs_login && chart.repo.starts_with("oci://")).then_some(hint))
}

fn client(chart: &Chart) -> Client {
    let config_home = chart.config_home.as_deref();
    Client::new(config_home.map_or_else(Locations::from_environment, Locations::from_environment_with_config_home))
}

/// Helm's: that of its variable, or else of the kubeconfig's context.
fn default_namespace() -> String {
    let given = std::env::var("HELM_NAMESPACE").ok().filter(|namespace| !namespace.is_empty());
    given.or_else(|| ConnectOptions::default().resolve_namespace().ok()).unwrap_or_else(|| "default".to_owned())
}
