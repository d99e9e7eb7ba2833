//! The handle through which every request to a cluster goes.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use futures::future::{BoxFuture, OptionFuture};
use http::header::{ACCEPT_ENCODING, AUTHORIZATION, USER_AGENT};
use http::{Extensions, HeaderMap, HeaderValue, Method, Response};
use rk_http::{Body, Pool, Route};

use super::backend::{Backend, UNNAMED_SERVER};
use super::retry::Retries;
use super::slots::Slots;
use super::throttle::Throttle;
use super::{Call, Credential, Credentials, Lines, Rate, Reply, TransportError, lock};

/// Everything that configuration decides about a connection.
pub(crate) struct Settings {
    pub(crate) route: Route,
    pub(crate) credentials: Credentials,
    pub(crate) impersonation: HeaderMap,
    pub(crate) compress: bool,
    pub(crate) timeout: Option<Duration>,
    pub(crate) rate: Option<Rate>,
    pub(crate) namespace: String,
    pub(crate) namespace_is_explicit: bool,
    pub(crate) cache_dir: Option<PathBuf>,
}

/// Is asked just before each write is sent, and fails if it must not be.
pub type Fence = Arc<dyn Fn() -> BoxFuture<'static, Result<(), TransportError>> + Send + Sync>;

/// A way to one API server. Clones share sockets, credentials and the limit on requests in flight.
#[derive(Clone)]
pub struct Connection {
    shared: Arc<Shared>,
    slots: Slots,
    /// Stands in for the configured one.
    namespace: Option<Arc<str>>,
    fence: Option<Fence>,
    /// Its requests pass the rate limit and the throttle.
    is_urgent: bool,
}

struct Shared {
    backend: Backend,
    credentials: Credentials,
    throttle: Throttle,
    rate: Option<Rate>,
    server: String,
    identity: OnceLock<String>,
    path_prefix: String,
    headers: HeaderMap,
    compress: bool,
    timeout: Option<Duration>,
    namespace: String,
    namespace_is_explicit: bool,
    cache_dir: Option<PathBuf>,
    /// What the layers above have learnt about the server.
    learnt: Mutex<Extensions>,
}

/// What one attempt brought: `T` is an open stream for a watch.
type Answer<T> = Result<T, Reply>;

impl Connection {
    pub(crate) fn new(settings: Settings) -> Self {
        let Settings { route, credentials, compress, timeout, namespace, namespace_is_explicit, cache_dir, .. } =
            settings;
        let mut headers = common_headers();
        headers.extend(settings.impersonation);
        Self::sharing(Shared {
            server: route.server.to_string().trim_end_matches('/').to_owned(),
            identity: OnceLock::new(),
            path_prefix: route.server.url().path().trim_end_matches('/').to_owned(),
            backend: Backend::Own(Pool::new(route).into()),
            credentials,
            throttle: Throttle::new(),
            rate: settings.rate,
            headers,
            compress,
            timeout,
            namespace,
            namespace_is_explicit,
            cache_dir,
            learnt: Mutex::default(),
        })
    }

    /// Sends through a program's own client, which brings its credentials, compression and time limits. The retries are
    /// rk's, and kube's default ones are bypassed.
    pub fn from_client(client: kube::Client) -> Self {
        Self::sharing(Shared {
            server: UNNAMED_SERVER.to_owned(),
            identity: OnceLock::new(),
            path_prefix: String::new(),
            namespace: client.default_namespace().to_owned(),
            backend: Backend::Kube(client),
            credentials: Credentials::default(),
            throttle: Throttle::new(),
            rate: None,
            headers: common_headers(),
            compress: false,
            timeout: None,
            namespace_is_explicit: false,
            cache_dir: None,
            learnt: Mutex::default(),
        })
    }

    fn sharing(shared: Shared) -> Self {
        Self { shared: shared.into(), slots: Slots::new(), namespace: None, fence: None, is_urgent: false }
    }

