//! From a chart and its values to the record of a revision.

use std::sync::Arc;

use rk_apply::DryRun;
use rk_chart::{
    Capabilities, Chart, Document, Effective, Release, Render, Rendered, Segment, Selection, Values, Warning,
    WarningKind,
};
use rk_template::Draw;
use serde_json::Value;

use super::generated::Keeper;
use super::lookup::Lookups;
use super::{Tracer, mask};
use crate::change::Verb;
use crate::definitions::{self, Survey};
use crate::objects::Owner;
use crate::record::{Content, SYSTEM_LABELS, numbers, raw, stored_chart};
use crate::run::Run;
use crate::sharing::{self, Arrangement};
use crate::{Deployment, Diagnostic, Error, ErrorKind, Event, Hook, Method, Record, Result, Status, blocking};

const DRY_RUN: &str = "Dry run complete";
const CRD_INSTALL: &str = "crd-install";

/// All that a rendering depends on.
#[derive(Clone)]
pub(super) struct Job {
    deployment: Deployment,
    chart: Arc<Chart>,
    values: Values,
    release: Release,
    is_upgrade: bool,
    capabilities: Capabilities,
    lookups: Option<Arc<Lookups>>,
    /// The revisions in effect, if the result is to be deployed.
    earlier: Option<Arc<[Record]>>,
    /// What the random functions give first.
    draws: Arc<[Draw]>,
    /// The dependencies that a provider stands in for.
    shared: Vec<String>,
}

pub(super) struct Draft {
    /// As a first install has it.
    pub(super) record: Record,
    pub(super) rendered: Rendered,
    pub(super) definitions: Survey,
    pub(super) tracer: Arc<Tracer>,
}

