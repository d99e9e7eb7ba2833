use std::fmt;
use std::path::Path;
use std::time::Duration;

use futures::FutureExt;

use crate::connect::{ConnectError, ConnectOptions};
use crate::discovery::Discovery;
use crate::transport::Connection;
use crate::{Entry, Error, Event, Interrupt, Plan, Report, Request, Server, Until, execute, explain, plan, wait};

/// A connection to one cluster. Clones share it.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) connection: Connection,
}

impl Cluster {
    /// Reads the configuration as kubectl does. The first request opens the connection.
    pub async fn connect(options: &ConnectOptions) -> Result<Self, ConnectError> {
        Ok(Self { connection: Connection::open(options).await? })
    }

    /// Uses a client that the program already has, with its credentials, TLS settings and time limits.
    ///
    /// rk's own rules decide what is sent again, so kube's default retries never repeat a write that may have arrived.
    pub fn from_client(client: kube::Client) -> Self {
        Self { connection: Connection::from_client(client) }
    }

    /// A `kube::Client` on this connection, for typed reads, watches and controllers.
    ///
    /// Its requests have rk's credentials, HTTP/2 and retries, and count against the same limit as those of plans.
    /// Watches and followed logs stream; `exec`, `attach` and `port-forward` are refused.
    ///
    /// # Panics
    ///
    /// Outside a Tokio runtime, where no `kube::Client` can be made.
    pub fn client(&self) -> kube::Client {
        self.connection.client()
    }

    /// The namespace of objects whose manifests name none.
    pub fn namespace(&self) -> &str {
        self.connection.namespace()
    }

    /// The same connection with another [`namespace`](Self::namespace). Manifests are free to name their own.
    #[must_use]
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { connection: self.connection.in_namespace(namespace) }
    }

    /// The folder for what may be cached about this cluster, unless caching is off.
    #[doc(hidden)]
    pub fn cache_dir(&self) -> Option<&Path> {
        self.connection.cache_dir()
    }

    /// Asks the server for its version and the kinds that it serves.
    pub async fn server(&self) -> Result<Server, Error> {
        Discovery::new(self.connection.clone()).server().await.map_err(|error| explain::about(&error.into(), ""))
    }

    /// Asks for the kinds of one API version, which is far less work for the server than [`Self::server`].
    #[doc(hidden)]
    pub async fn kinds(&self, group: &str, version: &str) -> Result<Vec<String>, Error> {
        let kinds = Discovery::new(self.connection.clone()).kinds(group, version).await;
        kinds.map_err(|error| explain::about(&error.into(), ""))
    }

    /// Reads the live objects and works out what `request` would write. It writes nothing.
    ///
    /// It fails if the request as a whole cannot work. A failure of one object is part of the plan.
    pub async fn plan(&self, request: Request) -> Result<Plan, Error> {
        let connection = self.connection.with_concurrency(request.options.concurrency);
        plan::make(Discovery::new(connection.clone()), connection, request).boxed().await
    }

    /// Carries out `plan` on the cluster that it was made for, and tells `on_event` as it goes.
    ///
    /// An object that changed since the plan was made is read and planned again. One that fails does not stop the
    /// others.
    pub async fn execute(&self, plan: Plan, mut on_event: impl FnMut(Event<'_>) + Send) -> Report {
        execute::plan(plan, &mut on_event).boxed().await
    }

    /// Waits at most `timeout` for the objects that a run left, and fails with what holds each of them back.
    #[doc(hidden)]
    pub async fn wait(
        &self,
        entries: &[Entry],
        until: Until,
        timeout: Duration,
        interrupt: &Interrupt,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        let run = self.reader().with(|options| options.interrupt = interrupt.clone());
        wait::until(&run, entries, until, timeout, &mut on_event).boxed().await
    }

    /// Waits at most `timeout` until those objects of a run are gone that it found being deleted.
    pub async fn wait_until_gone(
        &self,
        entries: &[Entry],
        timeout: Duration,
        interrupt: &Interrupt,
        mut on_event: impl FnMut(Event<'_>) + Send,
    ) -> Result<(), Error> {
        let run = self.reader().with(|options| options.interrupt = interrupt.clone());
        let leaving = entries.iter().filter(|entry| entry.is_being_deleted()).filter_map(|entry| entry.after.clone());
        wait::until_gone(&run, leaving.collect(), Some(timeout), &mut on_event).boxed().await
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("server", &self.connection.server()).finish_non_exhaustive()
    }
}
