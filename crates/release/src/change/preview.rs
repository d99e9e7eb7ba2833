//! Goes through a change without making it.

use rk_apply::{Entry, Manifests};

use super::draft::Draft;
use super::namespace::{self, Namespace};
use super::prepare::Change;
use crate::engine::Preview;
use crate::error::{ErrorKind, Result};
use crate::hooks;
use crate::record::Record;
use crate::report::Report;
use crate::task::blocking;

/// Hooks of these kinds are what admission, or the server itself, may need for the release's own objects.
const PREREQUISITES: [&str; 7] =
    ["CustomResourceDefinition", "Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "Role", "ClusterRole"];

fn both(first: Result<()>, second: Result<()>) -> Result<()> {
    match first {
        Ok(()) => second,
        Err(error) => Err(error.and_unless(second)),
    }
}

impl Change {
    /// The server's preview fails where the commit would. The client's only has the gate name what it would keep.
    pub(crate) async fn preview(&mut self, preview: Preview, report: &mut Report) -> Result<()> {
        if preview == Preview::Client {
            report.add_deletes(&self.dropped.preview(&self.engine, preview).await?);
            return Ok(());
        }
        self.engine.traced(self.dry_run(preview, report).await).await?;
        self.draft.crds.await_warnings().await;
        Ok(())
    }

    /// The pending revision as a dry run shows it.
    pub(crate) async fn into_shown_record(self) -> Result<Record> {
        let Draft { record, rendering, .. } = self.draft;
        match rendering {
            Some(rendering) => blocking(move || rendering.shown_in_dry_run(record)).await,
            None => Ok(record),
        }
    }

    async fn dry_run(&self, preview: Preview, report: &mut Report) -> Result<()> {
        let Self { engine, draft, .. } = self;
        if draft.namespace == Namespace::Missing {
            return Err(namespace::missing(&draft.release().namespace));
        }
        let updated_crds = draft.crds.preview_updates(engine, preview).await?;
        let mut result = preview.judge(updated_crds.entries(), &updated_crds, engine.events());
        // A diff goes on past what is rejected, to show the rest.
        let goes_on = |result: &Result<()>| match result {
            Ok(()) => true,
            Err(it) if matches!(it.kind(), ErrorKind::Connection | ErrorKind::Interrupted) => false,
            Err(_) => matches!(preview, Preview::Diff | Preview::Review),
        };
        if goes_on(&result) {
            result = both(result, self.dry_run_writes(preview, updated_crds.entries(), report).await);
        }
        report.add_writes(updated_crds.entries());
        if goes_on(&result) && draft.rollout.hooks && preview != Preview::Comparison {
            result = both(result, hooks::dry_run(engine, &draft.record, draft.action, preview).await);
        }
        if !goes_on(&result) {
            return result;
        }
        let deleted = self.dropped.preview(engine, preview).await?;
        report.add_deletes(&deleted);
        both(result, preview.judge(deleted.entries(), &deleted, engine.events()))
    }

    /// The objects go in one request with all that will exist before them, so that they are judged by the schemas and
    /// the admission that they will meet. Those in `previewed` have had a dry run of their own.
    async fn dry_run_writes(&self, preview: Preview, previewed: &[Entry], report: &mut Report) -> Result<()> {
        let draft = &self.draft;
        let mut prerequisites = Manifests::default();
        if draft.namespace == Namespace::ToCreate {
            prerequisites.extend([namespace::manifest(&draft.release().namespace)?]);
        }
        prerequisites.append(draft.crds.to_write());
        let first_hook = prerequisites.len();
        for hook in draft.hooks_at(draft.action.before()) {
            if PREREQUISITES.contains(&hook.kind()) {
                prerequisites.extend(hooks::objects_of(hook)?.into_iter().filter(|object| object.name().is_some()));
            }
        }
        let hooks = first_hook..prerequisites.len();

        let mut plan = self.engine.plan(preview.of(self.writes.request(prerequisites))).await?;
        self.dropped.let_services_go(&self.engine, &mut plan).await?;
        let written = self.engine.execute(plan).await;
        let mut entries = written.entries().to_vec();
        entries.drain(hooks);
        entries.retain(|entry| previewed.iter().all(|other| other.id() != entry.id()));
        report.add_writes(&entries);
        preview.judge(&entries, &written, self.engine.events())
    }
}
