//! One request, described without I/O.

use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, Method, Request};

use super::{TransportError, Url};

const JSON: &str = "application/json";

/// A request to the API server. It has no `Debug`: the body may be a Secret.
#[derive(Clone)]
pub struct Call {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) default_timeout: Option<Duration>,
    accept: &'static str,
    content_type: &'static str,
    /// The headers of a request that kube made. They replace the two above.
    verbatim: Option<Box<HeaderMap>>,
    body: Bytes,
}

impl Call {
    fn new(method: Method, url: Url, content_type: &'static str, body: Bytes) -> Self {
        Self { method, url, default_timeout: None, accept: JSON, content_type, verbatim: None, body }
    }

    /// A request that kube made, whose URL is escaped already.
    pub(super) fn verbatim(head: Parts, body: Bytes) -> Self {
        Self { verbatim: Some(head.headers.into()), ..Self::new(head.method, Url::verbatim(&head.uri), JSON, body) }
    }

    /// Whether the answer goes on for as long as the caller listens, as that of a watch or a followed log does.
    pub(super) fn is_endless(&self) -> bool {
        let is_set = |key| self.url.parameter(key).is_some_and(|value| !matches!(value, "false" | "0"));
        self.method == Method::GET && (is_set("watch") || is_set("follow"))
    }

    /// A GET that accepts JSON.
    pub fn get(url: Url) -> Self {
        Self::new(Method::GET, url, JSON, Bytes::new())
    }

    /// A POST of JSON.
    pub fn post(url: Url, body: impl Into<Bytes>) -> Self {
        Self::new(Method::POST, url, JSON, body.into())
    }

    /// A PUT of JSON.
    pub fn put(url: Url, body: impl Into<Bytes>) -> Self {
        Self::new(Method::PUT, url, JSON, body.into())
    }

    /// A PATCH in the format of `content_type`.
    pub fn patch(url: Url, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self::new(Method::PATCH, url, content_type, body.into())
    }

    /// A DELETE, with its options as JSON.
    pub fn delete(url: Url, body: impl Into<Bytes>) -> Self {
        Self::new(Method::DELETE, url, JSON, body.into())
    }

    /// Accepts these media types in place of JSON.
    pub fn accept(mut self, media_types: &'static str) -> Self {
        self.accept = media_types;
        self
    }

    /// Sets a time limit that holds unless the user chose one for all requests.
    pub fn default_timeout(mut self, limit: Duration) -> Self {
        self.default_timeout = Some(limit);
        self
    }

    /// Builds the request, with its path under `prefix` and its own headers added to `headers`.
    pub(super) fn request(&self, prefix: &str, mut headers: HeaderMap) -> Result<Request<Bytes>, TransportError> {
        headers.insert(ACCEPT, HeaderValue::from_static(self.accept));
        if !self.body.is_empty() {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(self.content_type));
        }
        headers.extend(self.verbatim.as_deref().cloned().unwrap_or_default());
        let mut request = Request::new(self.body.clone());
        *request.method_mut() = self.method.clone();
        *request.headers_mut() = headers;
        *request.uri_mut() = format!("{prefix}{}", self.url.target()?)
            .try_into()
            .map_err(|error| TransportError::invalid(format!("the request's URL cannot be sent: {error}")))?;
        Ok(request)
    }
}
