//! Renders a chart for a cluster, and makes a revision's record of it.

use std::sync::Arc;

use rk_apply::DryRun;
use rk_chart::{Capabilities, Effective, Rendered};
use rk_core::Diagnostic;
use serde_json::Value;

use crate::change::{Foreign, Writes};
use crate::crds::Crds;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::options::ApplyMethod;
use crate::record::{Content, Inputs, Installed, Lineage, Record, SYSTEM_LABELS, raw, stored_chart, with_annotation};
use crate::render::{Job, Lookups, Passwords, Rendering};
use crate::spec::{ShownSecrets, Spec};
use crate::state::Action;
use crate::task::blocking;

/// What a caller changes about a revision beyond its spec. The default changes nothing.
///
/// The record has the chart and the values as they were given, which is how Helm would reuse them.
#[derive(Default)]
pub(crate) struct Overrides {
    /// To render in place of the given ones.
    pub(crate) inputs: Option<Inputs>,
    /// The dependencies that are installed elsewhere.
    pub(crate) external_dependencies: Vec<String>,
    /// The secrets among their values, which a dry run masks.
    pub(crate) external_secrets: Vec<String>,
    /// For the stored chart, where they outlast Helm's rewriting of the record.
    pub(crate) annotations: Vec<(&'static str, String)>,
    /// Documents to put before the rendered ones.
    pub(crate) documents: String,
    /// When an install counts as first deployed, if not now.
    pub(crate) installed: Option<String>,
}

/// All that a revision is made from.
pub(super) struct Recipe {
    pub(super) release: ReleaseId,
    pub(super) spec: Arc<Spec>,
    /// With what an upgrade reuses.
    pub(super) inputs: Inputs,
    pub(super) action: Action,
    pub(super) lineage: Lineage,
    pub(super) overrides: Overrides,
    /// `None` if no live password is to be kept.
    pub(super) passwords: Option<Passwords>,
}

pub(super) struct Made {
    pub(super) record: Record,
    pub(super) rendering: Arc<Rendering>,
    pub(super) crds: Crds,
}

/// The record of an install's dry run, rendered without a cluster. It blocks.
pub(crate) fn offline(release: &ReleaseId, spec: &Spec, warn: &dyn Fn(Diagnostic)) -> Result<Record> {
    let (record, rendering) = offline_unmasked(release, spec, warn)?;
    rendering.shown_in_dry_run(record)
}

/// The same with the values of its Secrets.
pub(crate) fn offline_unmasked(
    release: &ReleaseId,
    spec: &Spec,
    warn: &dyn Fn(Diagnostic),
) -> Result<(Record, Rendering)> {
    let recipe = Recipe::first(release, spec.clone(), Action::Install);
    check_labels(spec)?;
    let rendering = Rendering::make(recipe.job(spec.assumptions.over(Capabilities::new())?, None)?, None, warn)?;
    let effective = spec.chart.effective(&spec.values)?;
    Ok((recipe.into_record(&effective, rendering.output()), rendering))
}

/// What `helm template --dry-run=server` gives: revision 1 as `action` renders it, checked against the cluster.
pub(crate) async fn template(engine: &Engine, release: &ReleaseId, spec: &Spec, action: Action) -> Result<Rendered> {
    let is_adopted = action != Action::Install || spec.take_ownership;
    let recipe = Recipe::first(release, Spec { secrets: ShownSecrets::Plain, ..spec.clone() }, action);
    let Made { record, rendering, crds } = recipe.make(engine).await?;
    let (engine, foreign) = (engine.tracing(&rendering), if is_adopted { Foreign::Adopt } else { Foreign::Refuse });
    engine.traced(Writes::check_install(&engine, release, &record, crds.to_write(), foreign).await).await?;
    Ok(rendering.output().clone())
}

pub(super) fn install_lineage(spec: &Spec, revision: u32, installed: Installed) -> Lineage {
    Lineage {
        revision,
        status: Action::Install.pending(),
        description: "Initial install underway".into(),
        installed,
        labels: spec.labels.clone(),
        method: spec.rollout.method.after(ApplyMethod::ServerSide),
    }
}

impl Recipe {
    /// For a release without a history.
    fn first(release: &ReleaseId, spec: Spec, action: Action) -> Self {
        Self {
            release: release.clone(),
            inputs: Inputs { chart: Arc::clone(&spec.chart), values: spec.values.clone() },
            action,
            lineage: install_lineage(&spec, 1, Installed::Now),
            overrides: Overrides::default(),
            passwords: None,
            spec: spec.into(),
        }
    }

