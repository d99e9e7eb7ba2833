use rk_template::{List, Object, Str, Type, Value};

use crate::{Error, ErrorKind, Metadata, Result, version};

/// The version of Helm whose output rk gives. Charts compare `.Capabilities.HelmVersion` with Helm's versions.
pub const HELM_VERSION: &str = "v4.2.0";

/// The minor version of Kubernetes that this Helm assumes without a cluster.
const KUBE_MINOR: u64 = 36;

/// What this Helm assumes without a cluster, in its order.
const API_VERSIONS: &str = "\
    v1 admissionregistration.k8s.io/v1 admissionregistration.k8s.io/v1alpha1 admissionregistration.k8s.io/v1beta1 \
    internal.apiserver.k8s.io/v1alpha1 apps/v1 apps/v1beta1 apps/v1beta2 authentication.k8s.io/v1 \
    authentication.k8s.io/v1alpha1 authentication.k8s.io/v1beta1 authorization.k8s.io/v1 \
    authorization.k8s.io/v1beta1 autoscaling/v1 autoscaling/v2 batch/v1 batch/v1beta1 certificates.k8s.io/v1 \
    certificates.k8s.io/v1beta1 certificates.k8s.io/v1alpha1 coordination.k8s.io/v1alpha2 \
    coordination.k8s.io/v1beta1 coordination.k8s.io/v1 discovery.k8s.io/v1 discovery.k8s.io/v1beta1 events.k8s.io/v1 \
    events.k8s.io/v1beta1 extensions/v1beta1 flowcontrol.apiserver.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1beta1 \
    flowcontrol.apiserver.k8s.io/v1beta2 flowcontrol.apiserver.k8s.io/v1beta3 networking.k8s.io/v1 \
    networking.k8s.io/v1beta1 node.k8s.io/v1 node.k8s.io/v1alpha1 node.k8s.io/v1beta1 policy/v1 policy/v1beta1 \
    rbac.authorization.k8s.io/v1 rbac.authorization.k8s.io/v1beta1 rbac.authorization.k8s.io/v1alpha1 \
    resource.k8s.io/v1 resource.k8s.io/v1beta2 resource.k8s.io/v1beta1 resource.k8s.io/v1alpha3 \
    scheduling.k8s.io/v1alpha2 scheduling.k8s.io/v1beta1 scheduling.k8s.io/v1 storage.k8s.io/v1beta1 \
    storage.k8s.io/v1 storage.k8s.io/v1alpha1 storagemigration.k8s.io/v1beta1 apiextensions.k8s.io/v1beta1 \
    apiextensions.k8s.io/v1";

/// What templates see as `.Capabilities`.
///
/// ```
/// let offline = rk_chart::Capabilities::new().kube_version("1.34.3")?.add_api_versions(["widgets.test/v1"]);
/// # Ok::<(), rk_chart::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Capabilities {
    version: String,
    /// The version without a suffix, which would make it a prerelease.
    numbers: String,
    major: String,
    minor: String,
    api_versions: Vec<String>,
}

impl Capabilities {
    /// What Helm assumes without a cluster.
    pub fn new() -> Self {
        let version = format!("v1.{KUBE_MINOR}.0");
        let api_versions = API_VERSIONS.split(' ').map(str::to_owned).collect();
        Self { numbers: version.clone(), version, major: "1".into(), minor: KUBE_MINOR.to_string(), api_versions }
    }

    /// Sets the version of Kubernetes, such as `1.34` or `v1.34.3-gke.1`.
    pub fn kube_version(self, given: &str) -> Result<Self> {
        let bare = given.trim_start().strip_prefix('v').unwrap_or(given.trim_start());
        let dotted = bare.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or_default();
        let parts: Vec<u64> = dotted.split('.').map_while(|part| part.parse().ok()).collect();
        let [major, minor, ..] = parts[..] else {
            return Err(Error::new(ErrorKind::Argument, format!("invalid kube version {given:?}"))
                .hint("give at least two numbers, such as 1.34 or v1.34.3"));
        };
        Ok(Self {
            version: format!("v{}", given.strip_prefix('v').unwrap_or(given)),
            numbers: format!("v{}", parts.iter().map(u64::to_string).collect::<Vec<_>>().join(".")),
            major: major.to_string(),
            minor: minor.to_string(),
            ..self
        })
    }

