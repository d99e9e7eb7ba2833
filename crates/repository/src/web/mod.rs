//! HTTP: redirects that keep a login at home, retries, limits and progress.

pub(crate) mod address;
mod proxy;
mod retry;
mod tls;

use std::borrow::Cow;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;
use ureq::Agent;
use ureq::http::{HeaderMap, Method, Request, Response, StatusCode};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, TcpConnector};
use url::Url;

pub(crate) use self::retry::Retry;
use crate::{Access, Client, Error, ErrorKind, Event, Result, limits};

/// Some servers tell a client for charts by the first word.
const USER_AGENT: &str = concat!("Helm/4.2.0 rk/", env!("CARGO_PKG_VERSION"));
const MOST_ERROR_BYTES: u64 = 16 << 10;

pub(crate) struct Web<'c> {
    client: &'c Client,
    agent: Agent,
    pass_credentials: bool,
    retry: Retry,
}

#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: &'a [(&'a str, &'a str)],
    pub(crate) authorization: Option<String>,
    pub(crate) body: &'a [u8],
    /// The most bytes that the answer may have.
    pub(crate) limit: u64,
}

pub(crate) struct Answer {
    /// Where it came from, after redirects.
    pub(crate) url: Url,
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Vec<u8>,
}

impl Call<'_> {
    pub(crate) fn get(url: Url) -> Self {
        Self { method: Method::GET, url, headers: &[], authorization: None, body: &[], limit: limits::DOCUMENT_BYTES }
    }
}

impl<'c> Web<'c> {
    pub(crate) fn new(client: &'c Client, access: &Access) -> Result<Self> {
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent(USER_AGENT)
            .timeout_global(client.timeout)
            .timeout_connect(Some(limits::CONNECTING))
            .timeout_per_read(Some(client.timeout.unwrap_or(limits::SILENCE)))
            .timeout_per_write(Some(limits::SILENCE))
            .build();
        let route = proxy::Detour.chain(ConnectProxyConnector::default()).chain(TcpConnector::default());
        let agent = Agent::with_parts(config, route.chain(tls::Handshake::new(access)?), DefaultResolver::default());
        Ok(Self { client, agent, pass_credentials: access.pass_credentials, retry: Retry::Repository })
    }

    pub(crate) fn retrying(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Any status is an answer, except a redirect that can be followed.
    pub(crate) fn send(&self, call: &Call) -> Result<Answer> {
        let name = address::shown(call.url.as_str());
        let login = call.authorization.clone().or_else(|| login_within(&call.url));
        let mut hop = Call { authorization: login.clone(), ..call.clone() };
        let mut query = call.url.query().map(str::to_owned);
        for _ in 0..=limits::REDIRECTS {
            let answer = self.exchange(&hop, query.as_deref(), &name)?;
            let Some(next) = answer.redirect(call)? else { return Ok(answer) };
            // Object stores refuse a login beside their signed URLs, so even a passed one stays on its host.
            let is_passed = self.pass_credentials && next.host() == call.url.host();
            let is_home = address::is_same_server(&call.url, &next) || is_passed;
            hop.authorization = login.clone().filter(|_| is_home).or_else(|| login_within(&next));
            // A CDN signs the query as it is written, and `Url` escapes apostrophes in it.
            query = answer.location().as_deref().and_then(address::query_of).or(next.query()).map(str::to_owned);
            hop.url = next;
        }
        Err(Error::new(ErrorKind::Limit, format!("{name} redirects more than {} times", limits::REDIRECTS)))
    }

    fn exchange(&self, call: &Call, query: Option<&str>, name: &str) -> Result<Answer> {
        let mut tries = 1;
        let response = loop {
            let outcome = self.start(call, query)?;
            match self.retry.pause(&outcome, tries) {
                Some(pause) => std::thread::sleep(pause),
                None => break outcome.map_err(|cause| unreachable(&call.url, cause))?,
            }
            tries += 1;
        };
        let (head, body) = response.into_parts();
        let mut answer = Answer { url: call.url.clone(), status: head.status, headers: head.headers, body: Vec::new() };
        let total = body.content_length();
        if !answer.status.is_success() {
            // The status says enough if the explanation is cut short.
            let _ = body.into_reader().take(MOST_ERROR_BYTES).read_to_end(&mut answer.body);
            return Ok(answer);
        }
        let mut watched = Watched { inner: body.into_reader(), client: self.client, url: name, done: 0, total };
        // Some servers call a `.tgz` encoded, so only what was asked for is decoded.
        let asked = call.headers.contains(&("accept-encoding", "gzip"));
        let read = if asked && answer.header("content-encoding") == Some("gzip") {
            MultiGzDecoder::new(&mut watched).take(call.limit + 1).read_to_end(&mut answer.body)
        } else {
            watched.by_ref().take(call.limit + 1).read_to_end(&mut answer.body)
        };
        self.client.tell(Event::Transferred(name));
        match read {
            Ok(length) if length as u64 <= call.limit => Ok(answer),
            Ok(_) => Err(Error::new(
                ErrorKind::Limit,
                format!("{name} is larger than the limit of {} MiB", call.limit >> 20),
            )),
            Err(cause) => {
                let of_total = total.map(|total| format!(" of {total}")).unwrap_or_default();
                let done = watched.done;
                let message = format!("the download of {name} was cut short after {done}{of_total} bytes: {cause}");
                Err(Error::new(ErrorKind::Network, message))
            }
        }
    }

    /// The outer error is one that sending again would not mend.
    fn start(&self, call: &Call, query: Option<&str>) -> Result<Result<Response<ureq::Body>, ureq::Error>> {
        let url = &call.url;
        let login = call.authorization.as_deref().map(|value| ("authorization", value));
        let request = Request::builder().method(&call.method).uri(address::target(url, query));
        let request = call.headers.iter().copied().chain(login).fold(request, |all, (key, it)| all.header(key, it));
        let body = match call.method {
            Method::GET | Method::HEAD => ureq::SendBody::none(),
            _ => return self.run(url, request.body(call.body)),
        };
        self.run(url, request.body(body))
    }

    fn run(
        &self,
        url: &Url,
        request: ureq::http::Result<Request<impl ureq::AsSendBody>>,
    ) -> Result<Result<Response<ureq::Body>, ureq::Error>> {
        let request = request.map_err(|cause| unreachable(url, cause.into()).of_kind(ErrorKind::Argument))?;
        let proxy = proxy::choose(url, |name| std::env::var(name).ok())?;
        Ok(self.agent.run(self.agent.configure_request(request).proxy(proxy).build()))
    }
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Some servers leave letters beyond ASCII unescaped in it.
    fn location(&self) -> Option<Cow<'_, str>> {
        self.headers.get("location").map(|value| String::from_utf8_lossy(value.as_bytes()))
    }

