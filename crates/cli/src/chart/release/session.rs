//! What surrounds an operation on releases: the connection, signals, and the showing of events.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anstyle::Style;
use anyhow::{Context, Result, anyhow};
use rk_apply::Interrupt;
use rk_release::{Driver, Event, Operation, Record, Releases, Report};

use crate::chart::settings::{Settings, variable};
use crate::diagnostic::Diagnostic;
use crate::output::Progress;
use crate::remedies;
use crate::signals::Signals;
use crate::terminal::{self, for_errors, print_line};

pub(in crate::chart) struct Session<'a> {
    settings: &'a Settings,
    /// A run that writes is ended in good order by a signal.
    writes: bool,
    interrupt: Interrupt,
    narrator: Arc<Mutex<Narrator>>,
}

struct Narrator {
    progress: Progress,
    /// The release that is spoken of, where standard output is for people.
    prose_about: Option<String>,
    said: HashSet<String>,
    has_installed: bool,
}

impl<'a> Session<'a> {
    pub(in crate::chart) fn reading(settings: &'a Settings) -> Self {
        let progress = Progress::new();
        let narrator = Narrator { progress, prose_about: None, said: HashSet::new(), has_installed: false };
        Self { settings, writes: false, interrupt: Interrupt::new(), narrator: Arc::new(narrator.into()) }
    }

    pub(super) fn writing(settings: &'a Settings) -> Self {
        Self { writes: true, ..Self::reading(settings) }
    }

    /// Lets news of the release `name` go to standard output.
    pub(super) fn print_news_of(&self, name: &str) {
        self.narrator().prose_about = Some(name.into());
    }

    /// Whether an upgrade found no release.
    pub(super) fn has_installed(&self) -> bool {
        self.narrator().has_installed
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.interrupt.is_triggered()
    }

    fn narrator(&self) -> MutexGuard<'_, Narrator> {
        self.narrator.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn listener(&self) -> impl Fn(Event<'_>) + use<> {
        let narrator = Arc::clone(&self.narrator);
        move |event| narrator.lock().unwrap_or_else(PoisonError::into_inner).tell(event)
    }

    pub(in crate::chart) fn run<T>(
        &self,
        work: impl AsyncFnOnce(&Releases) -> Result<T, rk_release::Error>,
    ) -> Result<T> {
        let driver = driver()?;
        let runtime = tokio::runtime::Runtime::new().context("cannot start")?;
        let result = runtime.block_on(async {
            let interrupt = self.interrupt.clone();
            if self.writes {
                Signals::default().forward_to(interrupt.clone());
            }
            let releases = Releases::new(&self.settings.connect().await?).driver(driver).interrupt(interrupt);
            let result = work(&releases.on_event(self.listener())).await;
            result.map_err(|error| self.failure(error))
        });
        self.narrator().progress.clear();
        // Work that turned out not to be needed may still be going on.
        runtime.shutdown_background();
        result
    }

    /// Gives the new revision, and adds to `report`.
    pub(super) fn commit(&self, operation: Operation<'_>, report: &mut Report) -> Result<Record> {
        let committed = self.run(async |releases| releases.run(operation).await)?;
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

impl Narrator {
    fn tell(&mut self, event: Event<'_>) {
        match (event, &mut self.progress) {
            (Event::Progress { done, total, .. }, progress) => progress.count(done, total),
            (Event::Waiting(pending), progress) => progress.wait_for(pending),
            (Event::Ready(id), progress) => progress.ready(id),
            (Event::Warning(said), _) => {
                self.once(Diagnostic::warning_of(said).render(), terminal::say);
            }
            (Event::Installing, _) => {
                self.has_installed = true;
                if let Some(name) = &self.prose_about {
                    self.once(format!("Release {name:?} does not exist. Installing it now."), |line| print_line(line));
                }
            }
            (Event::Sharing(news), _) => {
                let news = remedies::spell(news).unwrap_or_else(|| news.to_string());
                if self.prose_about.is_some() {
                    self.once(news, |line| print_line(line));
                } else {
                    self.once(for_errors(Style::new(), &news).into(), terminal::say);
                }
            }
            (Event::HookOutput { pod, container, text, .. }, _) => {
                let log = format!("Logs for pod: {pod}, container: {container}\n{}", text.trim_end());
                self.once(for_errors(Style::new(), &log).into(), terminal::say);
            }
            _ => {}
        }
    }

    /// A check and the run after it have the same things to say.
    fn once(&mut self, text: String, print: fn(&str)) {
        if !self.said.contains(&text) {
            self.progress.suspend(|| print(&text));
            self.said.insert(text);
        }
    }
}