    /// Sets the version of Kubernetes to what a server says of itself, suffixes included.
    #[must_use]
    pub fn server_version(self, version: &str, (major, minor): (&str, &str)) -> Self {
        Self { version: version.into(), numbers: version.into(), major: major.into(), minor: minor.into(), ..self }
    }

    /// Adds to `.Capabilities.APIVersions`, which holds both `apps/v1` and `apps/v1/Deployment` for a real cluster.
    #[must_use]
    pub fn add_api_versions(mut self, versions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.api_versions.extend(versions.into_iter().map(Into::into));
        self
    }

    /// Replaces `.Capabilities.APIVersions`.
    #[must_use]
    pub fn api_versions(self, versions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { api_versions: Vec::new(), ..self }.add_api_versions(versions)
    }

    pub(crate) fn check(&self, chart: &Metadata) -> Result<()> {
        let wanted = chart.kube_version();
        if wanted.is_empty() || version::satisfies(&self.numbers, wanted) {
            return Ok(());
        }
        let message =
            format!("chart requires kubeVersion: {wanted} which is incompatible with Kubernetes {}", self.version);
        Err(Error::new(ErrorKind::Chart, message))
    }

    /// The major and the minor version of Kubernetes.
    pub(crate) fn release(&self) -> (u64, u64) {
        (self.major.parse().unwrap_or_default(), self.minor.parse().unwrap_or_default())
    }

    pub(crate) fn to_value(&self) -> Value {
        // `deepCopy` empties a field that is not exported.
        let first_of = |names: &'static [&str]| {
            move |kube: &Object| {
                names.iter().find_map(|name| kube.field(name).filter(|it| it.is_true()).cloned()).unwrap_or_default()
            }
        };
        let kube = Object::new(
            &Type::new("common.KubeVersion")
                .method("String", first_of(&["normalizedVersion", "Version"]))
                .method("GitVersion", first_of(&["Version"])),
            [
                ("Version", self.version.as_str().into()),
                ("normalizedVersion", self.numbers.as_str().into()),
                ("Major", self.major.as_str().into()),
                ("Minor", self.minor.as_str().into()),
            ],
        );
        let has = |all: &List, wanted: &Str| all.iter().any(|item| item.as_string() == Some(wanted));
        let apis = List::of_strings(self.api_versions.iter().map(String::as_str))
            .named(&Type::new("common.VersionSet").method("Has", has));
        let fields = [("KubeVersion", kube.into()), ("APIVersions", apis.into()), ("HelmVersion", helm_build().into())];
        Object::new(&Type::new("*common.Capabilities").method("Copy", |this: &Object| this.clone()), fields).into()
    }
}

/// Every field has content, since charts match the printed struct to tell Helm 3.3 and later from older ones.
fn helm_build() -> Object {
    let fields = [
        ("Version", "version,omitempty", HELM_VERSION.to_owned()),
        ("GitCommit", "git_commit,omitempty", "0".repeat(40)),
        ("GitTreeState", "git_tree_state,omitempty", "clean".to_owned()),
        ("GoVersion", "go_version,omitempty", "go1.26.3".to_owned()),
        ("KubeClientVersion", "kube_client_version", format!("v1.{KUBE_MINOR}")),
    ];
    let named = fields.iter().fold(Type::new("version.BuildInfo"), |named, (field, tag, _)| named.json_tag(field, tag));
    Object::new(&named, fields.map(|(field, _, value)| (field, value.into())))
}

impl Default for Capabilities {
    fn default() -> Self {
        Self::new()
    }
}
