//! Takes the cluster from the revisions in effect to a new one. Installs, upgrades and rollbacks all come here.

use std::sync::Arc;

use rk_apply::{DryRun, Entry, Manifests, ObjectSet, Plan, Report, Request, Step, Strategy, Until, Validation};

use crate::definitions::await_listed;
use crate::dropping::{self, Dropped, Staying};
use crate::hooks::{self, Hooks};
use crate::inventory::Inventory;
use crate::objects::Owner;
use crate::ownership::{self, Foreign, Ownership};
use crate::run::{Run, application, limit, server_side, succeeded};
use crate::store::History;
use crate::{Error, ErrorKind, MANAGER, Record, Result, Rollout, Status, Wait, blocking, sharing, string_data};

/// Hooks of these kinds are what admission, or the server itself, may need for the release's own objects.
const PREREQUISITES: [&str; 7] =
    ["CustomResourceDefinition", "Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    Install,
    Upgrade,
    Rollback,
}

pub(crate) struct Change {
    pub(crate) verb: Verb,
    pub(crate) record: Record,
    pub(crate) inventory: Inventory,
    pub(crate) rollout: Rollout,
    /// What the history says if it succeeds.
    pub(crate) description: String,
    /// Leaves the fields that other managers own to them.
    pub(crate) yields: bool,
    /// The revision that an upgrade starts from.
    pub(crate) base: Option<u32>,
    /// Other releases depend on its having a deployed revision.
    pub(crate) is_provider: bool,
    pub(crate) foreign: Foreign,
    /// For the rollback of a failed run: what that run created, which is all that may be deleted.
    pub(crate) undoes: Option<ObjectSet>,
    /// What it has created so far.
    pub(crate) created: ObjectSet,
    /// It has deleted objects that a rollback could only create anew, without their data.
    pub(crate) is_past_return: bool,
    desired: Manifests,
    staying: Staying,
    /// Secrets with the keys that only an install writes.
    install_only: Manifests,
}

impl Verb {
    fn events(self) -> [&'static str; 2] {
        match self {
            Self::Install => ["pre-install", "post-install"],
            Self::Upgrade => ["pre-upgrade", "post-upgrade"],
            Self::Rollback => ["pre-rollback", "post-rollback"],
        }
    }
}

impl Change {
    pub(crate) async fn new(verb: Verb, record: Record, inventory: Inventory, rollout: Rollout) -> Result<Self> {
        let refuse = |message: &str, hint: &str| Err(Error::new(ErrorKind::Input, message).hint(hint));
        if verb != Verb::Install && record.is_server_side() && rollout.force_replace {
            return refuse("cannot use server-side apply and force replace together", "pass --server-side=false");
        }
        if verb != Verb::Install && !record.is_server_side() && rollout.force_conflicts {
            return refuse("only server-side apply has conflicts to force", "pass --server-side=true");
        }
        let (owner, content) = (owner(&record), Arc::clone(&record.content));
        let is_server_side = record.is_server_side();
        let desired = blocking(move || owner.marked(&content.manifest, is_server_side)).await?;
        Ok(Self {
            verb,
            record,
            inventory,
            rollout,
            description: String::new(),
            yields: false,
            base: None,
            is_provider: false,
            foreign: Foreign::Refuse,
            undoes: None,
            created: ObjectSet::default(),
            is_past_return: false,
            desired,
            staying: Staying::default(),
            install_only: Manifests::default(),
        })
    }

    /// The request for the release's objects, after some that have to exist first.
    fn request(&self, mut objects: Manifests) -> Request {
        let Rollout { force_conflicts, force_replace, validate, .. } = self.rollout;
        objects.append(self.desired.clone());
        if self.record.is_server_side() {
            let strategy = server_side().force_conflicts(force_conflicts).keep_string_data(self.install_only.clone());
            return application(objects, strategy.yield_conflicts(self.yields && !force_conflicts));
        }
        let strategy = match force_replace {
            true => Strategy::replace().field_manager(MANAGER).create_missing(true),
            false => {
                Strategy::against(self.inventory.objects.clone(), MANAGER).keep_string_data(self.install_only.clone())
            }
        };
        Request::new(objects).strategy(strategy).validation(if validate {
            Validation::Warn
        } else {
            Validation::Ignore
        })
    }

