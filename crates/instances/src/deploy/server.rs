//! The requests that every operation is made of.

use std::pin::pin;
use std::time::Instant;

use futures::future::{Either, select, try_join_all};
use futures::try_join;
use rk_apply::{Cluster, Entry, Interrupt, Request};
use rk_core::Diagnostic;
use serde_json::Value;

use super::report::{Event, OnEvent};
use crate::apply_set::ClusterId;
use crate::json::text;
use crate::live::Live;
use crate::problem::{Error, ErrorKind, Problem};
use crate::render::Object;

/// The API server, and the interrupt that ends requests to it.
#[derive(Clone, Debug)]
pub(super) struct Server {
    pub(super) connection: Cluster,
    pub(super) interrupt: Interrupt,
}

impl Server {
    /// Reads a namespace's StatefulSets and Pods, which is enough to list its instances.
    pub(super) async fn instances_in(&self, namespace: &str) -> Result<Live, Error> {
        let lists =
            async { try_join!(self.list(namespace, "apps/v1", "StatefulSet"), self.list(namespace, "v1", "Pod")) };
        let (stateful_sets, pods) = self.unless_interrupted(lists).await?;
        Ok(Live::new(stateful_sets).pods(pods))
    }

    /// Reads all that the guards and the preview go by. It uses no selector, since an object without rk's labels may
    /// have taken a name.
    pub(super) async fn survey(&self, namespace: &str, on_event: &mut OnEvent<'_>) -> Result<Live, Error> {
        let lists = async {
            try_join!(
                self.list(namespace, "apps/v1", "StatefulSet"),
                self.list(namespace, "v1", "Service"),
                self.list_if_allowed(namespace, "v1", "Pod"),
                self.list_if_allowed(namespace, "v1", "PersistentVolumeClaim"),
                self.list_if_allowed(namespace, "apps/v1", "ControllerRevision"),
            )
        };
        let (stateful_sets, services, pods, pvcs, revisions) = self.unless_interrupted(lists).await?;
        let mut warn = |resource: &str, consequence: &str| {
            on_event(Event::Warning(&Diagnostic::new(format!("you may not list {resource}, so {consequence}"))));
        };
        let mut live = Live::new(stateful_sets).services(services);
        match pods {
            Some(pods) => live = live.pods(pods),
            None => warn("pods", "each Pod is taken to be as its StatefulSet says"),
        }
        match pvcs {
            Some(pvcs) => live = live.claims(pvcs),
            None => warn("persistentvolumeclaims", "claims are named as their StatefulSet would name them"),
        }
        match revisions {
            Some(revisions) => live = live.revisions(revisions),
            None => warn("controllerrevisions.apps", "Pods of an unfinished rollout are taken to be outdated"),
        }
        Ok(live)
    }

    /// Reads those of `objects` that exist, apart from the kinds that a survey lists.
    pub(super) async fn namesakes(&self, namespace: &str, objects: Vec<&Object>) -> Result<Vec<Value>, Error> {
        let (connection, mut reads) = (&self.connection.in_namespace(namespace), Vec::new());
        for object in objects.into_iter().filter(|it| !matches!(it.kind(), "StatefulSet" | "Service")) {
            reads.push(async move {
                connection
                    .collection(text(&object.value()["apiVersion"]), object.kind())
                    .await?
                    .get(object.name())
                    .await
            });
        }
        Ok(self.unless_interrupted(try_join_all(reads)).await?.into_iter().flatten().collect())
    }

    /// Carries out a dry run without events, and fails with each of its errors.
    pub(super) async fn check(&self, dry_run: Request) -> Result<rk_apply::Report, Error> {
        let run = async { Ok(self.connection.execute(self.connection.plan(dry_run).await?, |_| ()).await) };
        let report = self.unless_interrupted(run).await?;
        if report.is_success() {
            return Ok(report);
        }
        let errors = report.entries().iter().filter_map(Entry::error).chain(report.errors());
        let mut problems: Vec<_> = errors.map(|error| Problem::new(error.diagnostic().clone(), None)).collect();
        problems.push(Problem::new("the check did not pass, so nothing was written", None));
        Err(Error::of(ErrorKind::CheckFailed, problems))
    }

    /// Plans and executes one cluster's request, with events.
    pub(super) async fn run(
        &self,
        cluster: &ClusterId,
        request: Request,
        on_event: &mut OnEvent<'_>,
    ) -> Result<rk_apply::Report, Error> {
        let started = Instant::now();
        let plan = self.unless_interrupted(self.connection.plan(request.interrupt(self.interrupt.clone()))).await?;
        log::info!("planned {} steps in {:.1?}", plan.steps().len(), started.elapsed());

        let report = self.connection.execute(plan, |event| on_event(Event::Objects(event))).await;
        log::info!("planned and executed in {:.1?}", started.elapsed());
        on_event(Event::Finished { cluster, report: &report, elapsed: started.elapsed() });
        Ok(report)
    }

    pub(super) async fn list(
        &self,
        namespace: &str,
        api_version: &str,
        kind: &str,
    ) -> Result<Vec<Value>, rk_apply::Error> {
        self.connection.in_namespace(namespace).collection(api_version, kind).await?.list("").await
    }

    /// A user who may write StatefulSets need not have the right to list what their controller creates.
    async fn list_if_allowed(
        &self,
        namespace: &str,
        api_version: &str,
        kind: &str,
    ) -> Result<Option<Vec<Value>>, rk_apply::Error> {
        match self.list(namespace, api_version, kind).await {
            Err(error) if error.kind() == rk_apply::ErrorKind::Forbidden => Ok(None),
            listed => listed.map(Some),
        }
    }

    /// For work that writes nothing, and so can simply be dropped.
    async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T, rk_apply::Error>>) -> Result<T, Error> {
        match select(pin!(self.interrupt.triggered()), pin!(work)).await {
            Either::Left(_) => Err(Error::new(ErrorKind::Interrupted, "interrupted before anything was written")),
            Either::Right((result, _)) => Ok(result?),
        }
    }
}
