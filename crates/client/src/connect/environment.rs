//! What the process's surroundings say, in one value that tests can make up.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::PathBuf;

use rk_http::Proxies;
use rk_yaml::Bound;

pub(crate) struct Environment {
    pub(crate) variables: HashMap<OsString, OsString>,
    pub(crate) home: Option<PathBuf>,
    /// Where a Pod finds its token, authority and namespace.
    pub(crate) service_account: PathBuf,
    pub(crate) stdin_is_terminal: bool,
}

impl Environment {
    pub(super) fn of_process() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            home: std::env::home_dir(),
            service_account: "/var/run/secrets/kubernetes.io/serviceaccount".into(),
            stdin_is_terminal: std::io::stdin().is_terminal(),
        }
    }

    /// A variable that is set and not empty.
    pub(super) fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        self.variable(name).map(|value| value.to_string_lossy().into_owned())
    }

    pub(super) fn proxies(&self) -> Proxies {
        Proxies::from_variables(|name| self.text(name))
    }

    /// The API server's URL, if this is a Pod with a service account.
    pub(super) fn in_cluster_server(&self) -> Option<String> {
        let (host, port) = (self.text("KUBERNETES_SERVICE_HOST")?, self.text("KUBERNETES_SERVICE_PORT")?);
        let host = if host.contains(':') { format!("[{host}]") } else { host };
        self.service_account.join("token").is_file().then(|| format!("https://{host}:{port}"))
    }

    pub(super) fn in_cluster_namespace(&self) -> Option<String> {
        self.in_cluster_server()?;
        let mounted = || Bound::CREDENTIAL.text(self.service_account.join("namespace")).ok();
        self.text("POD_NAMESPACE").or_else(|| Some(mounted()?.trim().to_owned())).filter(|name| !name.is_empty())
    }
}