    /// Plans the writes, and fails for unknown kinds and for objects that are someone else's. `foundations` are objects
    /// that will exist by then. They have no steps in the plan.
    pub(crate) async fn check(&mut self, run: &Run, foundations: Manifests) -> Result<Plan> {
        self.install_only = string_data::install_only(run, &self.inventory, &self.record, &self.desired).await?;
        let mut plan = self.plan(run, foundations).await?;
        Error::unless_none(plan.steps().iter().filter_map(Step::error))?;
        self.ownership(run).check(&mut plan)?;
        self.staying = Staying::of(plan.steps());
        Ok(plan)
    }

    /// The further checks of a run that is to write, or to preview doing so. It gives a plan that is current.
    pub(crate) async fn check_writes(&self, run: &Run, mut plan: Plan, foundations: Manifests) -> Result<Plan> {
        let is_automatic = self.undoes.is_some();
        if self.rollout.hooks && !is_automatic {
            hooks::refuse_taken(run, &self.record, self.verb.events()).await?;
        }
        if self.rollout.dry_run != DryRun::None {
            return Ok(plan);
        }
        if self.await_deletions(run, &plan).await? {
            plan = self.plan(run, foundations).await?;
            self.ownership(run).check(&mut plan)?;
        }
        // An automatic rollback restores what it can.
        if !is_automatic && !self.may_delete_in_a_hook() {
            Error::unless_none(plan.immutable_changes().await)?;
        }
        Ok(plan)
    }

    async fn plan(&self, run: &Run, foundations: Manifests) -> Result<Plan> {
        let skipped = foundations.len();
        let request = self.request(foundations).guarded();
        let request = if self.foreign == Foreign::Adopt { request } else { request.on_behalf_of(run.owner()) };
        Ok(run.plan(request).await?.skip(skipped))
    }

    fn ownership<'a>(&'a self, run: &'a Run) -> Ownership<'a> {
        Ownership { run, inventory: &self.inventory, foreign: self.foreign }
    }

    /// A write to an object that is being deleted would succeed, and be lost with the object.
    async fn await_deletions(&self, run: &Run, plan: &Plan) -> Result<bool> {
        for step in plan.steps().iter().filter(|step| step.is_being_deleted()) {
            run.warn(format!("{} is being deleted; waiting until it can be created anew", step.id()));
        }
        Ok(plan.await_deletions(limit(self.rollout.timeout), |event| run.forward(event)).await?)
    }

    /// Some charts get around an immutable field with a hook that deletes the object first.
    fn may_delete_in_a_hook(&self) -> bool {
        let due = || self.record.hooks.iter().filter(|hook| self.rollout.hooks && hook.runs_at(self.verb.events()[0]));
        let is_part_of_a_word = |c: char| c.is_alphanumeric() || c == '-';
        let says_delete =
            |hook: &crate::Hook| hook.manifest().split(|c| !is_part_of_a_word(c)).any(|it| it == "delete");
        due().any(crate::Hook::is_awaited) && due().any(says_delete)
    }

    /// Has the server dry-run every write. Gives the entries of the foundations, the objects, and those to be deleted.
    /// Foundations that are `settled` have had a dry run of their own.
    pub(crate) async fn rehearse(
        &self,
        run: &Run,
        foundations: Manifests,
        settled: &[Entry],
        is_for_diff: bool,
    ) -> Result<Vec<Entry>> {
        let dry = |request: Request| if is_for_diff { request.for_diff() } else { request.dry_run(DryRun::Server) };
        let (mut objects, mut hooks) = (foundations, 0..0);
        if self.rollout.hooks {
            hooks.start = objects.len();
            let is_needed =
                |hook: &&crate::Hook| hook.runs_at(self.verb.events()[0]) && PREREQUISITES.contains(&hook.kind());
            for hook in self.record.hooks.iter().filter(is_needed) {
                objects.extend(hooks::objects_of(hook)?.into_iter().filter(|object| object.name().is_some()));
            }
            hooks.end = objects.len();
        }
        let report = run.execute(run.plan(dry(self.request(objects))).await?).await;
        let mut entries = report.entries().to_vec();
        entries.drain(hooks);
        entries.retain(|entry| settled.iter().all(|other| other.id() != entry.id()));
        Error::unless_none(entries.iter().filter_map(Entry::error).chain(report.errors()))?;
        if self.rollout.hooks {
            hooks::rehearse(run, &self.record, self.verb.events()).await?;
        }
        let deleted = succeeded(self.dropped(run).await?.preview(run, dry).await?)?;
        entries.extend_from_slice(deleted.entries());
        Ok(entries)
    }

