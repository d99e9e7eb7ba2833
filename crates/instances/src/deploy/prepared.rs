//! The writes, once every cluster has been checked.

use super::options::Options;
use super::preview::preview;
use super::report::{Event, OnEvent, Report};
use super::server::Server;
use crate::apply_set::{ApplySet, ClusterId};
use crate::live::Preview;
use crate::problem::Error;

/// An apply or a delete that has passed its checks for every cluster, and has written nothing yet.
#[derive(Debug)]
#[must_use = "nothing is written until it is committed"]
pub struct Prepared {
    pub(super) server: Server,
    pub(super) options: Options,
    pub(super) sets: Vec<(ApplySet, Preview)>,
}

impl Prepared {
    /// What the change will do to each cluster's instances.
    pub fn previews(&self) -> impl Iterator<Item = (&ClusterId, &Preview)> {
        self.sets.iter().map(|(set, preview)| (&set.cluster, preview))
    }

    /// Writes and prunes one cluster after another, and stops at the first that fails.
    ///
    /// Each cluster's writes and its prune are planned again from what is live then, so they may differ from the preview.
    /// The guards are not asked again: prepare anew after a long pause.
    pub async fn commit(self, mut on_event: impl FnMut(Event<'_>) + Send) -> Report {
        let mut report = Report::default();
        for (set, preview) in &self.sets {
            report.error = self.write(set, &mut report.objects, &mut on_event).await.err();
            if !report.is_success() {
                break;
            }
            if !preview.left_behind().is_empty() {
                on_event(Event::LeftBehind(preview.left_behind()));
            }
            report.previews.push(preview.clone());
        }
        report
    }

    /// Writes one cluster, and adds what happened to `objects`.
    async fn write(
        &self,
        set: &ApplySet,
        objects: &mut rk_apply::Report,
        on_event: &mut OnEvent<'_>,
    ) -> Result<(), Error> {
        let is_dry_run = self.options.dry_run != rk_apply::DryRun::None;
        let request = if is_dry_run { set.request_for_dry_run() } else { set.request() };
        objects.append(self.server.run(&set.cluster, self.options.configure(request), on_event).await?);

        // An undo restores the StatefulSet, which may then wait forever for the Pod that failed. A preview of no change
        // warns about such a Pod.
        if self.options.atomic
            && !objects.is_success()
            && let Ok(live) = self.server.survey(set.cluster.namespace(), on_event).await
        {
            preview(&live, &set.cluster, &[], on_event)?;
        }
        Ok(())
    }
}
