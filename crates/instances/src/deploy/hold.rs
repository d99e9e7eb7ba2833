//! Keeps an undo from replacing a Pod of every template at once.
//!
//! An undo restores all StatefulSets together. So each that will roll is first given a partition that no Pod reaches. The
//! run's own write lifts it, an undo brings it back, and then the StatefulSets are let go one after another.

use std::time::Duration;

use rk_apply::{Collection, Interrupt, Until};
use rk_core::Diagnostic;
use serde_json::{Value, json};

use super::report::{Event, OnEvent};
use super::server::Server;
use crate::labels;

const BEYOND_ALL: i32 = i32::MAX;
const PARTITION: &str = "/spec/updateStrategy/rollingUpdate/partition";

pub(super) struct Hold {
    sets: Collection,
    /// In the order of the rollout, each with the partition that it had.
    held: Vec<(String, Value)>,
}

impl Hold {
    pub(super) async fn new(server: &Server, namespace: &str) -> Result<Self, rk_apply::Error> {
        let sets = server.connection.in_namespace(namespace).collection("apps/v1", "StatefulSet").await?;
        Ok(Self { sets, held: Vec::new() })
    }

    pub(super) async fn take(&mut self, names: &[String]) -> Result<(), rk_apply::Error> {
        for name in names {
            // One without a partition replaces no Pod by itself.
            if let Some(set) = self.sets.get(name).await?
                && let Some(partition) = set.pointer(PARTITION)
            {
                self.held.push((name.clone(), partition.clone()));
                self.set_partition(name, &set, &BEYOND_ALL.into()).await?;
            }
        }
        Ok(())
    }

    /// Lets go of what is held after a failure: at once if it was never written, and otherwise from the last step back.
    pub(super) async fn release(
        self,
        server: &Server,
        report: &rk_apply::Report,
        timeout: Duration,
        on_event: &mut OnEvent<'_>,
    ) {
        let was_undone = |name: &str| {
            report.undone().iter().any(|it| it.id().group_kind() == ("apps", "StatefulSet") && it.id().name() == name)
        };
        let mut queue: Vec<_> = self.held.iter().rev().collect();
        queue.sort_by_key(|(name, _)| was_undone(name));
        // An interrupt may be what the undo answers, and must not end it.
        let (never, mut previous) = (Interrupt::new(), None);
        for (position, (name, partition)) in queue.iter().enumerate() {
            let step = async {
                if let Some(id) = previous.take() {
                    let tell = |event: rk_apply::Event<'_>| on_event(Event::Objects(event));
                    server.connection.wait_for(&[id], Until::Ready, timeout, &never, tell).await?;
                }
                match self.sets.get(name).await? {
                    Some(set) if set.pointer(PARTITION) == Some(&BEYOND_ALL.into()) => {
                        self.set_partition(name, &set, partition).await
                    }
                    _ => Ok(()),
                }
            };
            if let Err(error) = step.await {
                let rest: Vec<_> = queue[position..].iter().map(|(name, _)| name.as_str()).collect();
                let said = Diagnostic::new(format!("these StatefulSets keep their Pods for now: {}", rest.join(", ")));
                let said = said.with_details([error.diagnostic().clone()]);
                return on_event(Event::Warning(&said.with_hint("apply the earlier input to finish the rollback")));
            }
            previous = was_undone(name).then(|| self.sets.id(name));
        }
    }

    /// The field goes back to its owner, with whom a server-side apply would otherwise conflict.
    async fn set_partition(&self, name: &str, set: &Value, partition: &Value) -> Result<(), rk_apply::Error> {
        let change = json!({"spec": {"updateStrategy": {"rollingUpdate": {"partition": partition}}}});
        self.sets.merge(name, &change, labels::MANAGER).await?;
        let owners = json!({"metadata": {"managedFields": set["metadata"]["managedFields"]}});
        self.sets.merge(name, &owners, labels::MANAGER).await.map(drop)
    }
}
