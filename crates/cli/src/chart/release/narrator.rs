//! Shows the events of an operation on releases.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anstyle::Style;
use rk_release::Event;

use crate::diagnostic::Diagnostic;
use crate::output::Progress;
use crate::remedies;
use crate::terminal::{self, for_errors, print_line};

/// Clones share what has been said.
#[derive(Clone)]
pub(super) struct Narrator(Arc<Mutex<Narration>>);

struct Narration {
    progress: Progress,
    /// The release that is spoken of, where standard output is for people.
    prose_about: Option<String>,
    said: HashSet<String>,
    has_installed: bool,
}

impl Narrator {
    pub(super) fn new() -> Self {
        let progress = Progress::new();
        Self(Arc::new(Narration { progress, prose_about: None, said: HashSet::new(), has_installed: false }.into()))
    }

    /// Lets news of the release `name` go to standard output.
    pub(super) fn print_news_of(&self, name: &str) {
        self.narration().prose_about = Some(name.into());
    }

    /// Whether an upgrade found no release.
    pub(super) fn has_installed(&self) -> bool {
        self.narration().has_installed
    }

    pub(super) fn clear_progress(&self) {
        self.narration().progress.clear();
    }

    pub(super) fn listener(&self) -> impl Fn(Event<'_>) + use<> {
        let narrator = self.clone();
        move |event| narrator.narration().tell(event)
    }

    fn narration(&self) -> MutexGuard<'_, Narration> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Narration {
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