    /// The URL in a header, which may be relative.
    pub(crate) fn link(&self, reference: &str) -> Result<Url> {
        let url = self.url.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let own = address::shown(self.url.as_str());
        url.ok_or_else(|| Error::new(ErrorKind::Answer, format!("{own} points to something that is no web address")))
    }

    pub(crate) fn ok(self) -> Result<Self> {
        if self.status == StatusCode::OK { Ok(self) } else { Err(self.refusal()) }
    }

    pub(crate) fn refusal(&self) -> Error {
        let kind = match self.status.as_u16() {
            401 | 403 => ErrorKind::Denied,
            404 | 410 => ErrorKind::NotFound,
            _ => ErrorKind::Answer,
        };
        Error::new(kind, format!("failed to fetch {} : {}", address::shown(self.url.as_str()), self.status))
    }

    fn redirect(&self, call: &Call) -> Result<Option<Url>> {
        let only_reads = matches!(call.method, Method::GET | Method::HEAD);
        let moves = matches!((self.status.as_u16(), only_reads), (307 | 308, _) | (301..=303, true));
        let next = self.location().filter(|_| moves).map(|location| self.link(&location)).transpose()?;
        // A form may hold a password.
        Ok(next.filter(|next| call.method != Method::POST || address::is_same_server(&call.url, next)))
    }
}

/// The value of an `Authorization` header.
pub(crate) fn basic(username: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{username}:{password}")))
}

fn login_within(url: &Url) -> Option<String> {
    let (username, password) = (url.username(), url.password().unwrap_or_default());
    (!username.is_empty() || !password.is_empty())
        .then(|| basic(&address::decoded(username), &address::decoded(password)))
}

fn unreachable(url: &Url, cause: ureq::Error) -> Error {
    let (kind, reason) = match cause {
        ureq::Error::Io(cause) => tls::explain(&cause).unwrap_or((ErrorKind::Network, cause.to_string())),
        ureq::Error::Timeout(_) => (ErrorKind::Network, "it timed out".to_owned()),
        ureq::Error::BadUri(_) => (ErrorKind::Argument, "the URL is malformed".to_owned()),
        other => (ErrorKind::Network, other.to_string()),
    };
    let is_direct = matches!(proxy::choose(url, |name| std::env::var(name).ok()), Ok(None));
    let route = if is_direct { "" } else { " through the proxy" };
    Error::new(kind, format!("cannot reach {}{route}: {reason}", address::shown(url.as_str())))
}

struct Watched<'a, R> {
    inner: R,
    client: &'a Client,
    url: &'a str,
    done: u64,
    total: Option<u64>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.done += length as u64;
        self.client.tell(Event::Progress { url: self.url, done: self.done, total: self.total });
        Ok(length)
    }
}
