//! Tells whether an approval is for this cluster.

use rk_client::api::{Address, Api};
use rk_client::discovery::Discovery;

use crate::approval::ClusterId;
use crate::{Approval, Cluster, Error, ErrorKind, explain};

impl Cluster {
    /// Fails if `approval` was made on another cluster. [`plan`](Self::plan) does the same for an approved request.
    pub async fn confirm_identity(&self, approval: &Approval) -> Result<(), Error> {
        if approval.cluster.is_same(&self.identity().await?) {
            return Ok(());
        }
        let (here, there) = (self.connection.server(), approval.cluster.address.split(' ').next().unwrap_or_default());
        let message = format!("the plan was made for another cluster, at {there}, than this one at {here}");
        Err(Error::new(ErrorKind::Stale, message).with_hint("choose that cluster, or make a plan for this one"))
    }

    pub(crate) async fn identity(&self) -> Result<ClusterId, Error> {
        self.identity.get_or_try_init(|| self.read_identity()).await.cloned()
    }

    async fn read_identity(&self) -> Result<ClusterId, Error> {
        let failed = |fault| explain::about(&fault, "cannot tell which cluster this is: ");
        let namespaces = Discovery::new(self.connection.clone()).resolve("v1", "Namespace").await;
        let resource = namespaces.map_err(|error| failed(error.into()))?;
        let at = Address { resource: &resource, namespace: None, name: "kube-system" };
        let uid = match Api::new(self.connection.clone()).get(at).await {
            Ok(found) => found.map(|live| live.meta.uid.clone()),
            Err(fault) if fault.code() == Some(403) => None,
            Err(fault) => return Err(failed(fault)),
        };
        Ok(ClusterId { address: self.connection.identity().into(), uid })
    }
}
