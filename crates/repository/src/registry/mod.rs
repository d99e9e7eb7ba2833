//! OCI registries, where a chart is a manifest with one layer for its archive.

mod credential;
mod helper;
mod logins;
mod pull;
mod push;
mod reference;
mod session;

use self::credential::Credential;
pub(crate) use self::reference::{Reference, is_reference};
use self::session::Session;
use crate::web::{Call, address};
use crate::{Access, Client, Error, ErrorKind, Result};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const PROVENANCE_LAYER: &str = "application/vnd.cncf.helm.chart.provenance.v1.prov";

impl Client {
    /// Tries the login of `access` at a registry, and saves it. A token is a password without a user name.
    pub fn login(&self, host: &str, access: &Access) -> Result<()> {
        if !reference::is_host(host) {
            let shown = address::shown(host);
            let shown = shown.rsplit('@').next().unwrap_or_default();
            let message = format!("invalid registry {shown:?}: give its host and port, without a scheme or a path");
            return Err(Error::new(ErrorKind::Argument, message));
        }
        if access.username.contains(':') {
            return Err(Error::new(ErrorKind::Argument, "a user name cannot contain a colon"));
        }
        let login = Credential::login(&access.username, &access.password);
        let mut session = Session::new(self, host, access)?.with(login.clone());
        let ping = Call::get(session.url(""));
        session.expect(ping).map_err(|cause| cause.context(format_args!("authenticating to {host:?}")))?;
        self.save_login(host, &login)
    }
}
