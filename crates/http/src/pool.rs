//! The sockets to one server: usually a single HTTP/2 connection, else as many HTTP/1.1 ones as are needed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::future::BoxFuture;
use http::header::{HOST, PROXY_AUTHORIZATION};
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::Full;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};

use crate::dial::Protocol;
use crate::{Body, Error, ErrorKind, Identity, Route};

/// What Go's servers commonly allow. Past it a second connection is opened, so that long streams starve no request.
const STREAMS_PER_CONNECTION: usize = 100;
/// Large enough that a list of many megabytes never waits a round trip for a window update.
const STREAM_WINDOW: u32 = 16 << 20;
const CONNECTION_WINDOW: u32 = 1 << 30;
const PING_AFTER: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(15);
/// Shorter than the idle limit of common load balancers: a write on a socket that they just closed cannot be resent.
const MAX_IDLE: Duration = Duration::from_secs(30);
/// A server may send each of hundreds of warnings in a header of its own.
const MAX_HEADERS: usize = 2_000;
const MAX_HEADER_BYTES: u32 = 1 << 20;

type Payload = Full<Bytes>;

/// The connections to one server. It never sends a request twice.
pub struct Pool {
    route: Route,
    peer: String,
    state: Arc<Mutex<State>>,
    /// Held while dialling a server that may speak HTTP/2, so that a burst of requests shares one connection.
    dialling: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The client certificate with which the pooled connections were made.
    identity: Option<Identity>,
    /// Each request holds a clone of its connection's `Arc`, so the count is the number of open streams.
    shared: Vec<Arc<http2::SendRequest<Payload>>>,
    idle: Vec<(http1::SendRequest<Payload>, Instant)>,
    protocol: Option<Protocol>,
    failure: Option<(Instant, Error)>,
}

/// The use of a connection for one request.
pub struct Checkout<'a> {
    pool: &'a Pool,
    sender: Sender,
    identity: Option<Identity>,
}

enum Sender {
    Http1(http1::SendRequest<Payload>),
    Http2(Arc<http2::SendRequest<Payload>>),
}

impl Pool {
    /// Opens no connection yet.
    pub fn new(route: Route) -> Self {
        let state = State { protocol: (!route.http2).then_some(Protocol::Http1), ..State::default() };
        let (state, dialling) = (Arc::new(Mutex::new(state)), tokio::sync::Mutex::default());
        Self { peer: route.server.host_and_port(), route, state, dialling }
    }