    /// The namespace for objects that name none.
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(&self.shared.namespace)
    }

    /// Whether the namespace was given as an option and not taken from a context.
    pub fn namespace_is_explicit(&self) -> bool {
        self.shared.namespace_is_explicit && self.namespace.is_none()
    }

    /// The same connection with another [`namespace`](Self::namespace).
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..self.clone() }
    }

    /// The server, for messages.
    pub fn server(&self) -> &str {
        &self.shared.server
    }

    /// Tells this cluster from others, without a request and without a secret: the server's URL, and a digest of its
    /// authority and TLS name. A `kube::Client` tells neither, so a connection on one is only the same as its clones.
    pub fn identity(&self) -> &str {
        self.shared.identity.get_or_init(|| format!("{} ({})", self.shared.server, self.shared.backend.fingerprint()))
    }

    /// The folder for what rk caches about this server. It may not exist yet.
    pub fn cache_dir(&self) -> Option<&Path> {
        self.shared.cache_dir.as_deref()
    }

    /// The one value of this type that all handles on the connection share.
    pub(crate) fn learnt<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        Arc::clone(lock(&self.shared.learnt).get_or_insert_default::<Arc<T>>())
    }

    /// A handle that has, with its clones, at most `limit` requests in flight.
    ///
    /// They also count against the limit that all handles share. That is [`DEFAULT_CONCURRENCY`](super::DEFAULT_CONCURRENCY),
    /// or the highest `limit` that any handle has asked for.
    pub fn with_concurrency(&self, limit: usize) -> Self {
        Self { slots: self.slots.at_most(limit), ..self.clone() }
    }

    /// The same connection, on which each write has to pass `fence`, or with `None` no fence.
    pub fn fenced(&self, fence: Option<Fence>) -> Self {
        Self { fence, ..self.clone() }
    }

    /// A handle whose requests queue behind no others.
    pub fn urgent(&self) -> Self {
        Self { is_urgent: true, slots: Slots::new(), ..self.clone() }
    }

    /// Sends a request, and again where that is safe and may help. Any status is `Ok`.
    pub fn send(&self, call: Call) -> BoxFuture<'_, Result<Reply, TransportError>> {
        Box::pin(self.send_in_a_slot(call))
    }

    async fn send_in_a_slot(&self, mut call: Call) -> Result<Reply, TransportError> {
        let queued = Instant::now();
        let timeout = self.shared.timeout.or(call.default_timeout);
        if let Some(limit) = timeout
            && call.url.parameter("timeout").is_none()
        {
            call.url = call.url.query("timeout", go_duration(limit));
        }
        // The slot is kept between attempts, so that with one slot a later request cannot overtake this one.
        let _slot = self.slots.acquire().await;
        let attempt = |credential| self.attempt(&call, credential, timeout, queued);
        let (Ok(reply) | Err(reply)) = self.shared.persist(&call, self.rate(), queued, attempt).await?;
        Ok(reply)
    }

    /// Opens a watch, which has no time limit and takes no slot. A status other than success gives its `Reply`.
    pub async fn stream(&self, call: Call) -> Result<Result<Lines, Reply>, TransportError> {
        Ok(self.open_stream(call).await?.map(|response| Lines::new(response.into_body())))
    }

    pub(super) fn open_stream(&self, call: Call) -> BoxFuture<'_, Result<Answer<Response<Body>>, TransportError>> {
        Box::pin(async move {
            let queued = Instant::now();
            let attempt = |credential| self.shared.watch(&call, credential, queued);
            self.shared.persist(&call, self.rate(), queued, attempt).await
        })
    }

    fn rate(&self) -> Option<&Rate> {
        if self.is_urgent { None } else { self.shared.rate.as_ref() }
    }

    async fn attempt(
        &self,
        call: &Call,
        credential: Arc<Credential>,
        timeout: Option<Duration>,
        queued: Instant,
    ) -> Result<Answer<Reply>, TransportError> {
        let place = if self.is_urgent { None } else { Some(self.shared.throttle.enter().await) };
        let fence = if call.method == Method::GET { None } else { self.fence.as_ref() };
        let reply = self.shared.fetch(call, credential, fence, timeout, queued).await?;
        if let Some(place) = place {
            place.answered(reply.status);
        }
        Ok(if reply.is_success() { Ok(reply) } else { Err(reply) })
    }
}

