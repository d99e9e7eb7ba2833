//! From a place in a rendered document to the template line that wrote it.

use std::sync::Arc;

use rk_chart::{Document, Hook, Rendered};

use super::Job;
use crate::objects::{Piece, RENDERED};
use crate::{Diagnostic, Location, blocking};

/// Each costs a rendering.
const MOST_TRACED: usize = 20;

pub(crate) struct Tracer {
    pub(super) job: Job,
    pub(super) rendered: Rendered,
}

impl Tracer {
    /// A place that no template is known for is given within its document.
    pub(crate) async fn retrace(tracers: &[Arc<Self>], diagnostics: Vec<&mut Diagnostic>) {
        let mut locations = Vec::new();
        for said in diagnostics {
            locations.extend(said.location.iter_mut().chain(said.details.iter_mut().filter_map(|(_, at)| at.as_mut())));
        }
        locations.retain(|location| location.file.rsplit_once(RENDERED).is_some_and(|(_, mark)| !mark.is_empty()));
        for (number, location) in locations.into_iter().enumerate() {
            let (tracers, wanted) = (if number < MOST_TRACED { tracers } else { &[] }.to_vec(), location.clone());
            match blocking(move || Ok(tracers.iter().find_map(|tracer| tracer.locate(&wanted)))).await {
                Ok(Some(traced)) => *location = traced,
                _ => location.file.truncate(location.file.rfind(RENDERED).map_or(0, |at| at + RENDERED.len())),
            }
        }
    }

    fn locate(&self, location: &Location) -> Option<Location> {
        let hooks = self.rendered.hooks().iter().map(Hook::document);
        let is_it = |it: &&Document| Piece { path: it.path(), text: it.text() }.source_name() == location.file;
        let document =
            self.rendered.manifests().iter().chain(hooks).chain(self.rendered.unknown_hooks()).find(is_it)?;
        let text = document.text();
        let start: usize = text.split_inclusive('\n').take(location.line.saturating_sub(1)).map(str::len).sum();
        let column: usize = text[start..].chars().take(location.column.saturating_sub(1)).map(char::len_utf8).sum();
        let mut traced = Location::from(self.job.render().locate(document, start + column).ok()?.first()?);
        // The template's line may spell out a Secret's value, where the document's might have.
        traced.excerpt = traced.excerpt.filter(|_| location.excerpt.is_some());
        Some(traced)
    }
}
