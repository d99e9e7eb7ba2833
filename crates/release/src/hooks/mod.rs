//! Runs a revision's hooks for one event.

mod leftovers;
mod provenance;
mod room;

use std::time::Duration;

use rk_apply::{Deletion, DryRun, Entry, Gate, Manifests, ObjectSet, Occasion, Request, Until, Validation};

pub(crate) use self::leftovers::warn_of_leftovers;
use self::room::Room;
pub(crate) use self::room::refuse_taken;
use crate::definitions::await_listed;
use crate::objects::Piece;
use crate::record::Phase;
use crate::run::{Run, creation, limit, server_side};
use crate::store::History;
use crate::{Error, ErrorKind, Event, Hook, Record, Result, dropping};

pub(crate) struct Hooks<'a> {
    pub(crate) run: &'a Run,
    pub(crate) event: &'a str,
    pub(crate) is_server_side: bool,
    pub(crate) timeout: Duration,
    /// Whether a hook that its policy deletes afterwards is waited for until it is gone.
    pub(crate) awaits_deletion: bool,
}

/// The hooks that ran, by their position in the record.
#[derive(Default)]
pub(crate) struct Ran {
    pub(crate) hooks: Vec<(usize, Phase, Vec<Entry>)>,
    failure: Option<Error>,
    /// A hook could not be created. Helm then leaves those before it, whatever their policies.
    was_refused: bool,
}

pub(crate) fn objects_of(hook: &Hook) -> Result<Manifests> {
    crate::writable::hooks(Piece { path: hook.path(), text: hook.manifest() }.parse()?)
}

impl Hooks<'_> {
    /// Runs them all, and tells whether there were any.
    pub(crate) async fn fire(&self, history: &mut History, record: &mut Record) -> Result<bool> {
        let ran = self.start(history, record, |_| true).await;
        let were_any = !ran.hooks.is_empty();
        self.tidy(record, ran).await.map(|()| were_any)
    }

    /// Runs the chosen hooks one by one, by weight and name, until one fails.
    pub(crate) async fn start(
        &self,
        history: &mut History,
        record: &mut Record,
        is_chosen: impl Fn(&Hook) -> bool,
    ) -> Ran {
        let is_due = |at: &usize| record.hooks[*at].runs_at(self.event) && is_chosen(&record.hooks[*at]);
        let mut due: Vec<_> = (0..record.hooks.len()).filter(is_due).collect();
        due.sort_by_key(|&at| (record.hooks[at].weight, record.hooks[at].name()));

        let mut ran = Ran::default();
        for at in due {
            record.hooks[at].start();
            let result = match self.create(history, record, at).await {
                Ok(entries) => {
                    let result = self.run.wait(&entries, Until::Finished, self.timeout).await;
                    ran.hooks.push((at, if result.is_ok() { Phase::Succeeded } else { Phase::Failed }, entries));
                    result
                }
                Err(error) => {
                    ran.was_refused = !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Busy);
                    Err(error)
                }
            };
            record.hooks[at].finish(result.is_ok());
            if let Err(error) = result {
                ran.failure = Some(error.during(format!("{} hook {} failed", self.event, record.hooks[at].path())));
                break;
            }
        }
        ran
    }

    async fn create(&self, history: &mut History, record: &mut Record, at: usize) -> Result<Vec<Entry>> {
        self.run.check().await?;
        let Room { new, in_place, is_foreign } = room::make(self.run, history, &record.hooks[at], self.timeout).await?;
        if is_foreign {
            record.hooks[at].skip();
        }
        // Only such a hook lasts long enough for anyone to see it running.
        if record.hooks[at].is_awaited() {
            self.run.update(history, record).await?;
        }
        let is_applied = self.is_server_side && new.iter().all(|object| object.name().is_some());
        let request = if is_applied { Request::new(new).strategy(server_side()) } else { creation(new) };
        let mut entries = self.run.carry_out(request).await?.entries().to_vec();
        // Helm would have created these anew, so no hand edit may fail the run.
        let update = Request::new(in_place).strategy(server_side().yield_conflicts(true));
        entries.extend_from_slice(self.run.carry_out(update).await?.entries());
        await_listed(self.run, &entries, |_| true).await?;
        Ok(entries)
    }

    /// Shows logs and deletes hooks as their policies say, and gives the result of the hooks themselves.
    pub(crate) async fn tidy(&self, record: &Record, ran: Ran) -> Result<()> {
        let run = self.run.uninterrupted();
        let mut errors = Vec::from_iter(ran.failure);
        for (at, phase, entries) in ran.hooks.iter().rev().filter(|_| !ran.was_refused) {
            let hook = &record.hooks[*at];
            for entry in entries.iter().filter(|_| hook.shows_logs(*phase)) {
                if let Err(error) = show_logs(&run, entry).await {
                    run.warn_of(&error.during(format!("cannot read the logs of {}", entry.id())));
                }
            }
            if hook.is_deleted(*phase) {
                // As they were stored, since the server may have made up their names.
                let stored =
                    entries.iter().filter_map(Entry::object).flat_map(rk_apply::Manifest::from_value).collect();
                let created = entries.iter().filter(|entry| entry.may_have_created()).map(Entry::id).collect();
                let gate = Gate::new(Occasion::AfterHook, run.owner()).only_created(created);
                let request = deletion(stored, gate, self.awaits_deletion.then_some(self.timeout));
                errors.extend(run.carry_out(request).await.err());
            }
        }
        Error::unless_none(errors)
    }
}

