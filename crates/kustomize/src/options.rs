//! What the caller chooses and supplies.

use std::path::PathBuf;

use rk_core::Diagnostic;

/// The version of kustomize whose output this crate gives.
pub const KUSTOMIZE_VERSION: &str = "v5.8.1";

/// The order of the result, where the kustomization has no `sortOptions`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Namespaces first, webhooks last, and otherwise by kind and name.
    #[default]
    Legacy,
    /// As the objects were read.
    Input,
}

/// One entry of `helmCharts`. A text that it leaves out is empty.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Chart {
    /// The chart's name in its repository.
    pub name: String,
    /// The URL of its repository or registry.
    pub repo: String,
    /// Its version, or a range.
    pub version: String,
    /// Whether a prerelease will do.
    pub devel: bool,
    /// Where Helm's settings are, if the kustomization says.
    pub config_home: Option<PathBuf>,
    /// Where the chart is, or is to be put.
    pub folder: PathBuf,
    /// Whether a remote base names it. No link in its folder may then lead out of it.
    pub is_remote: bool,
    /// The release's name.
    pub release_name: String,
    /// A template that prints the release's name.
    pub name_template: String,
    /// The release's namespace.
    pub namespace: String,
    /// The names and contents of values files. A later one wins.
    pub values: Vec<(String, Vec<u8>)>,
    /// Additions to `.Capabilities.APIVersions`.
    pub api_versions: Vec<String>,
    /// `.Capabilities.KubeVersion`.
    pub kube_version: String,
    /// Whether the files in `crds/` are part of the output.
    pub include_crds: bool,
    /// Whether hooks are left out.
    pub skip_hooks: bool,
    /// Whether tests are left out.
    pub skip_tests: bool,
}

/// What a build needs done with a [`Chart`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChartStep {
    /// Unpack it into its folder, which does not exist yet. The bytes that are returned do not count.
    Pull,
    /// Return what `helm template` would print.
    Render,
}

pub(crate) type Download<'a> = dyn Fn(&str) -> Result<Vec<u8>, Diagnostic> + 'a;
pub(crate) type Helm<'a> = dyn Fn(ChartStep, &Chart) -> Result<Vec<u8>, Diagnostic> + 'a;

#[derive(Default)]
pub(crate) struct Options<'a> {
    pub(crate) unrestricted: bool,
    pub(crate) order: Order,
    pub(crate) managed_by_label: bool,
    pub(crate) download: Option<Box<Download<'a>>>,
    pub(crate) helm: Option<Box<Helm<'a>>>,
}