/// What `helm install --dry-run=client` gives: the record of an install, rendered without a cluster.
pub fn dry_run_offline(deployment: &Deployment, namespace: &str, on_event: impl Fn(Event<'_>)) -> Result<Record> {
    let warn = |warning: Diagnostic| on_event(Event::Warning(&warning));
    if sharing::is_declared(deployment)? {
        warn("without a cluster there is no provider to find, so this shows a private copy of each dependency".into());
    }
    let job = Job::new(deployment, namespace, Arc::clone(&deployment.chart), deployment.values.clone())?;
    let rendered = job.post_rendered(job.run(&warn)?)?;
    let record = job.record(&job.chart.effective(&job.values)?, &rendered, None);
    as_dry_run(record, &Tracer { job, rendered }, Verb::Install)
}

/// It blocks.
pub(super) fn as_dry_run(mut record: Record, Tracer { job, rendered }: &Tracer, verb: Verb) -> Result<Record> {
    let deployment = &job.deployment;
    let is_described = verb == Verb::Upgrade && !deployment.description.is_empty();
    record.conclude(record.status(), if is_described { &deployment.description } else { DRY_RUN });
    if deployment.hide_secrets != Some(false) {
        mask::record(&mut record, job, rendered.draws(), deployment.hide_secrets == Some(true))?;
    }
    Ok(record)
}

impl Job {
    pub(super) fn new(deployment: &Deployment, namespace: &str, chart: Arc<Chart>, values: Values) -> Result<Self> {
        if let Some(label) = deployment.labels.keys().find(|key| SYSTEM_LABELS.contains(&key.as_str())) {
            let message = format!("user supplied labels contains system reserved label name {label:?}");
            return Err(Error::new(ErrorKind::Input, message)
                .hint(format!("these are Helm's own: {}", SYSTEM_LABELS.join(", "))));
        }
        let (release, capabilities) = (Release::new(&deployment.name, namespace)?, Capabilities::new());
        Ok(Self {
            deployment: deployment.clone(),
            chart,
            values,
            release,
            is_upgrade: false,
            capabilities,
            lookups: None,
            earlier: None,
            draws: Arc::default(),
            shared: Vec::new(),
        })
    }

    pub(super) fn upgrade(self, is_upgrade: bool, revision: u32) -> Self {
        Self { release: self.release.upgrade(is_upgrade).revision(revision), is_upgrade, ..self }
    }

    /// Lets generated passwords keep their live values.
    pub(super) fn after(self, earlier: Vec<Record>) -> Self {
        Self { earlier: Some(earlier.into()), ..self }
    }

    pub(super) fn shared_dependencies(&self) -> &[String] {
        &self.shared
    }

    pub(super) fn looked_up_secrets(&self) -> Vec<Value> {
        self.lookups.as_deref().map(Lookups::secrets).unwrap_or_default()
    }

    pub(super) fn render(&self) -> Render<'_> {
        let render = Render::new(&self.chart, &self.values, self.release.clone())
            .capabilities(self.capabilities.clone())
            .check_schema(self.deployment.check_schema)
            .subchart_notes(self.deployment.subchart_notes)
            .draws(Arc::clone(&self.draws))
            .dns(self.deployment.dns);
        match self.lookups.clone() {
            Some(lookups) => render.lookup(move |wanted| lookups.answer(wanted)),
            None => render,
        }
    }

    /// Renders for the cluster, as it will be once the chart's definitions are in it.
    pub(super) async fn draft(self, run: &Run, shared: Option<&Arrangement>) -> Result<Draft> {
        let (private, dry_run) = (self.clone(), self.deployment.rollout.dry_run);
        let (effective, private) = blocking(move || Ok((private.chart.effective(&private.values)?, private))).await?;
        let mut definitions =
            Survey::of_files(run, effective.definitions(), self.deployment.definitions, self.is_upgrade).await?;

        let (server, incoming) = (run.server().await?, definitions.apis());
        let mut apis = server.apis();
        let new_kinds = incoming.difference(&apis).cloned().collect();
        apis.extend(incoming);
        let mut job = Self {
            capabilities: Capabilities::new().server_version(server.version(), server.major_minor()).api_versions(apis),
            lookups: (dry_run != DryRun::Client).then(|| Lookups::new(&run.cluster, new_kinds).into()),
            ..self
        };
        let outline = shared.map(Arrangement::outline);
        if let Some(shared) = shared {
            shared.put_in_place(&mut job.chart, &mut job.values)?;
            job.shared = shared.outline().dependencies;
        }

        let teller = run.clone();
        let (record, rendered, tracer) = blocking(move || {
            let rendered = job.run(&|warning| teller.warn(warning))?;
            let reworked = job.post_rendered(rendered.clone())?;
            let (tracer, reworked) = match job.with_kept_passwords(&reworked)? {
                Some(again) => again,
                None => (Tracer { job, rendered }, reworked),
            };
            let tracer = Arc::new(tracer);
            teller.add_tracer(Arc::clone(&tracer));
            Ok((private.record(&effective, &reworked, outline.as_ref()), reworked, tracer))
        })
        .await?;

        let is_old_style = |it: &&Document| it.annotation("helm.sh/hook").map(str::trim) == Some(CRD_INSTALL);
        let hooks = definitions::parse_hooks(run, server, rendered.unknown_hooks().iter().filter(is_old_style));
        definitions.add_hooks(run, hooks).await?;
        Ok(Draft { record, rendered, definitions, tracer })
    }

    /// Renders and post-renders again, if `first` would change a generated password.
    fn with_kept_passwords(&self, first: &Rendered) -> Result<Option<(Tracer, Rendered)>> {
        let Some(earlier) = &self.earlier else { return Ok(None) };
        let keeper = Keeper {
            owner: Owner::new(self.release.name(), self.release.namespace()),
            lookups: self.lookups.as_deref().filter(|_| !self.deployment.regenerate_secrets),
            earlier,
            takes_ownership: self.deployment.take_ownership,
        };
        keeper.keep(first, |draws| {
            let job = Self { draws: draws.into(), ..self.clone() };
            let rendered = job.render().run().map_err(|error| job.failure(error))?;
            let reworked = job.post_rendered(rendered.clone())?;
            Ok((Tracer { job, rendered }, reworked))
        })
    }

    fn failure(&self, error: rk_chart::Error) -> Error {
        match self.deployment.hide_secrets {
            Some(false) => error.into(),
            _ => Error::from(error).map_output(|output| mask::unchecked_output(output, self)),
        }
    }

    fn run(&self, warn: &dyn Fn(Diagnostic)) -> Result<Rendered> {
        if self.chart.metadata().is_deprecated() {
            warn("this chart is deprecated".into());
        }
        let rendered = self.render().review_values(true).run().map_err(|error| self.failure(error))?;
        let is_acted_on =
            |said: &&Warning| matches!(said.kind(), WarningKind::UnknownHook(hook) if hook == CRD_INSTALL);
        rendered.warnings().iter().filter(|said| !is_acted_on(said)).for_each(|it| warn(Diagnostic::of_chart(it)));

        // A shared dependency's values are the provider's, so it is no fault that no template reads them.
        let is_reviewed = |said: &&Warning| match said.value_path().and_then(|path| path.segments().first()) {
            Some(Segment::Key(key)) => !self.shared.contains(key),
            _ => true,
        };
        let doubts = rendered.value_warnings().iter().filter(is_reviewed).map(|it| Diagnostic::of_chart(it));
        if self.deployment.strict_values {
            let errors = doubts.map(|said| Error::new(ErrorKind::Input, said));
            Error::unless_none(errors).map_err(|error| error.during("--strict-values"))?;
        } else {
            doubts.for_each(warn);
        }
        Ok(rendered)
    }

    fn post_rendered(&self, rendered: Rendered) -> Result<Rendered> {
        let Some(program) = &self.deployment.post_renderer else { return Ok(rendered) };
        let output = program(&rendered.print(&Selection::new())?).map_err(|why| Error::new(ErrorKind::Chart, why))?;
        Ok(rendered.post_rendered(&output)?)
    }

    /// The chart and the values are stored as if nothing were shared, which is how Helm would reuse them.
    fn record(&self, effective: &Effective, rendered: &Rendered, shared: Option<&sharing::Outline>) -> Record {
        let (mut metadata, mut manifest) = (effective.metadata().to_json(), rendered.manifest());
        // A chart must not be able to bring rk's own entries along.
        if let Some(annotations) = metadata.get_mut("annotations").and_then(|it| it.as_object_mut()) {
            annotations.retain(|key, _| !key.starts_with("release.rk/"));
        }
        if let Some(shared) = shared {
            shared.add_to(&mut metadata, &mut manifest);
        }
        let chart = raw(stored_chart(&self.chart, effective, &metadata));
        let content = Content::new(chart, raw(rk_yaml::to_json(self.values.merged())), manifest, metadata);

        let mut record = Record::new(self.release.name(), self.release.namespace(), 1, content);
        record.info.first_deployed = self.deployment.since.clone().or_else(|| record.info.last_deployed.clone());
        record.integers = numbers::annotation(&mut self.values.merged().clone());
        record.source = Some(Arc::new((Arc::clone(&self.chart), self.values.clone())));
        record.info.notes = rendered.notes().into();
        record.hooks = rendered.hooks().iter().map(|hook| Hook::of(hook.document())).collect();
        record.labels = self.deployment.labels.clone();
        record.set_server_side(self.deployment.rollout.method != Method::ClientSide);
        record.conclude(Status::PendingInstall, "Initial install underway");
        record
    }
}