/// The objects of all hooks of `records`.
pub(crate) fn names<'r>(records: impl IntoIterator<Item = &'r Record>, namespace: &str) -> ObjectSet {
    ObjectSet::of(all_objects(records.into_iter().flat_map(Record::hooks)).iter(), namespace)
}

/// Those that have a name and can be read.
fn all_objects<'h>(hooks: impl IntoIterator<Item = &'h Hook>) -> Manifests {
    hooks.into_iter().filter_map(|hook| objects_of(hook).ok()).flatten().filter(|it| it.name().is_some()).collect()
}

/// With a `timeout`, the request lasts until the objects are gone.
pub(crate) fn deletion(objects: Manifests, gate: Gate, timeout: Option<Duration>) -> Request {
    let named = objects.into_iter().filter(|object| object.name().is_some()).collect();
    let how = timeout.map_or_else(Deletion::default, |timeout| Deletion::default().wait(true).timeout(limit(timeout)));
    dropping::request(named, gate).deletion(how)
}

/// Fails for the hooks that the server finds invalid. Any other refusal may be for want of what is written first.
pub(crate) async fn rehearse(run: &Run, record: &Record, events: [&str; 2]) -> Result<()> {
    let mut objects = Manifests::default();
    for hook in record.hooks.iter().filter(|hook| events.iter().any(|event| hook.runs_at(event))) {
        objects.append(objects_of(hook)?);
    }
    let validation = if record.is_server_side() { Validation::Strict } else { Validation::Warn };
    let report = run.execute(run.plan(creation(objects).validation(validation).dry_run(DryRun::Server)).await?).await;
    let errors = report.entries().iter().filter_map(Entry::error);
    Error::unless_none(errors.filter(|error| error.kind() == rk_apply::ErrorKind::Invalid))
}

async fn show_logs(run: &Run, hook: &Entry) -> Result<()> {
    let id = hook.id();
    let cluster = run.cluster.in_namespace(id.namespace().unwrap_or(run.namespace()));
    let pods = match id.kind() {
        "Job" => cluster.collection("v1", "Pod").await?.list(&format!("job-name={}", id.name())).await?,
        "Pod" => Vec::from_iter(hook.object()),
        _ => Vec::new(),
    };
    for pod in &pods {
        for container in pod["spec"]["containers"].as_array().into_iter().flatten() {
            let [pod, container] = [&pod["metadata"], container].map(|it| it["name"].as_str().unwrap_or_default());
            let text = cluster.logs(pod, Some(container)).await?;
            run.tell(Event::HookOutput { pod, container, text: &String::from_utf8_lossy(&text) });
        }
    }
    Ok(())
}
