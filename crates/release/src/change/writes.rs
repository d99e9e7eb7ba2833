//! A revision's own objects, and the request that writes them.

use std::sync::Arc;

use rk_apply::{Approval, Manifests, Plan, Request, Step, Strategy, Validation, Waiting};
use rk_core::{Remedy, hint};

use super::draft::Draft;
use super::ownership::{Foreign, Ownership};
use super::string_data;
use crate::engine::{Engine, application, held_to, server_side};
use crate::error::{Error, ErrorKind, Result};
use crate::id::ReleaseId;
use crate::inventory::Inventory;
use crate::marks::{self, MANAGER};
use crate::options::{ApplyMethod, Wait};
use crate::record::Record;
use crate::state::Action;
use crate::task::blocking;

pub(crate) struct Writes {
    objects: Manifests,
    strategy: Strategy,
    /// `None` for a server-side apply.
    validation: Option<Validation>,
    allows_unknown_kinds: bool,
    waiting: Option<Waiting>,
    pub(super) install_only: Manifests,
}

impl Writes {
    pub(super) async fn of(engine: &Engine, draft: &Draft) -> Result<Self> {
        let Draft { action, record, inventory, rollout, .. } = draft;
        let is_server_side = record.method() == ApplyMethod::ServerSide;
        if *action != Action::Install && is_server_side && rollout.force_replace {
            return Err(Error::new(ErrorKind::Input, "cannot use server-side apply and force replace together")
                .hint(hint!["pass ", Remedy::ClientSide]));
        }
        if *action != Action::Install && !is_server_side && rollout.force_conflicts {
            return Err(Error::new(ErrorKind::Input, "only server-side apply has conflicts to force")
                .hint(hint!["pass ", Remedy::ServerSide]));
        }
        if rollout.wait == Wait::Hooks && !rollout.ready_when.is_empty() {
            return Err(Error::new(ErrorKind::Input, "a rule for readiness has no use without a wait")
                .hint(hint!["pass ", Remedy::WaitUntilReady]));
        }
        let objects = marked(draft.release(), record).await?;
        let install_only = match &draft.approved {
            Some(approved) => approved.install_only.clone(),
            None => string_data::install_only(engine, inventory, record, &objects).await?,
        };
        let strategy = if is_server_side {
            server_side()
                .force_conflicts(rollout.force_conflicts)
                .yield_conflicts(draft.yields_conflicts && !rollout.force_conflicts)
                .keep_string_data(install_only.clone())
        } else if rollout.force_replace {
            Strategy::replace().field_manager(MANAGER).create_missing(true)
        } else {
            Strategy::against(inventory.objects.clone(), MANAGER).keep_string_data(install_only.clone())
        };
        // Volumes that a later revision has grown cannot shrink again.
        let strategy = match action {
            Action::Rollback if rollout.grow_volumes => strategy.keep_grown_volumes(),
            _ => strategy.grow_volumes(rollout.grow_volumes),
        };
        let validation = if rollout.validate { Validation::Warn } else { Validation::Ignore };
        let validation = (!is_server_side).then_some(validation);
        Ok(Self {
            objects,
            strategy,
            validation,
            allows_unknown_kinds: draft.allows_unknown_kinds,
            waiting: rollout.waiting(),
            install_only,
        })
    }

    /// Checks that a first install of `record` would find its kinds served and its objects free, once `crds` exist.
    pub(crate) async fn check_install(
        engine: &Engine,
        release: &ReleaseId,
        record: &Record,
        crds: Manifests,
        foreign: Foreign,
    ) -> Result<()> {
        let objects = marked(release, record).await?;
        let writes = Self {
            objects,
            strategy: server_side(),
            validation: None,
            allows_unknown_kinds: false,
            waiting: None,
            install_only: Manifests::default(),
        };
        let ownership = Ownership { release, inventory: &Inventory::default(), foreign };
        writes.checked_plan(engine, &ownership, crds, None).await.map(drop)
    }

    /// The request for the objects, after `prerequisites` that have to exist first.
    pub(super) fn request(&self, prerequisites: Manifests) -> Request {
        let objects = prerequisites.into_iter().chain(self.objects.iter().cloned()).collect();
        let request = match self.validation {
            None => application(objects, self.strategy.clone()),
            Some(validation) => Request::new(objects).strategy(self.strategy.clone()).validation(validation),
        };
        match &self.waiting {
            Some(waiting) => request.wait_for_dependencies(waiting.clone()),
            None => request,
        }
    }

    /// `prerequisites` are objects that will exist by the time of the writes. They have no steps in the plan.
    pub(super) async fn plan(
        &self,
        engine: &Engine,
        ownership: &Ownership<'_>,
        prerequisites: Manifests,
        approval: Option<&Approval>,
    ) -> Result<Plan> {
        let skipped = prerequisites.len();
        let mut request = held_to(self.request(prerequisites).guarded(), approval);
        if ownership.foreign != Foreign::Adopt {
            request = request.on_behalf_of(ownership.release.owner());
        }
        Ok(engine.plan(request).await?.skip(skipped))
    }

    /// The same, and it fails for unknown kinds and for objects that are someone else's.
    pub(super) async fn checked_plan(
        &self,
        engine: &Engine,
        ownership: &Ownership<'_>,
        prerequisites: Manifests,
        approval: Option<&Approval>,
    ) -> Result<Plan> {
        let mut plan = self.plan(engine, ownership, prerequisites, approval).await?;
        let counts =
            |error: &&rk_apply::Error| !self.allows_unknown_kinds || error.kind() != rk_apply::ErrorKind::UnknownKind;
        Error::unless_none(plan.steps().iter().filter_map(Step::error).filter(counts))?;
        ownership.check(&mut plan, engine.events())?;
        Ok(plan)
    }
}

async fn marked(release: &ReleaseId, record: &Record) -> Result<Manifests> {
    let (release, content, method) = (release.clone(), Arc::clone(&record.content), record.method());
    blocking(move || marks::marked(&content.manifest, &release, method)).await
}
