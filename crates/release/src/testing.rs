use crate::hooks::Hooks;
use crate::recovery::{self, Unleased};
use crate::run::Run;
use crate::{Error, Hook, Record, Releases, Result, Tests};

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

impl Releases {
    /// Runs the tests of a release's latest revision, and records their results in it.
    pub async fn test(&self, name: &str, tests: &Tests) -> Result<Tested> {
        let run = Run::new(self, name, "test")?;
        run.finish(test(&run, tests).await).await
    }
}

async fn test(run: &Run, tests: &Tests) -> Result<Tested> {
    let (mut history, _) = recovery::open(run, Unleased::RefuseIfLocked, tests.timeout).await?;
    let mut record = history.record(history.latest().ok_or_else(|| run.not_found())?.revision).await?;
    let is_among = |names: &[String], hook: &Hook| names.iter().any(|name| name == hook.name());
    let is_chosen =
        |hook: &Hook| !is_among(&tests.except, hook) && (tests.only.is_empty() || is_among(&tests.only, hook));
    // Helm moves the hooks that a filter leaves out to the front, which shows in its output.
    record.hooks.sort_by_key(|hook| (!is_among(&tests.except, hook), is_chosen(hook)));

    let is_server_side = record.is_server_side();
    let hooks = Hooks { run, event: "test", is_server_side, timeout: tests.timeout, awaits_deletion: true };
    let ran = hooks.start(&mut history, &mut record, is_chosen).await;
    let mut errors = Vec::from_iter(run.update(&mut history, &mut record).await.err());

    let mut logs = Vec::new();
    let entries = ran.hooks.iter().flat_map(|(_, _, entries)| entries);
    let pods: Vec<_> = entries.map(|entry| entry.id()).filter(|id| tests.logs && id.kind() == "Pod").collect();
    for pod in pods {
        match run.cluster.in_namespace(pod.namespace().unwrap_or_default()).logs(pod.name(), None).await {
            Ok(log) => logs.push((pod.name().to_owned(), log)),
            Err(error) => errors.push(Error::from(error).during(format!("unable to get pod logs for {}", pod.name()))),
        }
    }
    let failure = hooks.tidy(&record, ran).await.err().into_iter().chain(errors);
    let failure = run.finish(Error::unless_none(failure)).await.err();
    Ok(Tested { record, logs, failure })
}