impl Shared {
    /// Repeats `attempt` until it succeeds or may not be repeated.
    async fn persist<T, F>(
        &self,
        call: &Call,
        rate: Option<&Rate>,
        queued: Instant,
        attempt: impl Fn(Arc<Credential>) -> F,
    ) -> Result<Answer<T>, TransportError>
    where
        F: Future<Output = Result<Answer<T>, TransportError>>,
    {
        let mut retries = Retries::default();
        let mut may_renew = true;
        loop {
            if let Some(rate) = rate {
                tokio::time::sleep(rate.delay(Instant::now())).await;
            }
            let credential = self.credentials.current(queued).await?;
            let pause = match attempt(credential.clone()).await {
                Ok(Ok(success)) => return Ok(Ok(success)),
                Ok(Err(reply)) if reply.status == 401 => {
                    if !std::mem::take(&mut may_renew) || !self.credentials.replace(&credential, queued).await? {
                        return Ok(Err(reply));
                    }
                    continue;
                }
                Ok(Err(reply)) => {
                    let reply = Reply { follows_failure: retries.has_resent_after_failure(), ..reply };
                    let Some(pause) = retries.after_reply(&reply) else { return Ok(Err(reply)) };
                    pause
                }
                Err(error) => {
                    let error = error.of_write(call.method != Method::GET);
                    retries.after_error(&error).ok_or(error)?
                }
            };
            tokio::time::sleep(pause).await;
        }
    }

    async fn fetch(
        &self,
        call: &Call,
        credential: Arc<Credential>,
        fence: Option<&Fence>,
        timeout: Option<Duration>,
        queued: Instant,
    ) -> Result<Reply, TransportError> {
        let started = Instant::now();
        let whole = async { Reply::read(self.exchange(call, &credential, fence, self.compress, queued).await?).await };
        let outcome = match timeout {
            None => whole.await,
            Some(limit) => tokio::time::timeout(limit, whole)
                .await
                .unwrap_or_else(|_| Err(rk_http::Error::timed_out(&self.server, limit).into())),
        };
        self.log(call, started, outcome.as_ref().map(|reply| reply.status));
        outcome
    }

    async fn watch(
        &self,
        call: &Call,
        credential: Arc<Credential>,
        queued: Instant,
    ) -> Result<Answer<Response<Body>>, TransportError> {
        let started = Instant::now();
        let outcome = self.exchange(call, &credential, None, false, queued).await;
        self.log(call, started, outcome.as_ref().map(|response| response.status().as_u16()));
        let response = outcome?;
        if response.status().is_success() { Ok(Ok(response)) } else { Reply::read(response).await.map(Err) }
    }

    async fn exchange(
        &self,
        call: &Call,
        credential: &Credential,
        fence: Option<&Fence>,
        compress: bool,
        queued: Instant,
    ) -> Result<Response<Body>, TransportError> {
        let mut headers = self.headers.clone();
        if compress {
            headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        }
        if let Some(authorization) = &credential.authorization {
            headers.insert(AUTHORIZATION, authorization.clone());
        }
        let request = call.request(&self.path_prefix, headers)?;
        let cleared = async { OptionFuture::from(fence.map(|fence| fence())).await.unwrap_or(Ok(())) };
        self.backend.send(request, credential.identity.as_ref(), queued, cleared).await
    }

    fn log(&self, call: &Call, started: Instant, outcome: Result<u16, &TransportError>) {
        let origin = if matches!(self.backend, Backend::Own(_)) { self.server.as_str() } else { "" };
        let outcome: &dyn fmt::Display = match &outcome {
            Ok(status) => status,
            Err(error) => error,
        };
        log::debug!("{} {origin}{} {outcome} in {} ms", call.method, call.url, started.elapsed().as_millis());
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection").field("server", &self.shared.server).finish_non_exhaustive()
    }
}

fn common_headers() -> HeaderMap {
    HeaderMap::from_iter([(USER_AGENT, rk_http::user_agent())])
}

fn go_duration(duration: Duration) -> String {
    match duration.subsec_nanos() {
        0 => format!("{}s", duration.as_secs()),
        _ => format!("{}ms", duration.as_millis().max(1)),
    }
}
