//! Runs a revision's hooks for one event.

use std::time::Duration;

use rk_apply::{Cluster, Entry, Manifest, Manifests, ObjectSet, Request, Until, Validation, Waiting};
use rk_core::ObjectId;

use super::objects::{around, deletion, due, objects_of};
use super::room::{self, Room};
use crate::crds::await_listed;
use crate::delete_rules;
use crate::engine::{Engine, Preview, creation, limit, server_side, succeeded};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, Events};
use crate::id::ReleaseId;
use crate::options::ApplyMethod;
use crate::record::{Hook, Phase, Record};
use crate::report::Report;
use crate::state::Action;
use crate::store::History;

/// How the hooks of one event are run.
pub(crate) struct Hooks {
    pub(crate) event: &'static str,
    pub(crate) method: ApplyMethod,
    pub(crate) timeout: Duration,
    /// When a hook is given up early. With `None`, never.
    pub(crate) rules: Option<Waiting>,
    /// Whether a hook that its policy deletes afterwards is waited for until it is gone.
    pub(crate) awaits_deletion: bool,
}

/// The hooks that ran, before their policies are applied.
#[derive(Default)]
pub(crate) struct Ran {
    hooks: Vec<RanHook>,
    failure: Option<Error>,
    /// A hook could not be created. Helm then leaves those before it, whatever their policies.
    was_refused: bool,
}

struct RanHook {
    /// In the record's hooks.
    position: usize,
    end: Phase,
    entries: Vec<Entry>,
}

impl Ran {
    pub(crate) fn objects(&self) -> impl Iterator<Item = &ObjectId> {
        self.hooks.iter().flat_map(|hook| &hook.entries).map(Entry::id)
    }
}

impl Hooks {
    /// Runs them all, and then applies their policies.
    pub(crate) async fn fire(
        &self,
        engine: &Engine,
        history: &mut History,
        record: &mut Record,
        report: &mut Report,
    ) -> Result<()> {
        let ran = self.start(engine, history, record, |_| true, report).await;
        self.tidy(engine, history.release(), record, ran).await
    }