    /// Has the gate name what it would keep, from reads alone.
    pub(crate) async fn preview_deletes(&self, run: &Run) -> Result<()> {
        self.dropped(run).await?.preview(run, |request| request.dry_run(DryRun::Client)).await.map(drop)
    }

    /// Stores the pending revision.
    pub(crate) async fn begin(&mut self, run: &Run, history: &mut History) -> Result<()> {
        run.check().await?;
        if self.verb != Verb::Install {
            let surplus = history.surplus(self.rollout.history_max);
            history.delete(&self.inventory.dispensable(surplus, &self.record)).await?;
        }
        match run.create(history, &mut self.record).await {
            // Its parts could not be stored, so nothing else was written.
            Err(error) if !self.record.object["uid"].is_null() => {
                history.refresh_parts().await?;
                history.delete(&[self.record.revision]).await.and(Err(error))
            }
            result => result,
        }
    }

    /// Carries the pending revision out, and stores what became of it. `plan` is used unless hooks run first.
    pub(crate) async fn finish(&mut self, run: &Run, history: &mut History, plan: Option<Plan>) -> Result<()> {
        let mut report = Report::default();
        let Err(error) = self.advance(run, history, plan, &mut report).await else { return Ok(()) };
        let run = &run.uninterrupted();
        // Without its Lease the run may write nothing, and the next one marks the revision as failed.
        if let Err(lost) = run.check_locks().await {
            let is_the_effect = matches!(error.kind(), ErrorKind::Connection | ErrorKind::Busy);
            return Err(if is_the_effect { lost } else { lost.and(error) });
        }
        let what = match self.verb {
            Verb::Install => "Release",
            Verb::Upgrade => "Upgrade",
            Verb::Rollback => "Rollback",
        };
        self.record.conclude(Status::Failed, &format!("{what} {:?} failed: {error}", self.record.name));
        let mut errors = vec![error];
        errors.extend(run.update(history, &mut self.record).await.err());
        if self.rollout.cleanup_on_fail && self.verb != Verb::Install && errors.len() == 1 && !self.is_past_return {
            errors.extend(dropping::delete_created(run, &report).await.err());
        }
        // Helm's rollback leaves no revision deployed if it cannot write an object.
        if self.verb == Verb::Rollback && !report.is_success() && !self.is_provider && errors.len() == 1 {
            let before = history.with(Status::Deployed).into_iter().filter(|it| it + 1 == self.record.revision);
            errors.extend(supersede(run, history, before.collect()).await.err());
        }
        Error::unless_none(errors)
    }

