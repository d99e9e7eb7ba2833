//! Decides which of a chart's CRDs are written, and writes them.

use std::collections::BTreeSet;

use rk_apply::{Approval, Cluster, Entry, Manifests, Outcome, Request};
use rk_chart::{Definition, Rendered};
use rk_core::{Remedy, hint};
use tokio::task::JoinSet;

use super::kinds::{self, NewKinds};
use super::memo::{self, Memo, State};
use super::standing::{self, Freshness, Standing, identity};
use crate::engine::{Engine, Preview, held_to, server_side, succeeded};
use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::manifest::{CRD, Piece};
use crate::options::{ApplyMethod, Definitions};
use crate::render::CRD_INSTALL;
use crate::report::Report;
use crate::served::Served;
use crate::spec::Spec;
use crate::state::Action;
use crate::task::blocking;

/// What is done about a CRD that is not in the cluster as the chart has it.
#[derive(Clone, Copy, Default, PartialEq)]
enum Policy {
    #[default]
    Ignore,
    Warn,
    /// Creates one that is missing, and warns of one that differs.
    Create,
    CreateOrUpdate,
}

/// A chart's CRDs, held against the cluster's. The default has none.
#[derive(Default)]
pub(crate) struct Crds {
    policy: Policy,
    /// A preview goes on without the CRDs if the user may not read them.
    tolerates_forbidden: bool,
    /// To be created.
    missing: Manifests,
    /// To be updated.
    outdated: Manifests,
    /// Comparisons that only warn go on beside the run.
    background: JoinSet<()>,
    memo: Option<Memo>,
    /// For each object that is not missing, its state if it matches.
    present: Vec<Option<State>>,
}

impl Crds {
    pub(crate) async fn survey(
        engine: &Engine,
        files: &[Definition],
        spec: &Spec,
        action: Action,
        method: ApplyMethod,
    ) -> Result<Self> {
        let policy = match spec.definitions {
            Definitions::Skip => Policy::Ignore,
            Definitions::Upgrade => Policy::CreateOrUpdate,
            Definitions::Install if action == Action::Install => Policy::Create,
            Definitions::Install => Policy::Warn,
        };
        let mut crds = Self {
            policy,
            tolerates_forbidden: spec.rollout.is_dry_run(),
            memo: Memo::of(engine.cluster(), files),
            ..Self::default()
        };
        crds.add(engine, parse(files.to_vec()), method).await?;
        Ok(crds)
    }

    /// Adds the objects of Helm 2's `crd-install` hooks. Helm 3 and 4 drop these, so one that this cluster cannot take
    /// must not fail an install.
    pub(crate) async fn add_hooks(&mut self, engine: &Engine, rendered: &Rendered, method: ApplyMethod) -> Result<()> {
        let mut objects = Manifests::default();
        for document in rendered.unknown_hooks() {
            if document.annotation("helm.sh/hook").map(str::trim) != Some(CRD_INSTALL) {
                continue;
            }
            let (path, served) = (document.path(), Served::of(engine.server().await?));
            match (Piece { path, text: document.text() }).parse() {
                Ok(hook) if hook.iter().all(|object| served.has(object)) => objects.append(hook),
                _ => engine.events().warn(format!("{path}: skipping a crd-install hook that this cluster cannot take")),
            }
        }
        if objects.is_empty() { Ok(()) } else { self.add(engine, async { Ok(objects) }, method).await }
    }

    async fn add(
        &mut self,
        engine: &Engine,
        objects: impl Future<Output = Result<Manifests>> + Send + 'static,
        method: ApplyMethod,
    ) -> Result<()> {
        let objects = async move { Ok(standing::distinct(objects.await?, method)) };
        match self.policy {
            Policy::Ignore => return Ok(()),
            Policy::Warn => {
                let (cluster, events) = (engine.cluster().clone(), engine.events().clone());
                self.background.spawn(warn_of_differences(cluster, events, objects, self.memo.take()));
                return Ok(());
            }
            Policy::Create | Policy::CreateOrUpdate => {}
        }
        let known: Vec<_> = self.to_write().iter().map(identity).collect();
        let objects = objects.await?.into_iter().filter(|object| !known.contains(&identity(object))).collect();
        let found = standing::of_all(engine.cluster(), objects, Freshness::Current).await;
        let found = match found {
            Err(error) if self.tolerates_forbidden && error.kind() == ErrorKind::Forbidden => {
                engine.events().warn_of(&error.during("this preview leaves out the chart's CRDs"));
                return Ok(());
            }
            found => found.map_err(|error| error.hint(hint![Remedy::SkipCrds, " leaves the CRDs alone"]))?,
        };
        let mut refusals = Vec::new();
        for (object, standing) in found {
            if !matches!(standing, Standing::Missing) {
                self.present.push(standing.state());
            }
            match standing {
                Standing::Missing => self.missing.extend([object]),
                Standing::Different(losses) if self.policy == Policy::CreateOrUpdate => {
                    if losses.is_empty() {
                        self.outdated.extend([object]);
                    } else {
                        refusals.push(standing::refusal(&object, losses));
                    }
                }
                standing => {
                    if let Some(warning) = standing.warning(&object) {
                        engine.events().warn(warning);
                    }
                }
            }
        }
        Error::unless_none(refusals)
    }

