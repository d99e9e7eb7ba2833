//! The credential of the moment: obtained once for all requests, and again when it expires or is rejected.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use http::HeaderValue;
use jiff::Timestamp;
use rk_http::{Identity, Login, Trust};
use rk_yaml::Bound;
use tokio::sync::Mutex;

use super::TransportError;

/// The kubelet replaces a mounted token well before it expires.
const REREAD_FILES_AFTER: Duration = Duration::from_secs(60);
/// How long an answer stands that asking again would only repeat: a failure, a credential that the server rejects
/// although it is new, or one that had expired on arrival. Without it each of a thousand requests would run the plugin.
const PAUSE: Duration = Duration::from_secs(10);

/// What proves who sends a request.
#[derive(Clone, Default)]
pub(crate) struct Credential {
    pub(crate) authorization: Option<HeaderValue>,
    pub(crate) identity: Option<Identity>,
    /// By the wall clock, which unlike `Instant` runs on while a laptop sleeps.
    pub(crate) expires: Option<Timestamp>,
}

/// Credentials that are in the configuration, or in files that it names.
#[derive(Default)]
pub(crate) struct Stored {
    pub(crate) token: Option<String>,
    pub(crate) token_file: Option<PathBuf>,
    pub(crate) login: Option<Login>,
    pub(crate) certificate: Option<(Pem, Pem)>,
}

/// A source of short-lived credentials: an exec plugin, or an OIDC provider.
pub(crate) trait Provider: Send {
    fn credential(&mut self) -> BoxFuture<'_, Result<Credential, TransportError>>;
}

/// The default is anonymous.
#[derive(Default)]
pub(crate) struct Credentials(Mutex<State>);

#[derive(Default)]
struct State {
    stored: Stored,
    last_read: Credential,
    provider: Option<Box<dyn Provider>>,
    current: Option<Arc<Credential>>,
    replaced: Option<Instant>,
    failure: Option<(Instant, TransportError)>,
}

impl Credentials {
    /// Reads what is stored, so that a bad file is reported at once. A provider waits for the first request.
    pub(crate) fn new(stored: Stored, provider: Option<Box<dyn Provider>>) -> Result<Self, String> {
        let last_read = stored.read()?;
        let current = provider.is_none().then(|| last_read.clone().into());
        Ok(Self(Mutex::new(State { stored, last_read, provider, current, replaced: None, failure: None })))
    }

    /// The credential for a request that has been waiting since `queued`.
    pub(crate) async fn current(&self, queued: Instant) -> Result<Arc<Credential>, TransportError> {
        let mut state = self.0.lock().await;
        match &state.current {
            Some(current) if current.expires.is_none_or(|expires| Timestamp::now() < expires) => Ok(current.clone()),
            _ => state.renew(queued).await,
        }
    }

    /// Reacts to a 401, and tells whether there is now another credential to try.
    pub(crate) async fn replace(&self, rejected: &Arc<Credential>, queued: Instant) -> Result<bool, TransportError> {
        let mut state = self.0.lock().await;
        let current = match state.current.clone() {
            Some(current) if !Arc::ptr_eq(&current, rejected) => current,
            Some(_) if state.replaced.is_some_and(|when| when.elapsed() < PAUSE) => return Ok(false),
            _ => {
                let renewed = state.renew(queued).await?;
                state.replaced = Some(Instant::now());
                renewed
            }
        };
        Ok(current.authorization != rejected.authorization || current.identity != rejected.identity)
    }
}

impl State {
    async fn renew(&mut self, queued: Instant) -> Result<Arc<Credential>, TransportError> {
        if let Some((_, error)) = self.failure.as_ref().filter(|(when, _)| queued < *when + PAUSE) {
            return Err(error.clone());
        }
        (self.current, self.failure) = (None, None);
        // A file that is being replaced can be unreadable for a moment, and what it held may well still work.
        match self.stored.read() {
            Ok(credential) => self.last_read = credential,
            Err(_) => self.last_read.expires = after(PAUSE),
        }
        let provided = match &mut self.provider {
            None => Ok(self.last_read.clone()),
            Some(provider) => provider.credential().await,
        };
        let mut credential = provided.inspect_err(|error| self.failure = Some((Instant::now(), error.clone())))?;
        credential.identity = credential.identity.or_else(|| self.last_read.identity.clone());
        if credential.expires.is_some_and(|expires| expires <= Timestamp::now()) {
            credential.expires = after(PAUSE);
        }
        Ok(self.current.insert(credential.into()).clone())
    }
}

impl Stored {
    fn read(&self) -> Result<Credential, String> {
        let from_file = self.token_file.as_ref().map(|path| match Bound::CREDENTIAL.text(path) {
            Ok(token) if token.trim().is_empty() => Err(format!("the token file {} is empty", path.display())),
            Ok(token) => bearer(&token),
            Err(error) => Err(format!("cannot read the token file {}: {error}", path.display())),
        });
        let authorization = match (from_file, &self.token) {
            (Some(Err(_)) | None, Some(token)) => Some(bearer(token)?),
            (Some(outcome), _) => Some(outcome?),
            (None, None) => self.login.as_ref().map(Login::basic),
        };
        let identity = match &self.certificate {
            Some((certificate, key)) => {
                Some(Identity::from_pem(&certificate.read()?, &key.read()?).map_err(|why| why.to_string())?)
            }
            None => None,
        };
        let may_change = self.token_file.is_some() || matches!(self.certificate, Some((Pem::File(_), _)));
        let expires = if may_change { after(REREAD_FILES_AFTER) } else { None };
        Ok(Credential { authorization, identity, expires })
    }
}

pub(crate) fn bearer(token: &str) -> Result<HeaderValue, String> {
    let value = HeaderValue::try_from(format!("Bearer {}", token.trim()));
    let mut value = value.map_err(|_| "the token holds a line break or another control character")?;
    value.set_sensitive(true);
    Ok(value)
}

fn after(duration: Duration) -> Option<Timestamp> {
    Timestamp::now().checked_add(duration).ok()
}

/// Where certificates or a key are.
#[derive(Clone)]
pub(crate) enum Pem {
    File(PathBuf),
    Data(Vec<u8>),
}

impl Pem {
    pub(crate) fn read(&self) -> Result<Vec<u8>, String> {
        match self {
            Self::File(path) => {
                Bound::CREDENTIAL.file(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
            }
            Self::Data(bytes) => Ok(bytes.clone()),
        }
    }

    pub(crate) fn trust(&self) -> Result<Trust, String> {
        Trust::from_pem(&self.read()?).ok_or_else(|| match self {
            Self::File(path) => format!("{} holds no certificate in PEM form", path.display()),
            Self::Data(_) => "the data holds no certificate in PEM form".to_owned(),
        })
    }
}
