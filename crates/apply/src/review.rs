//! A request that is looked at now, and carried out later.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::approval::Expected;
use crate::policy::ChosenNamespace;
use crate::prune::Scope;
use crate::request::Settings;
use crate::strategy::Verb;
use crate::summary::Summary;
use crate::{
    Approval, Cluster, DryRun, Entry, Error, ErrorKind, Event, Manifest, Owner, Prune, Report, Request, Strategy,
    Waiting, drift,
};

/// What the server's dry run made of a request. [`Cluster::review`] gives it.
#[derive(Debug)]
pub struct Review {
    report: Report,
    summary: Summary,
    reviewed: Result<Reviewed, Error>,
}

/// A request with the changes that its review showed. It serialises with all that it needs, **the values of Secrets
/// included**.
///
/// ```no_run
/// # async fn later(cluster: rk_apply::Cluster, request: rk_apply::Request) -> Result<(), rk_apply::Error> {
/// let review = cluster.review(request, |_| ()).await?;
/// println!("{} objects change", review.summary().objects.len());
/// let reviewed = review.into_reviewed()?;
///
/// let plan = cluster.plan(reviewed.into_request()).await?;
/// cluster.execute(plan, |_| ()).await.into_result()?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Serialize, Deserialize)]
pub struct Reviewed {
    manifests: Vec<Manifest>,
    namespace: ChosenNamespace,
    strategy: Strategy,
    settings: Settings,
    prune: Option<Scope>,
    owner: Option<Owner>,
    approval: Approval,
}

impl Cluster {
    /// Has the server dry-run a client-side or server-side apply, and notes what it would change. It writes nothing.
    ///
    /// It fails if the request as a whole cannot work. A rejected object is part of the review.
    pub async fn review(&self, mut request: Request, on_event: impl FnMut(Event<'_>) + Send) -> Result<Review, Error> {
        let is_apply = matches!(request.strategy.verb, Verb::ClientSide | Verb::ServerSide);
        if !is_apply
            || request.settings.dry_run != DryRun::None
            || request.prune.as_ref().is_some_and(|it| !it.is_plain())
        {
            let message = "a review needs a client-side or server-side apply, without a dry run and without exceptions to its prune";
            return Err(Error::new(ErrorKind::Input, message));
        }
        // Pack the manifests before the request is cloned, since shared ones cannot be packed.
        request.manifests.pack();
        let (plan, cluster) = futures::try_join!(self.plan(request.clone().for_review()), self.identity())?;
        let report = self.execute(plan, on_event).await;
        let summary = Summary::of(report.entries(), report.kept(), &request.strategy.manager);
        let Request { manifests, namespace, strategy, settings, prune, owner, .. } = request;
        let reviewed = report.failure().map_or_else(|| expectations(report.entries()), Err).map(|objects| Reviewed {
            manifests: manifests.into_iter().collect(),
            namespace: namespace.unwrap_or_else(|| ChosenNamespace::of(&self.connection)),
            strategy,
            settings,
            prune: prune.map(|prune| prune.scope),
            owner,
            approval: Approval::new(cluster, objects),
        });
        Ok(Review { report, summary, reviewed })
    }

    /// For a caller whose change takes several requests: the approval of all their `entries`, which must be those of
    /// dry runs [for review](Request::for_review).
    pub async fn approve(&self, entries: &[Entry]) -> Result<Approval, Error> {
        Ok(Approval::new(self.identity().await?, expectations(entries)?))
    }
}

fn expectations(entries: &[Entry]) -> Result<Arc<[Arc<Expected>]>, Error> {
    let of = |entry: &Entry| match (&entry.error, &entry.expected) {
        (Some(error), _) => Err(error.clone()),
        (None, Some(expected)) => Ok(Arc::clone(expected)),
        (None, None) if !entry.wrote() => Ok(Arc::new(drift::unchanged(entry))),
        (None, None) => Err(Error::new(ErrorKind::Input, format!("{} was not dry-run for a review", entry.id))),
    };
    entries.iter().map(of).collect()
}

impl Review {
    /// The dry run's entries, with their errors and warnings.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The changes, for a person to read.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Fails with the first error, unless the server would take every object.
    pub fn into_reviewed(self) -> Result<Reviewed, Error> {
        self.reviewed
    }
}

impl Reviewed {
    /// The request, [approved](Request::approved) as it was reviewed, and in the namespace that it had then.
    pub fn into_request(self) -> Request {
        let Self { manifests, namespace, strategy, settings, prune, owner, approval } = self;
        let mut request = Request::new(manifests.into_iter().collect()).strategy(strategy).approved(approval);
        (request.settings, request.namespace) = (settings, Some(namespace));
        (request.prune, request.owner) = (prune.map(Prune::of), owner);
        request
    }

    /// Has the run wait until every object is ready, if it does not already. A wait that it has keeps its rules.
    #[must_use]
    pub fn wait_until_ready(mut self, timeout: Option<Duration>) -> Self {
        let mut waiting = self.settings.waiting.unwrap_or_else(|| Waiting::new(Waiting::TIMEOUT));
        if let Some(timeout) = timeout {
            waiting = waiting.timeout(timeout);
        }
        self.settings.waiting = Some(waiting);
        self.settings.skips_last_wait = false;
        self
    }

    /// The namespace of objects whose manifests name none.
    pub fn namespace(&self) -> &str {
        &self.namespace.name
    }

    /// Whether it is a server-side apply.
    pub fn is_server_side(&self) -> bool {
        self.strategy.verb == Verb::ServerSide
    }

    /// Whether a Secret's values are in it.
    pub fn holds_a_secret(&self) -> bool {
        !self.strategy.kept_string_data.is_empty() || self.manifests.iter().any(Manifest::is_secret)
    }
}

impl fmt::Debug for Reviewed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reviewed").field("manifests", &self.manifests).finish_non_exhaustive()
    }
}
