//! Takes the cluster from the revisions in effect to a new one. Installs, upgrades and rollbacks all come here.

use std::sync::Arc;

use rk_apply::{DryRun, Entry, Intent, Manifests, Plan, Report, Request, Step, Strategy, Until, Validation};

use crate::definitions::await_listed;
use crate::hooks::{self, Hooks};
use crate::inventory::{self, Inventory, Sparing};
use crate::objects::Owner;
use crate::run::{Run, application, server_side, succeeded};
use crate::store::History;
use crate::{Diagnostic, Error, ErrorKind, MANAGER, Record, Result, Rollout, Status, Wait, blocking, sharing};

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
    desired: Manifests,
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
            desired,
        })
    }

    /// The request for the release's objects, after some that have to exist first.
    fn request(&self, mut objects: Manifests) -> Request {
        let Rollout { force_conflicts, force_replace, validate, .. } = self.rollout;
        objects.append(self.desired.clone());
        if self.record.is_server_side() {
            let strategy = server_side().force_conflicts(force_conflicts);
            return application(objects, strategy.yield_conflicts(self.yields && !force_conflicts));
        }
        let strategy = match force_replace {
            true => Strategy::replace().field_manager(MANAGER).create_missing(true),
            false => Strategy::against(self.inventory.manifests(), MANAGER),
        };
        Request::new(objects).strategy(strategy).validation(if validate {
            Validation::Warn
        } else {
            Validation::Ignore
        })
    }

    /// Plans the writes, and fails for unknown kinds and, unless it `adopts`, for objects that are someone else's.
    /// `foundations` are objects that will exist by then. They have no steps in the plan.
    pub(crate) async fn check(&self, run: &Run, foundations: Manifests, adopts: bool) -> Result<Plan> {
        let skipped = foundations.len();
        let plan = run.plan(self.request(foundations)).await?.skip(skipped);
        let steps = plan.steps();
        Error::unless_none(steps.iter().filter_map(Step::error))?;
        let is_new = |step: &&Step| !adopts && step.intent() != Intent::Create && !self.inventory.has(run, step.id());
        Error::unless_none(steps.iter().filter(is_new).filter_map(|step| self.foreign(step)))?;
        Ok(plan)
    }

    fn foreign(&self, step: &Step) -> Option<Error> {
        let id = step.id();
        let object = format!("{} {:?} in namespace {:?}", id.kind(), id.name(), id.namespace().unwrap_or_default());
        let message = match step.live_metadata().map(|metadata| owner(&self.record).missing_marks(&metadata)) {
            Some(missing) if missing.is_empty() => return None,
            Some(missing) => format!(
                "{object} exists and cannot be imported into the current release: invalid ownership metadata; {}",
                missing.join("; ")
            ),
            None if step.intent() == Intent::Undecided => return None,
            None => format!("{object} cannot be read, so it may be someone else's"),
        };
        let said = Diagnostic::from(message).at(step.place().as_ref());
        Some(Error::new(ErrorKind::Refused, said.hint("to make it this release's, pass --take-ownership")))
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
        let deleted = self.prune(run, &entries, true, dry).await?;
        entries.extend_from_slice(deleted.entries());
        Ok(entries)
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
        let what = match self.verb {
            Verb::Install => "Release",
            Verb::Upgrade => "Upgrade",
            Verb::Rollback => "Rollback",
        };
        self.record.conclude(Status::Failed, &format!("{what} {:?} failed: {error}", self.record.name));
        let mut errors = vec![error];
        errors.extend(run.update(history, &mut self.record).await.err());
        if self.rollout.cleanup_on_fail && self.verb != Verb::Install && errors.len() == 1 {
            errors.extend(inventory::delete_created(run, &report).await.err());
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
            None => run.plan(self.request(Manifests::default())).await?,
        };
        run.check().await?;
        *report = run.execute(plan).await;
        let written = succeeded(report.clone())?;
        run.check().await?;
        self.prune(run, written.entries(), false, |request| request).await.map(drop)?;
        self.wait(run, written.entries()).await?;
        if has_hooks {
            let due = Vec::from_iter(self.record.hooks.iter().filter(|hook| hook.runs_at(after.event)));
            if !due.is_empty() {
                await_listed(run, written.entries(), |kind| due.iter().any(|hook| hook.kind() == kind)).await?;
            }
            after.fire(history, &mut self.record).await?;
        }

        run.check().await?;
        // In this order there are never two.
        let failed_base = self.base.filter(|base| history.with(Status::Failed).contains(base));
        supersede(run, history, history.with(Status::Deployed).into_iter().chain(failed_base).collect()).await?;
        let mut deployed = self.record.clone();
        deployed.conclude(Status::Deployed, &self.description);
        run.update(history, &mut deployed).await?;
        self.record = deployed;
        Ok(())
    }

    async fn prune(
        &self,
        run: &Run,
        written: &[Entry],
        is_dry: bool,
        configure: impl FnOnce(Request) -> Request,
    ) -> Result<Report> {
        let claims = sharing::gives_up_private_copy(&self.record, &self.inventory.records)?;
        succeeded(
            self.inventory.delete(run, &Sparing { written, claims, is_dry, by_manifest: false }, configure).await?,
        )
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
