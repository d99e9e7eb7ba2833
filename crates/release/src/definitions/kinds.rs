//! The kinds that definitions bring, and the wait until the server serves them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use rk_apply::{Entry, Manifest, Manifests, Request, Step, Until};
use serde_json::Value;

use super::KIND;
use crate::run::{Run, server_side};
use crate::{Error, Result};

const POLLED_AT_ONCE: usize = 4;
const BETWEEN_LOOKS: Duration = Duration::from_millis(30);
const UNTIL_SUSPECT: Duration = Duration::from_secs(5);
const UNTIL_ESTABLISHED: Duration = Duration::from_secs(60);

/// A group and a version.
type Api = (String, String);

pub(super) struct NewKinds(BTreeMap<Api, Vec<String>>);

impl NewKinds {
    pub(super) fn of(objects: &Manifests) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for definition in objects.iter().filter(|object| object.kind() == KIND) {
            let spec = &definition.value()["spec"];
            for version in spec["versions"].as_array().into_iter().flatten().filter(|it| it["served"] == true) {
                let api = (text(&spec["group"]), text(&version["name"]));
                kinds.entry(api).or_default().push(text(&spec["names"]["kind"]));
            }
        }
        Self(kinds)
    }

    /// As `.Capabilities.APIVersions` has them.
    pub(super) fn apis(&self) -> BTreeSet<String> {
        let mut apis = BTreeSet::new();
        for ((group, version), kinds) in &self.0 {
            apis.insert(format!("{group}/{version}"));
            apis.extend(kinds.iter().map(|kind| format!("{group}/{version}/{kind}")));
        }
        apis
    }
}

/// The server is busy with the definitions, so only the short lists of their own API versions are read again and again.
/// The definitions themselves are read to say what is wrong.
pub(super) async fn await_served(run: &Run, objects: Manifests) -> Result<()> {
    if are_soon_served(run, NewKinds::of(&objects)).await? { Ok(()) } else { await_established(run, objects).await }
}

/// Gives the server a moment to list the needed kinds among those that `written` defines, which it does only some time
/// after they are established. If one stays away, the write that needs it says so.
pub(crate) async fn await_listed(run: &Run, written: &[Entry], is_needed: impl Fn(&str) -> bool) -> Result<()> {
    let definitions = written.iter().filter(|entry| entry.id().kind() == KIND).filter_map(Entry::object);
    let mut kinds = NewKinds::of(&definitions.flat_map(Manifest::from_value).collect());
    kinds.0.retain(|_, kinds| kinds.iter().any(|kind| is_needed(kind)));
    are_soon_served(run, kinds).await.map(drop)
}

async fn are_soon_served(run: &Run, kinds: NewKinds) -> Result<bool> {
    let deadline = Instant::now() + UNTIL_SUSPECT;
    let polls = kinds.0.into_iter().map(|(api, kinds)| is_served_by(run, api, kinds, deadline));
    stream::iter(polls).buffer_unordered(POLLED_AT_ONCE).try_all(std::future::ready).await
}

async fn is_served_by(run: &Run, (group, version): Api, kinds: Vec<String>, deadline: Instant) -> Result<bool> {
    loop {
        let served = run.cluster.kinds(&group, &version).await?;
        let is_served = kinds.iter().all(|kind| served.contains(kind));
        if is_served || Instant::now() > deadline {
            return Ok(is_served);
        }
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}

async fn await_established(run: &Run, objects: Manifests) -> Result<()> {
    let definitions = objects.into_iter().filter(|object| object.kind() == KIND).collect();
    let mut plan = run.plan(Request::new(definitions).strategy(server_side())).await?;
    Error::unless_none(plan.steps().iter().filter_map(Step::error))?;
    // The entries then hold what is live.
    plan.spare(|_| true);
    run.wait(run.execute(plan).await.entries(), Until::Ready, UNTIL_ESTABLISHED).await
}
