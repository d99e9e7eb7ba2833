//! The loop that drives observing and deciding, for a whole request or for one object whose plan went stale.

mod growth;
mod order;
mod prune;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use rk_client::api::Fault;

use crate::decide::{self, Decision};
use crate::incoming::Incoming;
use crate::observe::{self, Observer};
use crate::plan::{Contents, Open, leaving_services};
use crate::policy::{ChosenNamespace, Policy};
use crate::prune::Set;
use crate::strategy::{Verb, Volumes};
use crate::target::{Found, Target};
use crate::{
    Cluster, Diagnostic, Error, Manifest, Manifests, ObjectId, Plan, Request, Step, explain, json, tasks, volumes,
};

/// Deciding takes time, so the objects of one kind are spread over the cores in shares of this size.
const OBJECTS_PER_TASK: usize = 32;

impl Cluster {
    /// Reads the live objects and works out what `request` would write. It writes nothing.
    ///
    /// It fails if the request as a whole cannot work. A failure of one object is part of the plan.
    pub async fn plan(&self, request: Request) -> Result<Plan, Error> {
        let Some(approval) = request.approval.clone() else { return plan(self, request).boxed().await };
        // The wrong cluster explains any failure of the plan, so its error comes first.
        let (identity, plan) = futures::join!(self.confirm_identity(&approval), plan(self, request).boxed());
        identity.and(plan)
    }
}

async fn plan(cluster: &Cluster, mut request: Request) -> Result<Plan, Error> {
    request.check()?;
    // `Incoming` comes first, since `pack` leaves the manifests that it holds, such as CRDs, as trees.
    let incoming = Arc::new(Incoming::of(&request.manifests));
    // Manifests from Lists and from other programs are still trees, which take eight times the room.
    request.manifests.pack();
    let settings = request.settings();
    let namespace = request.namespace.clone().unwrap_or_else(|| ChosenNamespace::of(&cluster.connection));

    let observer = Observer::new(&cluster.connection, &settings, Arc::clone(&incoming));

    let set = match &request.prune {
        Some(prune) => Some(observer.set(&prune.scope, &namespace).await?),
        None => None,
    };
    let located = locate_all(&observer, &request.manifests, &namespace).await;
    let ids = located.iter().map(|located| located.as_ref().map_or_else(|step| step.id(), |target| &target.id));
    let exempt = ids.filter(|id| request.prune.as_ref().is_some_and(|prune| prune.spares(id))).collect();
    let set_id = set.as_ref().and_then(Set::parent).map(|parent| Arc::clone(&parent.set_id));
    let planner = Planner { observer, policy: Arc::new(request.policy(namespace, set_id, exempt)) };

    let mut steps = planner.steps(located).await;
    if let Some(error) = steps.iter().filter_map(Step::error).find(|error| error.is_fatal()) {
        return Err(error.clone());
    }
    if settings.waiting.is_some() {
        order::check_rules(&steps)?;
    }
    planner.await_backends(&mut steps, &settings);
    let mut warnings = Vec::new();
    let prerequisites = planner.prerequisites(&steps, &mut warnings).await?;
    let pruning = match set.zip(request.prune) {
        Some((set, prune)) => Some(planner.pruning(set, prune, &steps).await),
        None => None,
    };
    warnings.extend(planner.observer.api.take_warnings().into_iter().map(Diagnostic::from_server));
    let leaving = pruning.as_ref().map(|pruning| leaving_services(&pruning.steps)).unwrap_or_default();
    let mut contents = Contents {
        cluster: cluster.connection.identity().into(),
        steps,
        pruning,
        prerequisites,
        warnings,
        policy: planner.policy,
        settings: Arc::new(settings),
        incoming,
    };
    contents.let_services_go(leaving);
    if contents.policy.strategy.recreate {
        Arc::make_mut(&mut contents.policy).owned = Arc::new(contents.steps.iter().flat_map(owners_of).collect());
    }
    Ok(Plan { contents, interrupt: request.interrupt })
}

fn owners_of(step: &Step) -> Vec<(String, ObjectId)> {
    let metadata = step.live_metadata().unwrap_or_default();
    let owners = json::items(&metadata, &["ownerReferences"]).iter();
    owners.map(|owner| (json::text(owner, &["uid"]).to_owned(), step.id().clone())).collect()
}

/// Each manifest's target, or else its failed step.
async fn locate_all(
    observer: &Observer,
    manifests: &Manifests,
    namespace: &ChosenNamespace,
) -> Vec<Result<Target, Box<Step>>> {
    // Kinds that must be discovered are asked for side by side; the answers are kept.
    let kinds: HashMap<_, _> = manifests.iter().map(|it| ((it.api_version(), it.kind()), it)).collect();
    join_all(kinds.into_values().map(|manifest| observer.locate(manifest, namespace))).await;

    let mut located = Vec::with_capacity(manifests.len());
    for manifest in manifests {
        let failed = |error| Step::open(&observe::id_as_written(manifest, namespace), manifest, Open::Failed(error));
        located.push(observer.locate(manifest, namespace).await.map_err(|error| Box::new(failed(error))));
    }
    located
}

/// The positions of the manifests whose object has a later one too. A review shows only the last, and a
/// Namespace that was recreated twice would lose what was created in between.
fn overruled(located: &[Result<Target, Box<Step>>]) -> HashSet<usize> {
    let mut seen = HashSet::new();
    let named = |position: &usize| located[*position].as_ref().ok().filter(|target| !target.id.name().is_empty());
    (0..located.len()).rev().filter(|it| named(it).is_some_and(|it| !seen.insert(it.id.without_version()))).collect()
}

