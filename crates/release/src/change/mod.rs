//! Takes the cluster from the revisions in effect to a new one. Installs, upgrades and rollbacks all come here.

mod checks;
mod commit;

use std::sync::Arc;

use rk_apply::{Manifests, ObjectSet, Request, Strategy, Validation};

pub(crate) use self::commit::supersede;
use crate::dropping::Staying;
use crate::inventory::Inventory;
use crate::objects::Owner;
use crate::ownership::Foreign;
use crate::run::{application, server_side};
use crate::{Error, ErrorKind, MANAGER, Record, Result, Rollout, blocking};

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
        let (owner, content) = (Owner::new(&record.name, &record.namespace), Arc::clone(&record.content));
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
}