    /// Renders for the cluster as it will be once the chart's CRDs are in it.
    pub(super) async fn make(self, engine: &Engine) -> Result<Made> {
        check_labels(&self.spec)?;
        let given = self.inputs.clone();
        let effective = blocking(move || Ok(given.chart.effective(&given.values)?)).await?;
        let method = self.lineage.method;
        let mut crds = Crds::survey(engine, effective.definitions(), &self.spec, self.action, method).await?;

        let (server, incoming) = (engine.server().await?, crds.apis());
        let mut apis = server.apis();
        let lookups = match self.spec.rollout.dry_run {
            DryRun::Client => None,
            _ => Some(Lookups::new(engine.cluster(), incoming.difference(&apis).cloned().collect()).into()),
        };
        apis.extend(incoming);
        let assumptions = &self.spec.assumptions;
        if !assumptions.are_trusted
            && let Some(assumed) = assumptions.contradicted(server.version(), &apis)
        {
            engine
                .events()
                .warn(format!("the templates see the cluster's version and APIs, as in an upgrade, and not {assumed}"));
        }
        let mut capabilities =
            Capabilities::new().server_version(server.version(), server.major_minor()).api_versions(apis);
        if assumptions.are_trusted {
            capabilities = assumptions.over(capabilities)?;
        }
        let (job, events) = (self.job(capabilities, lookups)?, engine.events().clone());
        let (record, rendering) = blocking(move || {
            let rendering = Rendering::make(job, self.passwords.as_ref(), &|warning| events.warn(warning))?;
            Ok((self.into_record(&effective, rendering.output()), Arc::new(rendering)))
        })
        .await?;

        engine.tracing(&rendering).traced(crds.add_hooks(engine, rendering.output(), method).await).await?;
        Ok(Made { record, rendering, crds })
    }

    fn job(&self, capabilities: Capabilities, lookups: Option<Arc<Lookups>>) -> Result<Job> {
        let mut release = rk_chart::Release::new(&self.release.name, &self.release.namespace)?;
        // As in Helm, an install renders as revision 1 even if it carries on a history.
        if self.action != Action::Install {
            release = release.upgrade(true).revision(self.lineage.revision);
        }
        Ok(Job {
            spec: Arc::clone(&self.spec),
            inputs: self.overrides.inputs.as_ref().unwrap_or(&self.inputs).clone(),
            release,
            capabilities,
            lookups,
            draws: Arc::default(),
            external_dependencies: self.overrides.external_dependencies.clone(),
            external_secrets: self.overrides.external_secrets.clone(),
        })
    }

    fn into_record(self, effective: &Effective, rendered: &Rendered) -> Record {
        let mut metadata = effective.metadata().to_json();
        // A chart must not be able to bring rk's own annotations along.
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.retain(|key, _| !key.starts_with("release.rk/"));
        }
        for (key, text) in self.overrides.annotations {
            metadata = with_annotation(metadata, key, text);
        }
        let content = Content {
            chart: raw(stored_chart(&self.inputs.chart, effective, &metadata)),
            config: raw(rk_yaml::to_json(self.inputs.values.merged())),
            manifest: self.overrides.documents + &rendered.manifest(),
            metadata,
        };
        Record::rendered(&self.release, self.lineage, self.inputs, content, rendered)
    }
}

fn check_labels(spec: &Spec) -> Result<()> {
    let Some(label) = spec.labels.keys().find(|key| SYSTEM_LABELS.contains(&key.as_str())) else { return Ok(()) };
    let message = format!("user supplied labels contains system reserved label name {label:?}");
    Err(Error::new(ErrorKind::Input, message).hint(format!("these are Helm's own: {}", SYSTEM_LABELS.join(", "))))
}
