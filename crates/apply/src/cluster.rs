use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rk_client::connect::{ConnectError, ConnectOptions};
use rk_client::discovery::Discovery;
use rk_client::transport::Connection;
use tokio::sync::OnceCell;

use crate::approval::ClusterId;
use crate::{Error, Server, explain};

/// A connection to one cluster. Clones share it.
#[derive(Clone)]
pub struct Cluster {
    pub(crate) connection: Connection,
    /// Read when an approval first needs it.
    pub(crate) identity: Arc<OnceCell<ClusterId>>,
}

impl Cluster {
    /// Reads the configuration as kubectl does. The first request opens the connection.
    pub async fn connect(options: &ConnectOptions) -> Result<Self, ConnectError> {
        Ok(Self { connection: Connection::open(options).await?, identity: Arc::default() })
    }

    /// Uses a client that the program already has, with its credentials, TLS settings and time limits.
    ///
    /// rk's own rules decide what is sent again, so kube's default retries never repeat a write that may have arrived.
    pub fn from_client(client: kube::Client) -> Self {
        Self { connection: Connection::from_client(client), identity: Arc::default() }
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
        Self { connection: self.connection.in_namespace(namespace), identity: Arc::clone(&self.identity) }
    }

    /// The folder for what may be cached about this cluster, unless caching is off.
    pub fn cache_dir(&self) -> Option<&Path> {
        self.connection.cache_dir()
    }

    /// Asks the server for its version and the kinds that it serves.
    pub async fn server(&self) -> Result<Server, Error> {
        Discovery::new(self.connection.clone()).server().await.map_err(|error| explain::about(&error.into(), ""))
    }

    /// Asks for the kinds of one API version, which is far less work for the server than [`Self::server`].
    pub async fn kinds(&self, group: &str, version: &str) -> Result<Vec<String>, Error> {
        let kinds = Discovery::new(self.connection.clone()).kinds(group, version).await;
        kinds.map_err(|error| explain::about(&error.into(), ""))
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("server", &self.connection.server()).finish_non_exhaustive()
    }
}
