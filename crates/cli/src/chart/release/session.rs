//! What surrounds an operation on releases: the connection, signals, and the showing of events.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anstyle::Style;
use anyhow::{Context, Result, bail};
use rk_apply::Interrupt;
use rk_release::{Driver, Event, Releases};

use crate::chart::report;
use crate::chart::settings::{Settings, variable};
use crate::diagnostic::Diagnostic;
use crate::output::Progress;
use crate::signals::Signals;
use crate::terminal::{self, for_errors, print_line};

pub(in crate::chart) struct Session<'a> {
    settings: &'a Settings,
    /// A run that writes is ended in good order by a signal.
    writes: bool,
    narrator: Arc<Mutex<Narrator>>,
}

struct Narrator {
    /// Only on a terminal.
    progress: Option<Progress>,
    /// The release that is spoken of, where standard output is for people.
    prose_about: Option<String>,
    said: HashSet<String>,
    has_installed: bool,
}

impl<'a> Session<'a> {
    pub(in crate::chart) fn reading(settings: &'a Settings) -> Self {
        let progress = io::stderr().is_terminal().then(Progress::new);
        let narrator = Narrator { progress, prose_about: None, said: HashSet::new(), has_installed: false };
        Self { settings, writes: false, narrator: Arc::new(narrator.into()) }
    }

    pub(super) fn writing(settings: &'a Settings) -> Self {
        Self { writes: true, ..Self::reading(settings) }
    }

    /// Lets news of the release `name` go to standard output.
    pub(super) fn prose_about(self, name: Option<&str>) -> Self {
        self.narrator().prose_about = name.map(Into::into);
        self
    }

    /// Whether an upgrade found no release.
    pub(super) fn has_installed(&self) -> bool {
        self.narrator().has_installed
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
            let interrupt = Interrupt::new();
            if self.writes {
                Signals::default().forward_to(interrupt.clone());
            }
            let releases = Releases::new(&self.settings.connect().await?).driver(driver).interrupt(interrupt);
            let result = work(&releases.on_event(self.listener())).await;
            result.map_err(|error| self.failure(error))
        });
        self.narrator().progress.iter_mut().for_each(Progress::clear);
        // Work that turned out not to be needed may still be going on.
        runtime.shutdown_background();
        result
    }

    pub(super) fn failure(&self, error: rk_release::Error) -> anyhow::Error {
        error.unchecked_output().filter(|_| self.settings.debug()).into_iter().for_each(terminal::print_foreign);
        error.into()
    }
}

fn driver() -> Result<Driver> {
    match variable("HELM_DRIVER").unwrap_or_default().as_str() {
        "" | "secret" | "secrets" => Ok(Driver::Secret),
        "configmap" | "configmaps" => Ok(Driver::ConfigMap),
        other => bail!("HELM_DRIVER is {other:?}, but rk keeps releases only in secret or configmap"),
    }
}

impl Narrator {
    fn tell(&mut self, event: Event<'_>) {
        match (event, &mut self.progress) {
            (Event::Progress { done, total, .. }, Some(progress)) => progress.count(done, total),
            (Event::Waiting(pending), Some(progress)) => progress.wait_for(pending),
            (Event::Warning(said), _) => {
                self.once(report::of_release(Diagnostic::warning(said.message()), said).render(), terminal::say);
            }
            (Event::Installing, _) => {
                self.has_installed = true;
                if let Some(name) = &self.prose_about {
                    self.once(format!("Release {name:?} does not exist. Installing it now."), |line| print_line(line));
                }
            }
            (Event::Sharing(news), _) if self.prose_about.is_some() => self.once(news.into(), |line| print_line(line)),
            (Event::Sharing(news), _) => self.once(for_errors(Style::new(), news).into(), terminal::say),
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
            match &self.progress {
                Some(progress) => progress.suspend(|| print(&text)),
                None => print(&text),
            }
            self.said.insert(text);
        }
    }
}
