//! A repository client that says what it does, in Helm's words, and shows downloads on a terminal.

use std::collections::HashMap;
use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rk_repository::{Artifact, Client, Event, Repository};

use super::installed_plugins;
use super::settings::Settings;
use super::signing::print_verification;
use crate::diagnostic::Diagnostic;
use crate::terminal::{self, harmless, print_line};

pub(super) const UPDATED: &str = "Update Complete. ⎈Happy Helming!⎈";

/// A run that is over sooner gets no bar, which would only flicker.
const QUIET_START: Duration = Duration::from_millis(300);
const OF_KNOWN_SIZE: &str = "{bar:30.cyan/dim} {bytes}/{total_bytes} {bytes_per_sec} {wide_msg}";
const OF_UNKNOWN_SIZE: &str = "{spinner:.cyan} {bytes} {bytes_per_sec} {wide_msg}";

pub(super) fn client(settings: &Settings) -> Client {
    narrated(settings, true)
}

/// One that prints nothing to standard output.
pub(super) fn quiet_client(settings: &Settings) -> Client {
    narrated(settings, false)
}

fn narrated(settings: &Settings, prints: bool) -> Client {
    let display = std::io::stderr().is_terminal().then(MultiProgress::new);
    let narrator = Narrator { prints, started: Instant::now(), display, bars: Mutex::default() };
    let for_plugins = settings.clone();
    Client::new(settings.locations.resolve())
        .skip_digest_check(settings.skip_digest_check())
        .plugins(move || installed_plugins::runnable(&for_plugins))
        .on_event(move |event| narrator.tell(event))
}

pub(super) fn announce(verb: &str, artifact: &Artifact) {
    terminal::say(&harmless(&format!("{verb}: {}\nDigest: {}", artifact.reference(), artifact.digest())));
}

struct Narrator {
    prints: bool,
    started: Instant,
    display: Option<MultiProgress>,
    /// By URL.
    bars: Mutex<HashMap<String, ProgressBar>>,
}

impl Narrator {
    fn tell(&self, event: Event) {
        match event {
            Event::Progress { url, done, total, .. } => self.show(url, done, total),
            Event::Transferred(url) => {
                let bar = self.bars.lock().unwrap_or_else(PoisonError::into_inner).remove(url);
                bar.iter().for_each(ProgressBar::finish_and_clear);
            }
            Event::Warning(message) => self.between_bars(|| Diagnostic::warning(message).print()),
            Event::Pulled(artifact) => self.between_bars(|| announce("Pulled", artifact)),
            Event::PulledPlugin(artifact) => self.between_bars(|| announce("Pulled plugin", artifact)),
            Event::PluginVerified(verification) => print_verification("Plugin", verification),
            Event::Refreshed { repository, failure: Some(cause), .. } if !self.prints => {
                Diagnostic::warning(format!("cannot update the index of {repository}: {cause}")).print();
            }
            step => line(step).filter(|_| self.prints).into_iter().for_each(print_line),
        }
    }

    fn show(&self, url: &str, done: u64, total: Option<u64>) {
        let Some(display) = self.display.as_ref().filter(|_| self.started.elapsed() > QUIET_START) else { return };
        let mut bars = self.bars.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = bars.entry(url.to_owned()).or_insert_with(|| {
            let style = ProgressStyle::with_template(if total.is_some() { OF_KNOWN_SIZE } else { OF_UNKNOWN_SIZE });
            let bar = display.add(total.map_or_else(ProgressBar::no_length, ProgressBar::new));
            if let Ok(style) = style {
                bar.set_style(style);
            }
            bar.with_message(harmless(url).into_owned())
        });
        bar.set_position(done);
    }

    fn between_bars(&self, print: impl FnOnce()) {
        match &self.display {
            Some(display) => display.suspend(print),
            None => print(),
        }
    }
}

fn line(event: Event) -> Option<String> {
    let are_listed = |repositories: &[Repository]| repositories.iter().any(Repository::is_listed);
    Some(match event {
        Event::Refreshing(all) if are_listed(all) => {
            "Hang tight while we grab the latest from your chart repositories...".to_owned()
        }
        Event::Refreshing(_) => "Getting updates for unmanaged Helm repositories...".to_owned(),
        Event::Refreshed { repository, failure, .. } => {
            let (name, url) = match repository.is_listed() {
                true => (repository.name().to_owned(), format!(" ({repository})")),
                false => (repository.to_string(), String::new()),
            };
            match failure {
                None => format!("...Successfully got an update from the {name:?} chart repository"),
                Some(cause) => {
                    format!("...Unable to get an update from the {name:?} chart repository{url}:\n\t{cause}")
                }
            }
        }
        Event::RefreshedAll(all) if are_listed(all) => UPDATED.to_owned(),
        Event::Saving(count) => format!("Saving {count} charts"),
        Event::Downloading { name, repository, .. } => format!("Downloading {name} from repo {repository}"),
        Event::AlreadyDownloaded { name, repository, .. } => {
            format!("Already downloaded {name} from repo {repository}")
        }
        Event::NoRepository(name) => {
            format!("Dependency {name} did not declare a repository. Assuming it exists in the charts directory")
        }
        Event::DeletingOutdated => "Deleting outdated charts".to_owned(),
        _ => return None,
    })
}
