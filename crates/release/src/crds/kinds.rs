//! The kinds that CRDs bring, and the wait until the server serves them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use futures::{StreamExt, TryStreamExt, stream};
use rk_apply::{Cluster, Entry, Manifest, Manifests, Request, Step, Waiting};
use serde_json::Value;

use crate::engine::{Engine, server_side};
use crate::error::{Error, Result};
use crate::manifest::CRD;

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
        for crd in objects.iter().filter(|object| object.kind() == CRD) {
            let spec = &crd.value()["spec"];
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

/// The server is busy with the CRDs, so only the short lists of their own API versions are read again and again.
/// The CRDs themselves are read to say what is wrong.
pub(super) async fn await_served(engine: &Engine, objects: Manifests) -> Result<()> {
    if are_soon_served(engine.cluster(), NewKinds::of(&objects)).await? {
        Ok(())
    } else {
        await_established(engine, objects).await
    }
}

/// Gives the server a moment to list the needed kinds among those that `written` defines, which it does only some time
/// after they are established. If one stays away, the write that needs it says so.
pub(crate) async fn await_listed(cluster: &Cluster, written: &[Entry], is_needed: impl Fn(&str) -> bool) -> Result<()> {
    let crds = written.iter().filter(|entry| entry.id().kind() == CRD).filter_map(Entry::object);
    let mut kinds = NewKinds::of(&crds.flat_map(Manifest::from_value).collect());
    kinds.0.retain(|_, kinds| kinds.iter().any(|kind| is_needed(kind)));
    are_soon_served(cluster, kinds).await.map(drop)
}

async fn are_soon_served(cluster: &Cluster, kinds: NewKinds) -> Result<bool> {
    let deadline = Instant::now() + UNTIL_SUSPECT;
    let polls = kinds.0.into_iter().map(|(api, kinds)| is_served_by(cluster, api, kinds, deadline));
    stream::iter(polls).buffer_unordered(POLLED_AT_ONCE).try_all(std::future::ready).await
}

async fn is_served_by(cluster: &Cluster, (group, version): Api, kinds: Vec<String>, deadline: Instant) -> Result<bool> {
    loop {
        let served = cluster.kinds(&group, &version).await?;
        let is_served = kinds.iter().all(|kind| served.contains(kind));
        if is_served || Instant::now() > deadline {
            return Ok(is_served);
        }
        tokio::time::sleep(BETWEEN_LOOKS).await;
    }
}

async fn await_established(engine: &Engine, objects: Manifests) -> Result<()> {
    let crds = objects.into_iter().filter(|object| object.kind() == CRD).collect();
    let mut plan = engine.plan(Request::new(crds).strategy(server_side())).await?;
    Error::unless_none(plan.steps().iter().filter_map(Step::error))?;
    // The entries then hold what is live.
    plan.spare(|_| true);
    engine.wait(&mut engine.execute(plan).await.entries().to_vec(), &Waiting::new(UNTIL_ESTABLISHED)).await
}
