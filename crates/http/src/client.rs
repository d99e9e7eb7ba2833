//! Requests to any server: redirects that keep a login at home, retries, and limits on time and size.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, LOCATION, TRANSFER_ENCODING, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Version};
use hyper::body::Body as _;
use url::Origin;

use crate::body::is_gzip;
use crate::dial::HANDSHAKE_TIMEOUT;
use crate::{Address, Error, ErrorKind, Identity, Pool, Proxies, Retry, Route, Trust, is_same_server};

/// How many redirects one request may follow.
pub const MAX_REDIRECTS: usize = 10;
/// How much is read of an answer whose status is not a success.
const MAX_ERROR_BYTES: u64 = 16 << 10;

/// How a [`Client`] connects, and what it puts up with.
#[derive(Clone)]
pub struct Settings {
    /// Which certificates to accept. By default, those of the system's authorities.
    pub trust: Trust,
    /// The client certificate.
    pub identity: Option<Identity>,
    /// The proxies to use. By default, none.
    pub proxies: Proxies,
    /// Whether to offer HTTP/2, as it does by default.
    pub http2: bool,
    /// How long a TLS handshake may take.
    pub handshake_timeout: Duration,
    /// How long one try may take, from connecting to the last byte.
    pub timeout: Option<Duration>,
    /// How long a connection may go without moving a byte.
    pub silence: Option<Duration>,
    /// Follows a redirect from `https` to `http`.
    pub allows_downgrade: bool,
    /// Takes a request's login along a redirect to any port and scheme of the same host.
    pub shares_login_with_host: bool,
    /// Takes a body of no stated length as whole even if TLS was not closed properly. Such a body may have been cut, so
    /// this is for content that has a check of its own.
    pub allows_abrupt_close: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            trust: Trust::System,
            identity: None,
            proxies: Proxies::default(),
            http2: true,
            handshake_timeout: HANDSHAKE_TIMEOUT,
            timeout: None,
            silence: None,
            allows_downgrade: false,
            shares_login_with_host: false,
            allows_abrupt_close: false,
        }
    }
}

/// A request to any server. It has no `Debug`, since its body may hold a password.
#[derive(Clone)]
pub struct Request {
    /// The method.
    pub method: Method,
    /// The URL. A login in it counts unless `headers` has an `Authorization`.
    pub address: Address,
    /// The headers. An answer is decompressed only if they ask for gzip, since some servers call a `.tgz` encoded.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// The most bytes that the answer may have.
    pub limit: u64,
    /// When to send it again.
    pub retry: Retry,
}

impl Request {
    /// A GET that is sent once.
    pub fn get(address: Address, limit: u64) -> Self {
        let (headers, body) = (HeaderMap::new(), Bytes::new());
        Self { method: Method::GET, address, headers, body, limit, retry: Retry::NEVER }
    }

    fn only_reads(&self) -> bool {
        matches!(self.method, Method::GET | Method::HEAD)
    }
}

/// A complete answer, whatever its status.
pub struct Response {
    /// Where it came from, after redirects.
    pub address: Address,
    /// The status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body. Unless the status is a success, only as much of it as arrived, up to 16 KiB.
    pub body: Vec<u8>,
}

/// A client for any server. It keeps its connections open for the next request.
pub struct Client {
    settings: Settings,
    pools: Mutex<HashMap<Origin, Arc<Pool>>>,
}

/// Is told how many bytes of a successful answer have arrived, and how many there are in all if the server said.
type Progress<'a> = &'a (dyn Fn(u64, Option<u64>) + Sync);

impl Client {
    /// Opens no connection yet.
    pub fn new(settings: Settings) -> Self {
        Self { settings, pools: Mutex::default() }
    }

    /// Sends a request. Any status is an answer, except a redirect that can be followed.
    pub async fn send(&self, request: &Request) -> Result<Response, Error> {
        self.send_with_progress(request, &|_, _| {}).await
    }

