//! The definitions in a chart's `crds/`. They belong to no release, and other releases may depend on them.

mod compare;
mod kinds;
mod memo;

use std::collections::{BTreeSet, HashSet};

use rk_apply::{DryRun, Entry, Manifest, Manifests, Outcome, Request, Server};
use rk_chart::{Definition, Document};
use tokio::task::JoinSet;

use self::kinds::NewKinds;
pub(crate) use self::kinds::await_listed;
use self::memo::{Memo, State};
use crate::objects::Piece;
use crate::run::{Run, server_side};
use crate::served::Served;
use crate::{Definitions, Diagnostic, Error, ErrorKind, Result, blocking};

const KIND: &str = "CustomResourceDefinition";

/// How a chart's definitions stand to the cluster's.
pub(crate) struct Survey {
    mode: Definitions,
    /// Otherwise it only warns.
    writes: bool,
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

enum Standing {
    Missing,
    /// Only a definition has a state.
    Same(Option<State>),
    /// With what an update would drop.
    Different(Vec<String>),
}

impl Standing {
    fn state(&self) -> Option<State> {
        if let Self::Same(state) = self { *state } else { None }
    }
}

impl Survey {
    pub(crate) async fn of_files(run: &Run, files: &[Definition], mode: Definitions, is_upgrade: bool) -> Result<Self> {
        let writes = mode == Definitions::Upgrade || !is_upgrade;
        let mut survey = Self {
            mode,
            writes,
            missing: Manifests::default(),
            outdated: Manifests::default(),
            background: JoinSet::new(),
            memo: Memo::of(run, files),
            present: Vec::new(),
        };
        survey.add(run, parse(files.to_vec())).await?;
        Ok(survey)
    }

    /// Adds the objects of the older `crd-install` hooks.
    pub(crate) async fn add_hooks(&mut self, run: &Run, objects: Manifests) -> Result<()> {
        if objects.is_empty() { Ok(()) } else { self.add(run, async { Ok(objects) }).await }
    }

    async fn add(
        &mut self,
        run: &Run,
        objects: impl Future<Output = Result<Manifests>> + Send + 'static,
    ) -> Result<()> {
        if self.mode == Definitions::Skip {
            return Ok(());
        }
        if !self.writes {
            self.background.spawn(warn_of_differences(run.clone(), objects, self.memo.take()));
            return Ok(());
        }
        let known: Vec<_> = self.to_write().iter().map(identity).collect();
        let objects = objects.await?.into_iter().filter(|object| !known.contains(&identity(object))).collect();
        let found = standings(run, objects, false)
            .await
            .map_err(|error| error.hint("--skip-crds leaves the definitions alone"))?;
        let mut refusals = Vec::new();
        for (object, standing) in found {
            if !matches!(standing, Standing::Missing) {
                self.present.push(standing.state());
            }
            match standing {
                Standing::Missing => self.missing.extend([object]),
                Standing::Different(losses) if self.mode == Definitions::Upgrade && !losses.is_empty() => {
                    refusals.push(refusal(&object, losses));
                }
                Standing::Different(_) if self.mode == Definitions::Upgrade => self.outdated.extend([object]),
                standing => remark(run, &object, &standing),
            }
        }
        Error::unless_none(refusals)
    }

    pub(crate) fn to_write(&self) -> Manifests {
        self.missing.iter().chain(&self.outdated).cloned().collect()
    }

    /// What the definitions that are to be written add to `.Capabilities.APIVersions`.
    pub(crate) fn apis(&self) -> BTreeSet<String> {
        NewKinds::of(&self.to_write()).apis()
    }

    fn updates(&self) -> Request {
        let strategy = server_side().force_conflicts(true);
        Request::new(self.outdated.clone()).strategy(strategy)
    }

    pub(crate) async fn rehearse_updates(&self, run: &Run, is_for_diff: bool) -> Result<Vec<Entry>> {
        let request = if is_for_diff { self.updates().for_diff() } else { self.updates().dry_run(DryRun::Server) };
        Ok(run.carry_out(request).await?.entries().to_vec())
    }

