//! The writes, once every cluster has been checked.

use rk_apply::{Entry, Outcome};
use rk_core::Diagnostic;
use serde_json::Value;

use super::hold::Hold;
use super::options::Options;
use super::preview::preview;
use super::report::{Event, OnEvent, Report};
use super::server::Server;
use crate::apply_set::{ApplySet, ClusterId};
use crate::live::{Order, Preview};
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
            if !preview.steps().is_empty() {
                on_event(Event::Steps(preview.steps()));
            }
            report.error = self.write(set, &preview.order, &mut report.objects, &mut on_event).await.err();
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
        order: &Order,
        objects: &mut rk_apply::Report,
        on_event: &mut OnEvent<'_>,
    ) -> Result<(), Error> {
        if self.options.dry_run == rk_apply::DryRun::None {
            objects.append(self.roll_out(set, order, on_event).await?);
        } else {
            objects.append(
                self.server.run(&set.cluster, self.options.configure(set.request_for_dry_run()), on_event).await?,
            );
        }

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

    async fn roll_out(
        &self,
        set: &ApplySet,
        order: &Order,
        on_event: &mut OnEvent<'_>,
    ) -> Result<rk_apply::Report, Error> {
        let request = self.options.configure_rollout(set.request_in_order(order)?, order);
        if order.after.is_empty() {
            return self.server.run(&set.cluster, request, on_event).await;
        }
        let mut hold = Hold::new(&self.server, set.cluster.namespace()).await?;
        let held =
            if self.options.atomic && order.rolling.len() > 1 { hold.take(&order.rolling).await } else { Ok(()) };
        let result = match held {
            Ok(()) => self.server.run(&set.cluster, request, on_event).await,
            Err(error) => Err(error.into()),
        };
        match &result {
            Ok(report) if report.is_success() => {
                if let Err(error) = self.forget_order(set, report).await {
                    let said = Diagnostic::new(format!("the order of this rollout stays on its StatefulSets: {error}"));
                    on_event(Event::Warning(&said.with_hint("the next apply removes it")));
                }
            }
            Ok(report) => hold.release(&self.server, report, self.options.rollout_timeout, on_event).await,
            Err(_) => {
                hold.release(&self.server, &rk_apply::Report::default(), self.options.rollout_timeout, on_event).await
            }
        }
        result
    }

    /// Takes the order's annotations off again, so that the same input changes nothing the next time. If someone has
    /// changed a StatefulSet during the waits, that change must not be overwritten, and they stay.
    async fn forget_order(&self, set: &ApplySet, written: &rk_apply::Report) -> Result<(), Error> {
        let live = self.server.list(set.cluster.namespace(), "apps/v1", "StatefulSet").await?;
        let is_set = |entry: &&Entry| entry.id().kind() == "StatefulSet" && entry.outcome() != Outcome::Pruned;
        let is_overtaken = |own: Value| {
            live.iter().any(|it| it["metadata"]["uid"] == own["metadata"]["uid"] && it["spec"] != own["spec"])
        };
        if !written.entries().iter().filter(is_set).filter_map(Entry::object).any(is_overtaken) {
            let connection = &self.server.connection;
            let plan = connection.plan(self.options.configure_writes(set.request())).await?;
            connection.execute(plan, |_| ()).await.into_result().map(drop)?;
        }
        Ok(())
    }
}
