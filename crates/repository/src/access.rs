use std::fmt;
use std::path::PathBuf;

/// What it takes to be let in by a server, and to trust it.
///
/// ```
/// let access = rk_repository::Access::new().login("me", "hunter2").ca_file("ca.pem");
/// assert!(!format!("{access:?}").contains("hunter2"));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Access {
    pub(crate) username: String,
    pub(crate) password: String,
    pub(crate) ca_file: PathBuf,
    pub(crate) cert_file: PathBuf,
    pub(crate) key_file: PathBuf,
    pub(crate) insecure: bool,
    pub(crate) pass_credentials: bool,
    pub(crate) plain_http: bool,
}

impl Access {
    /// No login, and the system's certificate authorities.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the user name and password.
    #[must_use]
    pub fn login(self, username: impl Into<String>, password: impl Into<String>) -> Self {
        Self { username: username.into(), password: password.into(), ..self }
    }

    /// Trusts the authorities in this PEM file, and no others.
    #[must_use]
    pub fn ca_file(self, file: impl Into<PathBuf>) -> Self {
        Self { ca_file: file.into(), ..self }
    }

    /// Shows this client certificate. Both files are in PEM form.
    #[must_use]
    pub fn identity(self, cert_file: impl Into<PathBuf>, key_file: impl Into<PathBuf>) -> Self {
        Self { cert_file: cert_file.into(), key_file: key_file.into(), ..self }
    }

    /// Accepts any server certificate.
    #[must_use]
    pub fn insecure(self, insecure: bool) -> Self {
        Self { insecure, ..self }
    }

    /// Also sends the login to other hosts that a repository's index names.
    #[must_use]
    pub fn pass_credentials(self, pass_credentials: bool) -> Self {
        Self { pass_credentials, ..self }
    }

    /// Talks to registries without TLS.
    #[must_use]
    pub fn plain_http(self, plain_http: bool) -> Self {
        Self { plain_http, ..self }
    }

    /// As in Helm, half a login is none.
    pub(crate) fn has_login(&self) -> bool {
        !self.username.is_empty() && !self.password.is_empty()
    }

    /// These settings, with the saved ones where they say nothing.
    pub(crate) fn over(&self, saved: &Self) -> Self {
        let login = if self.has_login() { self } else { saved };
        let identity = if self.cert_file.as_os_str().is_empty() { saved } else { self };
        Self {
            username: login.username.clone(),
            password: login.password.clone(),
            ca_file: if self.ca_file.as_os_str().is_empty() { saved } else { self }.ca_file.clone(),
            cert_file: identity.cert_file.clone(),
            key_file: identity.key_file.clone(),
            insecure: self.insecure || saved.insecure,
            pass_credentials: self.pass_credentials || login.pass_credentials,
            plain_http: self.plain_http,
        }
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access").field("username", &self.username).finish_non_exhaustive()
    }
}
