//! Runs a release's tests.

use crate::engine::Engine;
use crate::error::{Error, Result};
use crate::hooks::Hooks;
use crate::id::ReleaseId;
use crate::locks::Locks;
use crate::options::Tests;
use crate::record::{Hook, Record};
use crate::recovery;
use crate::report::Report;
use crate::state::Unleased;

/// What a release's tests gave.
#[derive(Clone, Debug)]
pub struct Tested {
    record: Record,
    logs: Vec<(String, Vec<u8>)>,
    failure: Option<Error>,
}

impl Tested {
    /// The latest revision, whose hooks tell how each test went.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// With [`Tests::logs`]: the name and the log of each Pod that ran.
    pub fn logs(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.logs.iter().map(|(pod, log)| (pod.as_str(), log.as_slice()))
    }

    /// Why a test failed. The tests after it did not run.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }
}

pub(crate) async fn run(engine: &Engine, locks: &Locks, release: &ReleaseId, tests: &Tests) -> Result<Tested> {
    let mut history = recovery::open(engine, locks, release, Unleased::RefuseIfLocked, tests.timeout).await?;
    let mut record = history.latest_record().await?;
    let is_among = |names: &[String], hook: &Hook| names.iter().any(|name| name == hook.name());
    let is_chosen =
        |hook: &Hook| !is_among(&tests.except, hook) && (tests.only.is_empty() || is_among(&tests.only, hook));
    // Helm moves the hooks that a filter leaves out to the front, which shows in its output.
    record.hooks.sort_by_key(|hook| (!is_among(&tests.except, hook), is_chosen(hook)));

    let hooks =
        Hooks { event: "test", method: record.method(), timeout: tests.timeout, rules: None, awaits_deletion: true };
    let ran = hooks.start(engine, &mut history, &mut record, is_chosen, &mut Report::default()).await;
    let mut errors = Vec::from_iter(history.update(&mut record).await.err());

    let mut logs = Vec::new();
    let pods: Vec<_> = if tests.logs { ran.objects().filter(|id| id.kind() == "Pod").collect() } else { Vec::new() };
    for pod in pods {
        match engine.cluster().in_namespace(pod.namespace().unwrap_or_default()).logs(pod.name(), None).await {
            Ok(log) => logs.push((pod.name().to_owned(), log)),
            Err(error) => errors.push(Error::from(error).during(format!("unable to get pod logs for {}", pod.name()))),
        }
    }
    let failures = hooks.tidy(engine, release, &record, ran).await.err().into_iter().chain(errors);
    Ok(Tested { record, logs, failure: Error::unless_none(failures).err() })
}
