//! What a caller may say about the connection, beyond what the kubeconfig says.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// Chooses a cluster and credentials, as kubectl's global flags do.
///
/// The default reads the files in `KUBECONFIG`, or else `~/.kube/config`. If they select no server and the program
/// runs in a Pod, it uses that Pod's service account. An empty text or path counts as not given.
///
/// ```
/// use std::time::Duration;
///
/// let options = rk_client::ConnectOptions::default()
///     .context("staging")
///     .namespace("shop")
///     .token("s3cr3t")
///     .request_timeout(Duration::from_secs(30));
/// assert!(!format!("{options:?}").contains("s3cr3t"));
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct ConnectOptions {
    pub(super) kubeconfig: Option<KubeconfigSource>,
    pub(super) context: Option<String>,
    pub(super) cluster: Option<String>,
    pub(super) user: Option<String>,
    pub(super) namespace: Option<String>,
    pub(super) server: Option<String>,
    pub(super) token: Option<String>,
    pub(super) certificate_authority: Option<PathBuf>,
    pub(super) client_certificate: Option<PathBuf>,
    pub(super) client_key: Option<PathBuf>,
    pub(super) insecure_skip_tls_verify: bool,
    pub(super) tls_server_name: Option<String>,
    pub(super) as_user: Option<String>,
    pub(super) as_groups: Vec<String>,
    pub(super) as_uid: Option<String>,
    pub(super) username: Option<String>,
    pub(super) password: Option<String>,
    pub(super) disable_compression: bool,
    pub(super) request_timeout: Option<Duration>,
    pub(super) rate_limit: Option<(f64, u32)>,
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) stdin_in_use: bool,
}

#[derive(Clone)]
pub(super) enum KubeconfigSource {
    File(PathBuf),
    Data(Vec<u8>),
}

impl fmt::Debug for KubeconfigSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.fmt(f),
            Self::Data(bytes) => write!(f, "{} bytes", bytes.len()),
        }
    }
}

fn text(text: impl Into<String>) -> Option<String> {
    Some(text.into()).filter(|text| !text.is_empty())
}

fn file(path: impl Into<PathBuf>) -> Option<PathBuf> {
    Some(path.into()).filter(|path| !path.as_os_str().is_empty())
}

impl ConnectOptions {
    /// Reads this file alone. It must exist.
    pub fn kubeconfig(self, path: impl Into<PathBuf>) -> Self {
        Self { kubeconfig: file(path).map(KubeconfigSource::File), ..self }
    }

    /// Reads this text in place of any file, as when a Secret holds another cluster's kubeconfig.
    ///
    /// It must be complete in itself. Paths, exec plugins and auth providers in it are refused, and the Pod's own
    /// service account never stands in, so that its author gains no access to this machine.
    pub fn kubeconfig_data(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { kubeconfig: Some(KubeconfigSource::Data(bytes.into())), ..self }
    }

    /// Uses this context in place of the current one.
    pub fn context(self, name: impl Into<String>) -> Self {
        Self { context: text(name), ..self }
    }

    /// Uses this cluster of the kubeconfig in place of the context's.
    pub fn cluster(self, name: impl Into<String>) -> Self {
        Self { cluster: text(name), ..self }
    }

    /// Uses this user of the kubeconfig in place of the context's.
    pub fn user(self, name: impl Into<String>) -> Self {
        Self { user: text(name), ..self }
    }

    /// Uses this namespace in place of the context's.
    pub fn namespace(self, name: impl Into<String>) -> Self {
        Self { namespace: text(name), ..self }
    }

    /// Talks to this URL. As with kubectl, credentials are sent only if it starts with `https://`.
    pub fn server(self, url: impl Into<String>) -> Self {
        Self { server: text(url), ..self }
    }

    /// Sends this bearer token, in place of the user's token, token file or plugin.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: text(token), ..self }
    }

    /// Trusts only the certificates in this PEM file.
    pub fn certificate_authority(self, path: impl Into<PathBuf>) -> Self {
        Self { certificate_authority: file(path), ..self }
    }

    /// Presents the certificate in this PEM file.
    pub fn client_certificate(self, path: impl Into<PathBuf>) -> Self {
        Self { client_certificate: file(path), ..self }
    }

    /// Takes the client certificate's key from this PEM file.
    pub fn client_key(self, path: impl Into<PathBuf>) -> Self {
        Self { client_key: file(path), ..self }
    }

    /// Accepts any server certificate, which lets anyone on the way read the credentials.
    pub fn insecure_skip_tls_verify(self, skip: bool) -> Self {
        Self { insecure_skip_tls_verify: skip, ..self }
    }

    /// Expects this name in the server's certificate, in place of its host.
    pub fn tls_server_name(self, name: impl Into<String>) -> Self {
        Self { tls_server_name: text(name), ..self }
    }

    /// Impersonates this user.
    pub fn as_user(self, name: impl Into<String>) -> Self {
        Self { as_user: text(name), ..self }
    }

    /// Adds a group to impersonate. Groups given here replace those of the kubeconfig.
    pub fn as_group(mut self, name: impl Into<String>) -> Self {
        self.as_groups.extend(text(name));
        self
    }

    /// Impersonates this user ID.
    pub fn as_uid(self, uid: impl Into<String>) -> Self {
        Self { as_uid: text(uid), ..self }
    }

    /// Sends this name for basic authentication.
    pub fn username(self, name: impl Into<String>) -> Self {
        Self { username: text(name), ..self }
    }

    /// Sends this password for basic authentication.
    pub fn password(self, password: impl Into<String>) -> Self {
        Self { password: text(password), ..self }
    }

    /// Asks for answers without gzip.
    pub fn disable_compression(self, disable: bool) -> Self {
        Self { disable_compression: disable, ..self }
    }

    /// Gives up on a request after this long, not counting its wait for a turn. Zero, the default, means never.
    pub fn request_timeout(self, limit: Duration) -> Self {
        Self { request_timeout: Some(limit).filter(|limit| !limit.is_zero()), ..self }
    }

    /// Sends at most `per_second` requests, after a first `burst`. Zero, the default, means no limit.
    pub fn rate_limit(self, per_second: f64, burst: u32) -> Self {
        Self { rate_limit: Some((per_second, burst)), ..self }
    }

    /// Caches under this folder, in place of `KUBECACHEDIR` or `~/.kube/cache`. An empty path turns the cache off.
    pub fn cache_dir(self, path: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(path.into()), ..self }
    }

    /// Keeps credential plugins away from standard input, because the program reads it.
    pub fn stdin_in_use(self, in_use: bool) -> Self {
        Self { stdin_in_use: in_use, ..self }
    }
}

impl fmt::Debug for ConnectOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ConnectOptions")
            .field("kubeconfig", &self.kubeconfig)
            .field("context", &self.context)
            .field("cluster", &self.cluster)
            .field("user", &self.user)
            .field("namespace", &self.namespace)
            .finish_non_exhaustive()
    }
}