    async fn advance(
        &mut self,
        run: &Run,
        history: &mut History,
        mut plan: Option<Plan>,
        report: &mut Report,
    ) -> Result<()> {
        let Rollout { hooks: has_hooks, timeout, wait, .. } = self.rollout;
        let is_server_side = self.record.is_server_side();
        let [before, after] = self.verb.events().map(|event| Hooks {
            run,
            event,
            is_server_side,
            timeout,
            awaits_deletion: wait != Wait::Hooks,
        });

        if has_hooks && before.fire(history, &mut self.record).await? {
            plan = None;
        }
        let plan = match plan {
            Some(plan) => plan,
            None => self.plan_again(run).await?,
        };
        let set_members = if self.foreign == Foreign::Adopt { ownership::set_members(&plan) } else { Vec::new() };
        run.check().await?;
        *report = run.execute(plan).await;
        self.created = report.entries().iter().filter(|entry| entry.may_have_created()).map(Entry::id).collect();
        let written = succeeded(report.clone())?;
        if let Some(entry) = written.entries().iter().find(|entry| entry.is_being_deleted()) {
            let message = format!("{} is being deleted", entry.id());
            return Err(Error::new(ErrorKind::Cluster, message).hint("run again, which creates it anew"));
        }
        ownership::leave_sets(run, &set_members).await?;

        run.check().await?;
        let (in_the_way, others) = self.dropped(run).await?.split(dropping::is_in_the_way);
        succeeded(in_the_way.delete(run, |request| request).await?).map(drop)?;
        self.wait(run, written.entries()).await?;
        if has_hooks {
            let due = Vec::from_iter(self.record.hooks.iter().filter(|hook| hook.runs_at(after.event)));
            if !due.is_empty() {
                await_listed(run, written.entries(), |kind| due.iter().any(|hook| hook.kind() == kind)).await?;
            }
            after.fire(history, &mut self.record).await?;
        }

        // These go last, so that a rollback after any failure before finds them with their data.
        run.check().await?;
        let deleted = others.delete(run, |request| request).await?;
        self.is_past_return = deleted.entries().iter().any(Entry::may_have_deleted);
        succeeded(deleted).map(drop)?;

        // The old revision is superseded first, so that a kill in between never leaves two revisions deployed.
        let failed_base = self.base.filter(|base| history.with(Status::Failed).contains(base));
        supersede(run, history, history.with(Status::Deployed).into_iter().chain(failed_base).collect()).await?;
        let mut deployed = self.record.clone();
        deployed.conclude(Status::Deployed, &self.description);
        run.update(history, &mut deployed).await?;
        self.record = deployed;
        Ok(())
    }

    /// After what had to be written first.
    async fn plan_again(&self, run: &Run) -> Result<Plan> {
        let mut plan = self.plan(run, Manifests::default()).await?;
        if self.await_deletions(run, &plan).await? {
            plan = self.plan(run, Manifests::default()).await?;
        }
        self.ownership(run).check_again(&mut plan)?;
        if self.undoes.is_none() && self.may_delete_in_a_hook() {
            Error::unless_none(plan.immutable_changes().await)?;
        }
        Ok(plan)
    }

    async fn dropped(&self, run: &Run) -> Result<Dropped> {
        let keeps_data = sharing::gives_up_private_copy(&self.record, &self.inventory.records)?;
        let dropped = Dropped::by(run, &self.inventory, &self.record, &self.staying).await?;
        Ok(dropped.keep_data(keeps_data).only(self.undoes.as_ref()))
    }

    async fn wait(&self, run: &Run, written: &[Entry]) -> Result<()> {
        let Rollout { wait, wait_for_jobs, timeout, .. } = self.rollout;
        let is_awaited = |entry: &&Entry| match (wait, entry.id().group(), entry.id().kind()) {
            (Wait::Hooks, ..) => false,
            (_, "apps", "Deployment") => entry.object().is_some_and(|object| object["spec"]["paused"] != true),
            (Wait::Builtin, "batch", "Job") => wait_for_jobs,
            (Wait::Builtin, group, _) => matches!(group, "" | "apps" | "apiextensions.k8s.io"),
            (Wait::Ready, ..) => true,
        };
        let awaited: Vec<_> = written.iter().filter(is_awaited).cloned().collect();
        run.wait(&awaited, if wait_for_jobs { Until::Ready } else { Until::Running }, timeout).await
    }
}

fn owner(record: &Record) -> Owner {
    Owner { name: record.name.clone(), namespace: record.namespace.clone() }
}

pub(crate) async fn supersede(run: &Run, history: &mut History, revisions: Vec<u32>) -> Result<()> {
    for revision in revisions {
        match history.record(revision).await {
            Ok(mut record) => {
                record.set_status(Status::Superseded);
                run.update(history, &mut record).await?;
            }
            Err(error) if error.kind() == ErrorKind::Corrupt => history.relabel_as_superseded(revision).await?,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
