//! Requests to servers other than the cluster. They never carry the cluster's credentials.

use std::time::Duration;

use http::header::ACCEPT_ENCODING;
use http::{HeaderValue, StatusCode};
use rk_http::{Address, Client, ErrorKind, Proxies, Request, Retry, Settings, Trust};

use crate::transport::printable;

const TIMEOUT: Duration = Duration::from_secs(300);
const RETRY: Retry = Retry {
    pauses: &[Duration::from_millis(250), Duration::from_secs(1)],
    after_status: |status| status == 429 || status >= 500,
    after_error: |error| {
        error.is_unreachable() || matches!(error.kind(), ErrorKind::NotSent | ErrorKind::Dropped | ErrorKind::CutShort)
    },
};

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
/// let error = rk_client::download("ftp://example.com/app.yaml").await.unwrap_err();
/// assert_eq!(error.to_string(), "cannot download that URL: it must start with https:// or http://");
/// # }
/// ```
pub async fn download(url: &str) -> Result<Vec<u8>, DownloadError> {
    Box::pin(download_with(&web_client(Trust::System, Proxies::from_environment()), url)).await
}

/// A URL could not be fetched. The message leaves out the URL's user, password and query.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot download {url}: {reason}")]
pub struct DownloadError {
    url: String,
    reason: String,
    status: Option<u16>,
    source: Option<Box<rk_http::Error>>,
}

impl DownloadError {
    fn caused_by(url: &str, cause: rk_http::Error) -> Self {
        Self {
            url: url.to_owned(),
            reason: printable(&cause.to_string()),
            status: cause.status(),
            source: Some(cause.into()),
        }
    }

    /// The HTTP status, if the server or a proxy refused.
    pub fn status(&self) -> Option<u16> {
        self.status
    }
}

pub(crate) fn web_client(trust: Trust, proxies: Proxies) -> Client {
    Client::new(Settings { trust, proxies, timeout: Some(TIMEOUT), ..Settings::default() })
}

pub(crate) async fn download_with(client: &Client, url: &str) -> Result<Vec<u8>, DownloadError> {
    let address = Address::parse(url).map_err(|cause| DownloadError::caused_by("that URL", cause))?;
    let url = address.to_string();
    let mut request = Request { retry: RETRY, ..Request::get(address, rk_yaml::MAX_INPUT_BYTES as u64) };
    request.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));
    let response = client.send(&request).await.map_err(|cause| DownloadError::caused_by(&url, cause))?;
    if response.status == StatusCode::OK {
        return Ok(response.body);
    }
    let (status, phrase) = (response.status.as_u16(), response.status.canonical_reason().unwrap_or("(unknown)"));
    Err(DownloadError {
        url,
        reason: format!("the server answered {status} {phrase}"),
        status: Some(status),
        source: None,
    })
}