    /// How it reaches its server.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Finds or opens a connection that shows `identity`.
    ///
    /// If dialling has failed since `queued`, it fails alike without dialling, so that a queue of requests does not wait
    /// for one time limit after another.
    pub async fn checkout(&self, identity: Option<&Identity>, queued: Instant) -> Result<Checkout<'_>, Error> {
        Ok(Checkout { pool: self, sender: self.sender(identity, queued).await?, identity: identity.cloned() })
    }

    fn address(&self, request: Request<Bytes>, sender: &Sender) -> Result<Request<Payload>, Error> {
        let malformed = |cause: http::Error| {
            Error::new(ErrorKind::Invalid, format!("the request cannot be sent: {cause}")).caused_by(cause)
        };
        let (server, forwarder) = (&self.route.server, self.route.forwarder());
        let mut request = request.map(Full::new);
        if matches!(sender, Sender::Http2(_)) || forwarder.is_some() {
            let uri = Uri::builder().scheme(server.url().scheme()).authority(server.authority());
            *request.uri_mut() = uri.path_and_query(request.uri().to_string()).build().map_err(malformed)?;
        }
        if matches!(sender, Sender::Http1(_)) {
            let host = HeaderValue::try_from(server.authority()).map_err(|error| malformed(error.into()))?;
            request.headers_mut().insert(HOST, host);
        }
        if let Some(login) = forwarder.and_then(|proxy| proxy.login()) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, login.basic());
        }
        Ok(request)
    }

    async fn sender(&self, identity: Option<&Identity>, queued: Instant) -> Result<Sender, Error> {
        if let Some(sender) = self.reuse(identity).await {
            return Ok(sender);
        }
        let turn = self.dialling.lock().await;
        if let Some(sender) = self.reuse(identity).await {
            return Ok(sender);
        }
        let protocol = match &*lock(&self.state) {
            State { failure: Some((when, error)), .. } if *when > queued => return Err(error.clone()),
            state => state.protocol,
        };
        // HTTP/1.1 connections are not shared, so nobody gains by waiting for this one.
        let _turn = (protocol != Some(Protocol::Http1)).then_some(turn);
        let opened = self.open(identity).await;
        let mut state = lock(&self.state);
        state.failure = None;
        match &opened {
            Ok(Sender::Http1(_)) => state.protocol = Some(Protocol::Http1),
            Ok(Sender::Http2(sender)) => {
                state.protocol = Some(Protocol::Http2);
                if state.identity.as_ref() == identity {
                    state.shared.push(sender.clone());
                }
            }
            Err(error) if error.is_unreachable() => state.failure = Some((Instant::now(), error.clone())),
            Err(_) => {}
        }
        opened
    }

    async fn reuse(&self, identity: Option<&Identity>) -> Option<Sender> {
        loop {
            let (mut sender, idle_since) = {
                let mut state = lock(&self.state);
                if state.identity.as_ref() != identity {
                    *state = State { identity: identity.cloned(), ..State::default() };
                }
                state.shared.retain(|sender| !sender.is_closed());
                if let Some(sender) = state.shared.iter().find(|it| Arc::strong_count(it) <= STREAMS_PER_CONNECTION) {
                    return Some(Sender::Http2(sender.clone()));
                }
                state.idle.pop()?
            };
            if idle_since.elapsed() < MAX_IDLE && sender.ready().await.is_ok() {
                return Some(Sender::Http1(sender));
            }
        }
    }

    /// Not `async`, or every crate that sends a request would compile its own copy of hyper and h2.
    fn open<'a>(&'a self, identity: Option<&'a Identity>) -> BoxFuture<'a, Result<Sender, Error>> {
        Box::pin(self.handshake(identity))
    }

    /// The spawned tasks end when their sender is dropped. Their errors reach the requests that they break.
    async fn handshake(&self, identity: Option<&Identity>) -> Result<Sender, Error> {
        let (stream, protocol) = self.route.dial(identity).await?;
        let stream = TokioIo::new(stream);
        let closed = |cause| Error::not_sent(&self.peer).caused_by(cause);
        if protocol == Protocol::Http1 {
            let (sender, connection) =
                http1::Builder::new().max_headers(MAX_HEADERS).handshake(stream).await.map_err(closed)?;
            tokio::spawn(connection);
            return Ok(Sender::Http1(sender));
        }
        let handshake = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(1 << 20)
            .max_header_list_size(MAX_HEADER_BYTES)
            .keep_alive_interval(PING_AFTER)
            .keep_alive_timeout(PING_TIMEOUT)
            .keep_alive_while_idle(true)
            .handshake(stream);
        let (sender, connection) = handshake.await.map_err(closed)?;
        tokio::spawn(connection);
        Ok(Sender::Http2(sender.into()))
    }
}

impl Checkout<'_> {
    /// Sends a request whose URI is a path, and waits for the head of the answer.
    ///
    /// After [`ErrorKind::NotSent`] the server has not acted on it. After [`ErrorKind::Dropped`] it may have.
    pub async fn send(self, request: Request<Bytes>) -> Result<Response<Body>, Error> {
        let Self { pool, mut sender, identity } = self;
        // Over HTTP/2, hyper cancels only a request that still waits for a stream. Its head may have left as the
        // connection closed, but its body has not, and without that the server cannot act on it.
        let is_unsent_if_cancelled = matches!(sender, Sender::Http2(_)) && !request.body().is_empty();
        let request = pool.address(request, &sender)?;
        let outcome = match &mut sender {
            Sender::Http1(sender) => sender.try_send_request(request).await,
            Sender::Http2(sender) => http2::SendRequest::clone(sender).try_send_request(request).await,
        };
        let response = match outcome {
            Ok(response) => response,
            Err(error) if error.message().is_some() || is_unsent_if_cancelled && error.error().is_canceled() => {
                return Err(Error::not_sent(&pool.peer).caused_by(error.into_error()));
            }
            Err(error) => return Err(Error::unanswered(&pool.peer, error.into_error())),
        };
        let state = Arc::clone(&pool.state);
        let give_back = move || {
            // The closure owns the whole sender, so that an HTTP/2 stream counts as open while its body arrives.
            let (sender, mut state) = (sender, lock(&state));
            if let Sender::Http1(sender) = sender
                && state.identity == identity
            {
                state.idle.push((sender, Instant::now()));
            }
        };
        Ok(response.map(|body| Body::new(body, &pool.peer).on_end(give_back)))
    }
}

/// Every update leaves the state whole, so a panic elsewhere need not spread.
fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}
