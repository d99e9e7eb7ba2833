//! What surrounds an operation on releases: the connection, signals, and the showing of events.

use anyhow::{Result, anyhow};
use rk_apply::Interrupt;
use rk_release::{Driver, Event, Operation, Record, Releases, Report};

use super::narrator::Narrator;
use crate::chart::conventions::variable;
use crate::chart::settings::Settings;
use crate::output::review::Review;
use crate::signals::Signals;
use crate::{question, runtime, terminal};

pub(in crate::chart) struct Session<'a> {
    settings: &'a Settings,
    /// A run that writes is ended in good order by a signal.
    writes: bool,
    interrupt: Interrupt,
    narrator: Narrator,
}

impl<'a> Session<'a> {
    pub(in crate::chart) fn reading(settings: &'a Settings) -> Self {
        Self { settings, writes: false, interrupt: Interrupt::new(), narrator: Narrator::new() }
    }

    pub(super) fn writing(settings: &'a Settings) -> Self {
        Self { writes: true, ..Self::reading(settings) }
    }

    /// Lets news of the release `name` go to standard output.
    pub(super) fn print_news_of(&self, name: &str) {
        self.narrator.print_news_of(name);
    }

    /// Whether an upgrade found no release.
    pub(super) fn has_installed(&self) -> bool {
        self.narrator.has_installed()
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.interrupt.is_triggered()
    }

    pub(super) fn listener(&self) -> impl Fn(Event<'_>) + use<> {
        self.narrator.listener()
    }

    pub(in crate::chart) fn run<T>(
        &self,
        work: impl AsyncFnOnce(&Releases) -> Result<T, rk_release::Error>,
    ) -> Result<T> {
        let driver = driver()?;
        let result = runtime::block_on(async {
            let interrupt = self.interrupt.clone();
            if self.writes {
                Signals::default().forward_to(interrupt.clone());
            }
            let releases = Releases::new(&self.settings.connect().await?).driver(driver).interrupt(interrupt);
            let result = work(&releases.on_event(self.listener())).await;
            result.map_err(|error| self.failure(error))
        });
        self.narrator.clear_progress();
        result?
    }

    /// Gives the new revision, and adds to `report`.
    pub(super) fn commit(&self, operation: Operation<'_>, report: &mut Report) -> Result<Record> {
        let committed = self.run(async |releases| releases.run(operation).await)?;
        report.append(committed.report().clone());
        Ok(committed.record().clone())
    }

    /// The same, after showing the changes and asking.
    pub(super) fn commit_if_confirmed(&self, operation: Operation<'_>, report: &mut Report) -> Result<Record> {
        let committed = self.run(async |releases| {
            let review = releases.review(operation).await?;
            self.narrator.clear_progress();
            Review::print(review.summary());
            let reviewed = review.into_reviewed()?;
            match question::confirm_changes(&self.interrupt).await {
                Ok(()) => releases.apply(&reviewed).await.map(Ok),
                Err(declined) => Ok(Err(declined)),
            }
        })??;
        report.append(committed.report().clone());
        Ok(committed.record().clone())
    }

    pub(super) fn failure(&self, error: rk_release::Error) -> anyhow::Error {
        if self.settings.debug()
            && let Some(output) = error.unchecked_output()
        {
            terminal::print_foreign(output);
        }
        error.into()
    }
}

fn driver() -> Result<Driver> {
    let name = variable("HELM_DRIVER").unwrap_or_default();
    name.parse().map_err(|why| anyhow!("HELM_DRIVER is {name:?}, but {why}"))
}
