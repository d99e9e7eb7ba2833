//! All that can be found out about a change before its first write.

use rk_apply::{DryRun, Entry, Manifests, Plan, Request, Step};

use super::Change;
use crate::dropping::Staying;
use crate::ownership::{Foreign, Ownership};
use crate::run::{Run, succeeded};
use crate::{Error, Result, hooks, string_data};

/// Hooks of these kinds are what admission, or the server itself, may need for the release's own objects.
const PREREQUISITES: [&str; 7] =
    ["CustomResourceDefinition", "Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"];

impl Change {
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

    /// The further checks of a run that is to write, or to preview doing so.
    pub(crate) async fn check_writes(&self, run: &Run, plan: &Plan) -> Result<()> {
        let is_automatic = self.undoes.is_some();
        if self.rollout.hooks && !is_automatic {
            hooks::refuse_taken(run, &self.record, self.verb.events()).await?;
        }
        // An automatic rollback restores what it can.
        if self.rollout.dry_run == DryRun::None && !is_automatic && !self.may_delete_in_a_hook() {
            Error::unless_none(run.cluster.immutable_changes(plan).await)?;
        }
        Ok(())
    }

    pub(super) async fn plan(&self, run: &Run, foundations: Manifests) -> Result<Plan> {
        let skipped = foundations.len();
        let request = self.request(foundations).guarded();
        let request = if self.foreign == Foreign::Adopt { request } else { request.on_behalf_of(run.owner()) };
        Ok(run.plan(request).await?.skip(skipped))
    }

    pub(super) fn ownership<'a>(&'a self, run: &'a Run) -> Ownership<'a> {
        Ownership { run, inventory: &self.inventory, foreign: self.foreign }
    }

    /// Some charts get around an immutable field with a hook that deletes the object first.
    pub(super) fn may_delete_in_a_hook(&self) -> bool {
        let due = || self.record.hooks.iter().filter(|hook| self.rollout.hooks && hook.runs_at(self.verb.events()[0]));
        let is_part_of_a_word = |c: char| c.is_alphanumeric() || c == '-';
        let says_delete = |hook: &crate::Hook| {
            hook.manifest()
                .split(|c| !is_part_of_a_word(c))
                .any(|it| ["delete", "replace"].contains(&it.to_lowercase().as_str()))
        };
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
}
