//! Requests to servers other than the cluster. They never carry the cluster's credentials.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_TYPE, LOCATION};
use http::{HeaderValue, Method, Request, StatusCode};

use super::error::Fault;
use super::pool::Pool;
use super::{Address, Proxies, Reply, Route, TransportError, Trust, common_headers};

const MAX_REDIRECTS: usize = 10;
const TIMEOUT: Duration = Duration::from_secs(300);
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// Fetches an `http` or `https` URL, as `-f URL` does.
///
/// It trusts the system's certificate authorities, obeys `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, and follows up to
/// ten redirects, though none from `https` to `http`. After a network or server error it tries twice more. A user and
/// password in the URL are sent as basic authentication, to that server only.
///
/// # Errors
///
/// If the last answer is not `200 OK`, is larger than 128 MiB, or takes more than five minutes.
///
/// ```
/// # #[tokio::main] async fn main() {
/// let error = rk_apply::download("ftp://example.com/app.yaml").await.unwrap_err();
/// assert_eq!(error.to_string(), "cannot download that URL: it must start with https:// or http://");
/// # }
/// ```
pub async fn download(url: &str) -> Result<Vec<u8>, DownloadError> {
    let proxies = Proxies::from_variables(|name| std::env::var(name).ok());
    Box::pin(Web { trust: Trust::System, proxies }.download(url)).await
}

/// A URL could not be fetched. The message leaves out the URL's user, password and query.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot download {url}: {reason}")]
pub struct DownloadError {
    url: String,
    reason: String,
}

/// A client for the odd request to any server.
pub(crate) struct Web {
    pub(crate) trust: Trust,
    pub(crate) proxies: Proxies,
}

impl Web {
    pub(crate) async fn download(&self, url: &str) -> Result<Vec<u8>, DownloadError> {
        let mut address =
            Address::parse_web(url).map_err(|reason| DownloadError { url: "that URL".to_owned(), reason })?;
        let url = address.to_string();
        let fail = |reason: String| DownloadError { url: url.clone(), reason };
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.get(&address).await.map_err(|error| fail(error.to_string()))?;
            match (reply.status, reply.headers.get(LOCATION)) {
                (200, _) => return Ok(reply.body.into()),
                (301..=303 | 307 | 308, Some(location)) => {
                    address = follow(&address, &String::from_utf8_lossy(location.as_bytes())).map_err(fail)?;
                }
                (status, _) => {
                    let phrase = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
                    return Err(fail(format!("the server answered {status} {}", phrase.unwrap_or("(unknown)"))));
                }
            }
        }
        Err(fail(format!("it redirects more than {MAX_REDIRECTS} times")))
    }

    async fn get(&self, address: &Address) -> Result<Reply, TransportError> {
        for pause in PAUSES {
            match self.send(address, None).await {
                Ok(reply) if reply.status == 429 || reply.status >= 500 => {}
                Err(error) if !matches!(error.fault, Fault::Invalid | Fault::Unfinished) => {}
                outcome => return outcome,
            }
            tokio::time::sleep(pause).await;
        }
        self.send(address, None).await
    }

    /// One GET, or one POST if there is a form.
    pub(crate) async fn send(&self, address: &Address, form: Option<String>) -> Result<Reply, TransportError> {
        let mut headers = common_headers();
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
        headers.extend(address.login.as_ref().map(|login| (AUTHORIZATION, login.basic())));
        let method = if form.is_some() { Method::POST } else { Method::GET };
        if form.is_some() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        }
        let mut request = Request::new(form.map(Bytes::from).unwrap_or_default());
        *request.method_mut() = method.clone();
        *request.uri_mut() = address.target().map_err(TransportError::invalid)?;
        *request.headers_mut() = headers;

        let proxy = self.proxies.choose(address).map_err(TransportError::invalid)?;
        let pool = Pool::new(Route { server: address.clone(), proxy, trust: self.trust.clone(), tls_name: None });
        let started = Instant::now();
        let whole = async {
            Reply::read(pool.exchange(request, None, started, async { Ok(()) }).await?, rk_yaml::MAX_INPUT_BYTES).await
        };
        let late = |_| TransportError::timed_out(&address.host, TIMEOUT);
        let reply = tokio::time::timeout(TIMEOUT, whole).await.map_err(late)??;
        log::debug!("{method} {address} {} in {} ms", reply.status, started.elapsed().as_millis());
        Ok(reply)
    }
}

fn follow(from: &Address, location: &str) -> Result<Address, String> {
    let Address { scheme, authority, path, .. } = from;
    let has_scheme = location.split(['/', '?', '#']).next().is_some_and(|first| first.contains(':'));
    let absolute = match location.as_bytes() {
        _ if has_scheme => location.to_owned(),
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => format!("{scheme}://{authority}{location}"),
        [b'?', ..] => format!("{from}{location}"),
        _ => format!("{scheme}://{authority}{}/{location}", path.rsplit_once('/').unwrap_or_default().0),
    };
    let mut to = Address::parse_web(&absolute).map_err(|reason| format!("it redirects to a bad URL: {reason}"))?;
    if from.is_https() && !to.is_https() {
        return Err(format!("it redirects to {to}, which is not encrypted"));
    }
    if to.login.is_none() && (&to.scheme, &to.host, to.port) == (scheme, &from.host, from.port) {
        to.login.clone_from(&from.login);
    }
    to.path = without_dot_segments(&to.path);
    Ok(to)
}

fn without_dot_segments(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    format!("/{}", kept.join("/"))
}