#[derive(Clone)]
pub(crate) struct Planner {
    pub(crate) observer: Observer,
    pub(crate) policy: Arc<Policy>,
}

impl Planner {
    async fn steps(&self, located: Vec<Result<Target, Box<Step>>>) -> Vec<Step> {
        let (mut steps, mut targets, mut seen) = (Vec::with_capacity(located.len()), Vec::new(), HashSet::new());
        let writes_once = self.policy.approval.is_some() || self.policy.strategy.recreates_all();
        let overruled = if writes_once { overruled(&located) } else { HashSet::new() };
        for (position, located) in located.into_iter().enumerate() {
            match located {
                Ok(earlier) if overruled.contains(&position) => {
                    steps.push((position, Step::open(&earlier.id, &earlier.manifest, Open::Spared)));
                }
                Err(failed) => steps.push((position, *failed)),
                Ok(target) if target.id.name().is_empty() || seen.insert(target.id.without_version()) => {
                    targets.push((position, self.policy.enrol(target)));
                }
                Ok(again) => {
                    let later = Open::Later { may_recreate: self.policy.strategy.recreate };
                    steps.push((position, Step::open(&again.id, &again.manifest, later)));
                }
            }
        }
        let (positions, groups): (Vec<_>, Vec<_>) = observe::grouped(targets).into_iter().unzip();
        let decided = tasks::all(groups.into_iter().map(|targets| self.clone().decide_group(targets))).await;
        steps.extend(positions.into_iter().flatten().zip(decided.into_iter().flatten()));
        steps.sort_by_cached_key(|(position, _)| *position);
        steps.into_iter().map(|(_, step)| step).collect()
    }

    /// Decides objects of one kind and namespace.
    async fn decide_group(self, targets: Vec<Target>) -> Vec<Step> {
        let found = match self.policy.needs_live() {
            true => self.observer.read_many(&targets).await,
            false => vec![Ok(Found::Unread); targets.len()],
        };
        let mut pairs = targets.into_iter().zip(found).peekable();
        let mut jobs = Vec::new();
        while pairs.peek().is_some() {
            let (planner, share) = (self.clone(), pairs.by_ref().take(OBJECTS_PER_TASK).collect::<Vec<_>>());
            jobs.push(async move {
                let mut steps = Vec::with_capacity(share.len());
                for (target, read) in share {
                    let decided = async { planner.decide(&target, &planner.found(&target, read).await?).await }.await;
                    let failed = |error| Step::open(&target.id, &target.manifest, Open::Failed(error));
                    steps.push(decided.map_or_else(failed, Step::decided));
                }
                steps
            });
        }
        tasks::all(jobs).await.into_iter().flatten().collect()
    }

    /// Gets around a read that was forbidden, or of a version that is not served yet, where the policy asks for that.
    async fn found(&self, target: &Target, read: Result<Found, Fault>) -> Result<Found, Error> {
        let strategy = &self.policy.strategy;
        // A real run finds out from its create, but a preview would call the object new.
        let must_know = self.policy.for_diff || self.policy.approval.is_some();
        let read = match read {
            Ok(Found::Absent) if must_know && self.observer.incoming.defines(&target.id) => {
                self.observer.read_at_another_version(target).boxed().await
            }
            read => read,
        };
        match read {
            Ok(found) => Ok(found),
            Err(fault) if fault.code() != Some(403) || !self.policy.may_write_unread() => {
                Err(explain::at_manifest(&fault, &target.id, &target.manifest))
            }
            // The corrections to a server-side apply need the live object.
            Err(_) if strategy.verb == Verb::ServerSide && strategy.subresource.is_none() => {
                let read = self.observer.read_by_patch(target, &strategy.manager).boxed().await;
                read.map_err(|fault| explain::at_manifest(&fault, &target.id, &target.manifest))
            }
            Err(_) => Ok(Found::Unread),
        }
    }

    pub(crate) async fn decide(&self, target: &Target, found: &Found) -> Result<Decision, Error> {
        if volumes::is_stateful_set(&target.id) {
            match self.policy.strategy.volumes {
                Volumes::Fixed => self.refuse_if_half_grown(target, found).boxed().await?,
                _ => return self.decide_with_volumes(target, found).boxed().await,
            }
        }
        self.decide_as_is(target, found).await
    }

    async fn decide_as_is(&self, target: &Target, found: &Found) -> Result<Decision, Error> {
        self.observer.informed(|snapshot| decide::decide(&self.policy, snapshot, target, found)).await
    }

    /// Reads one object afresh. The write that follows brings the same warnings as this read, so these are dropped.
    pub(crate) async fn observe(&self, manifest: &Manifest) -> Result<(Target, Found), Error> {
        let observer = self.observer.apart();
        let target = self.policy.enrol(observer.locate(manifest, &self.policy.namespace).await?);
        let read = if self.policy.needs_live() { observer.read_one(&target).await } else { Ok(Found::Unread) };
        let found = self.found(&target, read).await?;
        decide::refuse_if_taken(&self.policy, &target, &found)?;
        Ok((target, found))
    }

    /// Plans one object by itself, from a fresh read.
    pub(crate) async fn replan(&self, manifest: &Manifest) -> Result<Decision, Error> {
        let (target, found) = self.observe(manifest).await?;
        self.decide(&target, &found).await
    }
}
