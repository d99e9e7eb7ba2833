//! What the steps of one run are carried out with.

use std::sync::Arc;

use rk_client::api::Api;

use super::arrivals::Arrivals;
use super::outcome::succeeded;
use super::writer::{Writer, Written};
use crate::decide::Decision;
use crate::planner::Planner;
use crate::request::Settings;
use crate::strategy::Verb;
use crate::target::Found;
use crate::{Diagnostic, Entry, Interrupt};

/// Carries out steps in one way: for real, or as a dry run.
#[derive(Clone)]
pub(super) struct Executor {
    /// For the writes. The planner reads through its own.
    pub(super) api: Api,
    pub(super) planner: Planner,
    pub(super) writer: Arc<dyn Writer>,
    pub(super) arrivals: Arc<Arrivals>,
    pub(super) settings: Arc<Settings>,
    pub(super) interrupt: Interrupt,
}

impl Executor {
    pub(super) fn deletes(&self) -> bool {
        self.planner.policy.strategy.verb == Verb::Delete
    }

    pub(super) fn succeeded(&self, decision: &Decision, before: &Found, written: Written) -> Entry {
        let policy = &self.planner.policy;
        let is_apply = matches!(policy.strategy.verb, Verb::ClientSide | Verb::ThreeWay | Verb::ServerSide);
        let mut entry = succeeded(policy, decision, before, written);
        // The caller of a guarded run waits for such an object to go, and writes it again.
        if is_apply && !self.settings.guarded && entry.is_being_deleted() {
            let warning = format!("Detected changes to resource {} which is currently being deleted.", entry.id.name());
            entry.warnings.push(Diagnostic::new(warning));
        }
        entry
    }
}