    /// Those that an earlier survey found missing, and outdated.
    pub(crate) fn surveyed(missing: Manifests, outdated: Manifests) -> Self {
        Self { missing, outdated, ..Self::default() }
    }

    pub(crate) fn missing(&self) -> &Manifests {
        &self.missing
    }

    pub(crate) fn outdated(&self) -> &Manifests {
        &self.outdated
    }

    /// Fails if writing them would do other than what was approved, and otherwise tells how many are still to change.
    pub(crate) async fn check(&self, engine: &Engine, approval: Option<&Approval>) -> Result<usize> {
        if self.missing.is_empty() && self.outdated.is_empty() {
            return Ok(0);
        }
        let plan = engine.plan(held_to(forced(self.to_write()), approval)).await?;
        Ok(engine.cluster().check(&plan).await?)
    }

    pub(crate) fn to_write(&self) -> Manifests {
        self.missing.iter().chain(&self.outdated).cloned().collect()
    }

    /// What the CRDs that are to be written add to `.Capabilities.APIVersions`.
    pub(crate) fn apis(&self) -> BTreeSet<String> {
        NewKinds::of(&self.to_write()).apis()
    }

    /// The dry run of the updates, which unlike the release's own objects take fields from other managers.
    pub(crate) async fn preview_updates(&self, engine: &Engine, preview: Preview) -> Result<rk_apply::Report> {
        if self.outdated.is_empty() {
            return Ok(rk_apply::Report::default());
        }
        engine.apply(preview.of(forced(self.outdated.clone()))).await
    }

    /// Writes the CRDs, and waits until their kinds are served.
    pub(crate) async fn write(
        &self,
        engine: &Engine,
        method: ApplyMethod,
        approval: Option<&Approval>,
        report: &mut Report,
    ) -> Result<()> {
        if self.missing.is_empty() && self.outdated.is_empty() {
            return Ok(());
        }
        let written = async {
            self.remember(&engine.create_missing(self.missing.clone(), method, report).await?);
            let updated = engine.apply(held_to(forced(self.outdated.clone()), approval)).await?;
            report.add_writes(updated.entries());
            succeeded(&updated)?;
            kinds::await_served(engine, self.to_write()).await
        };
        written.await.map_err(|error| error.during("failed to install the chart's CRDs"))
    }

    /// Waits for the warnings that are still to come.
    pub(crate) async fn await_warnings(&mut self) {
        while self.background.join_next().await.is_some() {}
    }

    fn remember(&self, created: &[Entry]) {
        let Some(memo) = &self.memo else { return };
        let is_new = |entry: &&Entry| entry.id().kind() == CRD && entry.outcome() != Outcome::Unchanged;
        let mut created = created.iter().filter(is_new).filter_map(Entry::object);
        let states = self.missing.iter().map(|_| created.next().map(|it| memo::state(&it["metadata"])));
        memo.remember(states.chain(self.present.iter().copied()));
    }
}

fn forced(crds: Manifests) -> Request {
    Request::new(crds).strategy(server_side().force_conflicts(true))
}

async fn parse(files: Vec<Definition>) -> Result<Manifests> {
    let parse = |file: Definition| blocking(move || Ok(Manifests::parse(file.path(), file.data())?));
    Ok(futures::future::try_join_all(files.into_iter().map(parse)).await?.into_iter().flatten().collect())
}

/// Helm does not look at the CRDs in an upgrade, so nothing that goes wrong here may stop one.
async fn warn_of_differences(
    cluster: Cluster,
    events: Events,
    objects: impl Future<Output = Result<Manifests>>,
    memo: Option<Memo>,
) {
    if let Some(memo) = &memo
        && memo.holds(&cluster).await
    {
        return;
    }
    let Ok(objects) = objects.await else { return };
    let Ok(found) = standing::of_all(&cluster, objects, Freshness::Cached).await else { return };
    for warning in found.iter().filter_map(|(object, standing)| standing.warning(object)) {
        events.warn(warning);
    }
    if let Some(memo) = memo {
        memo.remember(found.iter().map(|(_, standing)| standing.state()));
    }
}
