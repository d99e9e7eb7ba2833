//! What comes before any write: a look at the namespace, the guards, and a dry run.

use anyhow::{Result, bail};
use rk_apply::{Cluster, Entry, ErrorKind, Outcome, Report, Request};
use rk_instances::{Live, Preview};
use serde_json::Value;

use super::input::Input;
use super::set::Set;
use crate::diagnostic::Diagnostic;
use crate::session::Session;

/// An API version and a kind.
type Kind = (&'static str, &'static str);

pub(super) const STATEFUL_SETS: Kind = ("apps/v1", "StatefulSet");
pub(super) const PODS: Kind = ("v1", "Pod");
const SERVICES: Kind = ("v1", "Service");
const CLAIMS: Kind = ("v1", "PersistentVolumeClaim");
const REVISIONS: Kind = ("apps/v1", "ControllerRevision");

pub(super) async fn list(server: &Cluster, namespace: &str, kind: Kind) -> Result<Vec<Value>, rk_apply::Error> {
    server.in_namespace(namespace).collection(kind.0, kind.1).await?.list("").await
}

/// Reads the whole namespace, since a name may be taken by something that lacks rk's labels.
pub(super) async fn survey(session: &Session<'_>, server: &Cluster, namespace: &str) -> Result<Live> {
    let of = |kind| list(server, namespace, kind);
    // Whoever may write StatefulSets need not have the right to see what comes of them.
    let if_allowed = async |kind, name: &str, lack: &str| match of(kind).await {
        Err(error) if error.kind() == ErrorKind::Forbidden => {
            Diagnostic::warning(format!("you may not list {name}, so {lack}")).print();
            Ok(None)
        }
        listed => listed.map(Some),
    };
    let lists = async {
        Ok(tokio::try_join!(
            of(STATEFUL_SETS),
            of(SERVICES),
            if_allowed(PODS, "pods", "each Pod is taken to be as its StatefulSet says"),
            if_allowed(CLAIMS, "persistentvolumeclaims", "claims are named as their StatefulSet would name them"),
            if_allowed(REVISIONS, "controllerrevisions.apps", "Pods of an unfinished rollout are taken to be outdated"),
        )?)
    };
    let (sets, services, pods, claims, revisions) = session.unless_interrupted(lists).await?;
    let live = Live::new(sets).services(services).revisions(revisions.unwrap_or_default());
    Ok(claims.into_iter().fold(pods.into_iter().fold(live, Live::pods), Live::claims))
}

/// Carries out a dry run, of which only failures are shown.
pub(super) async fn quietly(session: &Session<'_>, server: &Cluster, dry_run: Request) -> Result<Report> {
    let run = async { Ok(server.execute(server.plan(dry_run).await?, |_| ()).await) };
    let report = session.unless_interrupted(run).await?;
    if !report.is_success() {
        let errors = report.entries().iter().filter_map(Entry::error).chain(report.errors());
        errors.for_each(|error| Diagnostic::from(error).print());
        bail!("the check did not pass, so nothing was written");
    }
    Ok(report)
}

/// What the run that `entries` rehearse does to the instances of `set`. Prints the warnings.
pub(super) fn preview(input: &Input, live: &Live, set: &Set, entries: &[Entry]) -> Result<Preview> {
    let is_stateful_set = |entry: &&Entry| (entry.id().group(), entry.id().kind()) == ("apps", "StatefulSet");
    let (removed, mut written): (Vec<_>, Vec<_>) =
        entries.iter().filter(is_stateful_set).partition(|entry| entry.outcome() == Outcome::Pruned);
    written.retain(|entry| entry.id().namespace() == Some(&set.namespace));
    let [written, removed] = [written, removed].map(|it| it.into_iter().filter_map(Entry::object).collect::<Vec<_>>());
    let preview = live.preview(&set.cluster, &written, &removed).map_err(|error| input.refusal(&error))?;
    preview.warnings().iter().for_each(|problem| input.warn(problem));
    Ok(preview)
}

pub(super) fn name_left_behind(preview: &Preview, is_dry: bool) {
    if preview.left_behind().is_empty() {
        return;
    }
    let verb = if is_dry { "would be" } else { "are" };
    Diagnostic::warning(format!("these volume claims {verb} left behind: {}", preview.left_behind().join(", ")))
        .hint("rk never deletes a claim, and an instance of the same name takes it up again")
        .print();
}
