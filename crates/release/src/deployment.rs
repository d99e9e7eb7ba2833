//! A chart and its values, to install or upgrade a release with.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rk_chart::{Chart, Values};
use rk_core::Diagnostic;

use crate::compare::{Comparison, Difference};
use crate::deploy;
use crate::error::{Error, ErrorKind, Result};
use crate::event::Event;
use crate::id::{Driver, ReleaseId};
use crate::options::{Definitions, Reuse, Rollout};
use crate::record::Record;
use crate::sharing::Sharing;
use crate::spec::{ShownSecrets, Spec};

macro_rules! spec_setters {
    ($($(#[$doc:meta])* $field:ident: $kind:ty,)*) => {$(
        $(#[$doc])*
        pub fn $field(self, $field: $kind) -> Self {
            Self { spec: Spec { $field, ..self.spec }, ..self }
        }
    )*};
}

/// A chart and its values, to install or upgrade a release with. `Debug` leaves out the values.
#[derive(Clone)]
#[must_use]
pub struct Deployment {
    pub(crate) name: String,
    pub(crate) spec: Spec,
    pub(crate) sharing: Sharing,
}

impl Deployment {
    /// For the release `name`.
    pub fn new(name: &str, chart: Chart, values: Values) -> Self {
        Self { name: name.into(), spec: Spec::new(chart, values), sharing: Sharing::default() }
    }

    spec_setters! {
        /// How it is carried out.
        rollout: Rollout,
        /// What the history says of the revision, if it succeeds.
        description: String,
        /// Labels for the record, over those of the last one. The value `null` removes a label.
        labels: BTreeMap<String, String>,
        /// For an upgrade: installs the release if there is none.
        install: bool,
        /// For an install: takes the name of a release that failed, or was uninstalled with its history kept.
        replace: bool,
        /// For an install: creates the release's namespace if it is missing.
        create_namespace: bool,
        /// For an upgrade: which values it takes over.
        reuse: Reuse,
        /// Waits, and after a failure rolls an upgrade back, or uninstalls an install.
        rollback_on_failure: bool,
        /// Adopts objects that exist without this release's marks.
        take_ownership: bool,
        /// Lets a chart of another name take the release's place though it has none of its objects.
        allow_other_chart: bool,
        /// What becomes of the CRDs in `crds/`.
        definitions: Definitions,
        /// Whether the notes include those of the subcharts.
        subchart_notes: bool,
        /// Whether the values are checked against each `values.schema.json`, as they are unless set.
        check_schema: bool,
        /// Fails on the values that otherwise get a warning.
        strict_values: bool,
        /// Lets `getHostByName` ask the system's resolver.
        dns: bool,
        /// Draws the random values in Secrets anew. Unless set, a key that is one such value keeps its live one.
        regenerate_secrets: bool,
    }

    /// Which dependencies are shared with other releases.
    pub fn sharing(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    /// For a dry run: leaves Secrets out of the record that it gives, or with `false` shows their values. Unless this
    /// is called, the values are masked.
    pub fn hide_secrets(self, hide_secrets: bool) -> Self {
        let secrets = if hide_secrets { ShownSecrets::Omitted } else { ShownSecrets::Plain };
        Self { spec: Spec { secrets, ..self.spec }, ..self }
    }

    /// Passes all rendered documents, hooks too, through `program`, which may block.
    pub fn post_renderer(self, program: impl Fn(&[u8]) -> Result<Vec<u8>, String> + Send + Sync + 'static) -> Self {
        Self { spec: Spec { post_renderer: Some(Arc::new(program)), ..self.spec }, ..self }
    }

    /// Fails if Secrets are to be hidden in a real run.
    pub(crate) fn check_hiding(&self) -> Result<()> {
        if self.spec.secrets == ShownSecrets::Omitted && !self.spec.rollout.is_dry_run() {
            return Err(Error::new(ErrorKind::Input, "hiding Kubernetes secrets requires a dry-run mode"));
        }
        Ok(())
    }

    /// Whether it asks for any dependency to be shared. It fails for a declaration that cannot be used.
    pub(crate) fn shares_dependencies(&self) -> Result<bool> {
        self.sharing.is_declared(&self.spec.chart)
    }
}

impl fmt::Debug for Deployment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Deployment").field("name", &self.name).field("chart", &self.spec.chart).finish_non_exhaustive()
    }
}

/// What `helm install --dry-run=client` gives: the record of an install, rendered without a cluster.
pub fn dry_run_offline(deployment: &Deployment, namespace: &str, on_event: impl Fn(Event<'_>)) -> Result<Record> {
    let warn = |warning: Diagnostic| on_event(Event::Warning(&warning));
    if deployment.shares_dependencies()? {
        warn("without a cluster there is no provider to find, so this shows a private copy of each dependency".into());
    }
    deploy::offline(&ReleaseId::new(&deployment.name, namespace, Driver::default())?, &deployment.spec, &warn)
}

/// Every object of an install as an addition, rendered without a cluster.
pub fn compare_offline(
    deployment: &Deployment,
    namespace: &str,
    comparison: &Comparison,
    on_event: impl Fn(Event<'_>),
) -> Result<Vec<Difference>> {
    let release = ReleaseId::new(&deployment.name, namespace, Driver::default())?;
    let spec = Spec { assumptions: comparison.assumptions(), ..deployment.spec.clone() };
    let (record, _) = deploy::offline_unmasked(&release, &spec, &|warning| on_event(Event::Warning(&warning)))?;
    comparison.all_new(&record, spec.rollout.hooks)
}

/// The name that Helm generates for a release: the last part of the chart's path or reference, and the time.
pub fn generated_name(chart: &Path) -> String {
    let file = chart.file_name().map_or("chart".into(), |name| name.to_string_lossy());
    format!("{}-{}", file.split('.').next().unwrap_or_default(), jiff::Timestamp::now().as_second())
}
