//! Blocking requests to repositories and registries, by Helm's rules.

pub(crate) mod address;
mod tls;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{ACCEPT, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use rk_http::{Proxies, Request, Response, Retry, Settings};
use url::Url;

use crate::{Access, Client, Error, ErrorKind, Event, Result, limits};

/// Some servers tell a client for charts by the first word.
const CHART_CLIENT: &str = concat!("Helm/4.2.0 rk/", env!("CARGO_PKG_VERSION"));
const PAUSES: &[Duration] = &[
    Duration::from_millis(250),
    Duration::from_millis(500),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(3),
];

/// Only what says that the server is busy.
const REPOSITORY_RETRY: Retry = Retry {
    pauses: PAUSES.split_at(limits::TRIES as usize - 1).0,
    after_status: |status| matches!(status, 429 | 502..=504),
    after_error: rk_http::Error::is_hang_up,
};

/// Every server error, as in Helm's registry client.
pub(crate) const REGISTRY_RETRY: Retry = Retry {
    pauses: PAUSES.split_at(limits::REGISTRY_TRIES as usize - 1).0,
    after_status: |status| matches!(status, 408 | 429 | 500..),
    ..REPOSITORY_RETRY
};

pub(crate) struct Web<'c> {
    client: &'c Client,
    http: rk_http::Client,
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

    fn header_map(&self, url: &str) -> Result<HeaderMap> {
        let defaults = [(USER_AGENT, CHART_CLIENT), (ACCEPT, "*/*")];
        let mut headers = HeaderMap::from_iter(defaults.map(|(name, value)| (name, HeaderValue::from_static(value))));
        let login = self.authorization.as_deref().map(|value| ("authorization", value));
        for (name, value) in self.headers.iter().copied().chain(login) {
            let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) else {
                let message = format!("cannot reach {url}: the {name} header holds a control character");
                return Err(Error::new(ErrorKind::Argument, message));
            };
            value.set_sensitive(name == "authorization");
            headers.insert(name, value);
        }
        Ok(headers)
    }
}

impl<'c> Web<'c> {
    pub(crate) fn new(client: &'c Client, access: &Access) -> Result<Self> {
        let http = rk_http::Client::new(Settings {
            trust: tls::trust(access)?,
            identity: tls::identity(access)?,
            proxies: Proxies::from_environment(),
            // Repositories are only ever tested with Helm, which speaks HTTP/1.1 to them.
            http2: false,
            handshake_timeout: limits::CONNECTING,
            timeout: client.timeout,
            silence: client.timeout.is_none().then_some(limits::SILENCE),
            allows_downgrade: true,
            shares_login_with_host: access.pass_credentials,
            allows_abrupt_close: true,
        });
        Ok(Self { client, http, retry: REPOSITORY_RETRY })
    }

    pub(crate) fn retrying(self, retry: Retry) -> Self {
        Self { retry, ..self }
    }

    /// Any status is an answer, except a redirect that can be followed.
    pub(crate) fn send(&self, call: &Call) -> Result<Answer> {
        let url = address::shown(call.url.as_str());
        let request = Request {
            method: call.method.clone(),
            address: call.url.clone().into(),
            headers: call.header_map(&url)?,
            body: call.body.to_vec().into(),
            limit: call.limit,
            retry: self.retry,
        };
        let arrived = Mutex::new(None);
        let progress = |done, total| {
            *arrived.lock().unwrap_or_else(PoisonError::into_inner) = Some((done, total));
            self.client.tell(Event::Progress { url: &url, done, total });
        };
        let outcome = rk_http::block_on(self.http.send_with_progress(&request, &progress));
        let arrived = arrived.into_inner().unwrap_or_else(PoisonError::into_inner);
        if arrived.is_some() {
            self.client.tell(Event::Transferred(&url));
        }
        match outcome {
            Ok(Response { address, status, headers, body }) => {
                Ok(Answer { url: address.url().clone(), status, headers, body })
            }
            Err(cause) => Err(failure(&url, call.limit, arrived, cause)),
        }
    }
}

impl Answer {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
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
            .with_status(self.status.as_u16())
    }
}

/// The value of an `Authorization` header.
pub(crate) fn basic(username: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{username}:{password}")))
}

/// `arrived` has the bytes of the answer that came before the failure, and how many were announced.
fn failure(url: &str, limit: u64, arrived: Option<(u64, Option<u64>)>, cause: rk_http::Error) -> Error {
    use rk_http::ErrorKind as Http;
    let unreached = || format!("cannot reach {url}: {cause}");
    let (kind, message) = match (cause.kind(), arrived) {
        (Http::TooLarge, _) => (ErrorKind::Limit, format!("{url} is larger than the limit of {} MiB", limit >> 20)),
        (Http::TooManyRedirects, _) => {
            (ErrorKind::Limit, format!("{url} redirects more than {} times", limits::REDIRECTS))
        }
        (Http::BadRedirect, _) => (ErrorKind::Answer, format!("{url} points to something that is no web address")),
        (Http::ProxyVariable, _) => (ErrorKind::Settings, cause.to_string()),
        (Http::Invalid, _) => (ErrorKind::Argument, unreached()),
        (Http::UnknownAuthority | Http::WrongName | Http::Certificate, _) => (ErrorKind::Certificate, unreached()),
        (Http::NotTls, _) => (ErrorKind::NotTls, unreached()),
        (Http::Alert, _) => (ErrorKind::Network, format!("{}; it may need a client certificate", unreached())),
        (_, Some((done, total))) => {
            let of_total = total.map(|total| format!(" of {total}")).unwrap_or_default();
            (ErrorKind::Network, format!("the download of {url} was cut short after {done}{of_total} bytes: {cause}"))
        }
        (_, None) => (ErrorKind::Network, unreached()),
    };
    Error::new(kind, message).with_status(cause.status()).caused_by(cause)
}