    /// Waits for the warnings that are still to come.
    pub(crate) async fn conclude(&mut self) {
        while self.background.join_next().await.is_some() {}
    }
}

async fn parse(files: Vec<Definition>) -> Result<Manifests> {
    let parse = |file: Definition| blocking(move || Ok(Manifests::parse(file.path(), file.data())?));
    Ok(futures::future::try_join_all(files.into_iter().map(parse)).await?.into_iter().flatten().collect())
}

/// Helm does not look at the definitions in an upgrade, so nothing that goes wrong here may stop one.
async fn warn_of_differences(run: Run, objects: impl Future<Output = Result<Manifests>>, memo: Option<Memo>) {
    if let Some(memo) = &memo
        && memo.holds(&run).await
    {
        return;
    }
    let Ok(found) = async { standings(&run, objects.await?, true).await }.await else { return };
    found.iter().for_each(|(object, standing)| remark(&run, object, standing));
    if let Some(memo) = memo {
        memo.remember(found.iter().map(|(_, standing)| standing.state()));
    }
}

/// Writes the definitions, and waits until their kinds are served.
pub(crate) async fn write(run: &Run, survey: &Survey, is_server_side: bool) -> Result<()> {
    if survey.to_write().is_empty() {
        return Ok(());
    }
    let written = async {
        let report = run.create_missing(survey.missing.clone(), is_server_side).await?;
        if let Some(memo) = &survey.memo {
            let is_new = |entry: &&Entry| entry.id().kind() == KIND && entry.outcome() != Outcome::Unchanged;
            let mut created = report.entries().iter().filter(is_new).filter_map(Entry::object);
            let states = survey.missing.iter().map(|_| created.next().map(|it| memo::state(&it["metadata"])));
            memo.remember(states.chain(survey.present.iter().copied()));
        }
        run.carry_out(survey.updates()).await.map(drop)?;
        kinds::await_served(run, survey.to_write()).await
    };
    written.await.map_err(|error| error.during("failed to install the chart's definitions"))
}

/// Helm 3 and 4 drop these hooks, so one that this cluster cannot take must not fail an install.
pub(crate) fn parse_hooks<'d>(run: &Run, server: &Server, documents: impl Iterator<Item = &'d Document>) -> Manifests {
    let mut objects = Manifests::default();
    for document in documents {
        let (path, served) = (document.path(), Served::of(server));
        match (Piece { path, text: document.text() }).parse() {
            Ok(hook) if hook.iter().all(|object| served.has(object)) => objects.append(hook),
            _ => run.warn(format!("{path}: skipping a crd-install hook that this cluster cannot take")),
        }
    }
    objects
}

fn identity(object: &Manifest) -> [String; 3] {
    [object.kind(), object.namespace().unwrap_or_default(), object.name().unwrap_or_default()].map(Into::into)
}

/// Of two definitions with one name, the first counts.
async fn standings(run: &Run, objects: Manifests, only_warns: bool) -> Result<Vec<(Manifest, Standing)>> {
    let mut seen = HashSet::new();
    let distinct: Vec<_> = objects.into_iter().filter(|object| seen.insert(identity(object))).collect();
    futures::future::try_join_all(distinct.into_iter().map(|object| standing(run, object, only_warns))).await
}

async fn standing(run: &Run, object: Manifest, only_warns: bool) -> Result<(Manifest, Standing)> {
    let kind = match run.cluster.collection(object.api_version(), object.kind()).await {
        Err(error) if error.kind() == rk_apply::ErrorKind::UnknownKind => return Ok((object, Standing::Missing)),
        kind => kind?.in_namespace(object.namespace().or(Some(run.namespace()))).lagging(only_warns),
    };
    let Some(live) = kind.get(object.name().unwrap_or_default()).await? else { return Ok((object, Standing::Missing)) };
    blocking(move || {
        let standing = match object.kind() {
            KIND if compare::is_same(object.value(), &live) => Standing::Same(Some(memo::state(&live["metadata"]))),
            KIND => Standing::Different(compare::losses(object.value(), &live)),
            _ => Standing::Same(None),
        };
        Ok((object, standing))
    })
    .await
}

fn remark(run: &Run, object: &Manifest, standing: &Standing) {
    let state = match standing {
        Standing::Same(_) => return,
        Standing::Missing => "is not in the cluster, and is left out",
        Standing::Different(_) => "differs from the cluster's, which is left as it is",
    };
    let warning = Diagnostic::from(format!("the chart's definition {} {state}", object.name().unwrap_or_default()));
    run.warn(match standing {
        Standing::Different(losses) if !losses.is_empty() => {
            warning.hint(format!("the cluster's may be newer, so --upgrade-crds would refuse: {}", losses[0]))
        }
        _ => warning.hint("pass --upgrade-crds to write it"),
    });
}

fn refusal(object: &Manifest, mut losses: Vec<String>) -> Error {
    const MOST_SHOWN: usize = 20;
    if losses.len() > MOST_SHOWN {
        let more = losses.split_off(MOST_SHOWN).len();
        losses.push(format!("and {more} more"));
    }
    let message = format!("the chart's definition {} would lose stored data", object.name().unwrap_or_default());
    Error::new(ErrorKind::Refused, Diagnostic::from(message).at(object.place(&[]).as_ref()))
        .details(losses)
        .hint("go on without --upgrade-crds; or, if that data may go, apply the definition yourself")
}