    /// Runs the chosen hooks one by one, until one fails.
    pub(crate) async fn start(
        &self,
        engine: &Engine,
        history: &mut History,
        record: &mut Record,
        is_chosen: impl Fn(&Hook) -> bool,
        report: &mut Report,
    ) -> Ran {
        let mut ran = Ran::default();
        for position in due(&record.hooks, self.event) {
            if !is_chosen(&record.hooks[position]) {
                continue;
            }
            record.hooks[position].start();
            let (entries, result) = match self.create(engine, history, record, position, report).await {
                Ok(mut entries) => {
                    let result = engine.wait(&mut entries, &self.waiting()).await;
                    report.mark(&entries);
                    (entries, result)
                }
                Err(error) => {
                    ran.was_refused = !matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Busy);
                    (Vec::new(), Err(error))
                }
            };
            let (hook, end) =
                (&mut record.hooks[position], if result.is_ok() { Phase::Succeeded } else { Phase::Failed });
            hook.finish(end);
            if !entries.is_empty() {
                ran.hooks.push(RanHook { position, end, entries });
            }
            if let Err(error) = result {
                ran.failure = Some(error.during(format!("{} hook {} failed", self.event, hook.path())));
                break;
            }
        }
        ran
    }

    fn waiting(&self) -> Waiting {
        let patient = || Waiting::new(self.timeout).stuck_after(None).max_restarts(None);
        self.rules.clone().unwrap_or_else(patient).until(Until::Finished).timeout(limit(self.timeout))
    }

    async fn create(
        &self,
        engine: &Engine,
        history: &mut History,
        record: &mut Record,
        position: usize,
        report: &mut Report,
    ) -> Result<Vec<Entry>> {
        engine.check().await?;
        let Room { new, in_place, is_foreign } =
            room::make(engine, history, &record.hooks[position], self.timeout).await?;
        if is_foreign {
            record.hooks[position].skip();
        }
        // Only a hook that is waited for lasts long enough for anyone to see it running.
        if record.hooks[position].is_awaited() {
            history.update(record).await?;
        }
        let is_applied = self.method == ApplyMethod::ServerSide && new.iter().all(|object| object.name().is_some());
        let create = if is_applied { Request::new(new).strategy(server_side()) } else { creation(new) };
        // Helm would have created these objects anew, so no hand edit of them may fail the run.
        let update = Request::new(in_place).strategy(server_side().yield_conflicts(true));
        let mut entries = Vec::new();
        for request in [create, update] {
            let written = engine.apply(request).await?;
            report.add_hooks(written.entries());
            succeeded(&written)?;
            entries.extend_from_slice(written.entries());
        }
        await_listed(engine.cluster(), &entries, |_| true).await?;
        Ok(entries)
    }

    /// Shows logs and deletes hooks as their policies say, and gives the result of the hooks themselves.
    pub(crate) async fn tidy(&self, engine: &Engine, release: &ReleaseId, record: &Record, ran: Ran) -> Result<()> {
        let (engine, mut errors) = (engine.uninterrupted(), Vec::from_iter(ran.failure));
        if ran.was_refused {
            return Error::unless_none(errors);
        }
        for RanHook { position, end, entries } in ran.hooks.iter().rev() {
            let hook = &record.hooks[*position];
            if hook.shows_logs(*end) {
                for entry in entries {
                    if let Err(error) = show_logs(engine.cluster(), engine.events(), entry).await {
                        engine.events().warn_of(&error.during(format!("cannot read the logs of {}", entry.id())));
                    }
                }
            }
            if hook.is_deleted(*end) {
                errors.extend(self.delete(&engine, release, entries).await.err());
            }
        }
        Error::unless_none(errors)
    }

    async fn delete(&self, engine: &Engine, release: &ReleaseId, entries: &[Entry]) -> Result<()> {
        // The objects as they were stored, since the server may have made up their names.
        let stored = entries.iter().filter_map(Entry::object).flat_map(Manifest::from_value).collect();
        let created: ObjectSet = entries.iter().filter(|entry| entry.may_have_created()).map(Entry::id).collect();
        let gate = delete_rules::after_hook(release.owner(), created.clone()).only_created(created);
        succeeded(&engine.apply(deletion(stored, gate, self.awaits_deletion.then_some(self.timeout))).await?)
    }
}

/// Fails for the hooks that the server finds invalid. Any other refusal may be for want of what is written first.
pub(crate) async fn dry_run(engine: &Engine, record: &Record, action: Action, preview: Preview) -> Result<()> {
    let mut objects = Manifests::default();
    for hook in around(record, action) {
        objects.append(objects_of(hook)?);
    }
    let validation = if record.method() == ApplyMethod::ServerSide { Validation::Strict } else { Validation::Warn };
    let preview = if preview == Preview::Check { preview } else { Preview::Server };
    let report = engine.apply(preview.of(creation(objects).validation(validation))).await?;
    let errors = report.entries().iter().filter_map(Entry::error);
    Error::unless_none(errors.filter(|error| error.kind() == rk_apply::ErrorKind::Invalid))
}

async fn show_logs(cluster: &Cluster, events: &Events, hook: &Entry) -> Result<()> {
    let id = hook.id();
    let cluster = cluster.in_namespace(id.namespace().unwrap_or(cluster.namespace()));
    let pods = match id.kind() {
        "Job" => cluster.collection("v1", "Pod").await?.list(&format!("job-name={}", id.name())).await?,
        "Pod" => Vec::from_iter(hook.object()),
        _ => Vec::new(),
    };
    for pod in &pods {
        for container in pod["spec"]["containers"].as_array().into_iter().flatten() {
            let [pod, container] = [&pod["metadata"], container].map(|it| it["name"].as_str().unwrap_or_default());
            let text = cluster.logs(pod, Some(container)).await?;
            events.tell(Event::HookOutput { pod, container, text: &String::from_utf8_lossy(&text) });
        }
    }
    Ok(())
}
