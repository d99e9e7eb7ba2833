//! What a chart rendered to, with the way back from each line to the template that wrote it.

use std::sync::Arc;

use rk_chart::{Document, Rendered, Selection, Warning, WarningKind};
use rk_core::{Diagnostic, Place, Remedy, Segment, hint};

use super::generated::Keeper;
use super::job::{CRD_INSTALL, Job, Passwords};
use super::mask;
use crate::error::{Error, ErrorKind, Result};
use crate::manifest::Piece;
use crate::record::{Record, Status};
use crate::spec::ShownSecrets;
use crate::task::blocking;

const DRY_RUN: &str = "Dry run complete";
/// Each costs a rendering.
const MOST_TRACED: usize = 20;

pub(crate) struct Rendering {
    job: Job,
    /// As the templates wrote it.
    written: Rendered,
    /// After the post-renderer, if there is one.
    reworked: Option<Rendered>,
}

impl Rendering {
    /// With `passwords`, it renders a second time if the first would change a generated password.
    pub(crate) fn make(job: Job, passwords: Option<&Passwords>, warn: &dyn Fn(Diagnostic)) -> Result<Self> {
        if job.inputs.chart.metadata().is_deprecated() {
            warn("this chart is deprecated".into());
        }
        let written = job.render().review_values(true).run().map_err(|error| failure(&job, error))?;
        review(&job, &written, warn)?;
        let first = Self::post_render(job, written)?;
        let Some(Passwords { release, in_effect }) = passwords else { return Ok(first) };

        let spec = &first.job.spec;
        let keeper = Keeper {
            release,
            lookups: if spec.regenerate_secrets { None } else { first.job.lookups.as_deref() },
            earlier: in_effect,
            takes_ownership: spec.take_ownership,
        };
        let second = keeper.keep(first.output(), |draws| {
            let job = Job { draws: draws.into(), ..first.job.clone() };
            let written = job.render().run().map_err(|error| failure(&job, error))?;
            Self::post_render(job, written)
        })?;
        Ok(second.unwrap_or(first))
    }

    fn post_render(job: Job, written: Rendered) -> Result<Self> {
        let Some(program) = &job.spec.post_renderer else { return Ok(Self { job, written, reworked: None }) };
        let output = program(&written.print(&Selection::new())?).map_err(|why| Error::new(ErrorKind::Chart, why))?;
        let reworked = Some(written.clone().post_rendered(&output)?);
        Ok(Self { job, written, reworked })
    }

    /// The documents to install.
    pub(crate) fn output(&self) -> &Rendered {
        self.reworked.as_ref().unwrap_or(&self.written)
    }

    /// Its `record` as a dry run shows it. It blocks.
    pub(crate) fn shown_in_dry_run(&self, mut record: Record) -> Result<Record> {
        let spec = &self.job.spec;
        let is_described = record.status() == Status::PendingUpgrade && !spec.description.is_empty();
        record.set_status(record.status(), if is_described { &spec.description } else { DRY_RUN });
        if spec.secrets != ShownSecrets::Plain {
            mask::record(&mut record, &self.job, self.written.draws())?;
        }
        Ok(record)
    }

    /// Moves each place in one of its documents to the template's line. Any other place stays as it is.
    pub(crate) async fn trace(self: &Arc<Self>, diagnostics: Vec<&mut Diagnostic>) {
        let mut places: Vec<_> = diagnostics.into_iter().flat_map(Diagnostic::places_mut).collect();
        places.retain(|place| self.document_of(place).is_some());
        for place in places.into_iter().take(MOST_TRACED) {
            let (rendering, wanted) = (Arc::clone(self), place.clone());
            if let Ok(Some(traced)) = blocking(move || Ok(rendering.locate(&wanted))).await {
                *place = traced;
            }
        }
    }

    fn document_of(&self, place: &Place) -> Option<&Document> {
        let hooks = self.written.hooks().iter().map(rk_chart::Hook::document);
        let mut documents = self.written.manifests().iter().chain(hooks).chain(self.written.unknown_hooks());
        documents.find(|document| Piece { path: document.path(), text: document.text() }.has(place))
    }

    fn locate(&self, place: &Place) -> Option<Place> {
        let calls = self.job.render().locate(self.document_of(place)?, place.bytes().start).ok()?;
        let traced = calls.first()?.clone();
        // The template's line may spell out a Secret's value, where the document's might have.
        Some(if place.excerpt().is_some() { traced } else { traced.without_excerpt() })
    }
}

impl AsRef<Rendered> for Rendering {
    fn as_ref(&self) -> &Rendered {
        self.output()
    }
}

fn failure(job: &Job, error: rk_chart::Error) -> Error {
    match job.spec.secrets {
        ShownSecrets::Plain => error.into(),
        _ => Error::from(error).map_output(|output| mask::unchecked_output(output, job)),
    }
}

/// Passes on the warnings that hold for an install, and fails for those about values if they are to be strict.
fn review(job: &Job, rendered: &Rendered, warn: &dyn Fn(Diagnostic)) -> Result<()> {
    for warning in rendered.warnings() {
        // rk-chart skips such a hook, as Helm does, but the installer takes it for a CRD.
        if !matches!(warning.kind(), WarningKind::UnknownHook(event) if event == CRD_INSTALL) {
            warn(warning.diagnostic().clone());
        }
    }

    let is_ours = |warning: &&Warning| match warning.value_path().and_then(|path| path.segments().first()) {
        Some(Segment::Key(key)) => !job.external_dependencies.contains(key),
        _ => true,
    };
    let doubts = rendered.value_warnings().iter().filter(is_ours).map(|warning| warning.diagnostic().clone());
    if job.spec.strict_values {
        let errors = doubts.map(|doubt| Error::new(ErrorKind::Input, doubt));
        return Error::unless_none(errors)
            .map_err(|error| error.hint(hint!["without ", Remedy::StrictValues, " this is only a warning"]));
    }
    doubts.for_each(warn);
    Ok(())
}
