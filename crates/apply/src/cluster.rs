use std::fmt;

use futures::FutureExt;

use crate::connect::{ConnectError, ConnectOptions};
use crate::discovery::Discovery;
use crate::transport::Connection;
use crate::{Error, Event, Plan, Report, Request, execute, plan};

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

    /// Uses a client that the program already has, with that client's own transport and retries.
    pub fn from_client(client: kube::Client) -> Self {
        Self { connection: Connection::from_client(client) }
    }

    /// The namespace of objects whose manifests name none.
    pub fn namespace(&self) -> &str {
        self.connection.namespace()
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
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("server", &self.connection.server()).finish_non_exhaustive()
    }
}