    /// Like [`send`](Self::send), and tells `progress` how many bytes have arrived, of how many in all.
    pub async fn send_with_progress(&self, request: &Request, progress: Progress<'_>) -> Result<Response, Error> {
        let home = request.address.url();
        let login = request.headers.get(AUTHORIZATION).cloned().or_else(|| login_within(&request.address));
        let mut address = request.address.clone();
        for _ in 0..=MAX_REDIRECTS {
            // Object stores refuse a login beside their signed URLs, so even a shared one stays on its host.
            let is_shared = self.settings.shares_login_with_host && address.url().host() == home.host();
            let is_home = is_shared || is_same_server(home, address.url());
            let login = if is_home && login.is_some() { login.clone() } else { login_within(&address) };
            let response = self.send_to(&address, request, login, progress).await?;
            match self.redirect(request, &response)? {
                Some(next) => address = next,
                None => return Ok(response),
            }
        }
        Err(Error::new(ErrorKind::TooManyRedirects, format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    fn redirect(&self, request: &Request, response: &Response) -> Result<Option<Address>, Error> {
        let moves = matches!((response.status.as_u16(), request.only_reads()), (307 | 308, _) | (301..=303, true));
        let (true, Some(location)) = (moves, response.headers.get(LOCATION)) else { return Ok(None) };
        // Some servers leave letters beyond ASCII unescaped in the header.
        let next = response.address.join(&String::from_utf8_lossy(location.as_bytes())).map_err(|cause| {
            Error::new(ErrorKind::BadRedirect, format!("it redirects to a bad URL: {cause}")).caused_by(cause)
        })?;
        if response.address.is_https() && !next.is_https() && !self.settings.allows_downgrade {
            return Err(Error::new(ErrorKind::BadRedirect, format!("it redirects to {next}, which is not encrypted")));
        }
        // A form may hold a password.
        if request.method == Method::POST && !is_same_server(request.address.url(), next.url()) {
            return Ok(None);
        }
        Ok(Some(next))
    }

    async fn send_to(
        &self,
        address: &Address,
        request: &Request,
        login: Option<HeaderValue>,
        progress: Progress<'_>,
    ) -> Result<Response, Error> {
        let mut resent = 0;
        loop {
            let started = Instant::now();
            let exchange = self.exchange(address, request, login.clone(), progress);
            let outcome = match self.settings.timeout {
                Some(limit) => tokio::time::timeout(limit, exchange)
                    .await
                    .unwrap_or_else(|_| Err(Error::timed_out(&address.host_and_port(), limit))),
                None => exchange.await,
            };
            let head = outcome.as_ref().map(|response| (response.status, &response.headers));
            if let Ok((status, _)) = head {
                log::debug!("{} {address} {} in {} ms", request.method, status.as_u16(), started.elapsed().as_millis());
            }
            match request.retry.pause(head, resent) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return outcome,
            }
            resent += 1;
        }
    }

    async fn exchange(
        &self,
        address: &Address,
        request: &Request,
        login: Option<HeaderValue>,
        progress: Progress<'_>,
    ) -> Result<Response, Error> {
        let mut message = http::Request::new(request.body.clone());
        *message.method_mut() = request.method.clone();
        *message.uri_mut() = address.target()?;
        let headers = message.headers_mut();
        headers.clone_from(&request.headers);
        headers.entry(USER_AGENT).or_insert_with(crate::user_agent);
        headers.remove(AUTHORIZATION);
        headers.extend(login.map(|login| (AUTHORIZATION, login)));
        if !request.only_reads() {
            // hyper states no length for an empty body, which some servers refuse with 411.
            headers.insert(CONTENT_LENGTH, request.body.len().into());
        }

        let pool = self.pool(address)?;
        let connection = pool.checkout(self.settings.identity.as_ref(), Instant::now()).await?;
        let (head, mut body) = connection.send(message).await?.into_parts();
        let total = body.size_hint().exact();
        let is_framed =
            total.is_some() || head.headers.contains_key(TRANSFER_ENCODING) || head.version > Version::HTTP_11;
        body.ends_at_any_close = self.settings.allows_abrupt_close && !is_framed;
        let is_gzip = request.headers.contains_key(ACCEPT_ENCODING) && is_gzip(&head.headers);
        let mut bytes = Vec::new();
        if head.status.is_success() {
            progress(0, total);
            body.read_into(&mut bytes, is_gzip, request.limit, |arrived| progress(arrived, total)).await?;
        } else {
            // The status says enough if the explanation is cut short.
            let _ = body.read_into(&mut bytes, is_gzip, MAX_ERROR_BYTES, |_| {}).await;
        }
        Ok(Response { address: address.clone(), status: head.status, headers: head.headers, body: bytes })
    }

    fn pool(&self, server: &Address) -> Result<Arc<Pool>, Error> {
        let Settings { trust, proxies, http2, handshake_timeout, silence, .. } = &self.settings;
        let route = Route {
            proxy: proxies.choose(server)?,
            trust: trust.clone(),
            http2: *http2,
            handshake_timeout: *handshake_timeout,
            silence: *silence,
            ..Route::to(server.clone())
        };
        let mut pools = self.pools.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(pools.entry(server.url().origin()).or_insert_with(|| Pool::new(route).into()).clone())
    }
}

fn login_within(address: &Address) -> Option<HeaderValue> {
    address.login().map(|login| login.basic())
}
